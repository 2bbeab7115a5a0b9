"""Says whether a change of model leaves a set with no working servers, and which surges would shorten that gap."""

from collections.abc import Mapping
from dataclasses import replace
from enum import IntEnum
from itertools import combinations
from operator import ge

from topoform.outputs.serving.entry import Entry
from topoform.outputs.serving.settings import Rollout
from topoform.workloads.set_update import Groups, RoleUpdate, most_groups, steps

_SURGE = Rollout().model_copy(update={"max_surge": 1, "max_unavailable": 0})


class Gap(IntEnum):
    """A Gap says for how long requests fail. A longer one is greater."""

    NONE = 0
    SECONDS = 1
    """They fail while the routers switch over."""
    STARTUP = 2
    """They fail until a new server has loaded the model."""


def gap(entry: Entry, replicas_before: Mapping[str, int] | None = None, new_routers: bool = False) -> Gap:
    """Return the gap in one set of the entry, when its servers give way to others.

    Prefill and decode always get new routers then. Plain replicas get `new_routers` only with another engine.
    """
    roles = _updates(entry, replicas_before)
    if not all(role.before and role.after for role in roles):
        return Gap.NONE
    if entry.aggregated:
        return _gap_of_replicas(entry, roles[0], new_routers)
    # The routers need seconds to switch. They have them only if old groups outlast the start of a second new batch.
    batches = {new for old, new in steps(roles) if all(old) and all(new)}
    return Gap.NONE if len(batches) > 1 else Gap.SECONDS if batches else Gap.STARTUP


def _gap_of_replicas(entry: Entry, update: RoleUpdate, new_routers: bool) -> Gap:
    is_groups = entry.kind == "LeaderWorkerSet"
    if is_groups and entry.queue:  # Kueue does not let a surge stand in for a group
        update = update._replace(surge=0, unavailable=max(update.unavailable, 1))
    if update.unavailable >= update.after:
        return Gap.STARTUP
    # LWS, unlike a Deployment, takes its second step at once. New routers need old groups that outlast that step.
    outlasting = update.after - 2 * update.unavailable - update.surge
    return Gap.SECONDS if new_routers and is_groups and outlasting <= 0 else Gap.NONE


def surging(entry: Entry, names: tuple[str, ...] | None = None) -> Entry:
    """Return the entry with a surge of one group in the named roles, or in all."""
    roles = [replace(role, rollout=_SURGE) if names is None or role.name in names else role for role in entry.roles]
    return replace(entry, roles=roles)


def default_surges(entry: Entry) -> list[Entry]:
    """Return the entry with each surge that shortens its gap. The best is first, and each later one needs less room."""
    if entry.config.rollout.model_fields_set or not (unaided := gap(entry)):
        return []
    names = [role.name for role in entry.roles]
    choices = [surging(entry, some) for number in range(len(names), 0, -1) for some in combinations(names, number)]
    found: list[Entry] = []
    for choice in sorted(choices, key=lambda choice: (gap(choice), sum(_peak(choice)))):
        is_needless = any(all(map(ge, _peak(choice), _peak(better))) for better in found)
        if gap(choice) < unaided and not is_needless:
            found.append(choice)
    return found


def _peak(entry: Entry) -> Groups:
    return most_groups(_updates(entry))


def _updates(entry: Entry, replicas_before: Mapping[str, int] | None = None) -> list[RoleUpdate]:
    found = []
    for role in entry.roles:
        after = role.config.replicas
        before = after if replicas_before is None else replicas_before.get(role.name, 0)
        found.append(RoleUpdate(before, after, role.surge, role.unavailable))
    return found
