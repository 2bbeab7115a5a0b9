"""Checks the serving entries, and proves a place for every slice."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from topoform.model.codes import Code
from topoform.model.errors import Problem, Problems
from topoform.model.finding import Finding
from topoform.outputs.plan import Plan
from topoform.outputs.serving.defaults import read_entry
from topoform.outputs.serving.entry import Entry
from topoform.outputs.serving.findings import allocation_findings, queue_findings
from topoform.outputs.serving.hosts import router_pods
from topoform.outputs.serving.layout import EntryAtEachLevel, EntryAtLevel
from topoform.outputs.serving.plan import ServingPlan, SetPlan
from topoform.outputs.serving.rollout import Gap
from topoform.outputs.serving.rules.engines import engine_findings, engine_problems
from topoform.outputs.serving.rules.queues import queue_problems, sharing_problems
from topoform.outputs.serving.rules.sets import downtime_findings, set_findings, set_problems
from topoform.outputs.serving.rules.templates import router_problems
from topoform.outputs.serving.settings import Serving
from topoform.outputs.serving.shortfall import shortfall
from topoform.outputs.serving.site import Site, read_site
from topoform.outputs.serving.surge import with_surges
from topoform.scheduling.domains.allocate import allocate
from topoform.scheduling.domains.reservations import Reservation
from topoform.scheduling.domains.reserve import Allocation


def decide(section: Mapping[str, Serving], plan: Plan) -> list[ServingPlan]:
    site = read_site(plan, len(section))
    problems = Problems()
    workloads = []
    for name in sorted(section):
        with problems.caught():
            workloads.append(read_entry(name, section[name], site))
    problems.found += _clashes(workloads)
    unfenced = [workload for workload in workloads if workload.by_group and workload.queue in site.queues]
    site = replace(site, queued_anywhere=frozenset((found.config.namespace, found.kind) for found in unfenced))
    entries: dict[str, EntryAtEachLevel] = {}
    faults = {
        workload.name: [*set_problems(workload, site), *engine_problems(workload), *router_problems(workload)]
        for workload in workloads
    }
    routers = router_pods([workload for workload in workloads if not faults[workload.name]], site)
    for workload in workloads:
        problems.found += faults[workload.name]
        with problems.caught():
            layouts = EntryAtEachLevel(workload, site, routers)
            layouts.at(layouts.levels[0])  # so that a fault of the transport is reported with the others
            if not faults[workload.name]:
                entries[workload.name] = layouts
    plans = []
    for allocation in allocate([layouts.request() for layouts in entries.values()]):
        layouts = entries[allocation.request.workload.name]
        plans.append(_plan(layouts, allocation, site, problems))
        problems.found += queue_problems(plans[-1].layout, allocation.reservations, site)
    problems.found += sharing_problems([found for entry in plans for found in entry.reservations], site)
    problems.check()
    return [_with_downtime(entry) for entry in with_surges(plans, entries, site)]


def _with_downtime(entry: ServingPlan) -> ServingPlan:
    if entry.gap() < Gap.STARTUP:
        return entry
    return replace(entry, findings=[*entry.findings, *downtime_findings(entry.workload)])


def _plan(layouts: EntryAtEachLevel, allocation: Allocation, site: Site, problems: Problems) -> ServingPlan:
    workload, layout = layouts.workload, layouts.at(allocation.candidate.level)
    findings = [*set_findings(workload), *engine_findings(workload), *allocation_findings(layout, allocation)]
    findings += queue_findings(workload, site)
    if not allocation.fits:
        problem = shortfall(layouts, allocation)
        if workload.config.placement.on_shortfall == "error":
            problems.found.append(problem)
        findings.append(
            Finding(Code.SHORTFALL, problem.message.replace("\n  ", "; "), hint=problem.hint.rpartition("; `")[0])
        )
    return ServingPlan(workload, layout, list(_sets(layout, allocation.reservations)), findings, site.avoid)


def _sets(layout: EntryAtLevel, reservations: Sequence[Reservation]) -> Iterator[SetPlan]:
    workload = layout.workload
    if workload.set_per_slice:
        pinned = workload.config.placement.domains
        by_domain = {reservation.domain: reservation for reservation in reservations}
        chosen = [reservation for reservation in reservations if reservation.domain not in pinned]
        reservations = [*(by_domain[domain] for domain in pinned), *chosen]
        for index, name in enumerate(workload.set_names):
            own = reservations[index : index + 1]
            yield SetPlan(name, 1, [reservation.domain for reservation in own], own, layout)
    else:
        reservations = sorted(reservations, key=lambda reservation: reservation.domain)
        # A template that names a pinned domain keeps naming it in a shortfall, or every server would restart.
        allowed = [reservation for reservation in reservations if reservation.holds or workload.fence != "label"]
        yield SetPlan(
            workload.name,
            workload.config.slices,
            [domain for reservation in allowed for domain in reservation.domains],
            allowed,
            layout,
        )


def _clashes(workloads: Sequence[Entry]) -> Iterator[Problem]:
    uses = Counter(name for workload in workloads for name in {workload.name, *_object_names(workload)})
    for workload in workloads:
        if uses[workload.name] > 1:
            yield Problem(
                f"{workload.name} is also the name of another entry's slice or servers", "rename one", workload.key()
            )


def _object_names(workload: Entry) -> list[str]:
    return [*workload.set_names, *map(workload.object_name, workload.set_names)]
