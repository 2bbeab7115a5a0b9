"""Whether pods fit, and where. This package knows pods, nodes and domains, and no engine.

`fit` answers for given pods and nodes, by the proof in `packing`. For workloads that come in slices (`workload`),
`reservations` keeps track of who may land where, and `allocate` searches for domains that suit them all.
"""
