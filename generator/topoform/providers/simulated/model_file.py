"""Reads Topograph's model files."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from msgspec import Meta, Struct

from topoform.formats.validation import suggest
from topoform.model.errors import bad_input
from topoform.model.node import Node
from topoform.providers.base import Context, Discovery, Reply
from topoform.providers.common.hostlists import Hostlists, Place
from topoform.providers.common.instances import UniqueRecords
from topoform.providers.common.records import Format, Id, has_key
from topoform.providers.simulated.cluster import DOMAIN, SUB_DOMAIN, SimulatedOptions

FORMAT = Format("a Topograph model", "a model has `blocks`, each with `nodes`, and may have `switches`")
MAX_DEPTH = 32
Name = Id | int
Metadata = dict[str, str | int | float | bool] | None


class Switch(Struct, forbid_unknown_fields=True):
    switches: list[Name] | None = None
    labels: Metadata = None
    annotations: Metadata = None


class Block(Struct, forbid_unknown_fields=True):
    nodes: Annotated[list[Name], Meta(min_length=1)]
    switch: Name | None = None
    labels: Metadata = None
    annotations: Metadata = None


class Model(Struct, forbid_unknown_fields=True):
    blocks: Annotated[list[Block], Meta(min_length=1)]
    switches: dict[str, Switch | None] | None = None


def detect(text: str) -> bool:
    return has_key(text, "switches", "blocks") and has_key(text, "nodes", "switches")


def parse(replies: Sequence[Reply], options: SimulatedOptions, context: Context) -> Discovery:
    nodes, hostlists = UniqueRecords[Node]("node"), Hostlists()
    for document, file in FORMAT.documents(replies):
        for node in _nodes(FORMAT.read(document, Model, file), hostlists, file):
            nodes.add(node.name, node, file)
    return Discovery(list(nodes.records.values()))


def _nodes(model: Model, hostlists: Hostlists, file: str) -> Iterator[Node]:
    switches = {name: switch for name, switch in (model.switches or {}).items() if switch}
    parents = _parents(switches, file)
    known = {*(model.switches or ()), *parents}
    for block in model.blocks:
        leaf = None if block.switch is None else str(block.switch)
        if leaf is not None and leaf not in known:
            raise bad_input(f"a block names the switch {leaf!r}, which is not defined", suggest(leaf, known), file=file)
        path = _path(leaf, parents, file)
        owners: list[Switch | Block] = [*(switches[name] for name in path if name in switches), block]
        labels = _merged([owner.labels for owner in owners])
        notes = _merged([owner.annotations for owner in owners])
        domain, sub_domain = notes.get(DOMAIN) or None, notes.get(SUB_DOMAIN) or None
        if not (names := hostlists.expand(",".join(map(str, block.nodes)), Place(file))):
            raise FORMAT.refusal("a block has no nodes", file)
        for name in names:
            yield Node(name, f"i-{name}", path, domain, sub_domain, labels=labels or None)


def _parents(switches: dict[str, Switch], file: str) -> dict[str, str]:
    parents: dict[str, str] = {}
    for name, switch in switches.items():
        for child in map(str, switch.switches or ()):
            if child in parents:
                message = f"the switch {child!r} is listed twice, under {parents[child]!r} and {name!r}"
                raise bad_input(message, "keep it under one parent", file=file)
            parents[child] = name
    return parents


def _path(switch: str | None, parents: dict[str, str], file: str) -> tuple[str, ...]:
    path: tuple[str, ...] = ()
    while switch is not None:
        if len(path) == MAX_DEPTH:
            message = f"the switches above {path[-1]!r} form a cycle, or are over {MAX_DEPTH} deep"
            raise bad_input(message, "list under a switch only the switches below it", file=file)
        path, switch = (switch, *path), parents.get(switch)
    return path


def _merged(layers: list[Metadata]) -> dict[str, str]:
    """What is nearer the node wins."""
    merged = {}
    for layer in layers:
        for key, value in (layer or {}).items():
            merged[key] = str(value).lower() if isinstance(value, bool) else str(value)
    return merged
