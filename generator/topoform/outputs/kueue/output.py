"""The Kueue output."""

from collections.abc import Iterator
from typing import Any

from topoform.model.errors import Key
from topoform.outputs.base import Output, Row
from topoform.outputs.kueue.decide import KueuePlan, decide
from topoform.outputs.kueue.files import files, values
from topoform.outputs.kueue.review import KueueSummary, review, summarize
from topoform.outputs.kueue.settings import Kueue
from topoform.outputs.offers import Chart, NodeLabel, OurRelease, SchedulerLevels
from topoform.outputs.plan import Plan

_CHARTS = "registry.k8s.io/kueue/charts"


def _offers(kueue: KueuePlan, plan: Plan) -> Iterator[object]:
    yield SchedulerLevels(tuple(kueue.levels))
    for key, by_node in kueue.marks.items():
        yield NodeLabel(key, by_node)
    if kueue.config.delivery == "values":
        chart = Chart(
            output="kueue",
            repository=_CHARTS,
            name="kueue-populator",
            version=kueue.config.chart_version,
            release="topoform",
            namespace=kueue.config.namespace,
        )
        yield OurRelease(chart, lambda: values(kueue, plan))


def _pins(kueue: KueuePlan) -> Iterator[tuple[Key, Any]]:
    if not kueue.config.levels:
        yield ("kueue", "levels"), list(kueue.levels)
    if not kueue.config.flavor_labels:
        yield ("kueue", "flavorLabels"), dict(kueue.selector)


def _readme(kueue: KueuePlan, plan: Plan) -> Iterator[Row]:
    yield Row(f"Kueue, queue {kueue.config.queue}", f"levels {', '.join(kueue.levels)}")
    for flavor, quota in kueue.quotas(plan).items():
        yield Row(f"Kueue, flavor {flavor}", ", ".join(f"{amount} {resource}" for resource, amount in quota.items()))


OUTPUT: Output[Kueue, KueuePlan, KueueSummary] = Output(
    decide=decide,
    files=files,
    offers=_offers,
    findings=lambda kueue, plan: kueue.findings,
    pins=_pins,
    readme=_readme,
    summarize=summarize,
    summary_type=KueueSummary,
    review=review,
)
