"""What a user saves from an EKS cluster of 16 GPU nodes, in leaves of 5, 5, 4 and 2."""

from tests.support.outside import sample
from tests.support.repo import node, node_list

LAYER = "topology.k8s.aws/network-node-layer-"
LEAVES = [0] * 5 + [1] * 5 + [2] * 4 + [3] * 2


def eks_files(repo, origin):
    """The instance topology and the Node list: `generated` here, or `captured` from a real cluster."""
    if origin == "captured":
        return sample("aws/eks-gpu-16.topology.json"), sample("k8s-nodes/eks-gpu-16.json")
    instances, nodes = [], []
    for number, leaf in enumerate(LEAVES):
        instance_id = f"i-{number:017x}"
        path = ["nn-core", f"nn-spine{leaf // 2}", f"nn-leaf{leaf}"]
        instances.append({"InstanceId": instance_id, "InstanceType": "p5.48xlarge", "NetworkNodes": path})
        nodes.append(node(f"ip-10-0-0-{number}.ec2.internal", provider_id=f"aws:///us-east-1a/{instance_id}"))
    return repo.file("instances.json", {"Instances": instances}), repo.file("nodes.json", node_list(nodes))


def eks_node(name, leaf, labels=None, instance_type="p5.48xlarge", **more):
    """A Node with the labels that EKS gives it. Two leaves share a spine."""
    path = ["nn-core", f"nn-spine{leaf // 2}", f"nn-leaf{leaf}"]
    own = {f"{LAYER}{layer}": switch for layer, switch in enumerate(path, 1)}
    return node(name, own | {"node.kubernetes.io/instance-type": instance_type} | (labels or {}), **more)


def eks_nodes(generation, *sizes):
    """Leaves of these sizes. Each generation has other names."""
    return [eks_node(f"{generation}-{leaf}-{n}", leaf) for leaf, size in enumerate(sizes) for n in range(size)]
