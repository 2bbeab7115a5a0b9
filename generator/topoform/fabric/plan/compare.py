"""Compares a plan with the cables that are there."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from topoform.fabric.plan.job import Job, finding_about
from topoform.fabric.plan.leftovers import Coverage, missing, unplanned
from topoform.fabric.plan.matching import Matching, from_hosts, match
from topoform.fabric.plan.moves import find_moves, miswired
from topoform.model.cabling import CableList, End, Link, place
from topoform.model.codes import Code
from topoform.model.finding import Finding, PortFault, count
from topoform.model.hostlist import brief
from topoform.model.names import host_key
from topoform.providers.common.cable_list.hosts import ADAPTER, port_style
from topoform.providers.common.cable_list.tidy import devices_of

_MAX_SLOW_APART = 8  # more cables than this at one speed have one cause


@dataclass
class Comparison:
    plan: CableList
    hosts: set[str]
    matching: Matching
    jobs: list[Job]
    as_planned: int
    not_covered: int = 0
    """The real cables of which the plan says nothing."""

    @cached_property
    def coverage(self) -> Coverage:
        return Coverage(self.plan.links, self.matching.names, self.hosts)

    @property
    def racks(self) -> Mapping[str, tuple[str, str]]:
        return {self.matching.names.get(device, device): where for device, where in self.plan.racks.items()}


def compare(plan: CableList, real: list[Link], node_names: Sequence[str]) -> Comparison:
    """`plan` has each cable once. Real cables start at their hosts, and `node_names` tells which those are."""
    keys = set(map(host_key, node_names))
    hosts = {device for device in {link.device for link in real} if host_key(device) in keys}
    left = match(plan.links, real, hosts)
    found = Comparison(plan, hosts, left, [], as_planned=len(plan.links) - len(left.planned))
    found.jobs += [*_stand_ins(left, hosts), *_slow(left.slow, hosts), *_split(left.split)]
    if not left.planned and not left.real:
        return found

    hosts |= _lacking_hosts(left, plan, keys, real, hosts)
    moves, planned, extra = find_moves(from_hosts(left.planned, hosts), from_hosts(left.real, hosts))
    found.jobs += miswired(moves, hosts)
    if planned or extra:
        found.jobs += missing(planned, left.real_devices, hosts, found.coverage)
        found.jobs += (not_planned := list(unplanned(extra, left.planned_devices, hosts, found.coverage)))
        found.not_covered = len(extra) - sum(len(job.finding.ports) for job in not_planned)
    return found


def _lacking_hosts(left: Matching, plan: CableList, keys: set[str], real: Sequence[Link], hosts: set[str]) -> set[str]:
    """Of the planned devices that are not there: those called hosts, and those whose ports are named as hosts' are."""
    found = {device for device, _ in left.unnamed.values()}
    lacking = (devices_of(left.planned) - left.real_devices) - plan.switches
    if not lacking:
        return found
    of_hosts = {link.port for link in real if link.device in hosts}
    styles = set(map(port_style, of_hosts)) - set(map(port_style, {link.peer_port for link in real})) - {"0"}
    ends: list[End] = [end for link in left.planned for end in link.ends() if end[0] in lacking]
    switches = {device for device, port in ends if port_style(port) not in styles and not ADAPTER.fullmatch(port)}
    return found | {name for name in lacking if name not in switches or name in plan.hosts or host_key(name) in keys}


def _stand_ins(left: Matching, hosts: set[str]) -> Iterator[Job]:
    for planned, real in left.stand_ins.items():
        message = f"{real} has the cables that are planned for {planned}, which is not in the fabric: rename one"
        fault = PortFault(real, found=real, expected=planned)
        yield Job("miswired", finding_about(Code.MISWIRED, message, [real], hosts, [fault]))


def _split(switches: set[str]) -> Iterator[Job]:
    if switches:
        message = (
            f"the plan has split ports, such as 1/3/1/2, on {brief(switches)}, and their numbers are not known: "
            "the cables there are checked for their switch, but not for their port or speed"
        )
        hint = "write these switches' ports as the numbers that ibnetdiscover shows"
        finding = Finding(Code.IGNORED_CABLE, message, severity="note", hint=hint, switches=tuple(sorted(switches)))
        yield Job("ignored-cable", finding)


def _slow(links: Sequence[tuple[Link, str]], hosts: set[str]) -> Iterator[Job]:
    at_speeds: dict[tuple[str, str], list[Link]] = defaultdict(list)
    planned_speed = {frozenset(link.ends()): planned for link, planned in links}
    for link in from_hosts([link for link, _ in links], hosts):
        at_speeds[link.speed, planned_speed[frozenset(link.ends())]].append(link)
    for (speed, planned), alike in at_speeds.items():
        for own in [alike] if len(alike) > _MAX_SLOW_APART else [[link] for link in alike]:
            ports = []
            for link in own:
                far = place(link.peer, link.peer_port)
                ports.append(PortFault(link.device, link.port, f"{far} at {speed}", f"{far} at {planned}"))
            ends = " to ".join(place(*end) for end in own[0].ends())
            subject = f"the link from {ends} runs" if len(own) == 1 else f"{count(len(own), 'link')} run"
            message = f"{subject} at {speed}, where {planned} is planned"
            yield Job("slow-link", finding_about(Code.SLOW_LINK, message, devices_of(own), hosts, ports))
