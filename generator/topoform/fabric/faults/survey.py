"""What every check of the cabling looks at."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest

from topoform.fabric.tree import Group, Tree
from topoform.model.cabling import Cable
from topoform.model.topology import SwitchPath

STORAGE_HINT = "if that switch is on a storage or management network, choose the compute adapters with `adapters`"
_NUMBER = re.compile(r"[0-9]+")


@dataclass(frozen=True)
class Survey:
    """A finished tree, with the cables and the path of each of its hosts."""

    tree: Tree
    cables: Mapping[str, Sequence[Cable]]
    paths: Mapping[str, SwitchPath]

    def switch_name(self, switch: str) -> str:
        return self.tree.switches[switch].name

    def leaf_name(self, group: Group) -> str:
        return self.paths[group.members[0]][-1]

    def adapters(self, hosts: Iterable[str]) -> set[str]:
        return {cable.adapter for host in hosts for cable in self.cables[host]}

    @cached_property
    def short_of_cables(self) -> dict[str, int]:
        """The hosts that have fewer cables than is usual for their kind, each with the usual number.

        Hosts are of one kind if their names differ only in numbers, as gpu01 and gpu02 do. The usual number is what a
        quarter of them have, and at least two: wide damage does not lower it, and one extra cable does not raise it.
        """
        if len(set(map(len, self.cables.values()))) == 1:
            return {}
        kinds: dict[str, list[str]] = defaultdict(list)
        for host in self.cables:
            kinds[_NUMBER.sub("", host)].append(host)
        short = {}
        for hosts in kinds.values():
            quarter = max(2, len(hosts) // 4)
            usual = nlargest(quarter, [len(self.cables[host]) for host in hosts])[-1]
            for host in hosts:
                if len(self.cables[host]) < usual:
                    short[host] = usual
        return short
