"""Checks the serving entries, and proves a place for every slice."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import product

from topoform.model.codes import Code
from topoform.model.errors import Problem, Problems
from topoform.model.finding import Finding
from topoform.model.quantity import format_quantity, parse_quantity
from topoform.outputs.kueue.decide import KueuePlan
from topoform.outputs.plan import Plan
from topoform.outputs.serving.allocate import Allocation, allocate
from topoform.outputs.serving.board import Claim
from topoform.outputs.serving.engine_rules import engine_findings, engine_problems
from topoform.outputs.serving.options import Option, Options
from topoform.outputs.serving.report import allocation_findings, shortfall
from topoform.outputs.serving.set_rules import set_findings, set_problems
from topoform.outputs.serving.settings import Serving
from topoform.outputs.serving.site import Site, read_site
from topoform.outputs.serving.workload import Workload, read_workload


@dataclass(frozen=True)
class SetPlan:
    """One DisaggregatedSet, and the domains that its fence or pin allows."""

    name: str
    slices: int
    domains: Sequence[str]
    claims: Sequence[Claim]

    @property
    def label(self) -> str:
        return f"topoform/serving.{self.name}"


@dataclass(frozen=True)
class ServingPlan:
    workload: Workload
    option: Option
    sets: Sequence[SetPlan]
    findings: Sequence[Finding]
    avoid: Mapping[str, str]
    """The selector of the nodes that its pods must keep off."""

    def marks(self) -> dict[str, dict[str, str]]:
        """The fence labels to deliver: for each key, the value of each Node."""
        fenced = self.sets if self.workload.fence == "label" else ()
        return {one.label: {name: "true" for claim in one.claims for name in claim.nodes} for one in fenced}


def decide(section: Mapping[str, Serving], plan: Plan) -> list[ServingPlan]:
    site = read_site(plan)
    workloads = [read_workload(name, section[name], site) for name in sorted(section)]
    problems = Problems(_clashes(workloads))
    entries = []
    for workload in workloads:
        faults = [*set_problems(workload, site), *engine_problems(workload)]
        problems.found += faults
        with problems.caught():
            options = Options(workload, site)
            next(iter(options))  # so that a fault of the transport is reported with the others
            entries += [] if faults else [options]
    plans = [_plan(allocation, site, problems) for allocation in allocate(entries)] if entries else []
    problems.found += _over_quota(plans, site.kueue) if site.kueue else ()
    problems.check()
    return plans


def _plan(allocation: Allocation, site: Site, problems: Problems) -> ServingPlan:
    workload = allocation.option.workload
    findings = [*set_findings(workload), *engine_findings(workload), *allocation_findings(allocation)]
    if not allocation.fits:
        problem = shortfall(allocation)
        if workload.config.placement.on_shortfall == "error":
            problems.found.append(problem)
        findings.append(
            Finding(Code.SHORTFALL, problem.message.replace("\n  ", "; "), hint=problem.hint.rpartition("; `")[0])
        )
    return ServingPlan(workload, allocation.option, list(_sets(allocation)), findings, site.avoid)


def _sets(allocation: Allocation) -> Iterator[SetPlan]:
    workload, claims = allocation.option.workload, allocation.claims
    if workload.set_a_slice:
        pinned, by_domain = workload.config.placement.domains, {claim.domain: claim for claim in claims}
        claims = [*map(by_domain.__getitem__, pinned), *(claim for claim in claims if claim.domain not in pinned)]
        for index, name in enumerate(workload.set_names):
            own = claims[index : index + 1]
            yield SetPlan(name, 1, [claim.domain for claim in own], own)
    else:
        claims = sorted(claims, key=lambda claim: claim.domain)
        # A template that names a pinned domain keeps naming it in a shortfall, or every server would restart.
        allowed = [claim for claim in claims if claim.holds or workload.fence != "label"]
        yield SetPlan(
            workload.name, workload.config.slices, [claim.domain for claim in allowed if claim.domain], allowed
        )


def _clashes(workloads: Sequence[Workload]) -> Iterator[Problem]:
    uses = Counter(name for workload in workloads for name in {workload.name, *workload.set_names})
    for workload in workloads:
        if uses[workload.name] > 1:
            yield Problem(f"{workload.name} is also the name of another entry's slice", "rename one", workload.key())


def _over_quota(plans: Sequence[ServingPlan], kueue: KueuePlan) -> Iterator[Problem]:
    queued = [plan for plan in plans if plan.workload.queue == kueue.config.queue]
    for flavor in kueue.flavors if kueue.config.quota else ():
        needed: Counter[str] = Counter()
        for plan in queued:
            for claim, pods in product((claim for one in plan.sets for claim in one.claims), plan.option.pods):
                if any(name in flavor.nodes and name in pods.hosts for name in claim.nodes):
                    needed.update({name: amount * pods.count for name, amount in pods.request.items()})
        for name, quota in kueue.quota(flavor, ()).items():
            if name in kueue.config.quota and (amount := Fraction(needed[name], 1000)) > parse_quantity(quota):
                message = (
                    f"serving needs {format_quantity(amount, name)} of {name}, and {flavor.name} has a quota of {quota}"
                )
                yield Problem(message, "raise it, or some groups will never be admitted", ("kueue", "quota", name))
