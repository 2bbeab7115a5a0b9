"""The surge that an entry gets by default, so that a change of model leaves its Service a working path."""

import json
from itertools import pairwise

import pytest
import yaml

from tests.support.eks import eks_nodes
from tests.support.repo import entry, node, node_list, racks
from tests.support.serving import NO_SURGE, SURGE, aggregated, fenced, pods, router_pod, serve


def small(**changes):
    """A slice of three nodes, or of five with a surge."""
    return entry(slices=1, prefill={"replicas": 2, "gpus": 8}, decode={"gpus": 8}, **changes)


def rollouts(repo):
    """For each set, the roles that surge, by their first letters."""
    found = []
    for manifest in repo.generate().sets():
        given = {role["name"]: role["spec"]["rolloutStrategy"] for role in manifest["spec"]["roles"]}
        found.append("".join(name[0] for name, own in given.items() if own["rollingUpdateConfiguration"] == SURGE))
    return found


def surges(repo):
    return [roles == "pd" for roles in rollouts(repo)]


def gaps(repo):
    """What `diff` says of gaps, if every entry gets another model."""
    entries = yaml.safe_load(repo.generate().config_file.read_text())["serving"]
    repo.commit().configure(serving={name: own | {"model": "example/other"} for name, own in entries.items()})
    messages = [risk["message"] for risk in repo.diff()["risks"] if risk["code"] == "serving-gap"]
    return ["seconds" if "some seconds" in message else "startup" for message in messages]


def on_eks(repo, sizes, **entries):
    return repo.start({"nodeLabels": {}, "serving": entries}, kubernetes=node_list(eks_nodes("a", *sizes)))


def resize(repo, *sizes):
    return repo.snapshot("--force", kubernetes=node_list(eks_nodes("b", *sizes))).generate()


@pytest.mark.parametrize(
    ("sizes", "fence", "roles", "gap"),
    [
        ([5], ["r0"], "pd", []),
        ([5, 3, 4, 6], ["r0", "r3"], "pd", []),
        ([4, 3, 4], ["r0", "r2"], "d", ["seconds"]),
        ([3, 3], ["r0", "r1"], "", ["startup"]),
    ],
)
def test_the_fence_keeps_to_the_domains_with_room_for_the_best_surge(repo, sizes, fence, roles, gap):
    assert (rollouts(serve(repo, sizes, m=small())), fenced(repo, "m")) == ([roles], fence)
    assert bool(repo.findings("rollout-downtime")) == (gap == ["startup"])
    repo.run("pin", "c")
    assert "rollout" not in repo.config_file.read_text()
    assert (rollouts(repo), fenced(repo, "m"), gaps(repo)) == ([roles], fence, gap)


@pytest.mark.parametrize(
    "own", [{"rollout": NO_SURGE}, {"router": {"enabled": False}}, {"placement": {"domains": ["r0", "r1"]}}]
)
def test_a_fence_gives_way_only_to_our_own_choices(repo, own):
    assert (rollouts(serve(repo, [5, 3], m=small(**own))), fenced(repo, "m")) == ([""], ["r0", "r1"])


def test_a_surge_widens_no_level(repo):
    (manifest,) = serve(repo, [3, 3], m=small()).generate().sets()
    assert manifest["spec"]["placementPolicy"]["topology"].endswith("tier-0")


def test_only_the_role_that_must_surges(repo):
    model = entry(slices=1, prefill={"replicas": 3, "gpus": 8}, decode={"replicas": 2, "gpus": 8})
    assert (rollouts(serve(repo, [6], m=model)), gaps(repo)) == (["d"], [])


def test_no_fence_widens_into_the_surge_of_another_entry(repo):
    serve(repo, [6, 6, 6], a=small(), b=small(rollout=NO_SURGE), c=small())
    assert rollouts(repo) == ["pd", "", "pd"]


