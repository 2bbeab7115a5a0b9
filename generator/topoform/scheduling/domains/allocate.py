"""Gives every workload a level and domains in which all of its slices are sure to start.

The search is greedy. Workloads reserve one after another: those with no choice first, then the largest slices, each in
the largest domains. After a shortfall it tries the smallest domains, and then puts the workload that fell short in
front. If no attempt fits all, the one that fits the most is reported. Last, the domains that are left over are shared
out among the fences, so that a slice has somewhere else to go. No fence widens at the cost of a surge. A workload that
keeps its nodes from a queue takes none of the queue's domains, but only a spare node beside each slice.

Wherever there is a choice, a domain counts with its first size, so that a node that comes or goes moves no fence.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import permutations, zip_longest
from operator import itemgetter

from topoform.scheduling.domains.candidates import DomainIndex
from topoform.scheduling.domains.reservations import Reservation, Reservations
from topoform.scheduling.domains.reserve import Allocation, DomainRequest, reserve, safe_reservation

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
    any_keeps = any(request.workload.keeps for request in requests)
    attempts = _attempts(sorted(requests, key=partial(_priority, any_keeps=any_keeps)))
    best = next(attempts)
    # Where not all can fit, one short is the best there is. With many workloads, asking that costs more than trying.
    hopeless = bool(best.short) and len(requests) <= _MAX_COUNTED and _too_few_gpus(requests)
    for _ in range(max(_SEARCH_BUDGET // len(requests), 3)):
        if len(best.short) <= (1 if hopeless else 0) or (attempt := next(attempts, None)) is None:
            break
        if len(attempt.short) < len(best.short):
            best = attempt
    best = _with_most_surges(best, any_keeps)
    for allocation in best.short:
        if allocation.request.pinned and not allocation.request.workload.by_group:
            allocation.spare = _spare_domains(best.booked, allocation)
    _add_spare_nodes(best)
    _widen_fences(best)
    return best.by_name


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


def _priority(request: DomainRequest, any_keeps: bool) -> tuple[bool, bool, bool, int, str]:
    workload = request.workload
    takes_what_is_left = workload.by_group and (workload.fence != "none" or (workload.queued and any_keeps))
    return takes_what_is_left, not request.pinned, workload.fence != "none", -workload.gpus_per_slice, workload.name


def _attempts(order: list[DomainRequest]) -> Iterator[_Attempt]:
    """Yield one attempt after another. The caller asks for the next only after a shortfall."""
    for _ in range(len(order)):
        yield _attempt(order, largest_first=True)
        if len(order) == 1:
            return
        attempt = _attempt(order, largest_first=False)
        yield attempt
        failed = attempt.short[0].request
        if failed is order[0]:
            break
        order = [failed, *(request for request in order if request is not failed)]
    # Pinned workloads fitted once, perhaps in just one order.
    if 2 < len(order) <= _MAX_PERMUTED and all(request.pinned for request in order):
        for other_order in permutations(order):
            yield _attempt(other_order, largest_first=True)


def _attempt(order: Sequence[DomainRequest], largest_first: bool) -> _Attempt:
    booked = Reservations(shared=len(order) > 1)
    return _Attempt(booked, [reserve(booked, request, largest_first) for request in order])


def _spare_domains(booked: Reservations, allocation: Allocation) -> list[str]:
    candidate = allocation.candidate
    others = [domain for domain in candidate.domains if domain not in allocation.request.pinned]
    return [domain for domain in others if safe_reservation(booked, candidate, domain)]


def _add_spare_nodes(attempt: _Attempt) -> None:
    """Give each reservation that has just enough nodes one more of its domain, if no other counts on that node."""
    booked = attempt.booked
    for allocation in attempt.allocations:
        candidate = allocation.candidate
        for reservation in dict.fromkeys(allocation.reservations) if candidate.workload.keeps == "nodes" else ():
            members = (name for domain in reservation.domains for name in candidate.domains.get(domain, ()))
            free = (name for name in members if name not in reservation.nodes and not booked.any_reserved([name]))
            if reservation.holds and not reservation.absorbs(1) and (spare := next(free, None)):
                booked.add_node(reservation, spare)


def _with_most_surges(first: _Attempt, any_keeps: bool) -> _Attempt:
    """Set room aside for surges. If some miss out, see whether serving the largest peaks first leaves room for more."""
    missed = _set_surges_aside(first)
    if not missed or first.short or len(first.allocations) == 1:
        return first
    order = []
    for allocation in first.allocations:
        request, candidate = allocation.request, allocation.candidate
        peak = next(iter(request.surges(candidate.level)), candidate).workload
        order.append((_priority(replace(request, workload=peak), any_keeps), replace(request, candidates=[candidate])))
    second = _attempt([request for _, request in sorted(order, key=itemgetter(0))], largest_first=True)
    return second if not second.short and _set_surges_aside(second) < missed else first


def _set_surges_aside(attempt: _Attempt) -> int:
    """Keep room for each workload's best surge that fits, and return how many better ones did not."""
    booked, missed = attempt.booked, 0
    for allocation in attempt.by_name:
        for surging in allocation.request.surges(allocation.candidate.level) if allocation.fits else ():
            if booked.set_surge_aside(allocation.candidate, surging):
                if surging.workload.slices > len(allocation.reservations) and _may_widen(allocation):
                    # The surge is a group that needs a domain to itself, so it gets the first that is free.
                    any(_widen(booked, allocation, domain) for domain in _other_domains(allocation))
                break
            missed += 1
    return missed


