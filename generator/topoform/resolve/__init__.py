"""Joins the sources into one checked topology."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import islice
from operator import attrgetter

from msgspec.structs import replace

from topoform.kube.gpus import offers_no_gpus
from topoform.model import labels
from topoform.model.codes import Code
from topoform.model.errors import InputError, Problem, bad_input
from topoform.model.finding import Finding, about, count, ordered
from topoform.model.health import Bandwidth
from topoform.model.names import domain_name, switch_name
from topoform.model.node import Node
from topoform.model.selection import Patterns
from topoform.model.topology import Room, Topology, group_by_place
from topoform.resolve.join import join
from topoform.resolve.places import Places, settle_places
from topoform.resolve.real_switches import find_real_switches
from topoform.resolve.reserved import PlaceLabels, find_rooms, placeholder_nodes
from topoform.resolve.selection import check_names, kept_for_slurm, released, select, selection_findings
from topoform.resolve.slurm import not_in_slurm, roster_of, slurm_site, under_slurm_names
from topoform.snapshot.file import EmptyRoom, Snapshot
from topoform.snapshot.settings import Nodes, Reserved
from topoform.snapshot.tiers import check_tiers


def resolve(
    snapshots: Mapping[str, Snapshot],
    wanted: Nodes,
    tiers: int | None = None,
    placed_by_hand: Sequence[str] = (),
    reserved: Sequence[Reserved] = (),
    skip_bad_rooms: bool = False,
    has_slurm_tree: bool = False,
    renders_slurm: bool = False,
) -> Topology:
    """Return the topology of `snapshots`, which are in the order of the sources.

    Nodes that match `placed_by_hand` need no place from a source. Only a cluster that `has_slurm_tree` can place nodes
    by hand, so no other is told to. A cluster that `renders_slurm` keeps every node of Slurm's that is not excluded.
    """
    node_lists = [snapshot for snapshot in snapshots.values() if snapshot.is_node_list]
    joined, findings = join(snapshots)
    named = {entry.place for entry in reserved}
    empty = [room for snapshot in snapshots.values() for room in snapshot.empty_rooms if room.name in named]
    chosen, others = select(_with_defaults(joined, wanted.gpus), wanted, bool(node_lists), may_be_empty=bool(empty))
    in_slurm = {node.name for each in snapshots.values() for node in each.slurm_nodes()} if renders_slurm else set()
    kept = kept_for_slurm(others, wanted, in_slurm)
    slurm_only = frozenset(node.name for node in kept)
    unlabelled = released(chosen, others, node_lists[0].taken_with) if node_lists else ()
    chosen += kept
    chosen.sort(key=attrgetter("name"))
    check_names(chosen)
    check_tiers(snapshots, chosen, tiers)
    vanished = sorted({group for snapshot in snapshots.values() for group in snapshot.vanished})
    # Paths are spelled as by the first source that has any.
    keepers = next((each.shared_names for each in snapshots.values() if any(node.path for node in each.nodes)), ())
    platform = _place_labels([*node_lists, *empty])
    rooms, problems = find_rooms(reserved, chosen, {room.name: room.sample for room in empty}, platform)
    if not skip_bad_rooms:
        problems.check()
    places, rooms = _settle_with(
        rooms, chosen, partial(settle_places, pinned=tiers, vanished=vanished, keepers=keepers)
    )
    imported = next((snapshot.imported for snapshot in snapshots.values() if snapshot.imported), ())
    if not (places.tiers or rooms or imported or any(node.domain or node.elastic for node in chosen)):
        raise InputError(*_nothing_placed(chosen, bool(node_lists)).problems, *_likely_causes(snapshots.values()))
    left_out = {node.name for node in others} - slurm_only
    uncabled = {name for finding in findings if finding.code == Code.NOT_ON_FABRIC for name in finding.nodes}
    of_sources = [replace(finding, source=name) for name, each in snapshots.items() for finding in each.findings]
    findings += under_slurm_names(of_sources, joined)
    findings += [*places.findings, *selection_findings(chosen, [n for n in others if n.name in left_out], wanted)]
    by_hand = Patterns([*placed_by_hand, *(each.nodes for each in imported if each.verbatim and each.nodes)])
    findings += _node_findings(places, by_hand, has_slurm_tree, uncabled)
    findings += _promises(rooms)
    roster = roster_of(snapshots.values())
    if roster is not None and renders_slurm:
        findings += not_in_slurm(chosen, roster)
    findings += _unnamed(joined, left_out)
    return Topology(
        nodes=tuple(places.nodes),
        places=places.by_place,
        tiers=places.tiers,
        findings=ordered(
            f for f in findings if f.code == Code.NOT_SELECTED or not f.nodes or not left_out.issuperset(f.nodes)
        ),
        vanished=tuple(places.vanished),
        arrivals=_arrivals(snapshots.values()),
        growth=total_growth(snapshots.values()),
        fillers=places.fillers,
        has_node_list=bool(node_lists),
        released=unlabelled,
        left_out=tuple(others),
        platform_levels=platform.levels,
        platform_domain=platform.domain,
        rooms=tuple(rooms),
        imported=imported,
        slurm=slurm_site(snapshots.values()),
        roster=roster,
        slurm_only=slurm_only,
        given_names=places.given_names,
        real_switches=cache(partial(find_real_switches, places.nodes, list(snapshots.values()))),
        bandwidths=_bandwidths(snapshots.values(), places.nodes),
        switch_guids={name: guid for each in snapshots.values() for name, guid in each.switches if guid not in name},
        cable_records={name: snapshot.cables_recorded for name, snapshot in snapshots.items() if snapshot.cabled},
    )


def _bandwidths(snapshots: Iterable[Snapshot], nodes: Sequence[Node]) -> dict[str, Bandwidth]:
    """Return each leaf's bandwidth. A leaf may have another name in its snapshot, so we find it by one of its hosts."""
    found: dict[str, Bandwidth] = {}
    for snapshot in snapshots:
        if snapshot.bandwidths:
            leaf_of = {node.hostname or node.name: node.path[-1] for node in nodes if node.path}
            renamed = {n.path[-1]: leaf_of[n.name] for n in snapshot.nodes if n.path and n.name in leaf_of}
            for bandwidth in snapshot.bandwidths:
                found.setdefault(renamed.get(bandwidth.leaf, bandwidth.leaf), bandwidth)
    return found


