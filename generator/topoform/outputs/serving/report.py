"""Puts an allocation into words: what does not fit, and what room is left."""

from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

from topoform.model.codes import Code
from topoform.model.errors import InputError, Problem
from topoform.model.finding import Finding, about, count
from topoform.model.hostlist import brief
from topoform.model.quantity import format_quantity
from topoform.outputs.serving.allocate import Allocation, holding_alone
from topoform.outputs.serving.board import Claim
from topoform.outputs.serving.options import Option, Pods

_LISTED = 8
_NVLINK_RATE, _NIC_RATE = 900.0, 50.0  # GB/s one way for a GPU: NVLink 5, and NDR, 400G RoCE or EFA
_PROMPT_TOKENS = 8192


@dataclass(frozen=True)
class Room:
    gpus: int
    spare_gpus: int
    failures: int
    """How many of its nodes may fail, whichever they are, with the slice still sure to start."""


def room(claim: Claim) -> Room:
    option, load = claim.option, claim.load(claim.overlaps)
    used = sum(pods.count * slices * pods.role.config.gpus for pods, slices in load)
    gpus = option.gpus(claim.nodes)

    def failures(pods: Pods) -> int:
        worst_first = sorted(claim.nodes, key=lambda name: (name not in pods.hosts, -(option.nodes[name].gpus or 0)))
        return bisect_left(
            range(len(worst_first)), True, key=lambda lost: not option.fits(worst_first[lost + 1 :], load)
        )

    return Room(gpus, max(gpus - used, 0), min(map(failures, option.pods)))


def transfer_estimate(option: Option) -> str | None:
    config = option.workload.config
    rate = config.link_gigabytes_per_second or {"nvlink": _NVLINK_RATE, "tcp": None}.get(
        option.transport.kind, _NIC_RATE
    )
    if not config.kv_bytes_per_token or not rate:
        return None
    links, size = (
        min(role.tensor_parallel for role in option.workload.roles),
        _PROMPT_TOKENS * config.kv_bytes_per_token,
    )
    return (
        f"the KV cache of {_PROMPT_TOKENS:,} tokens is {size / 1e9:.2f} GB, "
        f"which takes at least {size / links / rate / 1e6:.1f} ms "
        f"over {count(links, 'link')} of {rate:g} GB/s"
    )


def shortfall(allocation: Allocation) -> Problem:
    option, workload = allocation.option, allocation.option.workload
    slices, level = workload.config.slices, option.level.name
    held = sum(claim.holds for claim in allocation.claims)
    pinned, lost = workload.config.placement.domains, _lost(allocation)
    if lost:
        cause = f"the pinned domain {brief(lost)} no longer holds its slice"
    elif pinned and not workload.set_a_slice:
        cause = f"placement.domains allows {count(len(pinned), 'domain')} for {count(slices, 'slice')}"
    elif workload.by_group:
        cause = f"the groups of {count(slices, 'slice')} are not sure to find room at {level}"
    else:
        cause = (
            f"{count(slices, 'slice')} cannot be placed at {level}, "
            f"where {held} of {count(len(option.domains), 'domain')} can take one"
        )
    message = f"{workload.name} does not fit: {cause}\n  needed: {_needed(option)}\n  exists: {_existing(option, lost)}"
    return Problem(
        message,
        "; or ".join([*_other_places(allocation, held, bool(lost)), *_other_shapes(option, held)]),
        workload.key("placement", "domains") if pinned else workload.key("slices"),
    )


def allocation_findings(allocation: Allocation) -> Iterator[Finding]:
    option, workload = allocation.option, allocation.option.workload
    if option.transport.kind == "tcp" and workload.config.transport != "tcp":
        message = (
            f"{workload.name}: NO RDMA. The KV cache will go over TCP, which can be 100 times slower to the first token"
        )
        yield Finding(
            Code.TCP_FALLBACK,
            message,
            hint="give the nodes an RDMA resource and set `transport: auto`; to accept TCP, write `transport: tcp`",
        )
    if option.transport.kind == "nvlink" and workload.queue:
        message = f"{workload.name}: Kueue admits a ComputeDomain claim only if its configuration maps the device class"
        yield Finding(
            Code.KUEUE_DRA, message, hint="map compute-domain-default-channel.nvidia.com in deviceClassMappings"
        )
    if allocation.fits and (lost := _lost(allocation)):
        beside = " beside the other entries" if set(lost).intersection(holding_alone(option)) else ""
        message = f"{workload.name}: {brief(lost)} can hold no slice{beside}, and gets no new pod"
        code = Code.DOMAIN_LOST if workload.fence == "label" else Code.DOMAIN_GONE  # a template goes on naming it
        yield Finding(code, message, hint="if that is for good, take it out of placement.domains")
    small = [claim.domain for claim in allocation.claims if not claim.holds]
    if allocation.fits and small and workload.fence == "none":
        message = f"{workload.name}: with `fence: none`, a slice can get stuck in {brief(small)}"
        yield Finding(Code.UNFENCED, message, hint="remove `fence`, or use `fence: inline`")
    for claim in allocation.claims:
        present = [name for name in claim.nodes if not option.nodes[name].absent]
        if claim.holds and len(present) < len(claim.nodes) and not option.fits(present, claim.load(claim.overlaps)):
            off = [option.nodes[name].name for name in claim.nodes if option.nodes[name].absent]
            yield from about(
                Code.ABSENT_CAPACITY,
                off,
                f"{workload.name}: {claim.domain or 'the cluster'} holds no slice without the absent {{}}",
            )


