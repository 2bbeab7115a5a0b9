"""Records each block and root that new snapshots would take out of dynamic Slinky's file.

slurmctld dies if a registered node names one that its file lacks. A rendered name can depend on several sources and on
cluster.yaml, so no single snapshot can tell which are leaving: only the plans before and after can.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from topoform.inventory.load import Inventory
from topoform.model.errors import InputError
from topoform.model.selection import Patterns
from topoform.snapshot.file import Snapshot
from topoform.snapshot.memory import spellings
from topoform.workspace.repository import Repository

if TYPE_CHECKING:
    from topoform.outputs.slurm.layout import SlurmTopology


def retire(
    repository: Repository, inventory: Inventory, new: dict[str, Snapshot], forget: Sequence[str]
) -> dict[str, Snapshot]:
    """`new`, with what is leaving added to the first of them."""
    config = inventory.config
    if not config.slinky or config.slinky.mode != "dynamic":
        return new
    from topoform.outputs.slinky.retire import leaving  # no other snapshot needs to load the planner

    old = repository.snapshots(inventory.name, inventory.sources)
    may_be_applied = len(old) == len(inventory.sources) or (repository.output(inventory.name) / "slinky").exists()
    if not may_be_applied or not (before := _topologies(inventory, old)):  # what does not build has not been applied
        return new
    after = old | new
    # If the new ones do not build yet, any name may be leaving. Recording one that stays does no harm.
    live = _topologies(inventory, {name: replace(snapshot, vanished=()) for name, snapshot in after.items()})
    forgotten = Patterns(forget)
    held = {group for name, snapshot in after.items() if name not in new for group in snapshot.vanished}
    groups = {group for group in leaving(before, live) if not any(map(forgotten.matches, spellings(group)))} - held
    result = {}
    for name, snapshot in new.items():
        own = {group for group in snapshot.vanished if not group.topology}
        result[name] = replace(snapshot, vanished=tuple(sorted(own | groups)))
        groups = set()
    return result


def _topologies(inventory: Inventory, snapshots: Mapping[str, Snapshot]) -> dict[str, "SlurmTopology"]:
    """Empty if they do not build. A source that has no snapshot yet is passed over."""
    from topoform.outputs.plan import Plan
    from topoform.outputs.slinky.decide import decide
    from topoform.workspace.build import cluster_of, topology_of

    config = inventory.config
    taken = {name: snapshots[name] for name in config.sources if name in snapshots}
    if not taken or not config.slinky:
        return {}
    try:
        slinky = decide(config.slinky, Plan(cluster_of(inventory, topology_of(config, taken))))
    except InputError:
        return {}
    return {topology.name: topology for topology in slinky.listed.topologies}
