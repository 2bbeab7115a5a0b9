"""A quick proof that pods find room beside any number of kinds of rival.

Count the room in slots: places for one of the pods in question. A rival pod can destroy only so many slots, wherever it
lands, so the pods are safe if more slots exist than they need and all rivals can destroy together. Two bounds hold on
the damage of one rival, and we take the lesser:

- It destroys no more slots than its request spans, rounded up.
- A slot is lost only once some resource is used past the node's slack. That gives each resource a least amount for each
  slot lost, and the rival does no more damage than its request pays for at that rate. So a small pod counts for a small
  part of a slot.

`packing` is sharper for a few kinds of pod. This costs only a little more for each further kind.
"""

from collections.abc import Collection, Iterable
from fractions import Fraction
from functools import lru_cache
from math import gcd, inf, lcm
from typing import NamedTuple

from topoform.placement.packing import Amounts
from topoform.placement.pool import slots


class Damages(NamedTuple):
    """Counted in whole parts of a slot, since a sum of thousands of fractions is slow."""

    by_request: dict[Amounts, int]
    parts_in_a_slot: int


@lru_cache(maxsize=256)
def damages(request: Amounts, rooms: frozenset[Amounts], rivals: frozenset[Amounts]) -> Damages:
    """For each rival's request, the most slots for `request` that one such pod destroys on nodes with these `rooms`."""
    most = max(slots(room, request) for room in rooms)
    rates = {}
    for index, need in enumerate(request):
        if need and (rate := _least_for_a_slot(index, request, rooms, rivals)):
            rates[index] = rate
    parts = lcm(*(rate.numerator for rate in rates.values()))
    scarce = [(index, int(request[index]), int(parts / rate)) for index, rate in rates.items()]
    found = {}
    for rival in rivals:
        spanned = paid_for = 0
        for index, need, parts_for_each in scarce:
            used = int(rival[index])
            spanned = max(spanned, -(-used // need))
            paid_for = max(paid_for, used * parts_for_each)
        found[rival] = min(min(spanned, most) * parts, paid_for)
    return Damages(found, parts)


def nodes_within(spare_slots: int, nodes: Iterable[tuple[int, int]]) -> int:
    """How many nodes can be lost, the largest first, out of `nodes`: pairs of slots a node and number of nodes."""
    lost = 0
    for each, number in sorted(nodes, reverse=True):
        taken = min(number, spare_slots // each)
        lost, spare_slots = lost + taken, spare_slots - taken * each
        if taken < number:
            break
    return lost


def _least_for_a_slot(
    index: int, request: Amounts, rooms: Collection[Amounts], rivals: Collection[Amounts]
) -> Fraction | None:
    """How much of one resource rivals must use for each slot that they destroy. None if it never runs out."""
    need = int(request[index])
    step = gcd(need, *(int(rival[index]) for rival in rivals))  # they use it only in multiples of this
    rates = []
    for room in rooms:
        if room[index] != inf:
            count = slots(room, request)
            first = (int(room[index]) - count * need) // step * step + step
            rates.append(min(Fraction(first), Fraction(first + (count - 1) * need, count)))
    return min(rates, default=None)
