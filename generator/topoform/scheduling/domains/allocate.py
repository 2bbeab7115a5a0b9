"""Gives every workload a level and domains in which all of its slices are sure to start.

The search is greedy. Workloads reserve one after another: those with no choice first, then the largest slices, each in
the largest domains. After a shortfall it tries the smallest domains, and then puts the workload that fell short in
front. If no attempt fits all, the one that fits the most is reported. Last, the room that is left is shared out.

Wherever there is a choice, the domains that were there before a workload come first, and each counts with its first
size. So a new rack, or a node that comes or goes, changes no choice.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import permutations
from math import inf

from topoform.scheduling.domains.candidates import DomainIndex
from topoform.scheduling.domains.reservations import Reservations
from topoform.scheduling.domains.reserve import Allocation, DomainRequest, reserve, safe_reservation
from topoform.scheduling.domains.spare_room import add_spare_nodes, set_surges_aside, widen_fences
from topoform.scheduling.labeling import Level

_MAX_PERMUTED = 4  # workloads
_MAX_COUNTED = 8  # workloads
_SEARCH_BUDGET = 200  # attempts times workloads, so that a shortfall costs little more than a fit


@dataclass(frozen=True)
class _Attempt:
    booked: Reservations
    allocations: list[Allocation]

    @property
    def short(self) -> list[Allocation]:
        return [allocation for allocation in self.allocations if not allocation.fits]

    @property
    def by_name(self) -> list[Allocation]:
        return sorted(self.allocations, key=lambda allocation: allocation.request.workload.name)

    @property
    def levels(self) -> list[Level]:
        """The level of each workload that fits."""
        return [allocation.candidate.level for allocation in self.by_name if allocation.fits]


def allocate(requests: Sequence[DomainRequest]) -> list[Allocation]:
    """Return one allocation for each request, ordered by the name of its workload."""
    if not requests:
        return []
    found = _search(requests)
    # Which part of a domain a fence covers depends on the order of the reservations. So that writing the domains down
    # changes nothing, we take what a search for just those domains gives.
    while _all_fit(found) and _splits_a_domain(found):
        again = _search([_as_pinned(allocation) for allocation in found])
        if not _all_fit(again):
            break
        found = again
        if all(_as_pinned(allocation).pinned == allocation.request.pinned for allocation in found):
            break
    return found


def _all_fit(allocations: Sequence[Allocation]) -> bool:
    return all(allocation.fits for allocation in allocations)


def _splits_a_domain(allocations: Sequence[Allocation]) -> bool:
    return any(reservation.left_out for allocation in allocations for reservation in allocation.reservations)


def _as_pinned(allocation: Allocation) -> DomainRequest:
    workload = allocation.request.workload
    pinned = workload.pinned
    reserved = [domain for reservation in allocation.reservations for domain in reservation.domains]
    if workload.pins_each_slice:
        pinned += tuple(domain for domain in reserved if domain not in pinned)
    elif not pinned and workload.fence != "none":
        pinned = tuple(sorted(reserved))
    return replace(allocation.request, candidates=[allocation.candidate], pinned=pinned)


def _search(requests: Sequence[DomainRequest]) -> list[Allocation]:
    best = _with_most_surges(_on_oldest_racks(requests))
    for allocation in best.short:
        if allocation.request.pinned and not allocation.request.workload.by_group:
            allocation.spare = _spare_domains(best.booked, allocation)
    add_spare_nodes(best.booked, best.allocations)
    widen_fences(best.booked, best.allocations)
    return best.by_name


def _on_oldest_racks(requests: Sequence[DomainRequest]) -> _Attempt:
    """Return the best attempt without the newest domains that no level needs, so that a new rack changes no choice."""
    best = _best_attempt(requests, newest=inf)
    if best.short or len(requests) == 1:
        return best
    kinds = {(own.candidate.index, own.candidate.since): own.candidate for own in best.allocations}
    earlier = sorted({candidate.arrival(domain) for candidate in kinds.values() for domain in candidate.domains})[:-1]
    attempt_until = cache(partial(_best_attempt, requests))
    enough = bisect_left(earlier, True, key=lambda newest: attempt_until(newest).levels == best.levels)
    return attempt_until(earlier[enough]) if enough < len(earlier) else best


def _best_attempt(requests: Sequence[DomainRequest], newest: float) -> _Attempt:
    attempts = _attempts(_by_priority(requests), newest)
    best = next(attempts)
    # Where not all can fit, one short is the best there is. With many workloads, asking that costs more than trying.
    hopeless = bool(best.short) and len(requests) <= _MAX_COUNTED and _too_few_gpus(requests)
    for _ in range(max(_SEARCH_BUDGET // len(requests), 3)):
        if len(best.short) <= (1 if hopeless else 0) or (attempt := next(attempts, None)) is None:
            break
        if len(attempt.short) < len(best.short):
            best = attempt
    return best


def _with_most_surges(first: _Attempt) -> _Attempt:
    """Set room aside for surges. If some miss out, see whether serving the largest peaks first leaves room for more."""
    missed = set_surges_aside(first.booked, first.by_name)
    if not missed or first.short or len(first.allocations) == 1:
        return first
    requests, at_peak = {}, []
    for allocation in first.allocations:
        request, candidate = allocation.request, allocation.candidate
        requests[request.workload.name] = replace(request, candidates=[candidate])
        at_peak.append(replace(request, workload=next(iter(request.surges(candidate.level)), candidate).workload))
    order = [requests[request.workload.name] for request in _by_priority(at_peak)]
    second = _attempt(order, first.booked.newest, largest_first=True)
    return second if not second.short and set_surges_aside(second.booked, second.by_name) < missed else first


def _too_few_gpus(requests: Sequence[DomainRequest]) -> bool:
    """Return True only if no order can fit all requests.

    Workloads with the same nodes need no more GPUs than those have. If they have just one level, their slices of each
    size or larger also need as many places for that size as the domains have.
    """
    slices: dict[tuple[DomainIndex, ...], Counter[int]] = defaultdict(Counter)
    for request in requests:
        if request.workload.gpus_per_slice and not request.workload.by_group:
            indexes = tuple(candidate.index for candidate in request.candidates)
            slices[indexes][request.workload.gpus_per_slice] += request.workload.slices
    for indexes, by_size in slices.items():
        gpus = {name: node.gpus or 0 for index in indexes for name, node in index.nodes.items()}
        if sum(by_size.elements()) > sum(gpus.values()):
            return True
        for size in by_size if len(indexes) == 1 else ():
            places = sum(domain_gpus // size for domain_gpus in indexes[0].gpus.values())
            if sum(number for other, number in by_size.items() if other >= size) > places:
                return True
    return False


def _by_priority(requests: Sequence[DomainRequest]) -> list[DomainRequest]:
    any_keeps = any(request.workload.keeps for request in requests)

    def priority(request: DomainRequest) -> tuple[bool, bool, bool, int, str]:
        workload, is_fenced = request.workload, request.workload.fence != "none"
        takes_what_is_left = workload.by_group and (is_fenced or (workload.queued and any_keeps))
        return takes_what_is_left, not request.pinned, is_fenced, -workload.gpus_per_slice, workload.name

    return sorted(requests, key=priority)


def _attempts(order: list[DomainRequest], newest: float) -> Iterator[_Attempt]:
    """Yield one attempt after another. The caller asks for the next only after a shortfall."""
    for _ in range(len(order)):
        yield _attempt(order, newest, largest_first=True)
        if len(order) == 1:
            return
        attempt = _attempt(order, newest, largest_first=False)
        yield attempt
        failed = attempt.short[0].request
        if failed is order[0]:
            break
        order = [failed, *(request for request in order if request is not failed)]
    # Pinned workloads fitted once, perhaps in just one order.
    if 2 < len(order) <= _MAX_PERMUTED and all(request.pinned for request in order):
        for other_order in permutations(order):
            yield _attempt(other_order, newest, largest_first=True)


def _attempt(order: Sequence[DomainRequest], newest: float, largest_first: bool) -> _Attempt:
    booked = Reservations(shared=len(order) > 1, newest=newest)
    return _Attempt(booked, [reserve(booked, request, largest_first) for request in order])


def _spare_domains(booked: Reservations, allocation: Allocation) -> list[str]:
    candidate = allocation.candidate
    others = [domain for domain in candidate.domains if domain not in allocation.request.pinned]
    return [domain for domain in others if safe_reservation(booked, candidate, domain)]
