"""Tells a refresh which nodes of `reserved` may come and go, and what to remember when all of them have gone.

The nodes in a reserved place can depend on several sources. So they are read from the joined topologies before and
after the refresh, and not from a single snapshot.
"""

from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from topoform.inventory.load import Inventory
from topoform.model.errors import InputError
from topoform.model.topology import Topology
from topoform.resolve import resolve
from topoform.snapshot.file import EmptyRoom, Snapshot
from topoform.snapshot.guards import node_keys


class KnownRooms(Struct):
    keys: set[str] = set()
    """These identify the nodes that run in reserved places."""
    memories: dict[str, EmptyRoom] = {}
    """This is what to record for each place if it becomes empty."""
    occupied: set[str] = set()


def joined(inventory: Inventory, snapshots: Mapping[str, Snapshot]) -> Topology:
    """Return the topology of the snapshots that exist so far, without any reserved place that is in error."""
    config = inventory.config
    ordered = {name: snapshots[name] for name in config.sources if name in snapshots}
    return resolve(ordered, config.nodes, config.tiers, reserved=config.reserved, skip_bad_rooms=True)


def known_rooms(inventory: Inventory, snapshots: Mapping[str, Snapshot]) -> KnownRooms:
    known = KnownRooms()
    if not inventory.config.reserved or snapshots.keys().isdisjoint(inventory.config.sources):
        return known
    try:
        topology = joined(inventory, snapshots)
    except InputError:  # `generate` reports it, and this refresh may be what mends it
        return known
    for room in topology.rooms:
        known.keys.update(key for node in room.members for key in node_keys(node))
        known.memories[room.name] = EmptyRoom(
            room.name, room.sample, topology.platform_levels, topology.platform_domain
        )
        if room.running:
            known.occupied.add(room.name)
    return known


def remember_rooms(
    inventory: Inventory, before: KnownRooms, old: Mapping[str, Snapshot], new: Mapping[str, Snapshot]
) -> dict[str, Snapshot]:
    """Return the new snapshots, with each reserved place that is now empty recorded in the first."""
    first = next(iter(new))
    kept = {name: snapshot for name, snapshot in old.items() if name not in new}
    elsewhere = {room.name for snapshot in kept.values() for room in snapshot.empty_rooms}
    memories = {room.name: room for snapshot in old.values() for room in snapshot.empty_rooms} | before.memories
    wanted = {entry.place for entry in inventory.config.reserved} - elsewhere
    candidates = tuple(memories[name] for name in sorted(wanted.intersection(memories)))
    result = {name: replace(snapshot, empty_rooms=()) for name, snapshot in new.items()}
    after = known_rooms(inventory, kept | result | {first: replace(new[first], empty_rooms=candidates)})
    empty = tuple(room for room in candidates if room.name not in after.occupied)
    return result | {first: replace(new[first], empty_rooms=empty)}
