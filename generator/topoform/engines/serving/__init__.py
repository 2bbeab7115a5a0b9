"""DisaggregatedSets for vLLM and SGLang, with what they need to serve."""

from collections.abc import Iterator, Mapping

from topoform.engines.objects import Object, manifest, present, yaml_file
from topoform.engines.serving.commands import launch
from topoform.engines.serving.pod import channel_name, pod_template
from topoform.engines.serving.router import rbac, routers, service
from topoform.model.artifact import Artifact
from topoform.plan import Plan
from topoform.plan.serving import ServingPlan, SetPlan
from topoform.plan.serving.workload import RoleSpec

SET_FILE = "disaggregatedsets.yaml"


def render(plan: Plan) -> Iterator[Artifact]:
    avoid = plan.config.slinky.node_selector if plan.config.slinky else {}
    for entry in plan.serving:
        files = {
            SET_FILE: [_set(entry, one, avoid) for one in entry.sets],
            "routers.yaml": list(routers(entry)),
            "service.yaml": [service(entry.workload)],
            "rbac.yaml": list(rbac(entry.workload)),
            "computedomains.yaml": [
                _compute_domain(entry, one) for one in entry.sets if entry.option.transport.kind == "nvlink"
            ],
        }
        for name, objects in present(files).items():
            yield yaml_file(f"serving/{entry.workload.name}/{name}", objects, resource=True)


def _set(entry: ServingPlan, one: SetPlan, avoid: Mapping[str, str]) -> Object:
    config = entry.workload.config
    policy = {"type": config.placement.policy or "ExclusiveSlice", "topology": entry.option.level.key}
    spec = {
        "slices": one.slices,
        "placementPolicy": policy if config.placement.mode == "native" else None,
        "roles": [_role(entry, one, role, avoid) for role in entry.workload.roles],
    }
    return manifest("disaggregatedset.x-k8s.io/v1", "DisaggregatedSet", one.name, config.namespace, spec=present(spec))


def _role(entry: ServingPlan, one: SetPlan, role: RoleSpec, avoid: Mapping[str, str]) -> Object:
    workload, rollout = entry.workload, entry.workload.config.rollout
    how = launch(workload, role, entry.option.transport.kind)
    templates = {
        "size": role.config.nodes,
        "restartPolicy": "RecreateGroupOnPodRestart",
        "leaderTemplate": pod_template(entry, one, role, how, avoid, headless=False) if how.worker_args else None,
        "workerTemplate": pod_template(entry, one, role, how, avoid, headless=bool(how.worker_args)),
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
