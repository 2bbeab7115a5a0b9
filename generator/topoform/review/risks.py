"""The changes that deserve a second look before they are merged."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from topoform.model.changes import NodeChanges
from topoform.model.codes import Code
from topoform.model.finding import count
from topoform.model.hostlist import brief
from topoform.review.state import Decisions, Kueue, Layout, Slinky, State
from topoform.snapshot.guards import is_mass_change

_START_AGAIN = "after the sync, delete all pods of a slice that runs there, or it will be split or stuck"


class Risk(Struct, frozen=True):
    code: str
    message: str


def find_risks(
    old: State, new: State, nodes: NodeChanges, restarts: Sequence[str], max_change: float
) -> Iterator[Risk]:
    if old.damaged:
        yield Risk("base-damaged", "the base's topology.json cannot be read, so no other risk can be found")
    lost = len(nodes.removed) + sum(after.absent and not before.absent for before, after in nodes.kept)
    moved = sum(bool(before.path or before.domain) for before, _ in nodes.moved)
    if is_mass_change(lost + moved, len(old.nodes), max_change):
        code = "mass-loss" if lost >= moved else "mass-movement"
        yield Risk(code, f"of {count(len(old.nodes), 'node')}, {lost:,} are lost and {moved:,} move")
    if not new.nodes:  # a cluster that is removed keeps all that was applied to it
        return
    if is_mass_change(len(nodes.renamed), len(old.nodes), max_change):
        names = (brief(pair[side].name for pair in nodes.renamed) for side in (0, 1))
        yield Risk("mass-rename", f"{len(nodes.renamed):,} instances change their names, from {' to '.join(names)}")
    if old.nodes and old.plan.tiers != new.plan.tiers:
        yield Risk(
            "tiers-changed",
            f"the number of tiers goes from {old.plan.tiers} to {new.plan.tiers}, which changes what tier-N means",
        )
    yield from dict.fromkeys(_slurm(old.plan, new.plan))
    yield from _deepened(old.plan.slinky, new)
    yield from _delivery(old.plan, new.plan)
    if old.plan.kueue:
        yield from _kueue(old.plan.kueue, new.plan.kueue)
    yield from _slices(old, new)
    yield from _shortfalls(old, new)
    for name in restarts:
        yield Risk("servers-restart", f"a pod template of {name} changes, which restarts all of its model servers")


def _slurm(old: Decisions, new: Decisions) -> Iterator[Risk]:
    dynamic = bool(old.slinky and old.slinky.mode == "dynamic")
    yield from _layouts(old.slurm, new.slurm, "Slurm", saved=False)
    if old.slinky and new.slinky:
        yield from _layouts(old.slinky.topologies, new.slinky.topologies, "Slinky", saved=dynamic)
    elif dynamic:
        yield Risk(
            "topology-removed", "Slinky's topology file goes; slurmctld dies if a registered node still names it"
        )


def _deepened(old: Slinky | None, new: State) -> Iterator[Risk]:
    for name, before in old.topologies.items() if old and old.mode == "dynamic" else ():
        after = new.plan.slinky.topologies.get(name) if new.plan.slinky else None
        if after and after.leaves and (inner := new.switches.intersection(before.leaves).difference(after.leaves)):
            yield Risk(
                "leaf-removed",
                f"{brief(inner)} is no longer a leaf; slurmctld dies if a registered node still ends its path there",
            )


def _layouts(old: Mapping[str, Layout], new: Mapping[str, Layout], consumer: str, saved: bool) -> Iterator[Risk]:
    """With `saved`, slurmctld holds each node's place in its state."""
    danger = (
        "slurmctld dies if a registered node still names it"
        if saved
        else "slurmctld dies if a node's Topology= still names it"
    )
    for name, before in old.items() if new else ():
        if (after := new.get(name)) is None:
            yield Risk(
                "topology-removed",
                f"{consumer} loses the topology {name}; slurmctld dies if a partition or node names it",
            )
            continue
        if before.plugin != after.plugin:
            yield Risk("plugin-changed", f"the topology {name} goes from {before.plugin} to {after.plugin}")
        elif before.block_sizes != after.block_sizes:
            sizes = (",".join(map(str, layout.block_sizes)) for layout in (before, after))
            yield Risk("block-sizes-changed", f"the block sizes of the topology {name} go from {' to '.join(sizes)}")
        roots = {root for root in before.roots if saved or not root.startswith("unplaced-")}
        for what, gone in (("block", set(before.blocks) - set(after.blocks)), ("root", roots - after.switches)):
            if gone:
                yield Risk(f"{what}-removed", f"{consumer} loses the {what} {brief(gone)}; {danger}")


