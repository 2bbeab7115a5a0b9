"""Remembers how many GPU nodes each domain has gained or lost, so that serving can choose domains by their first size.

A choice by today's sizes would move slices, and restart their servers, whenever a node came or went. Which nodes count
can depend on several sources, so they are read from the joined topologies before and after a refresh.
"""

from collections import Counter
from collections.abc import Mapping

from msgspec.structs import replace

from topoform.inventory.load import Inventory
from topoform.model.errors import InputError
from topoform.resolve import total_growth
from topoform.snapshot.file import Snapshot
from topoform.workspace.rooms import joined


def remember_growth(
    inventory: Inventory, old: Mapping[str, Snapshot], new: Mapping[str, Snapshot]
) -> dict[str, Snapshot]:
    """Return the new snapshots. The first records all growth but what the sources that were not refreshed record."""
    growth = total_growth(old.values())
    try:
        before, after = _sizes(inventory, old), _sizes(inventory, {**old, **new})
        growth = Counter({name: growth[name] + after[name] - before[name] for name in after if name in before})
    except InputError:  # `generate` reports it, and this refresh may be what mends it
        pass
    growth.subtract(total_growth(snapshot for name, snapshot in old.items() if name not in new))
    first, result = next(iter(new)), {name: replace(snapshot, growth=()) for name, snapshot in new.items()}
    rows = tuple(sorted((name, nodes) for name, nodes in growth.items() if nodes))
    return result | {first: replace(new[first], growth=rows)}


def _sizes(inventory: Inventory, snapshots: Mapping[str, Snapshot]) -> Counter[str]:
    """Return how many GPU nodes Kubernetes has under each switch and in each NVLink domain."""
    topology = joined(inventory, snapshots)
    places = Counter((node.path, node.domain) for node in topology.kubernetes_nodes.values() if node.installed_gpus())
    sizes: Counter[str] = Counter()
    for (path, domain), nodes in places.items():
        sizes.update({name: nodes for name in (*path, domain) if name})
    return sizes
