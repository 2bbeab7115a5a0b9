"""The second pass: sets up the cluster for some workloads, and has the scheduler of each admit it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from topoform.kube.objects import ObjectIndex
from topoform.kube.pod_spec import DEFAULT_SCHEDULER
from topoform.scheduling import affinity, filters, pod_selectors
from topoform.scheduling.admission import Admission, Scheduler, SchedulingContext
from topoform.scheduling.cluster import KnownNodes, LabelReader, classify
from topoform.scheduling.daemons import DaemonSets
from topoform.scheduling.quota import Charge
from topoform.scheduling.resource_quotas import ResourceQuotas
from topoform.scheduling.running_rules import RunningRules
from topoform.scheduling.schedulers.default import DefaultScheduler
from topoform.scheduling.schedulers.kai import KaiScheduler
from topoform.scheduling.schedulers.kueue.annotations import ignored_annotations
from topoform.scheduling.schedulers.kueue.changes import endless_update, refused_or_missed
from topoform.scheduling.schedulers.kueue.scheduler import KueueScheduler
from topoform.scheduling.schedulers.volcano import VolcanoScheduler
from topoform.scheduling.shared_volumes import SharedVolumes
from topoform.scheduling.standing import Admitted
from topoform.workloads.model import Workload
from topoform.workloads.reasons import Reason, ReasonCode


class Admitter:
    def __init__(
        self, workloads: Sequence[Workload], replaced: Sequence[Workload], objects: ObjectIndex, known: KnownNodes
    ) -> None:
        """`replaced` are old revisions of some of the workloads, whose pods still run."""
        self._kueue = KueueScheduler(objects, workloads)
        self._schedulers: list[Scheduler] = [
            KaiScheduler(objects),
            VolcanoScheduler(objects, workloads),
            self._kueue,
            DefaultScheduler(),
        ]
        everyone = [*workloads, *replaced]
        readers = known.readers(key for workload in everyone for key in _label_keys(workload, known))
        for scheduler, own in self._by_scheduler([workload for workload in workloads if workload.is_sized]).items():
            readers |= scheduler.label_readers(own, known)
        running = RunningRules(known, objects)
        barred = {running.restriction(workload, each).barred for workload in everyone for each in workload.templates}
        for index, names in enumerate(filter(None, barred)):  # no class may mix barred nodes with others
            readers[f"barred {index}"] = _among(names)
        requests = [template.request for workload in everyone for template in workload.templates]
        self.daemons = DaemonSets(workloads, classify(known, readers, requests))
        nodes = filters.NodeFilter(self.daemons.state)
        rules = affinity.PodRules(workloads, replaced, objects, nodes, running)
        self.context = SchedulingContext(nodes.state, nodes, rules)
        self._quotas, self._volumes = ResourceQuotas(objects), SharedVolumes(workloads, self.context)

    def admit(self, workloads: Sequence[Workload]) -> list[Admitted]:
        """Admit each workload at its full size, and at the peak of an update."""
        peaks = {
            workload: workload.at_peak() for workload in workloads if workload.surging and not workload.on_each_node
        }
        found = self.at_their_size([*workloads, *peaks.values()])
        for daemon in (workload for workload in workloads if workload.surging and workload.on_each_node):
            found[peaks.setdefault(daemon, daemon.at_peak())] = self.daemons.admit_surge(daemon, self.context)
        return [Admitted(workload, found[workload], found[peaks.get(workload, workload)]) for workload in workloads]

    def at_their_size(self, workloads: Sequence[Workload]) -> dict[Workload, Admission]:
        found = {}
        for scheduler, own in self._by_scheduler(workloads).items():
            by_scheduler = scheduler.admit([workload for workload in own if not workload.on_each_node], self.context)
            for workload in own:
                admission = self.daemons.admit(workload) if workload.on_each_node else by_scheduler[workload]
                reasons = [
                    *_other_schedulers(workload, scheduler),
                    *self._volumes.conflicts(workload, admission.demands),
                ]
                reasons += ignored_annotations(workload, is_queued=scheduler is self._kueue)
                times = self.daemons.count_nodes(workload) if workload.on_each_node else 1
                in_namespace = self._quotas.admit(workload, admission.demands, times)
                found[workload] = admission + replace(in_namespace, reasons=(*in_namespace.reasons, *reasons))
        return found

    def quota_in_use(self) -> list[tuple[str, Charge]]:
        """Return what runs now takes of each quota, with the workload that takes it."""
        occupancy = self.context.state.known.occupancy
        return [*self._quotas.in_use(occupancy), *self._kueue.in_use(occupancy.reservations)]

    def about_change(self, old: Workload | None, new: Workload) -> list[Reason]:
        """Return what a scheduler makes of the update from `old`, and of any later one."""
        queued = self._by_scheduler([old, new] if old else [new])[self._kueue]
        reasons = list(refused_or_missed(old, new)) if old and queued == [old, new] else []
        return [*reasons, *endless_update(new)] if new in queued else reasons

    def _by_scheduler(self, workloads: Sequence[Workload]) -> dict[Scheduler, list[Workload]]:
        found: dict[Scheduler, list[Workload]] = {scheduler: [] for scheduler in self._schedulers}
        for workload in workloads:
            found[next(scheduler for scheduler in self._schedulers if scheduler.handles(workload))].append(workload)
        return found


def _among(names: frozenset[str]) -> LabelReader:
    return lambda name, node: "true" if name in names else None


def _label_keys(workload: Workload, known: KnownNodes) -> Iterator[str]:
    for level in (part.level for group in workload.groups for part in group.walk() if part.level):
        yield from (level.name, *known.wider_levels(level.name))  # a hint may try a wider level
    for template in workload.templates:
        yield from filters.label_keys(template)
        yield from pod_selectors.label_keys(template)


def _other_schedulers(workload: Workload, scheduler: Scheduler) -> Iterator[Reason]:
    for template in workload.templates:
        if (name := template.spec.get("schedulerName") or DEFAULT_SCHEDULER) != scheduler.scheduler_name:
            message, where = f"it depends on the scheduler {name}", (*template.location, "spec", "schedulerName")
            hint = "give all of its pods the default scheduler, KAI or Volcano; or check it by hand"
            yield Reason(ReasonCode.SCHEDULER_NOT_MODELLED, message, hint, where)
