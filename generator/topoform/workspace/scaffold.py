"""The text of the files that `init` writes once, and that are the user's own from then on."""

import json
from collections.abc import Mapping, Sequence
from importlib import metadata, resources
from typing import Any

from topoform.formats.yaml_writer import dump, inline, scalar

REFRESH = ".github/workflows/topology-refresh.yaml"
REQUIREMENTS = ".github/topoform-requirements.txt"


def cluster_yaml(
    sources: Mapping[str, Mapping[str, Any]], include: Sequence[str], blocks: bool, node_labels: bool
) -> str:
    lines = [
        "# yaml-language-server: $schema=../../schemas/cluster.schema.json",
        "apiVersion: topoform/v1",
        "kind: Cluster",
        "",
        "# Each source has snapshots/<name>.json. Where two disagree, the first wins.",
        "sources:",
    ]
    for name, options in sources.items():
        lines += [f"  {scalar(name)}:", *(f"    {key}: {inline(value)}" for key, value in options.items())]
    lines += ["", "# Slurm hostlists, with * as a wildcard. The default is every node."]
    lines += (
        ["nodes:", f"  include: {inline(list(include))}"]
        if include
        else ['# nodes: {include: ["gpu[001-512]"], exclude: [gpu017]}']
    )
    lines += ["", "slurm:", '  version: "25.11" # only what this release can load is written']
    lines += [f"  plugin: topology/{'block' if blocks else 'tree'}", ""]
    lines.append(f"{'' if node_labels else '# '}nodeLabels: {{delivery: patch}} # or nfd")
    return "\n".join(lines) + "\n" + template("sections.yaml")


def overlay(cluster: str) -> str:
    body = {
        "apiVersion": "kustomize.config.k8s.io/v1beta1",
        "kind": "Kustomization",
        "resources": [f"../../output/{cluster}"],
    }
    return (
        "# Yours to edit: add patches and resources here. Routers select by name, so use no namePrefix or namespace.\n"
        + dump(body)
    )


def github_files(runners: Sequence[str]) -> dict[str, str]:
    runner = scalar(runners[0]) if len(runners) == 1 else inline(list(runners))
    return {
        ".github/workflows/topology-review.yaml": template("topology-review.yaml"),
        REFRESH: template("topology-refresh.yaml").replace("runs-on: RUNNER", f"runs-on: {runner}"),
        REQUIREMENTS: f"# Where the workflows get Topoform, as in: topoform[all] @ git+https://HOST/topoform.git@COMMIT\n{requirement()}",
    }


def requirement() -> str:
    """This very release as a line for pip, if it came from a Git server that needs no password."""
    origin = json.loads(metadata.distribution("topoform").read_text("direct_url.json") or "{}")
    url, commit = origin.get("url", ""), origin.get("vcs_info", {}).get("commit_id")
    return f"topoform[all] @ git+{url}@{commit}\n" if commit and url.startswith("https://") and "@" not in url else ""


def template(name: str) -> str:
    return resources.files("topoform.workspace").joinpath("templates", name).read_text(encoding="utf-8")
