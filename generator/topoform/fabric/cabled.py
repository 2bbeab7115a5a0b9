"""The nodes of a cabled fabric: those in today's tree, those beside it, and those that are off."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from topoform.fabric.faults import find_faults
from topoform.fabric.naming import name_paths
from topoform.fabric.tree import Tree, build_tree
from topoform.fabric.vote import commonest
from topoform.model.cabling import Cable, Cabling
from topoform.model.errors import bad_input
from topoform.model.finding import Finding
from topoform.model.hostlist import brief
from topoform.model.names import host_key
from topoform.model.node import Node
from topoform.model.selection import Selection
from topoform.model.topology import SwitchPath


def place_hosts(
    cabling: Cabling, facts: Sequence[Node], selection: Selection, previous: Sequence[Node]
) -> tuple[list[Node], list[Finding]]:
    """`facts` are what the source knows besides cables, such as NVLink domains."""
    cables = _cables_by_host(cabling, previous)
    chosen = cables if selection.takes_all else {host: own for host, own in cables.items() if selection.takes(host)}
    if not chosen:
        raise bad_input("no host of the fabric is selected", f"its hosts are {brief(cables)}", key=("nodes", "include"))
    earlier = {node.name: node.path for node in previous if node.path}
    shaping = {host: path for host, path in earlier.items() if host not in cables or host in chosen}
    tree = build_tree(cabling, chosen, shaping)
    paths = name_paths(tree, shaping)
    findings = list(find_faults(tree, chosen, paths))
    paths |= _beside_the_tree(tree, paths, {host: own for host, own in cables.items() if host not in chosen})
    known = {host_key(node.name): node for node in facts}
    nodes = [replace(known.pop(host_key(host), Node()), name=host, path=paths[host]) for host in cables]
    absent = list(_absent(previous, paths))
    off = {host_key(node.name) for node in absent}
    return [*nodes, *absent, *(node for key, node in known.items() if key not in off)], findings


def _cables_by_host(cabling: Cabling, previous: Sequence[Node]) -> dict[str, list[Cable]]:
    """A host keeps its earlier spelling, or a change of case would look like one host off and another new."""
    found: dict[str, list[Cable]] = defaultdict(list)
    for cable in cabling.cables:
        found[cable.host].append(cable)
    unseen = {node.name.lower(): node.name for node in previous if node.name not in found}
    for host in list(found) if unseen else ():
        if earlier := unseen.pop(host.lower(), None):
            found[earlier] = [replace(cable, host=earlier) for cable in found.pop(host)]
    return dict(found)


def _beside_the_tree(
    tree: Tree, paths: Mapping[str, SwitchPath], cables: Mapping[str, Sequence[Cable]]
) -> dict[str, SwitchPath]:
    """A host that is not selected is placed if its leaf is in the tree anyway."""
    neighbour = {switch: group.members[0] for group in tree.tiers[0] for switch in group.switches}
    nearest = {
        host: commonest(neighbour[c.switch] for c in own if c.switch in neighbour) for host, own in cables.items()
    }
    return {host: paths[other] if other else () for host, other in nearest.items()}


def _absent(previous: Sequence[Node], paths: Mapping[str, SwitchPath]) -> Iterator[Node]:
    above = {name: path[:depth] for path in set(paths.values()) for depth, name in enumerate(path)}
    for node in previous:
        if node.name not in paths and node.path:
            # It stays under its nearest switch that is still there, wherever that now hangs.
            depth = max((depth for depth, name in enumerate(node.path) if name in above), default=0)
            yield replace(node, absent=True, path=(*above.get(node.path[depth], ()), *node.path[depth:]))
