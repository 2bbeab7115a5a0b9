"""Reads and writes snapshot files. Every provider's has one shape, which changes only when the cluster does."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from topoform.formats.documents import read_json
from topoform.formats.json_lines import Rows, dump_rows
from topoform.formats.text import decode, line_at
from topoform.model.errors import InputError, Problems, bad_input
from topoform.model.finding import Finding
from topoform.model.health import Bandwidth, Baseline
from topoform.model.hostlist import expand
from topoform.model.imported import Imported, SlurmSite
from topoform.model.node import Node
from topoform.model.topology import SwitchPath, Vanished

_HINT = "restore it from Git, or delete it and run `topoform snapshot`"


class TakenWith(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, rename="camel"):
    """A TakenWith holds the settings of cluster.yaml that a snapshot was taken with."""

    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    node_selector: dict[str, str] = {}
    label_keys: tuple[str, ...] = ()
    options: dict[str, Any] = {}


class ClusterIdentity(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A ClusterIdentity tells which Kubernetes cluster a live source read."""

    server: str
    """This is a digest of the API server's address."""
    uid: str | None = None
    """This is the UID of the namespace kube-system, if the account may read it."""


class EmptyRoom(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, rename="camel"):
    """An EmptyRoom is a place in `reserved` where no node runs now, with a sample of the nodes that last did."""

    name: str
    sample: Node
    levels: tuple[str, ...] = ()
    domain_label: str | None = None


class Snapshot(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, rename="camel"):
    """A Snapshot is what one source last said about a cluster."""

    api_version: Literal["topoform/v1"]
    kind: Literal["Snapshot"]
    provider: str
    taken_with: TakenWith = TakenWith()
    cluster: ClusterIdentity | None = None
    cabled: bool = False
    cables_recorded: bool = False
    """This is true if the file of cables was written together with the snapshot."""
    baseline: Baseline = Baseline()
    bandwidths: tuple[Bandwidth, ...] = ()
    levels: tuple[str, ...] = ()
    domain_label: str | None = None
    findings: tuple[Finding, ...] = ()
    vanished: tuple[Vanished, ...] = ()
    arrivals: tuple[tuple[str, ...], ...] = ()
    """These switches and NVLink domains came after the first snapshot. Each row came together, the oldest first.

    A serving entry stands before the first of them that came after it.
    """
    growth: tuple[tuple[str, int], ...] = ()
    """With `serving`, this is the number of GPU nodes that a switch or NVLink domain has gained. It can be negative."""
    empty_rooms: tuple[EmptyRoom, ...] = ()
    shared_names: tuple[Annotated[SwitchPath, Meta(min_length=1)], ...] = ()
    groups: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """This lists the real switches of each switch group, unless it has just the one that it is named after."""
    switches: tuple[tuple[str, str], ...] = ()
    """This gives the name of each real switch, with its GUID if that is known."""
    recognised: tuple[tuple[str, str], ...] = ()
    """This is the name that the cabling plan gave each device that has none, by its GUID."""
    imported: tuple[Imported, ...] = ()
    slurm: SlurmSite | None = None
    outgrown_tiers: int | None = None
    """This is the value that `tiers` had when the source gained a tier above its roots."""
    nodes: tuple[Node, ...]

    @property
    def is_node_list(self) -> bool:
        return bool(self.nodes[0].kubernetes_name) if self.nodes else self.provider == "kubernetes"

    def slurm_nodes(self) -> list[Node]:
        """Return the nodes that Slurm has, as far as this snapshot tells: its roster, or else its topology file's."""
        if self.provider != "slurm":
            return []
        others = set(expand(self.slurm.not_in_roster if self.slurm else ""))
        return [node for node in self.nodes if node.name not in others]

    @property
    def has_roster(self) -> bool:
        """This is true if Slurm's list of nodes was read. If it is unset, only a roster gives these facts."""
        if self.slurm:
            return self.slurm.has_roster
        return any(node.gpus or node.address or not (node.path or node.domain) for node in self.slurm_nodes())


