"""Which nodes make a Slurm block, and what it is called."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from topoform.model.errors import Key, Problems, bad_input
from topoform.model.names import domain_name, natural_key, rack_of, tier_number
from topoform.model.topology import SwitchPath, Topology
from topoform.outputs.slurm.block_names import name_from_nodes
from topoform.outputs.slurm.layout import Block
from topoform.outputs.slurm.settings import Layout

_LAST = "~"  # for an unknown switch: it sorts after every real name


class Unit(Struct):
    """A domain, sub-domain or switch: nodes that belong in one block, if the base size allows."""

    name: str
    domain: str
    path: SwitchPath
    nodes: list[str]


def find_units(topology: Topology, layout: Layout, key: Key) -> list[Unit]:
    tier = tier_number(layout.blocks_from)
    if tier is not None and tier >= topology.tiers:
        hint = f"the topology has {topology.tiers} tiers, from tier-0"
        raise bad_input(f"there is no {layout.blocks_from}", hint, key=(*key, "blocksFrom"))
    units = list(_domain_units(topology) if tier is None else _switch_units(topology, topology.tiers - 1 - tier))
    if layout.block_name:
        problems = Problems()
        for unit in units:
            with problems.caught():
                unit.name = name_from_nodes(layout.block_name, unit.nodes, unit.name, (*key, "blockName"))
        problems.check()
        _name_split_racks(units)
    return units


def _name_split_racks(units: Sequence[Unit]) -> None:
    """The parts of a split rack all get one name from their nodes. The largest keeps it; the rest add their clique."""
    taken = set()
    for unit in sorted(units, key=lambda unit: (-len(unit.nodes), unit.domain)):
        if rack := rack_of(unit.domain):
            if (rack, unit.name) in taken:
                unit.name = domain_name(f"{unit.name}.clique{unit.domain.rpartition('.')[2]}")
            taken.add((rack, unit.name))


def cut_blocks(units: Sequence[Unit], base: int, key: Key) -> list[Block]:
    """Blocks of at most `base` nodes."""
    blocks = []
    for unit in units:
        nodes = sorted(unit.nodes, key=natural_key) if len(unit.nodes) > base else unit.nodes
        for piece, start in enumerate(range(0, len(nodes), base), 1):
            name = domain_name(f"{unit.name}.{piece}") if start else unit.name
            blocks.append(Block(name, nodes[start : start + base], unit.path, unit.domain))
    if repeated := [name for name, uses in Counter(block.name for block in blocks).items() if uses > 1]:
        hint = "give each its own name, as with blockName"
        raise bad_input(f"two blocks would be named {repeated[0]}", hint, key=(*key, "blockName"))
    return blocks


def vanished_blocks(topology: Topology, layout: Layout, name: str, live: Sequence[Block]) -> list[Block]:
    """Empty blocks for those that a registered node may still name, each where it stood."""
    gone = [group for group in topology.vanished if group.kind == "block" and group.topology == name]
    if layout.blocks_from == "accelerator" and not layout.block_name:
        known = {group.domain for group in gone} | topology.domains.keys()
        gone += [group for group in topology.vanished if group.kind == "domain" and group.name not in known]
    depth = len(live[0].path) if live else topology.tiers
    paths = {block.domain: block.path for block in live}
    blocks = {}
    for group in gone:
        domain = group.domain or group.name
        path = paths.setdefault(domain, (*group.path, *(_LAST,) * depth)[:depth])
        blocks[group.name] = Block(group.name, (), path, domain)
    return [blocks[name] for name in blocks.keys() - {block.name for block in live}]


def _domain_units(topology: Topology) -> Iterator[Unit]:
    for domain, places in topology.domains.items():
        parts: dict[str, list[str]] = defaultdict(list)
        paths: dict[SwitchPath, int] = defaultdict(int)
        for place in places:
            path, _, sub_domain = place
            parts[sub_domain or domain] += [node.name for node in topology.places[place]]
            paths[path] += len(topology.places[place])
        if len(parts) > 1 and domain in parts:
            _fill_gaps(parts, domain)
        paths.pop((), None)
        position = _position(paths) if paths else (_LAST,) * topology.tiers
        for name, nodes in parts.items():
            yield Unit(name, domain, position, nodes)


def _fill_gaps(parts: dict[str, list[str]], domain: str) -> None:
    """Nodes of unknown sub-domain go where siblings are short, since a block of their own would change the sizes."""
    unknown = sorted(parts.pop(domain))
    full = max(map(len, parts.values()))
    for name in sorted(parts):
        room = full - len(parts[name])
        parts[name] += unknown[:room]
        del unknown[:room]
    if unknown:
        parts[domain] = unknown


def _position(paths: Mapping[SwitchPath, int]) -> SwitchPath:
    """Where a domain stands: with two thirds of its nodes, so that one stray or lost node does not move it."""
    most = max(paths, key=paths.__getitem__)
    return most if paths[most] * 3 >= sum(paths.values()) * 2 else min(paths)


def _switch_units(topology: Topology, depth: int) -> Iterator[Unit]:
    under: dict[SwitchPath, list[str]] = defaultdict(list)
    for path, nodes in topology.leaves.items():
        under[path[: depth + 1]] += [node.name for node in nodes]
    return (Unit(path[-1], path[-1], path[:-1], names) for path, names in under.items())
