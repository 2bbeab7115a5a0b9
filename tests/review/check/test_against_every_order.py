from random import Random

import pytest

from tests.support.every_order import outcomes
from tests.support.workloads import made_pods, random_case, start, verdicts

MAX_PODS = 6


def case(seed):
    random = Random(seed)
    while True:
        nodes, workloads = random_case(random, subgroups=True)
        if len(pods := [pod for workload in workloads for pod in made_pods(workload)]) <= MAX_PODS:
            return nodes, workloads, pods


@pytest.mark.parametrize("seed", [*range(60), 1190])
def test_each_verdict_agrees_with_an_exhaustive_search(repo, seed):
    nodes, workloads, pods = case(seed)
    found, ends = verdicts(start(repo, nodes), *workloads), outcomes(nodes, pods)
    for name, verdict in found.items():
        stranded = [name in end for end in ends]
        if verdict == "fits":
            assert not any(stranded)
        elif verdict == "never":
            assert frozenset() not in ends
        elif verdict == "can-strand":
            assert any(stranded)
            assert not all(stranded)
