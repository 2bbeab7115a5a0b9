"""Makes the next snapshot from a discovery and the previous one."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from msgspec import structs

from topoform.fabric.cabled import History, PlacedFabric, place_hosts
from topoform.fabric.faults.baseline import losses, without
from topoform.model.cabling import Cabling
from topoform.model.codes import Code
from topoform.model.errors import InputError, bad_input
from topoform.model.finding import Finding, ordered
from topoform.model.health import Baseline
from topoform.model.selection import Patterns, Selection
from topoform.providers.base import Discovery
from topoform.snapshot.boot_names import set_aside_boot_names
from topoform.snapshot.carry import carry_over, split_racks
from topoform.snapshot.file import ClusterIdentity, Snapshot, check_identities
from topoform.snapshot.guards import all_may_stop, check_guards
from topoform.snapshot.identity import OtherCluster, check_not_foreign, check_same_cluster
from topoform.snapshot.memory import arrivals, remember, shared_names, spellings
from topoform.snapshot.settings import Scope, SourceConfig
from topoform.snapshot.staleness import taken_with
from topoform.snapshot.tiers import outgrown_tiers


@dataclass(frozen=True)
class SnapshotFlags:
    """A SnapshotFlags says which refusals the user has lifted, with --force and --allow-incomplete."""

    force: bool = False
    incomplete: bool = False


def take_snapshot(
    discovery: Discovery,
    source: SourceConfig,
    scope: Scope,
    previous: Snapshot | None,
    allow: SnapshotFlags,
    *,
    read_from: ClusterIdentity | None = None,
    others: Iterable[OtherCluster] = (),
    planned: Callable[[], Cabling] | None = None,
) -> Snapshot:
    """Return the next snapshot. `read_from` is the cluster that a live source has just read."""
    discovery = carry_over(discovery, previous) if previous else discovery
    findings = [*discovery.findings, *_accept_incomplete(discovery, allow)]
    old = previous.nodes if previous else ()
    nodes = list(discovery.nodes)
    placed = PlacedFabric(nodes, [], {}, [], Baseline())
    if discovery.cabling:
        history = old if previous and previous.cabled else ()
        # With other adapters or other hosts chosen, the fabric should not have what it had.
        is_same_scope = previous and previous.taken_with == taken_with(scope, source, cabled=True, node_list=False)
        baseline = previous.baseline if previous and is_same_scope else Baseline()
        selection = Selection(scope.include(), scope.nodes.exclude)
        cabling, boot_names = set_aside_boot_names(discovery.cabling, history, selection, scope.slurm_hosts)
        switches = dict(previous.switches) if previous else {}
        placed = place_hosts(cabling, nodes, selection, History(history, baseline, switches), planned)
        nodes = placed.nodes
        findings += [*placed.findings, *boot_names]
    if not nodes and not all_may_stop(previous, scope):
        raise bad_input(
            "the source gave no node", "check the file, or the source's region and filters", key=("sources",)
        )
    nodes.sort(key=lambda node: (node.name, node.id or ""))
    check_identities(nodes, None)
    remembered = previous.cluster if previous else None
    if not allow.force:
        if list(old) != nodes:
            check_not_foreign(old, scope.nodes.select(nodes), others)
        if remembered and read_from:
            check_same_cluster(remembered, read_from, old, nodes)
        if old:
            check_guards(old, nodes, scope)
    # A second address of the same cluster must not change the file.
    if read_from and (allow.force or not remembered or (read_from.uid and not remembered.uid)):
        remembered = read_from
    is_node_list = bool(nodes[0].kubernetes_name if nodes else previous and previous.is_node_list)
    vanished = remember(previous.vanished, old, nodes) if previous else []
    return Snapshot(
        api_version="topoform/v1",
        kind="Snapshot",
        provider=source.provider_name,
        taken_with=taken_with(scope, source, bool(discovery.cabling), is_node_list),
        cluster=remembered,
        cabled=bool(discovery.cabling),
        baseline=placed.baseline,
        bandwidths=tuple(placed.bandwidths),
        levels=discovery.levels,
        domain_label=discovery.domain_label,
        findings=ordered([*findings, *split_racks(nodes)]),
        vanished=tuple(vanished),
        arrivals=tuple(arrivals(previous, nodes, scope) if previous else ()),
        shared_names=tuple(shared_names(previous.shared_names if previous else (), old, nodes)),
        groups=tuple((name, real) for name, real in sorted(placed.groups.items()) if real != (name,)),
        switches=tuple(sorted(placed.switches.items())),
        recognised=tuple(sorted(discovery.recognised.items(), key=lambda item: item[::-1])),
        imported=discovery.imported,
        slurm=discovery.slurm,
        outgrown_tiers=outgrown_tiers(previous, nodes, scope.tiers),
        nodes=tuple(nodes),
    )


def forget(snapshot: Snapshot, names: Sequence[str]) -> Snapshot:
    """Return the snapshot without the absent hosts, vanished groups and lost rails or uplinks that `names` match."""
    forgotten = Patterns(names)
    nodes = []
    for node in snapshot.nodes:
        if not (node.absent and forgotten.matches(node.name)):
            nodes.append(node)
        elif node.kubernetes_name:  # the Node is still there, and only its domain is forgotten
            nodes.append(structs.replace(node, domain=None, absent=False))
    vanished = remember(snapshot.vanished, snapshot.nodes, nodes)
    kept = tuple(group for group in vanished if not any(map(forgotten.matches, spellings(group))))
    lost = {
        name: hint for name, hint in losses(snapshot.baseline, snapshot.findings).items() if forgotten.matches(name)
    }
    hints: set[str | None] = set(lost.values())
    hints.update(f.hint for f in snapshot.findings if f.code == Code.OTHER_NAME and forgotten.matches(f.nodes[0]))
    findings = tuple(finding for finding in snapshot.findings if finding.hint not in hints)
    return structs.replace(
        snapshot,
        nodes=tuple(nodes),
        vanished=kept,
        baseline=without(snapshot.baseline, lost),
        findings=findings,
        recognised=tuple(entry for entry in snapshot.recognised if not forgotten.matches(entry[1].partition(" ")[0])),
    )


def forgettable(snapshot: Snapshot) -> set[str]:
    return {node.name for node in snapshot.nodes if node.absent}.union(
        losses(snapshot.baseline, snapshot.findings),
        (name.partition(" ")[0] for _, name in snapshot.recognised),
        *map(spellings, snapshot.vanished),
    )


def _accept_incomplete(discovery: Discovery, allow: SnapshotFlags) -> list[Finding]:
    if discovery.incomplete and not allow.incomplete:
        raise InputError(
            *(
                replace(
                    sign,
                    message=f"incomplete discovery: {sign.message}",
                    hint=f"{sign.hint}; or accept it with --allow-incomplete",
                )
                for sign in discovery.incomplete
            )
        )
    return [
        Finding(Code.INCOMPLETE, f"taken from an incomplete discovery: {sign.message}") for sign in discovery.incomplete
    ]