def _may_widen(allocation: Allocation) -> bool:
    workload = allocation.request.workload
    return not (workload.pins_each_slice or workload.fence == "none" or allocation.request.pinned)


def _widen(booked: Reservations, allocation: Allocation, domain: str) -> bool:
    """Add the domain to a fence if that is safe and costs no surge, and return whether it was added."""
    reservation = safe_reservation(booked, allocation.candidate, domain)
    if not reservation or not booked.leaves_surges(reservation):
        return False
    booked.add(reservation)
    return True


def _widen_fences(attempt: _Attempt) -> None:
    """Give each fence that is ours to choose one more domain in turn, wherever that is safe."""
    booked, slices, pools = attempt.booked, list[Allocation](), list[Allocation]()
    for allocation in filter(_may_widen, attempt.allocations):
        (pools if allocation.request.workload.by_group else slices).append(allocation)
    for turn in zip_longest(*[_other_domains(allocation) for allocation in slices]):
        for allocation, domain in zip(slices, turn, strict=True):
            if domain is not None:
                _widen(booked, allocation, domain)
    for allocation in pools:
        if allocation.fits:
            _widen_pool(booked, allocation)


def _other_domains(allocation: Allocation) -> list[str]:
    """Return the domains that a fence could gain. One that the pods name must not gain any by a new rack or node."""
    candidate, index = allocation.candidate, allocation.candidate.index
    reserved = {domain for reservation in allocation.reservations for domain in reservation.domains}
    others = [domain for domain in candidate.domains if domain not in reserved]
    if candidate.workload.keeps:
        others = [
            domain for domain in others if not any(name in candidate.queue_nodes for name in index.domains[domain])
        ]
    if candidate.workload.fence == "label":
        return others
    newest, found = max(map(index.arrival, reserved), default=0), []
    for domain in others:
        first = index.at_first_size(index.domains[domain])
        has_grown = len(first) < len(index.domains[domain])
        if index.arrival(domain) <= newest and (not has_grown or candidate.fits(first, candidate.load(1))):
            found.append(domain)
    return found


def _widen_pool(booked: Reservations, allocation: Allocation) -> None:
    candidate, (pool,) = allocation.candidate, allocation.reservations
    names = list(pool.nodes)
    for domain in _other_domains(allocation):
        if not booked.any_reserved(candidate.domains[domain]):
            names += candidate.domains[domain]
    if booked.allows(wider := Reservation(candidate, "", names)):
        booked.withdraw(candidate)
        booked.add(wider)
        allocation.reservations = [wider]
