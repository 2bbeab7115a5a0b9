# yaml-language-server: $schema=../../schemas/cluster.schema.json
# An invented, rail-optimised InfiniBand SuperPOD on bare-metal Slurm: 8 units of 32 hosts, in 2 pods.
# Its snapshot has one dead adapter and one cable in the wrong unit. Neither moves a node.
apiVersion: topoform/v1
kind: Cluster
sources:
  infiniband: {provider: infiniband, ssh: dgx001, sudo: true}
nodes:
  include: ["dgx[001-256]"]
  gpus: 8
slurm:
  version: "22.05"
  plugin: topology/tree
  extraLeaves: {cpu: "cpu[01-16]"}
templates:
  hosts.ini: templates/ansible.j2
  mpi-hosts: templates/mpi-hosts.j2
  prometheus-targets.yaml: templates/prometheus.j2
