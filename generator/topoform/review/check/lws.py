"""The pods of a LeaderWorkerSet and of a DisaggregatedSet, and the affinity that LWS 0.10 gives them."""

from dataclasses import replace

from topoform.model.errors import Key
from topoform.review.check.rollouts import QUEUE_LABEL, amount, note_surge, queue_at, replicas
from topoform.review.check.templates import Surroundings, read_template
from topoform.review.check.workload import Counted, Named, Remark, Subgroups, Template, Unit, Workload

_EXCLUSIVE = "leaderworkerset.sigs.k8s.io/exclusive-topology"
_SUBGROUP_EXCLUSIVE = "leaderworkerset.sigs.k8s.io/subgroup-exclusive-topology"
_SETTINGS = ("spec", "rolloutStrategy", "rollingUpdateConfiguration")


def leader_worker_set(workload: Workload, around: Surroundings) -> None:
    groups = replicas(workload, around)
    surge = min(amount(workload.manifest, (*_SETTINGS, "maxSurge"), groups, 0), groups)
    workload.units.append(_groups(workload, (), "", groups + note_surge(workload, _SETTINGS, surge), around))


def disaggregated_set(workload: Workload, around: Surroundings) -> None:
    manifest = workload.manifest
    slices = manifest.count("spec", "slices", default=1)
    roles = [_role(workload, role, around) for role in manifest.each("spec", "roles")]
    workload.scale = [("spec", "slices")] if slices > 1 else workload.scale
    if len(roles) < 2:
        workload.refusals.append(
            Remark("a set needs two roles or more, so it is refused", "add one", ("spec", "roles"))
        )
    if (queue := queue_at(manifest, "metadata")) and not all(role.queue for role in roles):
        hint = f"move the label {QUEUE_LABEL} to the metadata of each role"
        workload.doubts.append(Remark("a set's own labels reach no pod, so Kueue will not see it", hint, queue.key))
    badge = f"sets in {manifest.namespace}"
    if not (level := _policy_level(workload, roles)):
        workload.units += [replace(role, copies=role.copies * slices, badges=(*role.badges, badge)) for role in roles]
        return
    pods = [(template, number * role.copies) for role in roles for template, number in role.all_pods()]
    repels = badge if manifest.text("spec", "placementPolicy", "type") == "ExclusiveTopology" else None
    workload.units.append(Unit(pods=pods, copies=slices, noun="slice", level=level, badges=(badge,), repels=repels))


def note_volume_claims(workload: Workload, key: Key) -> None:
    if workload.manifest.at(*key):
        workload.doubts.append(Remark("it depends on where its volumes can be attached", "check that by hand", key))


def _role(workload: Workload, role: Key, around: Surroundings) -> Unit:
    manifest, settings = workload.manifest, (*role, *_SETTINGS)
    groups = manifest.count(*role, "spec", "replicas", default=1)
    workload.scale.append((*role, "spec", "replicas"))
    if manifest.text(*role, "scaling", "mode") == "External":
        workload.overstated = Remark(
            "its replicas are set from outside", "check it at a fixed size", (*role, "scaling")
        )
        workload.doubts.append(workload.overstated)
    surge = amount(manifest, (*settings, "maxSurge"), groups, 0)
    unavailable = amount(manifest, (*settings, "maxUnavailable"), groups, 1, round_up=False)
    if manifest.at(*settings) is None or not (surge or unavailable):  # the controller's default, not the CRD's
        surge = 1
    peak = groups + note_surge(workload, settings, min(surge, groups))
    return _groups(workload, role, manifest.text(*role, "name"), peak, around)


def _policy_level(workload: Workload, roles: list[Unit]) -> Named | None:
    manifest, policy = workload.manifest, ("spec", "placementPolicy")
    kind, label = manifest.text(*policy, "type") or "None", manifest.text(*policy, "topology")
    if kind == "None":
        return None
    if kind not in ("ExclusiveSlice", "ExclusiveTopology") or not label:
        hint = "give it a type of ExclusiveSlice or ExclusiveTopology, and a label key as its topology"
        workload.refusals.append(Remark("this placementPolicy is refused", hint, policy))
        return None
    if any(role.level or role.subgroups for role in roles):
        message = "a placementPolicy is refused beside LWS's exclusive-topology annotations"
        workload.refusals.append(Remark(message, "keep one of them", policy))
    if queue := next((role.queue for role in roles if role.queue), None):
        message = "Kueue picks nodes with no regard to a placementPolicy, so its pods may hang"
        workload.doubts.append(Remark(message, "use Kueue's topology annotations, or drop the queue", queue.key))
    return Named(label, (*policy, "topology"))


