"""Every decision that the outputs rest on."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from topoform.inventory.cluster import ClusterConfig
from topoform.inventory.delivery import NodeLabels
from topoform.inventory.slurm import Slurm
from topoform.model.codes import Code
from topoform.model.errors import Problems
from topoform.model.finding import Finding, ordered
from topoform.model.node import Node
from topoform.model.topology import Topology
from topoform.plan.kueue import KueuePlan, plan_kueue
from topoform.plan.levels import Labeling
from topoform.plan.nodes import NodesPlan, plan_nodes
from topoform.plan.serving import ServingPlan, plan_serving
from topoform.plan.slinky import SlinkyPlan, plan_slinky
from topoform.plan.slurm import SlurmPlan, plan_slurm


@dataclass(frozen=True)
class Plan:
    """A part is None where its output is off."""

    name: str
    config: ClusterConfig
    topology: Topology
    slurm: SlurmPlan | None
    slinky: SlinkyPlan | None
    kueue: KueuePlan | None
    serving: Sequence[ServingPlan]
    nodes: NodesPlan | None

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        parts = (self.topology, self.slurm, self.slinky, self.kueue, self.nodes, *self.serving)
        return ordered([*(finding for part in parts if part for finding in part.findings), *_sharing(self.config)])

    @cached_property
    def quotas(self) -> dict[str, dict[str, str]]:
        """For each Kueue flavor, the quota of each resource."""
        if not self.kueue:
            return {}
        requested = {name for entry in self.serving for pods in entry.option.pods for name in pods.request}
        return {flavor.name: self.kueue.quota(flavor, requested) for flavor in self.kueue.flavors}


def make_plan(name: str, config: ClusterConfig, topology: Topology) -> Plan:
    labeling = Labeling(config, topology)
    slurm = slinky = kueue = None
    serving: Sequence[ServingPlan] = ()
    problems = Problems()
    with problems.caught():
        if config.slurm or config.slinky:
            slurm = plan_slurm(config.slurm or Slurm(), topology)
        if config.slinky and slurm:
            slinky = plan_slinky(config.slinky, config.slurm or Slurm(), slurm, topology, labeling)
    with problems.caught():
        if config.kueue:
            kueue = plan_kueue(config.kueue, _free_nodes(config, labeling), labeling)
    with problems.caught():
        if config.serving:
            serving = plan_serving(config, _free_nodes(config, labeling), labeling, kueue)
    problems.check()
    nodes = None
    if config.node_labels or (slinky and slinky.specs):
        marks = dict(kueue.marks if kueue else {}) | {
            key: values for entry in serving for key, values in entry.marks().items()
        }
        nodes = plan_nodes(config.node_labels or NodeLabels(), labeling, marks, slinky.specs if slinky else {})
    return Plan(name, config, topology, slurm if config.slurm else None, slinky, kueue, serving, nodes)


def _free_nodes(config: ClusterConfig, labeling: Labeling) -> Mapping[str, Node]:
    nodes = labeling.topology.kubernetes_nodes
    if not config.slinky or not config.slinky.node_selector:
        return nodes
    workers = labeling.select(nodes, config.slinky.node_selector, ("slinky", "nodeSelector"))
    return {name: node for name, node in nodes.items() if name not in workers}


def _sharing(config: ClusterConfig) -> Iterator[Finding]:
    if config.slinky and config.serving and not config.slinky.node_selector:
        message = "Slinky has no nodeSelector, so Slurm jobs may take the GPUs that serving counts on"
        yield Finding(Code.SHARED_WITH_SLINKY, message, hint="set slinky.nodeSelector")
