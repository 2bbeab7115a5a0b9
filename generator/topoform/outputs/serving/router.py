"""One router for each slice, so that a request's KV cache stays inside the slice, and one Service over them all."""

from collections.abc import Iterator

from topoform.outputs.objects import Object, manifest
from topoform.outputs.serving.decide import ServingPlan
from topoform.outputs.serving.engines import engine_of
from topoform.outputs.serving.pod import tolerations
from topoform.outputs.serving.workload import Workload

_PORT, _METRICS_PORT, _SERVICE_PORT = 30000, 29000, 8000
_RBAC = "rbac.authorization.k8s.io"


def routers(entry: ServingPlan) -> Iterator[Object]:
    slices = [(planned.name, index) for planned in entry.sets for index in range(planned.slices)]
    for number, (set_name, index) in enumerate(slices):
        # No disaggregatedset.x-k8s.io label here: the injected affinity would count the router as part of a slice.
        labels = _labels(entry.workload) | {"topoform/slice": str(number)}
        template = {"metadata": {"labels": labels}, "spec": _pod(entry.workload, set_name, index)}
        spec = {
            "replicas": entry.workload.config.router.replicas,
            "selector": {"matchLabels": labels},
            "template": template,
        }
        yield manifest(
            "apps/v1",
            "Deployment",
            f"{_name(entry.workload)}-{number}",
            entry.workload.config.namespace,
            labels=labels,
            spec=spec,
        )


def service(workload: Workload) -> Object:
    spec = {
        "selector": _labels(workload),
        "ports": [{"name": "http", "port": _SERVICE_PORT, "targetPort": "http", "protocol": "TCP"}],
    }
    return manifest("v1", "Service", workload.name, workload.config.namespace, spec=spec)


def address(workload: Workload) -> str:
    return f"http://{workload.name}.{workload.config.namespace}:{_SERVICE_PORT}"


def rbac(workload: Workload) -> Iterator[Object]:
    name, namespace = _name(workload), workload.config.namespace
    yield manifest("v1", "ServiceAccount", name, namespace)
    yield manifest(
        f"{_RBAC}/v1",
        "Role",
        name,
        namespace,
        rules=[{"apiGroups": [""], "resources": ["pods"], "verbs": ["list", "watch"]}],
    )
    yield manifest(
        f"{_RBAC}/v1",
        "RoleBinding",
        name,
        namespace,
        roleRef={"apiGroup": _RBAC, "kind": "Role", "name": name},
        subjects=[{"kind": "ServiceAccount", "name": name, "namespace": namespace}],
    )


def _name(workload: Workload) -> str:
    return f"{workload.name}-router"


def _labels(workload: Workload) -> dict[str, str]:
    return {"app.kubernetes.io/name": _name(workload), "app.kubernetes.io/component": "router"}


def _pod(workload: Workload, set_name: str, index: int) -> Object:
    config = workload.config
    engine = engine_of(workload)
    args = [
        engine.router.mode_flag,
        "--host",
        "0.0.0.0",
        "--port",
        str(_PORT),
        "--prometheus-host",
        "0.0.0.0",
        "--prometheus-port",
        str(_METRICS_PORT),
    ]
    args += ["--policy", config.router.policy, "--service-discovery", "--service-discovery-namespace", config.namespace]
    args += ["--service-discovery-port", str(engine.port)]
    for role in workload.roles:
        # One item for each pair: the routers read `a=b,c=d` as a single pair.
        pairs = {"name": set_name, "slice": index, "role": role.name}
        args += [
            f"--{role.name}-selector",
            *(f"disaggregatedset.x-k8s.io/{key}={value}" for key, value in pairs.items()),
        ]
        args.append("leaderworkerset.sigs.k8s.io/worker-index=0")
    container = {
        "name": "router",
        "image": config.router.image or engine.router.image,
        "command": list(engine.router.command),
        "args": [*args, *config.router.args],
        "ports": [
            {"name": name, "containerPort": port, "protocol": "TCP"}
            for name, port in (("http", _PORT), ("metrics", _METRICS_PORT))
        ],
        # Unlike /health, this fails while the slice has no workers, so the Service passes over it.
        "readinessProbe": {"httpGet": {"path": "/readiness", "port": _PORT}, "periodSeconds": 5},
        "livenessProbe": {
            "httpGet": {"path": "/liveness", "port": _PORT},
            "initialDelaySeconds": 30,
            "failureThreshold": 6,
        },
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
    }
    return {
        "serviceAccountName": _name(workload),
        "enableServiceLinks": False,
        "tolerations": tolerations([toleration for role in workload.roles for toleration in role.tolerations]),
        "containers": [container],
    }
