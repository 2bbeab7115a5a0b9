import re
from collections import Counter
from difflib import ndiff
from xml.etree import ElementTree

import pytest

from tests.support.fabric import Fabric
from tests.support.repo import entry, racks, table


def drawn(repo):
    """The number of squares in each state, the classes of the boxes, and the words."""
    svg = repo.generate().text("map.svg")
    root = ElementTree.fromstring(svg)
    pitch = sum(map(int, re.search(r"stroke-dasharray:(\d+) (\d+)", svg).groups()))
    squares = Counter()
    for path in root.iterfind(".//{*}path"):
        squares[path.get("class")] += sum(map(int, re.findall(r"h(\d+)", path.get("d")))) // pitch
    boxes = Counter(rect.get("class") for rect in root.iterfind(".//{*}rect"))
    return squares, boxes, [text.text for text in root.iterfind(".//{*}text")]


def test_the_legend_has_only_what_is_on_the_map(repo):
    squares, _, words = drawn(repo.start({"slurm": {}}, table=racks(4, 4)))
    assert (squares, words[2:]) == ({"p": 8}, ["a leaf", "a node", "s0", "r0", "4", "r1", "4"])


def test_domains_and_blocks_show_their_fill_and_slices_where_they_may_run(repo):
    sections = {"slurm": {"plugin": "block"}, "nodeLabels": {}, "serving": {"m": entry()}}
    squares, boxes, words = drawn(repo.start(sections, table=racks(4, 4, 3, 4, per_spine=3, nvlink=True)))
    assert squares == {"s": 12, "p": 3, "m": 1}
    assert (words.count("3/4"), words.count("4/4"), boxes["f"], boxes["u"], boxes["g"]) == (2, 6, 3, 1, 1)
    assert {"can run a slice of m", "Slurm blocks: 4 of size 4, 8; 1 not full; 1 gap (dashed)"} <= set(words)


def test_slinkys_blocks_are_shown_once(repo):
    repo.start({"slurm": {"plugin": "block"}, "slinky": {}}, table=racks(2, 2, nvlink=True))
    assert drawn(repo)[1]["f"] == 2


def test_a_warning_marks_its_node_and_its_leaf_and_is_listed(repo):
    fabric = Fabric.fat_tree()
    fabric.remove(fabric.adapter("gpu00004 mlx5_2"))
    squares, boxes, words = drawn(repo.start(infiniband=fabric.dump()))
    assert (squares["w"], boxes["c x"], words[-2:]) == (1, 1, ["missing-cable", "gpu00004 on leaf-000-0"])


def test_a_warning_about_every_node_marks_none_and_unplaced_nodes_are_drawn(repo):
    repo.start(table=table(("n[1-2]", "s", "l"), ("odd",)))
    assert ("not placed" in drawn(repo)[2], drawn(repo)[0]) == (True, {"p": 2, "w": 1})
    repo.configure(sources={"b": {"provider": "table"}, "table": {"provider": "table"}})
    repo.snapshot(b=table(("n[1-2],odd", "s", "l", "", 4)))
    repo.snapshot(table=table(("n[1-2],odd", "s", "l", "", 8)))
    assert (drawn(repo)[0], len(repo.findings("disagreement"))) == ({"p": 3}, 1)


@pytest.mark.parametrize(
    ("sizes", "nvlink", "squares", "legend"),
    [
        ([2] * 1300, False, 2600, ["a tier-1 switch", "a node"]),
        ([30] * 700, False, 10_500, ["a leaf", "2 nodes"]),
        ([30] * 700, True, 700, ["a leaf", "an NVLink domain"]),
    ],
)
def test_a_large_cluster_gets_less_detail(repo, sizes, nvlink, squares, legend):
    found, _, words = drawn(repo.start(table=racks(*sizes, per_spine=10, nvlink=nvlink)))
    assert (found, words[2:4]) == ({"p": squares}, legend)
    assert len(repo.text("map.svg")) < 200_000


def test_a_lost_node_changes_few_lines(repo):
    repo.start({"slurm": {"plugin": "block"}}, table=racks(*[18] * 60, per_spine=4, nvlink=True))
    before = repo.generate().text("map.svg").splitlines()
    after = repo.generate(nodes={"exclude": ["r7n3"]}).text("map.svg").splitlines()
    assert len([line for line in ndiff(before, after) if line.startswith("+")]) <= 5


def test_leaves_of_one_node_each_give_way_to_the_tier_above(repo):
    assert drawn(repo.start(table=racks(1, 1, 1, 1, per_spine=2)))[2][2:] == [
        "a tier-1 switch",
        "a node",
        "s0",
        "2",
        "s1",
        "2",
    ]


def test_a_warning_about_a_real_switch_marks_its_group(repo):
    fabric = Fabric.fat_tree()
    leaf = fabric.switch("leaf-001-2")
    fabric.unplug(leaf, 7)
    _, boxes, words = drawn(repo.start(infiniband=fabric.dump()))
    assert (boxes["c x"], words[-2], "leaf-001-2" in words[-1]) == (2, "missing-uplink", True)  # one is the legend's
    assert "warning: leaf-001-2 has" in repo.run("show", "c", "leaf-001-0").stdout
