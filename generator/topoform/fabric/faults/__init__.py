"""Findings about cables, worded so that someone can walk to the rack with them.

Each check is a function from a `Survey` to findings. To add one, write it and list it in `_CHECKS`.
"""

from collections.abc import Iterator, Mapping, Sequence

from topoform.fabric.faults.misplaced import hosts_on_spines, stray_cables, stray_uplinks
from topoform.fabric.faults.missing_cables import uneven_leaves
from topoform.fabric.faults.missing_rails import missing_rails
from topoform.fabric.faults.survey import Survey
from topoform.fabric.tree import Tree
from topoform.model.cabling import Cable
from topoform.model.finding import Finding
from topoform.model.topology import SwitchPath

_CHECKS = (stray_cables, uneven_leaves, missing_rails, hosts_on_spines, stray_uplinks)


def find_faults(
    tree: Tree, cables: Mapping[str, Sequence[Cable]], paths: Mapping[str, SwitchPath]
) -> Iterator[Finding]:
    survey = Survey(tree, cables, paths)
    for check in _CHECKS:
        yield from check(survey)
