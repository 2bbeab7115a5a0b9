"""Findings about cables, worded so that someone can walk to the rack with them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from heapq import nlargest
from statistics import median_high

from topoform.fabric.tree import Tree
from topoform.fabric.vote import Group, commonest
from topoform.model.cabling import Cable
from topoform.model.codes import Code
from topoform.model.finding import Finding, Severity, count
from topoform.model.hostlist import brief
from topoform.model.topology import SwitchPath

_NUMBER = re.compile(r"[0-9]+")
_CHOOSE = "if that switch is on a storage or management network, choose the compute adapters with `adapters`"


def find_faults(
    tree: Tree, cables: Mapping[str, Sequence[Cable]], paths: Mapping[str, SwitchPath]
) -> Iterator[Finding]:
    short = _short_of_cables(cables)
    for group in tree.tiers[0]:
        leaf = paths[group.members[0]][-1]
        yield from _dissenting(tree, group, cables, leaf)
        yield from _uneven(tree, group, cables, short)
    yield from _dark_rails(tree, cables, paths, short)
    for spine in set(tree.on_spines.values()):
        hosts = tuple(sorted(host for host, switch in tree.on_spines.items() if switch == spine))
        message = f"{brief(hosts)}: cabled to the spine {tree.switches[spine].name}, so given a leaf of their own"
        yield Finding(Code.HOST_ON_SPINE, message, hosts, "note")
    for stray in tree.strays:
        near, far = tree.switches[stray.switch].name, tree.switches[stray.far].name
        message = f"{near} port {stray.port} goes to {far}, away from most of its group's uplinks"
        yield Finding(Code.STRAY_UPLINK, message, hint="move the cable; the tree ignores it")


def _dissenting(tree: Tree, group: Group, cables: Mapping[str, Sequence[Cable]], leaf: str) -> Iterator[Finding]:
    own = set(group.switches)
    for host in group.members:
        for cable in cables[host]:
            if cable.switch in own or host in tree.on_spines:
                continue
            where = f"{host} {cable.adapter} is on {tree.switches[cable.switch].name} port {cable.port}"
            if cable.switch in tree.doubtful.get(host, ()):
                message = f"{where}, which has as good a claim to it as its group {leaf}"
                yield Finding(Code.DOUBTFUL_GROUP, message, (host,), hint=_CHOOSE)
            else:
                message = f"{where}, outside its group {leaf}"
                yield Finding(Code.STRAY_CABLE, message, (host,), hint=f"move the cable; {_CHOOSE}")


def _short_of_cables(cables: Mapping[str, Sequence[Cable]]) -> dict[str, int]:
    """For each host with fewer, the cables that a quarter of its kind have. A kind's names differ only in numbers."""
    if len(set(map(len, cables.values()))) == 1:
        return {}
    kinds: dict[str, list[str]] = defaultdict(list)
    for host in cables:
        kinds[_NUMBER.sub("", host)].append(host)
    short: dict[str, int] = {}
    for hosts in kinds.values():
        usual = nlargest(max(2, len(hosts) // 4), (len(cables[host]) for host in hosts))[-1]
        short |= {host: usual for host in hosts if len(cables[host]) < usual}
    return short


def _uneven(
    tree: Tree, group: Group, cables: Mapping[str, Sequence[Cable]], short: Mapping[str, int]
) -> Iterator[Finding]:
    """Findings about the leaves on which a group's hosts do not all have one cable."""
    on_leaf: dict[str, list[Cable]] = defaultdict(list)
    for host in group.members:
        for cable in cables[host]:
            on_leaf[cable.switch].append(cable)
    counts = {switch: Counter([cable.host for cable in on_leaf[switch]]) for switch in group.switches}
    uneven = [one for one, own in counts.items() if not len(own) == len(on_leaf[one]) == len(group.members)]
    if parts := _dividing(
        {switch: frozenset(counts[switch]) for switch in uneven}, set(group.members).difference(short)
    ):
        narrow, wide = (brief(tree.switches[one].name for one in some) for some in (parts, counts.keys() - parts))
        message = f"{narrow} would divide {brief(group.members)}, but {wide} makes them one group"
        yield Finding(Code.DOUBTFUL_GROUP, message, tuple(group.members), hint=_CHOOSE)
    for switch in (one for one in uneven if one not in parts):
        ranked = sorted((counts[switch][host] for host in group.members), reverse=True)
        # One neighbour's extra cable may be a stray, so what counts is what half of them have, or else two.
        half, some = ranked[(len(ranked) - 1) // 2], max([*ranked[1:2], min(ranked[0], 1)])
        for host in group.members:
            # With half of its kind's cables or fewer, it may be other hardware.
            if counts[switch][host] < (some if host in short and len(cables[host]) * 2 > short[host] else half):
                yield _missing_cable(tree.switches[switch].name, cables[host], on_leaf[switch], cables)


def _dividing(served: Mapping[str, frozenset[str]], healthy: set[str]) -> set[str]:
    """The leaves that split a group's hosts between them, as compute leaves do under two storage switches."""
    parts = {switch: hosts for switch, hosts in served.items() if len(hosts) > 1 and not hosts >= healthy}
    distinct = set(parts.values())
    union = frozenset().union(*distinct)
    return set(parts) if len(distinct) > 1 and sum(map(len, distinct)) == len(union) and union >= healthy else set()


def _missing_cable(
    switch: str, own: Sequence[Cable], peers: Sequence[Cable], cables: Mapping[str, Sequence[Cable]]
) -> Finding:
    host = own[0].host
    working = {cable.adapter for cable in own if cable.switch == peers[0].switch}
    names = {cable.adapter for cable in own}
    others = [cable for cable in peers if cable.adapter not in working and not cable.adapter.startswith("0x")]
    alike = [cable for cable in others if names & {c.adapter for c in cables[cable.host]}] or others
    adapter = commonest([c.adapter for c in alike if c.adapter not in names] or [c.adapter for c in alike])
    port = _likely_port(own, peers)
    message = f"{host} has no cable{f' from {adapter}' if adapter else ''} to {switch}{port}, as its neighbours do"
    return Finding(Code.MISSING_CABLE, message, (host,), hint="check the adapter, the cable and the adapter's name")


def _likely_port(own: Sequence[Cable], peers: Sequence[Cable]) -> str:
    """A dump does not list a dead port. Rails repeat a host's port on each leaf; failing that, we look for a gap."""
    used = {cable.port for cable in peers}
    port = commonest(cable.port for cable in own)
    if port not in used and all(cable.port == port for cable in own if cable.switch != peers[0].switch):
        return f" (probably port {port})"
    numbers = {int(port) for port in used if port.isascii() and port.isdigit() and len(port) < 4}
    gaps = sorted(set(range(min(numbers), max(numbers))) - numbers) if numbers else []
    return f" (probably port {' or '.join(map(str, gaps))})" if 0 < len(gaps) <= 3 else ""


def _dark_rails(
    tree: Tree, cables: Mapping[str, Sequence[Cable]], paths: Mapping[str, SwitchPath], short: Mapping[str, int]
) -> Iterator[Finding]:
    """When a leaf is off, its hosts agree with each other, and only the other groups show what they lack."""

    def adapters(group: Group) -> set[str]:
        return {cable.adapter for host in group.members for cable in cables[host]}

    sizes = Counter(len(group.switches) for group in tree.tiers[0])
    usual = max(sizes, key=lambda size: (sizes[size], size))
    full = median_high(len(cables[host]) for one in tree.tiers[0] if len(one.switches) == usual for host in one.members)
    for group in tree.tiers[0]:
        fewer = usual - len(group.switches)
        if fewer <= 0 or group.members[0] in tree.on_spines:
            continue
        # With far fewer leaves, it may be another kind of host.
        nearly_whole = fewer <= max(usual // 4, 1) and any(len(cables[host]) < full for host in group.members)
        if nearly_whole or short.keys() >= set(group.members):
            own = adapters(group)
            whole = (adapters(other) for other in tree.tiers[0] if len(other.switches) == usual)
            lacking = next((f", and no cable from {brief(names - own)}" for names in whole if own < names), "")
            leaves = f"{count(len(group.switches), 'leaf', 'leaves')} where most have {usual}"
            message = f"group {paths[group.members[0]][-1]} has {leaves}{lacking}: {brief(group.members)}"
            severity: Severity = "warning" if nearly_whole else "note"
            yield Finding(
                Code.MISSING_RAIL, message, tuple(group.members), severity, "check whether a rail's leaf is off"
            )
