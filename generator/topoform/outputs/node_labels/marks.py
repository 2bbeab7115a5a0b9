"""Everything that we put on each Kubernetes Node, however it is delivered."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from topoform.model import labels
from topoform.outputs.offers import NodeAnnotation, NodeLabel
from topoform.placement.labeling import Labeling


class Marks(Struct, frozen=True, eq=False):
    """Nodes with the same labels and annotations share one of these."""

    labels: Mapping[str, str]
    annotations: Mapping[str, str]
    leaf: str = ""


def mark_nodes(
    labeling: Labeling, more: Sequence[NodeLabel], annotations: Sequence[NodeAnnotation]
) -> dict[str, Marks]:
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
