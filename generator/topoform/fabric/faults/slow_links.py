"""Links that run at a lower rate, or on fewer lanes, than links in the same role.

A role is one adapter of the hosts, or the uplinks of one level. A link should have the speed that half of its role has
in the fabric or, if that is higher, on its own switch. Two things are slower by design. A speed that several switches
have throughout is an older generation. And half the lanes are a split cable, if the next port has them too, if the host
has them on every adapter, or if no host of its kind is faster.

Where all the links of a host or a switch are slow, it is the device that gets the finding.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from topoform.fabric.faults.survey import Survey, kind_of
from topoform.model.cabling import place
from topoform.model.codes import Code
from topoform.model.finding import Finding, PortFault, Severity
from topoform.model.hostlist import brief
from topoform.model.speed import gigabits, is_half_of

_LAST_NUMBER = re.compile(r"(.*?)([0-9]{1,4})")
_HINT = "reseat or replace the cable; ibportstate or ethtool shows what both ends support"


class _Link(NamedTuple):
    """Seen from `port` of `switch`. At the far end is a host's `adapter` or, if that is None, an upper switch."""

    switch: str
    port: str
    far: str
    adapter: str | None
    speed: str


class _Slow(NamedTuple):
    link: _Link
    usual: str
    severity: Severity


def slow_links(survey: Survey) -> Iterator[Finding]:
    switches = survey.tree.switches.values()
    if len({switch.speed for switch in switches} - {""}) < 2 and not any(switch.speeds for switch in switches):
        return
    host_roles = _host_roles(survey)
    slow = [found for role in host_roles for found in _slow_in_role(role)]
    links = [link for role in host_roles for link in role]
    yield from _findings(_without_split_hosts(slow, links), links)
    for role in _uplink_roles(survey):
        yield from _findings(list(_slow_in_role(role)), role)


def _host_roles(survey: Survey) -> list[list[_Link]]:
    roles: dict[str, list[_Link]] = defaultdict(list)
    for host, cables in survey.cables.items():
        for cable in cables:
            switch = survey.tree.switches[cable.switch]
            if gigabits(speed := switch.speed_of(cable.port)):
                role = "" if survey.adapter_counts[cable.adapter] == 1 else cable.adapter
                roles[role].append(_Link(switch.name, cable.port, host, cable.adapter, speed))
    return list(roles.values())


def _uplink_roles(survey: Survey) -> Iterator[list[_Link]]:
    for level in survey.levels:
        links = []
        for switch in map(survey.tree.switches.__getitem__, level.switches):
            for port, far in switch.links.items():
                if far in level.above and gigabits(speed := switch.speed_of(port)):
                    links.append(_Link(switch.name, port, survey.switch_name(far), None, speed))
        yield links


def _slow_in_role(links: Sequence[_Link]) -> Iterator[_Slow]:
    if len({link.speed for link in links}) < 2:
        return
    on_switch: dict[str, list[_Link]] = defaultdict(list)
    for link in links:
        on_switch[link.switch].append(link)
    throughout = Counter(own[0].speed for own in on_switch.values() if len(own) > 1 and _have_one_speed(own))
    in_fabric = _usual_speed(links)
    for own in on_switch.values():
        usual = _usual_speed(own)
        if throughout[usual] < 2:
            usual = max(usual, in_fabric, key=gigabits)
        for link in own:
            if gigabits(link.speed) < gigabits(usual) and not (is_half_of(link.speed, usual) and _has_twin(link, own)):
                yield _Slow(link, usual, "warning")


def _have_one_speed(links: Sequence[_Link]) -> bool:
    return len({link.speed for link in links}) == 1


def _usual_speed(links: Sequence[_Link]) -> str:
    return sorted((link.speed for link in links), key=lambda speed: (gigabits(speed), speed))[len(links) // 2]


def _has_twin(link: _Link, on_switch: Sequence[_Link]) -> bool:
    """Whether the port before or after it has the same speed, as the other half of a split cable does."""
    if not (numbered := _LAST_NUMBER.fullmatch(link.port)):
        return False
    neighbours = {f"{numbered[1]}{int(numbered[2]) + step}" for step in (-1, 1)}
    return any(other.port in neighbours and other.speed == link.speed for other in on_switch)


def _without_split_hosts(slow: Sequence[_Slow], links: Sequence[_Link]) -> list[_Slow]:
    """A host that is as fast as any of its kind may be older hardware, so it gets only a note."""
    if not slow:
        return []
    speeds_of: dict[str, list[str]] = defaultdict(list)
    for link in links:
        speeds_of[link.far].append(link.speed)
    fastest: dict[str, float] = defaultdict(float)
    for host, speeds in speeds_of.items():
        fastest[kind_of(host)] = max(fastest[kind_of(host)], *map(gigabits, speeds))
    kept = []
    for found in slow:
        host, speed = found.link.far, found.link.speed
        is_like_its_kind = gigabits(speed) == fastest[kind_of(host)]
        is_so_throughout = len(speeds_of[host]) > 1 and set(speeds_of[host]) == {speed}
        if not (is_half_of(speed, found.usual) and (is_like_its_kind or is_so_throughout)):
            kept.append(found._replace(severity="note") if is_like_its_kind else found)
    return kept


def _findings(slow: list[_Slow], links: Sequence[_Link]) -> Iterator[Finding]:
    for end in ("switch", "far") if slow else ():
        totals = Counter(getattr(link, end) for link in links)
        at_device: dict[str, list[_Slow]] = defaultdict(list)
        for found in slow:
            at_device[getattr(found.link, end)].append(found)
        slow = []
        for device, own in at_device.items():
            if len(own) == totals[device] > 1:
                yield _finding(own, f"all {len(own)} {_what(own[0].link, end)} of {device} run")
            else:
                slow += own
    for found in slow:
        fault = _fault(found)
        far = place(found.link.switch, found.link.port) if found.link.adapter is not None else found.link.far
        yield _finding([found], f"the link from {place(fault.device, fault.port)} to {far} runs")


def _what(link: _Link, end: str) -> str:
    if link.adapter is None:
        return "uplinks" if end == "switch" else "downlinks"
    return "host links" if end == "switch" else "links"


def _fault(found: _Slow) -> PortFault:
    link = found.link
    end = (link.switch, link.port) if link.adapter is None else (link.far, link.adapter)
    far = link.far if link.adapter is None else place(link.switch, link.port)
    return PortFault(*end, f"{far} at {link.speed}", f"{far} at {found.usual}")


def _finding(slow: Sequence[_Slow], subject: str) -> Finding:
    links = [found.link for found in slow]
    speeds = " or ".join(sorted({link.speed for link in links}))
    usual = max(sorted(found.usual for found in slow), key=gigabits)
    hosts = tuple(sorted({link.far for link in links if link.adapter is not None}))
    message = f"{subject} at {speeds}, where others run at {usual}"
    return Finding(
        Code.SLOW_LINK,
        f"{message}: {brief(hosts)}" if len(hosts) > 1 else message,
        hosts,
        max(found.severity for found in slow),  # a warning, if any is
        _HINT,
        switches=tuple(sorted({link.switch for link in links} | {link.far for link in links}.difference(hosts))),
        ports=tuple(sorted(map(_fault, slow), key=lambda fault: (fault.device, fault.port))),
    )
