"""Plays out one scheduling order, node by node, under the scheduler's rules."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from heapq import heapify, heappop, heappush
from math import inf

from topoform.placement.groups import Group, Pod
from topoform.placement.packing import Amounts
from topoform.placement.pool import Domain, Hosts, Pool, less, slots


class TooLargeError(Exception):
    """The trials have used up their allowance."""


@dataclass
class Allowance:
    """Of nodes to look at. It keeps a cluster that is in trouble from taking minutes, and depends on no clock."""

    left: int

    def spend(self) -> None:
        self.left -= 1
        if self.left < 0:
            raise TooLargeError


@dataclass(frozen=True)
class Step:
    group: Group
    copy: int
    pod: Pod
    node: str


class Trial:
    def __init__(self, pool: Pool, allowance: Allowance) -> None:
        self.pool = pool
        self.steps: list[Step] = []
        self._allowance = allowance
        self._room: dict[str, Amounts] = {}
        self._claims: dict[tuple[tuple[str, ...], Domain], list[Group]] = defaultdict(list)
        self._claimed: list[list[Group]] = []

    def mark(self) -> tuple[int, int]:
        return len(self.steps), len(self._claimed)

    def undo(self, mark: tuple[int, int]) -> None:
        while len(self.steps) > mark[0]:
            step = self.steps.pop()
            self._room[step.node] = less(self._room[step.node], step.pod.request, -1)
        while len(self._claimed) > mark[1]:
            self._claimed.pop().pop()

    def claim(self, group: Group, domain: Domain) -> bool:
        """Takes a domain for a copy of the group, unless affinity keeps it out."""
        if not group.by_affinity:
            return True
        holders = self._claims[group.keys, domain]
        if any(holder is group or holder.excludes(group) for holder in holders):
            return False
        holders.append(group)
        self._claimed.append(holders)
        return True

    def pack(self, group: Group, copy: int, pod: Pod, number: int, hosts: Iterable[str]) -> int:
        """Fills one node after another. Returns how many pods are left without one."""
        for node, room in self._nodes(pod, hosts) if number else ():
            taken = min(number, slots(room, pod.request))
            self._put(Step(group, copy, pod, node), room, taken)
            if not (number := number - taken):
                break
        return number

    def spoil(self, group: Group, copy: int, pod: Pod, number: int, hosts: Iterable[str], victim: Pod) -> int:
        """Puts the pods where the fewest of them destroy a slot for `victim`. Returns how many could do no harm."""
        queue = []
        for node, room in self._nodes(pod, (host for host in hosts if host in victim.hosts)) if number else ():
            if cost := _cost_of_a_slot(room, pod, victim):
                queue.append((cost, node, room))
                if len(queue) > 8 * number + 64:  # a choice wide enough, on a large cluster
                    break
        heapify(queue)
        while queue and number:
            cost, node, room = heappop(queue)
            taken = int(min(cost, number, slots(room, pod.request)))
            room = self._put(Step(group, copy, pod, node), room, taken)
            number -= taken
            if slots(room, pod.request) and (cost := _cost_of_a_slot(room, pod, victim)):
                heappush(queue, (cost, node, room))
        return number

    def _nodes(self, pod: Pod, hosts: Iterable[str]) -> Iterator[tuple[str, Amounts]]:
        """Those with room for the pod."""
        for host in hosts:
            for node in self.pool.members[host] if host in pod.hosts else ():
                self._allowance.spend()
                room = self._room.get(node) or self.pool.room[host]
                if slots(room, pod.request):
                    yield node, room

    def _put(self, step: Step, room: Amounts, times: int) -> Amounts:
        self.steps += [step] * times
        self._room[step.node] = less(room, step.pod.request, times)
        return self._room[step.node]


def by_size(pool: Pool, group: Group, hosts: Hosts) -> list[tuple[Domain, list[str]]]:
    """The group's domains among `hosts`, the smallest first."""
    domains = pool.domains(group.keys, hosts & group.hosts)
    ranked = sorted(domains, key=lambda domain: (pool.total(domains[domain], 0), pool.size(domains[domain])))
    return [(domain, sorted(domains[domain])) for domain in ranked]


def _cost_of_a_slot(room: Amounts, pod: Pod, victim: Pod) -> float:
    """How many such pods it takes to destroy the victim's next slot, or 0 if it has none or they cannot."""
    if not (count := slots(room, victim.request)):
        return 0
    costs = []
    for have, need, used in zip(room, victim.request, pod.request, strict=True):
        if need and used and have != inf:
            costs.append((have - count * need) // used + 1)
    return min(costs, default=0)
