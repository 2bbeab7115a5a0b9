"""Decides the Slurm topologies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from topoform.inventory.slurm import Layout, NamedTopology, Slurm
from topoform.model.errors import Key, Problems, bad_input
from topoform.model.finding import Finding, about
from topoform.model.selection import Selection
from topoform.model.topology import Topology
from topoform.plan.slurm.block_sizes import plan_blocks
from topoform.plan.slurm.layout import BLOCK, FLAT, TREE, SlurmTopology, require_release
from topoform.plan.slurm.tree import extra_leaves, plan_tree


@dataclass(frozen=True)
class SlurmPlan:
    version: str
    topologies: Sequence[SlurmTopology]
    as_yaml: bool
    findings: Sequence[Finding]

    @property
    def file_name(self) -> str:
        return "topology.yaml" if self.as_yaml else "topology.conf"


def plan_slurm(
    config: Slurm, topology: Topology, dynamic: bool = False, sizes: Mapping[str, tuple[int, ...]] | None = None
) -> SlurmPlan:
    """A `dynamic` plan keeps what a registered node may still name. `sizes` fixes block sizes."""
    as_yaml = bool(config.topologies) or config.plugin == FLAT or dynamic
    if as_yaml:
        require_release(
            config.version, "25.05", "topology.yaml", ("slurm", "topologies" if config.topologies else "plugin")
        )
    extra, findings = extra_leaves(topology, config.extra_leaves)
    layouts = config.layouts()
    default = next((name for name, named in config.topologies.items() if named.cluster_default), next(iter(layouts)))
    planned = []
    problems = Problems()
    for name, layout in layouts.items():
        decided = layout.model_copy(update={"block_sizes": sizes[name]}) if sizes else layout
        with problems.caught():
            one = _plan_one(name, decided, topology, extra, config, dynamic)
            planned.append(replace(one, default=name == default))
    problems.check()
    findings += [finding for one in planned for finding in one.findings]
    return SlurmPlan(config.version, planned, as_yaml, [*findings, *_uncovered(config, topology)])


def layout_key(config: Slurm, name: str) -> Key:
    return ("slurm", "topologies", name) if config.topologies else ("slurm",)


def _plan_one(
    name: str, layout: Layout, topology: Topology, extra: Mapping[str, list[str]], config: Slurm, dynamic: bool
) -> SlurmTopology:
    key = layout_key(config, name)
    if isinstance(layout, NamedTopology) and layout.nodes:
        own = Selection(layout.nodes)
        topology = topology.with_nodes(node for node in topology.nodes if own.takes(node.name, node.kubernetes_name))
        extra = {leaf: mine for leaf, hosts in extra.items() if (mine := list(filter(own.takes, hosts)))}
        if not topology.nodes and not extra and layout.plugin != FLAT:
            raise bad_input(f"the topology {name} matches no node", "check its `nodes`", key=(*key, "nodes"))
    if layout.plugin == TREE:
        switches, findings = plan_tree(topology, layout, extra, key, dynamic)
        return SlurmTopology(name, TREE, switches=switches, findings=findings)
    if layout.plugin == BLOCK:
        blocks, sizes, findings = plan_blocks(topology, layout, config.version, key, dynamic)
        return SlurmTopology(name, BLOCK, blocks=blocks, block_sizes=sizes, findings=findings)
    return SlurmTopology(name, FLAT)


def _uncovered(config: Slurm, topology: Topology) -> list[Finding]:
    findings = []
    if config.extra_leaves and all(layout.plugin != TREE for layout in config.layouts().values()):
        message = "extraLeaves needs a tree; without one, its nodes run jobs as nodes outside every block do"
        findings.append(Finding("extra-leaves-unused", message, severity="note"))
    if config.topologies and all(named.nodes for named in config.topologies.values()):
        covered = Selection(pattern for named in config.topologies.values() for pattern in named.nodes)
        outside = [node.name for node in topology.nodes if not covered.takes(node.name, node.kubernetes_name)]
        findings += about(
            "no-topology", outside, "none of slurm.topologies holds {}", hint="add a flat one for the rest"
        )
    return findings
