"""Chooses how the KV cache travels from prefill to decode."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from math import ceil

from topoform.model.errors import bad_input
from topoform.model.node import Node
from topoform.outputs.serving.workload import Workload
from topoform.placement.capacity import EFA, GKE_NETWORK, is_rdma, tally

_MAX_DEVICES_A_GPU = 4  # a node that offers more is sharing its devices, and one unit gives a pod all of them
_Hosts = Mapping[str, Collection[Node]]


@dataclass(frozen=True)
class Transport:
    kind: str
    """rdma, efa, gke, nvlink or tcp."""
    resource: str | None = None
    devices: Mapping[str, int] = field(default_factory=dict)
    """How much of `resource` a pod of each role asks for."""
    networks: tuple[str, ...] = ()


def choose_transport(workload: Workload, hosts: _Hosts, in_nvlink_domain: bool) -> Transport:
    """`hosts` are the nodes that each role may run on. What most of them offer decides, so a faulty one does not."""
    config, key = workload.config, workload.key("transport")
    kind = {"infiniband": "rdma", "roce": "rdma", "tcp-fallback": "tcp"}.get(config.transport, config.transport)
    hosts = {role.name: _large_enough(hosts[role.name], role.config.gpus) for role in workload.roles}
    common = _common_resources(hosts, share=0.5 if kind == "auto" else 0)
    networks = config.networks or _gke_networks(common)
    whole = all(role.config.gpus == _usual(hosts[role.name], workload.gpu) for role in workload.roles)
    rdma = config.rdma_resource or min(filter(is_rdma, common), default=None)
    if kind == "auto":
        guesses = {
            "nvlink": in_nvlink_domain and whole and not config.rdma_resource and not config.networks,
            "efa": (config.rdma_resource or EFA) == EFA and EFA in {*common, config.rdma_resource},
            "gke": networks and (whole or config.networks),
            "rdma": rdma,
        }
        kind = next((name for name, fits in guesses.items() if fits), "tcp")
    if kind in ("nvlink", "gke") and not whole:
        raise bad_input(f"the {kind} transport takes one pod a node", "give each role all of a node's GPUs", key=key)
    if kind == "gke" and not networks:
        raise bad_input("the nodes offer no GKE RDMA network", "list them in `networks`", key=key)
    if kind == "rdma" and not rdma:
        raise bad_input(
            "the nodes offer no RDMA resource that we know", "name it in rdmaResource, as in rdma/ib", key=key
        )
    resource = {"rdma": rdma, "efa": config.rdma_resource or EFA}.get(kind)
    devices = _devices(workload, hosts, resource) if resource else {}
    return Transport(kind, resource, devices, networks if kind == "gke" else ())


def _large_enough(nodes: Collection[Node], gpus: int) -> Collection[Node]:
    return [node for node in nodes if (node.gpus or 0) >= gpus] or nodes


def _common_resources(hosts: _Hosts, share: float) -> set[str]:
    common = []
    for nodes in hosts.values():
        counts = Counter(name for node in nodes if node.resources for name in node.resources)
        common.append({name for name, number in counts.items() if number >= share * len(nodes)})
    return set.intersection(*common)


def _gke_networks(resources: Collection[str]) -> tuple[str, ...]:
    names = {name.removeprefix(GKE_NETWORK).removesuffix(".IP") for name in resources if name.startswith(GKE_NETWORK)}
    return tuple(sorted(name for name in names if "rdma" in name))


def _usual(nodes: Collection[Node], resource: str) -> int:
    counts = {amount: number for amount, number in tally(nodes, resource).items() if amount}
    return int(max(counts, key=lambda amount: (counts[amount], amount), default=0))


def _devices(workload: Workload, hosts: _Hosts, resource: str) -> dict[str, int]:
    devices = {}
    for role in workload.roles:
        have, gpus = _usual(hosts[role.name], resource), _usual(hosts[role.name], workload.gpu)
        share = ceil(have * role.config.gpus / gpus) if 0 < have <= _MAX_DEVICES_A_GPU * gpus else 1
        devices[role.name] = int(role.requested().get(resource, 0)) or role.config.rdma_devices or share
    return devices
