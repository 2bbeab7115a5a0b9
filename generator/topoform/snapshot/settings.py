"""The parts of cluster.yaml that a snapshot depends on."""

from dataclasses import dataclass, field
from typing import Any

from pydantic import Field

from topoform.formats.settings import Hostlists, LabelKey, Selector, Settings
from topoform.model.selection import Selection
from topoform.providers.base import Provider


class Nodes(Settings):
    include: Hostlists = Field((), description="Slurm hostlists, with * as a wildcard. Default: every node.")
    exclude: Hostlists = Field((), description="Nodes to leave out.")
    node_selector: Selector = Field({}, description="Labels that a node must have. Needs a Node list.")
    gpus: int | None = Field(None, strict=True, ge=0, le=1024, description="For nodes whose sources give no count.")
    keep_labels: tuple[LabelKey, ...] = Field((), description="More Node labels for snapshots to keep, for `check`.")

    def selection(self) -> Selection:
        return Selection(self.include, self.exclude)


class Guard(Settings):
    max_change: float = Field(0.1, ge=0, le=1, description="The share of nodes that may vanish or move at once.")


@dataclass(frozen=True)
class Scope:
    """What every source of a cluster is recorded with."""

    nodes: Nodes = field(default_factory=Nodes)
    guard: Guard = field(default_factory=Guard)
    label_keys: frozenset[str] = frozenset()
    """The Node labels that cluster.yaml names, which a Node list must keep."""
    tiers: int | None = None
    elastic: frozenset[str] = frozenset()
    """The host keys, instance ids and addresses of the nodes that Slurm powers up and down."""


@dataclass(frozen=True)
class SourceConfig:
    provider_name: str
    provider: Provider[Any]
    options: Settings
