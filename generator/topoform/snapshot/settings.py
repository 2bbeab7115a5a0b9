"""Defines the parts of cluster.yaml that a snapshot depends on."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec import Struct
from pydantic import Field

from topoform.formats.settings import Hostlists, LabelPattern, Selector, Settings
from topoform.model.hostlist import fold
from topoform.model.node import Node
from topoform.model.selection import Selection
from topoform.providers.base import Provider


class Nodes(Settings):
    include: Hostlists = Field((), description="Slurm hostlists, with * as a wildcard. Default: every node.")
    exclude: Hostlists = Field((), description="Nodes to leave out.")
    node_selector: Selector = Field({}, description="Labels that a node must have. Needs a Node list.")
    gpus: int | None = Field(None, strict=True, ge=0, le=1024, description="For nodes whose sources give no count.")
    keep_labels: tuple[LabelPattern, ...] = Field(
        (), description="More Node labels for snapshots to keep, for `check`, with * as a wildcard."
    )

    def selection(self) -> Selection:
        return Selection(self.include, self.exclude)

    def select(self, nodes: Sequence[Node]) -> list[Node]:
        """Return the nodes of one snapshot that these settings take. Only a Node list has labels to select by."""
        selection = self.selection()
        labelled = [node for node in nodes if not node.kubernetes_name or node.matches(self.node_selector)]
        return labelled if selection.takes_all else [node for node in labelled if selection.takes(node.name, node.id)]


class Reserved(Settings):
    """An entry of `reserved` is a place that an autoscaler fills on demand."""

    place: str = Field(
        alias="in", min_length=1, description="A leaf or an NVLink domain, or its platform label's value."
    )
    nodes: int = Field(strict=True, ge=1, le=10_000, description="How many it holds in all, running or not.")
    gpus: int | None = Field(None, strict=True, ge=1, le=1024, description="On each. Default: as on those seen.")


class Guard(Settings):
    max_change: float = Field(0.1, ge=0, le=1, description="The share of nodes that may vanish or move at once.")


@dataclass(frozen=True)
class Scope:
    """A Scope holds the settings that apply to every source of a cluster."""

    nodes: Nodes = field(default_factory=Nodes)
    guard: Guard = field(default_factory=Guard)
    label_keys: frozenset[str] = frozenset()
    """These are the Node labels that cluster.yaml names, which a Node list must keep."""
    tiers: int | None = None
    elastic: frozenset[str] = frozenset()
    """These are the host keys, ids and addresses of the nodes that Slurm or an autoscaler starts and stops."""
    has_rooms: bool = False
    """This is true if `reserved` names a place that earlier snapshots know."""
    needs_cpu_nodes: bool = True
    """This is true if any output uses Nodes without GPUs."""
    serving_entries: tuple[str, ...] = ()
    slurm_hosts: frozenset[str] = frozenset()
    """These are the host keys of Slurm's nodes, if its file is rendered. `nodes.include` cannot leave them out."""

    def include(self) -> tuple[str, ...]:
        """Return `nodes.include` with Slurm's nodes added. It stays empty, for every node, if it was."""
        return (
            (*self.nodes.include, fold(self.slurm_hosts))
            if self.nodes.include and self.slurm_hosts
            else self.nodes.include
        )


class SourceConfig(Struct, frozen=True):
    provider_name: str
    provider: Provider[Any]
    options: Settings
