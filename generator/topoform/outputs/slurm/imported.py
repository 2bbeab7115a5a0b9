"""Keeps the order and the spelling of a site's own file. Slurm breaks ties by order, and groups blocks by it."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from topoform.model.imported import Imported
from topoform.model.names import domain_name
from topoform.model.topology import Topology
from topoform.outputs.slurm.layout import Block, SwitchLine

# Slurm takes more names than Kubernetes does. A registered node's Topology= does not, so a dynamic file keeps ours.
_SWITCH_NAME = re.compile(r"[\w.:/+@-]{1,64}(?<![0-9]{20})", re.ASCII)
_BLOCK_NAME = re.compile(r"[\w.:/+@-]+", re.ASCII)


def find_imported(topology: Topology, kind: str, name: str) -> Imported | None:
    """The site's topology of this name, or else its first of this kind."""
    candidates = [imported for imported in topology.imported if imported.kind == kind]
    return min(candidates, key=lambda imported: imported.name != name, default=None)


def imported_topologies(topology: Topology) -> dict[str, dict[str, Any]]:
    """`slurm.topologies` for a site that has a topology.yaml, whose names its partitions use."""
    section = {}
    for imported in topology.imported:
        keys = {"plugin": f"topology/{imported.kind}", "clusterDefault": imported.cluster_default}
        if imported.name:
            section[imported.name] = {key: value for key, value in (keys | {"nodes": imported.nodes}).items() if value}
    return section


def switches_as_imported(
    lines: Sequence[SwitchLine], imported: Imported, given_names: Mapping[str, str], dynamic: bool
) -> list[SwitchLine]:
    """The site's switches in its order, and then the new ones."""
    position = {name: index for index, name in enumerate(imported.order)}
    names = [line.path[-1] for line in lines]
    taken = set(names)
    spelling = {}
    for name in () if dynamic else names:
        given = given_names.get(name, name)
        if given in position and given not in taken and _SWITCH_NAME.fullmatch(given):
            spelling[name] = given
            taken.add(given)

    def spelled(switches: Sequence[str]) -> tuple[str, ...]:
        return tuple(spelling.get(switch, switch) for switch in switches)

    ordered = sorted(lines, key=lambda line: position.get(given_names.get(line.path[-1], line.path[-1]), len(position)))
    return [replace(line, path=spelled(line.path), children=spelled(line.children)) for line in ordered]


def blocks_as_imported(arranged: Sequence[Block], imported: Imported, may_pad: bool, dynamic: bool) -> list[Block]:
    """The site's blocks in its order, and then the new ones. One that has no nodes holds its position, empty."""
    new = {block.name: block for block in arranged if not block.padding}
    if new.keys().isdisjoint(map(domain_name, imported.order)):
        return list(arranged)
    blocks = []
    for given in imported.order:
        name = given if _BLOCK_NAME.fullmatch(given) and not dynamic else domain_name(given)
        if block := new.pop(domain_name(given), None):
            blocks.append(replace(block, name=name))
        elif may_pad:
            blocks.append(Block(name, padding=True))
    return [*blocks, *new.values()]
