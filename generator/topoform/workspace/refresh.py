"""Takes new snapshots of a cluster's sources, and writes all of them or none."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from msgspec import Struct, structs

from topoform.clients.kube import Access
from topoform.clients.remote import Remote
from topoform.formats.text import read_text
from topoform.formats.validation import suggest
from topoform.inventory.load import Inventory
from topoform.model.errors import InputError, Problems, bad_input
from topoform.model.finding import Finding
from topoform.model.hostlist import expand
from topoform.model.names import host_key
from topoform.model.selection import unmatched
from topoform.outputs.accept import sort_out
from topoform.providers.base import Context, Discovery, NothingListed, Reply
from topoform.providers.mistaken import refuse_mistaken
from topoform.providers.registry import detect_provider
from topoform.snapshot.cable_record import record_cables
from topoform.snapshot.file import Snapshot, dump_snapshot
from topoform.snapshot.guards import all_may_stop, elastic_keys
from topoform.snapshot.identity import OtherCluster, identify
from topoform.snapshot.take import SnapshotFlags, forget, forgettable, take_snapshot
from topoform.workspace.cabling_plan import planned_names
from topoform.workspace.disk import holds, locked, write_files
from topoform.workspace.growth import remember_growth
from topoform.workspace.repository import Repository
from topoform.workspace.retire import retire
from topoform.workspace.rooms import KnownRooms, known_rooms, remember_rooms

Progress = Callable[[str], None]
_log = logging.getLogger(__name__)


class RefreshRequest(Struct, frozen=True):
    source: str | None = None
    files: Sequence[str] = ()
    allow: SnapshotFlags = SnapshotFlags()
    forget: Sequence[str] = ()
    keep_labels: frozenset[str] = frozenset()
    """These Node labels are kept beside those that cluster.yaml names."""


class RefreshResult(Struct, frozen=True):
    path: Path
    snapshot: Snapshot
    changed: bool
    findings: Sequence[Finding]
    """These are the snapshot's findings, less the accepted ones."""
    cables: Path | None
    """This is the file of cables, if it changed."""


def refresh(repository: Repository, cluster: str, request: RefreshRequest, progress: Progress) -> list[RefreshResult]:
    with locked(repository.folder(cluster)):
        inventory = _keeping(repository.inventory(cluster), request.keep_labels)
        if request.source and request.source not in inventory.sources:
            raise bad_input(
                f"{cluster} has no source {request.source!r}",
                suggest(request.source, inventory.sources),
                file=inventory.file,
            )
        names = [request.source] if request.source else list(inventory.sources)
        snapshots: dict[str, Snapshot] = {}
        cables: dict[Path, bytes] = {}
        config = inventory.config
        old = repository.snapshots(cluster, inventory.sources) if config.reserved or config.serving else {}
        rooms = known_rooms(inventory, old)
        if request.files or not request.forget:
            snapshots, cables = take_all(
                repository,
                inventory,
                _assign(inventory, names, read_replies(request.files), progress),
                request.allow,
                progress,
                rooms,
            )
        if request.forget:
            snapshots = _forget(repository.snapshots(cluster, names) | snapshots, request.forget)
        if old and snapshots and config.reserved:
            snapshots = remember_rooms(inventory, rooms, old, snapshots)
        if old and snapshots and config.serving:
            snapshots = remember_growth(inventory, old, snapshots)
        snapshots = retire(repository, inventory, snapshots, request.forget)
        files = {
            repository.snapshot_file(cluster, name): dump_snapshot(snapshot) for name, snapshot in snapshots.items()
        }
        changed = {path: data for path, data in (cables | files).items() if not holds(path, data)}
        write_files(changed)
    results = []
    for path, (name, snapshot) in zip(files, snapshots.items(), strict=True):
        standing, _ = sort_out(snapshot.findings, inventory.config.findings.accept)
        record = repository.cables_file(cluster, name)
        results.append(RefreshResult(path, snapshot, path in changed, standing, record if record in changed else None))
    return results


