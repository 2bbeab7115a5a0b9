"""What an inventory system says of a site, whichever file or route it came by."""

from dataclasses import dataclass, field
from typing import NamedTuple

from topoform.model.cabling import End

INTERFACE = "dcim.interface"
PANEL_PORTS = ("dcim.frontport", "dcim.rearport")


class Termination(NamedTuple):
    """A port that a cable ends in. The device's name or its id may be "", and so may `kind`."""

    device: str
    port: str
    kind: str = ""
    device_id: str = ""


@dataclass(frozen=True)
class Run:
    """A cable, or a whole path that the server has traced. A breakout has several terminations on one side."""

    near: tuple[Termination, ...]
    far: tuple[Termination, ...]
    is_connected: bool = True


@dataclass
class Site:
    cables: list[Run] = field(default_factory=list)
    paths: list[Run] = field(default_factory=list)
    roles: dict[str, set[str]] = field(default_factory=dict)
    """By the device's name: its role's name and slug, in lower case."""
    names: dict[str, str] = field(default_factory=dict)
    """Of the devices that are listed, by id."""
    kilobits: dict[Termination, int] = field(default_factory=dict)
    managing: set[Termination] = field(default_factory=set)
    """The interfaces that are only for management."""
    dead_ends: set[Termination] = field(default_factory=set)
    """Those whose cable reaches no other interface."""

    def end(self, termination: Termination) -> End:
        """Where it has only its device's id, the listing of devices gives the name."""
        return termination.device or self.names.get(termination.device_id, ""), termination.port

    def named(self, side: tuple[Termination, ...]) -> tuple[Termination, ...]:
        return tuple(termination._replace(device=self.end(termination)[0]) for termination in side)


def device_name(name: str | None) -> str:
    return "-".join((name or "").split())
