"""Whether pods are sure to find room on some nodes, whatever else may land there."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from math import gcd, inf, prod

from topoform.placement.damage import damages, nodes_within
from topoform.placement.packing import Amounts, Bin, always_fits
from topoform.placement.pool import Hosts, slots

_MAX_KNAPSACK = 200_000  # steps for one node

Kind = tuple[Amounts, Hosts]
"""A request, and where it may go."""
Load = Mapping[Kind, int]


@dataclass(frozen=True)
class Nodes:
    """Nodes that have the same room and admit the same pods."""

    room: Amounts
    within: frozenset[Hosts]
    number: int


def failures_survived(wanted: Collection[Kind], load: Load, region: Collection[Nodes]) -> int | None:
    """How many nodes may fail with every wanted pod still sure of room. None if there is no proof even for none."""
    survived = []
    for kind in wanted:
        usable = [nodes for nodes in region if kind[1] in nodes.within]
        if not usable:
            return None
        if (spare := _spare_slots(kind, load, usable)) >= 0:
            survived.append(nodes_within(spare, ((slots(nodes.room, kind[0]), nodes.number) for nodes in usable)))
        elif _packs(kind, load, usable):
            survived.append(0)
        else:
            return None
    return min(survived)


def _spare_slots(kind: Kind, load: Load, usable: Sequence[Nodes]) -> int:
    request = kind[0]
    reach: Counter[Hosts] = Counter()  # the slots on the nodes that each set of rivals can land on
    for nodes in usable:
        reach.update(dict.fromkeys(nodes.within, slots(nodes.room, request) * nodes.number))
    rivals = {other: number for other, number in load.items() if other != kind and other[1] in reach}
    rooms = frozenset(nodes.room for nodes in usable)
    each, parts = damages(request, rooms, frozenset(other[0] for other in rivals))
    destroyed: dict[Hosts, int] = {}
    for (rival, hosts), number in rivals.items():
        destroyed[hosts] = destroyed.get(hosts, 0) + each[rival] * number
    lost = sum(min(amount, reach[hosts] * parts) for hosts, amount in destroyed.items()) // parts
    exposed = [nodes for nodes in usable if not nodes.within.isdisjoint(destroyed)]
    lost = min(lost, sum(slots(nodes.room, request) * nodes.number for nodes in exposed))
    return reach[kind[1]] - lost - load[kind]


def _packs(kind: Kind, load: Load, usable: Sequence[Nodes]) -> bool:
    """The proof of `packing`, without the resources that cannot run out and the pods that ask for nothing else."""
    kinds = [other for other in load if any(other[1] in nodes.within for nodes in usable)]
    others = range(1, len(kind[0]))  # GPUs stay, and stay first, since a price goes by them
    scarce = [0, *(index for index in others if any(_can_run_out(index, nodes, kinds, load) for nodes in usable))]

    def cut(amounts: Amounts) -> Amounts:
        return tuple(amounts[index] for index in scarce)

    kinds = [other for other in kinds if other == kind or any(cut(other[0]))]
    demand = tuple((cut(other[0]), load[other]) for other in kinds)
    bins: Counter[Bin] = Counter()
    for nodes in usable:
        admitted = [index for index, other in enumerate(kinds) if other[1] in nodes.within]
        counts = [min(load[kinds[index]], slots(nodes.room, kinds[index][0])) for index in admitted]
        if _knapsack_steps(cut(nodes.room), [demand[index][0] for index in admitted], counts) > _MAX_KNAPSACK:
            return False
        bins[cut(nodes.room), frozenset(admitted)] += nodes.number
    return always_fits(frozenset(bins.items()), demand, frozenset([kinds.index(kind)]))


def _can_run_out(index: int, nodes: Nodes, kinds: Sequence[Kind], load: Load) -> bool:
    most = 0.0
    for other in kinds:
        if other[1] in nodes.within:  # one more than fits, since that one may be refused for this very resource
            most += other[0][index] * min(load[other], slots(nodes.room, other[0]) + 1)
    return most > nodes.room[index]


def _knapsack_steps(room: Amounts, requests: Sequence[Amounts], counts: Sequence[int]) -> float:
    """It visits each state of the node once for each kind of pod, and recurses once for each."""
    if len(requests) > 200:
        return inf
    levels = []
    for index, have in enumerate(room):
        step = gcd(*(int(request[index]) for request in requests))
        levels.append(have / step + 1 if step else 1)
    return min(prod(count + 1 for count in counts), prod(levels) * sum(counts))
