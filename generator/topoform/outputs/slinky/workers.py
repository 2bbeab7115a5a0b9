"""Which Nodes run slurmd, and which are left for others."""

from collections.abc import Mapping

from topoform.model.node import Node
from topoform.outputs.plan import Plan
from topoform.outputs.slinky.settings import Slinky


def select_workers(config: Slinky, plan: Plan) -> Mapping[str, Node]:
    return plan.labeling.select(plan.topology.kubernetes_nodes, config.node_selector, ("slinky", "nodeSelector"))


def free_nodes(plan: Plan) -> Mapping[str, Node]:
    """The Nodes that Slinky has not set apart with a selector."""
    nodes, config = plan.topology.kubernetes_nodes, plan.section(Slinky)
    if not config or not config.node_selector:
        return nodes
    workers = select_workers(config, plan)
    return {name: node for name, node in nodes.items() if name not in workers}
