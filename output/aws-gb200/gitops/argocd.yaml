# Written by Topoform. Change inventory/, not this file.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: topoform-aws-gb200-labels
  namespace: argocd
  annotations:
    argocd.argoproj.io/sync-wave: "1"
spec:
  project: default
  source:
    repoURL: https://git.example.com/fleet.git
    targetRevision: main
    path: output/aws-gb200/node-policy
  destination:
    name: aws-gb200
  syncPolicy:
    automated:
      prune: false
      selfHeal: true
    syncOptions:
    - ServerSideApply=true
    - ApplyOutOfSyncOnly=true
    - ClientSideApplyMigration=false
    retry:
      limit: -1
      refresh: true
      backoff:
        duration: "5s"
        factor: 2
        maxDuration: "30s"
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: topoform-aws-gb200-overlay
  namespace: argocd
  annotations:
    argocd.argoproj.io/sync-wave: "3"
spec:
  project: default
  source:
    repoURL: https://git.example.com/fleet.git
    targetRevision: main
    path: overlays/aws-gb200
  destination:
    name: aws-gb200
  syncPolicy:
    automated:
      prune: true
      selfHeal: true
      allowEmpty: true
    syncOptions:
    - ServerSideApply=true
    - ApplyOutOfSyncOnly=true
    - ClientSideApplyMigration=false
    retry:
      limit: -1
      refresh: true
      backoff:
        duration: "5s"
        factor: 2
        maxDuration: "30s"
