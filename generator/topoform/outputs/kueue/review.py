"""What a change does to Kueue."""

from collections.abc import Iterator

from msgspec import Struct

from topoform.model.hostlist import brief
from topoform.outputs.change import IMMUTABLE, Change, Effect, Risk
from topoform.outputs.kueue.decide import KueuePlan
from topoform.outputs.plan import Plan


class FlavorSummary(Struct, frozen=True):
    labels: dict[str, str]
    quota: dict[str, str]


class KueueSummary(Struct, frozen=True):
    queue: str
    delivery: str
    chart: str
    levels: tuple[str, ...]
    flavors: dict[str, FlavorSummary]


def summarize(kueue: KueuePlan, plan: Plan) -> KueueSummary:
    config, quotas = kueue.config, kueue.quotas(plan)
    flavors = {flavor.name: FlavorSummary(dict(flavor.labels), quotas[flavor.name]) for flavor in kueue.flavors}
    return KueueSummary(config.queue, config.delivery, config.chart_version, tuple(kueue.levels), flavors)


def review(change: Change[KueueSummary]) -> Iterator[Risk | Effect]:
    before, after = change.before, change.after
    if before and after:
        yield from _replacements(before, after)
        if before.delivery == after.delivery:
            yield from _immutable_changes(before, after)
    elif before:
        left = "the chart's queue stays behind, and its flavor matches no Node if it selects our labels"
        yield Risk("kueue-replaced", "Kueue's queues are deleted" if before.delivery == "objects" else left)
    if change.touched("kueue"):
        yield Effect("Kueue", _effect(before, after))


def _replacements(before: KueueSummary, after: KueueSummary) -> Iterator[Risk]:
    if (before.delivery, before.queue) != (after.delivery, after.queue):
        message = "Kueue's queue is replaced by another; the old one stays while it is in use or untracked"
        yield Risk("kueue-replaced", message)
    elif gone := before.flavors.keys() - after.flavors.keys():
        yield Risk("kueue-replaced", f"Kueue loses the flavor {brief(gone)}, which admitted workloads may hold")
    if before.delivery == after.delivery == "values" and before.chart[:4] != after.chart[:4]:
        message = f"from chart {before.chart} to {after.chart}, its hook objects must be deleted by hand"
        yield Risk("kueue-chart-changed", message)


def _immutable_changes(before: KueueSummary, after: KueueSummary) -> Iterator[Risk]:
    if before.levels != after.levels:
        message = f"Kueue's levels go from {', '.join(before.levels)} to {', '.join(after.levels)}, {IMMUTABLE}"
        yield Risk("kueue-immutable", message)
    for name in sorted(before.flavors.keys() & after.flavors.keys()):
        if before.flavors[name].labels != after.flavors[name].labels:
            yield Risk("kueue-immutable", f"the Kueue flavor {name} changes its node labels, {IMMUTABLE}")


def _effect(before: KueueSummary | None, after: KueueSummary | None) -> str:
    if not after:
        return "loses our queue" if before and before.delivery == "objects" else "gets no more updates"
    if not before:
        return f"gets the queue {after.queue}"
    changes = []
    for name, flavor in after.flavors.items():
        earlier = before.flavors[name].quota if name in before.flavors else {}
        for resource, amount in flavor.quota.items():
            if earlier.get(resource, "0") != amount:
                changes.append(f"{resource} {earlier.get(resource, '0')} to {amount}")
    return f"quota goes: {', '.join(changes)}" if changes else "its objects are applied again"
