"""What a change does to Slinky, and how its live ConfigMap differs from ours."""

from collections.abc import Iterator, Mapping
from urllib.parse import quote

from msgspec import Struct

from topoform.model.hostlist import brief
from topoform.outputs.base import Live
from topoform.outputs.change import Change, Effect, Risk
from topoform.outputs.plan import Plan
from topoform.outputs.slinky.decide import SlinkyPlan
from topoform.outputs.slinky.settings import Slinky
from topoform.outputs.slurm import review as slurm


class SlinkySummary(Struct, frozen=True):
    mode: str
    topologies: slurm.Summaries


class _Metadata(Struct):
    namespace: str
    name: str


class _ConfigMap(Struct):
    metadata: _Metadata
    data: dict[str, str]


def summarize(slinky: SlinkyPlan, plan: Plan) -> SlinkySummary:
    return SlinkySummary(slinky.config.mode, slurm.summarize(slinky.slurm, with_leaves=True))


def review(change: Change[SlinkySummary]) -> Iterator[Risk | Effect]:
    before, after, slinky = change.before, change.after, change.plan.decision(SlinkyPlan)
    was_dynamic = before is not None and before.mode == "dynamic"
    if before and after and slinky:
        yield from slurm.topology_risks(before.topologies, slinky.slurm, "Slinky", registered=was_dynamic)
        if was_dynamic:
            yield from _deepened(before.topologies, after.topologies, change.new.switches)
    elif was_dynamic:
        message = "Slinky's topology file goes; slurmctld dies if a registered node still names it"
        yield Risk("topology-removed", message)
    if change.touched("slinky"):
        reloads = "reconfigures slurmctld in place, once the release has the new file"
        yield Effect("Slinky", reloads if after else "gets no more updates")


def _deepened(old: slurm.Summaries, new: slurm.Summaries, switches: set[str]) -> Iterator[Risk]:
    """Leaves that have gained switches below them."""
    for name, before in old.items():
        if (after := new.get(name)) is None or not after.leaves:
            continue
        if inner := switches.intersection(before.leaves).difference(after.leaves):
            danger = "slurmctld dies if a registered node still ends its path there"
            yield Risk("leaf-removed", f"{brief(inner)} is no longer a leaf; {danger}")


def drift(config: Slinky | None, live: Live) -> Iterator[str]:
    for ours in live.committed("slinky/configmap.yaml", _ConfigMap):
        namespace, name = ours.metadata.namespace, ours.metadata.name
        yield from _map_drift(live, namespace, name, ours.data, required=True)
        if config and config.delivery == "values":  # the chart's copy, which slurmctld really reads
            release = config.release if "slurm" in config.release else f"{config.release}-slurm"
            yield from _map_drift(live, namespace, f"{release}-config-extra", ours.data, required=False)


def _map_drift(live: Live, namespace: str, name: str, data: Mapping[str, str], required: bool) -> Iterator[str]:
    theirs = live.get(f"/api/v1/namespaces/{quote(namespace, safe='')}/configmaps/{quote(name, safe='')}")
    if theirs is None:
        if required:
            yield f"ConfigMap {namespace}/{name}: not in the cluster"
        return
    for key, text in data.items():
        found = (theirs.get("data") or {}).get(key)
        if found is None:
            yield f"ConfigMap {namespace}/{name}: {key} is missing"
        elif found.strip() != text.strip():
            yield f"ConfigMap {namespace}/{name}: {key} differs"
