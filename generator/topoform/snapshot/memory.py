"""Remembers the roots and NVLink domains that have vanished from a source."""

from collections.abc import Sequence

from topoform.model.names import domain_name, switch_name
from topoform.model.node import Node
from topoform.model.topology import Vanished


def remember(earlier: Sequence[Vanished], old: Sequence[Node], new: Sequence[Node]) -> list[Vanished]:
    known = {(group.kind, group.name): group for group in earlier if not group.topology} | _groups(old)
    present = _groups(new).keys() | {("root", name) for path in {node.path for node in new} for name in path}
    return sorted([*(group for key, group in known.items() if key not in present), *(g for g in earlier if g.topology)])


def spellings(group: Vanished) -> set[str]:
    """The names by which `--forget` knows a group: the source's, the rendered one, and for a block its domain's."""
    return {group.name, switch_name(group.name), domain_name(group.name), group.domain or group.name}


def _groups(nodes: Sequence[Node]) -> dict[tuple[str, str], Vanished]:
    places = {(node.path, node.domain) for node in nodes}
    found = [Vanished("root", path[0]) for path, _ in places if path and path[0]]
    found += [Vanished("domain", domain, path) for path, domain in places if domain]
    return {(group.kind, group.name): group for group in sorted(found, reverse=True)}
