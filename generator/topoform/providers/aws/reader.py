"""Reads the output of `aws ec2 describe-instance-topology` and `aws ec2 describe-instances`."""

import re
from collections.abc import Sequence
from functools import cache

from msgspec import Struct

from topoform.model.errors import bad_input
from topoform.model.node import Node
from topoform.providers.aws.options import AwsOptions
from topoform.providers.base import Context, Discovery, Reply
from topoform.providers.common.instances import UniqueRecords, discovery
from topoform.providers.common.records import Format, Id, Paging, has_key

FORMAT = Format(
    "AWS instance topology", "save the output of `aws ec2 describe-instance-topology --output json`, with no --query"
)
_GONE = ("shutting-down", "terminated")  # these linger in listings, often under their successor's name


class Placed(Struct, rename="pascal", gc=False):
    instance_id: Id
    instance_type: str | None = None
    group_name: str | None = None
    network_nodes: tuple[str, ...] | None = None
    availability_zone: str | None = None
    zone_id: str | None = None
    capacity_block_id: str | None = None


class TopologyPage(Struct, rename="pascal"):
    instances: list[Placed]
    next_token: str | None = None


class Tag(Struct, rename="pascal", gc=False):
    key: str
    value: str | int | float | bool | None = None


class State(Struct, rename="pascal", frozen=True):
    name: str = "running"


class Placement(Struct, rename="pascal", frozen=True):
    availability_zone: str | None = None
    availability_zone_id: str | None = None
    group_name: str | None = None


class Details(Struct, rename="pascal", gc=False):
    """Its CapacityBlockId is not read: unlike the topology's, that one need not be an NVLink domain."""

    instance_id: Id
    instance_type: str | None = None
    private_dns_name: str | None = None
    private_ip_address: str | None = None
    state: State = State()
    placement: Placement = Placement()
    tags: list[Tag] | None = None

    def tag(self, key: str) -> str | None:
        for tag in self.tags or ():
            if tag.key == key:
                return "" if tag.value is None else str(tag.value)
        return None


class Reservation(Struct, rename="pascal"):
    instances: list[Details]


class DetailsPage(Struct, rename="pascal"):
    reservations: list[Reservation]
    next_token: str | None = None


def detect(text: str) -> bool:
    return has_key(text, "Instances", "Reservations")


def parse(replies: Sequence[Reply], options: AwsOptions, context: Context) -> Discovery:
    paging = Paging()
    placed, details = _read(replies, options, paging)
    for key, detail in details.items():
        if detail.state.name in _GONE:
            placed.pop(key, None)
        elif key not in placed:
            placed[key] = _without_path(detail)
    selects = options.filters or options.tags or options.placement_groups
    nodes = {}
    for key, instance in placed.items():
        if not selects or _is_selected(instance, details.get(key), options):
            nodes[key] = _node(instance, details.get(key))
    names = {key: _name(detail, options.name_from) for key, detail in details.items()} if options.name_from else None
    return discovery(nodes, replies, options.instance_ids, names=names, incomplete=paging.problems())


def _read(
    replies: Sequence[Reply], options: AwsOptions, paging: Paging
) -> tuple[dict[str, Placed], dict[str, Details]]:
    placed, details = UniqueRecords[Placed](), UniqueRecords[Details]()
    has_topology = has_details = False
    for document, file in FORMAT.documents(replies):
        if isinstance(document, dict) and "Reservations" in document:
            has_details, listing = True, FORMAT.read(document, DetailsPage, file)
            paging.saw(listing.next_token, file, "details")
            for reservation in listing.reservations:
                for detail in reservation.instances:
                    details.add(detail.instance_id, detail, file)
        else:
            has_topology, page = True, FORMAT.read(document, TopologyPage, file)
            paging.saw(page.next_token, file)
            for instance in page.instances:
                placed.add(instance.instance_id, instance, file)
    first = replies[0].name if replies else None
    if not has_topology:
        hint = "add the output of `aws ec2 describe-instance-topology` with another --from"
        raise bad_input("describe-instances says nothing of the network", hint, file=first)
    if options.needs_details and not has_details:
        hint = "add the output of `aws ec2 describe-instances` with another --from"
        raise bad_input("nameFrom, tags and addresses need more than the topology", hint, file=first)
    return placed.records, details.records


def _without_path(detail: Details) -> Placed:
    placement = detail.placement
    return Placed(
        detail.instance_id,
        detail.instance_type,
        placement.group_name,
        (),
        placement.availability_zone,
        placement.availability_zone_id,
    )


def _is_selected(instance: Placed, detail: Details | None, options: AwsOptions) -> bool:
    facts = {
        "availability-zone": instance.availability_zone,
        "instance-type": instance.instance_type,
        "zone-id": instance.zone_id,
    }
    return (
        (not options.placement_groups or instance.group_name in options.placement_groups)
        and all(_matches(facts[name], values) for name, values in options.filters.items())
        and all(_matches(detail.tag(key) if detail else None, values) for key, values in options.tags.items())
    )


def _matches(value: str | None, patterns: Sequence[str]) -> bool:
    return value is not None and any(_filter(pattern).fullmatch(value) for pattern in patterns)


@cache
def _filter(pattern: str) -> re.Pattern[str]:
    """As in EC2: * is any text, ? is one character or none, and a backslash makes either, or itself, plain."""
    parts = []
    for wildcards, plain in re.findall(r"([*?]+)|(\\[*?\\]|.)", pattern, re.DOTALL):
        if plain:
            parts.append(re.escape(plain[-1]))
        else:
            parts.append(".*" if "*" in wildcards else f".{{0,{len(wildcards)}}}")
    return re.compile("".join(parts), re.DOTALL)


def _node(instance: Placed, detail: Details | None) -> Node:
    return Node(
        id=instance.instance_id,
        path=instance.network_nodes or (),
        domain=instance.capacity_block_id or None,
        instance_type=instance.instance_type,
        address=detail.private_ip_address if detail else None,
    )


def _name(detail: Details, source: str) -> str | None:
    if source.startswith("tag:"):
        return detail.tag(source.removeprefix("tag:"))
    name = detail.private_dns_name or ""
    return name.partition(".")[0] if source == "hostname" else name
