"""The table from which the admission policy labels a Node."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from topoform.model import labels
from topoform.providers.platforms import is_known

LEFT_OUT = "-"
"""In place of a row's name: the Node gets nothing."""


@dataclass(frozen=True)
class Table:
    """`marks_for` says in Python what policy.py says in CEL."""

    selector: Mapping[str, str]
    """The labels without which a Node is not ours, unless it is named."""
    follow: Mapping[str, str]
    """For a label of ours, the platform's label whose value it takes."""
    switch_labels: Sequence[str]
    """Those of ours that name a switch. Such a name gets `sw-` before a leading digit, as it does everywhere."""
    kind_labels: Sequence[str]
    """The labels that tell kinds of Node apart: the instance type, and those that cluster.yaml selects by."""
    place_labels: Sequence[str]
    """The platform's labels for the switches and the NVLink domain."""
    kinds_left_out: Sequence[str]
    rows: Mapping[str, Mapping[str, str]]
    """Labels and annotations, by `row_key` or by a name that `names` gives."""
    names: Mapping[str, str]
    """The row of each Node that its own labels do not lead to. A row that is not there is empty."""

    def marks_for(self, name: str, node_labels: Mapping[str, str]) -> dict[str, str]:
        row = self.names.get(name) or self.row_by_rule(node_labels)
        if row == LEFT_OUT:
            return {}
        found = self.followed(node_labels) | dict(self.rows.get(row, {}))
        return found | {labels.MANAGED: "true"} if found else {}

    def row_by_rule(self, node_labels: Mapping[str, str]) -> str:
        if not self.selects(node_labels) or self.kind(node_labels) in self.kinds_left_out:
            return LEFT_OUT
        return self.row_key(node_labels)

    def selects(self, node_labels: Mapping[str, str]) -> bool:
        return all(node_labels.get(key) == value for key, value in self.selector.items())

    def followed(self, node_labels: Mapping[str, str]) -> dict[str, str]:
        found = {}
        for ours, theirs in self.follow.items():
            if is_known(value := node_labels.get(theirs, "")):
                found[ours] = f"sw-{value}" if ours in self.switch_labels and value[0].isdigit() else value
        return found

    def kind(self, node_labels: Mapping[str, str]) -> str:
        return "/".join(node_labels.get(key, "") for key in self.kind_labels)

    def row_key(self, node_labels: Mapping[str, str]) -> str:
        """No label's value has a slash or a colon, and no named row has a colon."""
        place = (node_labels[key] if is_known(node_labels.get(key)) else "" for key in self.place_labels)
        return f"{self.kind(node_labels)}:{'/'.join(place)}"
