"""inventory/defaults.yaml: what every cluster inherits."""

import json

import jsonschema
import pytest
import yaml

from tests.support.repo import entry, node_list, racks
from topoform.inventory.defaults import inherit
from topoform.workspace.schemas import cluster_schema

DEFAULTS = "inventory/defaults.yaml"


@pytest.fixture
def cluster(repo):
    return repo.start(table=racks(8, 8, nvlink=True))


@pytest.mark.parametrize(
    ("own", "defaults", "merged"),
    [
        ({"slurm": {"a": 1}}, {"slurm": {"a": 2, "b": 3}}, {"slurm": {"a": 1, "b": 3}}),
        ({"nodes": {"exclude": ["x"]}}, {"nodes": {"exclude": ["y", "z"]}}, {"nodes": {"exclude": ["x"]}}),
        ({"kueue": False}, {"kueue": {"queue": "q"}}, {}),
        ({"kueue": False}, {}, {}),
        ({}, {"kueue": False}, {}),
        ({"kueue": None}, {"kueue": False}, {"kueue": None}),
        ({"kueue": {}}, {"kueue": False}, {"kueue": {}}),
        ({"kueue": None}, {"kueue": {"queue": "q"}}, {"kueue": {"queue": "q"}}),
        ({}, {"kueue": None}, {"kueue": None}),
        ({"serving": {"a": False}}, {"serving": {"a": {}, "b": {}}}, {"serving": {"b": {}}}),
        ({"templates": {"a": False}}, {"templates": {"a": "a.j2"}}, {"templates": {}}),
        ({"kueue": {"teams": {"a": False}}}, {"kueue": {"teams": {"a": {}}}}, {"kueue": {"teams": {}}}),
        ({"gitops": {"prune": False}}, {"gitops": {"prune": True}}, {"gitops": {"prune": False}}),
        ({}, {"gitops": {"prune": False}}, {"gitops": {"prune": False}}),
    ],
)
def test_merging(own, defaults, merged):
    assert inherit(own, defaults) == merged


def test_the_clusters_own_sources_come_first():
    assert list(inherit({"sources": {"mine": {}}}, {"sources": {"all": {}}})["sources"]) == ["mine", "all"]


def test_inherited_sections_render_as_if_written_in_place(cluster):
    sections = {"slurm": {"version": "25.05"}, "nodeLabels": {}, "kueue": {"queue": "q"}, "serving": {"m": entry()}}
    written = cluster.generate(**sections).files()
    cluster.file(DEFAULTS, yaml.safe_dump(sections | {"serving": {"m": entry(slices=1)}, "volcano": {}}))
    cluster.generate(**dict.fromkeys(sections) | {"serving": {"m": {"slices": 2}}, "volcano": False})
    assert cluster.files() == written


def test_an_error_names_the_file_that_the_value_came_from(cluster):
    cluster.file(DEFAULTS, "# fleet\nslurm:\n  plugn: x\nkueue:\n  queue: Not A Name\n")
    message = cluster.configure(slurm={"version": "1"}, kueue={"queue": "fine"}).refused()
    assert "defaults.yaml:3:" in message
    assert "cluster.yaml:5:" in message
    assert "queue" not in message


def test_so_does_an_error_of_the_build(cluster):
    cluster.file(DEFAULTS, yaml.safe_dump({"nodeLabels": {}, "serving": {"m": entry(slices=50)}}))
    assert "defaults.yaml:" in cluster.refused()
    assert "cluster.yaml:" in cluster.configure(serving={"m": {"slices": 60}}).refused()


def test_pin_writes_only_to_the_clusters_own_file(cluster):
    text = yaml.safe_dump({"slurm": {"plugin": "topology/block"}, "nodeLabels": None, "serving": {"m": entry()}})
    defaults = cluster.file(DEFAULTS, text)
    before = cluster.generate().applied()
    cluster.run("pin", "c")
    own = yaml.safe_load(cluster.config_file.read_text())
    assert defaults.read_text() == text
    assert list(own["slurm"]) == ["blockSizes"]
    assert "model" not in own["serving"]["m"]
    assert cluster.generate().applied() == before
    jsonschema.validate(own | {"kueue": False, "templates": {"x": False}}, json.loads(cluster_schema()))


def test_a_cluster_may_inherit_everything(cluster):
    cluster.file(DEFAULTS, cluster.config_file.read_text() + "slurm: {}\n")
    cluster.file("inventory/c/cluster.yaml", "# as the fleet")
    cluster.run("pin", "c")
    assert yaml.safe_load(cluster.config_file.read_text())["tiers"] == 2
    assert "slurm/topology.conf" in cluster.generate().files()


def test_init_does_not_override_the_fleet(repo):
    repo.file(DEFAULTS, "slurm: false\nnodeLabels: {delivery: nfd}\n")
    nodes = repo.file("nodes.json", node_list("r0n[1-2]"))
    repo.run("init", "c", "--from", repo.file("t.csv", racks(2)), "--from", nodes)
    assert not {"slurm", "nodeLabels"} & yaml.safe_load(repo.config_file.read_text()).keys()
    assert "by nfd" in repo.generate().text("README.md")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        (DEFAULTS, "- slurm\n", "a mapping of sections"),
        (DEFAULTS, "slurm: {}\n---\nkueue: {}\n", "2 YAML documents"),
        ("inventory/defaults.yml", "slurm: {}\n", "rename it to defaults.yaml"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused(cluster, name, text, cause):
    cluster.file(name, text)
    assert cause in cluster.refused()


def test_a_file_of_comments_changes_nothing(cluster):
    before = cluster.generate(slurm={}).files()
    cluster.file(DEFAULTS, "# nothing yet\n")
    assert cluster.generate().files() == before
