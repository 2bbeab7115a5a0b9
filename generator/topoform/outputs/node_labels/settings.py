"""The `nodeLabels` section."""

import re
from typing import Literal, Self

from pydantic import Field, model_validator

from topoform.formats.settings import LabelKey, SettingError
from topoform.model import labels
from topoform.outputs.section import Section

_RESERVED = re.compile(r"(?:.*\.)?(?:kubernetes|k8s)\.io/.*|topoform/.*")


class NodeLabels(Section):
    delivery: Literal["patch", "nfd"] = Field("patch", description="Partial Nodes, or Node Feature Discovery rules.")
    fabric_labels: tuple[LabelKey, ...] = Field(
        (), description="Keys for the tiers, nearest the node first. Further tiers get no label."
    )
    accelerator_label: LabelKey = labels.DOMAIN
    sync_units: int | None = Field(None, strict=True, ge=1, le=4096, description="Default: by the number of Nodes.")

    @model_validator(mode="after")
    def _usable_keys(self) -> Self:
        keys = [*self.fabric_labels, self.accelerator_label, labels.SUB_DOMAIN]
        for key in keys:
            if keys.count(key) > 1:
                raise SettingError(f"the key {key} is used twice", "give each level its own key")
            if _RESERVED.fullmatch(key) or key in labels.WELL_KNOWN:
                raise SettingError(f"the key {key} belongs to someone else", "use a key under your own domain")
            if self.delivery == "nfd" and "/" not in key:
                raise SettingError(f"NFD would add a prefix to the key {key}", f"write one, as in example.com/{key}")
        return self

    def tier_key(self, tier: int) -> str | None:
        if not self.fabric_labels:
            return f"{labels.TIER_PREFIX}{tier}"
        return self.fabric_labels[tier] if tier < len(self.fabric_labels) else None

    def custom_keys(self) -> list[str]:
        return sorted(key for key in (*self.fabric_labels, self.accelerator_label) if not labels.is_default_key(key))

    def owns(self, key: str) -> bool:
        if key.startswith(labels.TIER_PREFIX) and not self.fabric_labels:
            return True
        return key.startswith(labels.OUR_PREFIX) or key in (
            *self.fabric_labels,
            self.accelerator_label,
            labels.SUB_DOMAIN,
        )
