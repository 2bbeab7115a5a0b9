"""Decides Kueue's levels and flavors, and the quota that its nodes add up to."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

from topoform.model import labels
from topoform.model.codes import Code
from topoform.model.errors import bad_input
from topoform.model.finding import Finding, about
from topoform.model.names import digest, domain_name, is_dns_label
from topoform.model.node import Node
from topoform.model.quantity import format_quantity, parse_quantity
from topoform.outputs.kueue.settings import Kueue
from topoform.outputs.levels import level_keys
from topoform.outputs.offers import PodDemand
from topoform.outputs.plan import Plan
from topoform.outputs.slinky.workers import free_nodes
from topoform.placement.capacity import EFA, by_capacity, gpu_resource, is_rdma, offered
from topoform.placement.labeling import Labeling

MEMBER = "topoform/kueue"
GPU_TYPE = "topoform/gpu-type"
_TYPE_KEYS = ("nvidia.com/gpu.product", "cloud.google.com/gke-accelerator", "node.kubernetes.io/instance-type")
_MAX_FLAVOR_LABELS = 8
_UNLIMITED = {"memory": "1Ei", "ephemeral-storage": "1Ei"}


@dataclass(frozen=True)
class Flavor:
    name: str
    labels: Mapping[str, str]
    nodes: Mapping[str, Node]


@dataclass(frozen=True)
class KueuePlan:
    config: Kueue
    levels: Sequence[str]
    """Label keys, widest first, ending in the hostname."""
    selector: Mapping[str, str]
    """The labels that all flavors share."""
    flavors: Sequence[Flavor]
    nodes: Mapping[str, Node]
    """The Nodes that Kueue can use."""
    marks: Mapping[str, Mapping[str, str]]
    """Labels for us to deliver: for each key, the value of each Node."""
    findings: Sequence[Finding]
    _quotas: dict[str, dict[str, str]] = field(default_factory=dict)

    def quotas(self, plan: Plan) -> Mapping[str, dict[str, str]]:
        """For each flavor, the quota of each resource. Later outputs add to the resources, so `plan` is whole."""
        if not self._quotas:
            requested = {name for demand in plan.offers(PodDemand) for name in demand.resources}
            self._quotas.update({flavor.name: self.quota(flavor, requested) for flavor in self.flavors})
        return self._quotas

    def quota(self, flavor: Flavor, requested: Iterable[str]) -> dict[str, str]:
        """`requested` names resources that pods ask for. Kueue holds back a pod that asks for one with no quota."""
        fabric = {name for name in self._offered if is_rdma(name) or name == EFA}
        others = sorted({*fabric, *requested, *self.config.quota})
        groups = by_capacity(flavor.nodes.values())
        names = dict.fromkeys(["cpu", "memory", gpu_resource(self.nodes.values()), *others])
        return {name: self._amount(groups, name) for name in names}

    @cached_property
    def _offered(self) -> set[str]:
        return {name for node in self.nodes.values() if node.resources for name in node.resources}

    def _amount(self, groups: Iterable[list[Node]], resource: str) -> str:
        if resource in self.config.quota:
            share = Fraction(sum(map(len, groups)), len(self.nodes))
            total = parse_quantity(self.config.quota[resource])
            return format_quantity(total if share == 1 else int(total * share), resource)
        amounts = [(offered(alike[0], resource), len(alike)) for alike in groups]
        if any(amount is None for amount, _ in amounts):
            return _UNLIMITED.get(resource, "1000000000")  # Kueue still checks each Node's real room
        return format_quantity(sum(amount * number for amount, number in amounts if amount), resource)


def decide(config: Kueue, plan: Plan) -> KueuePlan:
    free, labeling = free_nodes(plan), plan.labeling
    pool = labeling.select(free, config.node_selector, ("kueue", "nodeSelector"))
    pool = {name: node for name, node in pool.items() if node.gpus}
    if not pool:
        hint = "add a Node list or set nodes.gpus, and check kueue.nodeSelector and slinky.nodeSelector"
        raise bad_input("Kueue would have no node that is known to have GPUs", hint, key=("kueue",))
    selector = config.flavor_labels or _default_selector(config, pool, labeling)
    marks = {MEMBER: dict.fromkeys(pool, "true")} if MEMBER in selector else {}
    foreign = {key: value for key, value in selector.items() if key != MEMBER or not labeling.delivered}
    chosen = labeling.select(pool, foreign, ("kueue", "flavorLabels")) if labeling.topology.has_node_list else pool
    levels = level_keys(config.levels, chosen.values(), labeling, "kueue")
    usable = labeling.having(chosen, levels[:-1])
    if not usable:
        raise bad_input(
            "no GPU node has both the flavor's labels and every level", "check flavorLabels and levels", key=("kueue",)
        )
    flavors = _flavors(config, selector, usable, labeling, marks)
    typed = {name: node for flavor in flavors for name, node in flavor.nodes.items()}
    if any(len(flavor.labels) > _MAX_FLAVOR_LABELS for flavor in flavors):
        raise bad_input(f"a flavor may have {_MAX_FLAVOR_LABELS} labels", "use fewer", key=("kueue", "flavorLabels"))
    findings = [
        *about(
            Code.KUEUE_UNSELECTED,
            (n.name for k, n in pool.items() if k not in chosen),
            "the flavor's labels do not select {}",
        ),
        *about(
            Code.KUEUE_LACKS_LEVEL,
            (n.name for k, n in chosen.items() if k not in usable),
            "Kueue cannot use {}, for want of a label at every level",
        ),
        *about(
            Code.KUEUE_LACKS_TYPE,
            (n.name for k, n in usable.items() if k not in typed),
            "no flavor has {}, for want of a GPU type",
        ),
        *_reach(selector, labeling, free),
    ]
    return KueuePlan(config, levels, selector, flavors, typed, marks, findings)


def _default_selector(config: Kueue, pool: Mapping[str, Node], labeling: Labeling) -> dict[str, str]:
    if labeling.delivered:
        return {MEMBER: "true"}
    if not labeling.levels and not config.levels:
        raise labeling.no_levels(("kueue",))
    for key in (*labels.GPU_KEYS, *labels.POOL_KEYS):
        values = {node.label(key) for node in pool.values()}
        if key != labels.CLIQUE and len(values) == 1 and (value := values.pop()):
            return {key: value} | config.node_selector
    if config.node_selector:
        return config.node_selector
    raise bad_input(
        "no known label selects all of the GPU nodes", "set kueue.flavorLabels, or add `nodeLabels: {}`", key=("kueue",)
    )


def _reach(selector: Mapping[str, str], labeling: Labeling, free: Mapping[str, Node]) -> list[Finding]:
    taken = [
        n.name
        for name, n in labeling.topology.kubernetes_nodes.items()
        if name not in free and n.matches(dict(selector))
    ]
    return about(Code.KUEUE_TAKES_SLINKY, taken, "the flavor also selects Slinky's {}", hint="set kueue.nodeSelector")


def _flavors(
    config: Kueue,
    selector: Mapping[str, str],
    nodes: Mapping[str, Node],
    labeling: Labeling,
    marks: dict[str, dict[str, str]],
) -> list[Flavor]:
    if config.delivery == "values":
        return [Flavor("tas-gpu-default", selector, nodes)]  # the chart fixes the name
    # By majority: a new node may not have all of its labels yet.
    key = next((key for key in _TYPE_KEYS if sum(bool(n.label(key)) for n in nodes.values()) * 2 > len(nodes)), None)
    types = {name: kind for name, node in nodes.items() if (kind := node.label(key) if key else node.instance_type)}
    if not key and not (labeling.delivered and len(types) * 2 > len(nodes)):
        return [Flavor(config.queue, selector, nodes)]
    by_type: dict[str, dict[str, Node]] = defaultdict(dict)
    for name, kind in types.items():
        by_type[domain_name(kind)][name] = nodes[name]
    if not key:
        marks[GPU_TYPE] = {name: kind for kind, members in by_type.items() for name in members}
    return [
        Flavor(_flavor_name(config.queue, kind), {**selector, key or GPU_TYPE: kind}, by_type[kind])
        for kind in sorted(by_type)
    ]


def _flavor_name(queue: str, kind: str) -> str:
    name = f"{queue}-{re.sub('[^a-z0-9]+', '-', kind.lower())}"
    return name if is_dns_label(name) else f"{name[:50].rstrip('-')}-{digest(kind, 8)}"
