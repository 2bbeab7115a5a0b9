"""Decides everything that we put on each Kubernetes Node."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from topoform.inventory.delivery import NodeLabels
from topoform.model import labels
from topoform.model.codes import Code
from topoform.model.errors import bad_input
from topoform.model.finding import Finding, about
from topoform.model.hostlist import brief
from topoform.model.names import all_plain, is_subdomain
from topoform.plan.levels import Labeling

_UNIT_LIMIT = 1000
_UNIT_AVERAGE = 900  # leaves room for an uneven hash


@dataclass(frozen=True, eq=False)
class Marks:
    """Nodes with the same labels and annotations share one of these."""

    labels: Mapping[str, str]
    annotations: Mapping[str, str]
    leaf: str = ""


@dataclass(frozen=True)
class NodesPlan:
    config: NodeLabels
    marks: Mapping[str, Marks]
    """In order of name. A Node that we are leaving has empty marks."""
    units: int
    findings: Sequence[Finding]


def plan_nodes(
    config: NodeLabels, labeling: Labeling, extra: Mapping[str, Mapping[str, str]], specs: Mapping[str, str]
) -> NodesPlan:
    """`extra` gives, for each further label key, the value of each Node; `specs` gives Slinky's annotations."""
    topology = labeling.topology
    keys, columns = list(extra), [*extra.values(), specs]
    shared: dict[object, Marks] = {}
    marks: dict[str, Marks] = {}
    nodes = topology.kubernetes_nodes
    rows = zip(*(map(column.get, nodes) for column in columns), strict=True)
    for (name, node), values in zip(nodes.items(), rows, strict=True):
        identity = (node.path, node.domain, node.sub_domain, values)
        if (found := shared.get(identity)) is None:
            own = labeling.ours(node) | {key: value for key, value in zip(keys, values, strict=False) if value}
            annotations = {labels.SLINKY_SPEC: values[-1]} if values[-1] else {}
            marker = {labels.MANAGED: "true"} if own or annotations else {}
            found = shared[identity] = Marks(own | marker, annotations, node.path[-1] if node.path else "")
        if found.labels:
            marks[name] = found
    if (
        invalid := []
        if topology.has_node_list or all_plain(list(marks))
        else [name for name in marks if not is_subdomain(name)]
    ):
        message = f"{brief(invalid)} cannot be the name of a Kubernetes Node"
        raise bad_input(message, "add a kubernetes source, which gives the real names", key=("nodeLabels",))
    if leaving := [name for name in topology.released if name not in marks]:
        marks = dict(sorted((marks | dict.fromkeys(leaving, Marks({}, {}))).items()))
    return NodesPlan(
        config, marks, config.sync_units or _unit_count(len(marks)), _findings(config, labeling, len(marks))
    )


def _unit_count(nodes: int) -> int:
    """Grows eightfold, so that Nodes change unit only a few times in a cluster's life."""
    units = 1
    while nodes > (_UNIT_AVERAGE * units if units > 1 else _UNIT_LIMIT):
        units *= 8
    return units


def _findings(config: NodeLabels, labeling: Labeling, nodes: int) -> list[Finding]:
    topology, findings = labeling.topology, []
    if not topology.has_node_list and config.delivery == "patch":
        message = "without a Node list, we cannot know that each Node exists, or take our labels off one that leaves"
        findings.append(Finding(Code.NO_NODE_LIST, message, hint="add a kubernetes source"))
    if topology.has_node_list:
        unlisted = [node.name for node in topology.nodes if not node.kubernetes_name]
        findings += about(
            Code.NOT_IN_KUBERNETES, unlisted, "Kubernetes outputs leave out {} that the Node list lacks", "note"
        )
    if topology.has_node_list and labeling.delivered and not any(node.managed for node in topology.nodes):
        lost = [
            node.name for node in topology.kubernetes_nodes.values() if node.gpus and not (node.path or node.domain)
        ]
        message = "the Node list is older than our labels, so it cannot show whether they are on the unplaced {}"
        findings += about(
            Code.LABELS_MAY_REMAIN, lost, message, hint="once the labels have landed, take a new Node list"
        )
    if config.sync_units and config.delivery == "patch" and nodes > 1.5 * _UNIT_LIMIT * config.sync_units:
        message = f"each sync unit has about {nodes // config.sync_units:,} Nodes, which slows Argo CD and Flux"
        findings.append(
            Finding(Code.LARGE_SYNC_UNIT, message, hint="remove nodeLabels.syncUnits, and run `topoform pin`")
        )
    return findings
