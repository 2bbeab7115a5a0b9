"""The example clusters, and the committed files that are generated from code."""

import json
import shutil

import jsonschema
import pytest
import yaml

from tests.support.outside import ROOT
from tests.support.repo import Repo
from topoform.workspace.schemas import schemas


def test_the_committed_output_is_current():
    """`make generate` accepts a deliberate change."""
    Repo(ROOT).run("generate", "--check")


def test_the_committed_schemas_are_current():
    assert {path.name: path.read_text() for path in (ROOT / "schemas").iterdir()} == schemas()


def test_our_workflows_are_those_that_users_get(repo):
    repo.run("init", "--github")
    workflows = repo.files(repo.root / ".github/workflows")
    assert len(workflows) == 2
    assert workflows.items() <= repo.files(ROOT / ".github/workflows").items()


@pytest.mark.parametrize(
    ("schema", "pattern"),
    [
        ("cluster", "inventory/*/cluster.yaml"),
        ("snapshot", "inventory/*/snapshots/*.json"),
        ("topology", "output/*/topology.json"),
    ],
)
def test_the_examples_match_their_schemas(schema, pattern):
    validator = jsonschema.Draft202012Validator(json.loads((ROOT / f"schemas/{schema}.schema.json").read_text()))
    files = list(ROOT.glob(pattern))
    assert len(files) >= 3
    for path in files:
        validator.validate(yaml.safe_load(path.read_text()))


def test_an_inventory_of_format_v1_opens_whole(repo):
    """These files are frozen. If this fails, add a migration."""
    shutil.copytree(ROOT / "tests/released/v1", repo.root / "inventory/c")
    assert [len(group) for group in repo.generate().groups()] == [3, 1]
    assert repo.paths()["gpu00003"][-1] == "spine-000-00.leaf-001-0"
    assert "{block: u.2}" in repo.text("slinky/values.yaml")
    assert repo.findings("missing-cable")[0]["nodes"] == ["gpu00001"]
    assert not repo.findings("stale-snapshot")