def _lost(allocation: Allocation) -> list[str]:
    pinned = allocation.option.workload.config.placement.domains
    return sorted(set(pinned) - {claim.domain for claim in allocation.claims if claim.holds})


def _needed(option: Option) -> str:
    parts = []
    for pods in option.pods:
        more = [
            f"{format_quantity(Fraction(amount, 1000), name)} {name}" for name, amount in list(pods.request.items())[1:]
        ]
        parts.append(f"{pods.count} {pods.role.name} of {' and '.join([count(pods.role.config.gpus, 'GPU'), *more])}")
    peak = sum(pods.count for pods in option.pods)
    surge = sum(pods.role.surge * pods.role.config.nodes for pods in option.pods)
    when = f"an update needs {count(peak, 'pod')} with its surge" if surge else count(peak, "pod")
    return f"{when}{'' if option.workload.by_group else ' in one domain for each slice'} ({', '.join(parts)})"


def _existing(option: Option, first: list[str]) -> str:
    sizes = {domain: option.domains.get(domain, []) for domain in (*first, *option.domains)}
    ranked = sorted(sizes, key=lambda domain: (domain not in first, -option.gpus(sizes[domain])))
    listed = [f"{d} ({count(len(sizes[d]), 'node')}, {count(option.gpus(sizes[d]), 'GPU')})" for d in ranked[:_LISTED]]
    return (
        ", ".join(listed) + (f" and {len(ranked) - _LISTED:,} more" if len(ranked) > _LISTED else "")
        or "no node with that label"
    )


def _other_places(allocation: Allocation, held: int, lost: bool) -> Iterator[str]:
    option, options, workload = allocation.option, allocation.request.options, allocation.option.workload
    placement, slices, alone = workload.config.placement, workload.config.slices, holding_alone(option)
    if allocation.spare and (lost or not workload.set_a_slice):
        edit = "move the slice by editing" if lost else "add to"
        yield f"{edit} placement.domains: there is room in {brief(allocation.spare)}"
    elif len(alone) > held and not workload.by_group:
        yield (
            "shrink the other serving entries or give each its own nodeSelector: alone, "
            f"{count(len(alone), 'slice')} would fit"
        )
    for claim in allocation.claims if workload.set_a_slice and not lost else ():
        load = [(pods, claim.copies + slices - held) for pods in option.pods]
        if not claim.overlaps and option.fits(claim.nodes, load):
            domains = [*(one.domain for one in allocation.claims), *[claim.domain] * (slices - held)]
            yield f"let slices share {claim.domain}, with `domains: [{', '.join(domains)}]`"
            break
    free_to_move = placement.level != "auto" and not placement.domains and workload.config.transport != "nvlink"
    for level in options.labeling.levels if free_to_move else ():
        with suppress(InputError):
            if level != option.level and len(holding_alone(options.at(level))) >= slices:
                yield f"set `level: {level.name}`, which has room"
                break


def _other_shapes(option: Option, held: int) -> Iterator[str]:
    if 0 < held < option.workload.config.slices:
        yield f"set `slices: {held}`, which would fit"
    for pods in option.pods:
        if 0 < (most := max((node.gpus or 0 for node in pods.hosts.values()), default=0)) < pods.role.config.gpus:
            yield f"give {pods.role.name} at most `gpus: {most}`, as no node has more, and raise its `nodes`"
    if any(role.surge for role in option.workload.roles):
        yield "set rollout.maxSurge to 0"
    if not held and len({pods.role.config.gpus for pods in option.pods}) > 1:
        yield "give both roles the same gpus, since small pods can spread out and leave a large one no node"
    yield "make the slice smaller; `onShortfall: warn` builds anyway"
