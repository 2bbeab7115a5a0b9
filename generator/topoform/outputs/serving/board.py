"""Keeps the claims of all entries on the cluster, and accepts a new one only if every claim still holds."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import inf

from topoform.outputs.serving.options import Option, Pods, capacity
from topoform.placement.packing import always_fits


@dataclass(eq=False)
class Claim:
    """The nodes of one domain on which a slice may land. With `colocate: group`, all the nodes that it may use."""

    option: Option
    domain: str
    nodes: Sequence[str]
    copies: int = 1
    """How many slices are pinned here."""
    holds: bool = True
    overlaps: Counter[Option] = field(default_factory=Counter)
    """For each other entry, how many of its slices may share a node with this one."""
    _proved: dict[object, bool] = field(default_factory=dict)

    @property
    def left_out(self) -> set[str]:
        """The nodes of its domain that it leaves to other entries."""
        whole = self.option.domains.get(self.domain, ())
        return set(whole).difference(self.nodes) if len(whole) > len(self.nodes) else set()

    def load(self, overlaps: Counter[Option]) -> list[tuple[Pods, int]]:
        """The worst case: every slice that could share a node with this claim lands wholly inside it."""
        slices = {self.option: self.copies} | {
            option: min(number, option.workload.config.slices) for option, number in overlaps.items()
        }
        return [(pods, number) for option, number in slices.items() for pods in option.pods]

    def is_safe(self, overlaps: Counter[Option]) -> bool:
        load = self.load(overlaps)
        if (key := tuple(load)) not in self._proved:
            by_group = self.option.workload.by_group
            self._proved[key] = self.option.fits(self.nodes, load) and (not by_group or _groups_fit(self.option, load))
        return self._proved[key]


class Board:
    def __init__(self, shared: bool) -> None:
        self.claims: dict[Option, list[Claim]] = defaultdict(list)
        self._shared = shared  # with one entry, nothing can overlap
        self._on_node: dict[str, list[Claim]] = defaultdict(list)
        self._within: dict[tuple[Option, Option], set[str | None]] = {}

    def any_taken(self, names: Iterable[str]) -> bool:
        return self._shared and any(map(self._on_node.get, names))

    def allows(self, claim: Claim) -> bool:
        if not self._shared:
            return claim.is_safe(claim.overlaps)
        others = self._overlapping(claim)
        return (
            claim.is_safe(Counter(other.option for other in others for _ in range(other.copies)))
            and all(
                other.is_safe(other.overlaps + Counter([claim.option] * claim.copies))
                for other in others
                if other.holds
            )
            and not any(self._excludes(claim, option) for option in self.claims if option is not claim.option)
        )

    def add(self, claim: Claim) -> None:
        for other in self._overlapping(claim):
            other.overlaps[claim.option] += claim.copies
            claim.overlaps[other.option] += other.copies
        self.claims[claim.option] += [claim] * claim.copies
        for name in claim.nodes if self._shared else ():
            self._on_node[name].append(claim)
        for (owner, judge), domains in self._within.items():
            if owner is claim.option:
                domains.update(_domains(claim, judge))

    def withdraw(self, option: Option) -> None:
        for claim in dict.fromkeys(self.claims.pop(option, ())):
            for name in claim.nodes if self._shared else ():
                self._on_node[name].remove(claim)
        for claims in self.claims.values():
            for claim in claims:
                claim.overlaps.pop(option, None)
        self._within.clear()

    def _overlapping(self, claim: Claim) -> list[Claim]:
        found = (other for name in claim.nodes for other in self._on_node.get(name, ())) if self._shared else ()
        return [other for other in dict.fromkeys(found) if other.option is not claim.option]

    def _excludes(self, claim: Claim, other: Option) -> bool:
        """ExclusiveTopology keeps the namespace's other sets out of a whole domain, whatever room it has."""
        if claim.option.workload.config.namespace != other.workload.config.namespace:
            return False
        for judge in (claim.option, other):
            if judge.workload.config.placement.policy == "ExclusiveTopology":
                if (other, judge) not in self._within:
                    self._within[other, judge] = set().union(*(_domains(held, judge) for held in self.claims[other]))
                if self._within[other, judge] & _domains(claim, judge):
                    return True
        return False


def _domains(claim: Claim, judge: Option) -> set[str | None]:
    return {judge.read(claim.option.nodes[name]) for name in claim.nodes} - {None}


def _groups_fit(option: Option, load: Iterable[tuple[Pods, int]]) -> bool:
    """Whether each multi-node group finds one domain. Every pod counts as large as the largest."""
    load = list(load)
    spread = frozenset(i for i, (pods, _) in enumerate(load) if pods in option.pods and pods.role.config.nodes > 1)
    resources = list(dict.fromkeys(name for pods, _ in load for name in pods.request))
    largest = [max(pods.request.get(name, 0) for pods, _ in load) for name in resources]
    sizes = [pods.role.config.nodes if index in spread else 1 for index, (pods, _) in enumerate(load)]
    demand = tuple(((size,), pods.count * slices // size) for size, (pods, slices) in zip(sizes, load, strict=True))

    def slots(name: str, pods: Pods) -> float:
        have = capacity(option.nodes[name], resources) if name in pods.hosts else [0] * len(resources)
        return min(amount // need for amount, need in zip(have, largest, strict=True) if need and amount != inf)

    for index in spread:
        rooms = Counter(sum(slots(name, load[index][0]) for name in names) for names in option.domains.values())
        bins = frozenset((((room,), frozenset(range(len(load)))), number) for room, number in rooms.items())
        if not always_fits(bins, demand, frozenset([index])):
            return False
    return True
