"""The examples of the providers' pages work as they are shown."""

import sys
from pathlib import Path

import pytest
import yaml

from tests.support.docs import blocks, follow
from topoform.formats.validation import validate
from topoform.providers.registry import load_provider

PAGE = "docs/providers.md"
CABLES_PAGE = "docs/sources-of-cables.md"


def test_the_first_example_prints_what_it_shows(tmp_path):
    (shown,) = blocks(PAGE, "text")
    assert shown in follow(PAGE, tmp_path, Path(sys.executable).parent)


def test_the_sources_of_cables_print_what_their_page_shows(tmp_path):
    printed = follow(CABLES_PAGE, tmp_path, Path(sys.executable).parent)
    for shown in blocks(CABLES_PAGE, "text"):
        assert shown in printed


@pytest.mark.parametrize(
    "example", blocks(PAGE, "yaml") + blocks(CABLES_PAGE, "yaml"), ids=lambda text: text.split()[1]
)
def test_each_source_has_valid_options(example):
    for options in yaml.safe_load(example)["sources"].values():
        shape = load_provider(options.pop("provider")).options
        assert validate(shape, options).model_dump(by_alias=True, exclude_unset=True).keys() == options.keys()
