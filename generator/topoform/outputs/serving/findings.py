"""What a person should know of an entry that has been placed."""

from collections import defaultdict
from collections.abc import Iterator

from topoform.kube import pod_spec
from topoform.model.codes import Code
from topoform.model.finding import Finding, about
from topoform.model.hostlist import brief
from topoform.outputs.kueue.decide import MEMBER
from topoform.outputs.serving.claims import claimed_devices, is_paired
from topoform.outputs.serving.entry import Entry
from topoform.outputs.serving.layout import EntryAtLevel
from topoform.outputs.serving.shortfall import lost_domains
from topoform.outputs.serving.site import Site
from topoform.outputs.serving.transport import name_the_resource
from topoform.outputs.serving.weights import weights_findings
from topoform.scheduling.domains.reservations import Reservation
from topoform.scheduling.domains.reserve import Allocation


def allocation_findings(layout: EntryAtLevel, allocation: Allocation) -> Iterator[Finding]:
    yield from _transport(layout)
    yield from _unmodelled(layout)
    yield from _set_aside(layout, allocation)
    for role, hosts in zip(layout.workload.roles, layout.gpus.hosts, strict=True):
        yield from weights_findings(layout.workload, role, hosts)
    if allocation.fits:
        yield from _domains(layout, allocation)
    for reservation in allocation.reservations:
        if reservation.holds:
            yield from _out_of_service(layout, reservation)


def queue_findings(workload: Entry, site: Site) -> Iterator[Finding]:
    """Report a queue whose nodes carry our labels by name. A `label` fence is reported with the labels themselves."""
    if not site.kueue or workload.queue not in site.queues or workload.fence == "label" or not site.loses_labels:
        return
    if MEMBER in site.kueue.selector or any(map(site.labeling.is_ours, site.kueue.levels)):
        message = (
            f"{workload.name} runs in a queue that needs our labels, so a replaced Node gets no pod until a commit"
        )
        hint = "set nodeLabels.delivery: policy; or give kueue the platform's labels as `levels` and `flavorLabels`"
        yield Finding(Code.LABELLED_BY_NAME, message, hint=hint)


def _transport(layout: EntryAtLevel) -> Iterator[Finding]:
    workload, transport = layout.workload, layout.transport
    if transport.kind == "tcp" and workload.config.transport != "tcp" and workload.kind != "Deployment":
        message = "NO RDMA. The KV cache will go over TCP, which can be 100 times slower to the first token"
        if workload.aggregated:
            message = "NO RDMA. The pods of a group will talk over TCP, which slows every token"
        cure = name_the_resource(transport.other_devices) or "give the nodes an RDMA resource"
        hint = f"{cure} and set `transport: auto`; to accept TCP, write `transport: tcp`"
        yield Finding(Code.TCP_FALLBACK, f"{workload.name}: {message}", hint=hint)
    classes = {name for role in workload.roles for name in claimed_devices(role, transport)}
    if workload.queue and (unmapped := sorted(classes.difference(workload.device_classes))):
        message = f"{workload.name}: Kueue admits a DRA claim only if its configuration maps the device class"
        hint = f"map {' and '.join(unmapped)} in deviceClassMappings, and give the queue a quota of the mapped name"
        yield Finding(Code.KUEUE_DRA, message, hint=hint)


def _unmodelled(layout: EntryAtLevel) -> Iterator[Finding]:
    workload, transport = layout.workload, layout.transport
    parts = [f"the NICs of the class {transport.device_class}"] if transport.device_class else []
    for role, pods in zip(workload.roles, layout.pods, strict=True):
        spec = pods.serving["spec"]
        parts += pod_spec.depends_on_other_objects(spec)
        ours = pods.ours["spec"]["resourceClaims"]
        parts += [f"the claim {claim['name']}" for claim in spec.get("resourceClaims", ()) if claim not in ours]
        if is_paired(workload, role, transport):
            parts.append("whether each GPU has a NIC on its PCIe root")
    if parts:
        message = f"{workload.name}: the proof of fit does not cover {'; '.join(dict.fromkeys(parts))}"
        yield Finding(Code.NOT_PROVED, message, hint="make sure that none of it keeps a pod off the slices' nodes")


def _set_aside(layout: EntryAtLevel, allocation: Allocation) -> Iterator[Finding]:
    workload = layout.workload
    by_reason = defaultdict(list)
    for node, reason in layout.unsuitable_in(
        [name for found in allocation.reservations for name in found.domains]
    ).values():
        by_reason[reason].append(node.name)
    for reason, names in by_reason.items():
        message = f"{workload.name} keeps off {{}}, with {reason}"
        if workload.fence == "label":
            yield from about(Code.GPUS_SET_ASIDE, names, message, "note")
        else:
            hint = "its pods name them, and restart when they change; leave them out with a nodeSelector"
            yield from about(Code.GPUS_SET_ASIDE, names, message, hint=hint)


def _domains(layout: EntryAtLevel, allocation: Allocation) -> Iterator[Finding]:
    candidate, workload = layout.candidate, layout.workload
    if lost := lost_domains(allocation):
        beside = " beside the other entries" if set(lost).intersection(candidate.domains_holding_a_slice()) else ""
        message = f"{workload.name}: {brief(lost)} can hold no slice{beside}, and gets no new pod"
        code = Code.DOMAIN_LOST if workload.fence == "label" else Code.DOMAIN_GONE  # a template goes on naming it
        yield Finding(code, message, hint="if that is for good, take it out of placement.domains")
    small = [reservation.domain for reservation in allocation.reservations if not reservation.holds]
    if small and workload.fence == "none":
        message = f"{workload.name}: with `fence: none`, a slice can get stuck in {brief(small)}"
        yield Finding(Code.UNFENCED, message, hint="remove `fence`, or use `fence: inline`")
    if any(reservation.holds and not reservation.absorbs(1) for reservation in allocation.reservations):
        # It names no domain, or every new rack would make it a new finding.
        message = f"{workload.name}: a slice can run where it has no node to spare, so one failure leaves a pod no room"
        hint = "make the slice smaller, or add a node; the cluster's README shows the failures that each domain absorbs"
        yield Finding(Code.NO_SPARE_NODE, message, hint=hint)


def _out_of_service(layout: EntryAtLevel, reservation: Reservation) -> Iterator[Finding]:
    nodes = layout.candidate.nodes
    out = set(reservation.nodes).difference(reservation.in_service())
    if out and not layout.candidate.fits(reservation.in_service(), reservation.worst_load()):
        states = {"absent" if nodes[name].absent else "cordoned or unready" for name in out}
        where = f"{layout.workload.name}: {reservation.domain or 'the cluster'}"
        message = f"{where} holds no slice without the {' or '.join(sorted(states))} {{}}"
        yield from about(Code.ABSENT_CAPACITY, [nodes[name].name for name in out], message)
