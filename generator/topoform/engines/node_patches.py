"""Node labels as partial Nodes, with the annotations that keep Argo CD and Flux from harming the rest."""

from collections import defaultdict
from collections.abc import Iterator
from zlib import crc32

from topoform.engines.objects import kustomization
from topoform.formats.yaml_writer import dump, scalar
from topoform.model.artifact import HEADER, Artifact
from topoform.plan import Plan
from topoform.plan.nodes import Marks, NodesPlan

GUARDED = "topoform/guarded"
"""Puts a Node under our admission policy. Its value lists the label keys of ours that have no fixed prefix."""
_GUARDS = {
    "argocd.argoproj.io/compare-options": "IgnoreExtraneous",
    "argocd.argoproj.io/sync-options": "Prune=false,Delete=false,ServerSideApply=true",
    "kustomize.toolkit.fluxcd.io/prune": "disabled",
    "kustomize.toolkit.fluxcd.io/ssa": "merge",
}


def render(plan: Plan) -> Iterator[Artifact]:
    nodes = plan.nodes
    if not nodes or nodes.config.delivery != "patch":
        return
    folders = unit_folders(nodes)
    guards = _GUARDS | {GUARDED: ",".join(nodes.config.custom_keys()) or "true"}
    bodies: dict[Marks, str] = {}
    documents: dict[int, list[str]] = defaultdict(list)
    for name, marks in nodes.marks.items():
        if marks not in bodies:
            # An empty `labels` must stay: without the key, a client-side apply erases every label of the Node.
            fields = {"labels": dict(sorted(marks.labels.items())), "annotations": guards | dict(marks.annotations)}
            bodies[marks] = dump({"metadata": fields}).removeprefix("metadata:\n")
        documents[crc32(name.encode()) % len(folders)] += (
            f"---\napiVersion: v1\nkind: Node\nmetadata:\n  name: {scalar(name)}\n",
            bodies[marks],
        )
    for unit, folder in enumerate(folders):
        yield kustomization(folder, ["nodes.yaml"] if unit in documents else [])
        if unit in documents:
            yield Artifact(f"{folder}/nodes.yaml", "".join([HEADER, *documents[unit]]))


def unit_folders(nodes: NodesPlan) -> list[str]:
    """Each is a sync unit. A Node's unit depends on its name alone."""
    if nodes.units == 1 or nodes.config.delivery == "nfd":
        return ["nodes"]
    return [f"nodes/unit-{unit:03d}" for unit in range(nodes.units)]
