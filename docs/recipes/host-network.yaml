# DeepSeek-R1 on SGLang over the hosts' InfiniBand, after SGLang's guide for LeaderWorkerSets.
sources: {kubernetes: {provider: kubernetes}}
nodeLabels: {}
serving:
  r1:
    engine: sglang
    model: /models/DeepSeek-R1
    weights: 689G
    namespace: serving
    transport: host-rdma
    nodeSelector: {example.com/pool: inference}
    tolerations: [{key: example.com/pool, operator: Exists}]
    args: [--trust-remote-code, --moe-a2a-backend, deepep, --enable-dp-lm-head, --moe-dense-tp-size, 1,
      --ep-num-redundant-experts, 32, --page-size, 64, --disaggregation-ib-device, "mlx5_0,mlx5_1,mlx5_2,mlx5_3"]
    env: {NCCL_IB_GID_INDEX: 3, NVSHMEM_IB_GID_INDEX: 3}
    volumes: [{name: models, hostPath: {path: /data/models}}, {name: cache, hostPath: {path: /data/cache}}]
    volumeMounts: [{name: models, mountPath: /models}, {name: cache, mountPath: /root/.cache}]
    podTemplate:
      spec:
        hostIPC: true
        containers:
        - name: sglang
          readinessProbe: {httpGet: null, tcpSocket: {port: 30000}}
    prefill:
      <<: &group {nodes: 2, gpus: 8, attentionDataParallel: 16, expertParallel: true}
      args: [--mem-fraction-static, 0.7]
    decode:
      <<: *group
      args: [--mem-fraction-static, 0.849]
