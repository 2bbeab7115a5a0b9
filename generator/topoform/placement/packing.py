"""Proves that pods find room, in whatever order the scheduler takes them and whichever nodes it picks.

A pod is stuck only if the others have left no node with room for it. So we price the cheapest way to spoil each node,
and the pod is safe if spoiling them all costs more than the others are worth together. That holds for any prices;
we try GPUs and a flat price. The test is sufficient, and for pods of one size it is exact.
"""

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from math import inf

Amounts = tuple[float, ...]
"""One amount for each resource, GPUs first. An unknown capacity is infinite."""
Bin = tuple[Amounts, frozenset[int]]
"""A node's capacity, and the kinds of pod that may run on it."""
Demand = tuple[tuple[Amounts, int], ...]
"""For each kind of pod, its request and how many there are."""


@lru_cache(maxsize=4096)
def always_fits(bins: frozenset[tuple[Bin, int]], demand: Demand, kinds: frozenset[int]) -> bool:
    """Whether every pod of `kinds` finds room among `bins` (each with how many there are), despite all of `demand`."""
    return all(_is_safe(kind, bins, demand) for kind in kinds if demand[kind][1])


def holds(capacity: Amounts, request: Amounts) -> bool:
    return all(have >= need for have, need in zip(capacity, request, strict=True))


def _is_safe(kind: int, bins: Iterable[tuple[Bin, int]], demand: Demand) -> bool:
    request = demand[kind][0]
    usable = [
        (capacity, allowed, number)
        for (capacity, allowed), number in bins
        if kind in allowed and holds(capacity, request)
    ]
    rivals = {other for _, allowed, _ in usable for other in allowed}
    others = {other: (demand[other][0], demand[other][1] - (other == kind)) for other in sorted(rivals)}
    for price in (lambda amounts: amounts[0], lambda amounts: 1):
        priced = {other: (amounts, number, price(amounts)) for other, (amounts, number) in others.items()}
        worth = sum(number * each for _, number, each in priced.values())
        cost = sum(
            number * _cost_to_spoil(capacity, request, [priced[o] for o in sorted(allowed)])
            for capacity, allowed, number in usable
        )
        if cost > worth:
            return True
    return False


def _cost_to_spoil(capacity: Amounts, request: Amounts, pods: Sequence[tuple[Amounts, int, float]]) -> float:
    @cache
    def cheapest(room: Amounts, index: int) -> float:
        if not holds(room, request):
            return 0
        if index == len(pods):
            return inf
        amounts, number, price = pods[index]
        best = cheapest(room, index + 1)
        for taken in range(1, number + 1):
            if not holds(room, amounts) or taken * price >= best:
                break
            room = tuple(have - need for have, need in zip(room, amounts, strict=True))
            best = min(best, taken * price + cheapest(room, index + 1))
        return best

    return cheapest(capacity, 0)
