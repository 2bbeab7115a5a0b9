"""Makes up a model, or takes one from a file."""

import json
from typing import Any

from pydantic import Field

from topoform.formats.settings import Count, Settings
from topoform.formats.text import read_text
from topoform.model.errors import bad_input
from topoform.model.hostlist import MAX_NAMES
from topoform.providers.base import Context, Reply
from topoform.providers.common.options import existing_file

DOMAIN = "accelerator.topology.test/domain"
SUB_DOMAIN = "accelerator.topology.test/sub-domain"


class SimulatedOptions(Settings):
    model_config = Settings.model_config | {"protected_namespaces": ()}

    model_file: str | None = Field(None, description="A Topograph model file. With it, the sizes below are unused.")
    spines: Count = Field(2, description="Spine switches under the core.")
    leaves_per_spine: Count = Field(2, description="Leaf switches under each spine.")
    nodes_per_leaf: Count = Field(4, description="Nodes under each leaf.")
    nvlink: bool = Field(True, description="Make each leaf's nodes an NVLink domain.")


def fetch(options: SimulatedOptions, context: Context) -> list[Reply]:
    if options.model_file:
        path = existing_file(options.model_file, "modelFile", context)
        return [Reply(options.model_file, read_text(path, options.model_file))]
    if options.spines * options.leaves_per_spine * options.nodes_per_leaf > MAX_NAMES:
        message = f"the simulated cluster would have more than {MAX_NAMES:,} nodes"
        raise bad_input(message, "lower spines, leavesPerSpine or nodesPerLeaf", key=("nodesPerLeaf",))
    return [Reply("the simulated cluster", json.dumps(_model(options)))]


def _model(options: SimulatedOptions) -> dict[str, Any]:
    spines = [f"spine{number}" for number in range(1, options.spines + 1)]
    switches = {"core": {"switches": spines}}
    blocks: list[dict[str, Any]] = []
    for spine_number, spine in enumerate(spines, 1):
        leaves = [f"leaf{spine_number}-{number}" for number in range(1, options.leaves_per_spine + 1)]
        switches[spine] = {"switches": leaves}
        for leaf in leaves:
            before = len(blocks) * options.nodes_per_leaf
            nodes = f"gpu[{before + 1:03}-{before + options.nodes_per_leaf:03}]"
            annotations = {DOMAIN: leaf.replace("leaf", "nvl")} if options.nvlink else {}
            blocks.append({"switch": leaf, "nodes": [nodes], "annotations": annotations})
    return {"switches": switches, "blocks": blocks}
