
# Each of these turns another output on. {} takes the defaults.
# slinky: {namespace: slurm}
# kueue: {queue: gpu}
# serving:
#   llama:
#     engine: vllm
#     model: meta-llama/Llama-3.1-8B-Instruct
#     namespace: serving
#     prefill: {replicas: 1, nodes: 1, gpus: 1}
#     decode: {replicas: 1, nodes: 1, gpus: 1}
# gitops: {tool: argocd, repo: "https://git.example.com/fleet.git"}
