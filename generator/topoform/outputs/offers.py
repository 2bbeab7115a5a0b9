"""What one output can tell the others without knowing which of them are on."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from topoform.model.finding import Finding
from topoform.model.node import Node


@dataclass(frozen=True)
class Overruled:
    """A finding of the sources that an output knows better, and that is therefore dropped."""

    finding: Finding


@dataclass(frozen=True)
class NodeLabel:
    """A label to put on Nodes, with its value for each of them."""

    key: str
    values: Mapping[str, str]


@dataclass(frozen=True)
class NodeAnnotation:
    key: str
    values: Mapping[str, str]


@dataclass(frozen=True)
class Need:
    """What some pods ask for together, and the Nodes on which they may land."""

    amounts: Mapping[str, Fraction]
    nodes: Collection[str]


@dataclass(frozen=True)
class PodDemand:
    """The pods of a workload that an output runs, at their peak."""

    name: str
    namespace: str
    queue: str | None
    needs: Sequence[Need]


@dataclass(frozen=True)
class Area:
    """The nodes on which a named workload may run, for the map and for `show`."""

    name: str
    nodes: Collection[Node]


@dataclass(frozen=True)
class BlockLayout:
    """A scheduler's blocks, for the map and for `show`."""

    title: str
    sizes: Sequence[int]
    """In nodes: that of a block, and those of the runs of blocks that count as one."""
    blocks: Mapping[str, Collection[str]]
    """The names of each block's nodes, in the scheduler's order. Padding has none."""


@dataclass(frozen=True, kw_only=True)
class Chart:
    """A Helm chart and its release, whose values an output has written to `<output>/values.yaml`."""

    output: str
    repository: str
    name: str
    version: str
    release: str
    namespace: str


@dataclass(frozen=True)
class OurRelease:
    """A chart for the GitOps tool to install. Its values may depend on later outputs, so they are made on demand."""

    chart: Chart
    values: Callable[[], dict[str, Any]]
    uninstall_job: str | None = None
    """The name of the chart's pre-delete hook, which must not run."""


@dataclass(frozen=True)
class UsersRelease:
    """A chart that the user has installed, and that takes our values beside theirs."""

    chart: Chart
    title: str
    values_text: Callable[[], str]
    """Raises `InputError` if a ConfigMap could not hold it."""


@dataclass(frozen=True)
class SchedulerLevels:
    """The label keys that a scheduler groups nodes by, for later schedulers to use too."""

    keys: tuple[str, ...]


@dataclass(frozen=True)
class Occupied:
    """Nodes whose GPUs are held for good by pods that no manifest here shows."""

    nodes: Collection[str]


EVERY_NAMESPACE = "*"


@dataclass(frozen=True)
class MadeInCluster:
    """Objects that a chart's hooks and controllers make from our values, so that no manifest shows them."""

    objects: Callable[[], Iterable[dict[str, Any]]]
