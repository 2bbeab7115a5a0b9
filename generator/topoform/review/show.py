"""The tree with its capacity, where a node sits, and where two nodes meet."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

from rich.text import Text
from rich.tree import Tree

from topoform.formats.validation import suggest
from topoform.model.errors import Problems
from topoform.model.finding import count
from topoform.model.hostlist import brief
from topoform.model.node import Node
from topoform.model.selection import Patterns
from topoform.model.topology import SwitchPath, Topology
from topoform.outputs.offers import Area
from topoform.outputs.plan import Plan
from topoform.resolve.join import match
from topoform.review.diff import place
from topoform.snapshot.file import Snapshot

_MAX_LINES = 300
_MAX_PAIRED = 4  # nodes; for more, only their common switch is given


def tree(plan: Plan) -> Tree:
    topology = plan.topology
    depth = topology.depth_with_at_most(_MAX_LINES)
    under: dict[SwitchPath, list[Node]] = defaultdict(list)
    for path, nodes in topology.leaves.items():
        for length in range(1, depth + 1):
            under[path[:length]] += nodes
    warned = plan.warned_nodes()
    areas = {area.name: {node.name for node in area.nodes} for area in plan.offers(Area)}
    branches: dict[SwitchPath, Tree] = {(): Tree(Text(f"{plan.name}: {topology.description}", "bold"))}
    for path, nodes in under.items():
        branches[path] = branches[path[:-1]].add(_line(path[-1], nodes, areas, warned, last=len(path) == depth))
    rest: dict[str, list[Node]] = defaultdict(list)
    for node in topology.nodes:
        if not node.path:
            rest[f"NVLink {node.domain}" if node.domain and not topology.tiers else "(unplaced)"].append(node)
    for name in sorted(rest):
        branches[()].add(_line(name, rest[name], areas, warned, last=True))
    return branches[()]


def _line(name: str, nodes: Sequence[Node], areas: Mapping[str, set[str]], warned: set[str], last: bool) -> Text:
    gpus = sum(node.gpus or 0 for node in nodes)
    line = Text.assemble((name, "bold"), f"  {count(len(nodes), 'node')}", f", {count(gpus, 'GPU')}" if gpus else "")
    if not last:
        return line
    line.append(f"  {brief((node.name for node in nodes), 60)}", "dim")
    if domains := {node.domain for node in nodes if node.domain and node.path}:
        line.append(f"  NVLink {brief(domains, 50)}", "cyan")
    names = {node.name for node in nodes}
    if sets := [name for name, members in areas.items() if not names.isdisjoint(members)]:
        line.append(f"  serves {', '.join(sets)}", "blue")
    if flagged := sum(node.name in warned for node in nodes):
        line.append(f"  ! {count(flagged, 'node')} with a warning", "yellow")
    return line


def describe_nodes(plan: Plan, snapshots: Mapping[str, Snapshot], wanted: Sequence[str]) -> Iterator[str]:
    nodes = _find(plan.topology, wanted)
    views = {name: seen for seen in match(snapshots) for node in seen.values() for name in (node.name, node.id) if name}
    for node in nodes:
        yield f"{node.name}: {place(node)}{', absent' if node.absent else ''}"
        for source, seen in views[node.name].items():
            facts = {
                "name": seen.name,
                "id": seen.id,
                "path": "/".join(seen.path),
                "NVLink domain": seen.domain,
                "GPUs": seen.gpus,
            }
            yield f"  {source} says: {', '.join(f'{fact} {value}' for fact, value in facts.items() if value)}"
        yield from (
            f"  {finding.severity}: {finding.message}" for finding in plan.findings if node.name in finding.nodes
        )
    for group in combinations(nodes, 2) if len(nodes) <= _MAX_PAIRED else [nodes]:
        names = " and ".join(node.name for node in group) if len(group) == 2 else f"all {len(group)}"
        yield f"{names} {_meeting(group, plan.topology.tiers)}"


def _find(topology: Topology, wanted: Sequence[str]) -> list[Node]:
    found: dict[str, Node] = {}
    problems = Problems()
    for pattern in wanted:
        matches = Patterns([pattern]).matches
        nodes = [
            node
            for node in topology.nodes
            if any(map(matches, filter(None, (node.name, node.kubernetes_name, node.id))))
        ]
        if not nodes:
            problems.add(
                f"no selected node is called {pattern}", suggest(pattern, (node.name for node in topology.nodes))
            )
        found |= {node.name: node for node in nodes}
    problems.check()
    return list(found.values())


def _meeting(nodes: Sequence[Node], tiers: int) -> str:
    first = nodes[0]
    nvlink = (
        f"share the NVLink domain {first.domain}, and "
        if first.domain and all(n.domain == first.domain for n in nodes)
        else ""
    )
    if not all(node.path for node in nodes):
        return f"{nvlink}have no known switch in common, as not all are placed"
    depth = sum(all(node.path[index] == name for node in nodes) for index, name in enumerate(first.path))
    return nvlink + (
        f"meet at {first.path[depth - 1]} (tier-{tiers - depth})"
        if depth
        else "never meet: they are under different roots"
    )
