"""What a change does to the model servers."""

from collections.abc import Collection, Iterator, Sequence

from msgspec import Struct

from topoform.model.codes import Code
from topoform.model.finding import count
from topoform.model.hostlist import brief
from topoform.outputs.change import Change, Effect, Risk
from topoform.outputs.plan import Plan
from topoform.outputs.serving.entry import Entry
from topoform.outputs.serving.plan import ServingPlan
from topoform.outputs.serving.revisions import Revision, changed_sets
from topoform.outputs.serving.rollout import Gap, gap, surging

_START_AGAIN = "after the sync, delete all pods of a slice that runs there, or it will be split or stuck"
_REFUSED = "old and new servers refuse each other's KV transfers, and the routers that run now pair them"
_GAPS = {
    Gap.STARTUP: "it answers no request until new servers have loaded the model",
    Gap.SECONDS: "requests fail for some seconds, while the routers switch",
}
_LOST_ROOM = (Code.SHORTFALL, Code.ABSENT_CAPACITY, Code.DOMAIN_GONE)


class EntrySummary(Struct, frozen=True, omit_defaults=True, rename="camel"):
    mode: str
    slices: int
    replicas: dict[str, int]
    level: str
    key: str
    fence: str
    transport: str
    sets: dict[str, tuple[str, ...]]
    """The domains of each object that runs servers."""
    left_to_others: tuple[str, ...] = ()
    """Nodes of those domains that the fence leaves out."""
    kind: str = "DisaggregatedSet"


Summaries = dict[str, EntrySummary]


def summarize(entries: Sequence[ServingPlan], plan: Plan) -> Summaries:
    found = {}
    for entry in entries:
        workload = entry.workload
        left_out = {
            name for planned in entry.sets for reservation in planned.reservations for name in reservation.left_out
        }
        found[workload.name] = EntrySummary(
            mode=workload.config.placement.mode,
            slices=workload.config.slices,
            replicas={role.name: role.config.replicas for role in workload.roles},
            level=entry.layout.level.name,
            key=entry.layout.level.key,
            fence=workload.fence,
            transport=entry.layout.transport.kind,
            sets={planned.name: tuple(planned.domains) for planned in entry.sets},
            left_to_others=tuple(sorted(left_out)),
            kind=workload.kind,
        )
    return found


def review(change: Change[Summaries]) -> Iterator[Risk | Effect]:
    old, new = change.before or {}, change.after or {}
    for name, before in old.items():
        yield from _entry_risks(name, before, new.get(name), change)
    for finding in change.new.findings:
        if finding.code in _LOST_ROOM and finding not in change.old.findings:
            yield Risk("slice-loses-domain", finding.message)
    risks, restarted, moved = list[Risk](), [], {}
    entries = {own.name: entry for entry in change.plan.decisions.get("serving", ()) for own in entry.sets}
    for name, was, now in changed_sets(change):
        risks += _set_risks(name, was, now, entries[name], old.get(entries[name].workload.name))
        if was.namespace != now.namespace:
            moved[name] = now.namespace
        elif was.templates != now.templates:
            restarted.append(name)
    yield from dict.fromkeys(risks)  # the sets of an entry share one gap
    for name in sorted(old.keys() | new.keys()):
        namespaces = [moved[set_name] for set_name in new[name].sets if set_name in moved] if name in new else []
        if namespaces:
            yield Effect(f"Serving {name}", f"stops, and starts anew in the namespace {namespaces[0]}")
        elif action := _effect(old.get(name), new.get(name), bool(change.touched(f"serving/{name}")), restarted):
            yield Effect(f"Serving {name}", action)


