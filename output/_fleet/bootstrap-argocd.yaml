# Written by Topoform. Change inventory/, not this file.
# Apply this once, where argocd runs: kubectl apply --server-side -f FILE
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: topoform-fleet
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/fleet.git
    targetRevision: main
    path: output/_fleet/argocd
  destination:
    server: https://kubernetes.default.svc
    namespace: argocd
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
