"""What serving needs to know of the cluster and of the earlier outputs."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse
from typing import Any, TypeVar

from topoform.model.codes import Code
from topoform.model.finding import Finding
from topoform.model.names import domain_name, is_level
from topoform.model.node import Node
from topoform.outputs.kueue.decide import KueuePlan
from topoform.outputs.kueue.settings import Kueue
from topoform.outputs.node_labels.settings import NodeLabels
from topoform.outputs.plan import Plan
from topoform.outputs.serving.settings import Placement
from topoform.outputs.slinky.settings import Slinky
from topoform.outputs.slinky.workers import free_nodes
from topoform.providers.platforms import GKE_HOST, known_value, on_a_cloud
from topoform.scheduling.labeling import Labeling, Level

NO_NODE_HINT = "check its nodeSelector, and Slinky's and Kueue's"


Answer = TypeVar("Answer")
NodesByName = Mapping[str, Node]


class CachedNodes:
    """Many entries ask the same of the same nodes. Answering once keeps a build from costing entries times nodes."""

    def __init__(self, nodes: NodesByName) -> None:
        self.nodes = nodes
        self._answers: dict[Hashable, Any] = {}

    def remember(self, question: Hashable, work_out: Callable[[], Answer]) -> Answer:
        """Return the answer, worked out once. `question` must hold all that it depends on, besides these nodes."""
        if question not in self._answers:
            self._answers[question] = work_out()
        answer: Answer = self._answers[question]
        return answer

    def narrowed(self, question: Hashable, choose: Callable[[NodesByName], NodesByName]) -> "CachedNodes":
        """Return the chosen nodes. If none is left out that is this object, with all that it remembers."""

        def work_out() -> CachedNodes:
            chosen = choose(self.nodes)
            return self if len(chosen) == len(self.nodes) else CachedNodes(chosen)

        return self.remember(question, work_out)

    def where(self, question: Hashable, keep: Callable[[Node], object]) -> "CachedNodes":
        return self.narrowed(question, lambda nodes: {name: node for name, node in nodes.items() if keep(node)})


@dataclass(frozen=True)
class Site:
    labeling: Labeling
    free: CachedNodes
    """The Nodes that Slinky does not have."""
    avoid: Mapping[str, str]
    """The selector of those that it has."""
    node_selector: Mapping[str, str]
    named_levels: frozenset[str]
    queues: Sequence[str]
    """The names of the cluster's own queues."""
    has_teams: bool
    kueue: KueuePlan | None
    queued: CachedNodes
    """The Nodes that Kueue can use."""
    has_one_user: bool
    """Whether a single entry has the Nodes to itself, with no Kueue."""
    label_delivery: str | None
    queued_anywhere: frozenset[tuple[str, str]] = frozenset()
    """The namespace and kind of each entry whose groups Kueue may send to any of its nodes."""

    @cached_property
    def _platform_keys(self) -> dict[Level, str]:
        """For each of our levels, the label in which a cloud gives its Nodes the same values as they register."""
        topology, found = self.labeling.topology, {}
        keys = [key for key in (*topology.platform_levels, topology.platform_domain) if key and key != GKE_HOST]
        for key in filterfalse(self.labeling.is_ours, keys):
            values = [(node, value) for node in self.free.nodes.values() if (value := known_value(node, key))]
            for level in self.labeling.levels if values else ():
                read = self.labeling.reader(level.key)
                spellings = ((read(node) or "", value) for node, value in values)
                if all(
                    topology.given_names.get(ours) == value or ours == domain_name(value) for ours, value in spellings
                ):
                    found[level] = key
        return found

    @cached_property
    def loses_labels(self) -> bool:
        """Whether a replaced Node lacks our labels until the next commit."""
        return self.label_delivery in ("patch", "nfd") and on_a_cloud(self.labeling.topology.nodes)

    def lasting_levels(self, placement: Placement) -> list[Level]:
        """Return the levels that a native entry may take, under the labels that a replaced Node has with no commit.

        It is empty where our own labels last, where the platform has none to take their place, and where
        `placement.domains` spells a domain as only our labels do.
        """
        name, respelled = placement.level, self.labeling.topology.given_names
        if placement.mode != "native" or not self.loses_labels or respelled.keys() & placement.domains:
            return []
        found = []
        for level in self.labeling.levels:
            if (key := self._platform_keys.get(level)) and name in ("auto", level.name, level.key):
                found.append(Level(level.name, key))
        is_platforms = name != "auto" and not is_level(name) and not self.labeling.is_ours(name)
        return [Level(name, name)] if is_platforms else found


def read_site(plan: Plan, entries: int) -> Site:
    node_labels = plan.section(NodeLabels)
    slinky, kueue = plan.section(Slinky), plan.section(Kueue)
    decided = plan.decision(KueuePlan)
    return Site(
        labeling=plan.labeling,
        free=CachedNodes(free_nodes(plan)),
        avoid=slinky.node_selector if slinky else {},
        node_selector=plan.cluster.node_selector,
        named_levels=plan.cluster.named_levels,
        queues=kueue.queues if kueue else (),
        has_teams=bool(kueue and kueue.teams),
        kueue=decided,
        queued=CachedNodes(decided.nodes if decided else {}),
        has_one_user=entries == 1 and not kueue,
        label_delivery=node_labels.delivery if node_labels else None,
    )


def sharing_findings(plan: Plan) -> list[Finding]:
    slinky = plan.section(Slinky)
    if not slinky or slinky.node_selector:
        return []
    message = "Slinky has no nodeSelector, so Slurm jobs may take the GPUs that serving counts on"
    return [Finding(Code.SHARED_WITH_SLINKY, message, hint="set slinky.nodeSelector")]
