"""The pod template of a model server. Any change to it restarts every server of its set."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from topoform.outputs.objects import Object, present
from topoform.outputs.serving.decide import ServingPlan, SetPlan
from topoform.outputs.serving.engines import engine_of
from topoform.outputs.serving.engines.base import Launch
from topoform.outputs.serving.workload import RoleSpec
from topoform.placement.taints import Toleration

_CLAIM = "compute-domain"
_PROBE_PERIOD = 10


def pod_template(entry: ServingPlan, planned: SetPlan, role: RoleSpec, launch: Launch, headless: bool) -> Object:
    nvlink = entry.layout.transport.kind == "nvlink"
    own_shm = any(mount["mountPath"] == "/dev/shm" for mount in role.mounts)
    shm = {"name": "topoform-shm", "emptyDir": {"medium": "Memory", "sizeLimit": entry.workload.config.shared_memory}}
    container = _container(entry, role, launch, headless)
    container["volumeMounts"] = [*role.mounts, *([] if own_shm else [{"name": shm["name"], "mountPath": "/dev/shm"}])]
    spec = {
        "enableServiceLinks": False,  # a Service named vllm would set VLLM_PORT to a URL
        "automountServiceAccountToken": False,
        "nodeSelector": dict(role.selector) | _pin(entry, planned),
        "affinity": _affinity(entry, planned),
        "tolerations": tolerations(role.tolerations),
        "resourceClaims": [{"name": _CLAIM, "resourceClaimTemplateName": channel_name(planned)}] if nvlink else None,
        "containers": [container],
        "volumes": [*role.volumes, *([] if own_shm else [shm])],
    }
    return {
        "metadata": {"annotations": {**launch.annotations, **_annotations(entry, role, launch)}},
        "spec": present(spec),
    }


def channel_name(planned: SetPlan) -> str:
    return f"{planned.name}-channel"


def tolerations(given: Sequence[Toleration]) -> list[Object]:
    return [toleration.model_dump(by_alias=True, exclude_defaults=True) for toleration in dict.fromkeys(given)]


def _container(entry: ServingPlan, role: RoleSpec, launch: Launch, headless: bool) -> Object:
    workload, transport = entry.workload, entry.layout.transport
    devices = {workload.gpu: str(role.config.gpus)} | (
        {transport.resource: str(transport.devices[role.name])} if transport.resource else {}
    )
    extended = devices | {
        name: amount for name, amount in role.requests.items() if "/" in name or name.startswith("hugepages-")
    }
    resources = {
        "requests": {**devices, **role.requests},
        "limits": {**extended, **role.limits},
        "claims": [{"name": _CLAIM}] if transport.kind == "nvlink" else None,
    }
    container = {
        "name": workload.config.engine,
        "image": role.image,
        "command": launch.command,
        "args": [*launch.args(role), *(launch.worker_args if headless else ())],
        "env": _env({**launch.env, "HF_TOKEN": _token(entry), **role.env}),
        "resources": present(resources),
        "securityContext": None if transport.kind == "tcp" else {"capabilities": {"add": ["IPC_LOCK"]}},
    }
    return present(container | ({} if headless else _http(entry)))


def _http(entry: ServingPlan) -> Object:
    config = entry.workload.config
    port = engine_of(entry.workload).port
    # SGLang's /health may generate a token, so it can be slow under load.
    probe = {"httpGet": {"path": "/health", "port": port}, "periodSeconds": _PROBE_PERIOD, "timeoutSeconds": 30}
    return {
        "ports": [{"name": "http", "containerPort": port, "protocol": "TCP"}],
        "startupProbe": probe | {"failureThreshold": -(-config.startup_seconds // _PROBE_PERIOD)},
        "readinessProbe": probe | {"failureThreshold": 3},
        "livenessProbe": probe | {"failureThreshold": 12},
    }


def _token(entry: ServingPlan) -> Object:
    secret = entry.workload.config.hf_token_secret
    reference = (
        {"name": secret.name, "key": secret.key} if secret else {"name": "hf-token", "key": "token", "optional": True}
    )
    return {"valueFrom": {"secretKeyRef": reference}}


def _env(variables: Mapping[str, Any]) -> list[Object]:
    return [
        {"name": name, **(value if isinstance(value, dict) else {"value": value})} for name, value in variables.items()
    ]


def _annotations(entry: ServingPlan, role: RoleSpec, launch: Launch) -> dict[str, str]:
    workload, key, networks = entry.workload, entry.layout.level.key, entry.layout.transport.networks
    # LWS applies a new policy or queue only to objects that it makes later, so the template must change with them.
    how = f"queue {workload.queue}" if workload.queue else workload.config.placement.policy or "ExclusiveSlice"
    annotations = {"topoform/placement": f"{how} on {key}"}
    if workload.queue:
        annotations["kueue.x-k8s.io/podset-required-topology"] = key
        if launch.worker_args:  # without a shared name, Kueue places the leader apart from its workers
            annotations["kueue.x-k8s.io/podset-group-name"] = role.name
    if networks:
        interfaces = [("eth0", "default"), *((f"eth{number}", network) for number, network in enumerate(networks, 2))]
        annotations["networking.gke.io/default-interface"] = "eth0"
        annotations["networking.gke.io/interfaces"] = json.dumps(
            [{"interfaceName": name, "network": network} for name, network in interfaces]
        )
    return annotations


def _pin(entry: ServingPlan, planned: SetPlan) -> dict[str, str]:
    if entry.workload.fence == "label":
        return {planned.label: "true"}
    if entry.workload.fence == "none" or (planned.domains and not entry.workload.set_per_slice):
        return {}
    # In a shortfall with no domain left, the pods wait for a label that no Node has.
    return {entry.layout.level.key: planned.domains[0]} if planned.domains else {planned.label: "true"}


def _affinity(entry: ServingPlan, planned: SetPlan) -> Object | None:
    if entry.workload.fence == "label":  # the label is only on nodes that the proof counted
        return None
    inline = entry.workload.fence == "inline" and planned.domains and not entry.workload.set_per_slice
    fence = [{"key": entry.layout.level.key, "operator": "In", "values": planned.domains}] if inline else []
    # Terms are alternatives, and a node is ours to use if it fails any one key of the selector.
    terms = [
        [*fence, {"key": key, "operator": "NotIn", "values": [value]}] for key, value in sorted(entry.avoid.items())
    ] or [fence]
    required = {"nodeSelectorTerms": [{"matchExpressions": term} for term in terms]}
    return {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": required}} if terms[0] else None
