"""Whether a queue's quota lets a workload in, beside the long-running ones.

A flavor is sure for a workload if the quota holds all that could be charged to that flavor, or is so large that the
nodes run out first. A job may borrow, since it waits until the lenders are idle. What runs for good may not count on
that, as they can take it back.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction

from topoform.model.quantity import format_quantity
from topoform.placement.capacity import PODS
from topoform.placement.groups import Group
from topoform.placement.pods import MILLI
from topoform.review.check.admission import Charge
from topoform.review.check.hosts import HostFinder
from topoform.review.check.queues import Flavor, Quota
from topoform.review.check.workload import Remark, Workload

_Amounts = dict[str, Fraction]


def within_quota(
    workload: Workload, own: Sequence[Charge], others: Sequence[Charge], finder: HostFinder
) -> list[Group]:
    """The workload's gangs, each limited to the flavors that it can count on. Adds to its refusals and doubts."""
    groups = []
    for charge in own:
        queued = [other for other in (*own, *others) if other.queue is charge.queue]
        if refusal := _refusal(charge, own, queued):
            workload.refusals.append(refusal)
        cohort = [other for other in others if charge.queue.cohort and other.queue.cohort == charge.queue.cohort]
        may_borrow = workload.lifetime == "job"
        sure = [
            hosts
            for flavor, hosts in charge.flavors.items()
            if _is_sure(charge, flavor, flavor.nominal, queued, finder)
            or (may_borrow and _is_sure(charge, flavor, flavor.most, {*queued, *cohort}, finder))
        ]
        if not sure:
            message = f"it depends on quota that the queue {charge.queue.manifest.name} borrows, or splits over flavors"
            workload.doubts.append(Remark(message, "give the queue more quota of its own", charge.named.key))
        limited = 0 < len(sure) < len(charge.flavors)
        groups.append(replace(charge.group, sure_hosts=frozenset().union(*sure)) if limited else charge.group)
    return groups


def _total(charges: Iterable[Charge]) -> _Amounts:
    total: _Amounts = {}
    for charge in charges:
        for resource, amount in charge.each.items():
            total[resource] = total.get(resource, 0) + amount * charge.group.copies
    return total


def _refusal(charge: Charge, own: Sequence[Charge], queued: Sequence[Charge]) -> Remark | None:
    name, key = charge.queue.manifest.name, charge.named.key
    alone, together = _total(other for other in own if other.queue is charge.queue), _total(queued)
    for resource, amount in charge.each.items():
        quotas = [flavor.most[resource] for flavor in charge.flavors if resource in flavor.most]
        if not quotas and resource != PODS:  # pods count only where a queue covers them
            hint = "add it to the queue's quota, or do not ask for it"
            return Remark(f"the queue {name} has no quota for {resource}, so Kueue will not admit it", hint, key)
        whole = sum(flavor.most.get(resource, 0) for flavor in charge.queue.flavors)
        for needed, has, how in (
            (amount, max(quotas, default=amount), " at once"),
            (alone[resource], whole, ""),
            (together[resource], whole, " with the other long-running workloads"),
        ):
            if quotas and needed > has:
                needs, quota = format_quantity(needed, resource), format_quantity(has, resource)
                message = f"it needs {needs} of {resource}{how}, and the quota of the queue {name} allows {quota}"
                return Remark(message, "make it smaller, or raise the quota", key)
    return None


def _is_sure(charge: Charge, flavor: Flavor, quota: Quota, sharing: Iterable[Charge], finder: HostFinder) -> bool:
    pool = finder.pool
    needed = _total(other for other in sharing if any(its.name == flavor.name for its in other.flavors))
    nodes = finder.selected({"nodeSelector": dict(flavor.labels)})
    for resource in charge.each:
        if resource not in quota:
            if resource != PODS:
                return False
        elif (
            needed[resource] > quota[resource]
            and pool.total(nodes, pool.resources.index(resource)) > quota[resource] * MILLI
        ):
            return False
    return True
