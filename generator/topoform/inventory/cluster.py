"""The shape of cluster.yaml."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, field_validator

from topoform.formats.settings import DnsLabel, Hostlists, Selector, Settings
from topoform.inventory.delivery import GitOps, NodeLabels
from topoform.inventory.kueue import Kueue
from topoform.inventory.serving import Serving
from topoform.inventory.slurm import Slinky, Slurm
from topoform.model.labels import HOSTNAME
from topoform.model.names import is_level
from topoform.model.selection import Selection

MAX_TIERS = 15  # Kueue takes 16 levels, and the last is the hostname
SourceName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,62}$")]


class Source(Settings):
    """A provider, and beside it that provider's own options."""

    model_config = ConfigDict(extra="allow")
    provider: str


class Nodes(Settings):
    include: Hostlists = Field((), description="Slurm hostlists, with * as a wildcard. Default: every node.")
    exclude: Hostlists = Field((), description="Nodes to leave out.")
    node_selector: Selector = Field({}, description="Labels that a node must have. Needs a Node list.")
    gpus: int | None = Field(None, strict=True, ge=0, le=1024, description="For nodes whose sources give no count.")

    def selection(self) -> Selection:
        return Selection(self.include, self.exclude)


class Guard(Settings):
    max_change: float = Field(0.1, ge=0, le=1, description="The share of nodes that may vanish or move at once.")


class ClusterConfig(Settings):
    """A Topoform cluster. Only `sources` is required; each section from `slurm` on turns an output on."""

    api_version: Literal["topoform/v1"] = "topoform/v1"
    kind: Literal["Cluster"] = "Cluster"
    sources: dict[SourceName, Source] = Field(min_length=1, description="Each has snapshots/<name>.json.")
    nodes: Nodes = Field(default_factory=Nodes)
    tiers: int | None = Field(None, strict=True, ge=1, le=MAX_TIERS, description="Default: those of the deepest path.")
    guard: Guard = Field(default_factory=Guard)
    slurm: Slurm | None = None
    slinky: Slinky | None = None
    node_labels: NodeLabels | None = None
    kueue: Kueue | None = None
    serving: dict[DnsLabel, Serving] = {}
    gitops: GitOps | None = None

    @field_validator("nodes", "guard", "slurm", "slinky", "node_labels", "kueue", "serving", "gitops", mode="before")
    @classmethod
    def _bare_key_means_defaults(cls, value: Any) -> Any:
        return {} if value is None else value

    def label_keys(self) -> frozenset[str]:
        """The Node labels that the sections name, which snapshots must therefore keep."""
        keys = set(self.nodes.node_selector)
        if self.slinky:
            keys.update(self.slinky.node_selector)
        if self.kueue:
            keys.update(self.kueue.node_selector, self.kueue.flavor_labels, self.kueue.levels)
        for entry in self.serving.values():
            keys.update(entry.node_selector, entry.prefill.node_selector, entry.decode.node_selector)
            keys.add(entry.placement.level)
        ours = self.node_labels.owns if self.node_labels else lambda key: False
        return frozenset(key for key in keys - {"auto", HOSTNAME} if not is_level(key) and not ours(key))
