"""Climbing from tier to tier, and joining the roots."""

from tests.support.sketch import leaves, place


def test_a_tier_that_joins_nothing_is_climbed_through():
    placed = place(leaves(2), {"L0": "S0", "L1": "S1", "S[0-1]": "C"})
    assert placed.paths == {"n0": "C/L0", "n1": "C/L1"}


def test_the_previous_snapshot_settles_a_tie_between_cores():
    uplinks = {f"L[{pod * 2}-{pod * 2 + 1}]": f"S{pod}" for pod in range(5)}
    uplinks |= {"S[0-1]": "C1", "S2": "C2", "S[3-4]": "C2", "C[1-2]": "R"}
    before = place(leaves(10), uplinks).paths
    assert place(leaves(10), uplinks | {"S2": "C1 C2"}, before).groups(-3) == ["n[0-3]", "n[4-9]"]


def test_a_host_that_moves_in_does_not_decide_its_new_leafs_pod():
    uplinks = {"L[0-1]": "S1", "L2": "S2", "L[3-4]": "S2", "S[1-2]": "C"}
    before = place(leaves(5, hosts=2) | {"moved": "L0"}, uplinks).paths
    after = place(leaves(5, hosts=2) | {"moved": "L2"}, uplinks | {"L2": "S1 S2"}, before)
    assert after.paths == before | {"moved": "C/S2/L2"}


def test_one_uplink_joins_two_pods_that_were_never_seen_apart():
    placed = place(leaves(4), {"L0": "S1 S1 S2", "L1": "S1 S1", "L[2-3]": "S2 S2"})
    assert (placed.groups(-2), placed.groups(0)) == (["n[0-1]", "n[2-3]"], ["n[0-3]"])


def test_pods_that_are_cabled_spine_to_spine_stay_two_under_a_made_up_root():
    placed = place(leaves(4), {"L[0-1]": "S1", "L[2-3]": "S2", "S1": "S2"})
    assert (placed.paths["n0"], placed.paths["n3"]) == ("S1-up/S1/L0", "S1-up/S2/L3")


def test_a_pod_of_two_planes_is_on_the_island_of_most_of_its_units():
    hosts = {"n0": "- A1", "n1": "B0 B1", "n2": "C0 C1", "login": "M"}
    placed = place(hosts, {"B0,C0": "S0", "A1,B1,C1": "S1", "M": "B0"})
    assert placed.groups(0) == ["login,n[0-2]"]
