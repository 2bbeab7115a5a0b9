"""How one list of nodes differs from another."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from topoform.model.node import Node

Pair = tuple[Node, Node]


@dataclass
class NodeChanges:
    added: list[Node] = field(default_factory=list)
    removed: list[Node] = field(default_factory=list)
    moved: list[Pair] = field(default_factory=list)
    replaced: list[Pair] = field(default_factory=list)
    """Another machine under the same name, or in the same place. One that changed place is in `moved` too."""
    renamed: list[Pair] = field(default_factory=list)
    """The same instance under another name. These are also among the replaced, or the removed and added."""
    kept: list[Pair] = field(default_factory=list)
    """Every node that has the same name on both sides."""


def compare_nodes(old: Sequence[Node], new: Sequence[Node]) -> NodeChanges:
    """Nodes are paired by name. A new name that takes the place of a vanished one replaces it; the rest are added."""
    changes = NodeChanges()
    before = {node.name or node.id: node for node in old}
    fresh = []
    for node in new:
        if (earlier := before.pop(node.name or node.id, None)) is None:
            fresh.append(node)
            continue
        changes.kept.append((earlier, node))
        if _place(earlier) != _place(node):
            changes.moved.append((earlier, node))
        if earlier.id and node.id and earlier.id != node.id:
            changes.replaced.append((earlier, node))
    by_id = {node.id: key for key, node in before.items() if node.id}
    changes.renamed = [(before[by_id[node.id]], node) for node in fresh if node.id in by_id]
    vacated: dict[object, list[Node]] = defaultdict(list)
    for node in reversed(before.values()):
        vacated[_place(node)].append(node)
    for node in fresh:
        if vacated.get(_place(node)):
            changes.replaced.append((vacated[_place(node)].pop(), node))
        else:
            changes.added.append(node)
    for nodes in vacated.values():
        changes.removed += nodes
    changes.removed.sort(key=lambda node: (node.name, node.id or ""))
    return changes


def _place(node: Node) -> object:
    return node.path, node.domain, node.sub_domain
