"""Each serving entry's chapter of the cluster's README."""

from collections.abc import Iterator, Sequence

from topoform.formats.templates import render
from topoform.outputs.base import Chapter
from topoform.outputs.plan import Plan
from topoform.outputs.serving.decide import ServingPlan
from topoform.outputs.serving.report import transfer_estimate
from topoform.outputs.serving.router import address

_MAX_DOMAINS = 100


def readme(entries: Sequence[ServingPlan], plan: Plan) -> Iterator[Chapter]:
    for entry in entries:
        yield Chapter(_chapter(entry))


def _chapter(entry: ServingPlan) -> str:
    workload = entry.workload
    reservations = [(planned, reservation) for planned in entry.sets for reservation in planned.reservations]
    rows = []
    for planned, reservation in reservations[:_MAX_DOMAINS]:
        left = reservation.headroom()
        slice_name = planned.name if workload.set_per_slice else "any"
        absorbed = left.failures if reservation.holds else "does not fit"
        rows.append(
            (slice_name, reservation.domain or "any", len(reservation.nodes), left.gpus, left.spare_gpus, absorbed)
        )
    return render(
        __package__,
        "readme.md.j2",
        name=workload.name,
        config=workload.config,
        address=address(workload),
        level=entry.layout.level,
        transport=entry.layout.transport.kind,
        rows=rows,
        not_listed=len(reservations) - len(rows),
        spare=sum(reservation.holds for _, reservation in reservations) - workload.config.slices,
        estimate=transfer_estimate(entry.layout),
    )
