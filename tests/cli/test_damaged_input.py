"""Through the command line, a damaged file gives a result or a refusal: never a traceback."""

import json
import shutil

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.fabric import Fabric
from tests.support.outside import ROOT
from tests.support.repo import Repo, entry, node, node_list, racks

FABRIC = Fabric.fat_tree(pods=2, units=2, hosts=2, rails=2, spines=1, cores=1)
LABELS = {"topology.k8s.aws/network-node-layer-1": "s", "nvidia.com/gpu.clique": "u.1"}
FILES = {
    "dump": ("infiniband", FABRIC.dump()),
    "ports": ("infiniband", FABRIC.ports_dump()),
    "map": ("infiniband", 'H-0000000000000001 a\n0x2 "b mlx5_0"\n'),
    "table": ("table", racks(2, 2, nvlink=True)),
    "json": ("kubernetes", json.dumps(node_list([node("a", LABELS), node("b", LABELS)]))),
    "yaml": ("kubernetes", yaml.safe_dump(node_list([node("a", LABELS), node("b", LABELS)]))),
}
SCRAPS = st.sampled_from(
    ["", "\n", '"', "'", "[", "]", ",", "0", "-1", " ", "é", "S-", "H-", "null", "\\ud800", "9" * 30, "²"]
)
EDITS = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 40), SCRAPS), min_size=1, max_size=3)
VALUES = st.sampled_from(
    [
        None,
        True,
        0,
        1,
        3,
        -1,
        10**12,
        1.5,
        "",
        "x",
        "tier-0",
        "tier-9",
        "accelerator",
        "50%",
        "a b",
        [],
        ["x"],
        [4, 8],
        {},
        {"x": "y"},
    ]
)
CONFIG = {
    "sources": {"table": {"provider": "table"}},
    "nodes": {"include": ["r*"], "exclude": [], "gpus": 8},
    "tiers": 2,
    "slurm": {"version": "25.11", "extraLeaves": {"cpu": "cpu1"}, "topologies": {
        "a": {"plugin": "topology/block", "blockSizes": [4], "blocksFrom": "accelerator", "nodes": "r*"},
        "b": {"trimTiers": [], "commonRoot": False},
    }},
    "slinky": {"mode": "dynamic", "nodeSelector": {}},
    "nodeLabels": {"fabricLabels": [], "syncUnits": 1, "delivery": "patch"},
    "kueue": {"levels": [], "quota": {"cpu": 4}, "flavorLabels": {}, "delivery": "objects"},
    "serving": {"m": entry(
        placement={"level": "auto", "domains": [], "onShortfall": "warn", "mode": "kueue"}, rollout={"maxSurge": 0},
        args=[], env={"A": "b"}, resources={"limits": {"cpu": 1}}, kvBytesPerToken=1, transport="auto", volumes=[],
    )},
    "gitops": {"repo": "https://example.com/r.git", "path": "", "destination": "d", "serviceAccount": "a"},
}  # fmt: skip


def edited(text, edits):
    for where, length, scrap in edits:
        start = int(where * len(text))
        text = text[:start] + scrap + text[start + length :]
    return text


def places(value, key=()):
    for name, inner in value.items() if isinstance(value, dict) else ():
        yield (*key, name)
        yield from places(inner, (*key, name))


def ends_cleanly(repo, *arguments):
    result = repo.run(*arguments, status=None)
    assert result.exit_code == 0 or (result.exit_code == 2 and "hint: " in result.stderr)
    return result.exit_code == 0


@pytest.mark.parametrize("kind", FILES)
@settings(max_examples=60)
@given(EDITS)
def test_a_damaged_provider_file(tmp_path_factory, kind, edits):
    provider, text = FILES[kind]
    repo = Repo(tmp_path_factory.mktemp("repo")).configure(
        sources={"s": {"provider": provider}}, slurm={}, nodeLabels={}
    )
    if ends_cleanly(repo, "snapshot", "--from", repo.file("input", edited(text, edits))):
        ends_cleanly(repo, "generate")


@settings(max_examples=250)
@given(st.lists(st.tuples(st.sampled_from(list(places(CONFIG))), VALUES), min_size=1, max_size=2))
def test_any_value_in_any_key_of_cluster_yaml(tmp_path_factory, changes):
    repo = Repo(tmp_path_factory.mktemp("repo")).start(table=racks(4, 4, nvlink=True))
    config = json.loads(json.dumps(CONFIG))
    for key, value in sorted(changes, key=lambda change: -len(change[0])):
        parent = config
        for part in key[:-1]:
            parent = parent[part]
        parent[key[-1]] = value
    repo.file("inventory/c/cluster.yaml", yaml.safe_dump(config))
    if ends_cleanly(repo, "generate"):
        applied = repo.applied()
        if ends_cleanly(repo, "pin", "c"):
            assert repo.generate().applied() == applied


@pytest.mark.parametrize("file", ["cluster.yaml", "snapshots/kubernetes.json"])
@settings(max_examples=60)
@given(EDITS)
def test_a_damaged_inventory(tmp_path_factory, file, edits):
    repo = Repo(tmp_path_factory.mktemp("repo"))
    path = shutil.copytree(ROOT / "inventory/gke-a4", repo.root / "inventory/c") / file
    path.write_text(edited(path.read_text(), edits))
    ends_cleanly(repo, "generate")
