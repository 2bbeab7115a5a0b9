"""What a change does to Slurm."""

from collections.abc import Iterator, Set

from msgspec import Struct

from topoform.model.hostlist import brief
from topoform.outputs.change import Change, Effect, Risk, Side
from topoform.outputs.slurm.decide import SlurmPlan
from topoform.outputs.slurm.tree import CLOUD_ROOT


class TopologySummary(Struct, frozen=True, omit_defaults=True, rename="camel"):
    plugin: str
    roots: tuple[str, ...] = ()
    leaves: tuple[str, ...] = ()
    block_sizes: tuple[int, ...] = ()
    blocks: tuple[str, ...] = ()


Summaries = dict[str, TopologySummary]


def summarize(slurm: SlurmPlan, with_leaves: bool = False) -> Summaries:
    found = {}
    for topology in slurm.topologies:
        leaves = [switch.path[-1] for switch in topology.switches if with_leaves and not switch.children]
        found[topology.name] = TopologySummary(
            plugin=topology.plugin,
            roots=tuple(switch.path[0] for switch in topology.switches if len(switch.path) == 1),
            leaves=tuple(leaves),
            block_sizes=topology.block_sizes,
            blocks=tuple(block.name for block in topology.blocks if not block.padding),
        )
    return found


def review(change: Change[Summaries]) -> Iterator[Risk | Effect]:
    slurm = change.plan.decision(SlurmPlan)
    if change.before and slurm:
        yield from topology_risks(change.before, slurm, "Slurm", registered=False, fleeting=_fleeting(change.old))
    if change.touched("slurm"):
        reads = "reads the new file at the next reconfigure; running jobs stay where they are"
        yield Effect("Slurm", reads if slurm else "keeps its installed file")


def _fleeting(side: Side) -> set[str]:
    """The switches and domains that come and go as Slurm powers its nodes up and down."""
    lasting = {(node.path, node.domain) for node in side.nodes if not node.elastic}
    names = {name for path, domain in lasting for name in (*path, domain)}
    return {CLOUD_ROOT, *side.switches, *side.domains} - names


def topology_risks(
    old: Summaries, slurm: SlurmPlan, consumer: str, registered: bool, fleeting: Set[str] = frozenset()
) -> Iterator[Risk]:
    """With `registered`, nodes tell slurmctld their places, and it holds them in its saved state."""
    new = summarize(slurm)
    switches = {topology.name: {switch.path[-1] for switch in topology.switches} for topology in slurm.topologies}
    holder = "a registered node" if registered else "a node's Topology="
    danger = f"slurmctld dies if {holder} still names it"
    for name, before in old.items():
        if (after := new.get(name)) is None:
            message = f"{consumer} loses the topology {name}; slurmctld dies if a partition or node names it"
            yield Risk("topology-removed", message)
            continue
        if before.plugin != after.plugin:
            yield Risk("plugin-changed", f"the topology {name} goes from {before.plugin} to {after.plugin}")
        elif before.block_sizes != after.block_sizes:
            sizes = (",".join(map(str, side.block_sizes)) for side in (before, after))
            yield Risk("block-sizes-changed", f"the block sizes of the topology {name} go from {' to '.join(sizes)}")
        if gone := set(before.blocks) - set(after.blocks) - fleeting:
            yield Risk("block-removed", f"{consumer} loses the block {brief(gone)}; {danger}")
        roots = {root for root in before.roots if registered or not root.startswith("unplaced-")}
        if gone := roots - switches[name] - fleeting:
            yield Risk("root-removed", f"{consumer} loses the root {brief(gone)}; {danger}")