def _place_labels(snapshots: Sequence[Snapshot | EmptyRoom]) -> PlaceLabels:
    levels = next((snapshot.levels for snapshot in snapshots if snapshot.levels), ())
    return PlaceLabels(levels, next((snapshot.domain_label for snapshot in snapshots if snapshot.domain_label), None))


def _settle_with(
    rooms: Sequence[Room], nodes: list[Node], settle: Callable[[list[Node]], Places]
) -> tuple[Places, list[Room]]:
    """Settle the placeholder nodes together with the real nodes, and then set them apart again."""
    if not rooms:
        return settle(nodes), []
    waiting = [placeholder_nodes(room) for room in rooms]
    places = settle([*nodes, *(node for some in waiting for node in some)])
    real, settled = places.nodes[: len(nodes)], iter(places.nodes[len(nodes) :])
    filled = [
        dataclasses.replace(room, promised=tuple(islice(settled, len(some))))
        for room, some in zip(rooms, waiting, strict=True)
    ]
    promised = {node.name for some in waiting for node in some}
    findings = [finding for finding in places.findings if not (finding.nodes and promised.issuperset(finding.nodes))]
    return dataclasses.replace(places, nodes=real, by_place=group_by_place(real), findings=findings), filled


def _promises(rooms: Sequence[Room]) -> Iterator[Finding]:
    for room in rooms:
        if room.promised:
            message = (
                f"{room.name} has room for {count(room.size, 'node')}: {len(room.promised):,} promised and not seen"
            )
            yield Finding(Code.PROMISED, message, severity="note")


