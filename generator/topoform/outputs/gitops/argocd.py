"""Argo CD Applications."""

from collections.abc import Iterator

from topoform.model.artifact import FLEET
from topoform.outputs.gitops.settings import GitOps
from topoform.outputs.gitops.steps import (
    output_path,
    step_name,
    steps,
)
from topoform.outputs.objects import Object, manifest, present
from topoform.outputs.offers import Chart, OurRelease
from topoform.outputs.plan import Plan

_HERE = {"server": "https://kubernetes.default.svc"}
# The migration would adopt, and then drop, every field that `kubectl apply` once set on a Node.
_OPTIONS = ["ServerSideApply=true", "ApplyOutOfSyncOnly=true", "ClientSideApplyMigration=false"]
_RETRY = {"limit": 10, "backoff": {"duration": "10s", "factor": 2, "maxDuration": "5m"}}


def cluster_objects(plan: Plan, gitops: GitOps) -> Iterator[Object]:
    for step in steps(plan, gitops):
        yield _application(
            gitops, step.name, {"source": _git(gitops, path=step.path)}, _destination(gitops), step.wave, step.prune
        )
    for release in plan.offers(OurRelease):
        chart = release.chart
        sources = _chart(gitops, plan.name, chart)
        yield _application(
            gitops, step_name(plan.name, chart.output), sources, _destination(gitops, chart.namespace), 2
        )


def users_release(cluster: str, chart: Chart, gitops: GitOps) -> Object:
    sources = _chart(gitops, cluster, chart)
    return _application(gitops, f"{cluster}-{chart.release}", sources, _destination(gitops, chart.namespace), None)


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


def _chart(gitops: GitOps, cluster: str, chart: Chart) -> Object:
    values = output_path(gitops, cluster, f"{chart.output}/values.yaml")
    helm = {"releaseName": chart.release, "valueFiles": [f"$topoform/{values}"]}
    source = {"repoURL": chart.repository, "chart": chart.name, "targetRevision": chart.version, "helm": helm}
    return {"sources": [source, _git(gitops, ref="topoform")]}


def _destination(gitops: GitOps, namespace: str | None = None) -> Object:
    where = {"server" if "://" in gitops.destination else "name": gitops.destination} if gitops.destination else _HERE
    return present({**where, "namespace": namespace})
