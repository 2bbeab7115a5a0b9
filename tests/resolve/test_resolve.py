"""Joining sources into one forest."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.fabric import Fabric
from tests.support.repo import node, node_list, racks, table
from topoform.model.node import Node
from topoform.resolve.places import settle_places

SAFE = re.compile(r"[A-Za-z]([A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?")


def aws(**paths):
    return {"Instances": [{"InstanceId": name.replace("_", "-"), "NetworkNodes": path} for name, path in paths.items()]}


def test_short_paths_align_at_the_root_and_a_known_leaf_stays_shared(repo):
    repo.start(aws=aws(i_1=list("rsmx"), i_2=list("rsmy"), i_3=list("rsk"), i_4=list("rsk"))).generate()
    assert repo.groups() == [["i-1"], ["i-2"], ["i-3", "i-4"]]
    assert repo.paths()["i-3"][:3] == list("rsk")
    assert {len(path) for path in repo.paths().values()} == {4}


def test_nodes_whose_leaf_is_unknown_are_not_neighbours(repo):
    repo.start(table=table(("n1", "s", "l"), ("n[2-3]", "s", ""))).generate()
    assert repo.groups() == [["n1"], ["n2"], ["n3"]]
    assert repo.findings("unknown-leaf")[0]["nodes"] == ["n2", "n3"]


def test_an_unknown_spine_is_taken_from_the_leafs_other_nodes(repo):
    repo.start(table=table(("n1", "s", "l"), ("n2", "", "l"), ("n3", "", "m"))).generate()
    assert repo.paths() == {"n1": ["s", "l"], "n2": ["s", "l"], "n3": ["m-up", "m"]}
    assert repo.findings("unknown-parent")[0]["nodes"] == ["n2", "n3"]


def test_pinned_tiers_cut_a_deeper_path_at_the_leaf_end(repo):
    repo.start({"tiers": 3}, aws=aws(i_1=list("rsmx"), i_2=list("rsk"))).generate()
    assert repo.paths() == {"i-1": list("rsm"), "i-2": list("rsk")}
    assert repo.findings("path-cut")[0]["nodes"] == ["i-1"]


def test_awkward_names_become_valid_distinct_strings_the_same_everywhere(repo):
    names = [
        "1e3",
        "089",
        "y",
        "null",
        "a:b",
        "a-b",
        "Räck 1",
        "R-ck-1",
        "s123456789012345678901",
        "x" * 80,
        "../../etc",
    ]
    rows = [(f"n{index}", "root", name, name) for index, name in enumerate(names)]
    repo.start({"slurm": {}, "nodeLabels": {}}, table=table(*rows)).generate()
    leaves = {name: path[-1] for name, path in repo.paths().items()}
    assert len(set(leaves.values())) == len(names)
    assert all(SAFE.fullmatch(leaf) and not re.search(r"\d{20}$", leaf) for leaf in leaves.values())
    labels = {name: metadata["labels"] for name, metadata in repo.node_metadata().items()}
    assert {name: own["fabric.topograph.run/tier-0"] for name, own in labels.items()} == leaves
    assert [labels[f"n{index}"]["accelerator.topograph.run/domain"] for index in range(4)] == names[:4]
    assert {entry["Nodes"][0]: entry["SwitchName"] for entry in repo.conf() if "Nodes" in entry} == leaves


def test_one_name_under_two_parents_is_two_switches(repo):
    repo.start(table=table(("a", "s1", "l0"), ("b", "s2", "l0"))).generate()
    assert repo.paths() == {"a": ["s1", "s1.l0"], "b": ["s2", "s2.l0"]}


def test_a_rack_that_brings_or_takes_away_a_clash_renames_no_other(repo):
    rows = [("a", "s1", "l0"), ("b", "s2", "l0"), ("c", "s1", "l1"), ("d", "s2", "l1")]
    leaves = {"a": "s1.l0", "b": "s2.l0", "c": "l1", "d": "s2.l1"}
    repo.start(table=table(*rows[:3]))
    for present in ("abcd", "ad", "bc", "abcd"):
        repo.snapshot(table=table(*(row for row in rows if row[0] in present))).generate()
        assert {name: path[-1] for name, path in repo.paths().items()} == {name: leaves[name] for name in present}


def test_ocids_that_stand_in_for_names_stay_distinct(repo):
    ids = [f"ocid1.instance.oc1.iad.anuwcl{letter}" for letter in "abc"]
    rows = table(*((instance, "l") for instance in ids), header="id,tier-0")
    assert list(repo.start({"nodes": {"exclude": ids[2]}}, table=rows).generate().paths()) == ids[:2]


@given(
    st.lists(
        st.lists(st.sampled_from(["", "a", "b", "a.b", "1", "sw-1", "n0", "a-up", "a-t0", "é"]), max_size=4),
        min_size=1,
        max_size=8,
    )
)
def test_any_paths_settle_into_a_forest_of_equal_depth(paths):
    nodes = [Node(f"n{index}", path=tuple(path)) for index, path in enumerate(paths)]
    places = settle_places(nodes, None, [])
    parents = {}
    for before, after in zip(nodes, places.nodes, strict=True):
        assert len(after.path) == (places.tiers if any(before.path) else 0)
        for depth, name in enumerate(after.path):
            assert SAFE.fullmatch(name)
            assert parents.setdefault(name, after.path[:depth]) == after.path[:depth]
    assert settle_places(nodes[::-1], None, []).nodes == places.nodes[::-1]


def test_sources_join_on_id_and_take_the_node_lists_names(repo):
    nodes = node_list([node("ip-1.ec2.internal", provider_id="aws:///z/i-1")])
    repo.start(aws=aws(i_1=list("rsl"), i_2=list("rsl")), kubernetes=nodes).generate(nodeLabels={})
    assert repo.paths() == {"ip-1.ec2.internal": list("rsl"), "i-2": list("rsl")}
    assert list(repo.node_metadata()) == ["ip-1.ec2.internal"]
    assert repo.findings("unnamed")[0]["nodes"] == ["i-2"]


def test_a_node_may_have_one_name_in_slurm_and_another_in_kubernetes(repo):
    repo.start(
        {"slurm": {}, "nodeLabels": {}}, table=table(("GPU1", "s", "l")), kubernetes=node_list("gpu1.example.com")
    ).generate()
    assert repo.conf()[-1]["Nodes"] == ["GPU1"]
    assert list(repo.node_metadata()) == ["gpu1.example.com"]


def test_names_that_collide_are_an_error_until_one_is_left_out(repo):
    repo.start(table=table(("n1.a.example,N1.b.example,n2", "s", "l")))
    assert "N1.b.example and n1.a.example collide" in repo.refused()
    assert list(repo.generate(nodes={"exclude": ["n1.b.example"]}).paths()) == ["n1.a.example", "n2"]


def test_the_first_source_wins_and_a_disagreement_is_a_finding(repo):
    listed = [
        node(f"r0n{n}", {"topology.k8s.aws/network-node-layer-1": "x" if n < 3 else "y"}, gpus=4) for n in (1, 2, 3)
    ]
    repo.start(table=racks(3), kubernetes=node_list(listed)).generate()
    assert {(tuple(found["path"]), found["gpus"]) for found in repo.topology()["nodes"]} == {(("s0", "r0"), 8)}
    assert "the leaf of 1 node: r0n3" in repo.messages("disagreement")
    assert "the GPU count of 3 nodes" in repo.messages("disagreement")


def test_each_host_that_is_left_out_unplaced_or_unknown_is_named(repo):
    repo.start(
        {"nodes": {"include": ["r0n[1-4]", "cpu*"], "exclude": "r0n2"}}, table=racks(3) + "cpu1,,,,\n"
    ).generate()
    assert {finding["code"]: finding["nodes"] for finding in repo.findings()} == {
        "not-selected": ["r0n2"],
        "unplaced": ["cpu1"],
        "unknown-node": ["r0n4"],
    }


@pytest.mark.parametrize(
    ("sections", "offered"),
    [
        ({"nodeLabels": {}}, False),
        ({"slurm": {"plugin": "block"}}, False),
        ({"slurm": {}}, True),
        ({"slinky": {}}, True),
    ],
)
def test_extra_leaves_are_suggested_only_for_a_slurm_tree(repo, sections, offered):
    (unplaced,) = repo.start(sections, table=racks(2, nvlink=True) + "cpu1,,,,\n").generate().findings("unplaced")
    assert ("slurm.extraLeaves" in unplaced["hint"], "a table" in unplaced["hint"]) == (offered, True)


def test_a_default_gpu_count_is_not_given_to_a_listed_cpu_node(repo):
    repo.start(
        {"nodes": {"gpus": 4}}, table=table(("a,b,c", "s", "l")), kubernetes=node_list([node("a"), node("b", gpus=0)])
    )
    assert [found.get("gpus") for found in repo.generate().topology()["nodes"]] == [8, None, 4]


def test_a_node_that_only_a_later_source_places_joins_its_neighbours(repo):
    def listed(name, leaf, clique):
        layers = {f"topology.k8s.aws/network-node-layer-{n}": value for n, value in enumerate(("S", leaf), 1)}
        return node(name, layers | {"nvidia.com/gpu.clique": clique})

    nodes = [listed("a", "L1", "u.1"), listed("b", "L1", "u.1"), listed("c", "L1", "u.1"), listed("d", "L2", "u.2")]
    repo.start(table=table(("a", "s", "l1", "rack1"), ("b", "s", "l1")), kubernetes=node_list(nodes)).generate()
    places = [(found["path"], found["domain"]) for found in repo.topology()["nodes"]]
    assert places == [*[(["s", "l1"], "rack1")] * 3, (["s", "L2"], "u.2")]
    assert repo.findings("placed-by-neighbours")[0]["nodes"] == ["b", "c", "d"]


def test_neither_a_pool_of_many_leaves_nor_another_fabric_lends_a_leaf(repo):
    rows = table(("a", "s", "l1"), ("b", "s", "l2"))
    repo.configure(sources={"t": {"provider": "table"}, "k": {"provider": "kubernetes", "levels": ["pool"]}})
    repo.snapshot(t=rows, k=node_list([node(name, {"pool": "p"}) for name in "abc"]))
    assert repo.generate().groups(0) == [["a", "b"], ["c"]]
    repo.start(table=rows, infiniband=Fabric.of({"b": ["ST"], "c": ["ST"]}).dump())
    assert repo.generate().groups(0) == [["a", "b"], ["c"]]


def test_a_node_that_has_moved_does_not_merge_its_two_racks(repo):
    repo.configure(sources={key: {"provider": "table"} for key in ("old", "new")})
    new = table(("a[1-2]", "s", "A", "nvlA"), ("a3,c[1-2]", "s", "C", "nvlC"))
    repo.snapshot(old=table(("a[1-3]", "s", "A", "nvlA")), new=new).generate(slurm={"plugin": "topology/block"})
    assert repo.groups() == [nodes for _, nodes in repo.blocks()] == [["a1", "a2", "a3"], ["c1", "c2"]]


def test_a_source_that_goes_on_to_the_host_does_not_disagree(repo):
    prefix = "cloud.google.com/gce-topology-"
    nodes = [
        node(name, {f"{prefix}block": "x", f"{prefix}subblock": "y", f"{prefix}host": f"h{name}"}) for name in "abc"
    ]
    repo.start(table=table(("a,b", "w", "x", "y"), header="name,tier-2,tier-1,tier-0"), kubernetes=node_list(nodes))
    assert (repo.generate().findings("disagreement"), repo.paths()["c"]) == ([], ["w", "x", "y"])


def test_an_exclusion_that_matches_nothing_is_named(repo):
    repo.start(table=racks(3)).generate(nodes={"exclude": ["r0n[3,7],r0m2", "R0N1.example.com", "login*"]})
    assert repo.messages("unmatched-exclude") == "nodes.exclude has r0m2, login*, which matches no node"
    assert repo.generate(nodes={"exclude": "r0n1*"}).findings("unmatched-exclude") == []
