# Written by Topoform. Change inventory/, not this file.
apiVersion: kueue.x-k8s.io/v1beta2
kind: Topology
metadata:
  name: gpu
spec:
  levels:
  - nodeLabel: example.com/row
  - nodeLabel: example.com/rack
  - nodeLabel: kubernetes.io/hostname
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata:
  name: gpu-nvidia-h100-80gb-hbm3
spec:
  nodeLabels:
    nvidia.com/gpu.present: "true"
    nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3
  tolerations:
  - key: nvidia.com/gpu
    operator: Exists
    effect: NoSchedule
  topologyName: gpu
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata:
  name: gpu-nvidia-h200
spec:
  nodeLabels:
    nvidia.com/gpu.present: "true"
    nvidia.com/gpu.product: NVIDIA-H200
  tolerations:
  - key: nvidia.com/gpu
    operator: Exists
    effect: NoSchedule
  topologyName: gpu
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  name: product
spec:
  cohortName: gpu
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: In
      values:
      - serving
  preemption:
    reclaimWithinCohort: Any
  resourceGroups:
  - coveredResources:
    - cpu
    - memory
    - nvidia.com/gpu
    - ephemeral-storage
    - hugepages-2Mi
    - rdma/ib
    flavors:
    - name: gpu-nvidia-h100-80gb-hbm3
      resources:
      - name: cpu
        nominalQuota: "1332"
        borrowingLimit: "0"
      - name: memory
        nominalQuota: "12000Gi"
        borrowingLimit: "0"
      - name: nvidia.com/gpu
        nominalQuota: "48"
        borrowingLimit: "0"
      - name: ephemeral-storage
        nominalQuota: "21000Gi"
        borrowingLimit: "0"
      - name: hugepages-2Mi
        nominalQuota: "48Gi"
        borrowingLimit: "0"
      - name: rdma/ib
        nominalQuota: "48"
        borrowingLimit: "0"
    - name: gpu-nvidia-h200
      resources:
      - name: cpu
        nominalQuota: "444"
        borrowingLimit: "0"
      - name: memory
        nominalQuota: "4000Gi"
        borrowingLimit: "0"
      - name: nvidia.com/gpu
        nominalQuota: "16"
        borrowingLimit: "0"
      - name: ephemeral-storage
        nominalQuota: "7000Gi"
        borrowingLimit: "0"
      - name: hugepages-2Mi
        nominalQuota: "16Gi"
        borrowingLimit: "0"
      - name: rdma/ib
        nominalQuota: "16"
        borrowingLimit: "0"
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata:
  name: product
  namespace: serving
spec:
  clusterQueue: product
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  name: research
spec:
  cohortName: gpu
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: In
      values:
      - default
  preemption:
    reclaimWithinCohort: Any
  resourceGroups:
  - coveredResources:
    - cpu
    - memory
    - nvidia.com/gpu
    - ephemeral-storage
    - hugepages-2Mi
    - rdma/ib
    flavors:
    - name: gpu-nvidia-h100-80gb-hbm3
      resources:
      - name: cpu
        nominalQuota: "2997"
      - name: memory
        nominalQuota: "27000Gi"
      - name: nvidia.com/gpu
        nominalQuota: "108"
      - name: ephemeral-storage
        nominalQuota: "47250Gi"
      - name: hugepages-2Mi
        nominalQuota: "108Gi"
      - name: rdma/ib
        nominalQuota: "108"
    - name: gpu-nvidia-h200
      resources:
      - name: cpu
        nominalQuota: "999"
      - name: memory
        nominalQuota: "9000Gi"
      - name: nvidia.com/gpu
        nominalQuota: "36"
      - name: ephemeral-storage
        nominalQuota: "15750Gi"
      - name: hugepages-2Mi
        nominalQuota: "36Gi"
      - name: rdma/ib
        nominalQuota: "36"
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata:
  name: research
  namespace: default
spec:
  clusterQueue: research
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  name: students
spec:
  cohortName: gpu
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: In
      values:
      - default
  preemption:
    reclaimWithinCohort: Any
  resourceGroups:
  - coveredResources:
    - cpu
    - memory
    - nvidia.com/gpu
    - ephemeral-storage
    - hugepages-2Mi
    - rdma/ib
    flavors:
    - name: gpu-nvidia-h100-80gb-hbm3
      resources:
      - name: cpu
        nominalQuota: "999"
      - name: memory
        nominalQuota: "9000Gi"
      - name: nvidia.com/gpu
        nominalQuota: "36"
      - name: ephemeral-storage
        nominalQuota: "15750Gi"
      - name: hugepages-2Mi
        nominalQuota: "36Gi"
      - name: rdma/ib
        nominalQuota: "36"
    - name: gpu-nvidia-h200
      resources:
      - name: cpu
        nominalQuota: "333"
      - name: memory
        nominalQuota: "3000Gi"
      - name: nvidia.com/gpu
        nominalQuota: "12"
      - name: ephemeral-storage
        nominalQuota: "5250Gi"
      - name: hugepages-2Mi
        nominalQuota: "12Gi"
      - name: rdma/ib
        nominalQuota: "12"
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata:
  name: students
  namespace: default
spec:
  clusterQueue: students
