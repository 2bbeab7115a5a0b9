import pytest

from tests.support.fakes.calls import by_name, fetch, read, refusal
from topoform.providers import Context, InputError, Node

MODEL = """\
switches:
  core: {labels: {region: west, zone: any}, switches: [spine]}
  spine:
    labels: {zone: 1}
    annotations: {accelerator.topology.test/domain: big}
    switches: [leaf]
blocks:
- switch: leaf
  nodes: ["n[08-09]"]
  annotations: {accelerator.topology.test/sub-domain: rack}
- nodes: [1101]
"""


def test_nodes_inherit_from_their_switches_and_the_nearest_wins():
    path, labels = ("core", "spine", "leaf"), {"region": "west", "zone": "1"}
    placed = [Node(name, f"i-{name}", path, "big", "rack", labels=labels) for name in ("n08", "n09")]
    assert read("test", MODEL).nodes == [*placed, Node("1101", "i-1101")]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("1101", "n09", "'n09' is listed twice"),
        ("switch: leaf", "switch: leaves", "not defined"),
        ("[spine]", "[spine, leaf]", "'leaf' is listed twice"),
        ("[leaf]", "[leaf, core]", "cycle"),
        ("[1101]", "[]", "length >= 1"),
        ("switch: leaf", "swich: leaf", "unknown field swich"),
    ],
)
def test_refusals_name_the_cause(old, new, cause):
    assert cause in refusal("test", MODEL.replace(old, new)).message


def test_live_it_makes_up_a_cluster_of_the_given_size():
    found = fetch("test", spines=3, leavesPerSpine=2, nodesPerLeaf=18)
    assert len(found.nodes) == 108
    assert found.nodes[18] == Node("gpu019", "i-gpu019", ("core", "spine1", "leaf1-2"), "nvl1-2")
    assert set(by_name(fetch("test", nvlink=False), "domain").values()) == {None}
    with pytest.raises(InputError, match="more than 1,000,000 nodes"):
        fetch("test", spines=1000, leavesPerSpine=1000)


def test_live_it_reads_a_model_beside_cluster_yaml(tmp_path):
    (tmp_path / "model.yaml").write_text(MODEL)
    assert fetch("test", Context(tmp_path), modelFile="model.yaml") == read("test", MODEL)
