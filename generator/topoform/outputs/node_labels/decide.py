"""Decides everything that we put on each Kubernetes Node."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from topoform.model import labels
from topoform.model.codes import Code
from topoform.model.errors import bad_input
from topoform.model.finding import Finding, about
from topoform.model.hostlist import brief
from topoform.model.names import all_plain, is_subdomain
from topoform.outputs.node_labels.settings import NodeLabels
from topoform.outputs.offers import NodeAnnotation, NodeLabel
from topoform.outputs.plan import Plan
from topoform.placement.labeling import Labeling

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
    has_section: bool
    marks: Mapping[str, Marks]
    """In order of name. A Node that we are leaving has empty marks."""
    units: int
    findings: Sequence[Finding]


def decide(section: NodeLabels | None, plan: Plan) -> NodesPlan | None:
    """Without a section, only the annotations that other outputs ask for are delivered."""
    more_labels, annotations = plan.offers(NodeLabel), plan.offers(NodeAnnotation)
    if not section and not annotations:
        return None
    config, topology = section or NodeLabels(), plan.topology
    marks = _marks(plan.labeling, more_labels, annotations)
    if not topology.has_node_list:
        _check_names(list(marks))
    if leaving := [name for name in topology.released if name not in marks]:
        marks = dict(sorted((marks | dict.fromkeys(leaving, Marks({}, {}))).items()))
    units = config.sync_units or _unit_count(len(marks))
    return NodesPlan(config, section is not None, marks, units, _findings(config, plan.labeling, len(marks)))


def _marks(labeling: Labeling, more: Sequence[NodeLabel], annotations: Sequence[NodeAnnotation]) -> dict[str, Marks]:
    """The marks of each Node that gets any. They are worked out once for all Nodes that are alike."""
    nodes = labeling.topology.kubernetes_nodes
    offers: list[NodeLabel | NodeAnnotation] = [*more, *annotations]
    columns = [map(offer.values.get, nodes) for offer in offers]
    shared: dict[object, Marks] = {}
    marks = {}
    for name, node, *values in zip(nodes, nodes.values(), *columns, strict=True):
        identity = (node.path, node.domain, node.sub_domain, *values)
        if (found := shared.get(identity)) is None:
            own_labels = labeling.ours(node) | _values_for(name, more)
            own_annotations = _values_for(name, annotations)
            if own_labels or own_annotations:
                own_labels[labels.MANAGED] = "true"
            found = shared[identity] = Marks(own_labels, own_annotations, node.path[-1] if node.path else "")
        if found.labels:
            marks[name] = found
    return marks


def _values_for(name: str, offers: Sequence[NodeLabel | NodeAnnotation]) -> dict[str, str]:
    return {offer.key: offer.values[name] for offer in offers if offer.values.get(name)}


def _check_names(names: Sequence[str]) -> None:
    if not all_plain(names) and (invalid := [name for name in names if not is_subdomain(name)]):
        message = f"{brief(invalid)} cannot be the name of a Kubernetes Node"
        raise bad_input(message, "add a kubernetes source, which gives the real names", key=("nodeLabels",))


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
