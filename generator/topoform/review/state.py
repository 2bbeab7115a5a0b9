"""One side of a diff."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import msgspec
from msgspec import Struct

from topoform.model.finding import Finding
from topoform.model.node import Node
from topoform.plan import Plan


class Layout(Struct, rename="camel"):
    plugin: str = ""
    roots: tuple[str, ...] = ()
    leaves: tuple[str, ...] = ()
    blocks: tuple[str, ...] = ()
    block_sizes: tuple[int, ...] = ()
    switches: frozenset[str] = frozenset()
    """Not in topology.json: known only of what is rendered now."""


class Slinky(Struct):
    mode: str = ""
    topologies: dict[str, Layout] = {}


class Kueue(Struct):
    queue: str = ""
    delivery: str = ""
    chart: str = ""
    levels: tuple[str, ...] = ()
    flavors: dict[str, dict[str, dict[str, str]]] = {}


class Serving(Struct, rename="camel"):
    mode: str = ""
    slices: int = 0
    replicas: dict[str, int] = {}
    level: str = ""
    sets: dict[str, tuple[str, ...]] = {}
    left_to_others: frozenset[str] = frozenset()


class Decisions(Struct, rename="camel"):
    """The `plan` of topology.json. Keys that a later release adds are ignored."""

    tiers: int = 0
    slurm: dict[str, Layout] = {}
    slinky: Slinky | None = None
    node_labels: dict[str, Any] = {}
    kueue: Kueue | None = None
    serving: dict[str, Serving] = {}
    gitops: dict[str, str | None] = {}
    unpinned: tuple[str, ...] = ()


class _File(Struct):
    nodes: tuple[Node, ...]
    findings: tuple[Finding, ...]
    plan: Decisions


@dataclass(frozen=True)
class State:
    nodes: Sequence[Node] = ()
    findings: Sequence[Finding] = ()
    plan: Decisions = field(default_factory=Decisions)
    damaged: bool = False

    @cached_property
    def switches(self) -> set[str]:
        return {name for path in {node.path for node in self.nodes} for name in path}

    @cached_property
    def kubernetes_names(self) -> set[str]:
        return {node.kubernetes_name or node.name.lower() for node in self.nodes}

    @cached_property
    def domains(self) -> set[str]:
        return {node.domain for node in self.nodes if node.domain}

    @cached_property
    def capacity(self) -> Mapping[str, int]:
        present = [node for node in self.nodes if not node.absent]
        return {"nodes": len(present), "gpus": sum(node.gpus or 0 for node in present)}


def add_switches(state: State, plan: Plan) -> None:
    for layouts, slurm in (
        (state.plan.slurm, plan.slurm),
        (state.plan.slinky.topologies if state.plan.slinky else {}, plan.slinky.slurm if plan.slinky else None),
    ):
        for one in slurm.topologies if slurm else ():
            layouts[one.name].switches = frozenset(switch.path[-1] for switch in one.switches)


def read_state(data: bytes | None) -> State:
    if data is None:
        return State()
    try:
        file = msgspec.json.decode(data, type=_File)
    except (ValueError, RecursionError):  # the change under review may be the one that repairs it
        return State(damaged=True)
    return State(file.nodes, file.findings, file.plan)
