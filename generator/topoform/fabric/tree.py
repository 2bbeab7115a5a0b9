"""The tree that a fabric is reduced to.

A fabric is no tree: a host has a cable to the leaf of each rail, and a leaf has one to each spine. Schedulers need a
tree, so the switches that serve the same members stand as one `Group`.
"""

from dataclasses import dataclass, field

from topoform.model.cabling import Switch


@dataclass
class Group:
    """Switches that serve the same members, such as the rails of a unit or the spines of a pod."""

    id: str
    switches: list[str]
    """Switch ids. Empty if the group was made up, to be the parent of groups that have none."""
    members: list[str]
    """Host names in the leaf tier, and above it the ids of groups of the tier below."""


@dataclass(frozen=True)
class StrayUplink:
    """A cable from `port` of `switch` to `far`, which is not in the group above it."""

    switch: str
    port: str
    far: str


@dataclass
class Tree:
    """The groups, and what was overruled or guessed to get them."""

    switches: dict[str, Switch]
    tiers: list[list[Group]] = field(default_factory=list)
    """From the leaves up."""
    doubtful: dict[str, list[str]] = field(default_factory=dict)
    """For each host whose place a tie decided, the switches that lost."""
    on_spines: dict[str, str] = field(default_factory=dict)
    """The hosts that have no leaf, and the spine or core of each."""
    strays: list[StrayUplink] = field(default_factory=list)

    @property
    def leaf_groups(self) -> list[Group]:
        return self.tiers[0]
