"""Assembles the serving output, with what it tells the other outputs and what `pin` writes down."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from topoform.model import labels
from topoform.model.codes import Code
from topoform.model.errors import Key
from topoform.model.finding import Finding
from topoform.outputs.base import Output
from topoform.outputs.exports import Area, NodeLabel, Overruled
from topoform.outputs.kueue.decide import MEMBER
from topoform.outputs.plan import Plan
from topoform.outputs.serving.decide import decide
from topoform.outputs.serving.files import files
from topoform.outputs.serving.plan import ServingPlan
from topoform.outputs.serving.readme import readme
from topoform.outputs.serving.review import Summaries, review, summarize
from topoform.outputs.serving.router import router_image
from topoform.outputs.serving.rules.engines import is_version_assumed
from topoform.outputs.serving.settings import Serving
from topoform.outputs.serving.site import sharing_findings


def _exports(entries: Sequence[ServingPlan], plan: Plan) -> Iterator[object]:
    if any(entry.workload.uses_dra for entry in entries):  # such nodes offer no GPU as a resource
        yield from (Overruled(found) for found in plan.topology.findings if found.code == Code.NO_GPUS_ON_OFFER)
    for entry in entries:
        for key, by_node in entry.marks().items():
            yield NodeLabel(key, by_node)
        yield entry.demand()
        if entry.kept and plan.labeling.delivered:
            yield NodeLabel(MEMBER, dict.fromkeys(entry.kept, ""))
        for planned in entry.sets:
            names = [name for reservation in planned.reservations if reservation.holds for name in reservation.nodes]
            seen = [name for name in names if name not in plan.topology.promised]
            yield Area(planned.name, [entry.layout.candidate.nodes[name] for name in seen])


def _findings(entries: Sequence[ServingPlan], plan: Plan) -> Iterator[Finding]:
    yield from sharing_findings(plan)
    for entry in entries:
        yield from entry.findings


def _pins(entries: Sequence[ServingPlan]) -> Iterator[tuple[Key, Any]]:
    for entry in entries:
        for key, value in _choices(entry, alone=len(entries) == 1):
            yield entry.workload.key(*key), value


def _choices(entry: ServingPlan, alone: bool) -> Iterator[tuple[tuple[str, ...], Any]]:
    workload, config, transport = entry.workload, entry.workload.config, entry.layout.transport
    if is_version_assumed(workload):
        yield ("version",), workload.version
    if config.router.enabled and not config.router.image:
        yield ("router", "image"), router_image(workload)
    if config.placement.level == "auto" and entry.layout.level.key != labels.HOSTNAME:
        yield ("placement", "level"), entry.layout.level.name
    # A native label fence can follow the racks without touching the template, unless another entry could take them.
    follows = workload.fence == "label" and alone and not workload.set_per_slice and not entry.kept
    domains = [domain for planned in entry.sets for domain in planned.domains]
    if not follows and workload.fence != "none" and len(domains) > len(config.placement.domains):
        yield ("placement", "domains"), domains
    if config.transport == "auto":  # writing tcp itself would silence its warning
        fell_back = transport.kind == "tcp" and workload.kind != "Deployment"
        yield ("transport",), "tcp-fallback" if fell_back else transport.kind
    if transport.kind == "rdma" and transport.resource and not config.rdma_resource:
        yield ("rdmaResource",), transport.resource
    if transport.networks and not config.networks:
        yield ("networks",), list(transport.networks)
    for role in workload.roles:
        if transport.resource and not role.config.rdma_devices and transport.resource not in role.requested():
            yield (role.name, "rdmaDevices"), transport.devices[role.name]


OUTPUT: Output[Mapping[str, Serving], Sequence[ServingPlan], Summaries] = Output(
    decide=decide,
    files=files,
    exports=_exports,
    findings=_findings,
    pins=_pins,
    readme=readme,
    summarize=summarize,
    summary_type=Summaries,
    review=review,
)
