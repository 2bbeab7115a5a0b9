"""Reserves domains for one workload, beside those that are already reserved.

The levels are tried tightest first. At each, the pinned domains are reserved, and then as many others as the slices
need: untouched ones first, so that workloads share nodes only when they must. A level that falls short is withdrawn.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from topoform.model.names import natural_key
from topoform.scheduling.domains.candidates import Candidate, SlicedWorkload
from topoform.scheduling.domains.reservations import Reservation, Reservations
from topoform.scheduling.labeling import Level


@dataclass(frozen=True)
class DomainRequest:
    workload: SlicedWorkload
    candidates: Iterable[Candidate]
    """Tightest level first. It is iterated many times, and may work each out only when it is reached."""
    pinned: tuple[str, ...]
    surges: Callable[[Level], Iterable[Candidate]] = lambda level: ()
    """It returns the workload with each surge that it would like but can do without, the best first."""


@dataclass
class Allocation:
    request: DomainRequest
    candidate: Candidate
    reservations: list[Reservation]
    fits: bool
    spare: Sequence[str] = ()
    """After a shortfall among pinned domains, the others that have room beside the other workloads."""


def reserve(booked: Reservations, request: DomainRequest, largest_first: bool) -> Allocation:
    """Reserve domains at the tightest level that works. In a shortfall, keep the level that holds the most slices."""
    held: dict[Candidate, int] = {}
    for candidate in request.candidates:
        if _reserve_level(booked, candidate, request.pinned, largest_first):
            return Allocation(request, candidate, booked.by_candidate[candidate], fits=True)
        held[candidate] = _slices_held(booked, candidate)
        booked.withdraw(candidate)
    # Where no level holds a slice, the widest says most about what is missing.
    best = max(held, key=held.__getitem__) if any(held.values()) else list(held)[-1]
    _reserve_level(booked, best, request.pinned, largest_first)
    return Allocation(request, best, booked.by_candidate[best], fits=False)


def _try_domain(booked: Reservations, candidate: Candidate, domain: str, slices: int = 1) -> bool:
    """Reserve the domain, or a part of it, and return whether that was safe."""
    reservation = safe_reservation(booked, candidate, domain, slices)
    if reservation:
        booked.add(reservation)
    return reservation is not None


def safe_reservation(booked: Reservations, candidate: Candidate, domain: str, slices: int = 1) -> Reservation | None:
    if (candidate.shape, domain) in booked.full:
        return None
    refused = []
    for reservation in _choices(booked, candidate, domain, slices):
        if booked.allows(reservation):
            return reservation
        refused.append(reservation)
    if slices == 1 and not any(map(booked.has_room, refused)):
        booked.full.add((candidate.shape, domain))
    return None


def _reserve_level(booked: Reservations, candidate: Candidate, pinned: Sequence[str], largest_first: bool) -> bool:
    workload = candidate.workload
    if workload.by_group:
        return _record(booked, _pool(booked, candidate, pinned, largest_first))
    if workload.fence == "none":
        for domain, names in candidate.domains.items():
            _record(booked, Reservation(candidate, domain, names))
        return _slices_held(booked, candidate) >= workload.slices
    pins_hold = [_reserve_pinned(booked, candidate, domain, slices) for domain, slices in Counter(pinned).items()]
    if not pinned or workload.pins_each_slice:
        for domain in booked.by_preference(candidate, largest_first):
            if len(booked.by_candidate[candidate]) >= workload.slices:
                break
            if domain not in pinned:
                _try_domain(booked, candidate, domain)
    return _slices_held(booked, candidate) >= workload.slices and all(pins_hold)


def _reserve_pinned(booked: Reservations, candidate: Candidate, domain: str, slices: int) -> bool:
    """Return False if the pin is a shortfall. A shared fence can do without a domain that no pod can enter."""
    if _try_domain(booked, candidate, domain, slices):
        return True
    shared_fence = not candidate.workload.pins_each_slice
    if shared_fence and candidate.workload.fence == "label":
        return True
    names = _usable(booked, candidate, candidate.domains.get(domain, []))
    return _record(booked, Reservation(candidate, domain, names, slices)) or (shared_fence and not names)


def _choices(booked: Reservations, candidate: Candidate, domain: str, slices: int) -> Iterator[Reservation]:
    """Yield the ways to reserve a domain, the best first."""
    workload, names = candidate.workload, _usable(booked, candidate, candidate.domains.get(domain, []))
    if workload.keeps == "nodes":
        yield _just_enough(Reservation(candidate, domain, _unreserved(booked, names), slices))
    yield Reservation(candidate, domain, names, slices)
    # A label can fence off part of a domain, and so keep a wide workload out of a tight one's racks.
    if workload.fence == "label" and booked.any_reserved(names):
        yield Reservation(candidate, domain, _unreserved(booked, names), slices)


def _pool(booked: Reservations, candidate: Candidate, pinned: Sequence[str], largest_first: bool) -> Reservation:
    """Return the nodes for a workload that is placed by group: all, or behind a fence as few domains as hold it."""
    workload = candidate.workload
    if workload.fence == "none":
        return Reservation(candidate, "", _usable(booked, candidate, list(candidate.nodes)))
    names: list[str] = []
    shared: list[str] = []
    enough = None
    for domain in pinned or booked.by_preference(candidate, largest_first):
        members = candidate.domains.get(domain, [])
        free = _unreserved(booked, members)
        shared += members
        names += free if workload.fence == "label" or len(free) == len(members) else []
        if not pinned and candidate.gpus(names) >= workload.gpus_per_slice:
            pool = Reservation(candidate, "", list(names))
            if booked.allows(pool) and (enough := pool).absorbs(1):
                break
    pool, whole = enough or Reservation(candidate, "", names), Reservation(candidate, "", shared)
    if not booked.allows(pool) or (pinned and not workload.keeps and booked.allows(whole)):
        return whole
    return _just_enough(pool) if workload.keeps == "nodes" else pool


def _just_enough(reservation: Reservation) -> Reservation:
    """Return the reservation with as few of the queue's nodes as hold it."""
    candidate = reservation.candidate
    own = [name for name in reservation.nodes if name not in candidate.queue_nodes]
    # In this order, a new node n10 does not take the place of one that runs a pod.
    taken = sorted((name for name in reservation.nodes if name in candidate.queue_nodes), key=natural_key)
    load = candidate.load(reservation.slices)
    needed = bisect_left(range(len(taken)), True, key=lambda number: candidate.fits([*own, *taken[:number]], load))
    return Reservation(candidate, reservation.domain, sorted([*own, *taken[:needed]]), reservation.slices)


def _usable(booked: Reservations, candidate: Candidate, names: list[str]) -> list[str]:
    return booked.not_kept(names) if candidate.workload.queued else names


def _unreserved(booked: Reservations, names: Iterable[str]) -> list[str]:
    return [name for name in names if not booked.any_reserved([name])]


def _record(booked: Reservations, reservation: Reservation) -> bool:
    """Add a reservation whose pods will come in any case, and return whether it is safe."""
    reservation.holds = booked.allows(reservation)
    booked.add(reservation)
    return reservation.holds


def _slices_held(booked: Reservations, candidate: Candidate) -> int:
    return sum(reservation.holds for reservation in booked.by_candidate[candidate])
