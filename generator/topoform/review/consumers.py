"""What each consumer will do when a change is merged."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from topoform.formats.yaml_reader import read_yaml
from topoform.model.errors import InputError
from topoform.model.finding import count
from topoform.review.state import Decisions


def effects(
    old: Decisions, new: Decisions, files: Collection[str], restarts: Sequence[str]
) -> Iterator[tuple[str, str]]:
    """`files` are the paths that are added, changed or removed."""

    def touched(folder: str) -> list[str]:
        return [path for path in files if path.startswith(f"{folder}/")]

    if touched("slurm"):
        yield (
            "Slurm",
            "reads the new file at the next reconfigure; running jobs stay where they are"
            if new.slurm
            else "keeps its installed file",
        )
    if touched("slinky"):
        yield (
            "Slinky",
            "reconfigures slurmctld in place, once the release has the new file"
            if new.slinky
            else "gets no more updates",
        )
    if units := [path for path in touched("nodes") if not path.endswith("kustomization.yaml")]:
        by = (
            "NFD relabels Nodes"
            if new.node_labels.get("delivery") == "nfd"
            else f"labels and annotations change in {count(len(units), 'sync unit')}"
        )
        yield (
            "Nodes",
            f"{by}; no pod is evicted"
            if new.node_labels
            else "keep the labels that they have, as nothing syncs them any more",
        )
    if touched("kueue"):
        yield "Kueue", _kueue(old, new)
    for name in sorted(old.serving.keys() | new.serving.keys()):
        if effect := _serving(name, old, new, bool(touched(f"serving/{name}")), restarts):
            yield f"Serving {name}", effect
    if touched("gitops"):
        yield "GitOps", "changes what it syncs, or how"


def restarted_sets(old: bytes | None, new: bytes) -> list[str]:
    """The sets whose revision changes. LWS hashes each role's name and leaderWorkerTemplate, and nothing else."""
    before, after = _templates((old or b"").decode(errors="replace")), _templates(new.decode())
    return [name for name in after if name in before and before[name] != after[name]]


def _templates(text: str) -> dict[str, Any]:
    try:
        return {
            one["metadata"]["name"]: (
                one["metadata"].get("namespace"),
                {r["name"]: r["spec"]["leaderWorkerTemplate"] for r in one["spec"]["roles"]},
            )
            for one in (document.value for document in read_yaml(text, ""))
        }
    except (InputError, KeyError, TypeError):  # someone edited it by hand
        return {}


def _kueue(old: Decisions, new: Decisions) -> str:
    if not old.kueue or not new.kueue:
        return (
            f"gets the queue {new.kueue.queue}"
            if new.kueue
            else "loses our queue"
            if old.kueue and old.kueue.delivery == "objects"
            else "gets no more updates"
        )
    changes = [
        f"{resource} {before} to {amount}"
        for name, flavor in new.kueue.flavors.items()
        for resource, amount in flavor["quota"].items()
        if (before := old.kueue.flavors.get(name, {}).get("quota", {}).get(resource, "0")) != amount
    ]
    return f"quota goes: {', '.join(changes)}" if changes else "its objects are applied again"


def _serving(name: str, old: Decisions, new: Decisions, touched: bool, restarts: Sequence[str]) -> str:
    if name not in old.serving:
        return f"starts {count(new.serving[name].slices, 'slice')}"
    if name not in new.serving:
        return "stops"
    before, after = old.serving[name], new.serving[name]
    if after.sets.keys() & set(restarts) or not before.sets.keys() & after.sets.keys():
        return "restarts its model servers"
    if before.slices != after.slices:
        return f"goes from {before.slices} to {count(after.slices, 'slice')}; the others keep running"
    if before.replicas != after.replicas:
        return f"is scaled to {' and '.join(f'{number} {role}' for role, number in after.replicas.items())} a slice"
    if touched:
        return "is updated; no model server restarts"
    fenced_anew = (before.sets, before.left_to_others) != (after.sets, after.left_to_others)
    return "has other nodes for new slices; running pods stay where they are" if fenced_anew else ""
