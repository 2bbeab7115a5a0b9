"""How the live Nodes differ from the committed patches or rules."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import Struct

from topoform.model import labels
from topoform.model.hostlist import brief
from topoform.outputs.base import Live
from topoform.outputs.node_labels.settings import NodeLabels


class _Marks(Struct):
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}


class _Metadata(_Marks, kw_only=True):
    name: str


class _Patch(Struct):
    metadata: _Metadata


class _Expression(Struct):
    value: list[str]


class _Match(Struct, rename="camel"):
    match_expressions: dict[str, _Expression]


class _Rule(_Marks, kw_only=True, rename="camel"):
    match_features: tuple[_Match]


class _Rules(Struct):
    rules: list[_Rule]


class _NodeFeatureRule(Struct):
    spec: _Rules


def drift(config: NodeLabels | None, live: Live) -> Iterator[str]:
    if not (wanted := _committed_marks(live)):
        return
    nodes = {node["metadata"]["name"]: node["metadata"] for node in live.items("/api/v1/nodes")}
    faults: dict[str, list[str]] = defaultdict(list)  # nodes with the same fault share a line
    for name in sorted(wanted.keys() - nodes.keys()):
        faults["not in the cluster"].append(name)
    for name in sorted(nodes):
        for fault in _faults(nodes[name], wanted.get(name) or _Marks(), config):
            faults[fault].append(name)
    for fault, names in faults.items():
        yield f"Node {brief(names)}: {fault}"


def _committed_marks(live: Live) -> dict[str, _Marks]:
    wanted: dict[str, _Marks] = {}
    for patch in live.committed("nodes/*nodes.yaml", _Patch):
        wanted[patch.metadata.name] = patch.metadata
    for rules in live.committed("nodes/rules.yaml", _NodeFeatureRule):
        for rule in rules.spec.rules:
            for names in rule.match_features[0].match_expressions.values():
                wanted |= dict.fromkeys(names.value, rule)
    return wanted


def _faults(metadata: Mapping[str, Any], wanted: _Marks, config: NodeLabels | None) -> Iterator[str]:
    has_labels, has_annotations = metadata.get("labels") or {}, metadata.get("annotations") or {}
    yield from _wrong_values("label", wanted.labels, has_labels)
    yield from _wrong_values("annotation", wanted.annotations, has_annotations)
    if wanted.labels or labels.MANAGED in has_labels:
        for key in sorted(has_labels.keys() - wanted.labels.keys()):
            if config.owns(key) if config else key.startswith(labels.OUR_PREFIX):
                yield f"label {key} should be gone"


def _wrong_values(what: str, wanted: Mapping[str, str], found: Mapping[str, str]) -> Iterator[str]:
    for key, value in wanted.items():
        if found.get(key) != value:
            yield f"{what} {key} is {repr(found[key]) if key in found else 'missing'}, and should be {value!r}"
