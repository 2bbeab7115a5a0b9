"""The choices for a serving entry that `pin` writes down."""

from collections.abc import Iterator, Sequence
from typing import Any

from topoform.model.errors import Key
from topoform.outputs.serving.decide import ServingPlan
from topoform.outputs.serving.router import router_image
from topoform.outputs.serving.rules.engines import is_version_assumed


def pins(entries: Sequence[ServingPlan]) -> Iterator[tuple[Key, Any]]:
    for entry in entries:
        for key, value in _choices(entry, alone=len(entries) == 1):
            yield entry.workload.key(*key), value


def _choices(entry: ServingPlan, alone: bool) -> Iterator[tuple[tuple[str, ...], Any]]:
    workload, config, transport = entry.workload, entry.workload.config, entry.layout.transport
    if is_version_assumed(workload):
        yield ("version",), workload.version
    if config.router.enabled and not config.router.image:
        yield ("router", "image"), router_image(workload)
    if config.placement.level == "auto":
        yield ("placement", "level"), entry.layout.level.name
    # A native label fence can follow the racks without touching the template, unless another entry could take them.
    follows = workload.fence == "none" or (workload.fence == "label" and alone and not workload.set_per_slice)
    domains = [domain for planned in entry.sets for domain in planned.domains]
    if not follows and len(domains) > len(config.placement.domains):
        yield ("placement", "domains"), domains
    if config.transport == "auto":  # writing tcp itself would silence its warning
        yield ("transport",), "tcp-fallback" if transport.kind == "tcp" else transport.kind
    if transport.kind == "rdma" and transport.resource and not config.rdma_resource:
        yield ("rdmaResource",), transport.resource
    if transport.networks and not config.networks:
        yield ("networks",), list(transport.networks)
    for role in workload.roles:
        if transport.resource and not role.config.rdma_devices and transport.resource not in role.requested():
            yield (role.name, "rdmaDevices"), transport.devices[role.name]
