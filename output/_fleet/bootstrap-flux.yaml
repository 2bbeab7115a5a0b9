# Written by Topoform. Change inventory/, not this file.
# Apply this once, where flux runs: kubectl apply --server-side -f FILE
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: topoform-fleet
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
  name: topoform-fleet
  namespace: flux-system
spec:
  interval: "10m"
  retryInterval: "1m"
  sourceRef:
    kind: GitRepository
    name: topoform-fleet
  path: "./output/_fleet/flux"
  prune: true
  deletionPolicy: Orphan
