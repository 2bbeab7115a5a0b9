"""The `kueue` section."""

import re
from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import Field, WithJsonSchema, field_validator

from topoform.formats.settings import DnsLabel, LabelKey, Quantity, Selector, SettingError
from topoform.outputs.section import Section

_CHARTS = {"0.16": "0.16.1", "0.19": "0.19.2"}


class Kueue(Section):
    queue: DnsLabel = Field("gpu", description="The name of the ClusterQueue and its LocalQueues.")
    delivery: Literal["values", "objects"] = Field("values", description="Populator chart values, or plain objects.")
    chart_version: Annotated[str, WithJsonSchema({"type": ["string", "number"]})] = Field(
        "0.19.2", description="Of the kueue-populator chart: 0.16.x or 0.19.x."
    )
    namespace: DnsLabel = Field("kueue-system", description="Where Kueue runs.")
    namespaces: tuple[DnsLabel, ...] = Field((), description="With objects: where else to put a LocalQueue.")
    node_selector: Selector = Field({}, description="The GPU nodes that Kueue manages. Default: all but Slinky's.")
    flavor_labels: Selector = Field({}, description="The flavor's nodeLabels. Default: a label of the GPU nodes.")
    levels: tuple[LabelKey, ...] = Field(
        (), description="Label keys or level names, widest first. Default: every level."
    )
    quota: dict[LabelKey, Quantity] = Field({}, description="Replaces the computed quota of these resources.")

    @field_validator("chart_version")
    @classmethod
    def _known_chart(cls, version: str) -> str:
        match = re.fullmatch(r"v?(0\.16|0\.19)(\.[0-9]+)?", version)
        if not match:
            raise SettingError(f"chart {version} is not supported", "use 0.16.1 or 0.19, or `delivery: objects`")
        return match[1] + match[2] if match[2] else _CHARTS[match[1]]

    def label_keys(self) -> Iterable[str]:
        return [*self.node_selector, *self.flavor_labels, *self.levels]
