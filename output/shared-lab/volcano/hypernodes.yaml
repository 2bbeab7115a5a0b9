# Written by Topoform. Change inventory/, not this file.
apiVersion: topology.volcano.sh/v1alpha1
kind: HyperNode
metadata:
  name: row.row-a
spec:
  tier: 2
  tierName: row
  members:
  - type: HyperNode
    selector:
      exactMatch:
        name: rack.rack-1
  - type: HyperNode
    selector:
      exactMatch:
        name: rack.rack-2
---
apiVersion: topology.volcano.sh/v1alpha1
kind: HyperNode
metadata:
  name: row.row-b
spec:
  tier: 2
  tierName: row
  members:
  - type: HyperNode
    selector:
      exactMatch:
        name: rack.rack-3
  - type: HyperNode
    selector:
      exactMatch:
        name: rack.rack-4
---
apiVersion: topology.volcano.sh/v1alpha1
kind: HyperNode
metadata:
  name: rack.rack-1
spec:
  tier: 1
  tierName: rack
  members:
  - type: Node
    selector:
      labelMatch:
        matchLabels:
          example.com/rack: rack-1
---
apiVersion: topology.volcano.sh/v1alpha1
kind: HyperNode
metadata:
  name: rack.rack-2
spec:
  tier: 1
  tierName: rack
  members:
  - type: Node
    selector:
      labelMatch:
        matchLabels:
          example.com/rack: rack-2
---
apiVersion: topology.volcano.sh/v1alpha1
kind: HyperNode
metadata:
  name: rack.rack-3
spec:
  tier: 1
  tierName: rack
  members:
  - type: Node
    selector:
      labelMatch:
        matchLabels:
          example.com/rack: rack-3
---
apiVersion: topology.volcano.sh/v1alpha1
kind: HyperNode
metadata:
  name: rack.rack-4
spec:
  tier: 1
  tierName: rack
  members:
  - type: Node
    selector:
      labelMatch:
        matchLabels:
          example.com/rack: rack-4
