"""Which nodes make a Slurm block, and what it is called."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from topoform.inventory.slurm import Layout
from topoform.model.errors import InputError, Key, Problems, bad_input
from topoform.model.names import domain_name, natural_key, tier_number
from topoform.model.topology import Path, Topology
from topoform.plan.slurm.block_names import name_from_nodes
from topoform.plan.slurm.layout import Block

_LAST = "~"  # for an unknown switch: it sorts after every real name


@dataclass
class Unit:
    """A domain, sub-domain or switch: nodes that belong in one block, if the base size allows."""

    name: str
    domain: str
    path: Path
    nodes: list[str]


def find_units(topology: Topology, layout: Layout, key: Key, dynamic: bool) -> list[Unit]:
    tier = tier_number(layout.blocks_from)
    if tier is not None and tier >= topology.tiers:
        raise bad_input(
            f"there is no {layout.blocks_from}",
            f"the topology has {topology.tiers} tiers, from tier-0",
            key=(*key, "blocksFrom"),
        )
    units = list(_domain_units(topology) if tier is None else _switch_units(topology, topology.tiers - 1 - tier))
    if not units:
        hint = (
            "add a source of NVLink domains (dra, nvidia-smi, or a table's domain column), or set `blocksFrom: tier-0`"
        )
        what = "an NVLink domain" if tier is None else "a switch"
        raise bad_input(f"blocks were asked for, and no node has {what}", hint, key=(*key, "plugin"))
    gone = list(_vanished_units(topology, layout, units, key)) if dynamic else []
    if layout.block_name:
        problems = Problems()
        for unit in units:
            with problems.caught():
                unit.name = name_from_nodes(layout.block_name, unit.nodes, unit.name, (*key, "blockName"))
        problems.check()
    live = {unit.name for unit in units}
    return units + list({unit.name: unit for unit in gone if unit.name not in live}.values())


def cut_blocks(units: Sequence[Unit], base: int, key: Key, dynamic: bool) -> tuple[list[Block], bool]:
    """Blocks of at most `base` nodes, and whether any domain has more than one."""
    most = max(-(-len(unit.nodes) // base) for unit in units)
    split = most > 1 or len({unit.domain for unit in units}) < len(units)
    blocks = []
    for unit in sorted(units, key=lambda unit: (unit.domain, natural_key(unit.name) if split else ())):
        place = (*unit.path, unit.domain) if split else unit.path
        nodes = sorted(unit.nodes, key=natural_key) if len(unit.nodes) > base else unit.nodes
        # A dynamic node may still name a later piece of a domain that has shrunk.
        for piece in range(most if dynamic else -(-len(nodes) // base)):
            name = domain_name(f"{unit.name}.{piece + 1}") if piece else unit.name
            blocks.append(Block(name, nodes[piece * base : (piece + 1) * base], place))
    if repeated := [name for name, uses in Counter(block.name for block in blocks).items() if uses > 1]:
        raise bad_input(
            f"two blocks would be named {repeated[0]}",
            "give each its own name, as with blockName",
            key=(*key, "blockName"),
        )
    return blocks, split


def _domain_units(topology: Topology) -> Iterator[Unit]:
    for domain, places in topology.domains.items():
        parts: dict[str | None, list[str]] = defaultdict(list)
        paths: dict[Path, int] = defaultdict(int)
        for place in places:
            path, _, sub_domain = place
            parts[sub_domain] += [node.name for node in topology.places[place]]
            paths[path] += len(topology.places[place])
        paths.pop((), None)
        position = _position(paths) if paths else (_LAST,) * topology.tiers
        for part, names in parts.items():
            yield Unit(part or domain, domain, position, names)


def _position(paths: Mapping[Path, int]) -> Path:
    """Where a domain stands: with two thirds of its nodes, so that one stray or lost node does not move it."""
    most = max(paths, key=paths.__getitem__)
    return most if paths[most] * 3 >= sum(paths.values()) * 2 else min(paths)


def _switch_units(topology: Topology, depth: int) -> Iterator[Unit]:
    under: dict[Path, list[str]] = defaultdict(list)
    for path, nodes in topology.leaves.items():
        under[path[: depth + 1]] += [node.name for node in nodes]
    return (Unit(path[-1], path[-1], path[:-1], names) for path, names in under.items())


def _vanished_units(topology: Topology, layout: Layout, live: Sequence[Unit], key: Key) -> Iterator[Unit]:
    kinds = ("domain", "sub-domain") if layout.blocks_from == "accelerator" else ("switch",)
    depth, places = len(live[0].path), {unit.domain: unit.path for unit in live}
    divided = {group.domain for group in topology.vanished}
    for group in topology.vanished:
        if group.kind in kinds and group.name not in divided:
            domain = group.domain or group.name
            path = places.setdefault(domain, (*group.path, *(_LAST,) * depth)[:depth])
            yield Unit(_last_name(layout, group.node, key) or group.name, domain, path, [])


def _last_name(layout: Layout, node: str, key: Key) -> str | None:
    try:
        return name_from_nodes(layout.block_name, [node], node, key) if layout.block_name else None
    except InputError:
        return None  # the source knew the node only by its id
