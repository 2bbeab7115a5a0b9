"""What the LWS webhook, the API server and Kueue would refuse later, or accept and then get wrong."""

from collections.abc import Iterator

from topoform.formats.validation import suggest
from topoform.kube.quantity import GPU_RESOURCES
from topoform.model.codes import Code
from topoform.model.errors import Problem
from topoform.model.finding import Finding
from topoform.outputs.serving.engines import engine_of
from topoform.outputs.serving.entry import Entry, RoleSpec
from topoform.outputs.serving.rules.templates import variable_fault
from topoform.outputs.serving.site import Site

_NAME_BUDGET = 40  # what a pod's controller-revision-hash label leaves for the set, the role and two indexes
_AGGREGATED_NAME_BUDGET = 44


def set_problems(workload: Entry, site: Site) -> Iterator[Problem]:
    yield from _names(workload)
    yield from _mode(workload, site)
    yield from _fence(workload, site)
    if len({role.config.replicas == 0 for role in workload.roles}) > 1:
        yield Problem("one role has no replicas and the other has some", "scale both to 0, or neither", workload.key())
    for role in workload.roles:
        if role.config.replicas and not role.surge and not role.unavailable:
            message = f"maxSurge and maxUnavailable both come to 0 for {role.name}, so no update could begin"
            yield Problem(message, "raise one of them", workload.key("rollout"))
        yield from _shorthands(workload, role)
    yield from _devices(workload)


def downtime_findings(workload: Entry) -> Iterator[Finding]:
    for role in workload.roles:
        if not role.surge and 0 < role.config.replicas <= role.unavailable:
            message = (
                f"{workload.name}: {role.name} has {role.config.replicas} replica a slice and no surge, "
                "so an update takes it offline"
            )
            yield Finding(
                Code.ROLLOUT_DOWNTIME, message, hint="raise rollout.maxSurge if there is room, or add a replica"
            )


def set_findings(workload: Entry) -> Iterator[Finding]:
    if workload.default_role:
        message = f"{workload.name} names no {workload.default_role}, and gets one such server of 1 GPU in each slice"
        hint = f"write `{workload.default_role}`; or for servers that each take whole requests, write `aggregated`"
        yield Finding(Code.DEFAULT_ROLE, message, hint=hint)
    if workload.by_group and not workload.aggregated:
        message = f"{workload.name}: with `colocate: group`, prefill and decode may land in different domains"
        yield Finding(Code.ROLES_APART, message, severity="note")


def _names(workload: Entry) -> Iterator[Problem]:
    name, suffix = workload.name, len(workload.set_names[-1]) - len(workload.name)
    slices = 1 if workload.set_per_slice else workload.config.slices
    longest = max(len(role.name) + len(str(max(role.config.replicas - 1, 0))) for role in workload.roles)
    limit = _NAME_BUDGET - len(str(slices - 1)) - longest - suffix
    if workload.aggregated:  # its pods are called NAME-server-GROUP, with no slice, revision or role
        limit = _AGGREGATED_NAME_BUDGET - len(str(workload.roles[0].peak_groups)) - suffix
    if len(name) > limit:
        counting = f", counting the suffix {workload.set_names[-1][len(name) :]} of each slice's set" if suffix else ""
        message = f"the name {name} has {len(name)} characters, and the limit is {limit}{counting}"
        yield Problem(
            message, "shorten it: LWS builds longer names from it, and its pods would be refused", workload.key()
        )
    if not name[0].isalpha():
        yield Problem(f"the name {name} must start with a letter", "LWS names a Service after it", workload.key())


