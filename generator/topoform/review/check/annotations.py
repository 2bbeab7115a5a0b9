"""What Kueue's annotations on a pod template ask for, and which of them its webhook refuses."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from topoform.model.errors import Key
from topoform.review.check.workload import Named, Remark, Template, Workload

PREFIX = "kueue.x-k8s.io/podset-"


@dataclass
class TopologyRequest:
    required: Named | None = None
    preferred: Named | None = None
    slices: list[tuple[Named, int]] = field(default_factory=list)
    """Widest first, each with its number of pods."""
    group_name: str | None = None

    def levels(self) -> list[Named]:
        return [*filter(None, (self.required, self.preferred)), *(level for level, _ in self.slices)]


def read_request(workload: Workload, template: Template, pods: int) -> TopologyRequest:
    """`pods` is the size of the pod set. What the webhook would refuse is added to the workload's refusals."""

    def named(name: str) -> Named | None:
        value = template.annotations.get(PREFIX + name)
        return None if value is None else Named(value, annotation_key(template, name))

    def refuse(message: str, hint: str, name: str) -> None:
        workload.refusals.append(Remark(f"Kueue refuses {message}", hint, annotation_key(template, name)))

    group = named("group-name")
    request = TopologyRequest(
        named("required-topology"), named("preferred-topology"), [], group.name if group else None
    )
    if sum(map(bool, (request.required, request.preferred, named("unconstrained-topology")))) > 1:
        refuse("more than one of required, preferred and unconstrained", "keep one of them", "required-topology")
    try:
        request.slices = _slices(
            *map(named, ("slice-required-topology", "slice-size", "slice-required-topology-constraints"))
        )
    except (ValueError, KeyError, TypeError):
        hint = "give both a level and a size, or else a JSON list of topology and size"
        refuse("these slice annotations", hint, "slice-size")
    sizes = [pods, *(size for _, size in request.slices)]
    if not all(0 < size <= pods for size in sizes[1:]):
        refuse(f"a slice size that is not from 1 to {pods}", "correct it", "slice-size")
        request.slices = []
    elif any(outer % inner for outer, inner in pairwise(sizes)):
        message = "its slice size does not divide its pods, which Kueue's releases treat differently"
        workload.doubts.append(Remark(message, "choose one that does", annotation_key(template, "slice-size")))
        request.slices = []
    if group and (request.slices or group.name.isdecimal() or not (request.required or request.preferred)):
        refuse("this group name", "use a word, with a required or preferred level and no slices", "group-name")
    return request


def check_pair(workload: Workload, members: Sequence[tuple[Template, int, TopologyRequest]]) -> bool:
    """Whether the pod sets that share a group name are a leader and its workers, who ask for the same."""
    asks = {(r.required and r.required.name, r.preferred and r.preferred.name) for _, _, r in members}
    if len(members) == 2 and min(pods for _, pods, _ in members) <= 1 and len(asks) == 1:
        return True
    message = "Kueue refuses a group name unless exactly two pod sets share it, one of a single pod, with one level"
    key = annotation_key(members[0][0], "group-name")
    workload.refusals.append(Remark(message, "give the leader and its workers the same annotations", key))
    return False


def annotation_key(template: Template, name: str) -> Key:
    return (*template.key, "metadata", "annotations", PREFIX + name)


def _slices(level: Named | None, size: Named | None, layers: Named | None) -> list[tuple[Named, int]]:
    if layers and not level and not size:
        return [(Named(str(layer["topology"]), layers.key), int(layer["size"])) for layer in json.loads(layers.name)]
    if level and size and not layers:
        return [(level, int(size.name))]
    if level or size:
        raise ValueError
    return []
