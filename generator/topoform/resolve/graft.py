"""Hangs a node that one source places into the tree of another, by the name of a switch that both know."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from topoform.model.topology import SwitchPath
from topoform.resolve.spellings import Views, placer


def join_named_leaves(machines: Sequence[Views], sources: Sequence[str]) -> Iterator[tuple[str, str, Views]]:
    """A source that corrects a few hosts need only name their leaf: they take its whole path from the later source.

    Yields the two sources and the host, wherever the later one had it in another leaf. From then on, both have it in
    the named one.
    """
    placed: dict[str, list[Views]] = defaultdict(list)
    for views in machines:
        placed[placer(views)].append(views)
    for index, later in enumerate(sources):
        sizes = Counter([views[later].path for views in placed[later]])
        for source in sources[:index] if sizes else ():
            for views, path in _corrections(placed[source], source, later, sizes):
                views[source] = replace(views[source], path=path)
                if later in views and views[later].path not in ((), path):
                    views[later] = replace(views[later], path=path)
                    yield source, later, views


def _corrections(
    machines: Sequence[Views], source: str, later: str, sizes: Counter[SwitchPath]
) -> list[tuple[Views, SwitchPath]]:
    """The hosts that `source` puts in a leaf of `later`, each with that leaf's path. `sizes` are of those leaves.

    The later source must place most of the leaf, or else it is the one to follow. It must also know the host or fit
    the path that is given, since another network may have a leaf of the same name.
    """
    leaves = _by_name(sizes)
    own_sizes = Counter([views[source].path for views in machines])
    found = []
    agreeing = 0
    for views in machines:
        given = views[source].path
        paths = leaves.get(given[-1], [])
        fitting = [path for path in paths if _fits(given, path)] or (paths if later in views else [])
        if len(fitting) == 1 and own_sizes[given] <= sizes[fitting[0]]:
            found.append((views, fitting[0]))
        agreeing += later in views and views[later].path[-1:] == given[-1:]
    if agreeing * 2 > len(machines):  # it corrects nothing, but describes the same network with tiers of its own
        return [(views, path) for views, path in found if views[source].path == path]
    return found


def graft(machines: Sequence[Views], host: str, source: str) -> Iterator[Views]:
    """Hangs each node that only `source` places under its nearest switch in `host`'s tree. Yields those changed."""
    paths = {views[host].path for views in machines if host in views}
    switches = _by_name({path[:depth] for path in paths for depth in range(1, len(path) + 1)})
    for views in machines:
        if placer(views) != source:
            continue
        path = views[source].path
        depth = max((depth for depth, name in enumerate(path) if len(switches.get(name, ())) == 1), default=None)
        if depth is None:
            continue
        above = switches[path[depth]][0]
        grafted = above if above in paths else (*above, *path[depth + 1 :])
        if grafted != path:
            views[source] = replace(views[source], path=grafted)
            yield views


def _by_name(paths: Iterable[SwitchPath]) -> dict[str, list[SwitchPath]]:
    found: dict[str, list[SwitchPath]] = defaultdict(list)
    for path in paths:
        if path[-1]:
            found[path[-1]].append(path)
    return found


def _fits(given: SwitchPath, path: SwitchPath) -> bool:
    remaining = iter(path)
    return all(name in remaining for name in given if name)
