"""Reads topology.yaml."""

import re
from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from topoform.formats.validation import suggest
from topoform.model.codes import Code
from topoform.model.errors import bad_input
from topoform.model.finding import Finding
from topoform.providers.common.hostlists import Place
from topoform.providers.common.instances import UniqueRecords
from topoform.providers.common.records import Format, Id
from topoform.providers.slurm.layout import Layout

FORMAT = Format("Slurm's topology.yaml", "give the file as Slurm reads it; nodes and children are hostlist strings")
SIGN = re.compile(r'^[-\[{ ]*+"?topology"? *: *+[^\s{]|\A\[.*"topology": *"', re.MULTILINE)
Name = Id | int


class Switch(Struct, forbid_unknown_fields=True):  # Slurm reads a misspelt `nodes` as an empty leaf
    switch: Name
    nodes: str | int | None = None
    children: str | int | None = None


class Block(Struct, forbid_unknown_fields=True):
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


def read(document: Any, file: str, wanted: Sequence[str], layout: Layout) -> None:
    entries = UniqueRecords[Entry]("topology")
    for entry in FORMAT.read(document, list[Entry], file):
        entries.add(str(entry.topology), entry, file)
    usable = {name: entry for name, entry in entries.records.items() if entry.tree or entry.block}
    if unknown := [name for name in wanted if name not in usable]:
        message = f"the file has no tree or block topology {unknown[0]!r}"
        raise bad_input(message, suggest(unknown[0], usable), file=file)
    chosen = wanted or _usual(usable)
    for name in chosen:
        _add(usable[name], layout, Place(file))
    if not wanted and (skipped := sorted(entries.records.keys() - set(chosen))):
        message = f"only one tree and one block topology were read; left out: {', '.join(skipped)}"
        layout.findings.append(Finding(Code.TOPOLOGY_SKIPPED, message, hint="choose with the option topologies"))


def _usual(entries: dict[str, Entry]) -> list[str]:
    """The first tree and the first block topology, the cluster's default before any other."""
    names = sorted(entries, key=lambda name: not entries[name].cluster_default)
    trees, blocks = [name for name in names if entries[name].tree], [name for name in names if entries[name].block]
    return list(dict.fromkeys(trees[:1] + blocks[:1]))


def _add(entry: Entry, layout: Layout, at: Place) -> None:
    for switch in entry.tree.switches if entry.tree else ():
        layout.switch(str(switch.switch), _text(switch.nodes), _text(switch.children), at)
    for block in entry.block.blocks if entry.block else ():
        layout.block(str(block.block), _text(block.nodes), at)
    if entry.block and entry.block.block_sizes:
        layout.block_sizes(",".join(map(str, entry.block.block_sizes)))


def _text(value: str | int | None) -> str:
    return "" if value is None else str(value)
