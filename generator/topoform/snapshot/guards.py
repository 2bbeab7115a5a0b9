"""Refuses a snapshot that looks more like a broken discovery than like a real change."""

from collections.abc import Sequence

from topoform.inventory.cluster import ClusterConfig
from topoform.model.changes import compare_nodes
from topoform.model.errors import bad_input
from topoform.model.hostlist import brief
from topoform.model.node import Node

_HINT = "the earlier snapshot is kept; if the change is real, run again with --force"


def check_guards(old: Sequence[Node], new: Sequence[Node], config: ClusterConfig) -> None:
    selection, selector, max_change = config.nodes.selection(), config.nodes.node_selector, config.guard.max_change
    if selector and any(node.matches(selector) for node in old):
        old, new = ([node for node in nodes if node.matches(selector)] for nodes in (old, new))
    if not selection.takes_all and any(selection.takes(node.name, node.id) for node in old):
        old, new = ([node for node in nodes if selection.takes(node.name, node.id)] for nodes in (old, new))
    changes = compare_nodes(old, new)
    changed = [
        node.name or node.id or ""
        for node in (*changes.removed, *(a for a, b in changes.moved if _lost_its_place(a, b)))
    ]
    if is_mass_change(len(changed), len(old), max_change):
        message = (
            f"{len(changed):,} of {len(old):,} nodes would vanish or move, "
            f"more than guard.maxChange ({max_change:g}) allows"
        )
        raise bad_input(f"{message}: {brief(changed)}", _HINT, key=("guard", "maxChange"))
    absent = [node.name for node in new if node.absent]
    if len(absent) * 2 > len(new) and any(after.absent and not before.absent for before, after in changes.kept):
        raise bad_input(f"{len(absent):,} of {len(new):,} hosts are absent: {brief(absent)}", _HINT, key=("sources",))


def is_mass_change(changed: int, total: int, max_change: float) -> bool:
    return changed > 2 and changed > total * max_change


def _lost_its_place(before: Node, after: Node) -> bool:
    """Gaining a place, a domain or a tier is no move."""
    if before.domain and before.domain != after.domain:
        return True
    remaining = iter(after.path)
    return not all(switch in remaining for switch in before.path if switch)
