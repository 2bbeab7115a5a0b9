"""Names the groups of a tree. A group keeps its earlier name, matched by its hosts."""

from collections import Counter
from collections.abc import Mapping

from topoform.fabric.tree import Tree
from topoform.model.topology import SwitchPath

_Tier = dict[str, list[str]]  # the hosts of each group, by the name that its switches suggest


def name_paths(tree: Tree, previous: Mapping[str, SwitchPath]) -> dict[str, SwitchPath]:
    """The path of every host in the tree. `previous` has the earlier paths, those of hosts now off included."""
    tiers = _hosts_by_tier(tree)
    _restore_idle_tiers(tiers, previous)
    kept = [*_inherit(tiers[:1], previous, leaves=True), *_inherit(tiers, previous, leaves=False)[1:]]
    taken = {name for names in kept for name in names.values()}
    paths: dict[str, SwitchPath] = {}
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


def _restore_idle_tiers(tiers: list[_Tier], previous: Mapping[str, SwitchPath]) -> None:
    """Puts back each tier that joins nothing today only because the hosts that it joined are off."""
    present = {previous[host] for hosts in tiers[0].values() for host in hosts if host in previous}
    everyone = set(previous.values())

    def joins(paths: set[SwitchPath], height: int) -> bool:
        deep = [path for path in paths if len(path) > height]
        return len({path[-height] for path in deep}) > len({path[-height - 1] for path in deep})

    depth = max(map(len, present), default=0)
    for height in range(1, depth):
        if joins(everyone, height) and not joins(present, height) and height <= len(tiers) < depth:
            tiers.insert(height, {f"{name}-up": hosts for name, hosts in tiers[height - 1].items()})


def _inherit(tiers: list[_Tier], previous: Mapping[str, SwitchPath], leaves: bool) -> list[dict[str, str]]:
    """Earlier names of leaves, or of upper switches. Those may have changed tier, when one was added between."""
    shared: Counter[tuple[int, str, int, str]] = Counter()  # the height and name of a group, and of an earlier one
    for height, tier in list(enumerate(tiers))[0 if leaves else 1 :]:
        for suggested, hosts in tier.items():
            for path, number in Counter(previous[host] for host in hosts if host in previous).items():
                for old_height in range(1) if leaves else range(1, len(path)):
                    shared[height, suggested, old_height, path[-1 - old_height]] += number

    def rank(pair: tuple[int, str, int, str]) -> tuple[int, bool, bool, object]:
        height, suggested, old_height, earlier = pair
        return -shared[pair], suggested != earlier, height != old_height, pair

    names: list[dict[str, str]] = [{} for _ in tiers]
    taken: set[str] = set()
    for height, suggested, _, earlier in sorted(shared, key=rank):
        if suggested not in names[height] and earlier not in taken:
            names[height][suggested] = earlier
            taken.add(earlier)
    return names


def _unused(name: str, taken: Mapping[str, object] | set[str]) -> str:
    while name in taken:
        name += "-b"
    return name