def test_the_largest_domain_goes_to_the_entry_whose_surge_needs_it(repo):
    large = entry(slices=1, prefill={"replicas": 2, "gpus": 8}, decode={"replicas": 2, "gpus": 8}, rollout=NO_SURGE)
    assert rollouts(serve(repo, [5, 4], a=large, b=small())) == ["", "pd"]
    assert (fenced(repo, "a"), fenced(repo, "b")) == (["r1"], ["r0"])


def test_one_slice_with_room_keeps_the_service_up(repo):
    model = small(placement={"mode": "kueue"}) | {"slices": 2}
    assert (rollouts(serve(repo, [5, 3], m=model)), gaps(repo)) == (["pd", ""], ["seconds"])


def test_plain_replicas_have_no_gap_if_one_slice_surges(repo):
    assert gaps(serve(repo, [2, 1], m=aggregated({"gpus": 8}, slices=2))) == []


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ((5, 5, 4, 3), [((4, 5, 4, 3), "d"), ((4, 4, 4, 3), "d"), ((3, 4, 6, 5), ""), ((5, 5, 4, 3), "pd")]),
        ((3, 3, 2), [((5, 3, 2), ""), ((5, 3, 3), ""), ((5, 5, 5, 9), "pd")]),
    ],
)
def test_nodes_that_come_and_go_change_the_surge_and_restart_nothing(repo, first, later):
    before = pods(on_eks(repo, first, m=small()))
    for sizes, roles in later:
        assert (rollouts(resize(repo, *sizes)), pods(repo)) == ([roles], before)


def test_a_snapshot_forgets_growth_that_was_undone(repo):
    file = on_eks(repo, (5, 4), m=small()).root / "inventory/c/snapshots/kubernetes.json"
    resize(repo, 4, 6)
    assert {"nn-leaf0": -1, "nn-leaf1": 2}.items() <= dict(json.loads(file.read_text())["growth"]).items()
    resize(repo, 5, 4)
    assert "growth" not in json.loads(file.read_text())


def test_a_label_fence_gains_a_rack_that_has_been_filled(repo):
    serve(repo, [5, 3], m=small()).snapshot(table=racks(5, 5))
    assert (rollouts(repo), fenced(repo, "m")) == (["pd"], ["r0", "r1"])


def test_a_slice_of_kueues_stays_in_a_rack_that_loses_a_node(repo):
    serve(repo, [5, 5], m=small(placement={"mode": "kueue"})).snapshot(table=racks(4, 5))
    assert fenced(repo.generate(), "m-0") == ["r0"]


def test_growth_is_counted_once_whichever_source_shows_it(repo):
    def listed(*sizes):
        return node_list([node(f"r{rack}n{n + 1}") for rack, size in enumerate(sizes) for n in range(size)])

    repo.start({"nodeLabels": {}, "serving": {"m": small()}}, table=racks(5, 5), kubernetes=listed(5, 5))
    for source in ({"kubernetes": listed(4, 5)}, {"table": racks(4, 5)}, {"kubernetes": listed(4, 5)}):
        assert fenced(repo.snapshot(**source).generate(), "m") == ["r0", "r1"]
    repo.snapshot(table=racks(5, 5)).snapshot(kubernetes=listed(5, 5))
    assert not [file for file in repo.root.glob("inventory/c/**/*.json") if "growth" in file.read_text()]


def test_a_cordoned_node_is_no_room_for_a_default_surge(repo):
    nodes = [node(f"r0n{number}") for number in range(1, 6)]
    nodes[0]["spec"] = {"unschedulable": True}
    repo.start({"nodeLabels": {}, "serving": {"m": small()}}, table=racks(5), kubernetes=node_list(nodes))
    assert surges(repo) == [False]


@pytest.mark.parametrize(("size", "expected"), [(7, [False, False]), (9, [True, False]), (10, [True, True])])
def test_a_default_surge_takes_no_room_that_another_entry_counts_on(repo, size, expected):
    assert surges(serve(repo, [size], a=small(), b=small())) == expected


