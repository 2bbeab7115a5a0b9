"""What was decided for a serving entry: its sets, where each may run, and what its pods ask for."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from topoform.kube.quantity import MILLI
from topoform.kube.resources import is_resource
from topoform.model.finding import Finding
from topoform.outputs.exports import Need, PodDemand
from topoform.outputs.serving.claims import claimed_devices
from topoform.outputs.serving.entry import Entry
from topoform.outputs.serving.layout import EntryAtLevel
from topoform.outputs.serving.rollout import Gap, gap
from topoform.scheduling.domains.reservations import Reservation


@dataclass(frozen=True)
class SetPlan:
    """A SetPlan is one object that runs servers, with the domains that its fence or pin allows."""

    name: str
    slices: int
    domains: Sequence[str]
    reservations: Sequence[Reservation]
    layout: EntryAtLevel
    """The entry as this set runs it, which is with a default surge if it has room for one."""

    @property
    def label(self) -> str:
        return f"topoform/serving.{self.name}"

    @property
    def nodes(self) -> list[str]:
        return [name for reservation in self.reservations for name in reservation.nodes]

    def needs(self) -> Iterator[Need]:
        workload, candidate, nodes = self.layout.workload, self.layout.candidate, self.nodes
        # By group, the pod sets count all slices already.
        copies = 1 if workload.by_group or workload.set_per_slice else candidate.workload.slices
        for role, pods in zip(workload.roles, candidate.pod_sets, strict=True):
            requested = {name: amount for name, amount in pods.template.request.items() if is_resource(name)}
            for device_class, number in claimed_devices(role, self.layout.transport).items():
                if mapped := workload.device_classes.get(device_class):
                    requested[mapped] = requested.get(mapped, 0) + number * MILLI
            amounts = {name: Fraction(amount * pods.count * copies, MILLI) for name, amount in requested.items()}
            yield Need(amounts, [name for name in nodes if name in pods.hosts] if pods.count else ())


@dataclass(frozen=True)
class ServingPlan:
    workload: Entry
    layout: EntryAtLevel
    sets: Sequence[SetPlan]
    findings: Sequence[Finding]
    avoid: Mapping[str, str]
    """The selector of the nodes that its pods must keep off."""

    @property
    def reservations(self) -> list[Reservation]:
        return [reservation for planned in self.sets for reservation in planned.reservations]

    @property
    def kept(self) -> list[str]:
        """The Nodes that Kueue must leave to it."""
        return [name for planned in self.sets for name in planned.nodes] if self.layout.candidate.workload.keeps else []

    def marks(self) -> dict[str, dict[str, str]]:
        """Return the fence labels to deliver: for each key, the value of each Node."""
        if self.workload.fence != "label":
            return {}
        return {planned.label: dict.fromkeys(planned.nodes, "true") for planned in self.sets}

    def demand(self) -> PodDemand:
        """Return what the entry's pods ask for at their peak, for the quota."""
        needs = [need for planned in self.sets for need in planned.needs()]
        return PodDemand(self.workload.name, self.workload.config.namespace, self.workload.queue, needs, self.kept)

    def gap(self, replicas_before: Mapping[str, int] | None = None, new_routers: bool = False) -> Gap:
        """Return the gap behind the entry's Service, for which one working set is enough."""
        gaps = [gap(planned.layout.workload, replicas_before, new_routers) for planned in self.sets]
        if self.workload.aggregated or not any(gaps):
            return min(gaps)
        return max(min(gaps), Gap.SECONDS)  # the Service is slow to pass over the router of a slice that has stopped
