# Written by Topoform. Change inventory/, not this file.
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-1-11.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-6fa67bf7171db4b98
    fabric.topograph.run/tier-0: nn-48dbc45a6738318c9
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-6fa67bf7171db4b98
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-1-12.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-6fa67bf7171db4b98
    fabric.topograph.run/tier-0: nn-48dbc45a6738318c9
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-6fa67bf7171db4b98
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-1-13.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-6fa67bf7171db4b98
    fabric.topograph.run/tier-0: nn-48dbc45a6738318c9
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-6fa67bf7171db4b98
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-1-14.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-6fa67bf7171db4b98
    fabric.topograph.run/tier-0: nn-48dbc45a6738318c9
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-6fa67bf7171db4b98
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-1-15.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-6fa67bf7171db4b98
    fabric.topograph.run/tier-0: nn-48dbc45a6738318c9
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-6fa67bf7171db4b98
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-1-16.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-6fa67bf7171db4b98
    fabric.topograph.run/tier-0: nn-48dbc45a6738318c9
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-6fa67bf7171db4b98
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-1-17.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-6fa67bf7171db4b98
    fabric.topograph.run/tier-0: nn-48dbc45a6738318c9
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-6fa67bf7171db4b98
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-1-18.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-6fa67bf7171db4b98
    fabric.topograph.run/tier-0: nn-48dbc45a6738318c9
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-6fa67bf7171db4b98
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-1-19.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-6fa67bf7171db4b98
    fabric.topograph.run/tier-0: nn-48dbc45a6738318c9
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-6fa67bf7171db4b98
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-1-20.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-6fa67bf7171db4b98
    fabric.topograph.run/tier-0: nn-48dbc45a6738318c9
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-6fa67bf7171db4b98
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-1-21.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-6fa67bf7171db4b98
    fabric.topograph.run/tier-0: nn-48dbc45a6738318c9
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-6fa67bf7171db4b98
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-1-22.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-6fa67bf7171db4b98
    fabric.topograph.run/tier-0: nn-48dbc45a6738318c9
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-6fa67bf7171db4b98
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-1-23.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-6fa67bf7171db4b98
    fabric.topograph.run/tier-0: nn-48dbc45a6738318c9
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-6fa67bf7171db4b98
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-1-24.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-6fa67bf7171db4b98
    fabric.topograph.run/tier-0: nn-48dbc45a6738318c9
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-6fa67bf7171db4b98
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-1-25.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-6fa67bf7171db4b98
    fabric.topograph.run/tier-0: nn-48dbc45a6738318c9
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-6fa67bf7171db4b98
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-1-26.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-6fa67bf7171db4b98
    fabric.topograph.run/tier-0: nn-48dbc45a6738318c9
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-6fa67bf7171db4b98
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-1-27.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-6fa67bf7171db4b98
    fabric.topograph.run/tier-0: nn-48dbc45a6738318c9
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-6fa67bf7171db4b98
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-1-28.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-6fa67bf7171db4b98
    fabric.topograph.run/tier-0: nn-48dbc45a6738318c9
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-6fa67bf7171db4b98
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-2-11.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-17f970176f0e5e4fc
    fabric.topograph.run/tier-0: nn-48dbc45a6738318c9
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-17f970176f0e5e4fc
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-2-12.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-17f970176f0e5e4fc
    fabric.topograph.run/tier-0: nn-48dbc45a6738318c9
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-17f970176f0e5e4fc
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-2-13.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-17f970176f0e5e4fc
    fabric.topograph.run/tier-0: nn-48dbc45a6738318c9
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-17f970176f0e5e4fc
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-2-14.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-17f970176f0e5e4fc
    fabric.topograph.run/tier-0: nn-48dbc45a6738318c9
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-17f970176f0e5e4fc
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-2-15.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-17f970176f0e5e4fc
    fabric.topograph.run/tier-0: nn-48dbc45a6738318c9
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-17f970176f0e5e4fc
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-2-16.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-17f970176f0e5e4fc
    fabric.topograph.run/tier-0: nn-48dbc45a6738318c9
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-17f970176f0e5e4fc
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-2-17.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-17f970176f0e5e4fc
    fabric.topograph.run/tier-0: nn-48dbc45a6738318c9
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-17f970176f0e5e4fc
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-2-18.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-17f970176f0e5e4fc
    fabric.topograph.run/tier-0: nn-48dbc45a6738318c9
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-17f970176f0e5e4fc
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-2-19.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-17f970176f0e5e4fc
    fabric.topograph.run/tier-0: nn-48dbc45a6738318c9
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-17f970176f0e5e4fc
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-2-20.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-17f970176f0e5e4fc
    fabric.topograph.run/tier-0: nn-48dbc45a6738318c9
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-17f970176f0e5e4fc
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-2-21.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-17f970176f0e5e4fc
    fabric.topograph.run/tier-0: nn-48dbc45a6738318c9
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-17f970176f0e5e4fc
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-2-22.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-17f970176f0e5e4fc
    fabric.topograph.run/tier-0: nn-48dbc45a6738318c9
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-17f970176f0e5e4fc
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-2-23.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-17f970176f0e5e4fc
    fabric.topograph.run/tier-0: nn-48dbc45a6738318c9
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-17f970176f0e5e4fc
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-2-24.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-17f970176f0e5e4fc
    fabric.topograph.run/tier-0: nn-48dbc45a6738318c9
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-17f970176f0e5e4fc
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-2-25.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-17f970176f0e5e4fc
    fabric.topograph.run/tier-0: nn-48dbc45a6738318c9
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-17f970176f0e5e4fc
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-2-26.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-17f970176f0e5e4fc
    fabric.topograph.run/tier-0: nn-48dbc45a6738318c9
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-17f970176f0e5e4fc
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-2-27.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-17f970176f0e5e4fc
    fabric.topograph.run/tier-0: nn-48dbc45a6738318c9
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-17f970176f0e5e4fc
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-2-28.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-17f970176f0e5e4fc
    fabric.topograph.run/tier-0: nn-48dbc45a6738318c9
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-17f970176f0e5e4fc
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-3-11.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-2ebc8629b31b970f6
    fabric.topograph.run/tier-0: nn-2804bad6fe94a55f1
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-2ebc8629b31b970f6
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-3-12.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-2ebc8629b31b970f6
    fabric.topograph.run/tier-0: nn-2804bad6fe94a55f1
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-2ebc8629b31b970f6
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-3-13.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-2ebc8629b31b970f6
    fabric.topograph.run/tier-0: nn-2804bad6fe94a55f1
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-2ebc8629b31b970f6
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-3-14.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-2ebc8629b31b970f6
    fabric.topograph.run/tier-0: nn-2804bad6fe94a55f1
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-2ebc8629b31b970f6
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-3-15.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-2ebc8629b31b970f6
    fabric.topograph.run/tier-0: nn-2804bad6fe94a55f1
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-2ebc8629b31b970f6
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-3-16.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-2ebc8629b31b970f6
    fabric.topograph.run/tier-0: nn-2804bad6fe94a55f1
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-2ebc8629b31b970f6
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-3-17.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-2ebc8629b31b970f6
    fabric.topograph.run/tier-0: nn-2804bad6fe94a55f1
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-2ebc8629b31b970f6
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-3-18.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-2ebc8629b31b970f6
    fabric.topograph.run/tier-0: nn-2804bad6fe94a55f1
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-2ebc8629b31b970f6
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-3-19.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-2ebc8629b31b970f6
    fabric.topograph.run/tier-0: nn-2804bad6fe94a55f1
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-2ebc8629b31b970f6
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-3-20.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-2ebc8629b31b970f6
    fabric.topograph.run/tier-0: nn-2804bad6fe94a55f1
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-2ebc8629b31b970f6
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-3-21.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-2ebc8629b31b970f6
    fabric.topograph.run/tier-0: nn-2804bad6fe94a55f1
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-2ebc8629b31b970f6
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-3-22.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-2ebc8629b31b970f6
    fabric.topograph.run/tier-0: nn-2804bad6fe94a55f1
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-2ebc8629b31b970f6
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-3-23.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-2ebc8629b31b970f6
    fabric.topograph.run/tier-0: nn-2804bad6fe94a55f1
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-2ebc8629b31b970f6
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-3-24.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-2ebc8629b31b970f6
    fabric.topograph.run/tier-0: nn-2804bad6fe94a55f1
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-2ebc8629b31b970f6
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-3-25.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-2ebc8629b31b970f6
    fabric.topograph.run/tier-0: nn-2804bad6fe94a55f1
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-2ebc8629b31b970f6
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-3-26.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-2ebc8629b31b970f6
    fabric.topograph.run/tier-0: nn-2804bad6fe94a55f1
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-2ebc8629b31b970f6
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-3-27.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-2ebc8629b31b970f6
    fabric.topograph.run/tier-0: nn-2804bad6fe94a55f1
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-2ebc8629b31b970f6
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-4-11.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-ff74757a683d0e9b1
    fabric.topograph.run/tier-0: nn-2804bad6fe94a55f1
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-ff74757a683d0e9b1
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-4-12.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-ff74757a683d0e9b1
    fabric.topograph.run/tier-0: nn-2804bad6fe94a55f1
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-ff74757a683d0e9b1
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-4-13.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-ff74757a683d0e9b1
    fabric.topograph.run/tier-0: nn-2804bad6fe94a55f1
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-ff74757a683d0e9b1
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-4-14.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-ff74757a683d0e9b1
    fabric.topograph.run/tier-0: nn-2804bad6fe94a55f1
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-ff74757a683d0e9b1
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-4-15.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-ff74757a683d0e9b1
    fabric.topograph.run/tier-0: nn-2804bad6fe94a55f1
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-ff74757a683d0e9b1
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-4-16.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-ff74757a683d0e9b1
    fabric.topograph.run/tier-0: nn-2804bad6fe94a55f1
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-ff74757a683d0e9b1
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-4-17.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-ff74757a683d0e9b1
    fabric.topograph.run/tier-0: nn-2804bad6fe94a55f1
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-ff74757a683d0e9b1
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-4-18.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-ff74757a683d0e9b1
    fabric.topograph.run/tier-0: nn-2804bad6fe94a55f1
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-ff74757a683d0e9b1
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-4-19.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-ff74757a683d0e9b1
    fabric.topograph.run/tier-0: nn-2804bad6fe94a55f1
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-ff74757a683d0e9b1
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-4-20.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-ff74757a683d0e9b1
    fabric.topograph.run/tier-0: nn-2804bad6fe94a55f1
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-ff74757a683d0e9b1
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-4-21.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-ff74757a683d0e9b1
    fabric.topograph.run/tier-0: nn-2804bad6fe94a55f1
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-ff74757a683d0e9b1
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-4-22.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-ff74757a683d0e9b1
    fabric.topograph.run/tier-0: nn-2804bad6fe94a55f1
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-ff74757a683d0e9b1
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-4-23.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-ff74757a683d0e9b1
    fabric.topograph.run/tier-0: nn-2804bad6fe94a55f1
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-ff74757a683d0e9b1
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-4-24.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-ff74757a683d0e9b1
    fabric.topograph.run/tier-0: nn-2804bad6fe94a55f1
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-ff74757a683d0e9b1
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-4-25.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-ff74757a683d0e9b1
    fabric.topograph.run/tier-0: nn-2804bad6fe94a55f1
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-ff74757a683d0e9b1
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-4-26.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-ff74757a683d0e9b1
    fabric.topograph.run/tier-0: nn-2804bad6fe94a55f1
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-ff74757a683d0e9b1
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-4-27.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-ff74757a683d0e9b1
    fabric.topograph.run/tier-0: nn-2804bad6fe94a55f1
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-ff74757a683d0e9b1
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-4-28.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-ff74757a683d0e9b1
    fabric.topograph.run/tier-0: nn-2804bad6fe94a55f1
    fabric.topograph.run/tier-1: nn-ec18eac8d758b1eba
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-ff74757a683d0e9b1
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-5-11.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-8d509107c1bdf95ab
    fabric.topograph.run/tier-0: nn-8a1cee436cbac1489
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-8d509107c1bdf95ab
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-5-12.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-8d509107c1bdf95ab
    fabric.topograph.run/tier-0: nn-8a1cee436cbac1489
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-8d509107c1bdf95ab
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-5-13.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-8d509107c1bdf95ab
    fabric.topograph.run/tier-0: nn-8a1cee436cbac1489
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-8d509107c1bdf95ab
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-5-14.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-8d509107c1bdf95ab
    fabric.topograph.run/tier-0: nn-8a1cee436cbac1489
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-8d509107c1bdf95ab
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-5-15.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-8d509107c1bdf95ab
    fabric.topograph.run/tier-0: nn-8a1cee436cbac1489
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-8d509107c1bdf95ab
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-5-16.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-8d509107c1bdf95ab
    fabric.topograph.run/tier-0: nn-8a1cee436cbac1489
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-8d509107c1bdf95ab
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-5-17.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-8d509107c1bdf95ab
    fabric.topograph.run/tier-0: nn-8a1cee436cbac1489
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-8d509107c1bdf95ab
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-5-18.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-8d509107c1bdf95ab
    fabric.topograph.run/tier-0: nn-8a1cee436cbac1489
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-8d509107c1bdf95ab
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-5-19.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-8d509107c1bdf95ab
    fabric.topograph.run/tier-0: nn-8a1cee436cbac1489
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-8d509107c1bdf95ab
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-5-20.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-8d509107c1bdf95ab
    fabric.topograph.run/tier-0: nn-8a1cee436cbac1489
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-8d509107c1bdf95ab
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-5-21.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-8d509107c1bdf95ab
    fabric.topograph.run/tier-0: nn-8a1cee436cbac1489
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-8d509107c1bdf95ab
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-5-22.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-8d509107c1bdf95ab
    fabric.topograph.run/tier-0: nn-8a1cee436cbac1489
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-8d509107c1bdf95ab
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-5-23.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-8d509107c1bdf95ab
    fabric.topograph.run/tier-0: nn-8a1cee436cbac1489
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-8d509107c1bdf95ab
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-5-24.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-8d509107c1bdf95ab
    fabric.topograph.run/tier-0: nn-8a1cee436cbac1489
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-8d509107c1bdf95ab
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-5-25.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-8d509107c1bdf95ab
    fabric.topograph.run/tier-0: nn-8a1cee436cbac1489
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-8d509107c1bdf95ab
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-5-26.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-8d509107c1bdf95ab
    fabric.topograph.run/tier-0: nn-8a1cee436cbac1489
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-8d509107c1bdf95ab
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-5-27.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-8d509107c1bdf95ab
    fabric.topograph.run/tier-0: nn-8a1cee436cbac1489
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-8d509107c1bdf95ab
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-5-28.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-8d509107c1bdf95ab
    fabric.topograph.run/tier-0: nn-8a1cee436cbac1489
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-8d509107c1bdf95ab
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-6-11.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-b3ad7caba3265251a
    fabric.topograph.run/tier-0: nn-8a1cee436cbac1489
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-b3ad7caba3265251a
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-6-12.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-b3ad7caba3265251a
    fabric.topograph.run/tier-0: nn-8a1cee436cbac1489
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-b3ad7caba3265251a
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-6-13.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-b3ad7caba3265251a
    fabric.topograph.run/tier-0: nn-8a1cee436cbac1489
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-b3ad7caba3265251a
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-6-14.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-b3ad7caba3265251a
    fabric.topograph.run/tier-0: nn-8a1cee436cbac1489
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-b3ad7caba3265251a
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-6-15.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-b3ad7caba3265251a
    fabric.topograph.run/tier-0: nn-8a1cee436cbac1489
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-b3ad7caba3265251a
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-6-16.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-b3ad7caba3265251a
    fabric.topograph.run/tier-0: nn-8a1cee436cbac1489
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-b3ad7caba3265251a
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-6-17.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-b3ad7caba3265251a
    fabric.topograph.run/tier-0: nn-8a1cee436cbac1489
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-b3ad7caba3265251a
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-6-18.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-b3ad7caba3265251a
    fabric.topograph.run/tier-0: nn-8a1cee436cbac1489
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-b3ad7caba3265251a
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-6-19.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-b3ad7caba3265251a
    fabric.topograph.run/tier-0: nn-8a1cee436cbac1489
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-b3ad7caba3265251a
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-6-20.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-b3ad7caba3265251a
    fabric.topograph.run/tier-0: nn-8a1cee436cbac1489
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-b3ad7caba3265251a
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-6-21.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-b3ad7caba3265251a
    fabric.topograph.run/tier-0: nn-8a1cee436cbac1489
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-b3ad7caba3265251a
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-6-22.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-b3ad7caba3265251a
    fabric.topograph.run/tier-0: nn-8a1cee436cbac1489
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-b3ad7caba3265251a
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-6-23.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-b3ad7caba3265251a
    fabric.topograph.run/tier-0: nn-8a1cee436cbac1489
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-b3ad7caba3265251a
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-6-24.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-b3ad7caba3265251a
    fabric.topograph.run/tier-0: nn-8a1cee436cbac1489
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-b3ad7caba3265251a
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-6-25.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-b3ad7caba3265251a
    fabric.topograph.run/tier-0: nn-8a1cee436cbac1489
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-b3ad7caba3265251a
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-6-26.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-b3ad7caba3265251a
    fabric.topograph.run/tier-0: nn-8a1cee436cbac1489
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-b3ad7caba3265251a
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-6-27.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-b3ad7caba3265251a
    fabric.topograph.run/tier-0: nn-8a1cee436cbac1489
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-b3ad7caba3265251a
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-6-28.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-b3ad7caba3265251a
    fabric.topograph.run/tier-0: nn-8a1cee436cbac1489
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
    topology.slinky.slurm.net/spec: default:cb-b3ad7caba3265251a
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-7-11.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-4c530a9ce20e70c3e
    fabric.topograph.run/tier-0: nn-10dacdccfe877dc06
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
    topoform/serving.llama: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-7-12.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-4c530a9ce20e70c3e
    fabric.topograph.run/tier-0: nn-10dacdccfe877dc06
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
    topoform/serving.llama: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-7-13.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-4c530a9ce20e70c3e
    fabric.topograph.run/tier-0: nn-10dacdccfe877dc06
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
    topoform/serving.llama: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-7-14.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-4c530a9ce20e70c3e
    fabric.topograph.run/tier-0: nn-10dacdccfe877dc06
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
    topoform/serving.llama: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-7-15.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-4c530a9ce20e70c3e
    fabric.topograph.run/tier-0: nn-10dacdccfe877dc06
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
    topoform/serving.llama: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-7-16.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-4c530a9ce20e70c3e
    fabric.topograph.run/tier-0: nn-10dacdccfe877dc06
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
    topoform/serving.llama: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-7-17.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-4c530a9ce20e70c3e
    fabric.topograph.run/tier-0: nn-10dacdccfe877dc06
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
    topoform/serving.llama: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-7-18.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-4c530a9ce20e70c3e
    fabric.topograph.run/tier-0: nn-10dacdccfe877dc06
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
    topoform/serving.llama: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-7-19.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-4c530a9ce20e70c3e
    fabric.topograph.run/tier-0: nn-10dacdccfe877dc06
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
    topoform/serving.llama: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-7-20.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-4c530a9ce20e70c3e
    fabric.topograph.run/tier-0: nn-10dacdccfe877dc06
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
    topoform/serving.llama: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-7-21.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-4c530a9ce20e70c3e
    fabric.topograph.run/tier-0: nn-10dacdccfe877dc06
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
    topoform/serving.llama: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-7-22.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-4c530a9ce20e70c3e
    fabric.topograph.run/tier-0: nn-10dacdccfe877dc06
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
    topoform/serving.llama: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-7-23.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-4c530a9ce20e70c3e
    fabric.topograph.run/tier-0: nn-10dacdccfe877dc06
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
    topoform/serving.llama: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-7-24.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-4c530a9ce20e70c3e
    fabric.topograph.run/tier-0: nn-10dacdccfe877dc06
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
    topoform/serving.llama: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-7-25.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-4c530a9ce20e70c3e
    fabric.topograph.run/tier-0: nn-10dacdccfe877dc06
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
    topoform/serving.llama: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-7-26.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-4c530a9ce20e70c3e
    fabric.topograph.run/tier-0: nn-10dacdccfe877dc06
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
    topoform/serving.llama: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-7-27.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-4c530a9ce20e70c3e
    fabric.topograph.run/tier-0: nn-10dacdccfe877dc06
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
    topoform/serving.llama: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-7-28.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-4c530a9ce20e70c3e
    fabric.topograph.run/tier-0: nn-10dacdccfe877dc06
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
    topoform/serving.llama: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-8-11.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-b581fdfe1f5d69e92
    fabric.topograph.run/tier-0: nn-10dacdccfe877dc06
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
    topoform/serving.llama: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-8-12.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-b581fdfe1f5d69e92
    fabric.topograph.run/tier-0: nn-10dacdccfe877dc06
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
    topoform/serving.llama: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-8-13.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-b581fdfe1f5d69e92
    fabric.topograph.run/tier-0: nn-10dacdccfe877dc06
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
    topoform/serving.llama: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-8-14.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-b581fdfe1f5d69e92
    fabric.topograph.run/tier-0: nn-10dacdccfe877dc06
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
    topoform/serving.llama: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-8-15.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-b581fdfe1f5d69e92
    fabric.topograph.run/tier-0: nn-10dacdccfe877dc06
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
    topoform/serving.llama: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-8-16.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-b581fdfe1f5d69e92
    fabric.topograph.run/tier-0: nn-10dacdccfe877dc06
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
    topoform/serving.llama: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-8-17.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-b581fdfe1f5d69e92
    fabric.topograph.run/tier-0: nn-10dacdccfe877dc06
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
    topoform/serving.llama: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-8-18.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-b581fdfe1f5d69e92
    fabric.topograph.run/tier-0: nn-10dacdccfe877dc06
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
    topoform/serving.llama: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-8-19.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-b581fdfe1f5d69e92
    fabric.topograph.run/tier-0: nn-10dacdccfe877dc06
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
    topoform/serving.llama: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-8-20.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-b581fdfe1f5d69e92
    fabric.topograph.run/tier-0: nn-10dacdccfe877dc06
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
    topoform/serving.llama: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-8-21.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-b581fdfe1f5d69e92
    fabric.topograph.run/tier-0: nn-10dacdccfe877dc06
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
    topoform/serving.llama: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-8-22.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-b581fdfe1f5d69e92
    fabric.topograph.run/tier-0: nn-10dacdccfe877dc06
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
    topoform/serving.llama: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-8-23.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-b581fdfe1f5d69e92
    fabric.topograph.run/tier-0: nn-10dacdccfe877dc06
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
    topoform/serving.llama: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-8-24.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-b581fdfe1f5d69e92
    fabric.topograph.run/tier-0: nn-10dacdccfe877dc06
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
    topoform/serving.llama: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-8-25.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-b581fdfe1f5d69e92
    fabric.topograph.run/tier-0: nn-10dacdccfe877dc06
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
    topoform/serving.llama: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-8-26.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-b581fdfe1f5d69e92
    fabric.topograph.run/tier-0: nn-10dacdccfe877dc06
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
    topoform/serving.llama: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-8-27.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-b581fdfe1f5d69e92
    fabric.topograph.run/tier-0: nn-10dacdccfe877dc06
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
    topoform/serving.llama: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-40-8-28.ec2.internal
  labels:
    accelerator.topograph.run/domain: cb-b581fdfe1f5d69e92
    fabric.topograph.run/tier-0: nn-10dacdccfe877dc06
    fabric.topograph.run/tier-1: nn-e8bc163c82eee1873
    fabric.topograph.run/tier-2: nn-4813494d137e1631b
    topoform/managed: "true"
    topoform/serving.llama: "true"
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false,ServerSideApply=true"
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/ssa: merge
    topoform/guarded: "true"
