# yaml-language-server: $schema=../../schemas/cluster.schema.json
# Invented GB200 NVL72 racks on EKS: six for Slurm through Slinky, one of them a node short, and two for vLLM.
apiVersion: topoform/v1
kind: Cluster
sources:
  aws: {provider: aws}
  kubernetes: {provider: kubernetes}
slurm:
  version: "25.11"
  plugin: topology/block
slinky:
  namespace: slurm
  nodeSelector: {eks.amazonaws.com/nodegroup: slurm}
nodeLabels: {delivery: policy}
serving:
  llama:
    engine: vllm
    model: meta-llama/Llama-3.1-70B-Instruct
    namespace: serving
    slices: 2
    prefill: {replicas: 8, nodes: 1, gpus: 4}
    decode: {replicas: 4, nodes: 1, gpus: 4}
    placement: {mode: native, level: accelerator}
    rollout: {maxSurge: 1, maxUnavailable: 0}
    transport: efa # nvlink is faster, and needs NVIDIA's DRA driver
    kvBytesPerToken: 327680
gitops: {tool: argocd, repo: "https://git.example.com/fleet.git", destination: aws-gb200}
