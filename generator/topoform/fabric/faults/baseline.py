"""Losses that only history shows, since every host or every leaf shares them.

A snapshot keeps a `Baseline`. What is in it stays there when it is lost, so that the finding lasts until the fabric is
mended or the user says `snapshot --forget`.
"""

from collections.abc import Iterator
from itertools import chain
from statistics import median_high

from topoform.fabric.faults.survey import Survey
from topoform.model.codes import Code
from topoform.model.finding import Finding
from topoform.model.health import Baseline

UPLINKS = "uplinks"
"""What `--forget` calls the numbers of uplinks."""


def lost_rails(survey: Survey) -> Iterator[Finding]:
    for adapter in _lost_adapters(survey):
        message = f"no host has a cable from {adapter} any more: the rail is lost everywhere"
        yield Finding(Code.MISSING_RAIL, message, hint=forget_hint(adapter))


def forget_hint(name: str) -> str:
    return f"check the switches; if this is meant: topoform snapshot --forget {name}"


def next_baseline(survey: Survey) -> Baseline:
    kept = set(survey.baseline.adapters).intersection(survey.adapter_counts)
    uplinks = []
    for level, had in zip(survey.levels, chain(survey.baseline.uplinks, [0] * len(survey.levels)), strict=False):
        totals = [len(pattern) for pattern, switches in level.peers[0].cabled.items() for _ in switches]
        uplinks.append(max(median_high(totals), had) if len(level.peers) == 1 else 0)
    adapters = _rails(survey) | kept | set(_lost_adapters(survey))
    return Baseline(tuple(sorted(adapters)), tuple(uplinks) if any(uplinks) else ())


def _rails(survey: Survey) -> set[str]:
    """An adapter that is known only by its GUID is no rail."""
    common = {adapter for adapter, number in survey.adapter_counts.items() if number * 4 >= len(survey.cables)}
    return {adapter for adapter in common if adapter and not adapter.startswith("0x") and len(survey.cables) > 1}


def _lost_adapters(survey: Survey) -> list[str]:
    """None if as many new names have come: then a driver has renamed them."""
    lost = [adapter for adapter in survey.baseline.adapters if adapter not in survey.adapter_counts]
    return lost if len(lost) > len(_rails(survey).difference(survey.baseline.adapters)) else []
