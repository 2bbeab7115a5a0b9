"""Every cable of a dump, as a plain list."""

from collections.abc import Iterable, Iterator, Mapping

from topoform.model.cabling import Cable, Link
from topoform.providers.infiniband.descriptions import board_of
from topoform.providers.infiniband.dump import Record


def list_links(records: Mapping[str, Record], names: Mapping[str, str], cables: Iterable[Cable]) -> Iterator[Link]:
    """`names` are the switches', and `cables` lead to them from hosts and from unnamed adapters."""
    devices = {guid: _device(record, names[guid]) for guid, record in records.items()}
    cables_on: dict[str, list[Cable]] = {guid: [] for guid in records}
    for cable in cables:
        cables_on[cable.switch].append(cable)

    for guid, record in records.items():
        device, board = devices[guid]
        far_ends = record.far_ends()
        for cable in cables_on[guid]:
            host_port = far_ends.get(cable.port, ("", "1"))[1]
            adapter = cable.adapter if host_port == "1" or not cable.adapter else f"{cable.adapter}/{host_port}"
            speed = record.speeds.get(cable.port, record.speed)
            yield Link(cable.host, adapter, device, board + cable.port.partition(" ")[0], speed)
        for port, (far, far_port) in far_ends.items():
            # The end with the lower GUID lists the cable. Its port may have the number on the faceplate after it.
            if far >= guid and far in devices:
                number = port.partition(" ")[0]
                if far != guid or number < far_port:
                    peer, peer_board = devices[far]
                    yield Link(
                        device, board + number, peer, peer_board + far_port, record.speeds.get(port, record.speed)
                    )


def _device(record: Record, name: str) -> tuple[str, str]:
    """What a list calls the switch, and what stands before the numbers of its ports."""
    board = board_of(record.description)
    return (board[0], f"{board[1]}/") if board else (name, "")
