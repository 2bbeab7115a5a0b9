"""What Nodes offer to pods."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

from topoform.inventory.serving import Toleration
from topoform.model.node import Node, Taint
from topoform.model.quantity import GPU_RESOURCES, parse_quantity

EFA = "vpc.amazonaws.com/efa"
GKE_NETWORK = "networking.gke.io.networks/"


def gpu_resource(nodes: Iterable[Node]) -> str:
    offered = {name for node in nodes for name in node.resources or () if name in GPU_RESOURCES}
    return next((name for name in GPU_RESOURCES if name in offered), GPU_RESOURCES[0])


def is_rdma(resource: str) -> bool:
    return resource.startswith(("rdma/", "nvidia.com/rdma", "nvidia.com/mlnxnics", "nvidia.com/hostdev"))


def offered(node: Node, resource: str) -> Fraction | int | None:
    """How much of `resource` a Node has, or None if no source says."""
    resources = node.resources or {}
    if resource in resources:
        return parse_quantity(resources[resource])
    if resource in GPU_RESOURCES:
        return 0 if any(name in resources for name in GPU_RESOURCES) else node.gpus or 0
    return 0 if resources else None


def tolerates(tolerations: Sequence[Toleration], taints: Iterable[Taint]) -> bool:
    return all(
        taint.effect == "PreferNoSchedule" or any(_covers(one, taint) for one in tolerations) for taint in taints
    )


def _covers(toleration: Toleration, taint: Taint) -> bool:
    same_value = toleration.operator == "Exists" or toleration.value == taint.value
    return toleration.key in (None, taint.key) and toleration.effect in (None, taint.effect) and same_value