def _keeping(inventory: Inventory, labels: frozenset[str]) -> Inventory:
    nodes = inventory.config.nodes
    nodes = nodes.model_copy(update={"keep_labels": (*nodes.keep_labels, *sorted(labels))})
    return structs.replace(inventory, config=inventory.config.model_copy(update={"nodes": nodes}))


def read_replies(files: Sequence[str]) -> list[Reply]:
    replies = []
    problems = Problems()
    for file in chain.from_iterable(map(_files_of, files)):
        name = "standard input" if file == "-" else file
        with problems.caught():
            replies.append(Reply(name, read_text(file, name)))
            refuse_mistaken(replies[-1])
    problems.check()
    return replies


def _files_of(path: str) -> list[str]:
    """Return the files of a folder, or else the path itself. A bad path is reported when it is read."""
    try:
        found = [] if path == "-" else [file for file in Path(path).iterdir() if file.is_file()]
    except (OSError, ValueError):
        return [path]
    return sorted(str(file) for file in found if not file.name.startswith(".")) or [path]


def take_all(
    repository: Repository,
    inventory: Inventory,
    replies: Mapping[str, list[Reply]],
    allow: SnapshotFlags,
    progress: Progress,
    rooms: KnownRooms | None = None,
    plan_files: Sequence[Reply] = (),
) -> tuple[dict[str, Snapshot], dict[Path, bytes]]:
    """Return each source's new snapshot and, under `cabling`, the files of their cables."""
    snapshots: dict[str, Snapshot] = {}
    cables = {}
    problems = Problems()
    from_slurm = [name for name, source in inventory.sources.items() if source.provider_name == "slurm"]
    rosters = repository.snapshots(inventory.name, from_slurm)
    # Slurm's nodes come first, since they decide which of a fabric's hosts are selected.
    for name, own in sorted(replies.items(), key=lambda item: item[0] not in from_slurm):
        with problems.caught():
            if not own and not _is_live(inventory, name):
                raise bad_input(f"{name} cannot be asked live", "give a file with --from")
            snapshot, discovery = _take(
                repository,
                inventory,
                name,
                own,
                allow,
                progress,
                rooms or KnownRooms(),
                rosters | snapshots,
                plan_files,
            )
            if inventory.config.cabling and snapshot.cabled:
                cables[repository.cables_file(inventory.name, name)] = record_cables(discovery, snapshot.nodes)
                snapshot = structs.replace(snapshot, cables_recorded=True)
            snapshots[name] = snapshot
    problems.check()
    return {name: snapshots[name] for name in replies}, cables


def _take(
    repository: Repository,
    inventory: Inventory,
    name: str,
    replies: list[Reply],
    allow: SnapshotFlags,
    progress: Progress,
    rooms: KnownRooms,
    known: Mapping[str, Snapshot],
    plan_files: Sequence[Reply],
) -> tuple[Snapshot, Discovery]:
    """Take a snapshot from `replies`, or live if there are none. This empties `replies`, to free a large dump early."""
    source, scope = inventory.sources[name], inventory.config.scope()
    rosters = [other for other, config in inventory.sources.items() if config.provider_name == "slurm"]
    elastic = elastic_keys(repository.snapshots(inventory.name, rosters).values()) | rooms.keys
    scope = replace(scope, elastic=elastic, has_rooms=bool(rooms.memories))
    scope = replace(scope, serving_entries=tuple(inventory.config.serving or ()))
    if inventory.config.slurm:
        in_slurm = (node for snapshot in known.values() for node in snapshot.slurm_nodes())
        scope = replace(scope, slurm_hosts=frozenset(host_key(node.hostname or node.name) for node in in_slurm))
    previous = repository.snapshot(inventory.name, name)
    plan = planned_names(inventory, previous, plan_files)
    context = Context(
        repository.folder(inventory.name),
        scope.label_keys,
        progress,
        include=scope.include(),
        idle_levels=frozenset(key for room in rooms.memories.values() for key in room.levels),
        is_new=not repository.config_file(inventory.name).exists(),
        plan=plan,
    )
    read_from = None
    with inventory.located("sources", name):
        if not replies and source.provider.fetch:
            replies = list(source.provider.fetch(source.options, context))
            access = source.options.pods if isinstance(source.options, Remote) else source.options
            read_from = identify(access) if isinstance(access, Access) else None
        _log.debug("%s: reading %s", inventory.name, name)
        try:
            discovery = source.provider.parse(replies, source.options, context)
        except NothingListed:
            if not all_may_stop(previous, scope):
                raise
            discovery = Discovery([])
    replies.clear()
    others, planned = _other_clusters(repository, inventory.name), plan.cabling if plan else None
    _log.debug("%s: placing and checking the nodes of %s", inventory.name, name)
    with inventory.located():
        taken = take_snapshot(
            discovery, source, scope, previous, allow, read_from=read_from, others=others, planned=planned
        )
    return taken, discovery


