"""Reads OCI's compute hosts, bare metal hosts and instances, as its CLI, API or SDK spells them."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from msgspec import Struct, field

from topoform.formats.documents import is_json
from topoform.model.errors import bad_input
from topoform.model.node import Node
from topoform.providers.base import Context, Discovery, Reply
from topoform.providers.common.instances import UniqueRecords, discovery
from topoform.providers.common.records import HEAD, Format, Id, Paging, tiers
from topoform.providers.oci.options import OciOptions

FORMAT = Format(
    "a list of OCI hosts",
    "save the output of `oci compute compute-host list --all`"
    " or of `oci compute capacity-topology bare-metal-host list --all`",
)
GONE = ("TERMINATING", "TERMINATED")
_SIGN = re.compile(r"ocid1\.(?:instance|hpcisland|compute(?:baremetal)?host)|hpc-island-id|[hH]pcIslandId")
_WORD_START = re.compile(r"[-_]([a-z])")
_PREFIX = re.compile(r"^compute([HNL])")


class Location(Struct):
    rack: str | int | None = None


class AdditionalData(Struct):
    location: Location | None = field(default=None, name="locationDetails")


class Record(Struct, rename="camel"):
    """A host or an instance."""

    id: Id
    instance_id: str | None = None
    hpc_island_id: str | None = None
    network_block_id: str | None = None
    local_block_id: str | None = None
    gpu_memory_fabric_id: str | None = None
    additional_data: AdditionalData | None = None
    shape: str | None = None
    instance_shape: str | None = None
    display_name: str | None = None
    lifecycle_state: str | None = None


def detect(text: str) -> bool:
    return is_json(text) and _SIGN.search(text, 0, HEAD) is not None


def parse(replies: Sequence[Reply], options: OciOptions, context: Context) -> Discovery:
    listed, fetched, instances = (
        UniqueRecords[tuple[Record, str]]("host"),
        UniqueRecords[tuple[Record, str]]("host"),
        UniqueRecords[Record](),
    )
    paging = Paging()
    for document, file in FORMAT.documents(replies):
        records, token, is_listing = _unwrap(document, file)
        for record in records:
            if record.id.startswith("ocid1.instance."):
                instances.add(record.id, record, file)
            else:
                (listed if is_listing else fetched).add(record.id, (record, file), file)
        if is_listing:
            paging.saw(token, file, "instances" if records and records[0].id in instances.records else "")
    if instances.records and not listed.records and not fetched.records:
        raise bad_input("the instance list says nothing of the network", FORMAT.hint, file=replies[0].name)
    nodes = UniqueRecords[Node]()
    for host, file in (listed.records | fetched.records).values():  # `get` gives all that `list` does, and the rack
        if instance := _known(host.instance_id):  # a host without one is spare capacity
            nodes.add(instance, _node(host, options), file)
    everyone, display_names = {}, {}
    for key, record in instances.records.items():
        if record.lifecycle_state not in GONE:
            everyone[key] = Node(id=key, instance_type=record.shape)
            display_names[key] = record.display_name
    everyone |= nodes.records
    names = display_names if display_names or options.names_from else None
    return discovery(everyone, replies, options.instance_ids, names=names, incomplete=paging.problems())


def _unwrap(document: Any, file: str) -> tuple[list[Record], object, bool]:
    """The records, the next page's token, and whether this is a listing rather than one record."""
    token = None
    if isinstance(document, dict):
        token = document.get("opc-next-page")
        document = document.get("data", document)
    if isinstance(document, dict) and "items" in document:
        document = document["items"]
    is_listing = not isinstance(document, dict)
    items = FORMAT.read(document if is_listing else [document], list[dict[str, Any]], file)
    respelled = [{_camel(key): value for key, value in item.items()} for item in items]
    return FORMAT.read(respelled, list[Record], file), token, is_listing


@lru_cache(maxsize=256)
def _camel(key: str) -> str:
    """`compute-hpc-island-id`, `hpc_island_id` and `hpcIslandId` are one field."""
    return _PREFIX.sub(lambda match: match[1].lower(), _WORD_START.sub(lambda match: match[1].upper(), key))


def _node(host: Record, options: OciOptions) -> Node:
    fabric = _known(host.gpu_memory_fabric_id)
    location = host.additional_data.location if host.additional_data and options.racks else None
    rack = _known(str(location.rack)) if location else None
    return Node(
        id=host.instance_id,
        path=tiers(_known(host.hpc_island_id), _known(host.network_block_id), _known(host.local_block_id)),
        domain=fabric,
        sub_domain=f"{fabric}.{rack}" if fabric and rack else None,
        instance_type=host.shape or host.instance_shape,
    )


def _known(value: str | None) -> str | None:
    """Oracle's own scripts write None for what they do not know."""
    return None if value in ("", "None") else value
