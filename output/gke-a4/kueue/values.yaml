# Written by Topoform. Change inventory/, not this file.
# Values for kueue-populator 0.19.2.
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
