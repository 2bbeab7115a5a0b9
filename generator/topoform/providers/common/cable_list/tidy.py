"""Gives each device of a list one name and each cable one entry, and finds the ports that have two cables."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from topoform.model.cabling import CableList, End, Link, place
from topoform.model.codes import Code
from topoform.model.finding import Finding, PortFault, count
from topoform.model.names import natural_key
from topoform.providers.common.spellings import respellings

_MAX_PORTS_NAMED = 6


def tidy(listed: CableList) -> tuple[CableList, list[Finding]]:
    ports_of = _ports_of(listed.links)
    if renamed := respellings(ports_of.keys() | listed.hosts | listed.switches):
        listed = _respelled(listed, renamed)
        ports_of = _ports_of(listed.links)
    if all(len(set(ports)) == len(ports) for ports in ports_of.values()):
        return listed, []
    links = _each_cable_once(listed.links)
    return CableList(links, listed.hosts, listed.switches, listed.racks), list(_ports_used_twice(links))


def devices_of(links: Sequence[Link]) -> set[str]:
    return {link.device for link in links} | {link.peer for link in links}


def _respelled(listed: CableList, renamed: Mapping[str, str]) -> CableList:
    def spelled(name: str) -> str:
        return renamed.get(name, name)

    return CableList(
        [
            Link(spelled(link.device), link.port, spelled(link.peer), link.peer_port, link.speed)
            for link in listed.links
        ],
        set(map(spelled, listed.hosts)),
        set(map(spelled, listed.switches)),
        {spelled(device): place for device, place in listed.racks.items()},
    )


def _ports_of(links: Sequence[Link]) -> dict[str, list[str]]:
    ports_of: dict[str, list[str]] = defaultdict(list)  # several times quicker than one set of all ends
    for link in links:
        ports_of[link.device].append(link.port)
        ports_of[link.peer].append(link.peer_port)
    return ports_of


def _each_cable_once(links: Sequence[Link]) -> list[Link]:
    """Of two entries for a cable, one that gives the speed is kept."""
    by_ends: dict[frozenset[End], Link] = {}
    for link in links:
        ends = frozenset(link.ends())
        if ends not in by_ends or link.speed > by_ends[ends].speed:
            by_ends[ends] = link
    return list(by_ends.values())


def _ports_used_twice(links: Sequence[Link]) -> Iterator[Finding]:
    far_ends: dict[End, list[str]] = defaultdict(list)
    for link in links:
        near, far = link.ends()
        far_ends[near].append(place(*far))
        far_ends[far].append(place(*near))
    ports_of: dict[str, list[str]] = defaultdict(list)
    for (device, port), peers in far_ends.items():
        if port and len(peers) > 1:
            ports_of[device].append(port)
    for device, ports in ports_of.items():
        ports.sort(key=natural_key)
        faults = tuple(PortFault(device, port, " and ".join(sorted(far_ends[device, port]))) for port in ports)
        named = ", ".join(ports[:_MAX_PORTS_NAMED])
        more = f" and {len(ports) - _MAX_PORTS_NAMED:,} more" if len(ports) > _MAX_PORTS_NAMED else ""
        message = f"{device} has {count(len(ports), 'port')} listed twice, with different cables: {named}{more}"
        hint = "correct the list; two devices may have been given one name"
        yield Finding(Code.PORT_USED_TWICE, message, hint=hint, switches=(device,), ports=faults)
