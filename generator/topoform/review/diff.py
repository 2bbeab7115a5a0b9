"""What the inventory now renders, against the output at a Git revision, as data."""

from collections.abc import Collection, Mapping, Sequence

from msgspec import Struct

from topoform.engines import topology_json
from topoform.engines.gitops.steps import FLEET
from topoform.engines.serving import SET_FILE
from topoform.inventory.cluster import Guard
from topoform.model.changes import NodeChanges, compare_nodes
from topoform.model.errors import Problems
from topoform.model.finding import Finding
from topoform.model.node import Node
from topoform.review.base import Base, read_base
from topoform.review.consumers import effects, restarted_sets
from topoform.review.risks import Risk, find_risks
from topoform.review.state import add_switches, read_state
from topoform.workspace.build import Build, build
from topoform.workspace.output import MANIFEST
from topoform.workspace.repository import Repository

_ORPHANED = {"All": "keep what was applied, model servers too; nothing syncs it any more"}


class Change(Struct, frozen=True):
    name: str
    before: str
    after: str


class NodeDiff(Struct, frozen=True):
    added: list[str]
    removed: list[str]
    moved: list[Change]
    replaced: list[Change]
    absent: list[str]
    back: list[str]


class Names(Struct, frozen=True):
    added: list[str]
    removed: list[str]


class ClusterDiff(Struct, frozen=True, rename="camel"):
    cluster: str
    status: str
    """new, removed, changed or unchanged."""
    risks: list[Risk]
    nodes: NodeDiff
    switches: Names
    domains: Names
    new_findings: list[Finding]
    gone_findings: list[Finding]
    capacity: dict[str, Mapping[str, int]]
    consumers: dict[str, str]
    files: list[str]
    unpinned: Sequence[str]


def diff(repository: Repository, names: Sequence[str], ref: str) -> list[ClusterDiff]:
    base = read_base(repository.root, ref)
    gone = {name for name, files in base.blobs.items() if topology_json.FILE in files} - {FLEET, *repository.clusters()}
    wanted = [name for name in names if name not in gone]
    live = repository.choose(wanted) if wanted or (not names and (repository.clusters() or not gone)) else []
    diffs = [_compare(base, name, None) for name in sorted(gone) if name in names or not names]
    problems = Problems()
    for name in live:
        with problems.caught():
            diffs.append(_compare(base, name, build(repository, name)))
    problems.check()
    return diffs


def _compare(base: Base, cluster: str, built: Build | None) -> ClusterDiff:
    rendered = {artifact.path: artifact.data for artifact in built.artifacts} if built else {}
    max_change = (built.plan.config.guard if built else Guard()).max_change
    old, new = read_state(base.read(cluster, topology_json.FILE)), read_state(rendered.get(topology_json.FILE))
    if built:
        add_switches(new, built.plan)
    owned = (base.read(cluster, MANIFEST) or b"").decode(errors="replace").splitlines()
    files = sorted(
        {path for path, data in rendered.items() if not base.holds(cluster, path, data)}
        | set(owned).difference(rendered)
    )
    sets = [path for path in files if path.endswith(SET_FILE) and path in rendered]
    restarts = [name for path in sets for name in restarted_sets(base.read(cluster, path), rendered[path])]
    nodes = compare_nodes(old.nodes, new.nodes)
    before, after = set(old.findings), set(new.findings)
    return ClusterDiff(
        cluster=cluster,
        status="removed" if not built else "new" if not old.nodes else "changed" if files else "unchanged",
        risks=list(find_risks(old, new, nodes, restarts, max_change)),
        nodes=_node_diff(nodes),
        switches=_names(old.switches, new.switches),
        domains=_names(old.domains, new.domains),
        new_findings=[finding for finding in new.findings if finding not in before],
        gone_findings=[finding for finding in old.findings if finding not in after],
        capacity={"before": old.capacity, "after": new.capacity},
        consumers=dict(effects(old.plan, new.plan, files, restarts)) if built else _ORPHANED,
        files=files,
        unpinned=new.plan.unpinned,
    )


def _node_diff(changes: NodeChanges) -> NodeDiff:
    def identity(node: Node, other: Node) -> str:
        return node.name if node.name != other.name else node.id or ""

    return NodeDiff(
        added=[node.name for node in changes.added],
        removed=[node.name for node in changes.removed],
        moved=[Change(after.name, place(before), place(after)) for before, after in changes.moved],
        replaced=[
            Change(after.name, identity(before, after), identity(after, before)) for before, after in changes.replaced
        ],
        absent=[after.name for before, after in changes.kept if after.absent and not before.absent],
        back=[after.name for before, after in changes.kept if before.absent and not after.absent],
    )


def place(node: Node) -> str:
    domain = node.sub_domain or node.domain
    return " ".join(filter(None, ("/".join(node.path), domain and f"(NVLink {domain})"))) or "unplaced"


def _names(old: Collection[str], new: Collection[str]) -> Names:
    return Names(sorted(set(new).difference(old)), sorted(set(old).difference(new)))
