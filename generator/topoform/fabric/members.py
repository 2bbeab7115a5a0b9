"""The real switches that each group of the tree stands for."""

from collections.abc import Mapping

from topoform.fabric.tree import Tree
from topoform.model.topology import SwitchPath


def real_switches(tree: Tree, paths: Mapping[str, SwitchPath]) -> dict[str, tuple[str, ...]]:
    """By the group's name in `paths`. A group that was made up has none."""
    found = {}
    sample: dict[str, SwitchPath] = {}  # a path through each group of the tier below
    leaves = {paths[group.members[0]] for group in tree.leaf_groups}
    height = 0
    for groups in tree.tiers:
        sample = {group.id: (sample or paths)[group.members[0]] for group in groups}
        height += 1
        while len({path[-height] for path in leaves}) > len(groups):  # a tier that is kept for hosts that are off
            height += 1
        for group in groups:
            found[sample[group.id][-height]] = tuple(sorted(tree.switches[switch].name for switch in group.switches))
    return found
