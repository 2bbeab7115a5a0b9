"""DisaggregatedSets for vLLM and SGLang, with what they need to serve."""

from collections.abc import Iterator, Sequence

from topoform.model.artifact import Artifact
from topoform.outputs.objects import Object, manifest, present, yaml_file
from topoform.outputs.plan import Plan
from topoform.outputs.serving.commands import launch
from topoform.outputs.serving.decide import ServingPlan, SetPlan
from topoform.outputs.serving.pod import channel_name, pod_template
from topoform.outputs.serving.router import rbac, routers, service
from topoform.outputs.serving.workload import RoleSpec

SET_FILE = "disaggregatedsets.yaml"


def files(entries: Sequence[ServingPlan], plan: Plan) -> Iterator[Artifact]:
    for entry in entries:
        contents = {
            SET_FILE: [_set(entry, one) for one in entry.sets],
            "routers.yaml": list(routers(entry)),
            "service.yaml": [service(entry.workload)],
            "rbac.yaml": list(rbac(entry.workload)),
            "computedomains.yaml": [
                _compute_domain(entry, one) for one in entry.sets if entry.option.transport.kind == "nvlink"
            ],
        }
        for name, objects in present(contents).items():
            yield yaml_file(f"serving/{entry.workload.name}/{name}", objects, resource=True)


def _set(entry: ServingPlan, one: SetPlan) -> Object:
    config = entry.workload.config
    policy = {"type": config.placement.policy or "ExclusiveSlice", "topology": entry.option.level.key}
    spec = {
        "slices": one.slices,
        "placementPolicy": policy if config.placement.mode == "native" else None,
        "roles": [_role(entry, one, role) for role in entry.workload.roles],
    }
    return manifest("disaggregatedset.x-k8s.io/v1", "DisaggregatedSet", one.name, config.namespace, spec=present(spec))


def _role(entry: ServingPlan, one: SetPlan, role: RoleSpec) -> Object:
    workload, rollout = entry.workload, entry.workload.config.rollout
    how = launch(workload, role, entry.option.transport.kind)
    templates = {
        "size": role.config.nodes,
        "restartPolicy": "RecreateGroupOnPodRestart",
        "leaderTemplate": pod_template(entry, one, role, how, headless=False) if how.worker_args else None,
        "workerTemplate": pod_template(entry, one, role, how, headless=bool(how.worker_args)),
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


def _compute_domain(entry: ServingPlan, one: SetPlan) -> Object:
    spec = {"numNodes": 0, "channel": {"resourceClaimTemplate": {"name": channel_name(one)}}}
    return manifest(
        "resource.nvidia.com/v1beta1", "ComputeDomain", one.name, entry.workload.config.namespace, spec=spec
    )
