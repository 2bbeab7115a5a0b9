"""Pods, stray uplinks, and cores that have hosts."""

from tests.support.sketch import leaves, place

HOSTS = leaves(4, hosts=4)
TWO_PODS = {"L[0-1]": "S1", "L[2-3]": "S2"}


def test_a_switch_that_leads_only_back_is_no_parent():
    placed = place(leaves(2), {"L0": "S idle idle", "L1": "S"})
    assert (placed.paths, placed.messages()) == ({"n0": "S/L0", "n1": "S/L1"}, [])


def test_a_lone_switch_with_few_hosts_between_two_pods_is_a_core():
    placed = place(HOSTS | {"ufm": "X"}, TWO_PODS | {"X": "S1 S2"})
    assert placed.groups(-2) == ["n[0-7]", "n[8-15]", "ufm"]


def test_a_unit_of_two_rails_between_two_pods_is_no_core():
    placed = place(HOSTS | {"n16": "X1 X2"}, TWO_PODS | {"X1": "S1", "X2": "S2", "S[1-2]": "C"})
    assert placed.groups(-2) == ["n[0-7,16]", "n[8-15]"]


def test_a_full_leaf_between_two_pods_is_no_core():
    placed = place(HOSTS | {"n[16-19]": "X"}, TWO_PODS | {"X": "S1 S2"})
    assert placed.groups(-2) == ["n[0-7,16-19]", "n[8-15]"]


def test_a_small_leaf_with_most_uplinks_in_one_pod_is_no_core():
    placed = place(HOSTS | {"n16": "X"}, TWO_PODS | {"X": "S1 S2 S2"})
    assert placed.groups(-2) == ["n[0-7]", "n[8-16]"]


def test_a_small_leaf_that_was_in_a_pod_is_no_core():
    hosts, uplinks = HOSTS | {"n16": "X"}, TWO_PODS | {"S[1-2]": "C"}
    before = place(hosts, uplinks | {"X": "S2 S2"}).paths
    assert place(hosts, uplinks | {"X": "S1 S2"}, before).paths == before


def test_a_small_pod_between_two_cores_is_no_core():
    uplinks = {f"L[{pod * 3}-{pod * 3 + 2}]": f"S{pod}" for pod in range(4)}
    uplinks |= {"L12": "S4", "S[0-1]": "C1", "S[2-3]": "C2", "S4": "C1 C2"}
    assert place(leaves(13), uplinks).groups(-3) == ["n[0-5,12]", "n[6-11]"]


def test_a_cores_cables_do_not_part_the_spines_of_a_pod():
    uplinks = {"L[0-1]": "S1 S2", "L[2-5]": "S3", "X": "S1 S1 S3 S3"}
    placed = place(leaves(6, hosts=4) | {"ufm": "X"}, uplinks)
    assert placed.groups(-2) == ["n[0-7]", "n[8-23]", "ufm"]
    assert placed.messages("stray-uplink") == []


def test_two_stray_uplinks_merge_no_pods_however_small_the_fabric():
    placed = place(leaves(5), {"L0": "S1", "L1": "S1 S2", "L2": "S2", "L3": "S2 S3", "L4": "S3"})
    assert placed.groups(-2) == ["n[0-1]", "n2", "n[3-4]"]


def test_stray_uplinks_merge_no_pods_while_they_are_under_a_quarter():
    placed = place(leaves(6), {"L[0-2]": "S1 S1 S1 S2", "L[3-5]": "S2 S2 S2 S2"})
    assert placed.groups(-2) == ["n[0-2]", "n[3-5]"]
    assert len(placed.messages("stray-uplink")) == 3
