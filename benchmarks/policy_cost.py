"""The API server's CPU time for one Node update, with and without the label policy. It needs what `.ci/run` installs.

python -m benchmarks.policy_cost
"""

import os
import statistics
import tempfile
import time
from pathlib import Path

from tests.support.control_plane import ControlPlane, control_plane
from tests.support.eks import eks_node, eks_nodes
from tests.support.outside import wait_for
from tests.support.repo import Repo, node_list, racks

SIZES = [16] * 312 + [8]  # 5,000 nodes
UPDATES, ROUNDS = 300, 5
SECTIONS = {"nodeLabels": {"delivery": "policy", "kubernetesVersion": "1.34"}, "kueue": {}}


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def milliseconds_an_update(kube: ControlPlane, policy: str) -> float:
    kube.reset()
    subject = eks_node("r7n1", 7)
    if policy:
        kube.apply(policy)
        wait_for(lambda: "topoform/kueue" in kube.dry_run(subject)["labels"], "the policy")
    kube.register(subject)
    time.sleep(2)  # for the garbage of compiling the policy
    before = cpu_seconds(kube.pid)
    for _ in range(UPDATES):
        kube.report_status("r7n1")
    return (cpu_seconds(kube.pid) - before) / UPDATES * 1000


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, control_plane(Path(folder)) as kube:
        sources = {
            "by leaf": {"kubernetes": node_list(eks_nodes("old", *SIZES))},
            "by name": {"table": racks(*SIZES, per_spine=16, nvlink=True)},
        }
        policies = {"no policy": ""}
        for name, source in sources.items():
            repo = Repo(Path(folder) / name).start(SECTIONS, **source).generate()
            policies[name] = repo.text("node-policy/policy.yaml")
        rounds = [{name: milliseconds_an_update(kube, text) for name, text in policies.items()} for _ in range(ROUNDS)]
        for name, text in policies.items():
            costs = [measured[name] for measured in rounds]
            spread = f"{min(costs):.1f} to {max(costs):.1f}"
            print(f"{name}: {statistics.median(costs):.1f} ms ({spread}); {len(text) // 1000} kB")


if __name__ == "__main__":
    main()
