"""Joins the nodes of several sources: on instance id, then on host name, then on address."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

from topoform.model.codes import Code
from topoform.model.finding import Finding, count
from topoform.model.hostlist import brief
from topoform.model.majority import commonest
from topoform.model.names import host_key
from topoform.model.node import Node
from topoform.resolve.spellings import Views, respell
from topoform.snapshot.file import Snapshot

_KEYS: tuple[Callable[[Node], str | None], ...] = (
    lambda node: node.id,
    lambda node: node.name,
    lambda node: host_key(node.name or node.id or ""),  # some platforms name a Node after its instance id
    lambda node: node.address,
)


def join(snapshots: Mapping[str, Snapshot]) -> tuple[Sequence[Node], list[Finding]]:
    if len(snapshots) == 1:
        return next(iter(snapshots.values())).nodes, []
    machines = match(snapshots)
    rosters = [name for name, snapshot in snapshots.items() if snapshot.provider == "slurm"]
    fabrics = {name for name, snapshot in snapshots.items() if snapshot.cabled}
    for views in machines if len(fabrics) > 1 else ():
        if any(views[name].path and not views[name].absent for name in fabrics.intersection(views)):
            for name in [name for name, node in views.items() if node.absent]:  # it is not off: it has moved
                del views[name]
    findings = [*_disagreements(machines), *respell(machines, list(snapshots), fabrics)]
    return [_merge(views, rosters) for views in machines], findings


def match(snapshots: Mapping[str, Snapshot]) -> list[Views]:
    machines: list[Views] = [{source: node} for source, snapshot in snapshots.items() for node in snapshot.nodes]
    for key in _KEYS:
        machines = _unite(machines, key)
    return [{source: views[source] for source in snapshots if source in views} for views in machines]


def _unite(machines: list[Views], key: Callable[[Node], str | None]) -> list[Views]:
    sharing: dict[str, list[Views]] = defaultdict(list)
    for views in machines:
        for value in set(map(key, views.values())):
            if value:
                sharing[value].append(views)
    for value in sorted(value for value, group in sharing.items() if len(group) > 1):
        group = [views for views in sharing[value] if views]
        # A value that one source gives to two machines identifies neither, and addresses get reused.
        ambiguous = sum(map(len, group)) > len(set().union(*group))
        reused = key is _KEYS[-1] and len({node.id for views in group for node in views.values()} - {None}) > 1
        for other in group[1:] if not ambiguous and not reused else ():
            group[0].update(other)
            other.clear()
    return [views for views in machines if views]


def _merge(views: Views, rosters: Sequence[str]) -> Node:
    nodes = list(views.values())
    if len(nodes) == 1:
        return nodes[0]
    facts = {
        name: next(filter(None, (getattr(node, name) for node in nodes)), getattr(nodes[0], name))
        for name in Node.__struct_fields__
    }
    # Slurm's own spelling is the only one that Slurm matches.
    facts["name"] = next((views[source].name for source in rosters if source in views), facts["name"])
    facts["sub_domain"] = next((n.sub_domain for n in nodes if n.sub_domain and n.domain == facts["domain"]), None)
    facts["gpus"] = next((node.gpus for node in nodes if node.gpus is not None), None)
    if sum(bool(node.labels) for node in nodes) > 1:
        facts["labels"] = dict(
            sorted({k: v for node in reversed(nodes) for k, v in (node.labels or {}).items()}.items())
        )
    return Node(**facts)


def _disagreements(machines: Sequence[Views]) -> Iterator[Finding]:
    sources = sorted({tuple(views) for views in machines if len(views) > 1})
    pairs = {(first, later) for names in sources for index, first in enumerate(names) for later in names[index + 1 :]}
    for first, later in sorted(pairs):
        both = [(views[first], views[later]) for views in machines if first in views and later in views]
        differing = {
            "instance id": [(a, b) for a, b in both if a.id and b.id and a.id != b.id],
            "GPU count": [(a, b) for a, b in both if a.gpus and b.gpus and a.gpus != b.gpus],
            "leaf": _regrouped(both, _leaf),
            "NVLink domain": _regrouped(both, lambda node, _: node.domain or ""),
        }
        for fact, nodes in differing.items():
            if names := tuple(sorted(a.name or b.name or a.id or "" for a, b in nodes)):
                message = f"{first} and {later} disagree on the {fact} of {count(len(names), 'node')}: {brief(names)}"
                yield Finding(
                    Code.DISAGREEMENT, message, names, hint=f"{first} wins, as it is listed first; refresh both"
                )


def _leaf(node: Node, other: Node) -> str:
    """A source may go on below the other's leaf, as GKE does to the host."""
    finer = other.path and other.path[-1] and other.path[-1] in node.path[:-1] and other.path[-1] != node.path[-1]
    return "/".join(node.path[: node.path.index(other.path[-1]) + 1] if finer else node.path)


def _regrouped(both: Sequence[tuple[Node, Node]], group: Callable[[Node, Node], str]) -> list[tuple[Node, Node]]:
    """Sources may spell a group differently, so a node disagrees only if it parts from most of its group."""
    known = [(one, other, (a, b)) for a, b in both if (one := group(a, b)) and (other := group(b, a))]
    forward: dict[str, list[str]] = defaultdict(list)
    backward: dict[str, list[str]] = defaultdict(list)
    for one, other, _ in known:
        forward[one].append(other)
        backward[other].append(one)
    usual = {one: one if one in others else commonest(others) for one, others in forward.items()}
    usual_back = {other: commonest(ones) for other, ones in backward.items()}
    return [pair for one, other, pair in known if one != other and (usual[one] != other or usual_back[other] != one)]
