"""Remembers the groups that have vanished, since slurmctld dies if a saved node names one that its file lacks."""

from collections.abc import Collection, Sequence

from topoform.model.names import domain_name, switch_name
from topoform.model.node import Node
from topoform.model.topology import Path, Vanished


def remember(
    earlier: Sequence[Vanished], old: Sequence[Node], new: Sequence[Node], block_tiers: Collection[int]
) -> list[Vanished]:
    """`block_tiers` are the tiers whose switches serve as Slurm blocks, and so must be remembered too."""
    present = _groups(new, block_tiers)
    known = {_identity(group): group for group in earlier} | _groups(old, block_tiers)
    switches = {name for path in {node.path for node in new} for name in path}
    return sorted(
        group
        for key, group in known.items()
        if key not in present and not (group.kind in ("root", "switch") and group.name in switches)
    )


def spellings(group: Vanished) -> set[str]:
    """The names by which `--forget` knows a group: the source's and the rendered one, and those of its domain."""
    names = {group.name, switch_name(group.name), domain_name(group.name)}
    if group.domain:
        names |= {group.domain, domain_name(group.domain), domain_name(f"{group.domain}.{group.name}")}
    return names


def _identity(group: Vanished) -> tuple[str, str, str]:
    return group.kind, group.domain, group.name


def _groups(nodes: Sequence[Node], block_tiers: Collection[int]) -> dict[tuple[str, str, str], Vanished]:
    places: dict[tuple[Path, str | None, str | None], str] = {
        (n.path, n.domain, n.sub_domain): n.name for n in reversed(nodes)
    }
    found = []
    for (path, domain, sub_domain), node in places.items():
        if path and path[0]:
            found.append(Vanished("root", path[0]))
        found += [
            Vanished("switch", path[-1 - tier], path[: -1 - tier], node=node)
            for tier in block_tiers
            if tier < len(path)
        ]
        if domain:
            found.append(Vanished("domain", domain, path, node=node))
        if domain and sub_domain:
            found.append(Vanished("sub-domain", sub_domain, path, domain, node))
    return {_identity(group): group for group in sorted(found, reverse=True) if group.name}
