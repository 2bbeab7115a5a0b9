# Written by Topoform. Change inventory/, not this file.
# Not synced. Give your own Slinky Application the last source below, and our file last in its valueFiles.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: aws-gb200-slurm
  namespace: argocd
spec:
  project: default
  sources:
  - repoURL: ghcr.io/slinkyproject/charts
    chart: slurm
    targetRevision: "1.2.1"
    helm:
      releaseName: slurm
      valueFiles:
      - "$topoform/output/aws-gb200/slinky/values.yaml"
  - repoURL: https://git.example.com/fleet.git
    targetRevision: main
    ref: topoform
  destination:
    name: aws-gb200
    namespace: slurm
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
