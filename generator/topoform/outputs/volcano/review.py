"""What a change does to Volcano."""

from collections.abc import Iterator

from msgspec import Struct

from topoform.model.finding import count
from topoform.model.hostlist import brief
from topoform.outputs.change import Change, Effect, Risk
from topoform.outputs.plan import Plan
from topoform.outputs.volcano.decide import VolcanoPlan


class VolcanoSummary(Struct, frozen=True):
    tiers: tuple[str, ...]
    """Their names, from tier 1 up."""
    parents: dict[str, str | None]
    """Of every HyperNode."""


def summarize(volcano: VolcanoPlan, plan: Plan) -> VolcanoSummary:
    parents = {hypernode.name: hypernode.parent for hypernode in volcano.hypernodes}
    return VolcanoSummary(tuple(volcano.tier_names.values())[::-1], parents)


def review(change: Change[VolcanoSummary]) -> Iterator[Risk | Effect]:
    before, after = change.before, change.after
    if before and after:
        yield from _risks(before, after)
    elif before:
        message = "Volcano's HyperNodes are deleted, and jobs that ask for a topology lose it"
        yield Risk("volcano-tiers-changed", message)
    if change.touched("volcano"):
        has = f"has {count(len(after.parents), 'HyperNode')}; no pod is evicted" if after else "loses our HyperNodes"
        yield Effect("Volcano", has)


def _risks(before: VolcanoSummary, after: VolcanoSummary) -> Iterator[Risk]:
    if after.tiers[: len(before.tiers)] != before.tiers:  # a new tier on top renumbers none
        message = (
            f"Volcano's tiers go from {', '.join(before.tiers)} to {', '.join(after.tiers)}, "
            "which changes what a job's highestTierAllowed or highestTierName means"
        )
        yield Risk("volcano-tiers-changed", message)
    moved = [
        name for name, parent in before.parents.items() if parent and after.parents.get(name) not in (None, parent)
    ]
    if moved:
        message = (
            f"the HyperNode {brief(moved)} changes parent; while the old and the new one both list it, "
            "Volcano places no job by topology"
        )
        yield Risk("hypernode-moves", message)
