"""What is plugged into what, before it is reduced to a tree."""

from collections.abc import Mapping, Sequence

from msgspec import Struct


class Cable(Struct, frozen=True, gc=False):
    """A host's adapter, and the switch port at the other end."""

    host: str
    adapter: str
    switch: str
    port: str


class Switch(Struct, frozen=True, gc=False):
    """`name` is what people call it, and is unique in its cabling. `links` maps a port to the far switch's id."""

    name: str
    links: Mapping[str, str]


class Cabling(Struct, frozen=True):
    """Switches by a lasting id (a GUID), and host cables. A link between switches is listed at both ends."""

    switches: Mapping[str, Switch]
    cables: Sequence[Cable]
