apiVersion: topoform/v1
kind: Cluster
sources:
  infiniband:
    provider: infiniband
    adapters:
    - mlx5_[0-1]
  kubernetes:
    provider: kubernetes
nodes:
  include:
  - gpu*
  nodeSelector:
    team: a
slurm:
  plugin: topology/block
  blockSizes: [2]
slinky: {}
nodeLabels: {}
kueue:
  levels: [fabric.topograph.run/tier-1, fabric.topograph.run/tier-0, kubernetes.io/hostname]
  flavorLabels: {topoform/kueue: "true"}
serving:
  m:
    engine: vllm
    model: example/model
    namespace: serving
    slices: 1
    prefill:
      gpus: 8
    decode:
      gpus: 8
    placement: {level: accelerator}
    transport: nvlink
gitops:
  repo: https://git.example.com/fleet.git
tiers: 2
