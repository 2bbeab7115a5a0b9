"""One router for each slice, so that a request's KV cache stays inside the slice, and one Service over them all.

A router selects one revision of the servers. When that changes, its Deployment starts a new router beside the old. The
new one is ready once it has both a prefill and a decode server, and only then does the old one go.
"""

from collections.abc import Iterator
from copy import deepcopy

from topoform.outputs.objects import Object, manifest
from topoform.outputs.serving.engines import engine_of
from topoform.outputs.serving.entry import Entry, flag_value
from topoform.outputs.serving.patches import patched
from topoform.outputs.serving.pod import ENTRY_LABEL, REVISION_LABEL, let_requests_finish, tolerations

CONTAINER = "router"
_PORT, _METRICS_PORT, _SERVICE_PORT = 30000, 29000, 8000
_BACKOFF = "--retry-initial-backoff-ms"
_RBAC = "rbac.authorization.k8s.io"


def routers(workload: Entry, revision: str | None) -> Iterator[Object]:
    """An aggregated entry moves no KV cache, so one router serves all of its slices."""
    for number in range(1 if workload.aggregated else workload.config.slices):
        ours = our_template(workload, number, revision)
        labels, template = ours["metadata"]["labels"], deepcopy(patched(ours, workload.router_patches))
        let_requests_finish(template, CONTAINER)
        spec = {
            "replicas": workload.config.router.replicas,
            "selector": {"matchLabels": labels},
            "strategy": {"rollingUpdate": {"maxSurge": "100%", "maxUnavailable": 0}},
            "progressDeadlineSeconds": workload.progress_deadline,
            "template": template,
        }
        name = f"{_name(workload)}-{number}"
        yield manifest("apps/v1", "Deployment", name, workload.config.namespace, labels=labels, spec=spec)


def service(workload: Entry) -> Object:
    spec = {
        "selector": service_selector(workload),
        "ports": [{"name": "http", "port": _SERVICE_PORT, "targetPort": "http", "protocol": "TCP"}],
    }
    return manifest("v1", "Service", workload.name, workload.config.namespace, spec=spec)


def service_selector(workload: Entry) -> dict[str, str]:
    return {"app.kubernetes.io/name": _name(workload), "app.kubernetes.io/component": "router"}


def address(workload: Entry) -> str:
    return f"http://{workload.name}.{workload.config.namespace}:{_SERVICE_PORT}"


def rbac(workload: Entry) -> Iterator[Object]:
    """A service account that a podTemplate names is the user's to create, and gets the Role in place of ours."""
    name, namespace = _name(workload), workload.config.namespace
    spec = patched(our_template(workload, 0), workload.router_patches)["spec"]
    account = spec.get("serviceAccountName") or "default"
    if account == name:
        yield manifest("v1", "ServiceAccount", name, namespace)
    rules = [{"apiGroups": [""], "resources": ["pods"], "verbs": ["list", "watch"]}]
    yield manifest(f"{_RBAC}/v1", "Role", name, namespace, rules=rules)
    yield manifest(
        f"{_RBAC}/v1",
        "RoleBinding",
        name,
        namespace,
        roleRef={"apiGroup": _RBAC, "kind": "Role", "name": name},
        subjects=[{"kind": "ServiceAccount", "name": account, "namespace": namespace}],
    )


def router_image(workload: Entry) -> str:
    return workload.config.router.image or engine_of(workload).router.image


def gets_load_figures(workload: Entry) -> bool:
    """Return whether `power_of_two` gets load figures. A router other than ours may know where to ask."""
    router = engine_of(workload).router
    return router_image(workload) != router.image or workload.release < router.reads_load_before


def our_template(workload: Entry, number: int, revision: str | None = None) -> Object:
    """Return the pod template of one slice's router, before the user's patch."""
    ports = {"http": _PORT, "metrics": _METRICS_PORT}
    container = {
        "name": CONTAINER,
        "image": router_image(workload),
        "command": list(engine_of(workload).router.command),
        "args": [*_args(workload), *_selectors(workload, number, revision), *workload.config.router.args],
        "ports": [{"name": name, "containerPort": port, "protocol": "TCP"} for name, port in ports.items()],
        # Unlike /health, this fails while the slice has no workers, so the Service passes over it.
        "readinessProbe": {"httpGet": {"path": "/readiness", "port": _PORT}, "periodSeconds": 1, "timeoutSeconds": 5},
        "livenessProbe": {
            "httpGet": {"path": "/liveness", "port": _PORT},
            "initialDelaySeconds": 30,
            "failureThreshold": 6,
        },
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
    }
    spec = {
        "serviceAccountName": _name(workload),
        "enableServiceLinks": False,
        "tolerations": tolerations([toleration for role in workload.roles for toleration in role.tolerations]),
        "containers": [container],
    }
    # No disaggregatedset.x-k8s.io label here: the injected affinity would count the router as part of a slice.
    return {"metadata": {"labels": service_selector(workload) | {"topoform/slice": str(number)}}, "spec": spec}


def _name(workload: Entry) -> str:
    return f"{workload.name}-router"


def _args(workload: Entry) -> list[str]:
    host, policy = workload.any_address, workload.config.router.policy
    if policy == "power_of_two" and not gets_load_figures(workload):
        policy = "cache_aware"
    return [
        *(() if workload.aggregated else [engine_of(workload).router.mode_flag]),
        *("--host", f"[{host}]" if ":" in host else host),  # SGLang's router joins it to the port as it is
        *("--port", str(_PORT)),
        *("--prometheus-host", host),
        *("--prometheus-port", str(_METRICS_PORT)),
        *("--policy", policy),
        *_patience(workload),
        "--service-discovery",
        *("--service-discovery-namespace", workload.config.namespace),
        *("--service-discovery-port", str(workload.roles[0].port)),
    ]


def _patience(workload: Entry) -> tuple[str, ...]:
    """Make retries last 8 seconds where LWS can stop the last old group before the router has checked a new one."""
    is_set = flag_value(workload.config.router.args, _BACKOFF) is not None
    return (_BACKOFF, "1000") if workload.kind == "LeaderWorkerSet" and not is_set else ()


def _selectors(workload: Entry, number: int, revision: str | None) -> Iterator[str]:
    """Return one item for each label, since the routers read `a=b,c=d` as a single pair."""
    for role in workload.roles:
        if workload.aggregated:
            yield from ("--selector", f"{ENTRY_LABEL}={workload.name}")
        else:
            set_name, index = (workload.set_names[number], 0) if workload.set_per_slice else (workload.name, number)
            yield f"--{role.name}-selector"
            for key, value in (("name", set_name), ("slice", index), ("role", role.name)):
                yield f"disaggregatedset.x-k8s.io/{key}={value}"
        if workload.kind != "Deployment" and not role.every_pod_serves:
            yield "leaderworkerset.sigs.k8s.io/worker-index=0"
        if revision:
            yield f"{REVISION_LABEL}={revision}"
