# Written by Topoform. Change inventory/, not this file.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: topoform-node-labels
  annotations:
    argocd.argoproj.io/sync-options: ServerSideApply=true
spec:
  failurePolicy: Ignore
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      - UPDATE
      resources:
      - nodes
      - nodes/status
  variables:
  - name: selector
    expression: |
      {}
  - name: follow
    expression: |
      {
        "fabric.topograph.run/tier-0": "topology.k8s.aws/network-node-layer-3",
        "fabric.topograph.run/tier-1": "topology.k8s.aws/network-node-layer-2",
        "fabric.topograph.run/tier-2": "topology.k8s.aws/network-node-layer-1"
      }
  - name: switchLabels
    expression: |
      ["fabric.topograph.run/tier-0", "fabric.topograph.run/tier-1", "fabric.topograph.run/tier-2"]
  - name: kindLabels
    expression: |
      ["eks.amazonaws.com/nodegroup", "node.kubernetes.io/instance-type"]
  - name: placeLabels
    expression: |
      ["topology.k8s.aws/network-node-layer-1", "topology.k8s.aws/network-node-layer-2", "topology.k8s.aws/network-node-layer-3", "nvidia.com/gpu.clique"]
  - name: kindsLeftOut
    expression: |
      []
  - name: rows0
    expression: |
      {
        "serving/p6e-gb200.36xlarge:nn-4813494d137e1631b/nn-e8bc163c82eee1873/nn-10dacdccfe877dc06/b278f727-dc02-277f-b176-ddb30a6f7a4f.1": {"accelerator.topograph.run/domain": "cb-b581fdfe1f5d69e92", "topoform/serving.llama": "true"},
        "serving/p6e-gb200.36xlarge:nn-4813494d137e1631b/nn-e8bc163c82eee1873/nn-10dacdccfe877dc06/c833d0dd-c5cd-3265-b2a6-d76663f8f6c8.1": {"accelerator.topograph.run/domain": "cb-4c530a9ce20e70c3e", "topoform/serving.llama": "true"},
        "slurm/p6e-gb200.36xlarge:nn-4813494d137e1631b/nn-e8bc163c82eee1873/nn-8a1cee436cbac1489/43282e2b-0a81-7cec-fcb7-a2ef483b5336.1": {"accelerator.topograph.run/domain": "cb-8d509107c1bdf95ab", "topology.slinky.slurm.net/spec": "default:cb-8d509107c1bdf95ab"},
        "slurm/p6e-gb200.36xlarge:nn-4813494d137e1631b/nn-e8bc163c82eee1873/nn-8a1cee436cbac1489/9dd31ba7-cff6-b685-cfe4-cb98a55c11a6.1": {"accelerator.topograph.run/domain": "cb-b3ad7caba3265251a", "topology.slinky.slurm.net/spec": "default:cb-b3ad7caba3265251a"},
        "slurm/p6e-gb200.36xlarge:nn-4813494d137e1631b/nn-ec18eac8d758b1eba/nn-2804bad6fe94a55f1/18da158c-9de4-5914-442a-f1eff013446d.1": {"accelerator.topograph.run/domain": "cb-2ebc8629b31b970f6", "topology.slinky.slurm.net/spec": "default:cb-2ebc8629b31b970f6"},
        "slurm/p6e-gb200.36xlarge:nn-4813494d137e1631b/nn-ec18eac8d758b1eba/nn-2804bad6fe94a55f1/2e5a9152-7065-3408-28a7-213702acb641.1": {"accelerator.topograph.run/domain": "cb-ff74757a683d0e9b1", "topology.slinky.slurm.net/spec": "default:cb-ff74757a683d0e9b1"},
        "slurm/p6e-gb200.36xlarge:nn-4813494d137e1631b/nn-ec18eac8d758b1eba/nn-48dbc45a6738318c9/1ae3744e-3e02-2990-4b75-0b4ab963357d.1": {"accelerator.topograph.run/domain": "cb-17f970176f0e5e4fc", "topology.slinky.slurm.net/spec": "default:cb-17f970176f0e5e4fc"},
        "slurm/p6e-gb200.36xlarge:nn-4813494d137e1631b/nn-ec18eac8d758b1eba/nn-48dbc45a6738318c9/79cf0835-b631-f17b-e733-efae836578c6.1": {"accelerator.topograph.run/domain": "cb-6fa67bf7171db4b98", "topology.slinky.slurm.net/spec": "default:cb-6fa67bf7171db4b98"}
      }
  - name: names0
    expression: |
      {}
  - name: levelKeys
    expression: |
      ["fabric.topograph.run/tier-0", "fabric.topograph.run/tier-1", "fabric.topograph.run/tier-2", "accelerator.topograph.run/domain", "accelerator.topograph.run/sub-domain"]
  - name: annotationKeys
    expression: "['topology.slinky.slurm.net/spec', 'topoform/keys']"
  - name: labels
    expression: "object.metadata.?labels.orValue({})"
  - name: known
    expression: "(variables.placeLabels + variables.follow.map(k, variables.follow[k])).filter(k, !variables.labels[?k].orValue('').matches('^(|no-imds-data|00000000-0000-0000-0000-000000000000.*)$'))"
  - name: kind
    expression: "variables.kindLabels.map(k, string(variables.labels[?k].orValue(''))).join('/')"
  - name: place
    expression: "variables.placeLabels.map(k, k in variables.known ? string(variables.labels[k]) : '').join('/')"
  - name: selected
    expression: "variables.selector.all(k, k in variables.labels && variables.labels[k] == variables.selector[k]) && !(variables.kind in variables.kindsLeftOut)"
  - name: rowName
    expression: "variables.names0[?object.metadata.name].orValue(variables.selected ? variables.kind + ':' + variables.place : '-')"
  - name: row
    expression: "variables.rows0[?variables.rowName].orValue({})"
  - name: keys
    expression: "variables.rowName == '-' ? [] : (variables.row.map(k, string(k)) + variables.follow.filter(k, variables.follow[k] in variables.known).map(k, string(k)))"
  - name: marks
    expression: "(variables.keys.size() == 0 ? [] : variables.keys + ['topoform/managed', 'topoform/keys']).transformMapEntry(i, k, {k: k == 'topoform/managed' ? 'true' : k == 'topoform/keys' ? (variables.levelKeys + variables.annotationKeys).filter(w, w in variables.keys).join(',') : k in variables.row ? string(variables.row[k]) : (k in variables.switchLabels && variables.labels[variables.follow[k]].matches('^[0-9]') ? 'sw-' : '') + string(variables.labels[variables.follow[k]])})"
  - name: annotations
    expression: "object.metadata.?annotations.orValue({})"
  - name: earlier
    expression: "'topoform/keys' in variables.annotations ? string(variables.annotations['topoform/keys']).split(',') : 'topoform/managed' in variables.labels ? variables.levelKeys : []"
  - name: staleLabels
    expression: "variables.labels.filter(k, (k.startsWith('topoform/') || k in variables.earlier) && !(k in variables.marks))"
  - name: staleAnnotations
    expression: "variables.annotationKeys.filter(k, k in variables.annotations && !(k in variables.marks) && (k == 'topoform/keys' || k in variables.earlier))"
  - name: newLabels
    expression: "variables.marks.filter(k, !(k in variables.annotationKeys) && !(k in variables.labels && variables.labels[k] == variables.marks[k]) && !format.qualifiedName().validate(k).hasValue() && !format.labelValue().validate(variables.marks[k]).hasValue())"
  - name: newAnnotations
    expression: "variables.annotationKeys.filter(k, k in variables.marks && !(k in variables.annotations && variables.annotations[k] == variables.marks[k]))"
  mutations:
  - patchType: JSONPatch
    jsonPatch:
      expression: |
        (has(object.metadata.labels) || variables.newLabels.size() == 0 ? [] : [JSONPatch{op: 'add', path: '/metadata/labels', value: {}}]) +
        variables.newLabels.map(k, JSONPatch{op: 'add', path: '/metadata/labels/' + jsonpatch.escapeKey(k), value: variables.marks[k]}) +
        variables.staleLabels.map(k, JSONPatch{op: 'remove', path: '/metadata/labels/' + jsonpatch.escapeKey(k)}) +
        (has(object.metadata.annotations) || variables.newAnnotations.size() == 0 ? [] : [JSONPatch{op: 'add', path: '/metadata/annotations', value: {}}]) +
        variables.newAnnotations.map(k, JSONPatch{op: 'add', path: '/metadata/annotations/' + jsonpatch.escapeKey(k), value: variables.marks[k]}) +
        variables.staleAnnotations.map(k, JSONPatch{op: 'remove', path: '/metadata/annotations/' + jsonpatch.escapeKey(k)})
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: topoform-node-labels
spec:
  policyName: topoform-node-labels
