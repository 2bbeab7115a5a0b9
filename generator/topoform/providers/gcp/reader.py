"""Reads `gcloud compute instances list`, and the API's zonal and aggregated listings."""

from collections.abc import Sequence
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from topoform.model.errors import Problem
from topoform.model.node import Node
from topoform.providers.base import Context, Discovery, Reply
from topoform.providers.common.instances import UniqueRecords, discovery
from topoform.providers.common.records import HEAD, Format, Id, Paging, has_key, tiers
from topoform.providers.gcp.options import GcpOptions

FORMAT = Format(
    "a list of Compute Engine instances", "save the output of `gcloud compute instances list --format=json`"
)


class HostTopology(Struct, frozen=True):
    cluster: str | None = None
    block: str | None = None
    subblock: str | None = None
    sub_block: str | None = field(default=None, name="subBlock")  # Google documents both spellings


class ResourceStatus(Struct, rename="camel", frozen=True):
    physical_host_topology: HostTopology | None = None
    physical_host: str | None = None


class Interface(Struct):
    address: str | None = field(default=None, name="networkIP")


class Accelerator(Struct, rename="camel"):
    accelerator_count: Annotated[int, Meta(ge=0, le=1024)] = 0


class Instance(Struct, rename="camel"):
    name: Id
    id: Id | int | None = None  # --format can leave it out
    zone: str = ""
    machine_type: str = ""
    resource_status: ResourceStatus | None = None
    network_interfaces: list[Interface] | None = None
    guest_accelerators: list[Accelerator] | None = None


class Scope(Struct):
    instances: list[Instance] = []


class Listing(Struct, rename="camel"):
    items: list[Instance] | dict[str, Scope] = []
    next_page_token: str | None = None
    unreachables: list[str] = []


def detect(text: str) -> bool:
    return "compute#instance" in text[:HEAD] or has_key(text, "physicalHostTopology", "physicalHost", "machineType")


def parse(replies: Sequence[Reply], options: GcpOptions, context: Context) -> Discovery:
    nodes, paging = UniqueRecords[Node](), Paging()
    names: dict[str, str] = {}
    unreachable = []
    for document, file in FORMAT.documents(replies):
        listing = _listing(document, file)
        paging.saw(listing.next_page_token, file)
        hint = "try again, or list only the zones that hold the cluster"
        unreachable += [Problem(f"{scope} was unreachable", hint, file=file) for scope in listing.unreachables]
        for instance in _instances(listing):
            if not options.zones or not instance.zone or _resource_name(instance.zone) in options.zones:
                node = _node(instance)
                nodes.add(node.id or instance.name, node, file)
                names[node.id or instance.name] = instance.name
    return discovery(
        nodes.records, replies, options.instance_ids, names=names, incomplete=unreachable + paging.problems()
    )


def _listing(document: Any, file: str) -> Listing:
    if not isinstance(document, dict):
        return Listing(FORMAT.read(document, list[Instance], file))
    if "name" in document:  # `describe`, and each document of --format=yaml
        return Listing([FORMAT.read(document, Instance, file)])
    if document and document.keys().isdisjoint(("items", "kind", "nextPageToken", "unreachables")):
        raise FORMAT.refusal("it has no items", file)
    return FORMAT.read(document, Listing, file)


def _instances(listing: Listing) -> list[Instance]:
    if isinstance(listing.items, list):
        return listing.items
    return [instance for scope in listing.items.values() for instance in scope.instances]


def _node(instance: Instance) -> Node:
    path = _path(instance.resource_status or ResourceStatus())
    shape = _resource_name(instance.machine_type)
    return Node(
        name=instance.name if instance.id is None else "",
        id=None if instance.id is None else str(instance.id),
        path=path,
        # On other shapes a subblock is only a network unit.
        domain=path[-1] or None if path and shape.startswith("a4x-") else None,
        gpus=sum(kind.accelerator_count for kind in instance.guest_accelerators or ()) or None,
        instance_type=shape or None,
        address=instance.network_interfaces[0].address or None if instance.network_interfaces else None,
    )


def _path(status: ResourceStatus) -> tuple[str, ...]:
    place = status.physical_host_topology or HostTopology()
    if path := tiers(place.cluster, place.block, place.subblock or place.sub_block):
        return path
    # The older form ends in the host, which is no switch.
    return tiers(*(status.physical_host or "").strip("/").split("/")[:-1])


def _resource_name(url: str) -> str:
    return url.rpartition("/")[2]
