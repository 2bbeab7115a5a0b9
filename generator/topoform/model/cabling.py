"""What is plugged into what, before it is reduced to a tree.

A source first has a plain list of `Link`s, with no notion of up or down. Once we know which devices are hosts, the list
becomes a `Cabling`, from which the tree is built.
"""

import re
from collections.abc import Mapping, Sequence

from msgspec import Struct

UNNAMED_ADAPTER = re.compile(r"H-[0-9a-f]{16}")
"""What a list calls the device at the end of a cable, if only the adapter's GUID is known."""

End = tuple[str, str]
"""A device and its port."""


def place(device: str, port: str) -> str:
    """How findings and the worklist name the end of a cable."""
    return f"{device} port {port}" if port[:1].isdigit() and port[:2] != "0x" else f"{device} {port}".rstrip()


class Link(Struct, frozen=True, gc=False):
    """One cable, in either direction. A host's port is its adapter. What is not known is "".

    `speed` is as `model.speed` spells it. A director is one device, whose ports name the board: `L07/U2/11`.
    """

    device: str
    port: str
    peer: str
    peer_port: str
    speed: str = ""

    def ends(self) -> tuple[End, End]:
        return (self.device, self.port), (self.peer, self.peer_port)

    def reversed(self) -> "Link":
        return Link(self.peer, self.peer_port, self.device, self.port, self.speed)


class CableList(Struct):
    """Cables, and whatever else their source says of the devices. A cable may be listed from both ends."""

    links: list[Link] = []
    hosts: set[str] = set()
    switches: set[str] = set()
    racks: dict[str, tuple[str, str]] = {}
    """The rack of a device, and its height there."""


class Cable(Struct, frozen=True, gc=False):
    """A host's adapter, and the switch port at the other end. By the adapter's `guid`, we know a renamed host."""

    host: str
    adapter: str
    switch: str
    port: str
    guid: str = ""


class Switch(Struct, frozen=True, gc=False):
    """`name` is what people call it, and is unique in its cabling. `links` maps a port to the far switch's id.

    Its ports, to hosts and to switches, run at `speed`, but for those in `speeds`. A director's board has a `chassis`.
    """

    name: str
    links: Mapping[str, str]
    speed: str = ""
    speeds: Mapping[str, str] = {}
    chassis: str = ""

    def speed_of(self, port: str) -> str:
        return self.speeds.get(port, self.speed)


class Cabling(Struct, frozen=True):
    """Switches by a lasting id (a GUID), and host cables. A link between switches is listed at both ends."""

    switches: Mapping[str, Switch]
    cables: Sequence[Cable]
    unnamed: Sequence[Cable] = ()
    """Those of adapters with no host name. They only load their leaves."""
