"""Names the groups of a tree. A group keeps its earlier name, matched by its hosts."""

from collections import Counter
from collections.abc import Mapping

from topoform.model.topology import Path
from topoform.snapshot.tree import Tree

_Tier = dict[str, list[str]]  # the hosts of each group, by the name that its switches suggest


def name_paths(tree: Tree, previous: Mapping[str, Path]) -> dict[str, Path]:
    """The path of every host in the tree. `previous` has the earlier paths, those of hosts now off included."""
    tiers = _hosts_by_tier(tree)
    _restore_idle_tiers(tiers, previous)
    kept = [_inherit(tier, height, previous) for height, tier in enumerate(tiers)]
    taken = {name for names in kept for name in names.values()}
    paths: dict[str, Path] = {}
    for tier, names in zip(tiers, kept, strict=True):
        for suggested in sorted(tier):
            name = names.get(suggested) or _unused(suggested, taken)
            taken.add(name)
            for host in tier[suggested]:
                paths[host] = (name, *paths.get(host, ()))
    return paths


def _hosts_by_tier(tree: Tree) -> list[_Tier]:
    tiers: list[_Tier] = []
    below: dict[str, str] = {}
    for groups in tree.tiers:
        tier: _Tier = {}
        names = {}
        for group in groups:
            own = [tree.switches[switch].name for switch in group.switches]
            name = names[group.id] = _unused(
                min(own) if own else f"{min(map(below.__getitem__, group.members))}-up", tier
            )
            tier[name] = (
                [host for member in group.members for host in tiers[-1][below[member]]] if tiers else group.members
            )
        tiers.append(tier)
        below = names
    return tiers


def _restore_idle_tiers(tiers: list[_Tier], previous: Mapping[str, Path]) -> None:
    """Puts back each tier that joins nothing today only because the hosts that it joined are off."""
    present = {previous[host] for hosts in tiers[0].values() for host in hosts if host in previous}
    for height in range(1, max(map(len, present), default=0)):
        lower = {path[-height] for path in present if len(path) > height}
        upper = {path[-height - 1] for path in present if len(path) > height}
        if len(lower) == len(upper) and height <= len(tiers) < max(map(len, present)):
            tiers.insert(height, {f"{name}-up": hosts for name, hosts in tiers[height - 1].items()})


def _inherit(tier: _Tier, height: int, previous: Mapping[str, Path]) -> dict[str, str]:
    shared = Counter(
        (suggested, previous[host][-height - 1])
        for suggested, hosts in tier.items()
        for host in hosts
        if len(previous.get(host, ())) > height
    )
    names: dict[str, str] = {}
    taken: set[str] = set()
    for suggested, earlier in sorted(shared, key=lambda pair: (-shared[pair], pair[0] != pair[1], pair)):
        if suggested not in names and earlier not in taken:
            names[suggested] = earlier
            taken.add(earlier)
    return names


def _unused(name: str, taken: Mapping[str, object] | set[str]) -> str:
    while name in taken:
        name += "-b"
    return name
