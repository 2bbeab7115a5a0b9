"""Reads the committed servers back, to see what a change does to those that run."""

from collections import Counter, defaultdict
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
from topoform.outputs.serving.sets import as_workload
from topoform.scheduling.schedulers.kueue.changes import refused_or_missed
from topoform.workloads.model import Workload
from topoform.workloads.source import QUEUE_LABEL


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
    workload: Workload

    def kueues_objection(self, new: "Revision") -> str | None:
        """Say why Kueue would refuse the change or let it hang. It never sees a change of a DisaggregatedSet."""
        old_queue, new_queue = (side.workload.manifest.text("metadata", "labels", QUEUE_LABEL) for side in (self, new))
        if self.workload.manifest.kind != new.workload.manifest.kind or not (old_queue or new_queue):
            return None
        if old_queue != new_queue:
            return "Kueue refuses a change of its queue"
        return next((reason.message for reason in refused_or_missed(self.workload, new.workload)), None)

    def shrinks_to(self, new: "Revision") -> bool:
        """Return whether a new group needs less of something, so that the build did not count all that the old hold."""
        before, after = _group_requests(self.workload), _group_requests(new.workload)
        return any(before[role] - after[role] for role in before.keys() & after.keys())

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


def _group_requests(workload: Workload) -> dict[str, Counter[str]]:
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for role in (part for group in workload.groups for part in group.walk() if part.rollout):
        for template, number in role.all_pods():
            found[role.name].update({name: amount * number for name, amount in template.request.items()})
    return found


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
    runs = frozenset(models), frozenset(engines), frozenset(programs)
    return name, Revision(namespace, templates, label, *runs, as_workload(found))
