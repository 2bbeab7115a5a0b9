"""What a change does to the Nodes."""

from collections.abc import Iterator

from msgspec import Struct

from topoform.model.finding import count
from topoform.outputs.change import Change, Effect, Risk
from topoform.outputs.node_labels.decide import NodesPlan
from topoform.outputs.plan import Plan


class NodesSummary(Struct, frozen=True, rename="camel"):
    delivery: str
    sync_units: int


def summarize(nodes: NodesPlan, plan: Plan) -> NodesSummary:
    return NodesSummary(nodes.config.delivery, nodes.units)


def review(change: Change[NodesSummary]) -> Iterator[Risk | Effect]:
    before, after = change.before, change.after
    if before and after and before != after:
        yield Risk("node-delivery-changed", "Node labels pass to other sync units; check that the old ones are gone")
    units = [path for path in change.touched("nodes") if not path.endswith("kustomization.yaml")]
    if not units:
        return
    if not after:
        yield Effect("Nodes", "keep the labels that they have, as nothing syncs them any more")
    elif after.delivery == "nfd":
        yield Effect("Nodes", "NFD relabels Nodes; no pod is evicted")
    else:
        yield Effect("Nodes", f"labels and annotations change in {count(len(units), 'sync unit')}; no pod is evicted")