def _with_defaults(nodes: Sequence[Node], gpus: int | None) -> Sequence[Node]:
    if gpus is not None:
        # Where Nodes do list GPUs, one that lists none has none.
        listed = any(node.gpus and node.resources for node in nodes)
        nodes = [replace(n, gpus=gpus) if n.gpus is None and not (listed and n.resources) else n for n in nodes]
    if any(map(attrgetter("absent"), nodes)):  # a node that Slurm has powered down is not missing
        nodes = [replace(node, absent=False) if node.elastic else node for node in nodes]
    return [node if node.name else replace(node, name=node.id) for node in nodes]


def _node_findings(
    places: Places, placed_by_hand: Patterns, has_slurm_tree: bool, uncabled: set[str]
) -> Iterator[Finding]:
    lost = (nodes for (path, domain, _), nodes in places.by_place.items() if not path and (places.tiers or not domain))
    nowhere = [node for nodes in lost for node in nodes if not placed_by_hand.matches(node.name)]
    yield from about(Code.POWERED_DOWN, (n.name for n in nowhere if n.elastic), "Slurm has yet to start {}", "note")
    unplaced = [node.name for node in nowhere if not node.elastic]
    means = "slurm.extraLeaves or a table" if has_slurm_tree else "a table"
    hint = f"give them a place with {means}, or leave them out with nodes.exclude"
    yield from about(Code.UNPLACED, unplaced, "no source places {}", hint=hint)
    idle = [node.name for node in places.nodes if node.labels and offers_no_gpus(node)]
    hint = "check the GPU device plugin there; if they give their GPUs through DRA, accept this finding"
    yield from about(Code.NO_GPUS_ON_OFFER, idle, "labelled as GPU nodes, but offering no GPU: {}", hint=hint)
    hint = "if they are gone for good: topoform snapshot --forget NAME"
    yield from about(
        Code.ABSENT,
        [n.name for n in places.nodes if n.absent and n.name not in uncabled],
        "absent from the fabric, and kept in place: {}",
        hint=hint,
    )


def _unnamed(joined: Sequence[Node], left_out: set[str]) -> list[Finding]:
    unnamed = [node for node in joined if not node.name]
    hint = "add a Node list, a Slurm node list, or a table of name and id as a source; or on AWS, set nameFrom"
    if unnamed and len(unnamed) == len(joined):
        return [Finding(Code.UNNAMED, "no source names any node, so instance ids stand in for all", hint=hint)]
    ids = {node.id or "" for node in unnamed} - left_out
    return about(Code.UNNAMED, ids, "no source names {}, so instance ids stand in", hint=hint)


def _nothing_placed(nodes: Sequence[Node], has_node_list: bool) -> InputError:
    if not has_node_list:
        return bad_input(
            "no source gives a switch or an NVLink domain for any selected node",
            "add a source that does",
            key=("sources",),
        )
    pools = [key for key in labels.POOL_KEYS if any(node.label(key) for node in nodes)]
    example = pools[0] if pools else "topology.kubernetes.io/zone"
    hint = f"name the labels that group your nodes, widest first: `init --level {example}`, or `levels:` on the source"
    return bad_input(
        "the Node list has no network labels, and no other source places its nodes", hint, key=("sources",)
    )


def _likely_causes(snapshots: Iterable[Snapshot]) -> Iterator[Problem]:
    for snapshot in snapshots:
        for finding in snapshot.findings:
            if finding.severity == "warning" and finding.hint:
                yield Problem(finding.message, finding.hint, ("sources",))


def total_growth(snapshots: Iterable[Snapshot]) -> Counter[str]:
    growth: Counter[str] = Counter()
    for snapshot in snapshots:
        growth.update(dict(snapshot.growth))
    return growth


def _arrivals(snapshots: Iterable[Snapshot]) -> dict[str, int]:
    """Return when each later switch or domain came, under its source's name for it and under ours."""
    found: dict[str, int] = {}
    for snapshot in snapshots:
        for number, names in enumerate(snapshot.arrivals, 1):
            for name in names:
                found |= dict.fromkeys((name, switch_name(name), domain_name(name)), number)
    return found
