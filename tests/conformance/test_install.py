"""Topoform as users install it: outside the checkout, with no extra."""

import sys
import tomllib

import pytest

from tests.support.docs import follow_readme
from tests.support.fabric import Fabric
from tests.support.outside import ROOT, run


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


def test_the_oldest_allowed_libraries_render_the_same_examples(tmp_path):
    required = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    run(sys.executable, "-m", "venv", tmp_path)
    run(tmp_path / "bin/pip", "--quiet", "install", ROOT, *(library.replace(">=", "==") for library in required))
    done = run(tmp_path / "bin/topoform", "-C", ROOT, "generate", "--check")
    assert done.stdout.count("; up to date") == len(list(ROOT.glob("output/*")))
