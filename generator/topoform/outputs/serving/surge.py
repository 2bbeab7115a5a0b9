"""Gives a default surge to each set that needs one to change its model, and whose nodes and quota have room today.

The fences were chosen so as to leave that room, by each domain's first size. This step moves none of them, and a change
of rollout restarts no server. So a surge can come and go with the nodes at no cost.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from topoform.model.codes import Code
from topoform.model.errors import InputError
from topoform.outputs.kueue.queues import with_queues
from topoform.outputs.serving.layout import EntryAtEachLevel
from topoform.outputs.serving.plan import ServingPlan, SetPlan
from topoform.outputs.serving.rules.queues import queue_problems
from topoform.outputs.serving.site import Site
from topoform.scheduling.domains.candidates import Candidate
from topoform.scheduling.domains.reservations import Reservation, Surges


def with_surges(plans: list[ServingPlan], layouts: Mapping[str, EntryAtEachLevel], site: Site) -> list[ServingPlan]:
    """Return the plans, each entry with the best of its surges for which any of its sets has room."""
    surges: dict[Candidate, Candidate] = {}
    reservations = [found for entry in plans for found in dict.fromkeys(entry.reservations)]
    for index, entry in enumerate(plans):
        if any(finding.code == Code.SHORTFALL for finding in entry.findings):
            continue
        candidate = entry.layout.candidate
        for layout in layouts[entry.workload.name].surges(candidate.level):
            trial = surges | {candidate: layout.candidate}
            neighbours = [found for found in reservations if candidate in found.competing]
            for number, planned in enumerate(entry.sets):
                sets = list(plans[index].sets)
                sets[number] = replace(planned, layout=layout)
                changed = [*plans[:index], replace(entry, sets=sets), *plans[index + 1 :]]
                if _has_room(sets[number], neighbours, trial, site) and _quota_holds(plans, changed, site):
                    plans, surges = changed, trial
            if candidate in surges:
                break
    return plans


def _has_room(planned: SetPlan, neighbours: Sequence[Reservation], surges: Surges, site: Site) -> bool:
    """Return whether the set's surge finds nodes wherever its slices are, and takes none that a neighbour needs."""
    layout, nodes = planned.layout, set(planned.nodes)
    if layout.workload.domain_per_group and len(planned.reservations) < layout.candidate.workload.slices:
        return False
    own = [_today(found, surges) for found in planned.reservations]
    beside = [_today(found, surges) for found in neighbours if not nodes.isdisjoint(found.nodes)]
    return all(found.is_safe() for found in own + beside) and not queue_problems(layout, own, site)


def _today(reservation: Reservation, surges: Surges) -> Reservation:
    return reservation.surging(surges, reservation.in_service(), reservation.competing)


def _quota_holds(before: Sequence[ServingPlan], after: Sequence[ServingPlan], site: Site) -> bool:
    """Return whether the queues admit the added pods, with no team borrowing for them."""
    if not site.kueue or not (site.has_teams or site.kueue.config.quota):  # the quota is all that the nodes offer
        return True
    try:
        was, now = (with_queues(site.kueue, [entry.demand() for entry in plans]) for plans in (before, after))
    except InputError:
        return False
    return was.findings == now.findings
