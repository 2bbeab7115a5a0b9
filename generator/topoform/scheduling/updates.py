"""The moments of an update at which a workload needs most room, where its old pods differ from its new ones.

A rolling update that is stuck has some new replicas running, one more that waits, and as many old ones as its
controller must keep. Old pods that are like the new ones need none of this: the peak says it all.
"""

from collections.abc import Sequence
from dataclasses import replace

from topoform.placement.demand import Demand, total_load
from topoform.placement.nodes import holds
from topoform.scheduling.admission import SchedulingContext
from topoform.scheduling.schedulers.default import admit_groups
from topoform.workloads.model import PodGroup, RollingUpdate, Workload


class Update:
    """The change from the pods of `old` to those of `new`."""

    def __init__(self, old: Workload, new: Workload, context: SchedulingContext) -> None:
        self._old, self._new, self._context = old, new, context
        self._rolling = {part.name: part for group in new.groups for part in group.walk() if part.rollout}
        self.steps = max((group.replicas for group in self._rolling.values()), default=0)
        """The number of times that a new replica must find room."""

    def changes_pods(self) -> bool:
        old, new = (total_load(self._demands(workload)).keys() for workload in (self._old, self._new))
        return bool(self.steps) and old != new

    def frees_room(self) -> bool:
        """Return whether an old pod takes some room that no new one does, and so holds it until it is replaced."""
        old, new = (total_load(self._demands(workload)) for workload in (self._old, self._new))
        return not all(
            any(after.hosts >= pod.hosts and holds(after.request, pod.request) for after in new) for pod in old
        )

    def new_replicas(self, step: int) -> Workload:
        """Return the workload with the replicas that run after `step` steps, and the one that is next."""
        return self._new.resized(lambda group, rollout: min(step + 1, group.replicas))

    def old_pods(self, step: int) -> Sequence[Demand]:
        return self._demands(self.old_replicas(step))

    def old_replicas(self, step: int) -> Workload:
        """Return the old workload with the replicas that must still run after `step` steps."""

        def still_there(old: PodGroup, _: RollingUpdate | None) -> int:
            if not (new := self._rolling.get(old.name)) or not new.rollout:
                return 0
            kept = new.replicas + new.rollout.surge - max(new.rollout.unavailable, 1) - min(step, new.replicas)
            return max(min(kept, old.replicas), 0)

        groups = []
        for group in self._old.groups:
            if group.rollout or not group.subgroups:  # the last revision may have had no rolling update
                groups.append(replace(group, replicas=still_there(group, None)))
            else:  # the old and new pods of a slice share its domain
                groups.append(replace(group.resized(still_there), labels=(), avoids=None))
        return replace(self._old, groups=tuple(groups))

    def _demands(self, workload: Workload) -> Sequence[Demand]:
        is_queued = any(part.queue for group in workload.groups for part in group.walk())
        return admit_groups(workload, workload.groups, self._context, past_any_taint=is_queued).demands
