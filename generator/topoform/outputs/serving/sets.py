"""The object that runs an entry's servers, and the workload that `check` would read from it."""

from collections.abc import Callable, Iterable

from topoform.formats.yaml_reader import Document
from topoform.kube.objects import Manifest, ObjectIndex
from topoform.outputs.objects import Object, manifest, present
from topoform.outputs.serving.claims import claim_template, compute_domain
from topoform.outputs.serving.entry import Entry, RoleSpec
from topoform.outputs.serving.pod import SET_LABEL, RolePods, role_pods
from topoform.outputs.serving.transport import Transport
from topoform.scheduling.labeling import Level
from topoform.workloads import core, lws
from topoform.workloads.model import PodGroup, Workload
from topoform.workloads.source import QUEUE_LABEL, WorkloadSource

Fencer = Callable[[Object], Object]
"""Returns a pod template with its fence."""

_READERS = {
    "DisaggregatedSet": lws.disaggregated_set,
    "LeaderWorkerSet": lws.leader_worker_set,
    "Deployment": core.deployment,
}
_DISCOVERY_SECONDS = 10  # for a router to find a new server, before an old one goes


def server_set(entry: Entry, transport: Transport, level: Level, name: str, slices: int, fenced: Fencer) -> Object:
    """Return a DisaggregatedSet, or for an aggregated entry a LeaderWorkerSet or a Deployment."""
    config, labels = entry.config, {QUEUE_LABEL: entry.queue} if entry.queue else None
    pods = [(role, role_pods(entry, role, transport, level, name)) for role in entry.roles]
    identity = (entry.kind, entry.object_name(name), config.namespace)
    if entry.kind == "Deployment":
        return manifest("apps/v1", *identity, labels=labels, spec=_deployment(entry, *pods[0], name, fenced))
    if entry.kind == "LeaderWorkerSet":
        exclusive = {"leaderworkerset.sigs.k8s.io/exclusive-topology": level.key} if entry.domain_per_group else None
        groups = _groups(*pods[0], fenced)
        return manifest("leaderworkerset.x-k8s.io/v1", *identity, labels=labels, annotations=exclusive, spec=groups)
    roles = []
    for role, own in pods:  # the queue's label is on each role, since the set's own labels reach no LeaderWorkerSet
        metadata = present({"labels": labels})
        roles.append(present({"name": role.name, "metadata": metadata, "spec": _groups(role, own, fenced)}))
    policy = {"type": config.placement.policy or "ExclusiveSlice", "topology": level.key}
    spec = {"slices": slices, "placementPolicy": policy if config.placement.mode == "native" else None, "roles": roles}
    return manifest("disaggregatedset.x-k8s.io/v1", *identity, spec=present(spec))


def one_slice(entry: Entry, transport: Transport, level: Level) -> Object:
    """Return the object for a single slice, with no fence."""
    return server_set(entry, transport, level, entry.set_names[0], 1, lambda template: template)


def roles_at_peak(entry: Entry, transport: Transport, level: Level) -> tuple[PodGroup, ...]:
    """Return the groups of each role in one slice, at the peak of an update, as their controller would make them."""
    name, rendered = entry.set_names[0], one_slice(entry, transport, level)
    claims = [compute_domain(entry, name), *(claim_template(entry, role, transport) for role in entry.roles)]
    groups = as_workload(rendered, filter(None, claims)).at_peak().groups
    return groups if entry.aggregated else groups[0].subgroups


def as_workload(rendered: Object, others: Iterable[Object] = ()) -> Workload:
    own, *beside = (Manifest(value, "", Document(None)) for value in (rendered, *others))
    return _READERS[rendered["kind"]](WorkloadSource(own, ObjectIndex(beside), revision=""))


def _groups(role: RoleSpec, pods: RolePods, fenced: Fencer) -> Object:
    """Return the spec of a LeaderWorkerSet, which is also that of a role in a DisaggregatedSet."""
    templates = {
        "size": role.config.nodes,
        "restartPolicy": "RecreateGroupOnPodRestart",
        "leaderTemplate": fenced(pods.serving) if pods.headless else None,
        "workerTemplate": fenced(pods.headless or pods.serving),
    }
    return {
        "replicas": role.config.replicas,
        "startupPolicy": "LeaderCreated",
        "rolloutStrategy": {"type": "RollingUpdate", "rollingUpdateConfiguration": _rollout(role)},
        "leaderWorkerTemplate": present(templates),
    }


def _deployment(entry: Entry, role: RoleSpec, pods: RolePods, name: str, fenced: Fencer) -> Object:
    return {
        "replicas": role.config.replicas,
        "selector": {"matchLabels": {SET_LABEL: name}},
        "strategy": {"type": "RollingUpdate", "rollingUpdate": _rollout(role)},
        "minReadySeconds": _DISCOVERY_SECONDS,
        "progressDeadlineSeconds": entry.progress_deadline,
        "template": fenced(pods.serving),
    }


def _rollout(role: RoleSpec) -> Object:
    """Return both numbers, always. Left out, the controller surges, for which a full domain has no room."""
    return {"maxSurge": role.rollout.max_surge, "maxUnavailable": role.rollout.max_unavailable}
