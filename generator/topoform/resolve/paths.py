"""Gives every placed node every tier, and every switch a name that is unique and that all consumers accept."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from topoform.model.names import hashed, is_switch_name, switch_name
from topoform.model.topology import SwitchPath


def blank_tiers(paths: Collection[SwitchPath]) -> set[int]:
    """The depths at which no node has a switch."""
    named = {depth for path in paths for depth, name in enumerate(path) if name}
    return set(range(max(map(len, paths), default=0))) - named


def fill_upper_tiers(paths: Collection[SwitchPath]) -> dict[SwitchPath, SwitchPath]:
    """Fills the blanks above a known switch: from other nodes of that switch, or else with a parent of its own."""
    whole: dict[tuple[int, str], set[SwitchPath]] = defaultdict(set)
    for path in paths if any("" in path for path in paths) else ():
        for depth, name in enumerate(path):
            if all(path[: depth + 1]):
                whole[depth, name].add(path[:depth])
    return {path: _fill(path, whole) for path in paths}


def _fill(path: SwitchPath, whole: Mapping[tuple[int, str], set[SwitchPath]]) -> SwitchPath:
    if "" not in path or not any(path):
        return path if any(path) else ()
    last = max(depth for depth, name in enumerate(path) if name)
    fitting = [
        above
        for above in whole.get((last, path[last]), ())
        if all(mine in ("", theirs) for mine, theirs in zip(path, above, strict=False))
    ]
    if len(fitting) == 1:
        return (*fitting[0], *path[last:])
    names = list(path)
    for depth in reversed(range(last)):
        names[depth] = names[depth] or f"{names[depth + 1]}-up"
    return tuple(names)


def extend(path: SwitchPath, tiers: int, node: str) -> SwitchPath:
    """`path` at its full depth. Below an unknown tier the switches are `node`'s own; below a known leaf, shared."""
    known = path[: path.index("")] if "" in path else path
    stem = f"{node}-own" if "" in path else f"{known[-1]}-t"
    return (*known, *(f"{stem}{tier}" for tier in reversed(range(tiers - len(known)))))[:tiers]


def name_switches(
    paths: Iterable[SwitchPath], hosts: Collection[str], keepers: Collection[SwitchPath]
) -> dict[SwitchPath, SwitchPath]:
    """The final form of each path and of each of its prefixes.

    A name that several switches claim is qualified by its parent's. So is one that a host has, which Kueue would
    confuse with it. Of a name that `keepers` has at some depth, only that path may claim it there.
    """
    prefixes = sorted({path[:depth] for path in paths for depth in range(1, len(path) + 1)}, key=lambda p: (len(p), p))
    claims: dict[str, list[SwitchPath]] = defaultdict(list)
    keeper_of = {(len(path), path[-1]): path for path in keepers}
    for prefix in prefixes:
        rivals = claims[switch_name(prefix[-1])]
        if keeper_of.get((len(prefix), prefix[-1]), prefix) == prefix:
            rivals.append(prefix)
    names = {keeper: name for name, rivals in claims.items() if name not in hosts and (keeper := _keeper(name, rivals))}
    taken = set(claims)
    final: dict[SwitchPath, SwitchPath] = {(): ()}
    for prefix in prefixes:
        above = final[prefix[:-1]]
        name = names.get(prefix) or f"{above[-1] if above else 'sw'}.{prefix[-1]}"
        if prefix not in names and (name in taken or name in hosts or not is_switch_name(name)):
            name = hashed(prefix[-1], "\0".join(prefix))
        taken.add(name)
        final[prefix] = (*above, name)
    return final


def _keeper(name: str, rivals: list[SwitchPath]) -> SwitchPath | None:
    """The one switch with the best claim: it is spelled so in its source, and is nearest the root."""
    if len(rivals) < 2:
        return rivals[0] if rivals else None
    ranks = [(rival[-1] != name, len(rival)) for rival in rivals]
    return rivals[ranks.index(min(ranks))] if ranks.count(min(ranks)) == 1 else None
