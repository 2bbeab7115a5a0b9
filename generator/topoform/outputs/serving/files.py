"""DisaggregatedSets for vLLM and SGLang, with what they need to serve."""

from collections.abc import Iterator, Sequence

from topoform.model.artifact import Artifact
from topoform.outputs.objects import Object, manifest, present, yaml_file
from topoform.outputs.plan import Plan
from topoform.outputs.serving.decide import ServingPlan, SetPlan
from topoform.outputs.serving.engines import engine_of
from topoform.outputs.serving.pod import channel_name, pod_template
from topoform.outputs.serving.router import rbac, routers, service
from topoform.outputs.serving.workload import RoleSpec

SET_FILE = "disaggregatedsets.yaml"


def files(entries: Sequence[ServingPlan], plan: Plan) -> Iterator[Artifact]:
    for entry in entries:
        contents = {
            SET_FILE: [_set(entry, planned) for planned in entry.sets],
            "routers.yaml": list(routers(entry)),
            "service.yaml": [service(entry.workload)],
            "rbac.yaml": list(rbac(entry.workload)),
            "computedomains.yaml": [
                _compute_domain(entry, planned) for planned in entry.sets if entry.layout.transport.kind == "nvlink"
            ],
        }
        for name, objects in present(contents).items():
            yield yaml_file(f"serving/{entry.workload.name}/{name}", objects, resource=True)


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
    how = engine_of(workload).launch(workload, role, entry.layout.transport.kind)
    templates = {
        "size": role.config.nodes,
        "restartPolicy": "RecreateGroupOnPodRestart",
        "leaderTemplate": pod_template(entry, planned, role, how, headless=False) if how.worker_args else None,
        "workerTemplate": pod_template(entry, planned, role, how, headless=bool(how.worker_args)),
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


def _compute_domain(entry: ServingPlan, planned: SetPlan) -> Object:
    spec = {"numNodes": 0, "channel": {"resourceClaimTemplate": {"name": channel_name(planned)}}}
    return manifest(
        "resource.nvidia.com/v1beta1", "ComputeDomain", planned.name, entry.workload.config.namespace, spec=spec
    )