def _other_clusters(repository: Repository, cluster: str) -> Iterator[OtherCluster]:
    """Yield the other clusters, reading each only when it is asked for. Most snapshots need none."""
    for name in repository.clusters():
        if name == cluster:
            continue
        try:
            inventory = repository.inventory(name)
            snapshots = repository.snapshots(name, inventory.sources)
        except InputError:  # a broken cluster holds up no other
            continue
        for snapshot in snapshots.values():
            yield OtherCluster(name, inventory.config.nodes.select(snapshot.nodes))


def _is_live(inventory: Inventory, name: str) -> bool:
    source = inventory.sources[name]
    return source.provider.fetch is not None and source.provider.is_live(source.options)


def _assign(
    inventory: Inventory, names: Sequence[str], replies: list[Reply], progress: Progress
) -> Mapping[str, list[Reply]]:
    """Return each source to refresh, with its files. A live source has none."""
    if not replies:
        if not (live := [name for name in names if _is_live(inventory, name)]):
            hint = "give a file with --from; the refresh workflow passes over a cluster with a file .no-refresh"
            raise bad_input(f"{' and '.join(names)} cannot be asked live", hint, file=inventory.file)
        for name in names:
            if name not in live:
                progress(f"{name} is not live, so its snapshot stays as it is")
        return {name: [] for name in live}
    if len(names) == 1:
        return {names[0]: replies}
    assigned: dict[str, list[Reply]] = {}
    for reply in replies:
        provider = detect_provider(reply)
        readers = {provider, "dra"} if provider == "kubernetes" else {provider}
        matching = [name for name in names if inventory.sources[name].provider_name in readers]
        # One Node list serves a kubernetes source and a dra source alike.
        if not matching or len(matching) > len({inventory.sources[name].provider_name for name in matching}):
            message = f"this file is for the provider {provider}, and {len(matching)} of the cluster's sources use that"
            raise bad_input(message, f"say which source it is for with --source: {', '.join(names)}", file=reply.name)
        for name in matching:
            assigned.setdefault(name, []).append(reply)
    return assigned


def _forget(snapshots: Mapping[str, Snapshot], patterns: Sequence[str]) -> dict[str, Snapshot]:
    known = set().union(*map(forgettable, snapshots.values()))
    # Findings give a node under Slurm's name, and the fabric's snapshot has it under its host name.
    hostnames = {node.name: node.hostname for each in snapshots.values() for node in each.nodes if node.hostname}
    patterns = (
        [",".join(hostnames.get(name) or name for name in expand(pattern)) for pattern in patterns]
        if hostnames
        else patterns
    )
    problems = Problems()
    for pattern in unmatched(patterns, known):
        hint = (
            suggest(pattern, known)
            if known
            else "only what has gone can be forgotten; to leave out a node that is there, use nodes.exclude"
        )
        problems.add(f"{pattern!r} is no absent host, and no vanished domain or root", hint)
    problems.check()
    return {name: forget(snapshot, patterns) for name, snapshot in snapshots.items()}
