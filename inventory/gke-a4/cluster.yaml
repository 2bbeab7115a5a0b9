# yaml-language-server: $schema=../../schemas/cluster.schema.json
# An invented GKE cluster of A4 machines. It needs no labels of ours: Kueue and SGLang use those that GKE sets.
apiVersion: topoform/v1
kind: Cluster
sources:
  kubernetes: {provider: kubernetes}
kueue: {flavorLabels: {cloud.google.com/gke-gpu: "true"}, levels: [cloud.google.com/gce-topology-block, cloud.google.com/gce-topology-subblock, cloud.google.com/gce-topology-host, kubernetes.io/hostname], queue: gpu}
serving:
  deepseek:
    networks: [rdma-0, rdma-1, rdma-2, rdma-3, rdma-4, rdma-5, rdma-6, rdma-7]
    transport: gke
    engine: sglang
    model: deepseek-ai/DeepSeek-V3
    namespace: serving
    slices: 2
    prefill: {replicas: 2, nodes: 1, gpus: 8}
    decode: {replicas: 2, nodes: 2, gpus: 8, attentionDataParallel: 16, expertParallel: true}
    args: [--trust-remote-code]
    placement: {domains: ["52f7102c9af5c4be168628afd10ff2be", "60c6c478db25acdc311cb1f265c8f449"], level: tier-1, mode: kueue}
    version: "1.0.1"
    router: {image: lmsysorg/sgl-model-gateway:v0.3.2}
gitops: {tool: flux, repo: "https://git.example.com/fleet.git"}
tiers: 3
