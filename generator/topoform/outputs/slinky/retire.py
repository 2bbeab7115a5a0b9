"""Which blocks and roots a change would take out of the dynamic file.

slurmctld dies if a registered node names one that its file lacks, so snapshots record them, and they stay.
"""

from collections.abc import Iterator, Mapping

from topoform.model.topology import Vanished
from topoform.outputs.slurm.layout import SlurmTopology


def leaving(old: Mapping[str, SlurmTopology], new: Mapping[str, SlurmTopology]) -> Iterator[Vanished]:
    for name, before in old.items():
        staying: set[str] = set()
        if after := new.get(name):
            staying.update(block.name for block in after.blocks)
            staying.update(switch.path[-1] for switch in after.switches)
        for block in before.blocks:
            if not block.padding and block.name not in staying:
                yield Vanished("block", block.name, block.path, block.domain, name)
        for switch in before.switches:
            if len(switch.path) == 1 and switch.path[0] not in staying:
                yield Vanished("root", switch.path[0], topology=name)
