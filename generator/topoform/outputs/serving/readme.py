"""Each serving entry's chapter of the cluster's README."""

from collections.abc import Iterator, Sequence

from topoform.formats.templates import render
from topoform.model.finding import count
from topoform.model.hostlist import brief
from topoform.outputs.base import Chapter
from topoform.outputs.plan import Plan
from topoform.outputs.serving.layout import EntryAtLevel
from topoform.outputs.serving.plan import ServingPlan
from topoform.outputs.serving.router import address

_MAX_DOMAINS = 100
_RATES = {"nvlink": 900.0, "tcp": None}  # GB/s one way for a GPU, with NVLink 5
_NIC_RATE = 50.0  # NDR, 400G RoCE or EFA
_PROMPT_TOKENS = 8192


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
            (
                slice_name,
                brief(reservation.domains) or "any",
                len(reservation.nodes),
                left.gpus,
                left.spare_gpus,
                absorbed,
            )
        )
    return render(
        __package__,
        "readme.md.j2",
        name=workload.name,
        config=workload.config,
        address=address(workload) if workload.config.router.enabled else None,
        level=None if workload.kind == "Deployment" and workload.by_group else entry.layout.level,
        transport=entry.layout.transport.kind,
        rows=rows,
        not_listed=len(reservations) - len(rows),
        spare=sum(reservation.holds for _, reservation in reservations) - entry.layout.candidate.workload.slices,
        noun="group" if workload.domain_per_group else "slice",
        estimate=_transfer_estimate(entry.layout),
    )


def _transfer_estimate(layout: EntryAtLevel) -> str | None:
    config = layout.workload.config
    rate = config.link_gigabytes_per_second or _RATES.get(layout.transport.kind, _NIC_RATE)
    if not config.kv_bytes_per_token or not rate or config.aggregated:
        return None
    links = min(role.tensor_parallel for role in layout.workload.roles)
    size = _PROMPT_TOKENS * config.kv_bytes_per_token
    return (
        f"the KV cache of {_PROMPT_TOKENS:,} tokens is {size / 1e9:.2f} GB, "
        f"which takes at least {size / links / rate / 1e6:.1f} ms "
        f"over {count(links, 'link')} of {rate:g} GB/s"
    )
