"""Pods, and the rules that keep them together or apart, in one form for every kind of workload."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property

from topoform.placement.packing import Amounts
from topoform.placement.pool import Hosts


@dataclass(frozen=True)
class Pod:
    """One kind of pod."""

    name: str
    request: Amounts
    hosts: Hosts
    """Where its rules allow it, and it fits if nothing else is there."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Group:
    """Equal copies of some pods. With `keys`, each copy stays in one domain of those labels.

    That is enforced in one of two ways. By pod affinity, the first pod takes any domain that has room for itself, the
    others must follow, and no other copy may enter. As a `gang`, a copy is let in whole or not at all, wherever it has
    room, and may share its domain.
    """

    owner: str
    pods: tuple[tuple[Pod, int], ...] = ()
    parts: tuple["Group", ...] = ()
    """Groups within each copy, at a tighter level."""
    copies: int = 1
    keys: tuple[str, ...] = ()
    gang: bool = False
    leader: Pod | None = None
    """The pod that is always placed first, if there is one."""
    badges: tuple[str, ...] = ()
    repels: str | None = None
    """No group with this badge may share a domain with it."""
    sure_hosts: Hosts | None = None
    """If it may use its hosts but can count only on some, those."""

    @property
    def by_affinity(self) -> bool:
        return bool(self.keys) and not self.gang

    @cached_property
    def all_pods(self) -> tuple[tuple[Pod, int], ...]:
        """Of one copy, with those of its parts."""
        inner = [(pod, number * part.copies) for part in self.parts for pod, number in part.all_pods]
        return (*self.pods, *inner)

    @cached_property
    def hosts(self) -> Hosts:
        first, *others = {pod.hosts for pod, _ in self.all_pods}
        return first.union(*others) if others else first

    @cached_property
    def shape(self) -> Hashable:
        """All but the names: no proof can tell two groups of one shape apart."""
        pods = tuple((pod.request, pod.hosts, number) for pod, number in self.pods)
        parts = tuple(part.shape for part in self.parts)
        leader = self.leader and (self.leader.request, self.leader.hosts)
        return pods, parts, self.copies, self.keys, self.gang, leader, self.badges, self.repels, self.sure_hosts

    def excludes(self, other: "Group") -> bool:
        return self.repels in other.badges or other.repels in self.badges

    def takes_turns_with(self, other: "Group") -> bool:
        """Whether each domain of their common level goes to at most one of the two."""
        return self.by_affinity and other.by_affinity and self.keys == other.keys and self.excludes(other)

    def walk(self) -> Iterator["Group"]:
        yield self
        for part in self.parts:
            yield from part.walk()
