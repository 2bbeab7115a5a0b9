"""Whether pods fit, and where. This package knows pods, nodes and domains, and no engine."""
