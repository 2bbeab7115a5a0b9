"""Decides which risks of a change are severe, and which of them the change accepts."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from msgspec import Struct

from topoform.formats.text import decode
from topoform.formats.validation import validate
from topoform.inventory.cluster import AcceptedRisk, Risks
from topoform.inventory.defaults import DEFAULTS_FILE
from topoform.inventory.load import read_layer
from topoform.model.errors import InputError
from topoform.outputs.change import Risk
from topoform.review.base import Base

# These stop no scheduler, and lose no node or object. Any other code is severe, so a new one is safe by default.
_MILD = {
    "block-sizes-changed",
    "bootstrap-changed",
    "kueue-chart-changed",
    "node-delivery-changed",
    "revisions-clash",
    "surge-unproved",
    "servers-restart",
    "serving-gap",
    "slice-loses-domain",
    "slice-moves",
    "sync-removed",
    "tiers-changed",
    "volcano-tiers-changed",
}


class RatedRisk(Struct, frozen=True):
    """A RatedRisk is a risk as `diff` reports it. `accepted` is the reason that the change gives for taking it."""

    code: str
    message: str
    severe: bool
    accepted: str | None = None

    @property
    def needs_acceptance(self) -> bool:
        return self.severe and not self.accepted


def rate(risks: Iterable[Risk], entries: Iterable[AcceptedRisk] = ()) -> list[RatedRisk]:
    reasons = {entry.code.lower(): entry.reason for entry in entries}
    return [RatedRisk(risk.code, risk.message, risk.code not in _MILD, reasons.get(risk.code)) for risk in risks]


def added_entries(base: Base, cluster: str, entries: Sequence[AcceptedRisk]) -> list[AcceptedRisk]:
    """Return the entries of `risks.accept` that the base lacks. An older entry was written for another change."""
    if not entries:
        return []
    earlier: set[tuple[str, ...]] = set()
    for file in (f"inventory/{DEFAULTS_FILE}", f"inventory/{cluster}/cluster.yaml"):
        with suppress(InputError):  # the change under review may be the one that repairs the file
            layer = read_layer(decode(base.read_file(file) or b"", file), file)
            if layer and isinstance(layer.document.value, dict):
                section = validate(Risks, layer.document.value.get("risks") or {})
                earlier.update(map(_words, section.accept))
    return [entry for entry in entries if _words(entry) not in earlier]


def _words(entry: AcceptedRisk) -> tuple[str, ...]:
    return entry.code.lower(), *entry.reason.split()