def _groups(workload: Workload, lws: Key, role: str, copies: int, around: Surroundings) -> Unit:
    """`lws` is where the LeaderWorkerSet's `metadata` and `spec` stand."""
    manifest, group = workload.manifest, (*lws, "spec", "leaderWorkerTemplate")
    note_volume_claims(workload, (*group, "volumeClaimTemplates"))
    size = max(manifest.count(*group, "size", default=1), 1)
    level, inner = (_annotation(workload, lws, name) for name in (_EXCLUSIVE, _SUBGROUP_EXCLUSIVE))
    has_leader = manifest.at(*group, "leaderTemplate") is not None
    worker_name = f"{role} worker".strip() if has_leader else role or "pod"
    leader = worker = read_template(workload, worker_name, (*group, "workerTemplate"), around)
    if has_leader:
        leader = read_template(workload, f"{role} leader".strip(), (*group, "leaderTemplate"), around)
    for template in dict.fromkeys((leader, worker)):
        if template.annotations.keys() & {_EXCLUSIVE, _SUBGROUP_EXCLUSIVE}:
            message = "on a pod template, LWS's exclusive-topology holds only some of the pods"
            workload.doubts.append(Remark(message, "move it to the LeaderWorkerSet's metadata", template.key))
    subgroups = _subgroups(workload, group, inner, leader, worker, size) if inner else None
    pods: list[Counted] = [(leader, 1), (worker, size - 1)] if has_leader else [(worker, size)]
    if subgroups:
        pods = (
            [(leader, 1)] if manifest.text(*group, "subGroupPolicy", "subGroupPolicyType") == "LeaderExcluded" else []
        )
    queue = queue_at(manifest, *lws, "metadata")
    if queue and (level or subgroups):
        message = "Kueue picks nodes with no regard to LWS's exclusive-topology, so its pods may hang"
        workload.doubts.append(Remark(message, "use Kueue's topology annotations, or drop the queue", queue.key))
        queue = None
    badge = f"groups in {manifest.namespace}" if level else None
    return Unit(
        pods=pods,
        copies=copies,
        noun="group" if size > 1 or level else "",
        queue=queue,
        level=level,
        leader=leader if level else None,  # the workers are made only once it is placed
        subgroups=subgroups,
        badges=(badge,) if badge else (),
        repels=badge,
    )


def _annotation(workload: Workload, lws: Key, name: str) -> Named | None:
    key = (*lws, "metadata", "annotations", name)
    return Named(label, key) if (label := workload.manifest.text(*key)) else None


def _subgroups(
    workload: Workload, group: Key, level: Named, leader: Template, worker: Template, size: int
) -> Subgroups | None:
    manifest, policy = workload.manifest, (*group, "subGroupPolicy")
    each = manifest.count(*policy, "subGroupSize", default=0)
    excluded = manifest.text(*policy, "subGroupPolicyType") == "LeaderExcluded"
    divides_workers = bool(each) and (size - 1) % each == 0
    if not 0 < each <= size or not (divides_workers or (size % each == 0 and not excluded)):
        hint = "give subGroupPolicy a subGroupSize that divides the size, or the number of workers"
        workload.refusals.append(Remark("its subgroups are refused", hint, level.key))
        return None
    if excluded:
        return Subgroups(level, [([(worker, each)], (size - 1) // each)])
    # The leader is one of the first subgroup, or an extra pod in it.
    first_workers = each - 1 if size % each == 0 else each
    first = [(leader, 1), (worker, first_workers)]
    return Subgroups(level, [(first, 1), ([(worker, each)], (size - 1 - first_workers) // each)])
