# Written by Topoform. Change inventory/, not this file.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: topoform-aws-gb200-sync
  namespace: argocd
  finalizers:
  - resources-finalizer.argocd.argoproj.io
spec:
  project: default
  source:
    repoURL: https://git.example.com/fleet.git
    targetRevision: main
    path: output/aws-gb200/gitops
  destination:
    server: https://kubernetes.default.svc
    namespace: argocd
  syncPolicy:
    automated:
      prune: true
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
