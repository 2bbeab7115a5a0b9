"""The third-party provider of docs/providers.md, installed as a package would install it."""

import re
import sys
import tomllib

import pytest

from tests.support.fakes.calls import read
from tests.support.outside import ROOT
from topoform.providers import InputError, Node, Reply
from topoform.providers.registry import BUILT_IN, detect_provider, load_provider, provider_names

DOCS = (ROOT / "docs/providers.md").read_text()
FILE = "# acme racks\ngpu1 rack7\n"


def block(language):
    return re.search(rf"```{language}\n(.*?)```", DOCS, re.DOTALL)[1]


@pytest.fixture
def module(tmp_path, monkeypatch):
    [(group, points)] = tomllib.loads(block("toml"))["project"]["entry-points"].items()
    metadata = tmp_path / "topoform_acme-1.0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: topoform-acme\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text(f"[{group}]\nacme = {points['acme']}\n")
    (tmp_path / "topoform_acme.py").write_text(block("python"))
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path / "topoform_acme.py"
    sys.modules.pop("topoform_acme", None)


@pytest.mark.usefixtures("module")
def test_it_is_listed_detected_and_given_its_options():
    assert provider_names()[-1] == detect_provider(Reply("file", FILE)) == "acme"
    assert read("acme", FILE, rootSwitch="hall2").nodes == [Node("gpu1", path=("hall2", "rack7"))]


@pytest.mark.parametrize(("source", "cause"), [("1 / 0", "failed to load"), ("PROVIDER = 1", "is not a")])
def test_a_broken_one_is_reported(module, source, cause):
    module.write_text(source)
    with pytest.raises(InputError, match=cause):
        load_provider("acme")


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_page_has_every_provider_and_the_options_of_those_that_it_describes(name):
    assert f"| [`{name}`](" in DOCS
    if f"](#{name})" in DOCS:
        options = [field.alias for field in load_provider(name).options.model_fields.values()]
        assert [option for option in options if f"`{option}`" not in DOCS] == []
