"""The command `findings`, and `findings.accept`."""

import csv
import json

import pytest

from tests.support.fabric import Fabric, guid_of


@pytest.fixture
def damaged(repo):
    fabric = Fabric.fat_tree()
    fabric.remove(fabric.adapter("gpu00002 mlx5_3"))
    fabric.unplug(guid_of("leaf-004-1"), 8)
    return repo.start(infiniband=fabric.dump()).generate()


def accept(repo, *entries):
    return repo.generate(
        findings={"accept": [{"code": c, "about": about, "reason": "on order"} for c, about in entries]}
    )


def test_each_format_lists_what_topology_json_does(damaged):
    assert json.loads(damaged.run("findings", "--format", "json").stdout) == {"findings": damaged.findings()}
    rows = list(csv.DictReader(damaged.run("findings", "c", "--format", "csv").stdout.splitlines()))
    assert [(row["code"], row["nodes"]) for row in rows] == [("missing-cable", "gpu00002"), ("missing-uplink", "")]
    assert damaged.run("findings").stdout.startswith("c: 2 warnings, 0 notes\n  warning (missing-cable): gpu00002")


@pytest.mark.parametrize(("host", "switch"), [("gpu00002", "leaf-004-1"), ("GPU0000[1-4]", "leaf-004-*"), ([], [])])
def test_strict_passes_once_every_warning_is_accepted(damaged, host, switch):
    accept(damaged, ("missing-cable", host)).run("findings", "--strict", status=1)
    accept(damaged, ("missing-cable", host), ("missing-uplink", switch))
    assert "reason: on order" in damaged.run("findings", "--strict").stdout
    assert (damaged.findings(), [found["reason"] for found in damaged.topology()["accepted"]]) == ([], ["on order"] * 2)
    assert "Reason: on order" in damaged.text("README.md").partition("### Accepted")[2]
    assert "warning" not in damaged.run("snapshot", "--from", damaged.root / "infiniband.in").stderr


def test_an_entry_that_matches_nothing_is_reported(damaged):
    accept(damaged, ("missing-cable", "gpu00003"), ("missing-cabel", "gpu00002"))
    misspelt, mended = damaged.findings("unused-accept")
    assert ("missing-cable" in misspelt["hint"], mended["message"][-28:]) == (True, "missing-cable about gpu00003")
    assert damaged.findings("missing-cable")


def test_a_finding_about_several_hosts_needs_them_all_accepted(repo):
    repo.start(infiniband=Fabric.of({name: ["L"] for name in "abcde"}).dump())
    repo.snapshot(infiniband=Fabric.of({name: ["L"] for name in "abc"}).dump())
    assert accept(repo, ("absent", "d")).findings("unused-accept")[0]["hint"] == "its finding is also about e"
    assert accept(repo, ("absent", "d"), ("absent", "e")).findings() == []


def test_the_hint_names_only_the_hosts_that_no_entry_does(repo):
    repo.start(infiniband=Fabric.of({name: ["L"] for name in "abcdefgh"}).dump())
    repo.snapshot(infiniband=Fabric.of({name: ["L"] for name in "abcde"}).dump())
    notes = accept(repo, ("absent", "f"), ("absent", "g")).findings("unused-accept")
    assert [note["hint"] for note in notes] == ["its finding is also about h"] * 2


def test_an_entry_needs_a_reason(damaged):
    damaged.configure(findings={"accept": [{"code": "absent"}]})
    assert "reason" in damaged.refused("findings")


def test_diff_lists_findings_that_came_went_or_were_accepted(damaged):
    damaged.commit()
    fabric = Fabric.fat_tree()
    fabric.remove(fabric.adapter("gpu00002 mlx5_3"))
    fabric.slow(guid_of("leaf-000-0"), 1, "4xHDR")
    diff = accept(damaged.snapshot(infiniband=fabric.dump()), ("missing-cable", "gpu00002")).diff()
    codes = [[found["code"] for found in diff[f"{key}Findings"]] for key in ("new", "gone", "accepted")]
    assert codes == [["slow-link"], ["missing-uplink"], ["missing-cable"]]


def test_a_broken_cluster_hides_no_other(damaged):
    damaged.file("inventory/broken/cluster.yaml", "sources: {t: {provider: table}}")
    found = json.loads(damaged.run("findings", "--format", "json", "--strict", status=2).stdout)
    assert [finding["cluster"] for finding in found["findings"]] == ["c", "c"]
