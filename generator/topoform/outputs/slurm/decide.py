"""Decides the Slurm topologies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from topoform.model.codes import Code
from topoform.model.errors import InputError, Key, Problems, bad_input
from topoform.model.finding import Finding, about
from topoform.model.names import host_key
from topoform.model.selection import Patterns, Selection
from topoform.model.topology import Topology
from topoform.outputs.slurm.block_sizes import plan_blocks
from topoform.outputs.slurm.layout import BLOCK, FLAT, TREE, SlurmTopology, require_release
from topoform.outputs.slurm.settings import Layout, NamedTopology, Slurm
from topoform.outputs.slurm.tree import extra_leaves, plan_tree


@dataclass(frozen=True)
class SlurmPlan:
    config: Slurm
    topologies: Sequence[SlurmTopology]
    as_yaml: bool
    findings: Sequence[Finding]

    @property
    def file_name(self) -> str:
        return "topology.yaml" if self.as_yaml else "topology.conf"


def plan_slurm(
    config: Slurm, topology: Topology, dynamic: bool = False, sizes: Mapping[str, tuple[int, ...]] | None = None
) -> SlurmPlan:
    """A `dynamic` plan keeps what a registered node may still name. `sizes` are those of the whole cluster."""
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
            made = _plan_topology(name, decided, topology, extra, config, dynamic)
            if made.plugin != FLAT and not made.switches and not made.blocks:
                if not (sizes and as_yaml):
                    raise _nothing_to_place(name, layout, topology, config)
                made = SlurmTopology(name, FLAT)  # it has nodes, though none of these; a partition may still name it
            planned.append(replace(made, default=name == default))
    problems.check()
    findings += [finding for made in planned for finding in made.findings]
    return SlurmPlan(config, planned, as_yaml, [*findings, *_uncovered(config, topology)])


def layout_key(config: Slurm, name: str) -> Key:
    return ("slurm", "topologies", name) if config.topologies else ("slurm",)


def _plan_topology(
    name: str, layout: Layout, topology: Topology, extra: Mapping[str, list[str]], config: Slurm, dynamic: bool
) -> SlurmTopology:
    key = layout_key(config, name)
    if isinstance(layout, NamedTopology) and layout.nodes:
        own = Selection(layout.nodes)
        topology = topology.with_nodes(node for node in topology.nodes if own.takes(node.name, node.kubernetes_name))
        extra = {leaf: mine for leaf, hosts in extra.items() if (mine := list(filter(own.takes, hosts)))}
    if layout.plugin == TREE:
        switches, findings = plan_tree(topology, layout, name, extra, key, dynamic)
        return SlurmTopology(name, TREE, switches=switches, findings=findings)
    if layout.plugin == BLOCK:
        return plan_blocks(topology, layout, name, config.version, key, dynamic)
    return SlurmTopology(name, FLAT)


def _nothing_to_place(name: str, layout: Layout, topology: Topology, config: Slurm) -> InputError:
    key = layout_key(config, name)
    own = Selection(layout.nodes if isinstance(layout, NamedTopology) else ())
    if not any(own.takes(node.name, node.kubernetes_name) for node in topology.nodes):
        return bad_input(
            f"the topology {name} matches no node", "check its `nodes`, or make it topology/flat", key=(*key, "nodes")
        )
    if layout.plugin == BLOCK and layout.blocks_from == "accelerator":
        hint = "add a source of NVLink domains (dra, nvidia-smi, a table's domain column), or set `blocksFrom: tier-0`"
        return bad_input("blocks were asked for, and no node has an NVLink domain", hint, key=(*key, "plugin"))
    hint = "add a source that knows the network, or use blocks of NVLink domains"
    return bad_input(f"{layout.plugin} was asked for, and none of its nodes has a switch", hint, key=key)


def _uncovered(config: Slurm, topology: Topology) -> list[Finding]:
    findings = []
    if config.extra_leaves and all(layout.plugin != TREE for layout in config.layouts().values()):
        message = "extraLeaves needs a tree; without one, its nodes run jobs as nodes outside every block do"
        findings.append(Finding(Code.EXTRA_LEAVES_UNUSED, message, severity="note"))
    for name, named in config.topologies.items():
        listed = Patterns(named.nodes).literals.values() if named.plugin != FLAT else ()
        known = Patterns(host for hosts in config.extra_leaves.values() for host in hosts)
        names = (
            {host_key(n) for node in topology.nodes for n in (node.name, node.kubernetes_name) if n}
            if listed
            else set()
        )
        unknown = [host for host in listed if host_key(host) not in names and not known.matches(host)]
        findings += about(Code.UNKNOWN_NODE, unknown, f"the topology {name} leaves out {{}} that no source gives")
    if config.topologies and all(named.nodes for named in config.topologies.values()):
        covered = Selection(pattern for named in config.topologies.values() for pattern in named.nodes)
        outside = [node.name for node in topology.nodes if not covered.takes(node.name, node.kubernetes_name)]
        findings += about(
            Code.NO_TOPOLOGY, outside, "none of slurm.topologies holds {}", hint="add a flat one for the rest"
        )
    return findings
