"""A damaged fabric gives the healthy tree, and says what is wrong."""

from random import Random

import pytest

from tests.support.fabric import Fabric, guid_of
from tests.support.faults import FAULTS, check_fault

SECTIONS = {"slurm": {}, "nodeLabels": {}}
SHAPES = {
    "three-tiers": {"pods": 3, "units": 3, "hosts": 6, "rails": 4},
    "two-tiers": {"pods": 1, "units": 4, "hosts": 5, "rails": 4},
    "two-rails-two-spines": {"pods": 2, "units": 2, "hosts": 4, "rails": 2, "spines": 2},
    "pairs": {"pods": 2, "units": 3, "hosts": 2, "rails": 2, "spines": 2, "cores": 1},
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_changes_no_applied_file(repo, shape, fault):
    fabric = Fabric.fat_tree(**SHAPES[shape])
    repo.start(SECTIONS, infiniband=fabric.dump()).generate()
    assert len(repo.groups()) == SHAPES[shape]["pods"] * SHAPES[shape]["units"]
    check_fault(repo, fabric, fault, Random(1), trials=4)


@pytest.mark.parametrize("fault", FAULTS[:-1])
def test_a_first_snapshot_of_a_damaged_fabric_has_the_right_groups(repo, fault):
    fabric = Fabric.fat_tree(pods=3)
    units = [[f"gpu{unit * 6 + slot:05d}" for slot in range(6)] for unit in range(9)]
    fault(fabric, units, Random(2))
    repo.start(infiniband=fabric.dump()).generate()
    assert repo.groups() == units
    assert [len(pod) for pod in repo.groups(1)] == [18, 18, 18]
    assert len(repo.groups(0)) == 1


def test_a_host_that_really_moved_changes_only_its_own_place(repo):
    fabric = Fabric.fat_tree()
    before = repo.start(SECTIONS, infiniband=fabric.dump()).generate().paths()
    for rail, adapter in enumerate(fabric.adapters("gpu00000")):
        fabric.unplug(adapter, 1)
        fabric.connect(guid_of(f"leaf-004-{rail}"), adapter)
    assert repo.snapshot(infiniband=fabric.dump()).generate().paths() == before | {"gpu00000": before["gpu00024"]}


def test_a_stray_uplink_is_named_with_its_port(repo):
    fabric = Fabric.fat_tree()
    fabric.connect(guid_of("leaf-000-1"), guid_of("spine-001-02"))
    repo.start(infiniband=fabric.dump()).generate()
    assert "leaf-000-1 port 11 goes to spine-001-02" in repo.messages("stray-uplink")


def test_a_dead_adapter_is_named_with_its_likely_port(repo):
    fabric = Fabric.fat_tree()
    fabric.remove(fabric.adapter("gpu00002 mlx5_3"))
    repo.start(infiniband=fabric.dump()).generate()
    assert "gpu00002 has no cable from mlx5_3 to leaf-000-3 (probably port 3)" in repo.messages("missing-cable")


def test_a_whole_pod_that_is_off_keeps_its_place_and_the_root(repo):
    fabric = Fabric.fat_tree(pods=2)
    applied = repo.start(SECTIONS, infiniband=fabric.dump()).generate().applied()
    for number in range(18, 36):
        for adapter in fabric.adapters(f"gpu{number:05d}"):
            fabric.remove(adapter)
    for _ in range(2):
        assert repo.snapshot(infiniband=fabric.dump()).generate().applied() == applied
    assert repo.snapshot(infiniband=Fabric.fat_tree(pods=2).dump()).generate().applied() == applied
    assert not repo.findings("absent")


def test_a_stray_uplink_does_not_merge_two_fabrics(repo):
    fabric = Fabric.fat_tree(pods=1, prefix="a-")
    fabric.devices |= Fabric.fat_tree(pods=1, prefix="b-").devices
    applied = repo.start(SECTIONS, infiniband=fabric.dump()).generate().applied()
    assert len(repo.groups(0)) == 2
    fabric.connect(guid_of("a-leaf-000-0"), guid_of("b-spine-000-00"))
    assert repo.snapshot(infiniband=fabric.dump()).generate().applied() == applied


def test_a_host_of_a_pair_keeps_its_group_on_its_last_rail(repo):
    fabric = Fabric.fat_tree(pods=1, hosts=2)
    applied = repo.start(SECTIONS, infiniband=fabric.dump()).generate().applied()
    for adapter in fabric.adapters("gpu00000")[1:]:
        fabric.remove(adapter)
    assert repo.snapshot(infiniband=fabric.dump()).generate().applied() == applied


@pytest.mark.parametrize("shape", [{"pods": 2, "units": 2}, {"pods": 4, "units": 1}], ids=str)
def test_swapped_uplinks_merge_no_pods(repo, shape):
    fabric = Fabric.fat_tree(**shape, rails=8)
    applied = repo.start(SECTIONS, infiniband=fabric.dump()).generate().applied()
    for leaf, spine in (("leaf-000-2", "spine-001-00"), (f"leaf-00{shape['units']}-3", "spine-000-00")):
        fabric.unplug(guid_of(leaf), min(fabric.neighbours(guid_of(leaf), "S")))
        fabric.connect(guid_of(leaf), guid_of(spine))
    assert repo.snapshot(infiniband=fabric.dump()).generate().applied() == applied


def test_uplinks_swapped_inside_a_small_pod_do_not_split_it(repo):
    fabric = Fabric.fat_tree(units=2, rails=2, spines=2)
    applied = repo.start(SECTIONS, infiniband=fabric.dump()).generate().applied()
    for leaf, dropped, spine in (("leaf-000-0", max, "spine-000-00"), ("leaf-001-0", min, "spine-000-01")):
        fabric.unplug(guid_of(leaf), dropped(fabric.neighbours(guid_of(leaf), "S")))
        fabric.connect(guid_of(leaf), guid_of(spine))
    assert repo.snapshot(infiniband=fabric.dump()).generate().applied() == applied


@pytest.mark.parametrize("behind_a_leaf", [True, False])
def test_a_management_host_at_the_core_changes_no_other_path(repo, behind_a_leaf):
    fabric = Fabric.fat_tree()
    before = repo.start(infiniband=fabric.dump()).generate().paths()
    if behind_a_leaf:
        fabric.connect(fabric.switch("mgmt"), guid_of("core-01-01"))
    fabric.connect(guid_of("mgmt" if behind_a_leaf else "core-01-01"), fabric.adapter("ufm mlx5_0"))
    for _ in range(2):
        paths = repo.snapshot(infiniband=fabric.dump()).generate().paths()
        assert paths.items() > before.items()
        assert (paths["ufm"][0], repo.groups(1)[-1], repo.findings("stray-uplink")) == ("core-00-00", ["ufm"], [])


def test_a_host_left_with_only_its_storage_cable_stays(repo):
    hosts = {"a": ["L1", "ST"], "b": ["L1", "ST"], "c": ["L2", "ST"], "d": ["L2", "ST"]}
    uplinks = {"L1": ["S"], "L2": ["S"]}
    applied = repo.start(SECTIONS, infiniband=Fabric.of(hosts, uplinks).dump()).generate().applied()
    assert (
        repo.snapshot(infiniband=Fabric.of(hosts | {"a": [None, "ST"]}, uplinks).dump()).generate().applied() == applied
    )
    assert "a has no cable from mlx5_0 to L1" in repo.messages("missing-cable")


def test_a_tier_that_comes_to_matter_takes_no_name_and_moves_no_node(repo):
    fabric = Fabric.fat_tree(pods=3, units=1, rails=1)
    before = repo.start(infiniband=fabric.dump()).generate().paths()
    fabric.connect(fabric.switch("new"), guid_of("spine-000-00"))
    for name in "ab":
        fabric.connect(guid_of("new"), fabric.adapter(f"{name} mlx5_0"))
    for n in (1, 2, 3):
        fabric.connect(guid_of("new"), guid_of(f"spine-000-0{n}"))
    after = repo.snapshot(infiniband=fabric.dump()).generate().paths()
    assert {name: after[name][::2] for name in before} == before


def test_a_host_that_is_recabled_to_another_sources_fabric_moves(repo):
    repo.configure(sources={key: {"provider": "infiniband"} for key in "xy"})
    for hosts in ("abc", "ab"):
        repo.snapshot(
            x=Fabric.of({key: ["A"] for key in hosts}).dump(),
            y=Fabric.of({h: ["B"] for h in "cde" if h not in hosts}).dump(),
        )
    assert (repo.generate().groups(), repo.findings("absent")) == ([["a", "b"], ["c", "d", "e"]], [])


def test_a_rail_is_reported_however_much_of_it_is_dead(repo):
    fabric = Fabric.fat_tree(pods=1, hosts=8)
    for number in range(6):
        fabric.remove(fabric.adapter(f"gpu{number:05d} mlx5_2"))
    for rail in range(1, 4):
        fabric.remove(guid_of(f"leaf-001-{rail}"))
    repo.start(infiniband=fabric.dump()).generate()
    reported = [finding["nodes"] for finding in repo.findings("missing-cable")]
    assert reported == [[f"gpu{number:05d}"] for number in range(6)]
    assert "1 leaf where most have 4, and no cable from mlx5_[1-3]: gpu[00008-00015]" in repo.messages("missing-rail")


def test_two_storage_switches_that_outvote_the_compute_leaves_are_reported(repo):
    hosts = {f"n{number}": [f"L{number // 4}", "ST1", "ST2"] for number in range(8)}
    (finding,) = repo.start(infiniband=Fabric.of(hosts).dump()).generate().findings()
    assert finding["message"] == "L[0-1] would divide n[0-7], but ST[1-2] makes them one group"


def test_a_storage_switch_is_no_missing_rail_and_one_cable_in_four_no_doubt(repo):
    hosts = {f"n{number}": ["L1" if number < 5 else "L2", "ST"] for number in range(8)}
    assert not repo.start(infiniband=Fabric.of(hosts).dump()).generate().findings("missing-rail")
    hosts = {f"n{number}": [f"L{number // 4}"] * 4 for number in range(8)} | {"n0": ["L0", "L0", "L0", "L1"]}
    repo.snapshot(infiniband=Fabric.of(hosts).dump()).generate()
    assert ("n0 mlx5_3 is on L1" in repo.messages("stray-cable"), repo.findings("doubtful-group")) == (True, [])


def test_hosts_of_other_hardware_get_no_warning_and_hide_no_dark_rail(repo):
    hosts = {f"node{number}": ["A0", "A1", "A2", "A3"][: 4 if number < 2 else 1] for number in range(8)}
    assert repo.start(infiniband=Fabric.of(hosts).dump()).generate().findings("missing-cable") == []
    fabric = Fabric.fat_tree(pods=1, units=2)
    fabric.connect(guid_of("leaf-000-0"), fabric.adapter("bcm mlx5_0"))
    fabric.connect(guid_of("leaf-001-0"), fabric.adapter("admin mlx5_0"))
    fabric.remove(guid_of("leaf-001-3"))
    repo.snapshot("--force", infiniband=fabric.dump()).generate()
    assert "has 3 leaves where most have 4" in repo.messages("missing-rail")
