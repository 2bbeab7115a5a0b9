# DeepSeek-R1 on vLLM with wide expert parallelism, after llm-d's guide for GKE. llm-d's own router stands in front.
sources: {kubernetes: {provider: kubernetes}}
nodeLabels: {}
serving:
  r1:
    model: deepseek-ai/DeepSeek-R1-0528
    weights: 689G
    namespace: serving
    transport: gke
    gib: false
    router: {enabled: false}
    startupSeconds: 2700
    sharedMemory: 2Gi
    hfTokenSecret: {name: llm-d-hf-token, key: HF_TOKEN}
    args: [--moe-backend, deep_gemm, --data-parallel-rpc-port, 5555]
    env: {NVSHMEM_REMOTE_TRANSPORT: ibgda, NVSHMEM_IB_ENABLE_IBGDA: true, NCCL_SOCKET_IFNAME: eth0,
      GLOO_SOCKET_IFNAME: eth0, HF_HUB_CACHE: /cache/hub, VLLM_CACHE_ROOT: /cache/jit}
    volumes: [{name: hub, hostPath: {path: /mnt/ssd/hub}}, {name: jit, hostPath: {path: /mnt/ssd/jit}}]
    volumeMounts: [{name: hub, mountPath: /cache/hub}, {name: jit, mountPath: /cache/jit}]
    resources: {limits: {networking.gke.io.networks/rdma-0: 0}}
    podTemplate:
      metadata: {labels: {llm-d.ai/model: DeepSeek-R1-0528}}
      spec:
        serviceAccountName: deepseek-r1
        affinity:
          podAffinity:
            preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 1
              podAffinityTerm:
                topologyKey: cloud.google.com/gce-topology-subblock
                labelSelector: {matchLabels: {llm-d.ai/model: DeepSeek-R1-0528}}
        containers:
        - name: vllm
          securityContext: {privileged: true, runAsUser: 0, capabilities: {add: [SYS_RAWIO]}}
          readinessProbe: {httpGet: {path: /readyz}}
    prefill:
      <<: &wide {nodes: 2, gpus: 8, dataParallel: 16, expertParallel: true, dataParallelBalancing: multi-port}
      args: [--all2all-backend, deepep_high_throughput]
      resources: {requests: {cpu: 32, memory: 512Gi, ephemeral-storage: 1Ti}}
      podTemplate: {metadata: {labels: {llm-d.ai/role: prefill}}}
    decode:
      <<: *wide
      port: 8200
      args: [--all2all-backend, deepep_low_latency, --enable-dbo]
      podTemplate:
        metadata: {labels: {llm-d.ai/role: decode}}
        spec:
          initContainers:
          - name: routing-proxy
            image: ghcr.io/llm-d/llm-d-router-disagg-sidecar:v0.10.0
            restartPolicy: Always
            args: [--port=8000, --data-parallel-size=8, --kv-connector=nixlv2, --secure-proxy=false]
            ports: [{containerPort: 8000}, {containerPort: 8001}, {containerPort: 8002}, {containerPort: 8003},
              {containerPort: 8004}, {containerPort: 8005}, {containerPort: 8006}, {containerPort: 8007}]