def _delivery(old: Decisions, new: Decisions) -> Iterator[Risk]:
    if old.gitops and new.gitops and old.gitops != new.gitops:
        yield Risk("destination-changed", "another tool or cluster gets the outputs, and the old one keeps what it has")
    if old.node_labels and new.node_labels and old.node_labels != new.node_labels:
        yield Risk("node-delivery-changed", "Node labels pass to other sync units; check that the old ones are gone")


def _kueue(old: Kueue, new: Kueue | None) -> Iterator[Risk]:
    refused = "which is immutable: the API server will refuse the update until the object is deleted"
    if new is None:
        left = "the chart's queue stays behind, and its flavor matches no Node if it selects our labels"
        yield Risk("kueue-replaced", "Kueue's queues are deleted" if old.delivery == "objects" else left)
        return
    if (old.delivery, old.queue) != (new.delivery, new.queue):
        yield Risk(
            "kueue-replaced", "Kueue's queue is replaced by another; the old one stays while it is in use or untracked"
        )
    elif gone := old.flavors.keys() - new.flavors.keys():
        yield Risk("kueue-replaced", f"Kueue loses the flavor {brief(gone)}, which admitted workloads may hold")
    if old.delivery == new.delivery == "values" and old.chart[:4] != new.chart[:4]:
        yield Risk(
            "kueue-chart-changed", f"from chart {old.chart} to {new.chart}, its hook objects must be deleted by hand"
        )
    if old.delivery != new.delivery:
        return
    if old.levels != new.levels:
        yield Risk(
            "kueue-immutable", f"Kueue's levels go from {', '.join(old.levels)} to {', '.join(new.levels)}, {refused}"
        )
    for name in sorted(old.flavors.keys() & new.flavors.keys()):
        if old.flavors[name].get("labels") != new.flavors[name].get("labels"):
            yield Risk("kueue-immutable", f"the Kueue flavor {name} changes its node labels, {refused}")


def _slices(old: State, new: State) -> Iterator[Risk]:
    for name, before in old.plan.serving.items():
        after = new.plan.serving.get(name)
        if after and before.level != after.level:
            yield Risk("slice-moves", f"the slices of {name} move from the level {before.level} to {after.level}")
        if after and any(before.replicas.values()) and not any(after.replicas.values()):
            yield Risk("set-removed", f"{name} is scaled to 0, and its model servers stop")
        for one, domains in before.sets.items():
            if not after or one not in after.sets:
                yield Risk("set-removed", f"the set {one} is deleted, and its model servers stop")
            elif before.level == after.level and (lost := set(domains) - set(after.sets[one])):
                if before.mode == "kueue" and after.sets[one]:
                    moves = f"the slice {one} moves to {brief(after.sets[one])} from {brief(lost)}"
                    yield Risk("slice-moves", f"{moves}; {_START_AGAIN}")
                else:
                    yield Risk("slice-loses-domain", f"{one} loses the domain {brief(lost)}; {_START_AGAIN}")
        if after and (nodes := (after.left_to_others - before.left_to_others) & old.kubernetes_names):
            yield Risk("slice-loses-domain", f"{name} leaves {brief(nodes)} to other entries; {_START_AGAIN}")


def _shortfalls(old: State, new: State) -> Iterator[Risk]:
    for finding in new.findings:
        if finding.code in (Code.SHORTFALL, Code.ABSENT_CAPACITY, Code.DOMAIN_GONE) and finding not in old.findings:
            yield Risk("slice-loses-domain", finding.message)
