# Written by Topoform. Change inventory/, not this file.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: topoform-node-guard
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      - UPDATE
      - DELETE
      resources:
      - nodes
  matchConditions:
  - name: gitops-controller
    expression: "request.userInfo.username in [\"system:serviceaccount:argocd:argocd-application-controller\", \"system:serviceaccount:kube-system:argocd-manager\", \"system:serviceaccount:argocd:argocd-server\"]"
  - name: labelled-by-topoform
    expression: "(object != null && 'topoform/guarded' in object.metadata.?annotations.orValue({})) || (oldObject != null && 'topoform/guarded' in oldObject.metadata.?annotations.orValue({}))"
  validations:
  - expression: "request.operation == 'UPDATE'"
    message: "a sync may not create or delete a Node; if this one is gone, take a new snapshot"
    reason: Forbidden
  - expression: "request.operation != 'UPDATE' || (object.?spec == oldObject.?spec)"
    message: "a sync may not change a Node's cordon, taints or other spec"
    reason: Forbidden
  - expression: "request.operation != 'UPDATE' || (oldObject.metadata.?labels.orValue({}).all(k, (k in object.metadata.?labels.orValue({}) && object.metadata.?labels.orValue({})[k] == oldObject.metadata.?labels.orValue({})[k]) || k in [\"accelerator.topograph.run/domain\", \"accelerator.topograph.run/sub-domain\", \"app.kubernetes.io/instance\"] + oldObject.metadata.?annotations[?'topoform/guarded'].orValue('').split(',') || [\"topoform/\", \"argocd.argoproj.io/\", \"kustomize.toolkit.fluxcd.io/\", \"fabric.topograph.run/tier-\"].exists(p, k.startsWith(p))) && object.metadata.?labels.orValue({}).all(k, k in oldObject.metadata.?labels.orValue({}) || k in [\"accelerator.topograph.run/domain\", \"accelerator.topograph.run/sub-domain\", \"app.kubernetes.io/instance\"] + oldObject.metadata.?annotations[?'topoform/guarded'].orValue('').split(',') || [\"topoform/\", \"argocd.argoproj.io/\", \"kustomize.toolkit.fluxcd.io/\", \"fabric.topograph.run/tier-\"].exists(p, k.startsWith(p))))"
    message: "a sync may not change labels that are not Topoform's"
    reason: Forbidden
  - expression: "request.operation != 'UPDATE' || (oldObject.metadata.?annotations.orValue({}).all(k, (k in object.metadata.?annotations.orValue({}) && object.metadata.?annotations.orValue({})[k] == oldObject.metadata.?annotations.orValue({})[k]) || k in [\"topology.slinky.slurm.net/spec\", \"kubectl.kubernetes.io/last-applied-configuration\"] || [\"topoform/\", \"argocd.argoproj.io/\", \"kustomize.toolkit.fluxcd.io/\"].exists(p, k.startsWith(p))) && object.metadata.?annotations.orValue({}).all(k, k in oldObject.metadata.?annotations.orValue({}) || k in [\"topology.slinky.slurm.net/spec\", \"kubectl.kubernetes.io/last-applied-configuration\"] || [\"topoform/\", \"argocd.argoproj.io/\", \"kustomize.toolkit.fluxcd.io/\"].exists(p, k.startsWith(p))))"
    message: "a sync may not change annotations that are not Topoform's"
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: topoform-node-guard
spec:
  policyName: topoform-node-guard
  validationActions:
  - Deny
