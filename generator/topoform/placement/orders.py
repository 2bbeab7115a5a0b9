"""Looks for one order that places every pod, and for one that strands a pod.

Where neither `certainty` nor `shortage` has a proof, these two examples together show that the outcome depends on the
order. Both searches try a few greedy strategies, so finding none proves nothing.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from topoform.placement.groups import Group, Pod
from topoform.placement.pool import Domain, Hosts, Pool
from topoform.placement.trial import Allowance, Step, Trial, by_size


@dataclass(frozen=True)
class Stranding:
    """After `steps`, the remaining pods of `group` cannot all be placed."""

    steps: Sequence[Step]
    group: Group
    domain: Domain | None
    """Where a copy is stuck half placed. None if it is left without any room."""


def can_place_all(pool: Pool, groups: Sequence[Group], allowance: Allowance) -> bool:
    def largest(group: Group) -> tuple[float, ...]:
        return tuple(-amount for amount in max(pod.request for pod, _ in group.all_pods))

    def bulk(group: Group) -> float:
        return -sum(pod.request[0] * number for pod, number in group.all_pods)

    rankings = (
        sorted(groups, key=lambda group: (not group.keys, len(group.hosts), bulk(group), largest(group))),
        sorted(groups, key=lambda group: (largest(group), len(group.hosts))),
        sorted(groups, key=lambda group: (len(group.hosts), largest(group))),
    )
    for ranked, smallest_first in product(rankings, (True, False)):
        trial = Trial(pool, allowance)
        if all(_place(trial, group, group.hosts, range(group.copies), smallest_first) for group in ranked):
            return True
    return False


def find_stranding(
    pool: Pool,
    groups: Sequence[Group],
    rivals: Sequence[Group],
    suspects: Callable[[Group], Iterable[Domain]],
    allowance: Allowance,
) -> Stranding | None:
    """`suspects` gives the domains in which a group that is held by affinity is not proved safe."""
    for group in groups:
        others = [other for other in (*rivals, *groups) if other is not group]
        victims = list({(pod.request, pod.hosts): pod for pod, _ in group.all_pods}.values())
        for domain, victim in product(suspects(group) if group.by_affinity else (), victims):
            if found := _trap(Trial(pool, allowance), group, domain, others, victim):
                return found
        for victim in victims:
            if found := _crowd_out(Trial(pool, allowance), group, others, victim):
                return found
            if group.keys and (found := _nibble(Trial(pool, allowance), group, others, victim)):
                return found
    return None


def _place(trial: Trial, group: Group, hosts: Hosts, copies: Sequence[int], smallest_first: bool = True) -> bool:
    """Puts each copy whole into a domain that has room for it."""
    if not group.keys:
        return _pack(trial, group, 0, sorted(hosts), len(copies))
    waiting = list(copies)
    for domain, members in by_size(trial.pool, group, hosts)[:: 1 if smallest_first else -1]:
        while waiting:
            mark = trial.mark()
            if not (trial.claim(group, domain) and _pack(trial, group, waiting[-1], members, 1)):
                trial.undo(mark)
                break
            waiting.pop()
    return not waiting


def _pack(trial: Trial, group: Group, copy: int, members: Sequence[str], times: int) -> bool:
    if not all(_place(trial, part, frozenset(members), range(part.copies * times)) for part in group.parts):
        return False
    for pod, number in sorted(group.pods, key=lambda pods: (pods[0].request, -len(pods[0].hosts)), reverse=True):
        if trial.pack(group, copy, pod, number * times, members):
            return False
    return True


def _trap(trial: Trial, group: Group, domain: Domain, others: Sequence[Group], victim: Pod) -> Stranding | None:
    """The group's first pod enters the domain, the others crowd in, and the victim's kind comes last."""
    members = sorted(trial.pool.domains(group.keys, group.hosts)[domain])
    if not (first := _enter(trial, group, 0, domain, members, victim)):
        return None
    for other in others:
        _intrude(trial, other, frozenset(members), victim)
    return None if _finish(trial, group, members, first, victim) else Stranding(trial.steps, group, domain)


def _finish(trial: Trial, group: Group, members: Sequence[str], first: Pod, victim: Pod) -> bool:
    """Whether the rest of the copy that has entered finds room, in an order that is worst for the victim."""
    if group.parts:
        return _finish_parts(trial, group, members, first)
    left = dict(group.pods)
    left[first] -= 1
    for pod in sorted(left, key=lambda pod: (pod.request, pod.hosts) == (victim.request, victim.hosts)):
        if trial.pack(group, 0, pod, trial.spoil(group, 0, pod, left[pod], members, victim), members):
            return False
    return True


def _finish_parts(trial: Trial, group: Group, members: Sequence[str], first: Pod) -> bool:
    """Plays only the simplest trap: a part enters the smallest domain that will have it."""
    trial.undo((0, 1))  # the leader may belong to a part, so it is placed again below
    if first in dict(group.pods):
        trial.pack(group, 0, first, 1, members)
    for part in group.parts:
        domains = iter(by_size(trial.pool, part, frozenset(members)))
        for copy in range(part.copies):
            entered = ((inner, _enter(trial, part, copy, domain, inner, first)) for domain, inner in domains)
            inner, pod = next(((inner, pod) for inner, pod in entered if pod), ([], None))
            if not pod or not _finish(trial, part, inner, pod, pod):
                return False
    return True


def _crowd_out(trial: Trial, group: Group, others: Sequence[Group], victim: Pod) -> Stranding | None:
    """All others come first, wherever they do most harm."""
    for other in others:
        _intrude(trial, other, group.hosts, victim)
    if group.keys or group.parts:
        placed = _place(trial, group, group.hosts, range(group.copies))
    else:
        members, kind = sorted(group.hosts), (victim.request, victim.hosts)
        for pod, number in group.pods:
            if (pod.request, pod.hosts) != kind:
                trial.spoil(group, 0, pod, number * group.copies, members, victim)
        own = [(pod, number) for pod, number in group.pods if (pod.request, pod.hosts) == kind]
        placed = not any(trial.pack(group, 0, pod, number * group.copies, members) for pod, number in own)
    return None if placed else Stranding(trial.steps, group, None)


def _nibble(trial: Trial, group: Group, others: Sequence[Group], victim: Pod) -> Stranding | None:
    """Loose pods come first, and take from one domain after another just enough that it holds no copy."""
    waiting = [
        (other, pod) for other in others if not other.keys for pod, n in other.pods for _ in range(n * other.copies)
    ]
    for _, members in by_size(trial.pool, group, group.hosts):
        while waiting and _has_room(trial, group, members):
            other, pod = waiting.pop()
            trial.spoil(other, 0, pod, 1, members, victim)
    return None if _place(trial, group, group.hosts, range(group.copies)) else Stranding(trial.steps, group, None)


def _has_room(trial: Trial, group: Group, members: Sequence[str]) -> bool:
    mark = trial.mark()
    fits = _pack(trial, group, 0, members, 1)
    trial.undo(mark)
    return fits


def _intrude(trial: Trial, rival: Group, onto: Hosts, victim: Pod) -> None:
    """Puts as much of a rival as its own rules allow where it harms the victim."""
    if not rival.keys:
        members = sorted(onto & rival.hosts)
        for pod, number in rival.pods if members else ():
            trial.spoil(rival, 0, pod, number * rival.copies, members, victim)
        return
    copies = iter(range(rival.copies))
    copy = next(copies, None)
    for domain, members in _reaching(trial.pool, rival, onto):
        if copy is None:
            return
        if _intrude_copy(trial, rival, copy, domain, members, victim):
            copy = next(copies, None)


def _reaching(pool: Pool, rival: Group, onto: Hosts) -> Iterator[tuple[Domain, list[str]]]:
    """The rival's domains that touch `onto`, with those hosts first. A gang may come to each again."""
    touching = []
    for domain, members in pool.domains(rival.keys, rival.hosts).items():
        if not members.isdisjoint(onto):
            touching.append((domain, sorted(members, key=lambda host: (host not in onto, host))))
    for _ in range(rival.copies if rival.gang else 1):
        yield from touching


def _intrude_copy(trial: Trial, rival: Group, copy: int, domain: Domain, members: Sequence[str], victim: Pod) -> bool:
    if rival.gang:
        mark = trial.mark()
        if not (whole := _pack(trial, rival, copy, members, 1)):
            trial.undo(mark)
        return whole
    if not (first := _enter(trial, rival, copy, domain, members, victim)):
        return False
    for pod, number in rival.pods:
        trial.spoil(rival, copy, pod, number - (pod == first), members, victim)
    return True


def _enter(trial: Trial, group: Group, copy: int, domain: Domain, members: Sequence[str], victim: Pod) -> Pod | None:
    """Places the first pod of a copy in the domain, if it can go there, and returns it."""
    mark = trial.mark()
    if trial.claim(group, domain):
        for pod in [group.leader] if group.leader else sorted((pod for pod, _ in group.all_pods), key=_request):
            if not trial.pack(group, copy, pod, trial.spoil(group, copy, pod, 1, members, victim), members):
                return pod
    trial.undo(mark)
    return None


def _request(pod: Pod) -> tuple[float, ...]:
    return pod.request
