"""Proves that gangs find domains, by counting slots as `damage` does, one level up.

Each pod of the gang counts as large as its largest, so a domain holds a whole number of copies and some slots over. To
take the first copy's room from a domain, rivals must destroy those slots and one more; each further one costs a whole
copy's. They are spent where they do most harm. A rival that is itself kept in one such domain cannot be spread so.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence

from topoform.placement.damage import damages
from topoform.placement.groups import Group
from topoform.placement.pool import Hosts, Pool, slots


def failures_survived_by_gang(pool: Pool, group: Group, rivals: Sequence[Group], hosts: Hosts) -> int | None:
    pods = [pod for pod, _ in group.all_pods]
    slot = tuple(map(max, zip(*(pod.request for pod in pods), strict=True)))
    hosts = hosts.intersection(*(pod.hosts for pod in pods))
    by_room = {room: number for room in {pool.room[host] for host in hosts} if (number := slots(room, slot))}
    if not by_room:
        return None

    def slots_of(members: Hosts) -> int:
        return sum(by_room.get(pool.room[host], 0) * len(pool.members[host]) for host in members)

    size = _size(group)
    units = Counter(_units(pool, group, members, slots_of) for members in pool.domains(group.keys, hosts).values())
    spare = sum(held // size * domains for held, domains in units.items()) - group.copies
    requests = frozenset(pod.request for rival in rivals for pod, _ in rival.all_pods)
    each, parts = damages(slot, frozenset(by_room), requests)
    scattered = 0
    for rival in rivals:
        damage = 0
        for pod, number in rival.all_pods:
            damage += each[pod.request] * number
        if rival.keys == group.keys and damage >= parts:
            spare -= -(-damage // (size * parts)) * rival.copies
        else:
            scattered += damage * rival.copies

    def is_too_many(failures: int) -> bool:
        return _copies_lost(scattered // parts + failures * max(by_room.values()), units, size) > spare

    return None if is_too_many(0) else bisect_left(range(1, pool.size(hosts) + 1), True, key=is_too_many)


def _size(group: Group) -> int:
    """Of a copy, in its units: copies of its one part, or else pods."""
    return group.parts[0].copies if group.parts else sum(number for _, number in group.pods)


def _units(pool: Pool, group: Group, members: Hosts, slots_of: Callable[[Hosts], int]) -> int:
    """How many of the group's units one of its domains holds. A lost slot costs at most one."""
    if not group.parts:
        return slots_of(members)
    (part,) = group.parts
    return sum(
        _units(pool, part, inner, slots_of) // _size(part) for inner in pool.domains(part.keys, members).values()
    )


def _copies_lost(destroyed: int, units: Counter[int], size: int) -> int:
    lost = 0
    for held in sorted((held for held in units if held >= size), key=lambda held: held % size):
        domains = min(units[held], destroyed // (held % size + 1))
        lost, destroyed = lost + domains, destroyed - domains * (held % size + 1)
    return lost + destroyed // size