def dump_snapshot(snapshot: Snapshot) -> bytes:
    optional = {
        "takenWith": snapshot.taken_with if snapshot.taken_with != TakenWith() else None,
        "cluster": snapshot.cluster,
        "cabled": snapshot.cabled,
        "cablesRecorded": snapshot.cables_recorded,
        "baseline": snapshot.baseline if snapshot.baseline != Baseline() else None,
        "bandwidths": Rows(snapshot.bandwidths) if snapshot.bandwidths else None,
        "levels": snapshot.levels,
        "domainLabel": snapshot.domain_label,
        "vanished": Rows(snapshot.vanished) if snapshot.vanished else None,
        "arrivals": Rows(snapshot.arrivals) if snapshot.arrivals else None,
        "growth": Rows(snapshot.growth) if snapshot.growth else None,
        "emptyRooms": Rows(snapshot.empty_rooms) if snapshot.empty_rooms else None,
        "sharedNames": Rows(snapshot.shared_names) if snapshot.shared_names else None,
        "groups": Rows(snapshot.groups) if snapshot.groups else None,
        "switches": Rows(snapshot.switches) if snapshot.switches else None,
        "recognised": Rows(snapshot.recognised) if snapshot.recognised else None,
        "imported": snapshot.imported,
        "slurm": snapshot.slurm,
        "outgrownTiers": snapshot.outgrown_tiers,
    }
    return dump_rows(
        {"apiVersion": snapshot.api_version, "kind": snapshot.kind, "provider": snapshot.provider}
        | {key: value for key, value in optional.items() if value}
        | {"findings": Rows(snapshot.findings), "nodes": Rows(snapshot.nodes)}
    )


def load_snapshot(data: bytes, file: str) -> Snapshot:
    try:
        snapshot = msgspec.json.decode(data, type=Snapshot)
    except (ValueError, RecursionError):
        snapshot = None
    # What we wrote ourselves repeats no key. Anything else takes the slow path, which checks and explains.
    if snapshot is None or dump_snapshot(snapshot) != data:
        snapshot = _load_carefully(data, file)
    check_identities(snapshot.nodes, file, data)
    return snapshot


def check_identities(nodes: Sequence[Node], file: str | None, data: bytes = b"") -> None:
    """Check that every node has a name or an id, and shares neither with another."""
    problems = Problems()
    names, ids = [node.name for node in nodes if node.name], [node.id for node in nodes if node.id]
    for what, values in (("name", names), ("id", ids)):
        if len(set(values)) < len(values):
            for value in sorted(value for value, uses in Counter(values).items() if uses > 1):
                line = data.count(b"\n", 0, data.rfind(f'"{value}"'.encode())) + 1 if data else None
                problems.add(f"more than one node has the {what} {value}", "list each node once", file=file, line=line)
    if len(nodes) not in (len(names), len(ids)) and not all(node.name or node.id for node in nodes):
        problems.add("a node has neither a name nor an id", "give it one, or remove it", file=file)
    problems.check()


def _load_carefully(data: bytes, file: str) -> Snapshot:
    try:
        text = decode(data, file)
        values = read_json(text, file)
    except InputError as error:
        raise bad_input(error.problems[0].message, _HINT, file=file, line=error.problems[0].line) from None
    if len(values) != 1 or not isinstance(values[0], dict):
        raise bad_input("this is not a snapshot", _HINT, file=file, line=1)
    if (version := values[0].get("apiVersion")) not in ("topoform/v1", None):
        raise bad_input(
            f"the format {version} is not one that this release reads", "upgrade Topoform", file=file, line=2
        )
    try:
        return msgspec.json.decode(text, type=Snapshot)
    except (ValueError, RecursionError) as error:
        raise bad_input(f"not a valid snapshot: {error}", _HINT, file=file, line=_line_of(str(error), text)) from None


def _line_of(message: str, text: str) -> int:
    """Return the line of the node that a decoder's message names, if the file has one node to a line."""
    node, start = re.search(r"\$\.nodes\[(\d+)\]", message), text.find('"nodes": [\n{"')
    return line_at(text, start) + int(node[1]) + 1 if node and start >= 0 else 1
