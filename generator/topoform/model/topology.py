"""Define the joined, checked topology that every output is rendered from."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from msgspec import Struct

from topoform.model.finding import Finding, count
from topoform.model.health import Bandwidth
from topoform.model.imported import Imported, SlurmSite
from topoform.model.node import Node

MAX_TIERS = 15  # with the hostname, that is the 16 levels that schedulers take
SwitchPath = tuple[str, ...]
"""A SwitchPath lists switch names, from the root down."""
Place = tuple[SwitchPath, str | None, str | None]
"""A Place is a path, an NVLink domain and a sub-domain."""


class Vanished(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, order=True):
    """A Vanished is a root, domain or block that an earlier snapshot had, and where it stood.

    With a `topology`, it is a block or root of dynamic Slinky's file, under its rendered name.
    """

    kind: Literal["root", "domain", "block"]
    name: str
    path: SwitchPath = ()
    domain: str = ""
    topology: str = ""


@dataclass(frozen=True)
class Room:
    """A Room is a leaf or NVLink domain that an autoscaler fills, up to `size` nodes."""

    name: str
    size: int
    running: int
    sample: Node
    """This node stands for any node there. Its place, like that of the members, is spelled as the sources spell it."""
    members: tuple[Node, ...]
    promised: tuple[Node, ...] = ()
    """These are placeholders for the nodes that have yet to start."""


def entry_arrival(name: str) -> str:
    """Return the name under which a serving entry stands among the arrivals of switches and domains."""
    return f"serving entry {name}"


@dataclass(frozen=True)
class Topology:
    """A Topology is a forest of switches.

    Each switch and domain name is unique, and valid in Slurm and as a label value.
    """

    nodes: tuple[Node, ...]
    """These are the selected nodes, placed or not, sorted by name."""
    places: Mapping[Place, list[Node]]
    """These are the same nodes, grouped by place. Working on places, not on nodes, keeps large clusters quick."""
    tiers: int
    findings: tuple[Finding, ...] = ()
    vanished: tuple[Vanished, ...] = ()
    arrivals: Mapping[str, int] = field(default_factory=dict)
    """This numbers the later switches and NVLink domains, and the serving entries, in the order that they came."""
    growth: Mapping[str, int] = field(default_factory=dict)
    """This gives the GPU nodes that a switch or NVLink domain has gained since serving first saw it."""
    fillers: frozenset[str] = frozenset()
    """These are the switches that were made up to extend a short path below its known leaf."""
    has_node_list: bool = False
    released: tuple[str, ...] = ()
    """These listed Kubernetes Nodes may carry our labels, but are no longer selected or placed."""
    left_out: tuple[Node, ...] = ()
    """These are the nodes that the sources know and `nodes` does not select."""
    platform_levels: tuple[str, ...] = ()
    """These are the label keys, widest first, by which the platform itself says where a Node is."""
    platform_domain: str | None = None
    """This is the platform's label key for the NVLink domain."""
    imported: tuple[Imported, ...] = ()
    """These are the topologies of the site's own Slurm file, if that is a source."""
    slurm: SlurmSite = field(default_factory=SlurmSite)
    roster: frozenset[str] | None = None
    """These are the names of Slurm's nodes, if a source lists them."""
    slurm_only: frozenset[str] = frozenset()
    """These nodes are here only because Slurm has them. Kubernetes' outputs treat them as left out."""
    given_names: Mapping[str, str] = field(default_factory=dict)
    """This maps each switch whose name had to change to the name that its source gave it."""
    rooms: tuple[Room, ...] = ()
    real_switches: Callable[[], Mapping[str, Sequence[str]]] = field(default=dict, compare=False)
    """This returns the real switches that each switch of a cabled fabric stands for.

    Few runs ask, so it is a function.
    """
    bandwidths: Mapping[str, Bandwidth] = field(default_factory=dict)
    """This maps each leaf to its bandwidth, where a source lists cables."""
    switch_guids: Mapping[str, str] = field(default_factory=dict)
    """This gives the GUID of each real switch that has a name."""
    cable_records: Mapping[str, bool] = field(default_factory=dict)
    """This says of each source that lists cables whether its snapshot recorded them."""

    def with_nodes(self, nodes: Iterable[Node]) -> "Topology":
        ordered = tuple(sorted(nodes, key=lambda node: node.name))
        return replace(self, nodes=ordered, places=group_by_place(ordered))

    def depth_with_at_most(self, switches: int) -> int:
        """Return how far down from the roots a picture can go, if it has room for so many switches in its last tier."""
        depth = self.tiers
        while depth > 1 and len({path[:depth] for path in self.leaves}) > switches:
            depth -= 1
        return depth

    def groups_of(self, switches: Iterable[str]) -> set[str]:
        """Return the switches of the tree that stand for these real ones, whose letter case does not count."""
        return {group for name in switches if (group := self._group_of.get(name.lower()))}

    @cached_property
    def _group_of(self) -> dict[str, str]:
        real = self.real_switches()
        ours = {name for path in self.leaves for name in path}
        return {switch.lower(): name for name in sorted(ours) for switch in real.get(name, (name,))}

    @cached_property
    def leaves(self) -> dict[SwitchPath, list[Node]]:
        """Return the nodes of each full path, in order of path."""
        found: dict[SwitchPath, list[Node]] = defaultdict(list)
        for (path, _, _), nodes in self.places.items():
            found[path] += nodes
        return {path: found[path] for path in sorted(found) if path}

    @cached_property
    def domains(self) -> dict[str, list[Place]]:
        """Return the places of each NVLink domain, in order of name."""
        found: dict[str, list[Place]] = defaultdict(list)
        for place in self.places:
            if place[1]:
                found[place[1]].append(place)
        return {domain: found[domain] for domain in sorted(found)}

    @cached_property
    def promised(self) -> dict[str, Node]:
        """Return the placeholder nodes of every room. They count as capacity, and no file may name them."""
        return {node.name: node for room in self.rooms for node in room.promised}

    @cached_property
    def kubernetes_nodes(self) -> dict[str, Node]:
        """Return the nodes that Kubernetes outputs cover, placeholders too, in order of their Kubernetes name."""
        nodes = [node for node in (*self.nodes, *self.promised.values()) if node.name not in self.slurm_only]
        if self.has_node_list:
            named = {node.kubernetes_name: node for node in nodes if node.kubernetes_name}
        else:
            named = {(node.hostname or node.name).lower(): node for node in nodes}
        return {name: named[name] for name in sorted(named)}

    @cached_property
    def description(self) -> str:
        parts = [count(len(self.nodes), "node")]
        if gpus := sum([node.gpus or node.installed_gpus() for node in self.nodes if node.gpus or node.labels]):
            parts.append(count(gpus, "GPU"))
        for depth in range(self.tiers, 0, -1):
            switches = len({path[:depth] for path in self.leaves})
            if depth == self.tiers:
                parts.append(count(switches, "leaf", "leaves"))
            elif depth == 1:
                parts.append(count(switches, "root"))
            else:
                tier = self.tiers - depth
                parts.append(count(switches, f"tier-{tier} switch", f"tier-{tier} switches"))
        if self.domains:
            parts.append(count(len(self.domains), "NVLink domain"))
        return ", ".join(parts)


def group_by_place(nodes: Iterable[Node]) -> dict[Place, list[Node]]:
    found: dict[Place, list[Node]] = defaultdict(list)
    for node in nodes:
        found[node.path, node.domain, node.sub_domain].append(node)
    return dict(found)
