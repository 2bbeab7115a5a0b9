"""The risks of a change that concern no single output."""

from collections.abc import Iterator

from topoform.model.changes import NodeChanges
from topoform.model.finding import count
from topoform.model.hostlist import brief
from topoform.outputs.change import Risk
from topoform.review.state import State
from topoform.snapshot.guards import is_mass_change


def topology_risks(old: State, new: State, nodes: NodeChanges, max_change: float) -> Iterator[Risk]:
    if old.damaged:
        yield Risk("base-damaged", "the base's topology.json cannot be read, so no other risk can be found")
    total = len(old.side.nodes)
    lost = sum(not node.elastic for node in nodes.removed)
    lost += sum(after.absent and not before.absent for before, after in nodes.kept)
    moved = sum(bool(before.path or before.domain) for before, after in nodes.moved if not after.elastic)
    if is_mass_change(lost + moved, total, max_change):
        code = "mass-loss" if lost >= moved else "mass-movement"
        yield Risk(code, f"of {count(total, 'node')}, {lost:,} are lost and {moved:,} move")
    if is_mass_change(len(nodes.renamed), total, max_change):
        old_names = brief(before.name for before, _ in nodes.renamed)
        new_names = brief(after.name for _, after in nodes.renamed)
        message = f"{len(nodes.renamed):,} instances change their names, from {old_names} to {new_names}"
        yield Risk("mass-rename", message)
    if old.side.nodes and new.side.nodes and old.tiers != new.tiers:
        message = f"the number of tiers goes from {old.tiers} to {new.tiers}, which changes what tier-N means"
        yield Risk("tiers-changed", message)
