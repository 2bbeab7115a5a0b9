"""Sources may spell a switch or domain differently. A node that only a later one places is named as its neighbours."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TypeVar

from msgspec.structs import replace

from topoform.model.codes import Code
from topoform.model.finding import Finding, about
from topoform.model.node import Node
from topoform.model.topology import SwitchPath

Views = dict[str, Node]
"""One machine, as each source sees it, in the order of the sources."""
_Name = TypeVar("_Name", str, SwitchPath)


def placer(views: Views) -> str:
    """The source whose path counts, or "" if none gives one."""
    return next((source for source, node in views.items() if node.path), "")


def respell(machines: Sequence[Views], sources: Sequence[str], settled: Collection[str]) -> Iterator[Finding]:
    """Changes the views of such nodes in place. The sources in `settled` keep their paths."""
    for source in sources[1:]:
        seen = [views for views in machines if source in views]
        changed = [*(() if source in settled else _respell_paths(seen, source)), *_respell_domains(seen, source)]
        yield from placed_by_neighbours(changed, source)


def placed_by_neighbours(machines: Iterable[Views], source: str) -> list[Finding]:
    names = {next(filter(None, (node.name for node in views.values())), views[source].id or "") for views in machines}
    message = f"only {source} gives the path or domain of {{}}; we spell it as for the neighbours"
    return about(Code.PLACED_BY_NEIGHBOURS, names, message, "note")


def _respell_paths(machines: Sequence[Views], source: str) -> Iterator[Views]:
    placed = [(next(n for n in views.values() if n.path), views) for views in machines if views[source].path]
    alone = [views for first, views in placed if first is views[source]]
    if not alone or len(alone) == len(placed):
        return
    both = {(views[source].path, first.path) for first, views in placed if first is not views[source]}
    known = _one_to_one(pair for paths in both for pair in _same_switches(*paths))
    deepest = max(len(first) for _, first in both)
    for views in alone:
        path = views[source].path
        depth = max((depth for depth in range(1, len(path) + 1) if path[:depth] in known), default=0)
        if depth and (new := (*known[path[:depth]], *path[depth:])[:deepest]) != path[:deepest]:
            views[source] = replace(views[source], path=new)
            yield views


def _same_switches(later: SwitchPath, first: SwitchPath) -> Iterator[tuple[SwitchPath, SwitchPath]]:
    """The prefixes of one node's two paths that mean the same switch. One source may have a tier more at either end."""
    offsets = (first.index(name) - depth for depth, name in enumerate(later) if name and name in first)
    if (offset := next(offsets, 0 if len(first) == len(later) else None)) is None:
        return
    for depth in range(max(1, 1 - offset), min(len(later), len(first) - offset) + 1):
        if later[depth - 1]:
            yield later[:depth], first[: depth + offset]


def _respell_domains(machines: Sequence[Views], source: str) -> Iterator[Views]:
    placed = [(next(n for n in views.values() if n.domain), views) for views in machines if views[source].domain]
    alone = [views for first, views in placed if first is views[source]]
    both = ((views[source], first) for first, views in placed if alone and first is not views[source])
    known = _one_to_one((later.domain or "", first.domain or "") for later, first in both)
    for views in alone:
        if (domain := views[source].domain or "") != known.get(domain, domain):
            views[source] = replace(views[source], domain=known[domain], sub_domain=None)
            yield views


def _one_to_one(pairs: Iterable[tuple[_Name, _Name]]) -> dict[_Name, _Name]:
    """The names that mean the same nodes in both sources. A wider group, or one that a node has moved to, does not."""
    distinct = set(pairs)
    left, right = Counter(mine for mine, _ in distinct), Counter(theirs for _, theirs in distinct)
    return {mine: theirs for mine, theirs in distinct if left[mine] == right[theirs] == 1}
