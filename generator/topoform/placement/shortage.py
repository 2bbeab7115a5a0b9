"""Proves that no scheduling order works, by counts that even the best packing must respect.

Pods cannot use more of a resource than their nodes have. Pods that are each at least as large as some pod cannot
outnumber the slots for that pod. And copies that must each stay in one domain cannot outnumber those that the domains
hold, judged by the same two counts.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import inf

from topoform.placement.groups import Group, Pod
from topoform.placement.packing import Amounts, holds
from topoform.placement.pool import Hosts, Pool, slots

_Tally = frozenset[tuple[Amounts, int]]


@dataclass(frozen=True)
class Shortage:
    what: str | Pod | Group
    """A resource, pods as large as this one, or copies of this group."""
    needed: float
    exists: float


def find_shortage(pool: Pool, groups: Sequence[Group], rivals: Sequence[Group] = ()) -> Shortage | None:
    """Of `groups`, with those `rivals` that have nowhere else to go."""
    for group in groups:
        if (group.keys or group.parts) and (shortage := _of_domains(pool, group, [*groups, *rivals])):
            return shortage
    pods = _every_pod([*groups, *rivals])
    own_pods = _every_pod(groups)
    own = {pod.hosts for pod in own_pods}
    wide = {pod.hosts for pod in pods if any(hosts <= pod.hosts for hosts in own)}
    for hosts in sorted({*own, *wide, frozenset().union(*own)}, key=lambda hosts: (len(hosts), sorted(hosts))):
        confined = Counter({pod: number for pod, number in pods.items() if pod.hosts <= hosts})
        for count in _counts(pool, confined, hosts):
            if count.needed > count.exists and any(
                pod in confined and _counts_in(pool, count, pod) for pod in own_pods
            ):
                return count
    return None


def involves(pool: Pool, shortage: Shortage, groups: Iterable[Group]) -> bool:
    """Whether these groups want some of what is short."""
    if isinstance(shortage.what, Group):
        return any(map(shortage.what.takes_turns_with, groups))
    return any(_counts_in(pool, shortage, pod) for group in groups for pod, _ in group.all_pods)


def _counts_in(pool: Pool, count: Shortage, pod: Pod) -> bool:
    if isinstance(count.what, Pod):
        return holds(pod.request, count.what.request)
    return pod.request[pool.resources.index(str(count.what))] > 0


def _every_pod(groups: Iterable[Group]) -> Counter[Pod]:
    pods: Counter[Pod] = Counter()
    for group in groups:
        for pod, number in group.all_pods:
            pods[pod] += number * group.copies
    return pods


def _counts(pool: Pool, pods: Counter[Pod], hosts: Hosts) -> Iterator[Shortage]:
    """What `pods` need of `hosts`, and what exists, whether or not it is too little."""
    rooms: Counter[tuple[float, ...]] = Counter()
    for host in hosts:
        rooms[pool.room[host]] += len(pool.members[host])
    for index, resource in enumerate(pool.resources):
        if needed := sum(pod.request[index] * number for pod, number in pods.items()):
            yield Shortage(resource, needed, sum(room[index] * nodes for room, nodes in rooms.items()))
    requests: Counter[Amounts] = Counter()
    for pod, number in pods.items():
        requests[pod.request] += number
    by_size = _by_size(frozenset(requests.items()), frozenset(rooms.items()))
    for pod in {pod.request: pod for pod in pods}.values():
        yield Shortage(pod, *by_size[pod.request])


@lru_cache(maxsize=256)  # long-running workloads all ask about the same pods: their own and all the others'
def _by_size(requests: _Tally, rooms: _Tally) -> dict[Amounts, tuple[int, int]]:
    """For each request, how many pods are at least as large, and how many slots there are for it."""
    found = {}
    for request, _ in requests:
        needed = sum(number for other, number in requests if holds(other, request))
        found[request] = needed, sum(slots(room, request) * nodes for room, nodes in rooms)
    return found


def _of_domains(pool: Pool, group: Group, others: Sequence[Group]) -> Shortage | None:
    if (most := _most_copies(pool, group, group.hosts)) < group.copies:
        return Shortage(group, group.copies, most)
    if not group.by_affinity or group.repels is None:
        return None
    clique = [other for other in others if other.keys == group.keys and other.repels == group.repels]
    domains = _domains_for(pool, clique, None)
    needed = sum(other.copies for other in clique)
    return Shortage(group, needed, domains) if needed > domains else None


def _domains_for(pool: Pool, groups: Sequence[Group], within: Hosts | None) -> int:
    """How many domains hold a copy of any of these groups, which are of one level."""
    domains = set()
    for group in groups:
        for domain, members in pool.domains(
            group.keys, group.hosts if within is None else group.hosts & within
        ).items():
            if domain not in domains and _copies_in(pool, group, members):
                domains.add(domain)
    return len(domains)


def _most_copies(pool: Pool, group: Group, hosts: Hosts) -> float:
    return sum(_copies_in(pool, group, members) for members in pool.domains(group.keys, hosts & group.hosts).values())


def _copies_in(pool: Pool, group: Group, members: Hosts) -> float:
    most = 1 if group.by_affinity else inf
    pods = Counter[Pod]()
    for pod, number in group.all_pods:
        pods[pod] += number
    for hosts in {group.hosts, *(pod.hosts for pod in pods)}:
        confined = Counter({pod: number for pod, number in pods.items() if hosts is group.hosts or pod.hosts == hosts})
        for count in _counts(pool, confined, members & hosts):
            if count.exists != inf:
                most = min(most, count.exists // count.needed)
    for part in group.parts:
        most = min(most, _most_copies(pool, part, members) // part.copies)
    if group.parts and group.by_affinity:  # each copy of each part takes a domain of its own
        needed = sum(part.copies for part in group.parts)
        most = min(most, _domains_for(pool, group.parts, members) // needed)
    return most
