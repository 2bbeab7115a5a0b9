"""Shares out the room that is left once every slice has a domain.

Surges come first, since they keep a workload up through an update. Then the fences widen, so that a slice has somewhere
else to go. A workload that keeps its nodes from a queue takes none of the queue's domains for that, but only a spare
node beside each slice.
"""

from collections.abc import Callable, Sequence
from itertools import zip_longest

from topoform.model.names import natural_key
from topoform.scheduling.domains.reservations import Reservation, Reservations
from topoform.scheduling.domains.reserve import Allocation, safe_reservation


def set_surges_aside(booked: Reservations, allocations: Sequence[Allocation]) -> int:
    """Keep room for each workload's best surge that fits, and return how many better ones did not."""
    missed = 0
    for allocation in allocations:
        for surging in allocation.request.surges(allocation.candidate.level) if allocation.fits else ():
            if booked.set_surge_aside(allocation.candidate, surging):
                _widen_to(booked, allocation, surging.workload.slices)
                break
            missed += 1
    return missed


def _widen_to(booked: Reservations, allocation: Allocation, domains: int) -> None:
    """Give a fence at least so many domains, since a surging group may need one to itself."""
    if _may_widen(allocation) and not allocation.request.workload.by_group:
        for domain in _old_domains(allocation):
            if len(allocation.reservations) >= domains:
                break
            _widen(booked, allocation, domain)


def add_spare_nodes(booked: Reservations, allocations: Sequence[Allocation]) -> None:
    """Give each reservation that has just enough nodes one more of its domain, if no other counts on that node."""
    for allocation in allocations:
        candidate = allocation.candidate
        for reservation in dict.fromkeys(allocation.reservations) if candidate.workload.keeps == "nodes" else ():
            members = (name for domain in reservation.domains for name in candidate.domains.get(domain, ()))
            free = (name for name in members if name not in reservation.nodes and not booked.any_reserved([name]))
            if reservation.holds and not reservation.absorbs(1) and (spare := min(free, key=natural_key, default=None)):
                booked.add_node(reservation, spare)


def widen_fences(booked: Reservations, allocations: Sequence[Allocation]) -> None:
    """Widen the fences that are ours to choose. Only a label can gain a new or grown domain without a restart."""
    ours = list(filter(_may_widen, allocations))
    _take_turns(booked, ours, _old_domains, as_it_is=False)
    labelled = [own for own in ours if own.request.workload.fence == "label" and own.candidate.index.has_changed]
    _take_turns(booked, labelled, _other_domains, as_it_is=True)


def _take_turns(
    booked: Reservations, allocations: Sequence[Allocation], domains: Callable[[Allocation], list[str]], as_it_is: bool
) -> None:
    """Give each fence one more domain in turn, wherever that is safe. The pools get those that nobody took."""
    slices = [allocation for allocation in allocations if not allocation.request.workload.by_group]
    for turn in zip_longest(*map(domains, slices)):
        for allocation, domain in zip(slices, turn, strict=True):
            if domain is not None:
                _widen(booked, allocation, domain, as_it_is)
    for allocation in allocations:
        if allocation.request.workload.by_group and allocation.fits:
            _widen_pool(booked, allocation, domains(allocation))


def _may_widen(allocation: Allocation) -> bool:
    workload = allocation.request.workload
    return not (workload.pins_each_slice or workload.fence == "none" or allocation.request.pinned)


def _other_domains(allocation: Allocation) -> list[str]:
    """Return the domains that a fence could gain, the oldest first."""
    candidate, reserved = allocation.candidate, _reserved(allocation)
    others = []
    for domain, names in candidate.domains.items():
        is_the_queues = candidate.workload.keeps and any(name in candidate.queue_nodes for name in names)
        if domain not in reserved and not is_the_queues:
            others.append(domain)
    return sorted(others, key=candidate.arrival)


def _old_domains(allocation: Allocation) -> list[str]:
    """Return those of the other domains that are no newer than the fence's own."""
    arrival = allocation.candidate.arrival
    newest = max(map(arrival, _reserved(allocation)), default=0)
    return [domain for domain in _other_domains(allocation) if arrival(domain) <= newest]


def _reserved(allocation: Allocation) -> set[str]:
    return {domain for reservation in allocation.reservations for domain in reservation.domains}


def _widen(booked: Reservations, allocation: Allocation, domain: str, as_it_is: bool = False) -> None:
    """Add the domain to a fence if that is safe and costs no surge."""
    candidate = allocation.candidate
    question = ((booked.surges.get(candidate, candidate).shape, as_it_is), domain)
    if question in booked.full or not (reservation := safe_reservation(booked, candidate, domain)):
        return
    if booked.can_spare(reservation, as_it_is):
        booked.add(reservation)
    else:
        booked.full.add(question)  # so that the other workloads of this shape need not ask


def _widen_pool(booked: Reservations, allocation: Allocation, domains: Sequence[str]) -> None:
    candidate, (pool,) = allocation.candidate, allocation.reservations
    names = list(pool.nodes)
    for domain in domains:
        if not booked.any_reserved(candidate.domains[domain]):
            names += candidate.domains[domain]
    if booked.allows(wider := Reservation(candidate, "", names)):
        booked.withdraw(candidate)
        booked.add(wider)
        allocation.reservations = [wider]
