"""Each serving entry's chapter of the cluster's README."""

from collections.abc import Iterator, Sequence

from topoform.formats.templates import render
from topoform.outputs.base import Chapter
from topoform.outputs.plan import Plan
from topoform.outputs.serving.decide import ServingPlan
from topoform.outputs.serving.report import room, transfer_estimate
from topoform.outputs.serving.router import address

_MAX_DOMAINS = 100


def readme(entries: Sequence[ServingPlan], plan: Plan) -> Iterator[Chapter]:
    for entry in entries:
        yield Chapter(_chapter(entry))


def _chapter(entry: ServingPlan) -> str:
    workload = entry.workload
    claims = [(planned, claim) for planned in entry.sets for claim in planned.claims]
    rows = []
    for planned, claim in claims[:_MAX_DOMAINS]:
        left = room(claim)
        slice_name = planned.name if workload.set_a_slice else "any"
        absorbed = left.failures if claim.holds else "does not fit"
        rows.append((slice_name, claim.domain or "any", len(claim.nodes), left.gpus, left.spare_gpus, absorbed))
    return render(
        __package__,
        "readme.md.j2",
        name=workload.name,
        config=workload.config,
        address=address(workload),
        level=entry.option.level,
        transport=entry.option.transport.kind,
        rows=rows,
        not_listed=len(claims) - len(rows),
        spare=sum(claim.holds for _, claim in claims) - workload.config.slices,
        estimate=transfer_estimate(entry.option),
    )
