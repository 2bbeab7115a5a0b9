"""The files of each entry, with the fence that keeps its pods on the nodes that the proof counted."""

from collections.abc import Iterator, Sequence
from functools import partial

from topoform.kube.selectors import REQUIRED, required_terms
from topoform.model import labels
from topoform.model.artifact import Artifact
from topoform.outputs.objects import Object, present, yaml_file
from topoform.outputs.plan import Plan
from topoform.outputs.serving.claims import claim_template, compute_domain
from topoform.outputs.serving.engines import revision
from topoform.outputs.serving.plan import ServingPlan, SetPlan
from topoform.outputs.serving.router import rbac, routers, service
from topoform.outputs.serving.sets import server_set

SET_FILES = {
    "DisaggregatedSet": "disaggregatedsets.yaml",
    "LeaderWorkerSet": "leaderworkersets.yaml",
    "Deployment": "deployments.yaml",
}


def files(entries: Sequence[ServingPlan], plan: Plan) -> Iterator[Artifact]:
    for entry in entries:
        workload, transport = entry.workload, entry.layout.transport
        contents = {SET_FILES[workload.kind]: [_set(entry, planned) for planned in entry.sets]}
        if workload.config.router.enabled:
            contents["routers.yaml"] = list(routers(workload, revision(workload, transport.kind)))
            contents["service.yaml"] = [service(workload)]
            contents["rbac.yaml"] = list(rbac(workload))
        if transport.kind == "nvlink":
            contents["computedomains.yaml"] = [compute_domain(workload, name) for name in workload.set_names]
        templates = [claim_template(workload, role, transport) for role in workload.roles]
        contents["resourceclaimtemplates.yaml"] = list(filter(None, templates))
        for name, objects in present(contents).items():
            yield yaml_file(f"serving/{workload.name}/{name}", objects, resource=True)


def _set(entry: ServingPlan, planned: SetPlan) -> Object:
    fence = partial(_fenced, entry=entry, planned=planned)
    layout = planned.layout
    return server_set(layout.workload, layout.transport, layout.level, planned.name, planned.slices, fence)


def _fenced(template: Object, entry: ServingPlan, planned: SetPlan) -> Object:
    """Return the template with its fence, which comes after the user's patches so that none can lift it."""
    spec = dict(template["spec"])
    spec["nodeSelector"] = spec.get("nodeSelector", {}) | _selector(entry, planned)
    if alternatives := _alternatives(entry, planned):
        terms = []
        for term in required_terms(spec) or [{}]:
            given = term.get("matchExpressions") or []
            terms += [{**term, "matchExpressions": [*given, *ours]} for ours in alternatives]
        affinity = spec.get("affinity", {})
        node_affinity = affinity.get("nodeAffinity", {}) | {REQUIRED: {"nodeSelectorTerms": terms}}
        spec["affinity"] = affinity | {"nodeAffinity": node_affinity}
    return template | {"spec": present(spec)}


def _selector(entry: ServingPlan, planned: SetPlan) -> dict[str, str]:
    if entry.workload.fence == "label":
        return {planned.label: "true"}
    if entry.workload.fence == "none" or (planned.domains and not entry.workload.set_per_slice):
        return {}
    # In a shortfall with no domain left, the pods wait for a label that no Node has.
    return {entry.layout.level.key: planned.domains[0]} if planned.domains else {planned.label: "true"}


def _alternatives(entry: ServingPlan, planned: SetPlan) -> list[list[Object]]:
    """Return the requirements of each term of the fence's node affinity."""
    workload = entry.workload
    if workload.fence == "label":  # the label is only on nodes that the proof counted
        return []
    fence: list[Object] = []
    if workload.fence == "inline" and planned.domains and not workload.set_per_slice:
        fence.append({"key": entry.layout.level.key, "operator": "In", "values": planned.domains})
    if unsuitable := entry.layout.unsuitable_in(planned.domains):
        hostnames = sorted(node.label(labels.HOSTNAME) or name for name, (node, _) in unsuitable.items())
        fence.append({"key": labels.HOSTNAME, "operator": "NotIn", "values": hostnames})
    # A node is ours to use if it fails any one key of the selector to avoid.
    avoiding = [{"key": key, "operator": "NotIn", "values": [value]} for key, value in sorted(entry.avoid.items())]
    return [[*fence, requirement] for requirement in avoiding] or ([fence] if fence else [])
