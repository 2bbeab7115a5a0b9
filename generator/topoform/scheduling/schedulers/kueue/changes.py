"""What Kueue does when a running LeaderWorkerSet or StatefulSet changes. It never recounts what it admitted."""

from collections.abc import Iterator
from typing import Any

from topoform.workloads.model import PodTemplate, Workload
from topoform.workloads.reasons import Reason, ReasonCode
from topoform.workloads.source import invalid

_ADMITTED_ONCE = ("LeaderWorkerSet", "StatefulSet")
_FIXED_FIELDS = (
    "nodeSelector",
    "affinity",
    "tolerations",
    "runtimeClassName",
    "topologySpreadConstraints",
    "resourceClaims",
)
_HINT = "delete the workload and create it again, or give the new one another name"


def endless_update(workload: Workload) -> Iterator[Reason]:
    """Kueue 0.19 admits a LeaderWorkerSet's surge only until `replicas` groups are new, and reads a percentage as 0."""
    group = workload.groups[0] if workload.manifest.kind == "LeaderWorkerSet" else None
    if not group or not (rollout := group.rollout) or not rollout.surge:
        return
    is_share = isinstance(workload.manifest.at(*rollout.location, "maxSurge"), str)
    if not rollout.unavailable:
        cause = "Kueue withdraws its surge before the last group is replaced, and maxUnavailable is 0"
    elif is_share and min(rollout.surge, rollout.unavailable) < group.replicas:
        cause = "Kueue admits no surge that is given as a percentage"
    else:
        return
    hint = "set maxSurge to 0, and maxUnavailable to 1 or more"
    yield Reason(ReasonCode.UPDATE_HANGS, f"an update of it cannot finish, since {cause}", hint, rollout.location)


def refused_or_missed(old: Workload, new: Workload) -> Iterator[Reason]:
    """Kueue's webhook refuses most changes to what a pod needs. Those that it misses leave its admission too small."""
    if new.manifest.kind not in _ADMITTED_ONCE:
        return
    before, after = ({template.location: template for template in side.templates} for side in (old, new))
    for location in before.keys() & after.keys():
        was, is_now = _fixed(old, before[location]), _fixed(new, after[location])
        if changed := [field for field in is_now if is_now[field] != was[field]]:
            message = f"Kueue refuses a change to the {changed[0]} of a {new.manifest.kind} that it manages"
            yield invalid(message, _HINT, (*location, "spec"))
        elif any(amount > before[location].request.get(name, 0) for name, amount in after[location].request.items()):
            message = "its pods grow, and Kueue goes on placing them at their old size, so an update may hang"
            yield Reason(ReasonCode.UPDATE_MAY_HANG, message, _HINT, (*location, "spec", "containers"))
    if before.keys() != after.keys():
        yield invalid("Kueue refuses to add or remove a template of a LeaderWorkerSet", _HINT, ("spec",))
    replicas = [side.manifest.count("spec", "replicas", default=1) for side in (old, new)]
    if new.manifest.kind == "StatefulSet" and 0 not in replicas and replicas[0] != replicas[1]:
        message = "Kueue refuses to scale a StatefulSet that it manages, except to or from 0"
        yield invalid(message, "scale it to 0 first", ("spec", "replicas"))
    sizes = [side.groups[0].min_available or 0 for side in (old, new)]
    if new.manifest.kind == "LeaderWorkerSet" and sizes[0] != sizes[1]:
        message = "Kueue refuses a change to the size of a LeaderWorkerSet that it manages"
        yield invalid(message, _HINT, ("spec", "leaderWorkerTemplate", "size"))


def _fixed(workload: Workload, template: PodTemplate) -> dict[str, Any]:
    """Return the parts of the template that may not change, as written. A limit is not among them."""
    manifest, spec = workload.manifest, (*template.location, "spec")
    containers = [*manifest.each(*spec, "initContainers"), *manifest.each(*spec, "containers")]
    return {
        **{field: manifest.at(*spec, field) or None for field in _FIXED_FIELDS},
        "requests": [manifest.amounts(*key, "resources", "requests") for key in (spec, *containers)],
        "ports": [
            [
                manifest.texts(*port) | {"protocol": manifest.text(*port, "protocol") or "TCP"}
                for port in manifest.each(*key, "ports")
            ]
            for key in containers
        ],
    }
