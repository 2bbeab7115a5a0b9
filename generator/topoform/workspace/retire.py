"""Records each block and root that new snapshots would take out of dynamic Slinky's file.

slurmctld dies if a registered node names one that its file lacks. A rendered name can depend on several sources and on
cluster.yaml, so no single snapshot can tell which are leaving: only the plans before and after can.
"""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from topoform.inventory.cluster import ClusterConfig
from topoform.model.errors import InputError
from topoform.model.selection import Patterns
from topoform.model.topology import Vanished
from topoform.plan import make_plan
from topoform.plan.slurm.layout import SlurmTopology
from topoform.resolve import resolve
from topoform.snapshot.file import Snapshot
from topoform.snapshot.memory import spellings


def retire(
    config: ClusterConfig, old: Mapping[str, Snapshot], new: Mapping[str, Snapshot], forget: Sequence[str]
) -> dict[str, Snapshot]:
    """`new`, with what is leaving added to the first of them."""
    after = {**old, **new}
    if not (before := _topologies(config, old)):  # what does not build has not been applied
        return dict(new)
    # If the new ones do not build yet, any name may be leaving. Recording one that stays does no harm.
    live = _topologies(config, {name: replace(snapshot, vanished=()) for name, snapshot in after.items()})
    forgotten = Patterns(forget)
    held = {group for name, snapshot in after.items() if name not in new for group in snapshot.vanished}
    leaving = {group for name, one in before.items() for group in _leaving(one, live.get(name))} - held
    leaving = {group for group in leaving if not any(map(forgotten.matches, spellings(group)))}
    result = {}
    for name, snapshot in new.items():
        own = {group for group in snapshot.vanished if not group.topology}
        result[name] = replace(snapshot, vanished=tuple(sorted(own | leaving)))
        leaving = set()
    return result


def _topologies(config: ClusterConfig, snapshots: Mapping[str, Snapshot]) -> dict[str, SlurmTopology]:
    """Empty if they do not build. A source that has no snapshot yet is passed over."""
    config = config.model_copy(update={"kueue": None, "serving": {}})
    taken = {name: snapshots[name] for name in config.sources if name in snapshots}
    try:
        slinky = make_plan("", config, resolve(config, taken)).slinky if taken else None
    except InputError:
        return {}
    return {one.name: one for one in slinky.listed.topologies} if slinky else {}


def _leaving(before: SlurmTopology, live: SlurmTopology | None) -> Iterator[Vanished]:
    names = {*(block.name for block in live.blocks), *(switch.path[-1] for switch in live.switches)} if live else set()
    for block in before.blocks:
        if not block.padding and block.name not in names:
            yield Vanished("block", block.name, block.path, block.domain, before.name)
    for switch in before.switches:
        if len(switch.path) == 1 and switch.path[0] not in names:
            yield Vanished("root", switch.path[0], topology=before.name)
