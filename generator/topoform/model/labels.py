"""Label and annotation keys that more than one part of Topoform must agree on."""

OUR_PREFIX = "topoform/"
MANAGED = "topoform/managed"
"""On every Node that we label, so that a Node list shows which labels are our own."""

TIER_PREFIX = "fabric.topograph.run/tier-"
DOMAIN = "accelerator.topograph.run/domain"
SUB_DOMAIN = "accelerator.topograph.run/sub-domain"
HOSTNAME = "kubernetes.io/hostname"
CLIQUE = "nvidia.com/gpu.clique"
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
    "cloud.google.com/gke-accelerator",
    "nvidia.com/gpu.present",
    "nvidia.com/gpu.product",
    "node.kubernetes.io/instance-type",
    CLIQUE,
)
WELL_KNOWN = frozenset(
    {*POOL_KEYS, *GPU_KEYS, HOSTNAME, "topology.kubernetes.io/region", "topology.kubernetes.io/zone"}
)
"""Keys that every snapshot of a Node list keeps, whether or not cluster.yaml names them."""


def is_default_key(key: str) -> bool:
    """True for the topology keys that we write unless told otherwise."""
    return key.startswith(TIER_PREFIX) or key in (DOMAIN, SUB_DOMAIN)
