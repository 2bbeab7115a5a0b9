"""One way to place an entry: a level, the transport at that level, and the pods and domains that follow."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import ceil, inf

from topoform.model.errors import bad_input
from topoform.model.node import Node
from topoform.outputs.kueue.decide import Flavor
from topoform.outputs.serving.hosts import on_networks, one_flavor_a_domain, role_hosts
from topoform.outputs.serving.site import Site
from topoform.outputs.serving.transport import Transport, choose_transport
from topoform.outputs.serving.workload import RoleSpec, Workload
from topoform.placement.capacity import by_capacity, offered
from topoform.placement.labeling import Labeling, Level
from topoform.placement.packing import Amounts, Bin, always_fits

_MILLI = 1000


@dataclass(frozen=True, eq=False)
class Pods:
    """The pods of one role in one slice, at the peak of an update."""

    role: RoleSpec
    request: Mapping[str, int]
    """In thousandths, GPUs first."""
    count: int
    hosts: Mapping[str, Node]


class Option:
    def __init__(
        self,
        workload: Workload,
        level: Level,
        hosts: Mapping[str, Mapping[str, Node]],
        labeling: Labeling,
        flavors: Sequence[Flavor],
    ) -> None:
        self.workload, self.level = workload, level
        self.read = labeling.reader(level.key)
        placed = {role: labeling.having(nodes, [level.key]) for role, nodes in hosts.items()}
        nvlink = _is_nvlink(level, labeling) and not workload.by_group
        self.transport = choose_transport(
            workload, {role: (placed[role] or hosts[role]).values() for role in hosts}, nvlink
        )
        placed = {
            role: one_flavor_a_domain(on_networks(nodes, self.transport), self.read, flavors)
            for role, nodes in placed.items()
        }
        self.nodes = {**placed["prefill"], **placed["decode"]}
        self.pods = [_pods(workload, role, self.transport, placed[role.name]) for role in workload.roles]

    @cached_property
    def domains(self) -> dict[str, list[str]]:
        """The names of the nodes that some role may use, by domain."""
        found: dict[str, list[str]] = defaultdict(list)
        for name, node in self.nodes.items():
            found[self.read(node) or ""].append(name)
        return {domain: sorted(found[domain]) for domain in sorted(found)}

    def gpus(self, names: Collection[str]) -> int:
        return sum(self.nodes[name].gpus or 0 for name in names)

    def fits(self, names: Collection[str], load: Sequence[tuple[Pods, int]]) -> bool:
        """Whether this entry's pods find room on these nodes. `load` has each kind of pod and its number of slices."""
        resources = list(dict.fromkeys(name for pods, _ in load for name in pods.request))
        demand = tuple(
            (tuple(pods.request.get(name, 0) for name in resources), pods.count * slices) for pods, slices in load
        )
        own = frozenset(index for index, (pods, _) in enumerate(load) if pods in self.pods)
        parts: dict[frozenset[int], Collection[str]] = {frozenset(): names}  # the nodes, by the pods that they admit
        for index, (pods, _) in enumerate(load):
            for allowed, part in list(parts.items()):
                parts[allowed | {index}] = [name for name in part if name in pods.hosts]
                parts[allowed] = [name for name in part if name not in pods.hosts]
            parts = {allowed: part for allowed, part in parts.items() if part}
        bins: Counter[Bin] = Counter()
        for allowed, part in parts.items():
            for alike in by_capacity(map(self.nodes.__getitem__, part)):
                bins[capacity(alike[0], resources), allowed] += len(alike)
        return always_fits(frozenset(bins.items()), demand, own)


class Options:
    """The options of one entry, tightest level first. Each is worked out only when it is reached."""

    def __init__(self, workload: Workload, site: Site) -> None:
        labeling, kueue, free = site.labeling, site.kueue, site.free
        self.workload, self.labeling = workload, labeling
        self.kueue = kueue if kueue and workload.queue == kueue.config.queue else None
        self.hosts = {
            role.name: role_hosts(workload, role, self.kueue.nodes if self.kueue else free, labeling)
            for role in workload.roles
        }
        self._made: dict[Level, Option] = {}
        self.levels = self._levels(site.named_levels)

    def __iter__(self) -> Iterator[Option]:
        return map(self.at, self.levels)

    def at(self, level: Level) -> Option:
        if level not in self._made:
            self._made[level] = Option(
                self.workload, level, self.hosts, self.labeling, self.kueue.flavors if self.kueue else ()
            )
        return self._made[level]

    def _levels(self, named: frozenset[str]) -> list[Level]:
        placement, labeling, key = (
            self.workload.config.placement,
            self.labeling,
            self.workload.key("placement", "level"),
        )
        levels = labeling.levels if placement.level == "auto" else [labeling.level(placement.level, key)]
        if not levels:
            raise labeling.no_levels(key)
        if placement.level == "auto" and placement.mode == "native":
            levels = [_as_the_source_names_it(level, labeling, named) for level in levels]
        if self.kueue and not (levels := [level for level in levels if level.key in self.kueue.levels]):
            raise bad_input(
                f"Kueue has no level {placement.level}, so the pods would wait for ever",
                f"use one of {', '.join(self.kueue.levels)}",
                key=key,
            )
        if self.workload.config.transport == "nvlink":
            levels = [level for level in levels if _is_nvlink(level, labeling) and not self.workload.by_group]
            if not levels:
                raise bad_input(
                    "the nvlink transport needs each slice inside one NVLink domain",
                    "use `level: accelerator`, or another transport",
                    key=key,
                )
        if placement.domains:  # they say which level is meant
            return [level for level in levels if self.at(level).domains.keys() & placement.domains] or levels[:1]
        return levels


def capacity(node: Node, resources: Sequence[str]) -> Amounts:
    return tuple(inf if (amount := offered(node, name)) is None else int(amount * _MILLI) for name in resources)


def _pods(workload: Workload, role: RoleSpec, transport: Transport, hosts: Mapping[str, Node]) -> Pods:
    devices = {transport.resource: transport.devices[role.name]} if transport.resource else {}
    request: dict[str, Fraction | int] = {workload.gpu: role.config.gpus, **devices, **role.requested()}
    slices = workload.config.slices if workload.by_group else 1
    return Pods(
        role,
        {name: ceil(amount * _MILLI) for name, amount in request.items()},
        role.peak_groups * role.config.nodes * slices,
        hosts,
    )


def _is_nvlink(level: Level, labeling: Labeling) -> bool:
    return level.name == "accelerator" or level.key == labeling.topology.platform_domain


def _as_the_source_names_it(level: Level, labeling: Labeling, named: frozenset[str]) -> Level:
    """A label that the user named as a level serves better than our copy of it: new nodes are born with it."""
    ours, nodes = labeling.reader(level.key), labeling.topology.kubernetes_nodes.values()
    for key in reversed(labeling.topology.platform_levels) if level.name != "accelerator" else ():
        theirs = labeling.reader(key)
        pairs = {(ours(node), theirs(node)) for node in nodes if ours(node)} if key in named else set()
        if pairs and len(pairs) == len({one for one, _ in pairs}) == len({other for _, other in pairs} - {None}):
            return level if key == level.key else Level(key, key)
    return level
