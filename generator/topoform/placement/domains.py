"""Proves that pods find room where it matters which domain the room is in: for gangs, and for pods that must spread.

Both proofs count the slots of each domain, and then let the competing pods destroy slots where that does most harm.
Each returns how many nodes may fail with the proof still standing, or None if there is no proof.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from topoform.placement.demand import Demand, Pod, Spread, total_load
from topoform.placement.nodes import EACH_NODE, Hosts, Level, NodeClasses, holds
from topoform.placement.slots import SlotCount, node_sets


def failures_survived_by_gang(
    nodes: NodeClasses, gang: Demand, competing: Sequence[Demand], hosts: Hosts
) -> int | None:
    """Each pod of the gang counts as its largest, so a domain holds a whole number of replicas and some slots over.

    To take the first replica's room from a domain, competing pods must destroy those slots and one more. Each further
    replica costs them all of its slots. A competing group that stays in one such domain cannot be spread out like that.
    """
    pods = list(gang.load)
    largest = Pod(
        request=tuple(map(max, zip(*(pod.request for pod in pods), strict=True))),
        hosts=hosts if all(pod.hosts is hosts for pod in pods) else hosts.intersection(*(pod.hosts for pod in pods)),
        matches=frozenset().union(*(pod.matches for pod in pods)),
        anti_affinity=tuple(term for pod in pods for term in pod.anti_affinity),
    )
    count = _slot_count(nodes, largest, total_load(competing), largest.hosts)
    if not count.most or any(len(group.subgroups) + bool(group.pods) > 1 for group in gang.walk()):
        return None
    size, parts = _size(gang), count.parts_in_a_slot
    units: Counter[int] = Counter()
    for members in nodes.domains(gang.level, largest.hosts).values():
        units[_units(nodes, gang, members, count)] += 1
    spare = sum(held // size * domains for held, domains in units.items()) - gang.replicas
    scattered = 0
    for other in competing:
        destroyed = sum(count.destroyed_by(pod) * number for pod, number in other.load.items())
        if other.level == gang.level and destroyed > parts:  # one slot cannot be spread out anyway
            spare -= -(-destroyed // (size * parts)) * other.replicas
        else:
            scattered += destroyed * other.replicas

    def survives(failures: int) -> bool:
        return _replicas_lost(scattered // parts + failures * count.most, units, size) <= spare

    return _most_failures(survives, nodes.size(largest.hosts))


def failures_survived_by_spread(nodes: NodeClasses, pod: Pod, load: Mapping[Pod, int], hosts: Hosts) -> int | None:
    """The pod has a spread or an anti-affinity, which limits how many of its kind a domain takes.

    An anti-affinity to its own kind allows one to a domain. A spread allows its skew more than the emptiest domain can
    hold. Another pod that repels it can destroy all slots of a domain. `load` holds its own kind too.
    """
    apart = pod.kept_apart_at(pod) - {EACH_NODE}
    spreads, most_per_node = list(pod.spread), None
    if len(spreads) + len(apart) > 1:  # a spread over nodes always allows as many on a node as its skew
        most_per_node = min((spread.max_skew for spread in spreads if spread.term.level == EACH_NODE), default=None)
        spreads = [spread for spread in spreads if spread.term.level != EACH_NODE]
    if len(spreads) + len(apart) > 1:
        return None
    hosts &= pod.hosts
    competing, wanted = {}, load[pod]
    for other, number in load.items():
        is_counted = any(spread.term in other.matches for spread in pod.spread)
        wanted += number if is_counted and other != pod else 0
        # A pod that the spread counts takes a place. If it is no larger than ours, it can do no other harm.
        if other != pod and not (is_counted and holds(pod.request, other.request) and not pod.kept_apart_at(other)):
            competing[other] = number
    count = _slot_count(nodes, pod, competing, hosts, most_per_node)
    destroyed = count.lost()
    for other, number in competing.items():
        for level in pod.kept_apart_at(other) - {EACH_NODE}:
            destroyed += number * max(_slots_by_domain(nodes, level, hosts, hosts, count), default=0)
    if spreads:
        held = _slots_by_domain(nodes, spreads[0].term.level, spreads[0].hosts, hosts, count)
    else:
        held = _slots_by_domain(nodes, next(iter(apart), ()), hosts, hosts, count)

    def survives(failures: int) -> bool:
        lost = destroyed + failures * count.most
        limit = _spread_limit(spreads[0], min(held, default=0) - lost) if spreads else 1 if apart else wanted
        return _places_left(held, limit, lost) >= wanted

    return _most_failures(survives, nodes.size(hosts))


def _slot_count(
    nodes: NodeClasses, pod: Pod, competing: Mapping[Pod, int], hosts: Hosts, most_per_node: int | None = None
) -> SlotCount:
    region = node_sets(nodes, hosts, {pod.hosts, *(other.hosts for other in competing)})
    return SlotCount(pod, competing, region, most_per_node)


def _most_failures(survives: Callable[[int], bool], nodes: int) -> int | None:
    if not survives(0):
        return None
    return bisect_left(range(1, nodes + 1), True, key=lambda failures: not survives(failures))


def _size(gang: Demand) -> int:
    """Return the size of a replica in its units, which are the replicas of its one subgroup, or else pods."""
    return gang.subgroups[0].replicas if gang.subgroups else sum(number for _, number in gang.pods)


def _units(nodes: NodeClasses, gang: Demand, members: Hosts, count: SlotCount) -> int:
    """Return how many of the gang's units one of its domains holds. A lost slot costs at most one."""
    if not gang.subgroups:
        return count.slots_on(nodes, members)
    (part,) = gang.subgroups
    return sum(
        _units(nodes, part, inner, count) // _size(part) for inner in nodes.domains(part.level, members).values()
    )


def _replicas_lost(destroyed: int, units: Counter[int], size: int) -> int:
    lost = 0
    for held in sorted((held for held in units if held >= size), key=lambda held: held % size):
        domains = min(units[held], destroyed // (held % size + 1))
        lost, destroyed = lost + domains, destroyed - domains * (held % size + 1)
    return lost + destroyed // size


def _slots_by_domain(nodes: NodeClasses, level: Level, counted: Hosts, usable: Hosts, count: SlotCount) -> Counter[int]:
    """Return how many of the domains of `counted` have each number of slots on the `usable` nodes."""
    held: Counter[int] = Counter()
    if level == EACH_NODE:
        for host in counted:
            held[count.slots_in(nodes.free[host]) if host in usable else 0] += len(nodes.members[host])
        return held
    for members in nodes.domains(level, counted).values():
        held[count.slots_on(nodes, members & usable)] += 1
    return held


def _spread_limit(spread: Spread, least_slots: int) -> int:
    return spread.max_skew + (0 if spread.lacks_domains else max(least_slots, 0))


def _places_left(held: Counter[int], limit: int, destroyed: int) -> int:
    """Return how many pods the domains take, at most `limit` each. The smallest are the cheapest to destroy."""
    places = sum(min(slots, limit) * domains for slots, domains in held.items())
    for slots in sorted(filter(None, held)):
        emptied = min(destroyed // slots, held[slots])
        places, destroyed = places - emptied * min(slots, limit), destroyed - emptied * slots
        if emptied < held[slots]:
            return places - min(slots, limit) + min(slots - destroyed, limit)
    return places
