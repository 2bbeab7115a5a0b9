"""An entry at each level that is open to it: the transport there, and the pods and nodes that follow."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction

from topoform.model.errors import bad_input
from topoform.model.node import Node
from topoform.outputs.serving.hosts import on_networks, one_flavor_a_domain, role_hosts
from topoform.outputs.serving.site import Site
from topoform.outputs.serving.transport import Transport, choose_transport
from topoform.outputs.serving.workload import RoleSpec, Workload
from topoform.placement.labeling import Labeling, Level
from topoform.placement.pods import PodSet, in_thousandths
from topoform.placement.reserve import Request
from topoform.placement.workload import Candidate, SlicedWorkload


@dataclass(frozen=True)
class Layout:
    """An entry at one level. The candidate has one pod set for each role, at the peak of an update."""

    workload: Workload
    transport: Transport
    candidate: Candidate

    @property
    def level(self) -> Level:
        return self.candidate.level


class Layouts:
    """The layouts of one entry, tightest level first. Each is worked out only when it is reached."""

    def __init__(self, workload: Workload, site: Site) -> None:
        self.workload = workload
        self.labeling = site.labeling
        self._sliced = _as_slices(workload)
        self._kueue = site.kueue if workload.queue in site.queues else None
        nodes = self._kueue.nodes if self._kueue else site.free
        self._hosts = {role.name: role_hosts(workload, role, nodes, site.labeling) for role in workload.roles}
        self._made: dict[Level, Layout] = {}
        self.levels = self._levels(site.named_levels)

    def __iter__(self) -> Iterator[Candidate]:
        return (self.at(level).candidate for level in self.levels)

    def request(self) -> Request:
        return Request(self._sliced, self, self._sliced.pinned)

    def at(self, level: Level) -> Layout:
        if level not in self._made:
            self._made[level] = self._lay_out(level)
        return self._made[level]

    def _lay_out(self, level: Level) -> Layout:
        workload, domain_of = self.workload, self.labeling.reader(level.key)
        labelled = {role: self.labeling.having(nodes, [level.key]) for role, nodes in self._hosts.items()}
        judged_by = {role: (labelled[role] or nodes).values() for role, nodes in self._hosts.items()}
        transport = choose_transport(workload, judged_by, self._is_nvlink(level))
        flavors = self._kueue.flavors if self._kueue else ()
        pod_sets = []
        for role in workload.roles:
            hosts = one_flavor_a_domain(on_networks(labelled[role.name], transport), domain_of, flavors)
            pod_sets.append(_pod_set(workload, role, transport, hosts))
        return Layout(workload, transport, Candidate(self._sliced, level, domain_of, pod_sets))

    def _levels(self, named: frozenset[str]) -> list[Level]:
        placement, labeling = self.workload.config.placement, self.labeling
        key = self.workload.key("placement", "level")
        levels = labeling.levels if placement.level == "auto" else [labeling.level(placement.level, key)]
        if not levels:
            raise labeling.no_levels(key)
        if placement.level == "auto" and placement.mode == "native":
            levels = [_as_the_source_names_it(level, labeling, named) for level in levels]
        if self._kueue:
            levels = [level for level in levels if level.key in self._kueue.levels]
            if not levels:
                message = f"Kueue has no level {placement.level}, so the pods would wait for ever"
                raise bad_input(message, f"use one of {', '.join(self._kueue.levels)}", key=key)
        if self.workload.config.transport == "nvlink":
            levels = [level for level in levels if self._is_nvlink(level)]
            if not levels:
                message = "the nvlink transport needs each slice inside one NVLink domain"
                raise bad_input(message, "use `level: accelerator`, or another transport", key=key)
        if placement.domains:  # they say which level is meant
            meant = [level for level in levels if self.at(level).candidate.domains.keys() & placement.domains]
            return meant or levels[:1]
        return levels

    def _is_nvlink(self, level: Level) -> bool:
        """Whether a slice at this level lies in one NVLink domain."""
        is_domain = level.name == "accelerator" or level.key == self.labeling.topology.platform_domain
        return is_domain and not self.workload.by_group


def _as_slices(workload: Workload) -> SlicedWorkload:
    config = workload.config
    return SlicedWorkload(
        name=workload.name,
        namespace=config.namespace,
        slices=config.slices,
        gpus_per_slice=sum(role.peak_groups * role.config.nodes * role.config.gpus for role in workload.roles),
        fence=workload.fence,
        pinned=config.placement.domains,
        pins_each_slice=workload.set_per_slice,
        by_group=workload.by_group,
        exclusive=config.placement.policy == "ExclusiveTopology",
    )


def _pod_set(workload: Workload, role: RoleSpec, transport: Transport, hosts: Mapping[str, Node]) -> PodSet:
    request: dict[str, Fraction | int] = {workload.gpu: role.config.gpus}
    if transport.resource:
        request[transport.resource] = transport.devices[role.name]
    request.update(role.requested())
    groups = role.peak_groups * (workload.config.slices if workload.by_group else 1)
    return PodSet(role.name, in_thousandths(request), groups * role.config.nodes, hosts, role.config.nodes)


def _as_the_source_names_it(level: Level, labeling: Labeling, named: frozenset[str]) -> Level:
    """A label that the user named as a level serves better than our copy of it: new nodes are born with it."""
    if level.name == "accelerator":
        return level
    for key in reversed(labeling.topology.platform_levels):
        if key in named and _same_domains(labeling, level.key, key):
            return level if key == level.key else Level(key, key)
    return level


def _same_domains(labeling: Labeling, our_key: str, their_key: str) -> bool:
    """Whether the values of two labels match one to one."""
    ours, theirs = labeling.reader(our_key), labeling.reader(their_key)
    pairs = {(ours(node), theirs(node)) for node in labeling.topology.kubernetes_nodes.values() if ours(node)}
    our_values = {value for value, _ in pairs}
    their_values = {value for _, value in pairs if value}
    return 0 < len(pairs) == len(our_values) == len(their_values)
