"""Label and annotation keys that more than one part of Topoform must agree on."""

OUR_PREFIX = "topoform/"
MANAGED = "topoform/managed"
"""On every Node that we label, so that a Node list shows which labels are our own."""

FENCE_PREFIX = "topoform/serving."
TIER_PREFIX = "fabric.topograph.run/tier-"
DOMAIN = "accelerator.topograph.run/domain"
SUB_DOMAIN = "accelerator.topograph.run/sub-domain"
HOSTNAME = "kubernetes.io/hostname"
CLIQUE = "nvidia.com/gpu.clique"
INSTANCE_TYPE = "node.kubernetes.io/instance-type"
GPU_PRODUCT = "nvidia.com/gpu.product"
GPU_MEMORY = "nvidia.com/gpu.memory"
GPU_COUNT = "nvidia.com/gpu.count"
GPU_REPLICAS = "nvidia.com/gpu.replicas"
GKE_ACCELERATOR = "cloud.google.com/gke-accelerator"
GKE_GPU_CLIENTS = "cloud.google.com/gke-max-shared-clients-per-gpu"
GKE_GPU_PARTITION = "cloud.google.com/gke-gpu-partition-size"
TOPOLOGY_SPEC = "topology.slinky.slurm.net/spec"

POOL_KEYS = (
    "cloud.google.com/gke-nodepool",
    "eks.amazonaws.com/nodegroup",
    "karpenter.sh/nodepool",
    "kubernetes.azure.com/agentpool",
    "nebius.com/node-group-id",
    "compute.coreweave.com/node-pool",
)
GPU_KEYS = (
    "cloud.google.com/gke-gpu",
    GKE_ACCELERATOR,
    "nvidia.com/gpu.present",
    GPU_PRODUCT,
    INSTANCE_TYPE,
    CLIQUE,
)
WELL_KNOWN = frozenset(
    {*POOL_KEYS, *GPU_KEYS, HOSTNAME, "topology.kubernetes.io/region", "topology.kubernetes.io/zone"}
)
"""Keys that every snapshot of a Node list keeps, whether or not cluster.yaml names them."""
GPU_FACTS = frozenset({GPU_MEMORY, GPU_COUNT, GPU_REPLICAS, GKE_GPU_CLIENTS, GKE_GPU_PARTITION})
"""Kept too, but an older snapshot may lack them."""


def is_default_key(key: str) -> bool:
    """True for the topology keys that we write unless told otherwise."""
    return key.startswith(TIER_PREFIX) or key in (DOMAIN, SUB_DOMAIN)
