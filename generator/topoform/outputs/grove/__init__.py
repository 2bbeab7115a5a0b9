"""Grove's ClusterTopologyBinding."""
