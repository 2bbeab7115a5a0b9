"""Flux Kustomizations, HelmReleases and their sources."""

import re
from collections.abc import Iterator, Sequence

from topoform.engines import kueue, slinky
from topoform.engines.gitops.steps import FLEET, POPULATOR_CHARTS, output_path, step_name, steps
from topoform.engines.objects import Object, manifest, present
from topoform.formats.yaml_writer import dump
from topoform.inventory.delivery import GitOps
from topoform.plan import Plan
from topoform.plan.slinky import SlinkyPlan

_SOURCE_API = "source.toolkit.fluxcd.io/v1"
_CHART_LAYER = {"mediaType": "application/vnd.cncf.helm.chart.content.v1.tar+gzip", "operation": "copy"}


def cluster_objects(plan: Plan, gitops: GitOps) -> Iterator[Object]:
    source = step_name(plan.name, "repo")
    yield _repository(gitops, source)
    ordered = steps(plan, gitops)
    for step in ordered:
        wave = max((other.wave for other in ordered if other.wave < step.wave), default=None)
        before = [other.name for other in ordered if other.wave == wave]
        yield _kustomization(gitops, step.name, source, step.path, step.prune, before, _target(gitops))
    if plan.kueue and plan.kueue.config.delivery == "values":
        name, config = step_name(plan.name, "kueue"), plan.kueue.config
        url = f"oci://{POPULATOR_CHARTS}/kueue-populator"
        spec = {"interval": "1h", "url": url, "ref": {"tag": config.chart_version}, "layerSelector": _CHART_LAYER}
        yield manifest(_SOURCE_API, "OCIRepository", name, gitops.home, spec=spec)
        # Never pruned: uninstalling chart 0.19 deletes the queues.
        keep = {"kustomize.toolkit.fluxcd.io/prune": "disabled"}
        yield _release(
            gitops,
            name,
            "topoform",
            config.namespace,
            {"storageNamespace": config.namespace, "values": kueue.values(plan, plan.kueue)},
            keep,
        )
    if plan.slinky and plan.slinky.config.delivery == "values":
        yield _slinky_values(plan, plan.slinky, gitops)


def slinky_release(plan: Plan, planned: SlinkyPlan, gitops: GitOps) -> Object:
    config = planned.config
    values = {
        "valuesFrom": [{"kind": "ConfigMap", "name": step_name(plan.name, "slinky-values"), "valuesKey": "values.yaml"}]
    }
    home = gitops.model_copy(update={"namespace": gitops.slinky_namespace or gitops.home})
    return _release(home, config.release, config.release, config.namespace, values, None)


def cluster_root(name: str, gitops: GitOps) -> Object:
    return _kustomization(
        gitops, step_name(name, "sync"), "topoform-fleet", output_path(gitops, name, "gitops"), prune=True
    )


def bootstrap(gitops: GitOps, folder: str) -> list[Object]:
    path = output_path(gitops, FLEET, folder)
    return [
        _repository(gitops, "topoform-fleet"),
        _kustomization(gitops, "topoform-fleet", "topoform-fleet", path, prune=True),
    ]


def _slinky_values(plan: Plan, planned: SlinkyPlan, gitops: GitOps) -> Object:
    """Under a fixed name and watched, so that the user's HelmRelease takes up each change at once."""
    text = dump(slinky.values(planned))
    slinky.check_size(len(text), planned.config.mode == "static")
    return manifest(
        "v1",
        "ConfigMap",
        step_name(plan.name, "slinky-values"),
        gitops.slinky_namespace or gitops.home,
        labels={"reconcile.fluxcd.io/watch": "Enabled"},
        annotations={"kustomize.toolkit.fluxcd.io/substitute": "disabled"},
        data={"values.yaml": text},
    )


def _repository(gitops: GitOps, name: str) -> Object:
    revision = gitops.revision
    kind = "commit" if re.fullmatch("[0-9a-f]{40}", revision) else "name" if revision.startswith("refs/") else "branch"
    url = re.sub(r"^([\w.-]+@[\w.-]+):/?", r"ssh://\1/", gitops.repo)  # Flux does not read the scp form
    spec = {
        "interval": "1m",
        "url": url,
        "ref": {kind: revision},
        "secretRef": gitops.secret and {"name": gitops.secret},
    }
    return manifest(_SOURCE_API, "GitRepository", name, gitops.home, spec=present(spec))


def _kustomization(
    gitops: GitOps,
    name: str,
    source: str,
    path: str,
    prune: bool,
    after: Sequence[str] = (),
    target: Object | None = None,
) -> Object:
    # No `wait`, which one NotReady Node would block; no `force`, which answers a refused update by deleting.
    spec = {
        "interval": "10m",
        "retryInterval": "1m",
        "sourceRef": {"kind": "GitRepository", "name": source},
        "path": f"./{path}",
        "prune": prune,
        "deletionPolicy": "Orphan",
        "dependsOn": [{"name": other} for other in after],
    }
    return manifest(
        "kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, gitops.home, spec=present(spec | (target or {}))
    )


def _release(
    gitops: GitOps, name: str, release: str, namespace: str, values: Object, annotations: Object | None
) -> Object:
    spec = {
        "interval": "1h",
        "releaseName": release,
        "targetNamespace": namespace,
        "chartRef": {"kind": "OCIRepository", "name": name},
    }
    return manifest(
        "helm.toolkit.fluxcd.io/v2",
        "HelmRelease",
        name,
        gitops.home,
        annotations=annotations,
        spec=spec | _target(gitops) | values,
    )


def _target(gitops: GitOps) -> Object:
    remote = gitops.destination and {"secretRef": {"name": gitops.destination}}
    return present({"kubeConfig": remote, "serviceAccountName": gitops.account and gitops.account[1]})
