"""Telling a spine that has hosts from a leaf."""

from tests.support.sketch import leaves, place

RING = {"L0": "L1", "L1": "L2", "L2": "L0"}


def test_a_spine_with_few_hosts_is_known_however_many_cores_it_has():
    placed = place(leaves(2, hosts=2) | {"nas": "S"}, {"L[0-1]": "S", "S": "C1 C2 C3"})
    assert (placed.paths["n0"], placed.paths["nas"]) == ("S/L0", "S/S-hosts")


def test_a_spine_with_many_hosts_is_known_by_its_leaves():
    placed = place(leaves(2, hosts=4) | {"nas[0-2]": "S"}, {"L[0-1]": "S"})
    assert (placed.paths["n0"], placed.paths["nas0"]) == ("S/L0", "S/S-hosts")


def test_a_small_leaf_that_is_chained_to_another_is_no_spine():
    placed = place({"n[0-3]": "L0", "login": "L1"}, {"L0": "L1"})
    assert placed.paths["login"] == "L0-up/L1"


def test_leaves_in_a_ring_are_no_spines():
    assert place(leaves(3, hosts=2), RING).paths["n0"] == "L0-up/L0"


def test_a_loopback_cable_makes_no_spine():
    assert place(leaves(3, hosts=2), RING | {"L0": "L1 L0"}).paths["n0"] == "L0-up/L0"


def test_a_full_leaf_with_small_switches_chained_to_it_is_no_spine():
    hosts = leaves(2, hosts=4) | {"a[0-2]": "A", "b[0-2]": "B"}
    assert place(hosts, {"L[0-1]": "S1 S2 S3", "A,B": "L0"}).paths["n0"] == "S1/L0"


def test_a_host_on_a_leaf_and_a_spine_belongs_to_the_leaf():
    placed = place(leaves(2, hosts=3) | {"n6": "L1 S"}, {"L[0-1]": "S"})
    assert placed.groups() == ["n[0-2]", "n[3-6]"]
    assert placed.messages() == ["n6 mlx5_1 is on S port 1, outside its group L1"]


def test_a_host_on_two_spines_is_reported_once_with_the_lowest():
    placed = place(leaves(3, hosts=2) | {"nas": "S2 S1"}, {"L[0-2]": "S1 S2"})
    assert placed.messages() == ["nas: cabled to the spine S1, so given a leaf of their own"]
