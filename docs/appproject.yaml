# An Argo CD project that allows all that Topoform renders. Put in your repository and clusters, apply it, and set
# `gitops.project: topoform`. Add the cluster-wide kinds that your own overlays hold.
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata:
  name: topoform
  namespace: argocd
spec:
  sourceRepos:
    - https://git.example.com/fleet.git
    - registry.k8s.io/kueue/charts
  destinations:
    # Argo CD's own cluster takes the Applications. If it is no GPU cluster, narrow this to the namespace argocd.
    - {server: "https://kubernetes.default.svc", namespace: "*"}
    - {name: prod, namespace: "*"} # one for each `gitops.destination`
  clusterResourceWhitelist:
    # Node labels
    - {group: "", kind: Node}
    - {group: admissionregistration.k8s.io, kind: ValidatingAdmissionPolicy}
    - {group: admissionregistration.k8s.io, kind: ValidatingAdmissionPolicyBinding}
    - {group: admissionregistration.k8s.io, kind: MutatingAdmissionPolicy}
    - {group: admissionregistration.k8s.io, kind: MutatingAdmissionPolicyBinding}
    - {group: nfd.k8s-sigs.io, kind: NodeFeatureRule}
    # Kueue's chart
    - {group: rbac.authorization.k8s.io, kind: ClusterRole}
    - {group: rbac.authorization.k8s.io, kind: ClusterRoleBinding}
    # Schedulers
    - {group: kueue.x-k8s.io, kind: ClusterQueue}
    - {group: kueue.x-k8s.io, kind: Cohort}
    - {group: kueue.x-k8s.io, kind: ResourceFlavor}
    - {group: kueue.x-k8s.io, kind: Topology}
    - {group: kai.scheduler, kind: Topology}
    - {group: grove.io, kind: ClusterTopologyBinding}
    - {group: topology.volcano.sh, kind: HyperNode}
