"""Checks the serving entries, and proves a place for every slice."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import product

from topoform.inventory.cluster import ClusterConfig
from topoform.model.codes import Code
from topoform.model.errors import Problem, Problems
from topoform.model.finding import Finding
from topoform.model.node import Node
from topoform.model.quantity import format_quantity, parse_quantity
from topoform.plan.kueue import KueuePlan
from topoform.plan.levels import Labeling
from topoform.plan.serving.allocate import Allocation, allocate
from topoform.plan.serving.board import Claim
from topoform.plan.serving.engine_rules import engine_findings, engine_problems
from topoform.plan.serving.options import Option, Options
from topoform.plan.serving.report import allocation_findings, shortfall
from topoform.plan.serving.set_rules import set_findings, set_problems
from topoform.plan.serving.workload import Workload, read_workload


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

    def marks(self) -> dict[str, dict[str, str]]:
        """The fence labels to deliver: for each key, the value of each Node."""
        fenced = self.sets if self.workload.fence == "label" else ()
        return {one.label: {name: "true" for claim in one.claims for name in claim.nodes} for one in fenced}


def plan_serving(
    cluster: ClusterConfig, free: Mapping[str, Node], labeling: Labeling, kueue: KueuePlan | None
) -> list[ServingPlan]:
    """`free` are the Nodes that Slinky does not have."""
    workloads = [read_workload(name, cluster, free.values()) for name in sorted(cluster.serving)]
    problems = Problems(_clashes(workloads))
    entries = []
    for workload in workloads:
        faults = [*set_problems(workload, cluster), *engine_problems(workload)]
        problems.found += faults
        with problems.caught():
            options = Options(workload, free, labeling, kueue, cluster)
            next(iter(options))  # so that a fault of the transport is reported with the others
            entries += [] if faults else [options]
    plans = [_plan(allocation, problems) for allocation in allocate(entries)] if entries else []
    problems.found += _over_quota(plans, kueue) if kueue else ()
    problems.check()
    return plans


def _plan(allocation: Allocation, problems: Problems) -> ServingPlan:
    workload = allocation.option.workload
    findings = [*set_findings(workload), *engine_findings(workload), *allocation_findings(allocation)]
    if not allocation.fits:
        problem = shortfall(allocation)
        if workload.config.placement.on_shortfall == "error":
            problems.found.append(problem)
        findings.append(
            Finding(Code.SHORTFALL, problem.message.replace("\n  ", "; "), hint=problem.hint.rpartition("; `")[0])
        )
    return ServingPlan(workload, allocation.option, list(_sets(allocation)), findings)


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
