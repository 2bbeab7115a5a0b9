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
    usable = []
    rivals: set[int] = set()
    for (capacity, admitted), nodes in bins:
        if kind in admitted and holds(capacity, request):
            usable.append((capacity, admitted, nodes))
            rivals |= admitted
    for price in (_price_by_gpus, _flat_price):
        priced = {}
        for rival in rivals:
            amounts, number = demand[rival]
            priced[rival] = (amounts, number - 1 if rival == kind else number, price(amounts))
        worth = sum(number * each for _, number, each in priced.values())
        cost: float = 0
        for capacity, admitted, nodes in usable:
            cost += nodes * _cost_to_spoil(capacity, request, [priced[rival] for rival in sorted(admitted)])
        if cost > worth:
            return True
    return False


def _price_by_gpus(request: Amounts) -> float:
    return request[0]


def _flat_price(request: Amounts) -> float:
    return 1


def _cost_to_spoil(capacity: Amounts, request: Amounts, pods: Sequence[tuple[Amounts, int, float]]) -> float:
    """The lowest price of pods that fit on a node together and leave no room for `request`, or infinity.

    It is a knapsack: for one kind of pod after another, try each number of them that still fits.
    """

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
