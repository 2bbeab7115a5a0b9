"""Remembers from earlier snapshots which groups of nodes vanished or came later, and which switch had a name first."""

from collections import defaultdict
from collections.abc import Sequence

from topoform.model.names import domain_name, switch_name
from topoform.model.node import Node
from topoform.model.topology import SwitchPath, Vanished, entry_arrival
from topoform.providers.platforms import GKE_HOST
from topoform.snapshot.file import Snapshot
from topoform.snapshot.settings import Scope


def remember(earlier: Sequence[Vanished], old: Sequence[Node], new: Sequence[Node]) -> list[Vanished]:
    known = {(group.kind, group.name): group for group in earlier if not group.topology} | _groups(old)
    present = _groups(new).keys() | {("root", name) for path in {node.path for node in new} for name in path}
    return sorted([*(group for key, group in known.items() if key not in present), *(g for g in earlier if g.topology)])


def shared_names(earlier: Sequence[SwitchPath], old: Sequence[Node], new: Sequence[Node]) -> list[SwitchPath]:
    """Return, for each name that switches of one tier have ever shared, the path of its first holder.

    If no switch had the name alone, the path is blank above the name.
    """
    known = {(len(path), path[-1]) for path in earlier}
    fresh = [key for key, rivals in _switches(new).items() if len(rivals) > 1 and key not in known]
    before = _switches(old) if fresh else {}
    found = list(earlier)
    for depth, name in fresh:
        holders = before.get((depth, name), set())
        found.append(min(holders) if len(holders) == 1 else (*[""] * (depth - 1), name))
    return sorted(found)


def arrivals(previous: Snapshot, new: Sequence[Node], scope: Scope) -> list[tuple[str, ...]]:
    """Return the switches and NVLink domains that the first snapshot lacked, in one row for each that added some.

    The row before has the serving entries that were added meanwhile, since only for those are these domains new.
    """
    present, entries = _group_names(new), set(map(entry_arrival, scope.serving_entries))
    known = _group_names([*previous.nodes, *(room.sample for room in previous.empty_rooms)])

    def stays(name: str) -> bool:
        if name.startswith(entry_arrival("")):
            return name in entries
        return name in present or scope.has_rooms  # an autoscaler may fill it again

    rows = [tuple(filter(stays, row)) for row in previous.arrivals]
    if later := present.difference(known, *rows):
        rows += [tuple(sorted(entries.difference(*rows))), tuple(sorted(later))]
    while rows and entries.issuperset(rows[-1]):  # no domain came after these
        rows.pop()
    return [row for row in rows if row]


def _group_names(nodes: Sequence[Node]) -> set[str]:
    """GKE's lowest level is one machine, which is no group and changes whenever a node is replaced."""
    places = {(node.path, node.domain) for node in nodes}
    hosts = {node.label(GKE_HOST) for node in nodes if node.labels}
    return {name for path, domain in places for name in (*path, domain) if name and name not in hosts}


def spellings(group: Vanished) -> set[str]:
    """Return the names by which `--forget` knows a group: the source's, the rendered one, and its domain's."""
    return {group.name, switch_name(group.name), domain_name(group.name), group.domain or group.name}


def _groups(nodes: Sequence[Node]) -> dict[tuple[str, str], Vanished]:
    places = {(node.path, node.domain) for node in nodes}
    found = [Vanished("root", path[0]) for path, _ in places if path and path[0]]
    found += [Vanished("domain", domain, path) for path, domain in places if domain]
    return {(group.kind, group.name): group for group in sorted(found, reverse=True)}


def _switches(nodes: Sequence[Node]) -> dict[tuple[int, str], set[SwitchPath]]:
    found: dict[tuple[int, str], set[SwitchPath]] = defaultdict(set)
    for path in {node.path for node in nodes}:
        for depth in range(1, (*path, "").index("") + 1):
            found[depth, path[depth - 1]].add(path[:depth])
    return found
