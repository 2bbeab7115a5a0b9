"""The file of cables that `snapshot` writes beside a snapshot, under `cabling`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter

from topoform.formats.spreadsheet import write_csv
from topoform.model.cabling import UNNAMED_ADAPTER, Cabling, Link
from topoform.model.names import host_key, natural_key
from topoform.model.node import Node
from topoform.providers.base import Discovery

_COLUMNS = Link.__struct_fields__


def record_cables(discovery: Discovery, nodes: Sequence[Node]) -> bytes:
    """Each cable starts at its host, or else at the device that sorts first. Rows are in order of device and port."""
    if not discovery.cabling:
        return b""
    links = list(discovery.links() if discovery.links else _links_of(discovery.cabling))
    hosts = {host_key(node.name) for node in nodes}
    devices = _ranks({*map(attrgetter("device"), links), *map(attrgetter("peer"), links)})
    ports = _ranks({*map(attrgetter("port"), links), *map(attrgetter("peer_port"), links)})
    stays_first = {device for device in devices if host_key(device) in hosts or UNNAMED_ADAPTER.fullmatch(device)}

    rows_of: dict[str, list[tuple[str, ...]]] = {device: [] for device in devices}
    for link in links:
        near, far = link.device, link.peer
        is_forwards = devices[near] < devices[far] or (near == far and link.port < link.peer_port)
        if is_forwards or near in stays_first:
            rows_of[near].append((near, link.port, far, link.peer_port, link.speed))
        else:
            rows_of[far].append((far, link.peer_port, near, link.port, link.speed))
    rows = (row for own in rows_of.values() for row in sorted(sorted(own), key=lambda row: ports[row[1]]))
    return write_csv(_COLUMNS, rows).encode(errors="backslashreplace")


def _ranks(names: Iterable[str]) -> dict[str, int]:
    return {name: rank for rank, name in enumerate(sorted(names, key=natural_key))}


def _links_of(cabling: Cabling) -> Iterator[Link]:
    """For a source that lists no cables. Of several between two switches, it is not known which ports pair up."""
    switches = cabling.switches
    for cable in (*cabling.cables, *cabling.unnamed):
        switch = switches[cable.switch]
        yield Link(cable.host, cable.adapter, switch.name, cable.port, switch.speed_of(cable.port))
    ports_to: dict[tuple[str, str], list[str]] = defaultdict(list)
    for near, switch in switches.items():
        for port, far in switch.links.items():
            ports_to[near, far].append(port)
    for (near, far), own in ports_to.items():
        back = ports_to.get((far, near), [])
        if far in switches and (near < far or not back):
            for port in own:
                far_port = back[0] if len(own) == len(back) == 1 else ""
                yield Link(switches[near].name, port, switches[far].name, far_port, switches[near].speed_of(port))
