"""The text of the files that `init` writes once, and that are the user's own from then on."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import metadata
from typing import Any

from topoform.formats.templates import render
from topoform.model.topology import Topology
from topoform.outputs.slurm.imported import imported_topologies
from topoform.providers.platforms import on_a_cloud


@dataclass(frozen=True)
class Pipelines:
    """The files that make a Git host review changes and refresh snapshots."""

    files: dict[str, str]
    requirements: str
    refresh: str
    runner_key: str
    """The key of the file `refresh` that chooses a runner."""


def cluster_yaml(
    sources: Mapping[str, Mapping[str, Any]],
    include: Sequence[str],
    topology: Topology | None = None,
    inherited: Sequence[str] = (),
) -> str:
    kinds = {imported.kind for imported in topology.imported} if topology else set()
    kubernetes_first = all(options["provider"] == "kubernetes" for options in sources.values())
    return _render(
        "cluster.yaml",
        sources=sources,
        include=list(include),
        blocks=bool(topology and (not topology.tiers or kinds == {"block"})),
        topologies=imported_topologies(topology) if topology else {},
        node_labels=bool(topology and topology.has_node_list),
        cloud=bool(topology and on_a_cloud(topology.nodes)),
        kubernetes_first=kubernetes_first,
        inherited=inherited,
    )


def overlay(cluster: str) -> str:
    return _render("kustomization.yaml", cluster=cluster)


def makefile() -> str:
    return _render("Makefile")


def github(runners: Sequence[str]) -> Pipelines:
    runner = list(runners) if len(runners) > 1 else next(iter(runners), "ubuntu-latest")
    refresh, requirements = ".github/workflows/topology-refresh.yaml", ".github/topoform-requirements.txt"
    files = {
        ".github/workflows/topology-review.yaml": _render("topology-review.yaml"),
        refresh: _render("topology-refresh.yaml", runner=runner),
        requirements: _render("requirements.txt", requirement=requirement()),
    }
    return Pipelines(files, requirements, refresh, "runs-on")


def gitlab(runners: Sequence[str]) -> Pipelines:
    pipeline, requirements = ".gitlab-ci.yml", ".gitlab/topoform-requirements.txt"
    files = {
        pipeline: _render("gitlab-ci.yml", tags=list(runners)),
        requirements: _render("requirements.txt", requirement=requirement()),
    }
    return Pipelines(files, requirements, pipeline, "tags")


def requirement() -> str | None:
    """This very release as a line for pip, if it came from a Git server that needs no password."""
    origin = json.loads(metadata.distribution("topoform").read_text("direct_url.json") or "{}")
    url, commit = origin.get("url", ""), origin.get("vcs_info", {}).get("commit_id")
    if commit and url.startswith("https://") and "@" not in url:
        return f"topoform[all] @ git+{url}@{commit}"
    return None


def _render(name: str, /, **values: Any) -> str:
    return render("topoform.workspace", f"templates/{name}.j2", **values)
