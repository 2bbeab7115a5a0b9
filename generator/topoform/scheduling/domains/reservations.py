"""Keeps track of where the slices of all workloads may land, and accepts more only while every one is sure to start.

A reservation says that a slice may land on some nodes of a domain. It is not exclusive: others may cover the same
nodes. It is safe if its pods find room even in the worst case, in which every slice that could share a node with it
lands wholly inside it. So a new reservation must be safe itself, and must leave safe all those that it overlaps.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from topoform.scheduling.domains.candidates import Candidate, DomainIndex
from topoform.scheduling.domains.fit import HostedPods, Load

Surges = Mapping[Candidate, Candidate]
"""For a workload that can do without a surge, the same workload with one."""


@dataclass(frozen=True)
class Headroom:
    gpus: int
    spare_gpus: int
    failures: int
    """How many nodes may fail, whichever they are, with the slice still sure to start."""


@dataclass(eq=False)
class Reservation:
    """A slice may land on these nodes. For a workload placed by group, `domain` is empty and `nodes` is its pool."""

    candidate: Candidate
    domain: str
    nodes: Sequence[str]
    slices: int = 1
    holds: bool = True
    """False if it was not safe, but nothing keeps the pods from coming."""
    competing: Counter[Candidate] = field(default_factory=Counter)
    """For each other workload, how many of its slices may share a node with this one."""
    _proved: dict[object, bool] = field(default_factory=dict)

    @property
    def domains(self) -> list[str]:
        """The domains that a fence must name for it."""
        if self.domain or self.candidate.workload.fence == "none":
            return [self.domain] if self.domain else []
        return sorted(_domains_touched(self, self.candidate))

    @property
    def left_out(self) -> set[str]:
        """The nodes of its domain that it leaves to other workloads."""
        whole = self.candidate.domains.get(self.domain, ())
        return set(whole).difference(self.nodes) if len(whole) > len(self.nodes) else set()

    def worst_load(self) -> Load:
        return self._load(self.competing)

    def is_safe_beside(self, competing: Counter[Candidate]) -> bool:
        candidate, load = self.candidate, self._load(competing)
        if load not in self._proved:
            safe = candidate.fits(self.nodes, load)
            if safe and candidate.workload.by_group and any(pods.group_size > 1 for pods in candidate.pod_sets):
                safe = candidate.groups_fit(self.nodes, load)
            self._proved[load] = safe
        return self._proved[load]

    def absorbs(self, failures: int) -> bool:
        """Return whether so many nodes may fail, whichever they are. For each role, the worst are its largest hosts."""
        load, nodes = self.worst_load(), self.candidate.nodes
        for pods in self.candidate.pod_sets:
            ranks = {name: (name not in pods.hosts, -(nodes[name].gpus or 0)) for name in self.nodes}
            if not self.candidate.fits(sorted(ranks, key=ranks.__getitem__)[failures:], load):
                return False
        return True

    def in_service(self) -> list[str]:
        nodes = self.candidate.nodes
        return [name for name in self.nodes if not (nodes[name].absent or nodes[name].unschedulable)]

    def surging(self, surges: Surges, names: Sequence[str], competing: Counter[Candidate]) -> "Reservation":
        """Return the reservation on other nodes, with the workloads that have a surge at their peak."""
        at_peak = Counter({surges.get(other, other): slices for other, slices in competing.items()})
        own = surges.get(self.candidate, self.candidate)
        return Reservation(own, self.domain, names, self.slices, competing=at_peak)

    def is_safe(self) -> bool:
        return self.is_safe_beside(self.competing)

    def holds_surges(self, surges: Surges, competing: Counter[Candidate], as_it_is: bool = False) -> bool:
        """Return whether it is safe during the surges. Unless taken `as_it_is`, its domain has its first size."""
        at_peak = self.surging(surges, self.nodes, competing)
        if (key := (at_peak.worst_load(), as_it_is)) not in self._proved:
            at_peak.nodes = self.nodes if as_it_is else self.candidate.index.at_first_size(self.nodes)
            self._proved[key] = at_peak.is_safe()
        return self._proved[key]

    def headroom(self) -> Headroom:
        load = self.worst_load()
        gpus = self.candidate.gpus(self.nodes)
        used = sum(pods.gpus * pods.count * slices for pods, slices in load)
        failures = bisect_left(range(1, len(self.nodes) + 1), True, key=lambda failures: not self.absorbs(failures))
        return Headroom(gpus, max(gpus - used, 0), failures)

    def _load(self, competing: Counter[Candidate]) -> tuple[tuple[HostedPods, int], ...]:
        load = list(self.candidate.load(self.slices))
        for competitor, slices in competing.items():
            load += competitor.load(min(slices, competitor.workload.slices))
        return tuple(load)


class Reservations:
    """These are all reservations on a cluster. Without `shared` there is one workload, and no overlap to track."""

    def __init__(self, shared: bool, newest: float) -> None:
        self.newest = newest
        """No domain that arrived after this is chosen for a slice."""
        self.by_candidate: dict[Candidate, list[Reservation]] = defaultdict(list)
        """A reservation is listed once for each of its slices."""
        self._shared = shared
        self._on_node: dict[str, list[Reservation]] = defaultdict(list)
        self._entered: dict[tuple[Candidate, Candidate], set[str]] = {}
        """For a workload and an exclusive one, the domains of the second's level that the first may enter."""
        self._any_exclusive = False
        self._by_age: dict[tuple[DomainIndex, int, bool], list[tuple[list[str], dict[str, None]]]] = {}
        """For each age, its domains by size, and those of them in which nothing was reserved when we last looked."""
        self.surges: dict[Candidate, Candidate] = {}
        """The surges for which fences must leave room as they widen."""
        self.full: set[tuple[object, str]] = set()
        """Each shape and domain for which there was no room. Adding reservations can only make less."""

    def by_preference(self, candidate: Candidate, largest_first: bool) -> Iterator[str]:
        """Yield the oldest domains first, so that a new one moves nothing.

        Among those of one age, the ones in which nothing is reserved come first, by size, and then the others.
        """
        index = candidate.index
        if (key := (index, candidate.since, largest_first)) not in self._by_age:
            by_size = sorted(index.gpus, key=index.first_gpus.__getitem__, reverse=largest_first)
            by_age = groupby(sorted(by_size, key=candidate.arrival), candidate.arrival)
            ages = [list(same) for arrival, same in by_age if arrival <= self.newest]
            self._by_age[key] = [(domains, dict.fromkeys(domains)) for domains in ages]
        for domains, unreserved in self._by_age[key]:
            for domain in list(unreserved):
                if self.any_reserved(index.domains[domain]):
                    del unreserved[domain]
                else:
                    yield domain
            yield from (domain for domain in domains if domain not in unreserved)

    def any_reserved(self, names: Iterable[str]) -> bool:
        return self._shared and any(map(self._on_node.get, names))

    def not_kept(self, names: Iterable[str]) -> list[str]:
        """Return the nodes that no workload keeps from the queue."""
        return [
            name for name in names if not any(found.candidate.workload.keeps for found in self._on_node.get(name, ()))
        ]

    def allows(self, new: Reservation) -> bool:
        overlapping = self._overlapping(new)
        if any(_divides_the_queue(new, other) or _divides_the_queue(other, new) for other in overlapping):
            return False
        if not new.is_safe_beside(_slices_by_workload(overlapping)):
            return False
        for other in overlapping:
            if other.holds and not other.is_safe_beside(other.competing + Counter({new.candidate: new.slices})):
                return False
        if not self._any_exclusive and not new.candidate.workload.excludes:
            return True
        return not any(self._excludes(new, other) for other in self.by_candidate if other is not new.candidate)

    def has_room(self, new: Reservation) -> bool:
        """Return whether the new reservation would be safe itself, whatever it did to the others."""
        return new.is_safe_beside(_slices_by_workload(self._overlapping(new)))

    def set_surge_aside(self, candidate: Candidate, surging: Candidate) -> bool:
        """Keep room for a surge if the workload's reservations have it, and return whether they do."""
        own = dict.fromkeys(self.by_candidate[candidate])
        surges = self.surges | {candidate: surging}
        affected = own | {other: None for reservation in own for other in self._overlapping(reservation)}
        if not all(found.holds_surges(surges, found.competing) for found in affected):
            return False
        self.surges = surges
        return True

    def can_spare(self, new: Reservation, as_it_is: bool) -> bool:
        """Return whether a reservation that is allowed also leaves the surges their room."""
        if not self.surges and not new.candidate.index.has_changed:
            return True
        overlapping, added = self._overlapping(new), Counter({new.candidate: new.slices})
        return new.holds_surges(self.surges, _slices_by_workload(overlapping), as_it_is) and all(
            other.holds_surges(self.surges, other.competing + added, as_it_is) for other in overlapping if other.holds
        )

    def add(self, new: Reservation) -> None:
        self._any_exclusive |= bool(new.candidate.workload.excludes)
        for other in self._overlapping(new):
            other.competing[new.candidate] += new.slices
            new.competing[other.candidate] += other.slices
        self.by_candidate[new.candidate] += [new] * new.slices
        if self._shared:
            for name in new.nodes:
                self._on_node[name].append(new)
        for (visitor, exclusive), domains in self._entered.items():
            if visitor is new.candidate:
                domains.update(_domains_touched(new, exclusive))

    def add_node(self, reservation: Reservation, name: str) -> None:
        """Add to a reservation a node of its domains that no other has."""
        reservation.nodes = sorted([*reservation.nodes, name])
        if self._shared:
            self._on_node[name].append(reservation)

    def withdraw(self, candidate: Candidate) -> None:
        withdrawn = dict.fromkeys(self.by_candidate.pop(candidate, ()))
        if not self._shared or not withdrawn:
            return
        for reservation in withdrawn:
            for other in self._overlapping(reservation):
                other.competing.pop(candidate, None)
            for name in reservation.nodes:
                self._on_node[name].remove(reservation)
        self._entered.clear()
        self._by_age.clear()
        self.full.clear()

    def _overlapping(self, reservation: Reservation) -> list[Reservation]:
        if not self._shared:
            return []
        found = dict.fromkeys(other for name in reservation.nodes for other in self._on_node.get(name, ()))
        return [other for other in found if other.candidate is not reservation.candidate]

    def _excludes(self, new: Reservation, other: Candidate) -> bool:
        """Return whether one of the two workloads excludes the other, and they would meet in one of its domains."""
        if new.candidate.workload.namespace != other.workload.namespace:
            return False
        for exclusive, visitor in ((new.candidate, other), (other, new.candidate)):
            is_excluded = visitor.workload.kind in exclusive.workload.excludes
            if is_excluded and self._entered_by(other, exclusive) & _domains_touched(new, exclusive):
                return True
        return False

    def _entered_by(self, visitor: Candidate, exclusive: Candidate) -> set[str]:
        if (visitor, exclusive) not in self._entered:
            domains: set[str] = set()
            for reservation in self.by_candidate[visitor]:
                domains |= _domains_touched(reservation, exclusive)
            self._entered[visitor, exclusive] = domains
        return self._entered[visitor, exclusive]


def _divides_the_queue(outside: Reservation, inside: Reservation) -> bool:
    """Return whether the first would take from the queue the nodes on which the second counts."""
    return bool(outside.candidate.workload.keeps) and inside.candidate.workload.queued


def _slices_by_workload(reservations: Iterable[Reservation]) -> Counter[Candidate]:
    slices: Counter[Candidate] = Counter()
    for reservation in reservations:
        slices[reservation.candidate] += reservation.slices
    return slices


def _domains_touched(reservation: Reservation, at_level_of: Candidate) -> set[str]:
    nodes = reservation.candidate.nodes
    return {domain for name in reservation.nodes if (domain := at_level_of.domain_of(nodes[name]))}
