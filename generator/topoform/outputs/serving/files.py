"""DisaggregatedSets, with what they need to serve."""

from collections.abc import Iterator, Sequence

from topoform.model.artifact import Artifact
from topoform.outputs.objects import Object, manifest, present, yaml_file
from topoform.outputs.plan import Plan
from topoform.outputs.serving.claims import claim_template, compute_domain
from topoform.outputs.serving.decide import ServingPlan, SetPlan
from topoform.outputs.serving.fence import fenced
from topoform.outputs.serving.pod import role_pods
from topoform.outputs.serving.router import rbac, routers, service
from topoform.outputs.serving.workload import RoleSpec

SET_FILE = "disaggregatedsets.yaml"


def files(entries: Sequence[ServingPlan], plan: Plan) -> Iterator[Artifact]:
    for entry in entries:
        workload, transport = entry.workload, entry.layout.transport
        contents = {SET_FILE: [_set(entry, planned) for planned in entry.sets]}
        if workload.config.router.enabled:
            contents["routers.yaml"] = list(routers(workload))
            contents["service.yaml"] = [service(workload)]
            contents["rbac.yaml"] = list(rbac(workload))
        if transport.kind == "nvlink":
            contents["computedomains.yaml"] = [compute_domain(workload, name) for name in workload.set_names]
        templates = [claim_template(workload, role, transport) for role in workload.roles]
        contents["resourceclaimtemplates.yaml"] = list(filter(None, templates))
        for name, objects in present(contents).items():
            yield yaml_file(f"serving/{workload.name}/{name}", objects, resource=True)


def _set(entry: ServingPlan, planned: SetPlan) -> Object:
    config = entry.workload.config
    policy = {"type": config.placement.policy or "ExclusiveSlice", "topology": entry.layout.level.key}
    spec = {
        "slices": planned.slices,
        "placementPolicy": policy if config.placement.mode == "native" else None,
        "roles": [_role(entry, planned, role) for role in entry.workload.roles],
    }
    return manifest(
        "disaggregatedset.x-k8s.io/v1", "DisaggregatedSet", planned.name, config.namespace, spec=present(spec)
    )


def _role(entry: ServingPlan, planned: SetPlan, role: RoleSpec) -> Object:
    workload, rollout = entry.workload, entry.workload.config.rollout
    pods = role_pods(workload, role, entry.layout.transport, entry.layout.level, planned.name)
    templates = {
        "size": role.config.nodes,
        "restartPolicy": "RecreateGroupOnPodRestart",
        "leaderTemplate": fenced(pods.serving, entry, planned) if pods.headless else None,
        "workerTemplate": fenced(pods.headless or pods.serving, entry, planned),
    }
    # Both numbers, always: left out, the controller surges by one, which a full domain cannot.
    numbers = {"maxSurge": rollout.max_surge, "maxUnavailable": rollout.max_unavailable}
    spec = {
        "replicas": role.config.replicas,
        "startupPolicy": "LeaderCreated",
        "rolloutStrategy": {"type": "RollingUpdate", "rollingUpdateConfiguration": numbers},
        "leaderWorkerTemplate": present(templates),
    }
    # On the role, since the set's own labels reach no LeaderWorkerSet.
    metadata = {"labels": {"kueue.x-k8s.io/queue-name": workload.queue}} if workload.queue else None
    return present({"name": role.name, "metadata": metadata, "spec": spec})
