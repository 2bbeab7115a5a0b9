"""Names blocks after their nodes, by a regular expression."""

import re
from collections.abc import Iterable

from topoform.model.errors import Key, bad_input
from topoform.model.hostlist import brief
from topoform.model.names import is_domain_name
from topoform.outputs.slurm.settings import BlockName

_REFERENCE = re.compile(r"\$(?:\{(\w+)\}|(\w+))")


def name_from_nodes(rule: BlockName, nodes: Iterable[str], group: str, key: Key) -> str:
    """The one name that `rule` gives for all of a group's nodes."""
    pattern = re.compile(rule.node_name_regexp)
    matches = {node: pattern.search(node) for node in nodes}
    if unmatched := [node for node, match in matches.items() if not match]:
        raise bad_input(
            f"nodeNameRegexp does not match {brief(unmatched)}", "it must match every node of a block", key=key
        )
    names = sorted({_expand(rule.format, match, key) for match in matches.values() if match})
    if len(names) > 1:
        message = f"the nodes of {group} give different block names: {brief(names)}"
        raise bad_input(message, "capture only what all nodes of a block share", key=key)
    if not is_domain_name(names[0]):
        hint = "use at most 63 letters, digits, dashes, dots and underscores"
        raise bad_input(f"{names[0]!r} is not a valid block name", hint, key=key)
    return names[0]


def _expand(template: str, match: re.Match[str], key: Key) -> str:
    def group(reference: re.Match[str]) -> str:
        name = reference[1] or reference[2]
        try:
            return match[int(name) if name.isascii() and name.isdigit() else name] or ""
        except IndexError:
            raise bad_input(f"nodeNameRegexp has no group {name}", "write ${1} for its first group", key=key) from None

    return _REFERENCE.sub(group, template)
