"""When the previous snapshot makes switches one candidate, and when it does not."""

from tests.support.sketch import leaves, place


def test_rails_that_damage_has_left_with_one_common_host_stay_one_group():
    before = place({"n[0-4]": "A B"}).paths
    assert place({"n[0-1]": "A -", "n2": "A B", "n[3-4]": "- B"}, previous=before).groups() == ["n[0-4]"]


def test_a_pod_that_is_really_divided_splits_despite_a_stray_uplink():
    before = place(leaves(4), {"L[0-3]": "S1"}).paths
    after = place(leaves(4), {"L0": "S1 S1 S2", "L1": "S1 S1", "L[2-3]": "S2 S2", "S[1-2]": "C"}, before)
    assert after.groups(-2) == ["n[0-1]", "n[2-3]"]


def test_sharing_a_core_does_not_merge_two_spines_whose_uplinks_are_swapped():
    uplinks = {"L0": "S0 S0 S0 S0", "L1": "S1 S1 S1 S1", "L2": "S2 S2 S2 S2", "S[0-2]": "C"}
    before = place(leaves(3), uplinks).paths
    assert place(leaves(3), uplinks | {"L0": "S0 S0 S0 S1", "L1": "S1 S1 S1 S0"}, before).paths == before


def test_a_switch_that_is_shared_evenly_by_two_groups_carries_on_neither():
    before = place({"n[0-2]": "A", "n[3-5]": "B"}).paths
    after = place({"n0": "A ST", "n[1-2]": "A", "n3": "B ST", "n[4-5]": "B"}, previous=before)
    assert after.groups() == ["n[0-2]", "n[3-5]"]
