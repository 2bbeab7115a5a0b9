"""Hosts that do not shape the tree: those that are not selected, and those that are off."""

from tests.support.sketch import leaves, place
from topoform.model.node import Node


def test_a_host_keeps_its_spelling():
    assert place({"GPU1": "A"}, previous={"gpu1": "A"}).paths == {"gpu1": "A"}


def test_an_unselected_host_goes_to_the_group_with_most_of_its_cables():
    placed = place(leaves(2) | {"login": "L0 L1 L1", "nas": "M"}, exclude=["login", "nas"])
    assert placed.paths == {"n0": "L0", "n1": "L1", "login": "L1", "nas": ""}


def test_an_unselected_host_keeps_no_tier_in_being():
    before = place(leaves(2), {"L[0-1]": "S"}).paths
    assert place(leaves(2), {"L[0-1]": "S"}, before, exclude=["n1"]).paths["n0"] == "L0"


def test_a_host_that_is_off_moves_with_its_leaf():
    uplinks = {"L[0-1]": "S1", "L2": "S1", "L[3-4]": "S2", "S[1-2]": "C"}
    before = place(leaves(5) | {"off": "L2"}, uplinks).paths
    assert place(leaves(5), uplinks | {"L2": "S2"}, before).paths["off"] == "C/S2/L2"


def test_a_host_that_is_off_is_listed_once_though_the_source_still_knows_it():
    placed = place({"n0": "A"}, previous={"n0": "A", "n1": "A"}, facts=[Node(name="n1")])
    assert [(node.name, node.absent) for node in placed.nodes] == [("n0", False), ("n1", True)]
