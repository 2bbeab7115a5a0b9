import pytest

from tests.support.repo import table

OLD = [("a[1-4]", "s", "l1", "d1"), ("b[1-4]", "s", "l2", "d2")]


@pytest.mark.parametrize(
    ("rows", "switches", "moved"),
    [
        ([("a[1-4]", "t", "x", "p"), ("b[1-4]", "t", "y", "q")], {"l1": "x", "l2": "y", "s": "t"}, []),
        ([("a[1-4]", "s", "l2", "d1"), ("b[1-4]", "s", "l1", "d2")], {"l1": "l2", "l2": "l1"}, []),
        ([("a[1-3]", "s", "x", "d1"), ("a4,b[1-4]", "s", "y", "d2")], {"l1": "x", "l2": "y"}, ["a4"]),
        ([("a[1-4],c[1-9]", "s", "x", "d1"), OLD[1]], {"l1": "x"}, []),
        ([("a[1-3]", "s", "x", "d1"), ("a4", "s", "l1", "d1"), OLD[1]], {}, ["a1", "a2", "a3"]),
        ([("a[1-4]", "s", "l2", "d1")], {}, ["a1", "a2", "a3", "a4"]),
    ],
    ids=["another tool", "swapped", "one moves", "grown", "old name stays", "into an emptied leaf"],
)
def test_the_same_groups_under_other_names_are_renames(repo, rows, switches, moved):
    repo.start(table=table(*OLD)).generate().commit().snapshot(*["--force"] * (len(moved) > 2), table=table(*rows))
    diff = repo.diff()
    assert (diff["switches"]["renamed"], [change["name"] for change in diff["nodes"]["moved"]]) == (switches, moved)


def test_a_domain_that_becomes_known_moves_no_node_but_joining_a_known_one_does(repo):
    repo.start(table=table(("a1", "s", "l", "d1"), ("a[2-3]", "s", "l"))).generate().commit()
    diff = repo.snapshot(table=table(("a[1-2]", "s", "l", "d1"), ("a3", "s", "l", "d2"))).diff()
    assert [change["name"] for change in diff["nodes"]["moved"]] == ["a2"]


def test_renames_are_told_and_are_no_risk(repo):
    repo.start(table=table(*OLD)).generate().commit().snapshot(table=table(("a[1-4]", "s", "x", "p"), OLD[1]))
    text = repo.run("diff", "--fail-on-risk").stdout
    assert "domains:\n    renamed 1 switch: l1 to x\n    renamed 1 NVLink domain: d1 to p\n  On" in text
