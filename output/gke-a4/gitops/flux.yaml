# Written by Topoform. Change inventory/, not this file.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: topoform-gke-a4-repo
  namespace: flux-system
spec:
  interval: "1m"
  url: https://git.example.com/fleet.git
  ref:
    branch: main
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: topoform-gke-a4-overlay
  namespace: flux-system
spec:
  interval: "10m"
  retryInterval: "1m"
  sourceRef:
    kind: GitRepository
    name: topoform-gke-a4-repo
  path: "./overlays/gke-a4"
  prune: true
  deletionPolicy: Orphan
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata:
  name: topoform-gke-a4-kueue
  namespace: flux-system
  annotations:
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  interval: "1h"
  url: oci://registry.k8s.io/kueue/charts/kueue-populator
  ref:
    tag: "0.19.2"
  layerSelector:
    mediaType: "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
    operation: copy
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: topoform-gke-a4-kueue
  namespace: flux-system
  annotations:
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  interval: "1h"
  releaseName: topoform
  targetNamespace: kueue-system
  chartRef:
    kind: OCIRepository
    name: topoform-gke-a4-kueue
  storageNamespace: kueue-system
  uninstall:
    disableHooks: true
  values:
    kueuePopulator:
      config:
        topology:
          levels:
          - nodeLabel: cloud.google.com/gce-topology-block
          - nodeLabel: cloud.google.com/gce-topology-subblock
          - nodeLabel: cloud.google.com/gce-topology-host
          - nodeLabel: kubernetes.io/hostname
        resourceFlavor:
          nodeLabels:
            cloud.google.com/gke-gpu: "true"
        clusterQueue:
          name: gpu
          resources:
          - name: cpu
            nominalQuota: "7582"
          - name: memory
            nominalQuota: "129200Gi"
          - name: nvidia.com/gpu
            nominalQuota: "272"
          - name: networking.gke.io.networks/rdma-0
            nominalQuota: "34"
          - name: networking.gke.io.networks/rdma-1
            nominalQuota: "34"
          - name: networking.gke.io.networks/rdma-2
            nominalQuota: "34"
          - name: networking.gke.io.networks/rdma-3
            nominalQuota: "34"
          - name: networking.gke.io.networks/rdma-4
            nominalQuota: "34"
          - name: networking.gke.io.networks/rdma-5
            nominalQuota: "34"
          - name: networking.gke.io.networks/rdma-6
            nominalQuota: "34"
          - name: networking.gke.io.networks/rdma-7
            nominalQuota: "34"
        localQueue:
          name: gpu
