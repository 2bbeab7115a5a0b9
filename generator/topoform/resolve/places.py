"""Rewrites each node's path and domain into their final form."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from topoform.model.codes import Code
from topoform.model.errors import bad_input
from topoform.model.finding import Finding, about, count
from topoform.model.names import domain_name, switch_name
from topoform.model.node import Node
from topoform.model.topology import MAX_TIERS, Place, SwitchPath, Vanished, group_by_place
from topoform.resolve.paths import blank_tiers, extend, fill_upper_tiers, name_switches


@dataclass(frozen=True)
class Places:
    nodes: list[Node]
    by_place: dict[Place, list[Node]]
    tiers: int
    fillers: frozenset[str]
    vanished: list[Vanished]
    findings: list[Finding]
    given_names: dict[str, str]


def settle_places(
    nodes: list[Node], pinned: int | None, vanished: Sequence[Vanished], keepers: Sequence[SwitchPath] = ()
) -> Places:
    """Works on each distinct path once, since a large cluster has far fewer of those than nodes."""
    places = group_by_place(nodes)
    given = {path for path, _, _ in places if path}
    blank = blank_tiers(given)
    trimmed = {path: tuple(name for depth, name in enumerate(path) if depth not in blank) for path in given}
    filled = fill_upper_tiers(set(trimmed.values()))
    known = {path: filled[trimmed[path]] for path in given if filled[trimmed[path]]}
    tiers = (pinned or max(map(len, known.values()))) if known else 0
    if tiers > MAX_TIERS:
        raise bad_input(f"a path has {tiers} tiers, and the limit is {MAX_TIERS}", "set `tiers`", key=("sources",))
    shared = {path: extend(whole, tiers, "") for path, whole in known.items() if "" not in whole[:tiers]}
    lone = (
        [node for node in nodes if node.path in known and node.path not in shared] if len(shared) < len(known) else []
    )
    own = {node.name: extend(known[node.path], tiers, node.name) for node in lone}
    final = name_switches([*shared.values(), *own.values()], {node.name for node in nodes}, keepers)
    findings = list(_findings(nodes, known, final, tiers, own))
    changed = {path: new for path in given if (new := final[shared.get(path, ())]) != path}
    if changed:
        nodes = [
            replace(n, path=final[own[n.name]] if n.name in own else changed[n.path]) if n.path in changed else n
            for n in nodes
        ]
    named = _name_domains(nodes, {place[1:] for place in places})
    if changed or named is not nodes:
        places = group_by_place(named)
    fillers = frozenset(name for path, whole in shared.items() for name in final[whole][len(known[path]) :])
    gone = [_name_vanished(group, final) for group in vanished]
    given_names = {path[-1]: raw[-1] for raw, path in final.items() if raw[-1:] != path[-1:]}
    return Places(named, places, tiers, fillers, gone, findings, given_names)


def _name_domains(nodes: list[Node], given: set[tuple[str | None, str | None]]) -> list[Node]:
    final = {
        (domain, sub): (domain_name(domain), _sub_domain(domain, sub)) if domain else (None, None)
        for domain, sub in given
    }
    if all(old == new for old, new in final.items()):
        return nodes
    return [
        replace(node, domain=(names := final[node.domain, node.sub_domain])[0], sub_domain=names[1]) for node in nodes
    ]


def _sub_domain(domain: str, name: str | None) -> str | None:
    """Always under its domain's name, since racks are often numbered within a domain."""
    return domain_name(name if name.startswith(f"{domain}.") else f"{domain}.{name}") if name else None


def _name_vanished(group: Vanished, final: dict[SwitchPath, SwitchPath]) -> Vanished:
    if group.topology:
        return group
    depth = max(depth for depth in range(len(group.path) + 1) if group.path[:depth] in final)
    path = (*final[group.path[:depth]], *map(switch_name, filter(None, group.path[depth:])))
    return replace(group, name=(domain_name if group.kind == "domain" else switch_name)(group.name), path=path)


def _findings(
    nodes: list[Node],
    known: dict[SwitchPath, SwitchPath],
    final: dict[SwitchPath, SwitchPath],
    tiers: int,
    own: dict[str, SwitchPath],
) -> Iterator[Finding]:
    def having(paths: set[SwitchPath]) -> list[str]:
        return [node.name for node in nodes if node.path in paths and node.name not in own] if paths else []

    yield from about(Code.UNKNOWN_LEAF, own, "no source names the leaf of {}, so each has its own")
    cut = having({path for path, whole in known.items() if len(whole) > tiers})
    yield from about(
        Code.PATH_CUT, cut, f"`tiers` is {tiers}, which cuts the leaf end off the path of {{}}", hint="raise `tiers`"
    )
    short = having({path for path, whole in known.items() if len(whole) < tiers})
    yield from about(Code.PATH_EXTENDED, short, f"extended to {tiers} tiers the path of {{}}", "note")
    guessed = having(
        {
            path
            for path, whole in known.items()
            if whole[: whole.index("") if "" in whole else None] != tuple(filter(None, path))
        }
    )
    yield from about(Code.UNKNOWN_PARENT, guessed, "guessed at the upper switches of {}")
    if renamed := sorted({(raw[-1], name[-1]) for raw, name in final.items() if raw and raw[-1] != name[-1]}):
        examples = ", ".join(f"{raw!r} is {name}" for raw, name in renamed[:2])
        message = (
            f"renamed {count(len(renamed), 'switch', 'switches')} so that each name is valid and unique: "
            f"{examples}{', …' if len(renamed) > 2 else ''}"
        )
        yield Finding(Code.SWITCH_RENAMED, message, severity="note")
