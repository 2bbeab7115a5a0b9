"""Reads `nebius compute instance list` and `nebius compute gpu-cluster get`, as JSON or YAML."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from topoform.model.node import Node
from topoform.providers.base import Context, Discovery, Reply
from topoform.providers.common.instances import UniqueRecords, discovery
from topoform.providers.common.records import Format, Id, Paging, has_key, tiers
from topoform.providers.nebius.options import NebiusOptions

FORMAT = Format("a list of Nebius instances", "save the output of `nebius compute instance list --all --format json`")
_CAPITAL = re.compile(r"[A-Z]")
_DEPTH = 7  # of the deepest key that is read


class Metadata(Struct):
    id: Id
    name: str | None = None


class Spec(Struct, frozen=True):
    hostname: str | None = None
    nvl_instance_group_id: str | None = None
    infiniband_fabric: str | None = None  # only a GPU cluster has one


class Member(Struct):
    instance_id: Id
    path: tuple[str, ...] | None = None


class TopologyPath(Struct):
    path: tuple[str, ...] | None = None
    instances: list[Member] | None = None


class Address(Struct):
    address: str = ""


class Interface(Struct):
    ip_address: Address | None = None


class Status(Struct, frozen=True):
    infiniband_topology_path: TopologyPath | None = None
    network_interfaces: list[Interface] | None = None


class Resource(Struct):
    """An instance or a GPU cluster."""

    metadata: Metadata
    spec: Spec = Spec()
    status: Status = Status()


class Listing(Struct):
    items: list[Resource] = []
    next_page_token: str | None = None


def detect(text: str) -> bool:
    return has_key(text, "infiniband_topology_path", "infinibandTopologyPath") or (
        has_key(text, "parent_id", "parentId") and "computeinstance-" in text
    )


def parse(replies: Sequence[Reply], options: NebiusOptions, context: Context) -> Discovery:
    instances, members, paging = UniqueRecords[Resource](), UniqueRecords[Node](), Paging()
    for resource, file in _resources(replies, paging):
        place = resource.status.infiniband_topology_path or TopologyPath()
        if place.instances is None and not resource.spec.infiniband_fabric:
            instances.add(resource.metadata.id, resource, file)
        for member in place.instances or ():
            members.add(member.instance_id, Node(id=member.instance_id, path=tiers(*member.path or ())), file)
    nodes, names = dict(members.records), {}
    for key, instance in instances.records.items():
        nodes[key] = _node(instance, members.records.get(key))
        names[key] = instance.metadata.name if options.name_from == "name" else instance.spec.hostname
    is_named = options.name_from or any(names.values())
    return discovery(
        nodes, replies, options.instance_ids, names=names if is_named else None, incomplete=paging.problems()
    )


def _resources(replies: Sequence[Reply], paging: Paging) -> Iterator[tuple[Resource, str]]:
    for written, file in FORMAT.documents(replies):
        document = _snake_case(written, _DEPTH)
        if not isinstance(document, dict):
            items = FORMAT.read(document, list[Resource], file)
        elif document.keys().isdisjoint(("items", "next_page_token")) and document:
            items = [FORMAT.read(document, Resource, file)]
        else:
            listing = FORMAT.read(document, Listing, file)
            paging.saw(listing.next_page_token, file)
            items = listing.items
        yield from ((item, file) for item in items)


def _snake_case(value: Any, depth: int) -> Any:
    """The CLI prints snake_case, and protobuf's own JSON camelCase."""
    if depth and isinstance(value, dict):
        return {_CAPITAL.sub(r"_\g<0>", key).lower(): _snake_case(item, depth - 1) for key, item in value.items()}
    return [_snake_case(item, depth - 1) for item in value] if depth and isinstance(value, list) else value


def _node(instance: Resource, member: Node | None) -> Node:
    place = instance.status.infiniband_topology_path or TopologyPath()
    primary = instance.status.network_interfaces[0].ip_address if instance.status.network_interfaces else None
    return Node(
        id=instance.metadata.id,
        path=tiers(*place.path or ()) or (member.path if member else ()),
        domain=instance.spec.nvl_instance_group_id or None,
        address=primary.address.partition("/")[0] or None if primary else None,
    )
