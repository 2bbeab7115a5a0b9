"""Labels and annotations on Kubernetes Nodes: the topology's own, and those that other outputs ask for."""
