"""A workload that comes in slices: equal copies of some pods, each to be kept inside one domain."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle, islice
from typing import Literal

from topoform.model.names import domain_name
from topoform.model.node import Node
from topoform.model.topology import Topology, entry_arrival
from topoform.scheduling.domains.fit import HostedPods, Load, is_sure_to_fit
from topoform.scheduling.labeling import Level, Reader

Fence = Literal["label", "inline", "none"]
"""What keeps pods to their domains: a label on chosen nodes, a list of whole domains in the pod, or nothing."""


@dataclass(frozen=True, kw_only=True)
class SlicedWorkload:
    name: str
    namespace: str
    slices: int
    gpus_per_slice: int
    fence: Fence
    pinned: tuple[str, ...] = ()
    """The domains that its author chose."""
    pins_each_slice: bool = False
    """Each slice is tied to a domain. Otherwise any slice may take any domain of the fence, one slice to a domain."""
    by_group: bool = False
    """Only each group must stay in one domain. The pod sets then count the pods of all slices."""
    kind: str = ""
    excludes: frozenset[str] = frozenset()
    """The other workloads of these kinds, in its namespace, keep out of the whole domain of a slice."""
    queued: bool = False
    """It runs through the cluster's queue, and so cannot use the nodes that are kept from the queue."""
    keeps: Literal["nodes", "domains"] | None = None
    """It runs outside the queue, whose jobs must be kept off the nodes that it needs, or off its whole domains."""


class DomainIndex:
    """An index lists some hosts by their domain at one level. Workloads with the same hosts share one."""

    def __init__(self, domain_of: Reader, hosts: Iterable[Mapping[str, Node]], history: Topology | None = None) -> None:
        """`history` tells when each domain came, and how it has grown."""
        self._domain_of = domain_of
        self.arrivals = history.arrivals if history else {}
        self._growth = dict(history.growth) if history else {}
        if history:  # a platform's label spells a switch as its source does
            self._growth |= {history.given_names.get(name, name): nodes for name, nodes in history.growth.items()}
        self.nodes: dict[str, Node] = {}
        for nodes in hosts:
            self.nodes.update(nodes)

    @cached_property
    def domains(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = defaultdict(list)
        for name, node in self.nodes.items():
            found[self._domain_of(node) or ""].append(name)
        return {domain: sorted(found[domain]) for domain in sorted(found)}

    @cached_property
    def gpus(self) -> dict[str, int]:
        return {domain: sum(self.nodes[name].gpus or 0 for name in names) for domain, names in self.domains.items()}

    @cached_property
    def first_gpus(self) -> dict[str, int]:
        """The GPUs that each domain had at first."""
        if not self._growth:
            return self.gpus
        first = {domain: self.at_first_size(names) for domain, names in self.domains.items()}
        return {domain: sum(self.nodes[name].gpus or 0 for name in names) for domain, names in first.items()}

    @property
    def has_changed(self) -> bool:
        """Whether racks or nodes have come or gone since the first snapshot."""
        return bool(self.arrivals or self._growth)

    def at_first_size(self, names: Sequence[str]) -> Sequence[str]:
        """Return the nodes with each domain's growth undone. One stands twice in the place of one that has left."""
        if not self._growth:
            return names
        by_domain = defaultdict(list)
        for name in names:
            by_domain[self._domain_of(self.nodes[name]) or ""].append(name)
        found: list[str] = []
        for domain, members in by_domain.items():
            gained = self._growth.get(domain) or self._growth.get(domain_name(domain), 0)
            found += islice(cycle(members), max(len(members) - gained, 0))
        return found


class Candidate:
    """A candidate is a workload at one level: the pods of a slice, and the domains that they could take."""

    def __init__(
        self,
        workload: SlicedWorkload,
        level: Level,
        domain_of: Reader,
        pod_sets: Sequence[HostedPods],
        index: DomainIndex | None = None,
        background: Sequence[HostedPods] = (),
        queue_nodes: Container[str] = (),
    ) -> None:
        """`background` has the pods that no fence holds, and that may therefore land in any domain."""
        self.queue_nodes = queue_nodes
        """Those that the cluster's queue fills, unless a workload keeps them."""
        self.background = [(pods, 1) for pods in background]
        self.workload = workload
        self.level = level
        self.domain_of = domain_of
        self.pod_sets = pod_sets
        self.index = index or DomainIndex(domain_of, [pods.hosts for pods in pod_sets])
        self.nodes = self.index.nodes
        """Those that some pod set may use."""
        arrivals = self.index.arrivals
        self.since = arrivals.get(entry_arrival(workload.name)) or max(arrivals.values(), default=0)
        """When the workload came. If no domain has come since, that was not recorded."""
        sizes = [(sorted(pods.template.request.items()), pods.count) for pods in pod_sets]
        self.shape = (self.index, workload.fence, workload.queued, workload.keeps, repr(sizes))
        """Equal for candidates whose slices need the same room."""

    @property
    def domains(self) -> dict[str, list[str]]:
        """The names of `nodes`, by domain."""
        return self.index.domains

    def arrival(self, domain: str) -> int:
        """Return 0 for a domain that was there before the workload, and more the later it came."""
        arrival = self.index.arrivals.get(domain, 0)
        return arrival if arrival > self.since else 0

    def gpus(self, names: Collection[str]) -> int:
        return sum(self.nodes[name].gpus or 0 for name in names)

    def load(self, slices: int) -> Load:
        return [(pods, slices) for pods in self.pod_sets]

    def fits(self, names: Collection[str], load: Load) -> bool:
        return is_sure_to_fit(self.pod_sets, [*load, *self.background], {"": names})

    def groups_fit(self, names: Collection[str], load: Load) -> bool:
        """Return whether each group is also sure to find all of its room in one domain."""
        allowed = set(names)
        domains = {domain: allowed.intersection(members) for domain, members in self.domains.items()}
        return is_sure_to_fit(self.pod_sets, [*load, *self.background], domains, by_group=True)

    def domains_holding_a_slice(self) -> list[str]:
        """Return the domains that would hold a slice if there were no other workload."""
        return [domain for domain, names in self.domains.items() if self.fits(names, self.load(1))]
