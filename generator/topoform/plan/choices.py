"""A plan as data: what was decided, and which of it was left to us."""

from collections.abc import Iterator
from typing import Any

from topoform.formats.validation import dotted
from topoform.model.errors import Key
from topoform.plan import Plan
from topoform.plan.kueue import KueuePlan
from topoform.plan.serving import ServingPlan
from topoform.plan.slurm import layout_key


def summary(plan: Plan) -> dict[str, Any]:
    """The `plan` of topology.json, which `diff` compares."""
    parts = {
        "tiers": plan.topology.tiers,
        "slurm": plan.slurm and {one.name: one.summary() for one in plan.slurm.topologies},
        "slinky": plan.slinky
        and {
            "mode": plan.slinky.config.mode,
            "topologies": {one.name: one.summary(leaves=True) for one in plan.slinky.slurm.topologies},
        },
        "nodeLabels": plan.nodes and {"delivery": plan.nodes.config.delivery, "syncUnits": plan.nodes.units},
        "kueue": plan.kueue and _kueue(plan, plan.kueue),
        "serving": {entry.workload.name: _serving(entry) for entry in plan.serving},
        "gitops": plan.config.gitops and plan.config.gitops.model_dump(include={"tool", "destination"}),
        "unpinned": [dotted(key) for key in automatic_choices(plan)],
    }
    return {key: value for key, value in parts.items() if value or key == "tiers"}


def automatic_choices(plan: Plan) -> dict[Key, Any]:
    """The keys of cluster.yaml that `pin` writes, with the values that keep today's output."""
    config = plan.config
    choices: dict[Key, Any] = {}
    if plan.topology.tiers and not config.tiers:
        choices["tiers",] = plan.topology.tiers
    for one in plan.slurm.topologies if plan.slurm else ():
        if config.slurm and one.block_sizes and not config.slurm.layouts()[one.name].block_sizes:
            choices[*layout_key(config.slurm, one.name), "blockSizes"] = list(one.block_sizes)
    if plan.nodes and plan.nodes.units > 1 and config.node_labels and not config.node_labels.sync_units:
        choices["nodeLabels", "syncUnits"] = plan.nodes.units
    if plan.kueue and not plan.kueue.config.levels:
        choices["kueue", "levels"] = list(plan.kueue.levels)
    if plan.kueue and not plan.kueue.config.flavor_labels:
        choices["kueue", "flavorLabels"] = dict(plan.kueue.selector)
    for entry in plan.serving:
        choices |= {
            entry.workload.key(*key): value for key, value in _serving_choices(entry, alone=len(plan.serving) == 1)
        }
    return choices


def _serving_choices(entry: ServingPlan, alone: bool) -> Iterator[tuple[tuple[str, ...], Any]]:
    workload, config, transport = entry.workload, entry.workload.config, entry.option.transport
    if config.placement.level == "auto":
        yield ("placement", "level"), entry.option.level.name
    # A native label fence can follow the racks without touching the template, unless another entry could take them.
    follows = workload.fence == "none" or (workload.fence == "label" and alone and not workload.set_a_slice)
    domains = [domain for one in entry.sets for domain in one.domains]
    if not follows and len(domains) > len(config.placement.domains):
        yield ("placement", "domains"), domains
    if config.transport == "auto":  # writing tcp itself would silence its warning
        yield ("transport",), "tcp-fallback" if transport.kind == "tcp" else transport.kind
    if transport.kind == "rdma" and not config.rdma_resource:
        yield ("rdmaResource",), transport.resource
    if transport.networks and not config.networks:
        yield ("networks",), list(transport.networks)
    for role in workload.roles:
        if transport.resource and not role.config.rdma_devices and transport.resource not in role.requested():
            yield (role.name, "rdmaDevices"), transport.devices[role.name]


def _kueue(plan: Plan, kueue: KueuePlan) -> dict[str, Any]:
    quotas = plan.quotas
    flavors = {flavor.name: {"labels": flavor.labels, "quota": quotas[flavor.name]} for flavor in kueue.flavors}
    return {
        "queue": kueue.config.queue,
        "delivery": kueue.config.delivery,
        "chart": kueue.config.chart_version,
        "levels": kueue.levels,
        "flavors": flavors,
    }


def _serving(entry: ServingPlan) -> dict[str, Any]:
    left_out = [name for one in entry.sets for claim in one.claims for name in claim.left_out]
    return {
        "mode": entry.workload.config.placement.mode,
        "slices": entry.workload.config.slices,
        "replicas": {role.name: role.config.replicas for role in entry.workload.roles},
        "level": entry.option.level.name,
        "key": entry.option.level.key,
        "fence": entry.workload.fence,
        "transport": entry.option.transport.kind,
        "sets": {one.name: one.domains for one in entry.sets},
        **({"leftToOthers": sorted(set(left_out))} if left_out else {}),
    }
