"""Turns a workload's units into groups of pods on the cluster's nodes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from topoform.placement.groups import Group, Pod
from topoform.placement.pool import Hosts
from topoform.review.check.admission import Charge, admit
from topoform.review.check.annotations import PREFIX, read_request
from topoform.review.check.hosts import HostFinder, selected_keys
from topoform.review.check.queues import Queues
from topoform.review.check.rollouts import QUEUE_LABEL
from topoform.review.check.workload import Counted, Remark, Template, Unit, Workload


@dataclass(frozen=True, eq=False)
class Bound:
    workload: Workload
    direct: Sequence[Group]
    """Those that go straight to the scheduler."""
    charges: Sequence[Charge]
    """Those that go through a queue."""

    @cached_property
    def groups(self) -> list[Group]:
        return [*self.direct, *(charge.group for charge in self.charges)]


def named_keys(workload: Workload) -> Iterator[str]:
    """The labels by which it keeps pods together."""
    for unit in workload.units:
        levels = [unit.level, unit.subgroups.level if unit.subgroups else None]
        for template, number in unit.all_pods():
            levels += read_request(Workload(workload.manifest), template, number or 1).levels()
        yield from (level.name for level in levels if level)


def used_keys(workload: Workload) -> Iterator[str]:
    yield from named_keys(workload)
    for template in workload.templates():
        yield from selected_keys(template)


def bind(workload: Workload, finder: HostFinder, queues: Queues) -> Bound:
    """Adds to the workload's refusals and doubts. Pods that have no node at all are left out."""
    direct: list[Group] = []
    charges: list[Charge] = []
    for unit in workload.units:
        named = unit.queue or queues.default_for(workload.manifest.namespace)
        queue = queues.find(workload, named) if named else None
        if named and (unit.level or unit.subgroups):
            message = "the LocalQueue named default takes it, and Kueue picks nodes with no regard to its affinity"
            workload.doubts.append(Remark(message, "give that queue another name"))
        elif named and queue and queue.flavors:
            charges += admit(workload, unit, queue, named, finder)
            continue
        elif not named:
            _note_unread_annotations(workload, unit)
        direct += _by_affinity(workload, unit, finder, unknown_queue=bool(named and not queue))
    return Bound(workload, direct, charges)


def _note_unread_annotations(workload: Workload, unit: Unit) -> None:
    for template, _ in unit.all_pods():
        for name in template.annotations:
            if name.startswith(PREFIX) and name.endswith("-topology"):
                message = "it asks Kueue for a topology and names no queue, so nothing may keep its pods together"
                key = (*template.key, "metadata", "annotations", name)
                workload.doubts.append(Remark(message, f"add the label {QUEUE_LABEL}", key))


def _by_affinity(workload: Workload, unit: Unit, finder: HostFinder, unknown_queue: bool) -> list[Group]:
    owner = str(workload.manifest)
    outer = (unit.level.name,) if unit.level and finder.has_level(workload, unit.level) else ()
    level = unit.subgroups.level if unit.subgroups else None
    inner = (level.name,) if level and finder.has_level(workload, level) else ()

    def allowed(template: Template) -> Hosts:
        return (
            finder.selected(template.spec) if unknown_queue else finder.allowed(template)
        )  # a flavor adds tolerations

    def pods(counted: Sequence[Counted], keys: Sequence[str]) -> tuple[tuple[Pod, int], ...]:
        found: dict[Pod, int] = {}
        for template, number in counted:
            hosts = finder.labelled(allowed(template), keys)
            if number and (pod := finder.pod(workload, template, hosts)):
                found[pod] = found.get(pod, 0) + number
        return tuple(found.items())

    parts = []
    badge = f"subgroups in {workload.manifest.namespace}"
    for counted, each in unit.subgroups.copies if unit.subgroups else ():
        if each and (members := pods(counted, (*outer, *inner))):
            copies = each if outer else each * unit.copies
            parts.append(
                Group(
                    owner=owner,
                    pods=members,
                    copies=copies,
                    keys=inner,
                    badges=(badge, *(() if outer else unit.badges)),
                    repels=badge,
                )
            )
    loose = pods(unit.pods, outer)
    leader = None
    if unit.leader:
        keys = outer if loose else (*outer, *inner)  # outside the loose pods, it is in the first subgroup
        leader = finder.pod(workload, unit.leader, finder.labelled(allowed(unit.leader), keys))
    inside = tuple(parts) if outer else ()
    whole = Group(
        owner=owner,
        pods=loose,
        parts=inside,
        copies=unit.copies,
        keys=outer,
        leader=leader,
        badges=unit.badges,
        repels=unit.repels,
    )
    return [*([whole] if loose or inside else []), *(() if outer else parts)]
