"""Argo CD Applications."""

from collections.abc import Iterator

from topoform.engines.gitops.steps import (
    FLEET,
    POPULATOR_CHARTS,
    SLINKY_CHARTS,
    SLINKY_VERSION,
    output_path,
    step_name,
    steps,
)
from topoform.engines.objects import Object, manifest, present
from topoform.inventory.delivery import GitOps
from topoform.plan import Plan
from topoform.plan.slinky import SlinkyPlan

_HERE = {"server": "https://kubernetes.default.svc"}
# The migration would adopt, and then drop, every field that `kubectl apply` once set on a Node.
_OPTIONS = ["ServerSideApply=true", "ApplyOutOfSyncOnly=true", "ClientSideApplyMigration=false"]
_RETRY = {"limit": 10, "backoff": {"duration": "10s", "factor": 2, "maxDuration": "5m"}}


def cluster_objects(plan: Plan, gitops: GitOps) -> Iterator[Object]:
    for step in steps(plan, gitops):
        yield _application(
            gitops, step.name, {"source": _git(gitops, path=step.path)}, _destination(gitops), step.wave, step.prune
        )
    if plan.kueue and plan.kueue.config.delivery == "values":
        config = plan.kueue.config
        sources = _chart(
            gitops,
            POPULATOR_CHARTS,
            "kueue-populator",
            config.chart_version,
            "topoform",
            output_path(gitops, plan.name, "kueue/values.yaml"),
        )
        yield _application(gitops, step_name(plan.name, "kueue"), sources, _destination(gitops, config.namespace), 2)


def slinky_release(plan: Plan, slinky: SlinkyPlan, gitops: GitOps) -> Object:
    config = slinky.config
    sources = _chart(
        gitops,
        SLINKY_CHARTS,
        "slurm",
        SLINKY_VERSION,
        config.release,
        output_path(gitops, plan.name, "slinky/values.yaml"),
    )
    return _application(gitops, f"{plan.name}-{config.release}", sources, _destination(gitops, config.namespace), None)


def cluster_root(name: str, gitops: GitOps) -> Object:
    source = {"source": _git(gitops, path=output_path(gitops, name, "gitops"))}
    # Pruning an Application that has no finalizer leaves what it applied in place.
    return _application(gitops, step_name(name, "sync"), source, _HERE | {"namespace": gitops.home}, None, prune=True)


def bootstrap(gitops: GitOps, folder: str) -> list[Object]:
    source = {"source": _git(gitops, path=output_path(gitops, FLEET, folder))}
    return [_application(gitops, "topoform-fleet", source, _HERE | {"namespace": gitops.home}, None, prune=True)]


def _application(
    gitops: GitOps, name: str, source: Object, destination: Object, wave: int | None, prune: bool = False
) -> Object:
    policy = {
        "automated": {"prune": prune, "selfHeal": True, **({"allowEmpty": True} if prune and wave else {})},
        "syncOptions": _OPTIONS,
        "retry": _RETRY,
    }
    spec = {"project": gitops.project, **source, "destination": destination, "syncPolicy": policy}
    annotations = None if wave is None else {"argocd.argoproj.io/sync-wave": str(wave)}
    return manifest("argoproj.io/v1alpha1", "Application", name, gitops.home, annotations=annotations, spec=spec)


def _git(gitops: GitOps, **more: str) -> Object:
    return {"repoURL": gitops.repo, "targetRevision": gitops.revision, **more}


def _chart(gitops: GitOps, repository: str, chart: str, version: str, release: str, values: str) -> Object:
    helm = {"releaseName": release, "valueFiles": [f"$topoform/{values}"]}
    return {
        "sources": [
            {"repoURL": repository, "chart": chart, "targetRevision": version, "helm": helm},
            _git(gitops, ref="topoform"),
        ]
    }


def _destination(gitops: GitOps, namespace: str | None = None) -> Object:
    where = {"server" if "://" in gitops.destination else "name": gitops.destination} if gitops.destination else _HERE
    return present({**where, "namespace": namespace})
