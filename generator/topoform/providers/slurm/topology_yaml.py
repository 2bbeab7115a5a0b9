"""Reads topology.yaml."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from topoform.formats.validation import suggest
from topoform.model.codes import Code
from topoform.model.errors import bad_input
from topoform.model.finding import Finding
from topoform.providers.common.hostlists import Hostlists, Place
from topoform.providers.common.records import Format, Id
from topoform.providers.slurm.layout import Layout

FORMAT = Format("Slurm's topology.yaml", "give the file as Slurm reads it; nodes and children are hostlist strings")
SIGN = re.compile(r'^[-\[{ ]*+"?topology"? *: *+[^\s{]|\A\[.*"topology": *"', re.MULTILINE)
Name = Id | int


class Switch(Struct):
    switch: Name
    nodes: str | int | None = None
    children: str | int | None = None


class Block(Struct):
    block: Name
    nodes: str | int | None = None


class Tree(Struct):
    switches: list[Switch]


class Blocks(Struct):
    blocks: list[Block]
    block_sizes: list[int] = []


class Entry(Struct):
    topology: Name
    cluster_default: bool = False
    tree: Tree | None = None
    block: Blocks | None = None
    flat: Any = None


def read(document: Any, file: str, wanted: Sequence[str], hostlists: Hostlists) -> tuple[list[Layout], list[Finding]]:
    """The topologies in the file's order, less those that would put a node in a second place."""
    entries: dict[str, Entry] = {}
    findings = list(_unknown_keys(document))
    for entry in FORMAT.read(document, list[Entry], file):
        if entries.setdefault(str(entry.topology), entry) is not entry:
            message = f"the topology {entry.topology} is defined twice; as in Slurm, the first counts"
            findings.append(Finding(Code.ODD_ENTRY, message, hint="keep one of them"))
    usable = {name: entry for name, entry in entries.items() if entry.tree or entry.block}
    if unknown := [name for name in wanted if name not in usable]:
        message = f"the file has no tree or block topology {unknown[0]!r}"
        raise bad_input(message, suggest(unknown[0], usable), file=file)
    default = next((name for name, entry in entries.items() if entry.cluster_default), next(iter(entries), ""))
    flat = [name for name, entry in entries.items() if entry.flat not in (None, False)]
    chosen: dict[str, Layout] = {}
    for name in (*(wanted or sorted(usable, key=lambda name: name != default)), *flat):
        layout = _layout(entries[name], Layout(hostlists, name, name == default), Place(file))
        if (name in flat or layout.paths or layout.domains) and all(_agree(layout, other) for other in chosen.values()):
            chosen[name] = layout
    if skipped := sorted(set(wanted or entries) - chosen.keys()):
        message = f"left out, as no tree or blocks of nodes, or at odds with another topology: {', '.join(skipped)}"
        hint = "slurmctld will not start if a partition names one; choose what is read with the option topologies"
        findings.append(Finding(Code.TOPOLOGY_SKIPPED, message, hint=hint))
    return [chosen[name] for name in entries if name in chosen], findings


def _agree(layout: Layout, other: Layout) -> bool:
    same_paths = all(other.paths.get(node, path) == path for node, path in layout.paths.items())
    return same_paths and all(other.domains.get(node, block) == block for node, block in layout.domains.items())


def _layout(entry: Entry, layout: Layout, at: Place) -> Layout:
    for switch in entry.tree.switches if entry.tree else ():
        nodes, children = _text(switch.nodes), _text(switch.children)
        if nodes and children:
            message = f"the switch {switch.switch} has both nodes and children; as in Slurm, the children are ignored"
            layout.odd(message, "move its nodes to a leaf switch of their own")
        layout.switch(str(switch.switch), nodes, "" if nodes else children, at)
    for block in entry.block.blocks if entry.block else ():
        layout.block(str(block.block), _text(block.nodes), at)
    if entry.block:
        layout.sizes = entry.block.block_sizes
    return layout


def _unknown_keys(document: Any) -> Iterator[Finding]:
    """Slurm passes over them in silence, so that a misspelt `nodes` gives an empty leaf."""
    for entry in document if isinstance(document, list) else ():
        for kind, listing, fields in (("tree", "switches", Switch), ("block", "blocks", Block)):
            section = entry.get(kind) if isinstance(entry, dict) else None
            items = section.get(listing) if isinstance(section, dict) else None
            known = fields.__struct_fields__
            for item in items if isinstance(items, list) else ():
                for key in item.keys() - known if isinstance(item, dict) else ():
                    message = f"{item.get(known[0])} has the key {key!r}, which Slurm ignores"
                    yield Finding(Code.ODD_ENTRY, message, hint=suggest(str(key), known))


def _text(value: str | int | None) -> str:
    return "" if value is None else str(value)
