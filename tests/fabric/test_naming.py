"""Which group keeps a name, and which tiers outlast their hosts."""

from tests.support.sketch import leaves, place

TWO_PODS = {"n0": "C/S1/L0", "n1": "C/S1/L1", "off": "C/S2/L9"}


def test_of_two_equal_halves_the_one_on_the_old_switch_keeps_the_name():
    before = place({"n[0-1]": "B"}).paths
    assert place({"n0": "A", "n1": "B"}, previous=before).paths == {"n0": "A", "n1": "B"}


def test_a_new_core_takes_the_old_cores_name_and_not_a_spines():
    placed = place(leaves(4), {"L0,L2": "T1", "L1,L3": "T2", "T[1-2]": "D"}, TWO_PODS)
    assert (placed.paths["n0"], placed.paths["n1"]) == ("C/S1/L0", "C/T2/L1")


def test_a_name_follows_its_hosts_and_is_not_given_to_their_old_switch_too():
    assert place({"n0": "B", "new": "A"}, previous={"n0": "A"}).paths == {"n0": "A", "new": "A-b"}


def test_a_made_up_name_that_a_real_switch_has_merges_no_groups():
    placed = place({"n[0-2]": "L0", "n[3-5]": "S-hosts", "nas": "S"}, {"L0,S-hosts": "S"})
    assert placed.groups() == ["n[0-2]", "n[3-5]", "nas"]


def test_a_tier_that_joined_only_forgotten_hosts_goes():
    placed = place(leaves(2), {"L[0-1]": "S1", "S1": "C"}, {"n0": "C/S1/L0", "n1": "C/S1/L1"})
    assert placed.paths == {"n0": "S1/L0", "n1": "S1/L1"}


def test_a_tier_that_new_hosts_keep_in_use_is_not_restored_as_well():
    placed = place(leaves(4), {"L[0-1]": "S1", "L[2-3]": "S3", "S1,S3": "C"}, TWO_PODS)
    assert (placed.paths["n0"], placed.paths["n3"]) == ("C/S1/L0", "C/S3/L3")


def test_a_core_is_not_restored_above_spines_that_are_gone():
    assert place(leaves(2), previous=TWO_PODS).paths == {"n0": "L0", "n1": "L1", "off": "C/S2/L9"}
