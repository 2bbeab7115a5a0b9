"""Gives every entry a level and domains in which all of its slices are sure to start."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations, zip_longest

from topoform.outputs.serving.board import Board, Claim
from topoform.outputs.serving.options import Option, Options

_MAX_PERMUTED = 4  # entries


@dataclass(frozen=True)
class Request:
    """An entry, the options left open to it, and its pinned domains."""

    options: Options
    choices: Iterable[Option]
    pinned: tuple[str, ...]


@dataclass
class Allocation:
    request: Request
    option: Option
    claims: list[Claim]
    fits: bool
    spare: Sequence[str] = ()
    """After a shortfall among pinned domains, the others that have room beside the other entries."""


def allocate(entries: Sequence[Options]) -> list[Allocation]:
    found = _search([Request(options, options, options.workload.config.placement.domains) for options in entries])
    # Which part of a domain a fence covers depends on the order of the claims. So that `pin` changes nothing, we take
    # what pinning would give.
    while any(claim.left_out for one in found for claim in one.claims) and all(one.fits for one in found):
        again = _search([_as_pinned(one) for one in found])
        if not all(one.fits for one in again):
            break
        found = again
        if all(_as_pinned(one).pinned == one.request.pinned for one in found):
            break
    return found


def holding_alone(option: Option) -> list[str]:
    """The domains that hold one slice, were there no other entry."""
    load = [(pods, 1) for pods in option.pods]
    return [domain for domain, names in option.domains.items() if option.fits(names, load)]


def _as_pinned(allocation: Allocation) -> Request:
    workload = allocation.option.workload
    given, held = workload.config.placement.domains, [claim.domain for claim in allocation.claims]
    if workload.set_a_slice:
        pinned = (*given, *(domain for domain in held if domain not in given))
    else:
        pinned = given if given or workload.fence == "none" else tuple(sorted(held))
    return Request(allocation.request.options, [allocation.option], pinned)


def _search(requests: Sequence[Request]) -> list[Allocation]:
    attempts = []
    for board, found in _attempts(sorted(requests, key=_priority)):
        if all(allocation.fits for allocation in found):
            return _widen(board, found)
        attempts.append((board, found))
    board, found = max(attempts, key=lambda attempt: sum(allocation.fits for allocation in attempt[1]))
    for allocation in found:
        if not allocation.fits and allocation.request.pinned:
            allocation.spare = _spare(board, allocation)
    return _widen(board, found)


def _attempts(order: list[Request]) -> Iterator[tuple[Board, list[Allocation]]]:
    """Each is greedy, so after a shortfall we try the smallest domains first, and then other orders."""

    def attempt(order: Sequence[Request], roomiest: bool) -> tuple[Board, list[Allocation]]:
        board = Board(shared=len(order) > 1)
        return board, [_place(board, request, roomiest) for request in order]

    for _ in order:
        for roomiest in (True, False) if len(order) > 1 else (True,):
            board, found = attempt(order, roomiest)
            yield board, found
        failed = next(allocation.request for allocation in found if not allocation.fits)
        if failed is order[0]:
            break
        order = [failed, *(request for request in order if request is not failed)]
    # Pinned entries fitted once, perhaps in just one order.
    if 2 < len(order) <= _MAX_PERMUTED and all(request.pinned for request in order):
        yield from (attempt(other, roomiest=True) for other in permutations(order))


def _spare(board: Board, allocation: Allocation) -> list[str]:
    option, pinned = allocation.option, allocation.request.pinned
    return [
        domain
        for domain in option.domains
        if domain not in pinned and any(map(board.allows, _shapes(board, option, domain, 1)))
    ]


def _priority(request: Request) -> tuple[bool, bool, int, str]:
    """Those with no choice go first, then the largest slices."""
    workload = request.options.workload
    gpus = sum(role.peak_groups * role.config.nodes * role.config.gpus for role in workload.roles)
    return not request.pinned, workload.fence != "none", -gpus, workload.name


def _place(board: Board, request: Request, roomiest: bool) -> Allocation:
    held: dict[Option, int] = {}
    for option in request.choices:
        if _claim(board, option, request.pinned, roomiest):
            return Allocation(request, option, board.claims[option], fits=True)
        held[option] = sum(claim.holds for claim in board.claims[option])
        board.withdraw(option)
    # Where no level holds a slice, the widest says most about what is missing.
    best = max(held, key=held.__getitem__) if any(held.values()) else list(held)[-1]
    _claim(board, best, request.pinned, roomiest)
    return Allocation(request, best, board.claims[best], fits=False)


def _claim(board: Board, option: Option, pinned: Sequence[str], roomiest: bool) -> bool:
    workload, slices = option.workload, option.workload.config.slices
    if workload.by_group:
        return _force(board, Claim(option, "", list(option.nodes)))
    if workload.fence == "none":
        return sum(_force(board, Claim(option, domain, names)) for domain, names in option.domains.items()) >= slices
    pins_hold = [_pin(board, option, domain, copies) for domain, copies in Counter(pinned).items()]
    claims = board.claims[option]
    if not pinned or workload.set_a_slice:
        for domain in _by_preference(board, option, roomiest):
            if len(claims) < slices and domain not in pinned:
                _try(board, option, domain)
    return all(pins_hold) and sum(claim.holds for claim in claims) >= slices


def _pin(board: Board, option: Option, domain: str, copies: int) -> bool:
    """A native fence can do without a domain that fails, if no pod can enter it. A slice's own pin cannot."""
    native = not option.workload.set_a_slice
    if _try(board, option, domain, copies) or (native and option.workload.fence == "label"):
        return True
    names = option.domains.get(domain, [])
    return _force(board, Claim(option, domain, names, copies)) or (native and not names)


def _by_preference(board: Board, option: Option, roomiest: bool) -> list[str]:
    def rank(domain: str) -> tuple[bool, int]:
        names = option.domains[domain]
        return board.any_taken(names), option.gpus(names) * (-1 if roomiest else 1)

    return sorted(option.domains, key=rank)


def _try(board: Board, option: Option, domain: str, copies: int = 1) -> bool:
    claim = next(filter(board.allows, _shapes(board, option, domain, copies)), None)
    if claim:
        board.add(claim)
    return claim is not None


def _shapes(board: Board, option: Option, domain: str, copies: int) -> Iterator[Claim]:
    names = option.domains.get(domain, [])
    yield Claim(option, domain, names, copies)
    # A label can fence off part of a domain, and so keep a wide entry out of a tight one's racks.
    if option.workload.fence == "label" and board.any_taken(names):
        yield Claim(option, domain, [name for name in names if not board.any_taken([name])], copies)


def _force(board: Board, claim: Claim) -> bool:
    """Records a claim that the pods will make whether or not it holds."""
    claim.holds = board.allows(claim)
    board.add(claim)
    return claim.holds


def _widen(board: Board, found: list[Allocation]) -> list[Allocation]:
    """Adds every spare domain that is safe to a native fence, in turns, so that a slice has somewhere else to go."""
    spares = []
    for allocation in found:
        option, workload = allocation.option, allocation.option.workload
        if not workload.set_a_slice and workload.fence != "none" and not allocation.request.pinned:
            claimed = {claim.domain for claim in allocation.claims}
            spares.append([(option, domain) for domain in option.domains if domain not in claimed])
    for turn in zip_longest(*spares):
        for option, domain in filter(None, turn):
            _try(board, option, domain)
    return sorted(found, key=lambda allocation: allocation.option.workload.name)
