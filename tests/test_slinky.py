import pytest
import yaml

from tests.support.repo import node, node_list, racks, table

SPEC = "topology.slinky.slurm.net/spec"
BLOCK = {"plugin": "topology/block"}


def values(repo):
    return yaml.safe_load(repo.text("slinky/values.yaml"))


def topologies(repo):
    return {one["topology"]: one for one in yaml.safe_load(values(repo)["configFiles"]["topology.yaml"])}


def specs(repo):
    return {name: metadata["annotations"].get(SPEC) for name, metadata in repo.node_metadata().items()}


def blocks(repo):
    return [block["block"] for block in topologies(repo)["default"]["block"]["blocks"]]


def test_the_dynamic_file_has_no_nodes_and_every_worker_has_a_full_path(repo):
    repo.start({"slinky": {}}, table=racks(1) + "lost,,,,\n").generate()
    assert topologies(repo)["default"]["tree"]["switches"] == [
        {"switch": "s0", "children": "r0"},
        {"switch": "r0"},
        {"switch": "unplaced", "children": "unplaced-lost"},
        {"switch": "unplaced-lost"},
    ]
    assert specs(repo) == {"r0n1": "default:s0:r0", "lost": "default:unplaced:unplaced-lost"}
    assert repo.documents("slinky/configmap.yaml")[0]["data"] == values(repo)["configFiles"]
    assert values(repo)["controller"] == {"inplaceReconfigure": True}


def test_a_worker_in_no_block_still_gets_a_valid_annotation(repo):
    repo.start({"slinky": {}, "slurm": BLOCK}, table=racks(1, nvlink=True) + "lost,,,,\n").generate()
    assert specs(repo) == {"r0n1": "default:nvl0", "lost": "unplaced:unplaced:unplaced-lost"}
    assert topologies(repo)["unplaced"]["tree"]["switches"] == [{"switch": "unplaced"}]


def test_a_worker_names_its_place_in_every_topology_and_other_nodes_none(repo):
    nodes = node_list([node("r0n1", {"karpenter.sh/nodepool": "slurm"}), node("r0n2")])
    sections = {
        "slurm": {"topologies": {"fabric": {}, "nvl": BLOCK}},
        "slinky": {"nodeSelector": {"karpenter.sh/nodepool": "slurm"}},
        "nodeLabels": {},
    }
    assert specs(repo.start(sections, table=racks(2, nvlink=True), kubernetes=nodes).generate()) == {
        "r0n1": "fabric:s0:r0,nvl:nvl0",
        "r0n2": None,
    }


@pytest.mark.parametrize(("slurm", "name"), [(BLOCK, "nvl1"), (BLOCK | {"blocksFrom": "tier-0"}, "r1")])
def test_a_vanished_block_stays_in_place_until_it_is_forgotten(repo, slurm, name):
    file = (
        repo.start({"slurm": slurm, "slinky": {}}, table=racks(2, 2, 2, nvlink=True))
        .generate()
        .text("slinky/values.yaml")
    )
    for _ in range(2):
        assert repo.snapshot(table=racks(2, 0, 2, nvlink=True)).generate().text("slinky/values.yaml") == file
    assert name not in dict(repo.blocks())
    repo.run("snapshot", "--forget", name)
    assert name not in blocks(repo.generate())


def test_a_vanished_block_keeps_the_name_that_its_nodes_gave_it(repo):
    slurm = BLOCK | {"blockName": {"nodeNameRegexp": r"r(\d)", "format": "rack${1}"}}
    repo.start({"slurm": slurm, "slinky": {}}, table=racks(2, 2, nvlink=True)).snapshot(table=racks(2, nvlink=True))
    assert blocks(repo.generate()) == ["rack0", "rack1"]


def test_a_vanished_root_stays_empty(repo):
    repo.start({"slinky": {}}, table=racks(2, 2, per_spine=1)).snapshot(table=racks(2)).generate()
    assert topologies(repo)["default"]["tree"]["switches"][-2:] == [{"switch": "s1"}, {"switch": "unplaced"}]


def test_static_mode_lists_machine_names_and_sets_the_plugin(repo):
    repo.start({"slinky": {"mode": "static"}}, table=racks(2), kubernetes=node_list("r0n[1-2].example.com")).generate()
    assert "SwitchName=r0 Nodes=r0n[1-2]\n" in values(repo)["configFiles"]["topology.conf"]
    assert values(repo)["controller"]["extraConfMap"] == {"TopologyPlugin": "topology/tree"}
    assert not (repo.out / "nodes").exists()


def test_the_node_limit_is_raised_only_when_it_is_too_low(repo):
    assert values(repo.start({"slinky": {}}, table=racks(1152)).generate())["controller"]["extraConfMap"] == {
        "MaxNodeCount": "2048"
    }


def test_dynamic_mode_names_the_release_that_it_needs(repo):
    assert "needs Slurm 25.05" in repo.start({"slinky": {}, "slurm": {"version": "24.11"}}, table=racks(1)).refused()


def test_a_config_map_past_the_limit_names_the_way_out(repo):
    repo.start({"slinky": {"mode": "static"}}, table=table((f"{'n' * 50}[1-20000]x", "s", "l")))
    assert "slinky.mode: dynamic" in repo.refused()
