"""Reads the REST API's listings of interfaces, cables and devices. A record's keys tell which it is of."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from topoform.model.errors import Problem, bad_input
from topoform.providers.base import Reply
from topoform.providers.common.instances import UniqueRecords
from topoform.providers.common.records import Format
from topoform.providers.dcim.site import INTERFACE, Run, Site, Termination, device_name

FORMAT = Format(
    "a listing of interfaces, cables or devices", "save the replies of /api/dcim/interfaces/ and /api/dcim/devices/"
)
_KEYS_OF = {
    "interface": ("connected_endpoints", "connected_endpoint"),
    "cable": ("a_terminations", "termination_a_type"),
    "device": ("device_type",),
}


class Named(Struct):
    """A nested object. At too small a depth, Nautobot gives only its id."""

    id: int | str = ""
    name: str | None = None
    slug: str | None = None


class Port(Named):
    device: Named | None = None


class Interface(Port):
    mgmt_only: bool = False
    speed: int | None = None
    cable: Any = None
    connected_endpoints: list[Port] | None = None
    connected_endpoints_type: str | None = None
    connected_endpoints_reachable: bool | None = None
    # Nautobot, and NetBox before 3.3
    connected_endpoint: Port | None = None
    connected_endpoint_type: str | None = None
    connected_endpoint_reachable: bool | None = None


class CableEnd(Struct):
    object_type: str
    object: Port | None = None


class Status(Struct):
    value: str | bool | None = None
    label: str | None = None
    name: str | None = None


class Cable(Struct):
    status: Status | None = None
    a_terminations: list[CableEnd] = []
    b_terminations: list[CableEnd] = []
    # Nautobot, and NetBox before 3.3
    termination_a_type: str = ""
    termination_a: Port | None = None
    termination_b_type: str = ""
    termination_b: Port | None = None


class Device(Named):
    role: Named | None = None
    device_role: Named | None = None


class Page(Struct):
    results: list[dict[str, Any]]
    count: int = 0
    previous: str | None = None


def read_listings(replies: Sequence[Reply], site: Site) -> list[Problem]:
    """Adds to `site`, and returns the signs that a page is missing."""
    seen = {noun: UniqueRecords[None](noun) for noun in _KEYS_OF}
    promised: Counter[str] = Counter()
    files: dict[str, str] = {}
    sharing: dict[tuple[tuple[Termination, ...], bool], list[Termination]] = defaultdict(list)
    for document, file in FORMAT.documents(replies):
        page = FORMAT.read({"results": document} if isinstance(document, list) else document, Page, file)
        for index, record in enumerate(page.results):
            noun = _noun(record, file)
            seen[noun].add(str(record.get("id", len(seen[noun].records))), None, file)
            if index == 0:  # each listing's first page adds its count
                promised[noun] = max(promised[noun], page.count) if page.previous else promised[noun] + page.count
                files[noun] = file
            if noun == "device":
                _add_device(FORMAT.read(record, Device, file), site)
            elif noun == "cable":
                site.cables.append(_cable(FORMAT.read(record, Cable, file), file))
            else:
                interface = FORMAT.read(record, Interface, file)
                near = _add_interface(interface, site, file)
                if far := _far_ends(interface, file):
                    is_active = interface.connected_endpoints_reachable, interface.connected_endpoint_reachable
                    sharing[far, False not in is_active].append(near)
    # The interfaces that lead to the same far ends are one side of a breakout.
    site.paths += [Run(tuple(near), far, is_active) for (far, is_active), near in sharing.items()]
    hint = "save every page; if records changed meanwhile, ask again"
    return [
        Problem(f"the listing has {total:,} {noun}s, and {len(seen[noun].records):,} are here", hint, file=files[noun])
        for noun, total in promised.items()
        if len(seen[noun].records) < total
    ]


def _noun(record: dict[str, Any], file: str) -> str:
    for noun, keys in _KEYS_OF.items():
        if any(key in record for key in keys):
            return noun
    raise FORMAT.refusal("a record is of another kind, or was asked for with brief=true", file)


def _add_device(device: Device, site: Site) -> None:
    site.names[str(device.id)] = name = device_name(device.name)
    role = device.role or device.device_role or Named()
    site.roles.setdefault(name, set()).update(word.lower() for word in (role.name, role.slug) if word)


def _add_interface(interface: Interface, site: Site, file: str) -> Termination:
    near = _termination(interface, INTERFACE, file)
    if interface.mgmt_only:
        site.managing.add(near)
    elif interface.cable and not (interface.connected_endpoints or interface.connected_endpoint):
        site.dead_ends.add(near)
    if interface.speed:
        site.kilobits[near] = interface.speed
    return near


def _far_ends(interface: Interface, file: str) -> tuple[Termination, ...]:
    if (interface.connected_endpoints_type or interface.connected_endpoint_type) != INTERFACE:
        return ()
    ports = [interface.connected_endpoint, *(interface.connected_endpoints or ())]
    return tuple(sorted(_termination(port, INTERFACE, file) for port in ports if port))


def _cable(cable: Cable, file: str) -> Run:
    sides = (
        cable.a_terminations or [CableEnd(cable.termination_a_type, cable.termination_a)],
        cable.b_terminations or [CableEnd(cable.termination_b_type, cable.termination_b)],
    )
    near, far = (tuple(_termination(end.object, end.object_type, file) for end in side if end.object) for side in sides)
    status = cable.status or Status()
    return Run(near, far, str(status.name or status.label or status.value or "connected").lower() == "connected")


def _termination(port: Port, kind: str, file: str) -> Termination:
    if port.name is None and kind.startswith("dcim."):
        hint = "ask Nautobot with ?depth=1, for the devices too"
        raise bad_input("a cable's end has only an id, and no name", hint, file=file)
    device = port.device or Named()
    return Termination(device_name(device.name), (port.name or "").strip(), kind, str(device.id))
