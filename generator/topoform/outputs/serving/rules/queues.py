"""What would keep an entry's pods from running under Kueue, or let Kueue's jobs take their room."""

from collections.abc import Iterator, Sequence

from topoform.kube.resources import by_capacity, is_one_a_node
from topoform.model.errors import Problem
from topoform.model.hostlist import brief
from topoform.outputs.kueue.decide import MEMBER
from topoform.outputs.kueue.settings import WaitForPodsReady, release
from topoform.outputs.serving.claims import claimed_devices
from topoform.outputs.serving.layout import EntryAtLevel
from topoform.outputs.serving.patches import container
from topoform.outputs.serving.sets import as_workload, one_slice
from topoform.outputs.serving.site import Site
from topoform.scheduling.cluster import allocatable
from topoform.scheduling.domains.fit import HostedPods
from topoform.scheduling.domains.reservations import Reservation
from topoform.scheduling.schedulers.kueue.changes import endless_update

_USUAL_WAIT = WaitForPodsReady(timeout="30m")  # Kueue's default since 0.19


def queue_problems(layout: EntryAtLevel, reservations: Sequence[Reservation], site: Site) -> list[Problem]:
    if not layout.workload.queue:
        return []
    found = [
        *_endless_update(layout),
        *_evictions(layout, site),
        *_unmapped_claims(layout, site),
        *_shared_ports(layout, reservations),
    ]
    return list({problem.message: problem for problem in found}.values())


def sharing_problems(reservations: Sequence[Reservation], site: Site) -> Iterator[Problem]:
    """We keep Kueue off the nodes of entries that run outside it, by withholding the label that its flavors select."""
    queued = site.queued.nodes
    kept = [found for found in reservations if found.candidate.workload.keeps and queued.keys() & found.nodes]
    if not site.kueue or not kept:
        return
    if not (site.labeling.delivered and MEMBER in site.kueue.selector):
        for name, reservation in {found.candidate.workload.name: found for found in reversed(kept)}.items():
            shared = brief(queued[node].name for node in reservation.nodes if node in queued)
            message = f"{name} runs outside Kueue, whose jobs could take the room that it needs on {shared}"
            hint = (
                "set `placement: {mode: kueue}`; or give it and Kueue each their own nodeSelector; "
                f"or add `nodeLabels: {{}}` and let the flavor select {MEMBER}"
            )
            yield Problem(message, hint, ("serving", name))
    elif queued.keys() <= {name for found in kept for name in found.nodes}:
        for reservation in kept:
            if reservation.absorbs(2):
                name = reservation.candidate.workload.name
                message = f"{name} runs outside Kueue and keeps whole domains from it, which leaves Kueue no node"
                hint = "set `placement: {mode: kueue}`; or give it and Kueue each their own nodeSelector"
                yield Problem(message, hint, ("serving", name))
                return


def _endless_update(layout: EntryAtLevel) -> Iterator[Problem]:
    workload = layout.workload
    for reason in endless_update(as_workload(one_slice(workload, layout.transport, layout.level))):
        yield Problem(f"{workload.name}: {reason.message}", reason.hint, workload.key("rollout"))


def _evictions(layout: EntryAtLevel, site: Site) -> Iterator[Problem]:
    """Kueue evicts a group that is not ready in time, and the next try takes just as long."""
    workload, kueue = layout.workload, site.kueue.config if site.kueue else None
    wait = workload.config.placement.wait_for_pods_ready or (kueue and kueue.wait_for_pods_ready)
    if not wait and kueue and release(kueue.chart_version) < (0, 19):
        return
    wait = wait or _USUAL_WAIT
    for pods in layout.pods:
        probe = container(pods.serving, workload.config.engine).get("startupProbe") or {}
        seconds = probe.get("initialDelaySeconds", 0) + probe.get("failureThreshold", 3) * probe.get(
            "periodSeconds", 10
        )
        if seconds > wait.seconds:
            message = f"{workload.name} may take {seconds} seconds to start, and Kueue evicts it after {wait.timeout}"
            hint = (
                "raise waitForPodsReady.timeout in Kueue's configuration, "
                f"and repeat it here as {'kueue' if kueue else 'placement'}.waitForPodsReady.timeout"
            )
            yield Problem(message, hint, workload.key("startupSeconds"))


def _unmapped_claims(layout: EntryAtLevel, site: Site) -> Iterator[Problem]:
    workload = layout.workload
    for role in workload.roles if workload.queue in site.queues else ():
        for name in claimed_devices(role, layout.transport):
            if name not in workload.device_classes:
                message = f"{workload.name} claims devices of the class {name}, for which its queue has no quota"
                hint = (
                    "map the class to a name in Kueue's deviceClassMappings, "
                    f"and repeat that here as `kueue.deviceClasses: {{{name}: NAME}}`; or choose another transport"
                )
                yield Problem(message, hint, workload.key("transport"))


def _shared_ports(layout: EntryAtLevel, reservations: Sequence[Reservation]) -> Iterator[Problem]:
    """Kueue does not count host ports. It sends a second pod to a node, and the scheduler leaves that one Pending."""
    workload = layout.workload
    for pods in layout.candidate.pod_sets:
        ports = [name for name in pods.template.request if is_one_a_node(name)]
        for reservation in reservations if ports and pods.count else ():
            for other, slices in (*reservation.worst_load(), *layout.candidate.background):
                shared = [name for name in ports if name in other.template.request]
                if shared and other.count * slices > (other is pods) and _fit_together(pods, other, reservation):
                    message = (
                        f"Kueue can put two pods on one node, and one of {workload.name} then stays Pending: "
                        f"both need the {shared[0]}"
                    )
                    hint = (
                        "give each role all of a node's GPUs; or use `mode: native`, or a transport with no host port"
                    )
                    yield Problem(message, hint, workload.key("placement"))
                    return


def _fit_together(first: HostedPods, second: HostedPods, reservation: Reservation) -> bool:
    """Return whether a node has room for both pods, in the resources that Kueue counts."""
    ours, theirs = first.template.request, second.template.request
    counted = [name for name in {*ours, *theirs} if not is_one_a_node(name)]
    nodes = [first.hosts[name] for name in reservation.nodes if name in first.hosts and name in second.hosts]
    for node, *_ in by_capacity(nodes):
        if all(ours.get(name, 0) + theirs.get(name, 0) <= allocatable(node, name) for name in counted):
            return True
    return False
