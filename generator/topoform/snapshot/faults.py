"""Findings about cables, worded so that someone can walk to the rack with them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from topoform.model.cabling import Cable
from topoform.model.finding import Finding, count
from topoform.model.hostlist import brief
from topoform.model.topology import Path
from topoform.snapshot.tree import Tree
from topoform.snapshot.vote import Group, commonest

_CHOOSE = "if that switch is on a storage or management network, choose the compute adapters with `adapters`"


def find_faults(tree: Tree, cables: Mapping[str, Sequence[Cable]], paths: Mapping[str, Path]) -> Iterator[Finding]:
    for group in tree.tiers[0]:
        leaf = paths[group.members[0]][-1]
        yield from _dissenting(tree, group, cables, leaf)
        yield from _missing(tree, group, cables)
    yield from _dark_rails(tree, cables, paths)
    for spine in set(tree.on_spines.values()):
        hosts = tuple(sorted(host for host, switch in tree.on_spines.items() if switch == spine))
        message = f"{brief(hosts)}: cabled to the spine {tree.switches[spine].name}, so given a leaf of their own"
        yield Finding("host-on-spine", message, hosts, "note")
    for stray in tree.strays:
        near, far = tree.switches[stray.switch].name, tree.switches[stray.far].name
        message = f"{near} port {stray.port} goes to {far}, away from most of its group's uplinks"
        yield Finding("stray-uplink", message, hint="move the cable; the tree ignores it")


def _dissenting(tree: Tree, group: Group, cables: Mapping[str, Sequence[Cable]], leaf: str) -> Iterator[Finding]:
    own = set(group.switches)
    for host in group.members:
        for cable in cables[host]:
            if cable.switch in own or host in tree.on_spines:
                continue
            where = f"{host} {cable.adapter} is on {tree.switches[cable.switch].name} port {cable.port}"
            if cable.switch in tree.doubtful.get(host, ()):
                message = f"{where}, which has as good a claim to it as its group {leaf}"
                yield Finding("doubtful-group", message, (host,), hint=_CHOOSE)
            else:
                message = f"{where}, outside its group {leaf}"
                yield Finding("stray-cable", message, (host,), hint=f"move the cable; {_CHOOSE}")


def _missing(tree: Tree, group: Group, cables: Mapping[str, Sequence[Cable]]) -> Iterator[Finding]:
    """A host lacks a cable when it has fewer on a leaf than half of its group do."""
    on_leaf: dict[str, list[Cable]] = defaultdict(list)
    for host in group.members:
        for cable in cables[host]:
            on_leaf[cable.switch].append(cable)
    for switch in group.switches:
        counts = Counter([cable.host for cable in on_leaf[switch]])
        if len(counts) == len(on_leaf[switch]) == len(group.members):
            continue
        usual = sorted((counts[host] for host in group.members), reverse=True)[(len(group.members) - 1) // 2]
        for host in group.members:
            if counts[host] < usual:
                yield _missing_cable(tree.switches[switch].name, cables[host], on_leaf[switch], cables)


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
    return Finding("missing-cable", message, (host,), hint="check the adapter, the cable and the adapter's name")


def _likely_port(own: Sequence[Cable], peers: Sequence[Cable]) -> str:
    """A dump does not list a dead port. Rails repeat a host's port on each leaf; failing that, we look for a gap."""
    used = {cable.port for cable in peers}
    port = commonest(cable.port for cable in own)
    if port not in used and all(cable.port == port for cable in own if cable.switch != peers[0].switch):
        return f" (probably port {port})"
    numbers = {int(port) for port in used if port.isascii() and port.isdigit() and len(port) < 4}
    gaps = sorted(set(range(min(numbers), max(numbers))) - numbers) if numbers else []
    return f" (probably port {' or '.join(map(str, gaps))})" if 0 < len(gaps) <= 3 else ""


def _dark_rails(tree: Tree, cables: Mapping[str, Sequence[Cable]], paths: Mapping[str, Path]) -> Iterator[Finding]:
    """When a leaf is off, its hosts agree with each other, and only the other groups show what they lack."""

    def adapters(group: Group) -> set[str]:
        return {cable.adapter for host in group.members for cable in cables[host]}

    sizes = Counter(len(group.switches) for group in tree.tiers[0])
    usual = max(sizes, key=lambda size: (sizes[size], size))
    for group in tree.tiers[0]:
        # With far fewer leaves, it is another kind of host.
        if 0 < usual - len(group.switches) <= max(usual // 4, 1) and group.members[0] not in tree.on_spines:
            own = adapters(group)
            whole = (adapters(other) for other in tree.tiers[0] if len(other.switches) == usual)
            lacking = next((f", and no cable from {brief(names - own)}" for names in whole if own < names), "")
            leaves = f"{count(len(group.switches), 'leaf', 'leaves')} where most have {usual}"
            message = f"group {paths[group.members[0]][-1]} has {leaves}{lacking}: {brief(group.members)}"
            yield Finding("missing-rail", message, tuple(group.members), hint="check whether that rail's leaf is off")
