"""Reads the committed servers back, to see what a change does to those that run."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from topoform.formats.yaml_reader import read_yaml
from topoform.model.errors import InputError
from topoform.outputs.change import Change
from topoform.outputs.serving.engines import ENGINES, engine_build
from topoform.outputs.serving.entry import flag_value
from topoform.outputs.serving.files import SET_FILES
from topoform.outputs.serving.pod import REVISION_LABEL, SET_LABEL
from topoform.workloads.source import QUEUE_LABEL

_FIXED_POD_FIELDS = (
    "nodeSelector",
    "affinity",
    "tolerations",
    "runtimeClassName",
    "priority",
    "topologySpreadConstraints",
    "overhead",
    "resourceClaims",
    "resources",
)


@dataclass(frozen=True)
class Revision:
    namespace: str
    templates: dict[str, Any]
    """A controller restarts the servers if one of these changes, and for nothing else."""
    label: str | None
    """The value by which our routers tell its servers from those that they cannot work with."""
    models: frozenset[str]
    engines: frozenset[str]
    """Each engine with its build."""
    programs: frozenset[str]
    """Each engine's name alone. Another needs another router."""
    kind: str
    queue: str | None

    def refused_changes(self, new: "Revision") -> list[str]:
        """Name the changes that Kueue's webhook refuses. A DisaggregatedSet escapes it, by making new objects."""
        if self.kind != new.kind or not (self.queue or new.queue):
            return []
        changed = ["queue"] if self.queue != new.queue else []
        if self.kind == "LeaderWorkerSet" and not changed:
            before, after = _fixed_by_kueue(self.templates[""]), _fixed_by_kueue(new.templates[""])
            changed += [part for part in after if before[part] != after[part]]
        return changed

    def differences(self, new: "Revision") -> list[str]:
        """Name the differences that would fail the handshake between prefill and decode."""
        pairs = {"model": (self.models, new.models), "engine": (self.engines, new.engines)}
        found = [
            f"its {what} from {', '.join(sorted(before))} to {', '.join(sorted(after))}"
            for what, (before, after) in pairs.items()
            if before != after
        ]
        is_relabelled = self.label and new.label and self.label != new.label
        return found or (["a setting that prefill and decode must share"] if is_relabelled else [])


def _fixed_by_kueue(group: dict[str, Any]) -> dict[str, Any]:
    """Return the parts of a LeaderWorkerSet's groups from which Kueue made its Workloads. The leader's are the same."""
    spec = group["workerTemplate"]["spec"]
    containers = [*spec.get("initContainers", ()), *spec["containers"]]
    pods = [group.get(name) for name in ("leaderTemplate", "workerTemplate")]
    return {
        "group size": group.get("size"),
        "requests": [container.get("resources", {}).get("requests") for container in containers],
        "ports": [pod and [container.get("ports") for container in pod["spec"]["containers"]] for pod in pods],
    } | {name: spec.get(name) for name in _FIXED_POD_FIELDS}


def changed_sets(change: Change[Any]) -> Iterator[tuple[str, Revision, Revision]]:
    """Find the sets that a changed file holds both before and after."""
    for path in change.touched("serving"):
        if path.rpartition("/")[2] in SET_FILES.values():
            before, after = _revisions(change.old.read(path)), _revisions(change.new.read(path))
            yield from ((name, before[name], after[name]) for name in after if name in before)


def _revisions(data: bytes | None) -> dict[str, Revision]:
    try:
        return dict(_revision(document.value) for document in read_yaml((data or b"").decode(errors="replace"), ""))
    except (InputError, LookupError, TypeError, AttributeError):  # someone edited it by hand
        return {}


def _revision(found: Any) -> tuple[str, Revision]:
    """Return the name of a set, and what it runs."""
    templates = {}
    for role in found["spec"].get("roles") or [{"name": "", "spec": found["spec"]}]:
        templates[role["name"]] = role["spec"].get("leaderWorkerTemplate") or {
            "workerTemplate": role["spec"]["template"]
        }
    models, engines, programs, labels = set(), set(), set(), dict[str, str]()
    for group in templates.values():
        labels |= group["workerTemplate"].get("metadata", {}).get("labels", {})
        for container in group["workerTemplate"]["spec"]["containers"]:
            if engine := ENGINES.get(container["name"]):
                args = container["args"]
                models.add(str(flag_value(args, engine.model_flag) if engine.model_flag else args[0]))
                engines.add(engine_build(container["name"], container["image"]))
                programs.add(container["name"])
    namespace, label = found["metadata"].get("namespace"), labels.get(REVISION_LABEL)
    name = labels.get(SET_LABEL, found["metadata"]["name"])
    queue = found["metadata"].get("labels", {}).get(QUEUE_LABEL)
    runs = frozenset(models), frozenset(engines), frozenset(programs)
    return name, Revision(namespace, templates, label, *runs, found["kind"], queue)