@pytest.mark.parametrize(
    ("kueue", "own", "expected"),
    [
        ({}, {"placement": {"mode": "kueue"}}, True),
        ({}, {"placement": {"mode": "kueue", "queue": "theirs"}}, False),
        ({"quota": {"nvidia.com/gpu": 40}}, {"placement": {"mode": "kueue"}}, True),
        ({"quota": {"nvidia.com/gpu": 32}}, {"placement": {"mode": "kueue"}}, False),
        ({"teams": {"a": {"share": 3}, "b": {"share": 1}}}, {"team": "a"}, True),
        ({"teams": {"a": {"share": 1}, "b": {"share": 1}}}, {"team": "a"}, False),
    ],
)
def test_a_default_surge_stays_within_the_quota(repo, kueue, own, expected):
    repo.start({"nodeLabels": {}, "kueue": kueue, "serving": {"m": small(**own)}}, table=racks(8))
    assert surges(repo) == [expected]


@pytest.mark.parametrize(("sizes", "expected"), [([4], NO_SURGE), ([2, 2], SURGE)])
def test_a_group_with_a_domain_to_itself_surges_into_another(repo, sizes, expected):
    serve(repo, sizes, m=aggregated({"nodes": 2, "gpus": 8}, placement={"colocate": "group"})).generate()
    (found,) = repo.documents("serving/m/leaderworkersets.yaml")
    assert found["spec"]["rolloutStrategy"]["rollingUpdateConfiguration"] == expected


def test_a_group_gets_the_domain_for_its_surge_before_another_fence_widens(repo):
    pair = entry(slices=1, prefill={"gpus": 8}, decode={"gpus": 8}, rollout=NO_SURGE)
    assert gaps(serve(repo, [2, 2, 2], a=pair, b=aggregated({"nodes": 2, "gpus": 8}))) == ["startup"]
    assert len(fenced(repo, "b")) == 2


@pytest.mark.parametrize(("own", "expected"), [([], ["1000"]), (["--retry-initial-backoff-ms", "5"], ["5"])])
def test_the_router_of_groups_waits_for_a_new_one(repo, own, expected):
    serve(repo, [2, 2], m=aggregated({"nodes": 2, "gpus": 8}, router={"args": own}))
    args = router_pod(repo)["spec"]["containers"][0]["args"]
    assert [value for flag, value in pairwise(args) if flag == "--retry-initial-backoff-ms"] == expected


@pytest.mark.parametrize(("size", "quota", "hangs"), [(3, None, True), (4, None, False), (8, 24, True), (8, 32, False)])
def test_smaller_servers_surge_only_into_the_room_that_the_old_ones_leave(repo, size, quota, hangs):
    own = {"placement": {"mode": "kueue"}} if quota else {}
    kueue = {"quota": {"nvidia.com/gpu": quota}} if quota else None
    repo.start(
        {"nodeLabels": {}, "kueue": kueue, "serving": {"m": small(**own)}}, table=racks(size)
    ).generate().commit()
    halved = small(**own) | {"prefill": {"replicas": 2, "gpus": 4}, "decode": {"gpus": 4}}
    assert "surge-unproved" in repo.generate(serving={"m": halved}).risks()
    assert ("an update hangs" in repo.run("check", "--base", "HEAD", status=int(hangs)).stdout) == hangs
    assert "surge-unproved" not in repo.generate(serving={"m": halved | {"rollout": {"maxSurge": 0}}}).risks()
    repo.run("check", "--base", "HEAD")


def test_servers_that_grow_or_change_their_model_leave_no_doubt_about_the_surge(repo):
    serve(repo, [5], m=small() | {"decode": {"gpus": 4}}).generate().commit()
    (risk,) = repo.configure(serving={"m": small(model="example/other")}).diff()["risks"]
    assert "if an earlier change of model or engine is still rolling out" in risk["message"]
