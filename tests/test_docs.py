import json
import re
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.docs import blocks, follow, follow_readme
from tests.support.fabric import Fabric
from tests.support.outside import ROOT
from tests.support.repo import racks

PROGRAMS = Path(sys.executable).parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_readme_leads_from_a_dump_to_a_topology_conf(repo):
    assert "SwitchName=leaf-000-0 Nodes=gpu[00000-00005]\n" in follow_readme(repo, PROGRAMS, Fabric.fat_tree().dump())


def test_the_walk_through_prints_what_it_shows(tmp_path):
    printed = follow("docs/walkthrough.md", tmp_path, PROGRAMS)
    shown = blocks("docs/walkthrough.md", "text")
    assert [text for text in shown if text in printed] == shown != []


@pytest.mark.parametrize("page", ["docs/slurm.md", "docs/serving.md"])
def test_the_inventory_examples_build(repo, page):
    repo.start({"nodeLabels": {}}, table=re.sub("(?m)^r", "gb-r", racks(4, 4, nvlink=True)))
    (example,) = map(yaml.safe_load, blocks(page, "yaml"))
    assert repo.generate(**example).files(*example)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, _, anchor in (link.partition("#") for link in re.findall(r"\]\(([^):]+)\)", page.read_text())):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in [
            title.lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", target.read_text())
        ]


def test_every_key_of_cluster_yaml_is_documented():
    schema = json.loads((ROOT / "schemas/cluster.schema.json").read_text())
    kubernetes_own = ("Toleration", "Resources")
    keys = {
        key
        for name, model in schema["$defs"].items()
        if name not in kubernetes_own
        for key in model.get("properties", ())
    }
    assert keys - set(re.findall(r"\w+", "".join(page.read_text() for page in PAGES))) == set()
