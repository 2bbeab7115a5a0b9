# Written by Topoform. Change inventory/, not this file.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- serving/llama/disaggregatedsets.yaml
- serving/llama/rbac.yaml
- serving/llama/routers.yaml
- serving/llama/service.yaml
- slinky/configmap.yaml
