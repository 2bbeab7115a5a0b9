"""Ties, and hosts that have only a storage cable left."""

from tests.support.sketch import place

PAIRS = {"n[0-1]": "A", "n[3-4]": "B"}
WITH_A, WITH_B = ["n[0-2]", "n[3-4]"], ["n[0-1]", "n[2-4]"]


def test_two_cables_to_a_storage_switch_do_not_outvote_a_leaf():
    assert place({"n[0-1]": "A ST ST", "n[2-3]": "B ST ST"}).groups() == ["n[0-1]", "n[2-3]"]


def test_a_switch_with_one_host_does_not_make_that_hosts_leaf_look_like_storage():
    assert place({"n0": "A ST ST own", "n1": "A ST ST", "n[2-3]": "B ST ST"}).groups() == ["n[0-1]", "n[2-3]"]


def test_a_tie_goes_to_the_previous_group():
    before = place(PAIRS | {"n2": "B"}).paths
    assert place(PAIRS | {"n2": "A B"}, previous=before).groups() == WITH_B


def test_a_tie_goes_to_the_leaf_with_more_cables():
    assert place(PAIRS | {"n2": "A B B"}).groups() == WITH_B


def test_a_tie_goes_to_the_smaller_group():
    assert place({"n[0-2]": "A", "n3": "A B", "n[4-5]": "B"}).groups() == ["n[0-2]", "n[3-5]"]


def test_a_tie_goes_at_last_to_the_lowest_id_whatever_the_order_of_the_cables():
    assert place(PAIRS | {"n2": "A B"}).groups() == place(PAIRS | {"n2": "B A"}).groups() == WITH_A


def test_a_host_that_is_cut_off_stays_while_one_that_was_recabled_moves():
    others = {"n[4-7]": "B ST", "c[0-3]": "C ST"}
    before = place({"n[0-3]": "A ST"} | others).paths
    after = place({"n0": "- ST", "n[1-2]": "A ST", "n3": "B"} | others, previous=before)
    assert after.groups() == ["c[0-3]", "n[0-2]", "n[3-7]"]


def test_a_host_that_is_cut_off_stays_with_the_larger_part_of_a_group_that_split():
    others = {"b[0-6]": "B ST", "c[0-6]": "C ST"}
    before = place({"n[0-5]": "A ST"} | others).paths
    after = place({"n0": "- ST", "n[1-3]": "A ST", "n[4-5]": "D ST"} | others, previous=before)
    assert after.groups() == ["b[0-6]", "c[0-6]", "n[0-3]", "n[4-5]"]


def test_hosts_that_are_cut_off_stay_even_if_they_are_most_of_their_group():
    before = place({"n[0-4]": "A", "n[5-8]": "B"}).paths
    after = place({"n[0-2]": "- ST", "n[3-4]": "A ST", "n[5-8]": "B ST"}, previous=before)
    assert after.groups() == ["n[0-4]", "n[5-8]"]


def test_a_host_that_is_cut_off_stays_with_the_highest_id_of_two_equal_parts():
    others = {"b[0-6]": "B ST", "c[0-6]": "C ST"}
    before = place({"n[0-4]": "A ST"} | others).paths
    after = place({"n0": "- ST", "n[1-2]": "A ST", "n[3-4]": "D ST"} | others, previous=before)
    assert after.groups() == ["b[0-6]", "c[0-6]", "n[0,3-4]", "n[1-2]"]
