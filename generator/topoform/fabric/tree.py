"""Reduces cabling to a tree, by majority at every tier."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from statistics import median_high

from topoform.fabric.vote import Group, Uplinks, commonest, connected, vote
from topoform.model.cabling import Cable, Cabling, Switch
from topoform.model.topology import SwitchPath

_MAX_DISSENT = 0.25  # of a tier's uplinks; beyond it the cabling has no pods, only uneven uplinks


@dataclass(frozen=True)
class StrayUplink:
    switch: str
    port: str
    far: str


@dataclass
class Tree:
    """`tiers[0]` groups hosts, and each later tier groups the ids of the tier before."""

    switches: dict[str, Switch]
    tiers: list[list[Group]] = field(default_factory=list)
    doubtful: dict[str, list[str]] = field(default_factory=dict)
    on_spines: dict[str, str] = field(default_factory=dict)
    """The hosts that have no leaf, and the spine of each."""
    strays: list[StrayUplink] = field(default_factory=list)


def build_tree(cabling: Cabling, cables: Mapping[str, Sequence[Cable]], previous: Mapping[str, SwitchPath]) -> Tree:
    """`cables` are those of the hosts that shape the tree, and `previous` their paths in the last snapshot."""
    tree = Tree(dict(cabling.switches))
    leaves = vote(_host_uplinks(tree, cables), {host: path[-1] for host, path in previous.items()}, by_cables=False)
    tree.tiers.append(leaves.groups)
    tree.doubtful = leaves.doubtful
    earlier = _parents_before(leaves.groups, previous)
    seen = {switch for group in leaves.groups for switch in group.switches}
    top = leaves.groups
    while len(top) > 1 and (uplinks := _uplinks(tree, top, seen)):
        upper = _upper_tier(tree, top, uplinks, {member: path[-1] for member, path in earlier.items()})
        seen.update(switch for group in upper for switch in group.switches)
        if len(upper) < len(top):
            tree.tiers.append(upper)
            earlier = _parents_before(upper, earlier)
            top = upper
        else:  # a tier that joins nothing is dropped, and we look on from its switches
            top = [Group(group.members[0], group.switches, []) for group in upper]
    _join_connected(tree, keep_apart=len({path[0] for path in previous.values()}) > 1)
    return tree


def _host_uplinks(tree: Tree, cables: Mapping[str, Sequence[Cable]]) -> Uplinks:
    uplinks: dict[str, dict[str, int]] = {}
    for host, own in cables.items():
        counts = uplinks[host] = {}
        for cable in own:
            counts[cable.switch] = counts.get(cable.switch, 0) + 1
    spines = _spines(tree.switches, Counter(switch for counts in uplinks.values() for switch in counts))
    for host, counts in uplinks.items() if spines else ():
        on_leaves = {switch: number for switch, number in counts.items() if switch not in spines}
        uplinks[host] = on_leaves or {_stand_in_leaf(tree, spine): number for spine, number in counts.items()}
        if not on_leaves:
            tree.on_spines[host] = min(counts)
    return uplinks


def _spines(switches: Mapping[str, Switch], hosts: Mapping[str, int]) -> set[str]:
    """The spines among the switches with hosts: those one hop from more hosts than their neighbours are."""
    near = {switch: (hosts.keys() & switches[switch].links.values()) - {switch} for switch in hosts}
    reach = {switch: sum(hosts[other] for other in others) for switch, others in near.items()}

    def is_spine(switch: str) -> bool:
        neighbours = len(set(switches[switch].links.values()))
        outreaches = sum(reach[switch] > reach[other] for other in near[switch]) * 2 > len(near[switch])
        return outreaches and (hosts[switch] * 2 < neighbours or len(near[switch]) * 2 >= neighbours)

    return {switch for switch, others in near.items() if len(others) > 1 and is_spine(switch)}


def _stand_in_leaf(tree: Tree, spine: str) -> str:
    leaf = f"{spine}/hosts"
    tree.switches[leaf] = Switch(f"{tree.switches[spine].name}-hosts", {"": spine})
    return leaf


def _parents_before(groups: Sequence[Group], paths: Mapping[str, SwitchPath]) -> dict[str, SwitchPath]:
    """For each group, the path above it that most of its members had."""
    found = {}
    for group in groups:
        counts = Counter(paths[member][:-1] for member in group.members if len(paths.get(member, ())) > 1)
        if counts:
            found[group.id] = min(counts, key=lambda path: (-counts[path], path))
    return found


def _uplinks(tree: Tree, groups: Sequence[Group], seen: set[str]) -> Uplinks:
    unseen = tree.switches.keys() - seen
    found: dict[str, Counter[str]] = {}
    for group in groups:
        counts = Counter(chain.from_iterable(tree.switches[switch].links.values() for switch in group.switches))
        for far in counts.keys() - unseen:
            del counts[far]
        found[group.id] = counts
    once = {far for far, groups in Counter(chain.from_iterable(found.values())).items() if groups == 1}
    for group in groups:
        own = set(group.switches)
        for far in once.intersection(found[group.id]):
            # A switch that leads only back here is no parent: it is a leaf whose hosts are off or not selected.
            if own.issuperset(tree.switches[far].links.values()):
                del found[group.id][far]
    return {member: counts for member, counts in found.items() if counts}


def _upper_tier(tree: Tree, lower: Sequence[Group], uplinks: Uplinks, earlier: Mapping[str, str]) -> list[Group]:
    groups = vote(uplinks, earlier, by_cables=True).groups
    if lower is tree.tiers[0] and (cores := _cores_with_hosts(lower, groups, uplinks, earlier)):
        tree.on_spines |= {host: core.id for core in cores for host in core.members}
        uplinks = {member: counts for member, counts in uplinks.items() if member not in {core.id for core in cores}}
        groups = vote(uplinks, earlier, by_cables=True).groups
    strays = list(_strays(tree, lower, groups, uplinks))
    if len(strays) > max(2, _MAX_DISSENT * sum(sum(counts.values()) for counts in uplinks.values())):
        groups = _by_connectivity(uplinks)
    else:
        tree.strays += strays
    alone = [Group(f"{group.id}/up", [], [group.id]) for group in lower if group.id not in uplinks]
    return groups + alone


def _cores_with_hosts(
    leaves: Sequence[Group], upper: Sequence[Group], uplinks: Uplinks, earlier: Mapping[str, str]
) -> list[Group]:
    """A lone switch with few hosts, cabled evenly to several pods, is no leaf of any of them."""
    usual = median_high(len(leaf.members) for leaf in leaves)
    pod = {switch: group.id for group in upper for switch in group.switches}
    siblings = Counter(earlier.values())

    def is_core(leaf: Group) -> bool:
        votes: Counter[str | None] = Counter()
        for switch, number in uplinks.get(leaf.id, {}).items():
            votes[pod.get(switch)] += number
        return len(votes) > 1 and max(votes.values()) * 2 <= votes.total() and siblings[earlier.get(leaf.id, "")] < 2

    return [leaf for leaf in leaves if len(leaf.switches) == 1 and len(leaf.members) * 2 < usual and is_core(leaf)]


def _strays(tree: Tree, lower: Sequence[Group], upper: Sequence[Group], uplinks: Uplinks) -> Iterator[StrayUplink]:
    by_id = {group.id: group for group in lower}
    for parent in upper:
        for member in parent.members:
            if foreign := uplinks[member].keys() - set(parent.switches):
                for switch in by_id[member].switches:
                    links = tree.switches[switch].links
                    yield from (StrayUplink(switch, port, far) for port, far in links.items() if far in foreign)


def _by_connectivity(uplinks: Uplinks) -> list[Group]:
    switches = {switch for counts in uplinks.values() for switch in counts}
    part = connected(switches, ((min(counts), switch) for counts in uplinks.values() for switch in counts))
    groups = {first: Group(first, [], []) for first in sorted(set(part.values()))}
    for switch in sorted(switches):
        groups[part[switch]].switches.append(switch)
    for member in sorted(uplinks):
        groups[part[min(uplinks[member])]].members.append(member)
    return list(groups.values())


def _join_connected(tree: Tree, keep_apart: bool) -> None:
    """Gives one root to tops that reach each other sideways, since no Slurm job spans two roots.

    With `keep_apart`, a stray uplink does not count: one wrong cable must not merge two fabrics.
    """
    if len(tree.tiers[-1]) < 2:
        return
    cut = {frozenset((stray.switch, stray.far)) for stray in tree.strays} if keep_apart else set()
    part = connected(tree.switches, _links(tree.switches, cut))
    where = {group.id: part[group.switches[0]] for group in tree.tiers[0]}
    for tier in tree.tiers[1:]:
        where = {group.id: commonest(where[member] for member in group.members) or "" for group in tier}
    parts: dict[str, list[Group]] = defaultdict(list)
    for top in tree.tiers[-1]:
        parts[where[top.id]].append(top)
    for tops in parts.values():
        # What hangs off the one real root, as a management leaf does, goes under it and adds no tier.
        if len(tree.tiers) > 1 and len(real := [top for top in tops if top.switches]) == 1:
            real[0].members = [member for top in tops for member in top.members]
            tops[:] = real
    tree.tiers[-1] = [top for tops in parts.values() for top in tops]
    if len(parts) < len(tree.tiers[-1]):
        tree.tiers.append([Group(f"{tops[0].id}/up", [], [top.id for top in tops]) for tops in parts.values()])


def _links(switches: Mapping[str, Switch], cut: Collection[frozenset[str]]) -> Iterator[tuple[str, str]]:
    for near, switch in switches.items():
        for far in set(switch.links.values()):
            if far in switches and not (cut and frozenset((near, far)) in cut):
                yield near, far
