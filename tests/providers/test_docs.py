"""The examples of docs/providers.md work as they are shown."""

import sys
from pathlib import Path

import pytest
import yaml

from tests.support.docs import blocks, follow
from topoform.formats.validation import validate
from topoform.providers.registry import load_provider

PAGE = "docs/providers.md"


def test_the_first_example_prints_what_it_shows(tmp_path):
    (shown,) = blocks(PAGE, "text")
    assert shown in follow(PAGE, tmp_path, Path(sys.executable).parent)


@pytest.mark.parametrize("example", blocks(PAGE, "yaml"), ids=lambda example: example.split()[1])
def test_each_source_has_valid_options(example):
    for options in yaml.safe_load(example)["sources"].values():
        shape = load_provider(options.pop("provider")).options
        assert validate(shape, options).model_dump(by_alias=True, exclude_unset=True).keys() == options.keys()
