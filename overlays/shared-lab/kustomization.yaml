# Yours to edit: add patches and resources here. Routers select by name, so use no namePrefix or namespace.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- "../../output/shared-lab"
