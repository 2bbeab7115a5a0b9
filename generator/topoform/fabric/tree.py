"""The tree that a fabric is reduced to.

A fabric is no tree: a host has a cable to the leaf of each rail, and a leaf has one to each spine. Schedulers need a
tree, so the switches that serve the same members stand as one `Group`.
"""

from msgspec import Struct

from topoform.model.cabling import Switch


class Group(Struct):
    """Switches that serve the same members, such as the rails of a unit or the spines of a pod."""

    id: str
    switches: list[str]
    """Switch ids. Empty if the group was made up, to be the parent of groups that have none."""
    members: list[str]
    """Host names in the leaf tier, and above it the ids of groups of the tier below."""


class StrayUplink(Struct, frozen=True):
    """A cable from `port` of `switch` to `far`, which is not in the group above it."""

    switch: str
    port: str
    far: str


class Tree(Struct):
    """The groups, and what was overruled or guessed to get them."""

    switches: dict[str, Switch]
    tiers: list[list[Group]] = []
    """From the leaves up."""
    doubtful: dict[str, list[str]] = {}
    """For each host whose place a tie decided, the switches that lost."""
    on_spines: dict[str, str] = {}
    """The hosts that have no leaf, and the spine or core of each."""
    strays: list[StrayUplink] = []

    @property
    def leaf_groups(self) -> list[Group]:
        return self.tiers[0]
