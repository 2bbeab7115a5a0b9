"""The cluster as it would be with some of it drained."""

from collections.abc import Sequence

from topoform.model.topology import Topology
from topoform.review.lookup import Directory


def without(topology: Topology, names: Sequence[str]) -> Topology:
    """Takes away these hosts, and every node of these switches and NVLink domains. All else keeps its name and place.

    Each of `names` is a hostlist, in which * is a wildcard. A name that matches nothing raises `InputError`.
    """
    gone = Directory(topology).require(names).node_names()
    return topology.with_nodes(node for node in topology.nodes if node.name not in gone) if gone else topology
