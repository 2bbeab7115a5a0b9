"""Topoform as users install it: outside the checkout, with no extra."""

import sys
import tomllib

import pytest

from tests.support.docs import follow_readme
from tests.support.fabric import Fabric
from tests.support.outside import ROOT, run
from tests.support.repo import racks


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_installed_copy_follows_the_readme(repo, tmp_path, way):
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    pip = [tmp_path / "venv/bin/pip", "--quiet"]
    if way == "wheel":
        run(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
    run(*pip, "install", next(tmp_path.glob("*.whl")) if way == "wheel" else f"git+file://{ROOT}")
    assert "Nodes=gpu[00000-00005]" in follow_readme(repo, tmp_path / "venv/bin", Fabric.fat_tree().dump())
    run(tmp_path / "venv/bin/topoform", "init", "--github", cwd=repo.root)  # with the above, every template of init
    assert len(repo.files(repo.root / ".github")) == 3


def test_the_oldest_allowed_libraries_render_the_examples_and_explain_damage(repo, tmp_path):
    required = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    programs = tmp_path / "venv/bin"
    run(sys.executable, "-m", "venv", programs.parent)
    run(programs / "pip", "--quiet", "install", ROOT, *(library.replace(">=", "==") for library in required))
    done = run(programs / "topoform", "-C", ROOT, "generate", "--check")
    assert done.stdout.count("; up to date") == len(list(ROOT.glob("output/*")))

    repo.start(table=racks(2)).file("inventory/c/snapshots/table.json", '{"apiVersion": "topoform/v1", "ki')
    assert "cut short" in run(programs / "topoform", "-C", repo.root, "generate", check=False).stderr
