"""JSON Schemas of our three file formats, generated from the models."""

import json
from typing import Any

import msgspec

from topoform.inventory.cluster import ClusterConfig
from topoform.outputs.report.topology_json import TopologyFile
from topoform.providers.registry import BUILT_IN, load_provider
from topoform.snapshot.file import Snapshot

_DRAFT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


def schemas() -> dict[str, str]:
    return {
        "cluster.schema.json": cluster_schema(),
        "snapshot.schema.json": _text(msgspec.json.schema(Snapshot)),
        "topology.schema.json": _text(msgspec.json.schema(TopologyFile)),
    }


def cluster_schema() -> str:
    schema = ClusterConfig.model_json_schema()
    definitions = schema["$defs"]
    cases = []
    for name in BUILT_IN:
        options = load_provider(name).options.model_json_schema(ref_template=f"#/$defs/{name}.{{model}}")
        definitions |= {f"{name}.{model}": inner for model, inner in options.pop("$defs", {}).items()}
        options["properties"] = {"provider": {"const": name}, **options.get("properties", {})}
        cases.append({"if": {"properties": {"provider": {"const": name}}, "required": ["provider"]}, "then": options})
    definitions["Source"]["allOf"] = cases
    definitions["Source"]["properties"]["provider"]["examples"] = list(BUILT_IN)
    return _text(schema)


def _text(schema: dict[str, Any]) -> str:
    return json.dumps(_DRAFT | schema, indent=2, sort_keys=True) + "\n"
