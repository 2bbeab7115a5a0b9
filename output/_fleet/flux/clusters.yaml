# Written by Topoform. Change inventory/, not this file.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: topoform-gke-a4-sync
  namespace: flux-system
spec:
  interval: "10m"
  retryInterval: "1m"
  sourceRef:
    kind: GitRepository
    name: topoform-fleet
  path: "./output/gke-a4/gitops"
  prune: true
  deletionPolicy: Delete