def _mode(workload: Entry, site: Site) -> Iterator[Problem]:
    placement, key = workload.config.placement, workload.key("placement")
    team = workload.config.team
    if team and not (site.has_teams and team in site.queues):
        hint = suggest(team, site.queues) if site.has_teams else "add it there"
        yield Problem(f"kueue.teams has no team {team}", hint, workload.key("team"))
    elif team and (placement.queue or placement.mode == "native"):
        yield Problem("a team's entry runs in the team's queue", "remove `queue` and `mode`, or `team`", key)
    elif placement.mode == "kueue" and site.has_teams and not workload.queue:
        yield Problem("with teams there is no common queue", f"set `team` to one of {', '.join(site.queues)}", key)
    elif (placement.queue and placement.mode == "native") or (placement.policy and placement.mode == "kueue"):
        hint = "for quota and locality together use `mode: kueue` with no `policy`; or drop the queue"
        yield Problem(
            "a placementPolicy cannot go with a Kueue queue: Kueue ignores its affinity, and pods hang", hint, key
        )
    elif placement.mode == "native" and "default" in site.queues:
        hint = "use `mode: kueue`, or give that queue another name"
        yield Problem(
            "a Kueue queue named default would capture these pods and ignore their placementPolicy", hint, key
        )
    elif placement.mode == "kueue" and not workload.queue:
        yield Problem(
            "`mode: kueue` needs a queue", "add a `kueue` section, or name an existing one as placement.queue", key
        )
    if workload.aggregated and placement.policy:
        yield Problem("an aggregated entry has no placementPolicy", "remove it", (*key, "policy"))
    elif workload.aggregated and placement.colocate == "group" and workload.config.slices > 1:
        hint = "raise `replicas` in its place, or remove `colocate`"
        yield Problem("with `colocate: group`, an aggregated entry has no slices", hint, workload.key("slices"))
    elif workload.by_group and placement.mode != "kueue" and not workload.aggregated:
        yield Problem("`colocate: group` is for Kueue", "set `mode: kueue`, or remove it", (*key, "colocate"))


def _fence(workload: Entry, site: Site) -> Iterator[Problem]:
    domains, slices, key = workload.config.placement.domains, workload.config.slices, workload.key("placement")
    is_pool = workload.aggregated and not workload.queue
    if workload.by_group and not is_pool and (workload.fence != "none" or domains):
        yield Problem("`colocate: group` is unpinned, so it takes no `fence` or `domains`", "remove them", key)
    elif workload.fence == "label" and not site.labeling.delivered:
        yield Problem(
            "`fence: label` needs our node labels", "add `nodeLabels: {}`, or use `fence: inline`", (*key, "fence")
        )
    elif workload.fence == "none" and (workload.set_per_slice or domains):
        yield Problem("with `fence: none` nothing holds a slice to its domain", "use label or inline", (*key, "fence"))
    if "" in domains or (len(set(domains)) < len(domains) and not workload.set_per_slice):
        yield Problem(
            "a domain is empty or listed twice", "only `mode: kueue` lets slices share a domain", (*key, "domains")
        )
    elif workload.set_per_slice and len(domains) > slices:
        yield Problem(
            f"{len(domains)} domains are pinned for {slices} slices", "remove the last ones", (*key, "domains")
        )


def _shorthands(workload: Entry, role: RoleSpec) -> Iterator[Problem]:
    key = workload.key(role.name, "resources") if role.config.resources.model_fields_set else workload.key("resources")
    for name in GPU_RESOURCES:
        if name in role.requested():
            yield Problem(f"resources sets {name}", "use the role's `gpus`", key)
    for name, value in role.env.items():
        if fault := variable_fault(workload, name, value):
            yield Problem(*fault, workload.env_key(role, name))


def _devices(workload: Entry) -> Iterator[Problem]:
    config = workload.config
    if workload.uses_dra and workload.queue:
        message = "Kueue does not count DRA GPUs when it picks nodes, so it would send pods to full ones"
        yield Problem(message, "use `mode: native`, or the device plugin", workload.key("gpusFrom"))
    other_way = config.rdma_resource or config.networks or config.transport in ("tcp", "tcp-fallback", "host-rdma")
    if config.rdma_device_class and other_way:
        hint = "remove rdmaResource and networks, and choose a transport other than tcp or host-rdma"
        yield Problem("rdmaDeviceClass must be the only way to the NICs", hint, workload.key("rdmaDeviceClass"))
    if config.bootstrap_port and (workload.aggregated or engine_of(workload).bootstrap_port is None):
        what = "an aggregated entry" if workload.aggregated else config.engine
        yield Problem(f"{what} has no bootstrap port", "remove it", workload.key("bootstrapPort"))
