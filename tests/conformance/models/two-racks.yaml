# A model for the `test` provider: two leaves under one spine, each leaf an NVLink domain.
switches:
  spine: {switches: [leaf1, leaf2]}
blocks:
- {switch: leaf1, nodes: ["w[1-4]"], annotations: {accelerator.topology.test/domain: west}}
- {switch: leaf2, nodes: ["e[1-2]"], annotations: {accelerator.topology.test/domain: east}}
