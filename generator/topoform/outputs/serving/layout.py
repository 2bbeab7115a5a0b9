"""An entry at each level that is open to it: the transport there, and the pods and nodes that follow."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal

from topoform.model import labels
from topoform.model.errors import Problem, Problems, bad_input
from topoform.model.node import Node
from topoform.outputs.serving.entry import Entry, RoleSpec
from topoform.outputs.serving.hosts import GpuChoice, choose_gpus, on_networks, one_flavor_a_domain, role_hosts
from topoform.outputs.serving.pod import RolePods, role_pods
from topoform.outputs.serving.rollout import default_surges
from topoform.outputs.serving.rules.engines import version_problems
from topoform.outputs.serving.rules.templates import server_problems
from topoform.outputs.serving.sets import roles_at_peak
from topoform.outputs.serving.site import CachedNodes, Site
from topoform.outputs.serving.transport import Transport, choose_transport
from topoform.outputs.serving.weights import check_weights
from topoform.providers.platforms import GKE_HOST
from topoform.scheduling.domains.candidates import Candidate, DomainIndex, SlicedWorkload
from topoform.scheduling.domains.fit import HostedPods
from topoform.scheduling.domains.reserve import DomainRequest
from topoform.scheduling.labeling import Labeling, Level
from topoform.workloads.model import PodGroup
from topoform.workloads.reasons import ReasonCode

_ANY_NODE = Level(labels.HOSTNAME, labels.HOSTNAME)


@dataclass(frozen=True)
class EntryAtLevel:
    """This is an entry at one level. Its candidate has the pods of each role at the peak of an update."""

    workload: Entry
    transport: Transport
    pods: Sequence[RolePods]
    gpus: GpuChoice
    candidate: Candidate

    def unsuitable_in(self, domains: Collection[str]) -> Mapping[str, tuple[Node, str]]:
        """Return the nodes that were set aside, and that pods in these domains could reach."""
        if self.workload.fence == "none":
            return self.gpus.unsuitable
        wanted, domain_of = set(domains), self.candidate.domain_of
        return {name: found for name, found in self.gpus.unsuitable.items() if domain_of(found[0]) in wanted}

    @property
    def level(self) -> Level:
        return self.candidate.level


class EntryAtEachLevel:
    """This is an entry at each level, tightest first. Each is worked out only when it is reached."""

    def __init__(self, workload: Entry, site: Site, routers: Sequence[HostedPods]) -> None:
        self.workload = workload
        self.labeling = site.labeling
        self._site, self._routers = site, routers
        self._kueue = site.kueue if workload.queue in site.queues else None
        self._pool = site.queued if self._kueue else site.free
        self._hosts = [role_hosts(workload, role, self._pool, site.labeling) for role in workload.roles]
        for role, hosts in zip(workload.roles, self._hosts, strict=True):
            check_weights(workload, role, hosts)
        self._keeps = _keeps(workload, site, self._hosts)
        self._made: dict[Level, EntryAtLevel] = {}
        self.levels = self._levels()

    def __iter__(self) -> Iterator[Candidate]:
        return (self.at(level).candidate for level in self.levels)

    def request(self) -> DomainRequest:
        sliced = self.at(self.levels[0]).candidate.workload
        if not self.workload.config.router.enabled:  # we cannot keep its path open, so no fence gives way for that
            return DomainRequest(sliced, self, sliced.pinned)
        return DomainRequest(sliced, self, sliced.pinned, lambda level: (s.candidate for s in self.surges(level)))

    def surges(self, level: Level) -> Iterator[EntryAtLevel]:
        """Yield the entry with each surge that it may get by default, the best first."""
        return (layouts.at(level) for layouts in self._surging)

    @cached_property
    def _surging(self) -> list["EntryAtEachLevel"]:
        if self.workload.queue and not self._kueue:  # we do not know whether that queue would admit more pods
            return []
        return [EntryAtEachLevel(entry, self._site, self._routers) for entry in default_surges(self.workload)]

    def at(self, level: Level) -> EntryAtLevel:
        if level not in self._made:
            self._made[level] = self._lay_out(level)
        return self._made[level]

    def _lay_out(self, level: Level) -> EntryAtLevel:
        workload, domain_of = self.workload, self.labeling.reader(level.key)
        having_level = partial(self.labeling.in_known_domains, key=level.key)
        labelled = self._hosts
        if level is not _ANY_NODE:
            labelled = [hosts.narrowed(("labelled", level.key), having_level) for hosts in self._hosts]
        judged_by = {}
        for role, hosts, with_label in zip(workload.roles, self._hosts, labelled, strict=True):
            judged_by[role.name] = with_label if with_label.nodes else hosts
        transport = choose_transport(workload, judged_by, self._is_nvlink(level))
        pods = self._checked_pods(transport, level)

        one_flavor = partial(one_flavor_a_domain, domain=domain_of, flavors=self._kueue.flavors if self._kueue else ())
        pools = [
            on_networks(hosts, transport.networks).narrowed(("flavor", level.key), one_flavor) for hosts in labelled
        ]
        gpus = choose_gpus(workload, pools, level, domain_of)
        index = self._pool.remember(
            ("domains", level.key, *gpus.hosts),
            lambda: DomainIndex(domain_of, [hosts.nodes for hosts in gpus.hosts], self.labeling.topology),
        )
        groups = roles_at_peak(workload, transport, level)
        roles = list(zip(workload.roles, groups, gpus.hosts, strict=True))
        Problems(problem for role, group, _ in roles for problem in _refused(workload, role, group)).check()
        pod_sets = [_hosted(workload, *of_role) for of_role in roles]
        sliced = self._as_slices(groups, pod_sets)
        candidate = Candidate(sliced, level, domain_of, pod_sets, index, self._routers, self._site.queued.nodes)
        return EntryAtLevel(workload, transport, pods, gpus, candidate)

    def _as_slices(self, groups: Sequence[PodGroup], pod_sets: Sequence[HostedPods]) -> SlicedWorkload:
        """Where each group gets a domain to itself, the groups are the slices."""
        workload, config = self.workload, self.workload.config
        return SlicedWorkload(
            name=workload.name,
            namespace=config.namespace,
            slices=groups[0].replicas if workload.domain_per_group else config.slices,
            gpus_per_slice=sum(pods.count * pods.gpus for pods in pod_sets)
            // (config.slices if workload.by_group else 1),
            fence=workload.fence,
            pinned=config.placement.domains,
            pins_each_slice=workload.set_per_slice,
            by_group=workload.by_group,
            kind=workload.kind,
            excludes=workload.excludes,
            queued=self._kueue is not None,
            keeps=self._keeps,
        )

    def _checked_pods(self, transport: Transport, level: Level) -> list[RolePods]:
        workload, found = self.workload, []
        problems = Problems(version_problems(workload, transport.kind))
        for role in workload.roles:
            pods = role_pods(workload, role, transport, level, workload.set_names[0])
            problems.found += server_problems(workload, role, pods)
            found.append(pods)
        problems.check()
        return found

    def _open_levels(self) -> list[Level]:
        """Return the levels that `placement.level` allows, each under the label that serves best."""
        workload, placement, labeling = self.workload, self.workload.config.placement, self.labeling
        key, is_native = workload.key("placement", "level"), placement.mode == "native"
        levels = labeling.levels if placement.level == "auto" else [labeling.level(placement.level, key)]
        single_pods = workload.kind == "Deployment" and workload.by_group and placement.level == "auto"
        if single_pods and (workload.fence == "none" or (workload.fence == "label" and not levels)):
            return [_ANY_NODE]
        if not levels:
            raise labeling.no_levels(key)
        if is_native and workload.fence != "label":
            levels = self._site.lasting_levels(placement) or levels
            if placement.level == "auto":  # a replaced Node is on another of GKE's hosts
                levels = [level for level in levels if level.key != GKE_HOST] or levels
        if is_native and placement.level == "auto":
            as_named = partial(_as_the_source_names_it, labeling=labeling, named=self._site.named_levels)
            levels = [self._pool.remember(("named", level), partial(as_named, level)) for level in levels]
        return levels

    def _levels(self) -> list[Level]:
        placement, key = self.workload.config.placement, self.workload.key("placement", "level")
        levels = self._open_levels()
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
        """Return whether the pods that talk to each other lie in one NVLink domain at this level."""
        is_domain = level.name == "accelerator" or level.key == self.labeling.topology.platform_domain
        return is_domain and (self.workload.aggregated or not self.workload.by_group)


def _keeps(workload: Entry, site: Site, hosts: Sequence[CachedNodes]) -> Literal["nodes", "domains"] | None:
    """Return what is kept from Kueue for an entry that runs outside it. Only a label by name can split a domain."""
    if workload.queue or all(site.queued.nodes.keys().isdisjoint(own.nodes) for own in hosts):
        return None
    if any((workload.config.namespace, kind) in site.queued_anywhere for kind in workload.excludes):
        return "domains"  # Kueue ignores anti-affinity, and would send their pods to the rest of the domain
    return "nodes" if workload.fence == "label" and site.label_delivery != "policy" else "domains"


def _hosted(workload: Entry, role: RoleSpec, group: PodGroup, hosts: CachedNodes) -> HostedPods:
    """`group` is the role at the peak of an update. Its leader and workers ask for the same."""
    template, size = group.all_pods()[0].template, role.config.nodes
    groups = group.replicas * (workload.config.slices if workload.by_group else 1)
    groups = 1 if workload.domain_per_group else groups
    return HostedPods(role.name, template, groups * size, hosts.nodes, role.config.gpus, size)


def _refused(workload: Entry, role: RoleSpec, group: PodGroup) -> Iterator[Problem]:
    for reason in group.all_pods()[0].template.reasons:
        if reason.code is ReasonCode.INVALID_OBJECT:
            yield Problem(f"{workload.name} {role.name}: {reason.message}", reason.hint, workload.key(role.name))


def _as_the_source_names_it(level: Level, labeling: Labeling, named: frozenset[str]) -> Level:
    """A label that the user named as a level serves better than our copy of it: new nodes are born with it."""
    if level.name == "accelerator":
        return level
    for key in reversed(labeling.topology.platform_levels):
        if key in named and _same_domains(labeling, level.key, key):
            return level if key == level.key else Level(key, key)
    return level


def _same_domains(labeling: Labeling, our_key: str, their_key: str) -> bool:
    """Return whether the values of two labels match one to one."""
    ours, theirs = labeling.reader(our_key), labeling.reader(their_key)
    pairs = {(ours(node), theirs(node)) for node in labeling.topology.kubernetes_nodes.values() if ours(node)}
    our_values = {value for value, _ in pairs}
    their_values = {value for _, value in pairs if value}
    return 0 < len(pairs) == len(our_values) == len(their_values)
