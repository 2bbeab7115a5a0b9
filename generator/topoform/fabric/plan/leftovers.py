"""Planned cables that are nowhere, and real ones that are in no plan.

Missing cables are put down to the widest cause first: a switch that is not there, then a host, then a rail.

A plan may cover only one pod, or only the cables between switches. So a real cable is unplanned only at a device for
which the plan has cables of that sort, to hosts or to switches. If the plan does not know its other device, that must
also be a lone newcomer, and no part of something that the plan leaves out.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence

from topoform.fabric.plan.job import Job, finding_about
from topoform.model.cabling import Link, place
from topoform.model.codes import Code
from topoform.model.finding import PortFault, count
from topoform.model.hostlist import brief

_Sort = tuple[str, bool]
"""A device, and whether the cables that are meant have a host."""


class Coverage:
    """How many cables of each sort the plan has. Links start at their hosts."""

    def __init__(self, plan: Iterable[Link], names: Mapping[str, str], hosts: Container[str]) -> None:
        self.cables: Counter[_Sort] = Counter()
        self.of_adapter: Counter[str] = Counter()
        for link in plan:
            device, peer = names.get(link.device, link.device), names.get(link.peer, link.peer)
            has_host = device in hosts or peer in hosts
            self.cables[device, has_host] += 1
            self.cables[peer, has_host] += 1
            if has_host:
                self.of_adapter[link.port if device in hosts else link.peer_port] += 1


def missing(links: Sequence[Link], real_devices: set[str], hosts: set[str], coverage: Coverage) -> Iterator[Job]:
    on_lacking: dict[str, list[Link]] = defaultdict(list)
    rest = []
    for link in links:
        lacking = [device for device in (link.peer, link.device) if device not in real_devices]
        for device in lacking:
            on_lacking[device].append(link)
        if not lacking:
            rest.append(link)
    for device, own in on_lacking.items():
        yield _missing_device(device, own, hosts)
    yield from _missing_cables(rest, hosts, coverage)


def _missing_device(device: str, links: Sequence[Link], hosts: set[str]) -> Job:
    others = {link.peer if link.device == device else link.device for link in links}
    cables = f"{count(len(links), 'cable')} to {brief(others)}"
    code = Code.MISSING_HOST if device in hosts else Code.MISSING_SWITCH
    message = f"{device} is planned, with {cables}, and is not in the fabric"
    return Job(
        "missing", finding_about(code, message, {device, *others & hosts}, hosts, [PortFault(device, "", "", cables)])
    )


def _missing_cables(links: Sequence[Link], hosts: set[str], coverage: Coverage) -> Iterator[Job]:
    of_adapter = Counter(link.port for link in links if link.device in hosts)
    on_leaf = Counter(link.peer for link in links if link.device in hosts)
    rails: dict[str, list[Link]] = defaultdict(list)
    for link in links:
        if link.device in hosts and of_adapter[link.port] == coverage.of_adapter[link.port] > 1:
            rails[f"from {link.port}"].append(link)
        elif link.device in hosts and on_leaf[link.peer] == coverage.cables[link.peer, True] > 1:
            rails[f"from hosts to {link.peer}"].append(link)
        else:
            near, far = (place(*end) for end in link.ends())
            code = Code.MISSING_CABLE if link.device in hosts else Code.MISSING_UPLINK
            fault = PortFault(link.device, link.port, expected=far)
            message = f"{near} has no cable, and one is planned to {far}"
            yield Job("missing", finding_about(code, message, (link.device, link.peer), hosts, [fault]))
    for which, own in rails.items():
        yield _missing_rail(which, own, hosts)


def _missing_rail(which: str, links: Sequence[Link], hosts: set[str]) -> Job:
    hosts_on: dict[str, list[str]] = defaultdict(list)
    for link in links:
        hosts_on[link.peer].append(link.device)
    ports = [PortFault(leaf, expected=f"{count(len(own), 'cable')} to {brief(own)}") for leaf, own in hosts_on.items()]
    devices = [link.device for link in links]
    message = f"all {len(links):,} planned cables {which} are missing: {brief(devices)}"
    return Job("missing", finding_about(Code.MISSING_RAIL, message, [*devices, *hosts_on], hosts, ports))


def unplanned(links: Sequence[Link], planned_devices: set[str], hosts: set[str], coverage: Coverage) -> Iterator[Job]:
    links = [link for link in links if link.device != link.peer or "/U" not in link.port]  # not inside a director
    beyond = set()
    foreign: Counter[_Sort] = Counter()
    for link in links:
        known = [device for device in (link.device, link.peer) if device in planned_devices]
        if not known:
            beyond |= {link.device, link.peer}
        elif len(known) == 1:
            foreign[known[0], link.device in hosts] += 1

    newcomers: dict[str, list[Link]] = defaultdict(list)
    for link in links:
        sorts = [(device, link.device in hosts) for device in (link.device, link.peer) if device in planned_devices]
        if len(sorts) == 2 and all(coverage.cables[sort] for sort in sorts):
            yield _unplanned([link], f"{' to '.join(place(*end) for end in link.ends())} is not in the plan", hosts)
        elif len(sorts) == 1 and foreign[sorts[0]] * 2 < coverage.cables[sorts[0]]:
            newcomers[link.peer if link.device in planned_devices else link.device].append(link)
    for device, own in newcomers.items():
        if device not in beyond:
            others = brief({link.peer if link.device == device else link.device for link in own})
            yield _unplanned(own, f"{device} is not in the plan, and has {count(len(own), 'cable')} to {others}", hosts)


def _unplanned(links: Sequence[Link], message: str, hosts: set[str]) -> Job:
    ports = [PortFault(link.device, link.port, found=place(link.peer, link.peer_port)) for link in links]
    devices = [device for link in links for device in (link.device, link.peer)]
    return Job("unplanned", finding_about(Code.UNPLANNED, message, devices, hosts, ports))
