# Written by Topoform. Change inventory/, not this file.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: deepseek-router
  namespace: serving
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: deepseek-router
  namespace: serving
rules:
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: deepseek-router
  namespace: serving
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: deepseek-router
subjects:
- kind: ServiceAccount
  name: deepseek-router
  namespace: serving
