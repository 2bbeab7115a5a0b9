"""A cluster's nodes, in classes that no pod can tell apart. Working by class keeps large clusters quick."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf

Amounts = tuple[float, ...]
"""A whole number of thousandths for each resource, GPUs first. A capacity that no source states is infinite."""
Hosts = frozenset[str]
"""Some classes of nodes. Each class goes by the name of its first node."""
Level = tuple[str, ...]
"""The keys of the labels whose values make a domain."""
Domain = tuple[str | None, ...]
"""The values of a level's labels."""

EACH_NODE: Level = ("",)
"""The level at which every node is its own domain, whatever class it is in."""
_VERY_MANY = 10**6


@dataclass(frozen=True, eq=False)
class NodeClasses:
    """The nodes of a class have the same labels, and nearly the same free room."""

    members: Mapping[str, Sequence[str]]
    labels: Mapping[str, Mapping[str, str]]
    free: Mapping[str, Amounts]
    """No node of the class has less free. Proofs that pods fit go by this."""
    most_free: Mapping[str, Amounts]
    """No node of the class has more free. Proofs that pods do not fit go by this."""
    free_by_node: Mapping[str, Amounts] = field(default_factory=dict)
    """The exact room of each node that has more than `free`."""
    _domains: dict[tuple[Level, Hosts], dict[Domain, Hosts]] = field(default_factory=dict)
    _rooms: dict[Hosts, Counter[tuple[Amounts, Amounts]]] = field(default_factory=dict)

    def domain_of(self, host: str, level: Level) -> Domain:
        return tuple(map(self.labels[host].get, level))

    def domains(self, level: Level, hosts: Hosts) -> dict[Domain, Hosts]:
        """Return `hosts` by their domain, in order. With an empty level, all are in one."""
        if (level, hosts) not in self._domains:
            found: dict[Domain, list[str]] = defaultdict(list)
            for host in hosts:
                found[self.domain_of(host, level)].append(host)
            self._domains[level, hosts] = {domain: frozenset(found[domain]) for domain in sorted(found, key=str)}
        return self._domains[level, hosts]

    def rooms(self, hosts: Hosts) -> Mapping[tuple[Amounts, Amounts], int]:
        """Return how many of the nodes have each pair of `free` and `most_free`."""
        if hosts not in self._rooms:
            rooms = self._rooms[hosts] = Counter()
            for host in hosts:
                rooms[self.free[host], self.most_free[host]] += len(self.members[host])
        return self._rooms[hosts]

    def size(self, hosts: Iterable[str]) -> int:
        return sum(len(self.members[host]) for host in hosts)

    def total(self, hosts: Collection[str], resource: int) -> float:
        return sum(self.most_free[host][resource] * len(self.members[host]) for host in hosts)


def slots(free: Amounts, request: Amounts) -> int:
    """Return how many pods of this request fit. If none of its resources has a known limit, that is very many."""
    limits = (have // need for have, need in zip(free, request, strict=True) if need and have != inf)
    return int(min(limits, default=_VERY_MANY))


def holds(free: Amounts, request: Amounts) -> bool:
    return all(have >= need for have, need in zip(free, request, strict=True))


def less(free: Amounts, request: Amounts, times: int = 1) -> Amounts:
    return tuple(have - need * times for have, need in zip(free, request, strict=True))
