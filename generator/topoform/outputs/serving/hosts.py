"""The nodes that a role's pods may run on."""

from collections import Counter
from collections.abc import Mapping, Sequence

from topoform.model.errors import bad_input
from topoform.model.hostlist import brief
from topoform.model.node import Node
from topoform.outputs.kueue.decide import Flavor
from topoform.outputs.serving.site import NO_NODE_HINT
from topoform.outputs.serving.transport import Transport
from topoform.outputs.serving.workload import RoleSpec, Workload
from topoform.placement.capacity import GKE_NETWORK
from topoform.placement.labeling import Labeling, Reader
from topoform.placement.taints import tolerates


def role_hosts(workload: Workload, role: RoleSpec, nodes: Mapping[str, Node], labeling: Labeling) -> Mapping[str, Node]:
    key = workload.key(role.name)
    selected = labeling.select(nodes, role.selector, workload.key("nodeSelector"))
    with_gpus = {name: node for name, node in selected.items() if node.gpus}
    hosts = {
        name: node for name, node in with_gpus.items() if not node.taints or tolerates(role.tolerations, node.taints)
    }
    if not selected:
        raise bad_input(
            f"no node is left for {workload.name} {role.name}",
            NO_NODE_HINT,
            key=key,
        )
    if not with_gpus:
        raise bad_input(
            f"no node for {workload.name} {role.name} is known to have GPUs",
            "add a Node list, or set nodes.gpus",
            key=key,
        )
    if not hosts:
        taints = brief(taint.key for node in with_gpus.values() for taint in node.taints)
        raise bad_input(
            f"every node for {workload.name} {role.name} has a taint that it does not tolerate: {taints}",
            "add `tolerations`",
            key=key,
        )
    return hosts


def on_networks(nodes: Mapping[str, Node], transport: Transport) -> Mapping[str, Node]:
    """GKE adds a request for each of a pod's networks. Where no node lists a network, we cannot tell who has it."""
    for network in transport.networks:
        names = {f"{GKE_NETWORK}{network}", f"{GKE_NETWORK}{network}.IP"}
        nodes = {name: node for name, node in nodes.items() if not names.isdisjoint(node.resources or ())} or nodes
    return nodes


def one_flavor_a_domain(nodes: Mapping[str, Node], domain: Reader, flavors: Sequence[Flavor]) -> Mapping[str, Node]:
    """Kueue admits a group to one flavor, so in a domain with several only the largest counts."""
    if len(flavors) < 2:
        return nodes
    kinds = {
        name: (domain(nodes[name]) or "", flavor.name) for flavor in flavors for name in flavor.nodes if name in nodes
    }
    sizes = Counter(kinds.values())
    largest = dict(sorted(sizes, key=lambda kind: (sizes[kind], kind)))
    return {name: nodes[name] for name, (value, flavor) in kinds.items() if largest[value] == flavor}
