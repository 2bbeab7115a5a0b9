"""A table that corrects a few hosts of a later source."""

import pytest

from tests.support.fabric import Fabric
from tests.support.repo import table

HEADERS = {1: "name,tier-0", 2: "name,tier-1,tier-0", 3: "name,tier-2,tier-1,tier-0"}


def corrected(repo, later, rows):
    repo.configure(sources={"fix": {"provider": "table"}, later: {"provider": later}})
    return repo.snapshot(fix=table(*rows, header=HEADERS[len(rows[0]) - 1])).generate()


@pytest.mark.parametrize("later", ["infiniband", "table"])
@pytest.mark.parametrize("above", ["nothing", "blank", "the spine", "the whole path", "its old spine"])
def test_the_host_joins_the_leaf_and_the_disagreement_is_a_finding(repo, later, above):
    before = repo.start(infiniband=Fabric.fat_tree().dump()).generate().paths()
    if later == "table":
        repo.start(table=table(*[(name, *path) for name, path in before.items()], header=HEADERS[3]))
    core, spine, leaf = before["gpu00035"]
    given = {
        "nothing": [],
        "blank": ["", ""],
        "the spine": [spine],
        "the whole path": [core, spine],
        "its old spine": before["gpu00000"][:2],
    }
    corrected(repo, later, [("gpu00000", *given[above], leaf)])
    assert repo.paths() == before | {"gpu00000": [core, spine, leaf]}
    assert [(finding["code"], finding["nodes"]) for finding in repo.findings()] == [("disagreement", ["gpu00000"])]


def test_a_leaf_of_the_same_name_in_another_network_stays_apart(repo):
    repo.start(infiniband=Fabric.fat_tree(pods=1).dump())
    assert corrected(repo, "infiniband", [("cpu1", "ethernet", "leaf-000-0")]).paths()["cpu1"][0] == "ethernet"


def test_a_first_source_that_has_tiers_of_its_own_keeps_them(repo):
    repo.start(table=table(("a[1-4]", "s", "l1"), ("b[1-2]", "s", "l2")))
    paths = corrected(repo, "table", [("a1", "zone", "s", "l1"), ("b[1-2]", "zone", "s", "l2")]).paths()
    assert {tuple(path[:2]) for path in paths.values()} == {("zone", "s")}


def test_an_edit_of_the_table_after_its_snapshot_is_said(repo):
    text = table(("n[1-2]", "s", "a"), ("n3", "s", "b"))
    file = repo.file("inventory/c/racks.csv", text)
    repo.configure(sources={"table": {"provider": "table", "file": "racks.csv"}}).run("snapshot", "c")
    repo.generate()
    file.write_text(f"# a comment\n{text}")
    repo.run("generate", "--check")
    file.write_text(text.replace("n2,s,a", "n2,s,b"))
    assert "racks.csv changed after the snapshot was taken, for n2" in repo.run("generate", "--check", status=1).stderr
    file.unlink()
    assert "can no longer be read" in repo.generate().messages("stale-snapshot")


def test_a_table_outside_the_inventory_does_not_shape_the_output(repo):
    file = repo.file("racks.csv", table(("n[1-2]", "s", "a")))
    repo.configure(sources={"table": {"provider": "table", "file": "../../racks.csv"}}).run("snapshot", "c")
    file.unlink()
    assert repo.generate().findings() == []
