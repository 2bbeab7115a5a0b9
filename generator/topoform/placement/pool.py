"""A cluster's nodes, in classes that no pod can tell apart."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf

from topoform.model.node import Node
from topoform.placement.packing import Amounts

Hosts = frozenset[str]
"""Classes of nodes. Each goes by the name of its first node."""
Domain = tuple[str | None, ...]
"""The values of the labels that make a domain."""


@dataclass
class Pool:
    """Work for each class, not each node, keeps large clusters quick."""

    resources: Sequence[str]
    """What each place of an `Amounts` counts, GPUs first."""
    samples: Mapping[str, Node]
    """A node of each class, with every label that matters."""
    members: Mapping[str, Sequence[str]]
    room: dict[str, Amounts]
    """What each node of a class has free, in thousandths. What no source tells of is infinite."""
    _domains: dict[tuple[tuple[str, ...], Hosts], dict[Domain, Hosts]] = field(default_factory=dict)

    def domain_of(self, host: str, keys: Sequence[str]) -> Domain:
        return tuple(map(self.samples[host].label, keys))

    def domains(self, keys: tuple[str, ...], hosts: Hosts) -> dict[Domain, Hosts]:
        """`hosts` by their domain, in order. Without keys, all are in one."""
        if (keys, hosts) not in self._domains:
            found: dict[Domain, list[str]] = defaultdict(list)
            for host in hosts:
                found[self.domain_of(host, keys)].append(host)
            self._domains[keys, hosts] = {domain: frozenset(found[domain]) for domain in sorted(found, key=str)}
        return self._domains[keys, hosts]

    def size(self, hosts: Iterable[str]) -> int:
        return sum(len(self.members[host]) for host in hosts)

    def total(self, hosts: Collection[str], resource: int) -> float:
        return sum(self.room[host][resource] * len(self.members[host]) for host in hosts)


def slots(room: Amounts, request: Amounts) -> int:
    """How many such pods fit. Every pod takes one of its node's places for pods, so there is an end to it."""
    return int(min(have // need for have, need in zip(room, request, strict=True) if need and have != inf))


def less(room: Amounts, request: Amounts, times: int = 1) -> Amounts:
    return tuple(have - need * times for have, need in zip(room, request, strict=True))
