"""Proves that a group is placed whole in every scheduling order, beside its rivals.

Loose pods need room somewhere. A group that is held by affinity needs room in every domain that its first pod could
enter, and enough of those domains that others cannot take them all. A gang needs only enough domains that are sure to
keep room for it. Each answer is the number of node failures that the proof survives, or None if there is no proof.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from topoform.placement.gangs import failures_survived_by_gang
from topoform.placement.groups import Group
from topoform.placement.pool import Domain, Hosts, Pool
from topoform.placement.region import Kind, Nodes, failures_survived

_Fence = tuple[tuple[str, ...], Hosts]  # the keys and hosts of a group that has one copy to a domain


@dataclass(frozen=True)
class _Shape:
    """A domain as the proof sees it. A large cluster has many domains, and few shapes."""

    region: frozenset[Nodes]
    spans: frozenset[tuple[_Fence, int]]
    """For each kind of rival with one copy to a domain, how many of its domains reach into this one."""


class Prover:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._shapes: dict[object, dict[_Shape, list[Domain]]] = {}

    def prove_all(self, groups: Sequence[Group], rivals: Sequence[Group], within: Hosts | None = None) -> int | None:
        """The groups are rivals to each other too."""
        survived = []
        for group in groups:
            others = [*rivals, *(other for other in groups if other is not group)]
            if (failures := self._prove(group, others, within)) is None:
                return None
            survived.append(failures)
        return min(survived, default=0)

    def safe_domains(self, group: Group, rivals: Sequence[Group]) -> dict[Domain, bool]:
        """Each domain that a group held by affinity could enter, and whether it is sure to hold a whole copy."""
        found = {}
        for domains, failures in self._entered(group, _near(group.hosts, rivals), group.hosts):
            found.update(dict.fromkeys(domains, failures is not None))
        return dict(sorted(found.items(), key=str))

    def _prove(self, group: Group, rivals: Sequence[Group], within: Hosts | None) -> int | None:
        hosts = group.hosts
        for limit in (within, group.sure_hosts):
            hosts = hosts if limit is None or hosts <= limit else hosts & limit
        if not hosts:
            return None
        rivals = _near(hosts, rivals) if not group.by_affinity else rivals
        if group.by_affinity:
            return self._by_affinity(group, rivals, hosts)
        return self._as_gang(group, rivals, hosts)

    def _by_affinity(self, group: Group, rivals: Sequence[Group], hosts: Hosts) -> int | None:
        entered: set[Domain] = set()
        survived = []
        for domains, failures in self._entered(group, _near(hosts, rivals), hosts):
            if failures is None:
                return None
            entered.update(domains)
            survived.append(failures)
        lost = 0
        for rival in rivals:
            if group.takes_turns_with(rival):
                lost += min(rival.copies, len(self._pool.domains(rival.keys, rival.hosts).keys() & entered))
        return min(survived) if len(entered) - lost >= group.copies else None

    def _entered(
        self, group: Group, rivals: Sequence[Group], hosts: Hosts
    ) -> Iterator[tuple[list[Domain], int | None]]:
        """The domains that the group's first pod could enter, with the proof for one copy there."""
        sharing = [rival for rival in rivals if not group.takes_turns_with(rival)]
        for shape, domains in self._shapes_of(group, sharing, hosts).items():
            if group.leader and not any(group.leader.hosts in nodes.within for nodes in shape.region):
                continue
            if not group.parts:
                yield domains, _holds(group, 1, sharing, shape)
                continue
            inside = [*group.parts, *([Group(owner=group.owner, pods=group.pods)] if group.pods else [])]
            for domain in domains:
                yield [domain], self.prove_all(inside, sharing, self._pool.domains(group.keys, hosts)[domain])

    def _as_gang(self, group: Group, rivals: Sequence[Group], hosts: Hosts) -> int | None:
        """Loose pods come here too: they are a gang with one domain."""
        shapes = self._shapes_of(group, rivals, hosts)
        proofs = []
        if len(self._pool.domains(group.keys, hosts)) > 1 or group.parts:
            proofs.append(failures_survived_by_gang(self._pool, group, rivals, hosts))
        if not group.parts and not any(proofs):
            proofs += [_holds(group, group.copies, rivals, shape) for shape in shapes]
            if proofs.count(None) == len(proofs):
                sure = sum(_most_copies(group, rivals, shape) * len(domains) for shape, domains in shapes.items())
                proofs.append(0 if sure >= group.copies else None)
        return max((failures for failures in proofs if failures is not None), default=None)

    def _shapes_of(self, group: Group, rivals: Sequence[Group], hosts: Hosts) -> dict[_Shape, list[Domain]]:
        host_sets = frozenset(pod.hosts for each in (group, *rivals) for pod, _ in each.all_pods)
        fences = frozenset((each.keys, each.hosts) for each in (group, *rivals) if each.by_affinity)
        key = (group.keys, hosts, host_sets, fences)
        if key not in self._shapes:
            shapes = self._shapes[key] = {}
            for domain, members in self._pool.domains(group.keys, hosts).items():
                shapes.setdefault(self._shape(members, host_sets, fences), []).append(domain)
        return self._shapes[key]

    def _shape(self, members: Hosts, host_sets: Collection[Hosts], fences: Iterable[_Fence]) -> _Shape:
        pool = self._pool
        alike: Counter[tuple[tuple[float, ...], frozenset[Hosts]]] = Counter()
        for host in members:
            alike[pool.room[host], frozenset(hosts for hosts in host_sets if host in hosts)] += len(pool.members[host])
        spans = []
        for keys, hosts in fences:
            if reached := members & hosts:
                spans.append(((keys, hosts), len({pool.domain_of(host, keys) for host in reached})))
        return _Shape(frozenset(Nodes(*key, number) for key, number in alike.items()), frozenset(spans))


def _near(hosts: Hosts, rivals: Iterable[Group]) -> list[Group]:
    return [rival for rival in rivals if not hosts.isdisjoint(rival.hosts)]


def _holds(group: Group, copies: int, rivals: Sequence[Group], shape: _Shape) -> int | None:
    """The worst case: every copy of a rival that could reach into the domain lands wholly inside it."""
    load: Counter[Kind] = Counter()
    for pod, number in group.all_pods:
        load[pod.request, pod.hosts] += number * copies
    wanted, spans = list(load), dict(shape.spans)
    for rival in rivals:
        arriving = min(rival.copies, spans.get((rival.keys, rival.hosts), 0)) if rival.by_affinity else rival.copies
        for pod, number in rival.all_pods if arriving else ():
            load[pod.request, pod.hosts] += number * arriving
    return failures_survived(wanted, load, shape.region)


def _most_copies(group: Group, rivals: Sequence[Group], shape: _Shape) -> int:
    return bisect_left(range(1, group.copies), True, key=lambda copies: _holds(group, copies, rivals, shape) is None)