def _set_risks(
    name: str, was: Revision, now: Revision, entry: ServingPlan, before: EntrySummary | None
) -> Iterator[Risk]:
    if was.namespace != now.namespace:
        message = f"the set {name} is deleted from the namespace {was.namespace}, and its model servers stop"
        yield Risk("set-removed", f"{message}; a new set starts in {now.namespace}")
    elif refused := was.kueues_objection(now):
        message = f"{name} cannot be changed while it runs: {refused}"
        command = f"kubectl -n {now.namespace} delete {entry.workload.kind.lower()} {entry.workload.object_name(name)}"
        advice = f"roll it out as a new entry, or after the merge stop its servers with `{command}`"
        yield Risk("kueue-immutable", f"{message}; {advice}")
    elif was.templates != now.templates:
        message = f"a pod template of {name} changes, which restarts all of its model servers"
        if was.label and now.label and was.label != now.label:  # LWS would stop the servers that the routers have
            message += "; requests will fail if an earlier change of model or engine is still rolling out"
        yield Risk("servers-restart", message)
        if was.shrinks_to(now) and any(role.surge for own in entry.sets for role in own.layout.workload.roles):
            message = f"the servers of {name} get smaller, and the old ones may leave its surge no room"
            advice = "`topoform check --base HEAD` says whether the update would hang"
            yield Risk("surge-unproved", f"{message}; {advice}, and then this change needs `rollout: {{maxSurge: 0}}`")
        if not (differences := " and ".join(was.differences(now))):
            return
        new_routers = was.programs != now.programs
        if not entry.workload.aggregated and not (was.label and now.label):
            advice = "merge the rest of this change first" if now.label else "roll it out as a new entry"
            yield Risk("revisions-clash", f"{name} changes {differences}, so {_REFUSED}; {advice}")
        elif before and (length := entry.gap(before.replicas, new_routers)):
            message = f"{entry.workload.name} changes {differences}, and there will be a gap: {_GAPS[length]}"
            yield Risk("serving-gap", f"{message}; to avoid it, first {_cure(entry.workload, before, new_routers)}")


def _cure(entry: Entry, before: EntrySummary, new_routers: bool) -> str:
    surge = "set `rollout: {maxSurge: 1, maxUnavailable: 0}`, and the build says what room that needs"
    if not gap(surging(entry), before.replicas, new_routers):
        return surge
    if entry.aggregated:
        return f"merge a change to {3 if new_routers else 2} replicas, with the default rollout"
    return f"merge a second replica for a role, and {surge}"


def _entry_risks(
    name: str, before: EntrySummary, after: EntrySummary | None, change: Change[Summaries]
) -> Iterator[Risk]:
    if after and before.kind != after.kind:
        message = f"the {before.kind} of {name} is deleted, and its model servers stop; a {after.kind} starts"
        yield Risk("set-removed", message)
        return
    if after and before.level != after.level:
        yield Risk("slice-moves", f"the slices of {name} move from the level {before.level} to {after.level}")
    if after and any(before.replicas.values()) and not any(after.replicas.values()):
        yield Risk("set-removed", f"{name} is scaled to 0, and its model servers stop")
        return
    for set_name, domains in before.sets.items():
        if not after or set_name not in after.sets:
            yield Risk("set-removed", f"the set {set_name} is deleted, and its model servers stop")
        elif before.level == after.level and (lost := set(domains) - set(after.sets[set_name])):
            if before.mode == "kueue" and after.sets[set_name]:
                moves = f"the slice {set_name} moves to {brief(after.sets[set_name])} from {brief(lost)}"
                yield Risk("slice-moves", f"{moves}; {_START_AGAIN}")
            else:
                yield Risk("slice-loses-domain", f"{set_name} loses the domain {brief(lost)}; {_START_AGAIN}")
    newly_left = set(after.left_to_others) - set(before.left_to_others) if after else set()
    if newly_left and (nodes := newly_left & change.old.kubernetes_names):
        yield Risk("slice-loses-domain", f"{name} leaves {brief(nodes)} to other entries; {_START_AGAIN}")


def _effect(before: EntrySummary | None, after: EntrySummary | None, touched: bool, restarts: Collection[str]) -> str:
    if not after:
        return "stops"
    if not before:
        groups = after.slices * after.replicas.get("aggregated", 0)
        return f"starts {count(groups, 'group') if groups else count(after.slices, 'slice')}"
    if before.kind != after.kind or after.sets.keys() & restarts or not before.sets.keys() & after.sets.keys():
        return "restarts its model servers"
    if before.slices != after.slices:
        return f"goes from {before.slices} to {count(after.slices, 'slice')}; the others keep running"
    if before.replicas != after.replicas:
        return f"is scaled to {' and '.join(f'{number} {role}' for role, number in after.replicas.items())} a slice"
    if touched:
        return "is updated; no model server restarts"
    fenced_anew = (before.sets, before.left_to_others) != (after.sets, after.left_to_others)
    return "has other nodes for new slices; running pods stay where they are" if fenced_anew else ""
