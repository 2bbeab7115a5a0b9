"""Strikes out the cables that are as planned."""

from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from operator import attrgetter

from topoform.fabric.plan.spelling import device_spellings, respell, split_switches, stand_ins
from topoform.model.cabling import UNNAMED_ADAPTER, End, Link
from topoform.model.speed import gigabits
from topoform.providers.common.cable_list.hosts import port_style
from topoform.providers.common.cable_list.tidy import devices_of

_ENDS = attrgetter("device", "port", "peer", "peer_port")
_SLOWER = 0.75  # a plan may give the signalling rate, of which QDR carries four fifths


@dataclass
class Matching:
    """`planned` and `real` are what is left. Everything is in the fabric's spelling."""

    planned: list[Link]
    real: list[Link]
    planned_devices: set[str]
    real_devices: set[str]
    names: dict[str, str] = field(default_factory=dict)
    """The real name of each planned device that has another."""
    stand_ins: dict[str, str] = field(default_factory=dict)
    """Those of `names` that differ in more than spelling."""
    split: set[str] = field(default_factory=set)
    """The switches whose planned ports cannot be turned into their numbers."""
    slow: list[tuple[Link, str]] = field(default_factory=list)
    """Real cables, with the speed that was planned."""
    unnamed: dict[str, End] = field(default_factory=dict)
    """For each adapter with no name, what is planned at its port."""


def match(planned: list[Link], real: list[Link], hosts: Container[str]) -> Matching:
    left = Matching(planned, real, devices_of(planned), devices_of(real))
    _strike_equal(left)
    names = device_spellings(left.planned_devices, left.real_devices)
    while left.planned:  # a leaf that is found under another name may lead to a spine that has one too
        left.names |= names
        left.planned_devices = {names.get(device, device) for device in left.planned_devices}
        left.split |= split_switches(left.planned, left.real, names)
        left.planned = respell(left.planned, left.real, names, hosts, left.split)
        _strike_equal(left)
        lacking, foreign = left.planned_devices - left.real_devices, left.real_devices - left.planned_devices
        names = stand_ins(left.planned, left.real, lacking, foreign) if lacking and foreign else {}
        if not names:
            break
        left.stand_ins |= names
    _strike_with_unknown_ports(left, hosts)
    _strike_unnamed(left)
    return left


def _strike_equal(left: Matching) -> None:
    real_at: dict[str, dict[str, Link]] = defaultdict(dict)  # by first device and port; a pair as key is much slower
    # Those that share their first end with another are left to `_strike_with_unknown_ports`.
    crowded = [link for link in left.real if real_at[link.device].setdefault(link.port, link) is not link]
    unmatched = []
    for link in left.planned:
        found = real_at[link.device].get(link.port)
        if not (found and found.peer == link.peer and found.peer_port == link.peer_port):
            found = real_at[link.peer].get(link.peer_port)
            if not (found and found.peer == link.device and found.peer_port == link.port):
                unmatched.append(link)
                continue
        del real_at[found.device][found.port]
        if link.speed and found.speed != link.speed and 0 < gigabits(found.speed) < _SLOWER * gigabits(link.speed):
            left.slow.append((found, link.speed))
    left.planned = unmatched
    left.real = [*crowded, *(link for ports in real_at.values() for link in ports.values())]


def _strike_with_unknown_ports(left: Matching, hosts: Container[str]) -> None:
    """A source may not know a port, or may call a host's adapter HCA-1 where the plan has mlx5_0."""

    def agree(device: str, planned: str, real: str) -> bool:
        is_named_otherwise = device in hosts and port_style(planned) != port_style(real)
        has_no_number = device in left.split and not planned.isdigit()
        return planned == real or not planned or not real or is_named_otherwise or has_no_number

    between: dict[frozenset[str], list[Link]] = defaultdict(list)
    for link in left.real:
        between[frozenset((link.device, link.peer))].append(link)
    unmatched = []
    for link in left.planned:
        candidates = between[frozenset((link.device, link.peer))]
        for candidate in candidates:
            real = candidate if candidate.device == link.device else candidate.reversed()
            if agree(link.device, link.port, real.port) and agree(link.peer, link.peer_port, real.peer_port):
                candidates.remove(candidate)
                break
        else:
            unmatched.append(link)
    left.planned, left.real = unmatched, [link for links in between.values() for link in links]


def _strike_unnamed(left: Matching) -> None:
    """An adapter with no name is taken to be the one that is planned there. It has a finding already."""
    unnamed_at = {link.ends()[1]: link.device for link in left.real if UNNAMED_ADAPTER.fullmatch(link.device)}
    left.real = [link for link in left.real if not UNNAMED_ADAPTER.fullmatch(link.device)]
    unmatched = []
    for link in left.planned:
        near, far = link.ends()
        if far in unnamed_at or near in unnamed_at:
            host_end, switch_end = (near, far) if far in unnamed_at else (far, near)
            left.unnamed[unnamed_at.pop(switch_end)] = host_end
            left.real_devices.add(host_end[0])
        else:
            unmatched.append(link)
    left.planned = unmatched


def from_hosts(links: Sequence[Link], hosts: Container[str]) -> list[Link]:
    """Sorted, each from its host or else from its first end, so that no job depends on how a file lists them."""

    def is_backwards(link: Link) -> bool:
        near, far = link.ends()
        return (far[0] not in hosts, far) < (near[0] not in hosts, near)

    return sorted((link.reversed() if is_backwards(link) else link for link in links), key=_ENDS)
