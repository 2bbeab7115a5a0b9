"""The text of the files that `init` writes once, and that are the user's own from then on."""

import json
from collections.abc import Mapping, Sequence
from importlib import metadata
from typing import Any

from topoform.formats.templates import render
from topoform.model.topology import Topology
from topoform.outputs.slurm.imported import imported_topologies
from topoform.providers.platforms import on_a_cloud

REVIEW = ".github/workflows/topology-review.yaml"
REFRESH = ".github/workflows/topology-refresh.yaml"
REQUIREMENTS = ".github/topoform-requirements.txt"


def cluster_yaml(
    sources: Mapping[str, Mapping[str, Any]], include: Sequence[str], topology: Topology | None = None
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
    )


def overlay(cluster: str) -> str:
    return _render("kustomization.yaml", cluster=cluster)


def makefile() -> str:
    return _render("Makefile")


def github_files(runners: Sequence[str]) -> dict[str, str]:
    runner = runners[0] if len(runners) == 1 else list(runners)
    return {
        REVIEW: _render("topology-review.yaml"),
        REFRESH: _render("topology-refresh.yaml", runner=runner),
        REQUIREMENTS: _render("requirements.txt", requirement=requirement()),
    }


def requirement() -> str | None:
    """This very release as a line for pip, if it came from a Git server that needs no password."""
    origin = json.loads(metadata.distribution("topoform").read_text("direct_url.json") or "{}")
    url, commit = origin.get("url", ""), origin.get("vcs_info", {}).get("commit_id")
    if commit and url.startswith("https://") and "@" not in url:
        return f"topoform[all] @ git+{url}@{commit}"
    return None


def _render(name: str, /, **values: Any) -> str:
    return render("topoform.workspace", f"templates/{name}.j2", **values)
