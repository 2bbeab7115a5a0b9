import yaml
from hypothesis import example, given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from topoform.formats.yaml_writer import dump

AWKWARD = [
    "1e3",
    "089",
    "0o17",
    "y",
    "No",
    "null",
    "~",
    "1_000",
    "1:30",
    "2026-01-01",
    "=",
    "<<",
    "a: b",
    "a #b",
    "-",
    ".inf",
    "a:",
]
TEXTS = st.text() | st.sampled_from(AWKWARD) | st.text("ab:-/ \n#=.@_1", max_size=8)
VALUES = st.recursive(
    TEXTS | st.booleans() | st.none() | st.integers() | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=8,
)


@given(VALUES)
@example({"file": "one\n  two\n\nthree\n", "list": [["a\n"], {"k": "b\n"}]})
def test_written_yaml_reads_back_the_same_in_both_versions(value):
    text = dump({"value": value})
    assert yaml.safe_load(text) == YAML(typ="safe", pure=True).load(text) == {"value": value}


def test_strings_that_kubectl_would_retype_are_quoted():
    assert dump(AWKWARD).splitlines() == [f'- "{text}"' for text in AWKWARD]
