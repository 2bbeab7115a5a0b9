"""Each parser that we wrote gives a result or our own error, and each writer is read back as it was meant."""

import gzip
from contextlib import suppress

import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from topoform.formats.documents import read_documents
from topoform.formats.markdown import escape
from topoform.formats.text import decode, read_text
from topoform.formats.yaml_edit import set_keys
from topoform.formats.yaml_reader import read_yaml
from topoform.formats.yaml_writer import dump
from topoform.model.errors import InputError
from topoform.model.hostlist import HostlistError, brief, expand, fold
from topoform.model.quantity import format_quantity, parse_quantity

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
HOSTS = st.lists(
    st.from_regex(r"(n|gpu|r1n|a-|)([0-9]{1,3}|0{0,2}(9|10|99|100)|1{19}|x)(-ib)?", fullmatch=True), max_size=12
)


@given(VALUES)
@example({"file": "one\n  two\n\nthree\n", "list": [["a\n"], {"k": "b\n"}]})
def test_written_yaml_reads_back_the_same_in_both_versions(value):
    text = dump({"value": value})
    assert yaml.safe_load(text) == YAML(typ="safe", pure=True).load(text) == {"value": value}


def test_strings_that_kubectl_would_retype_are_quoted():
    assert dump(AWKWARD).splitlines() == [f'- "{text}"' for text in AWKWARD]


@given(HOSTS)
@example(["n9", "n010", "n011", "gpu", "gpu1"])
def test_a_hostlist_expands_back_to_its_input(names):
    assert sorted(expand(fold(names))) == sorted(set(names))
    assert fold(names) == fold(reversed(names))


def test_hostlists_fold_and_expand_as_slurm_does():
    assert fold(["n9", "n10", "n011", "n012", "n"]) == "n,n[9-10,011-012]"
    assert expand("n[8-011],r[1-2]x[08-09]") == ["n8", "n9", "n10", "n11", "r1x08", "r1x09", "r2x08", "r2x09"]
    assert fold(f"n{number}" for number in range(1, 65_539)) == "n[1-65536,65537-65538]"


@pytest.mark.parametrize("expression", ["n[1-999999999]", "a[1-9999]b[1-9999]", "n[3-1]", "n[a-b]", "n[1", "n]", "n[]"])
def test_a_bad_or_huge_hostlist_is_refused(expression):
    with pytest.raises(HostlistError):
        expand(expression)


@given(st.text("n01[]-, *", max_size=12))
def test_any_hostlist_gives_names_or_our_error(text):
    with suppress(HostlistError):
        assert all(name and not set(name) & set("[], ") for name in expand(text))


def test_yaml_keeps_spellings_and_follows_anchors():
    (document,) = read_yaml("a: &x {v: 25.10, id: 007, n: 3, on: yes}\nb: {<<: *x, n: 4}\n", "f")
    assert document.value["b"] == {"v": "25.10", "id": "007", "n": 4, "on": "yes"}
    assert document.place(("b", "n")) == (2, 13)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\nb: 2\na: 3\n", "f:3:1: the key 'a' is given twice"),
        ('{"a": {"x": 1},\n"a": 2}', "f:2: the key 'a' is given twice"),
        ('{"a": [1, ', "cut short"),
        ("a: " + "[" * 5000, "nested more than 100"),
        ("[" * 500_000, "nested too deeply"),
        ("a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), "aliases expand"),
        ("a: &a [*a]", "names no anchor"),
        ("include: [*dgx*]", "quote a pattern"),
    ],
    ids=range(8),
)
def test_repeats_cuts_and_bombs_are_refused(text, message):
    with pytest.raises(InputError) as error:
        read_documents(text, "f")
    assert message in str(error.value)


def test_files_past_the_size_limit_are_refused_even_when_compressed(tmp_path):
    for data in (b"x" * 2000, gzip.compress(b"x" * 2000)):
        (tmp_path / "big").write_bytes(data)
        with pytest.raises(InputError, match="larger than the limit"):
            read_text(tmp_path / "big", limit=1000)


@given(st.binary(max_size=40) | st.binary(max_size=20).map(lambda data: b"\x1f\x8b" + data))
def test_any_bytes_give_text_or_our_error(data):
    with suppress(InputError):
        assert "\r" not in decode(data, "f")


@given(st.text("a1:-[]{},&*!|>'\"\\%#? \n<", max_size=25))
def test_any_document_gives_values_or_our_error(text):
    with suppress(InputError):
        assert isinstance(read_documents(text, "f"), list)


def test_quantities():
    assert [parse_quantity(text) * 1000 for text in ("95690m", "1Ki", "2k", "1e3", ".5")] == [
        95690,
        1024_000,
        2000_000,
        1000_000,
        500,
    ]
    assert [format_quantity(parse_quantity(text), "memory") for text in ("0.5", "2048Gi", "1000")] == [
        "500m",
        "2Ti",
        "1000",
    ]


def test_markdown_keeps_a_name_as_text():
    assert escape("<b>|[x](y)`\n@all mlx5_0") == r"&lt;b&gt;\|\[x\](y)\` @&#8203;all mlx5_0"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "# licence\n---\na:\n  x: +1  # odd\n\n# next\nb: 1\n",
            "# licence\n---\na:\n  x: +1  # odd\n  k: {new: v}\n\n# next\nb: 1\nz: [1]\n",
        ),
        ("a: {\n  x: 1,  # one\n}", "a: {\n  x: 1, k: {new: v},  # one\n}\nz: [1]\n"),
        ("a:\n  k: {}\n", "a:\n  k: {new: v}\nz: [1]\n"),
        ("a:\nz: auto # keep\n", "a: {k: {new: v}}\nz: [1] # keep\n"),
        (
            "a:\n    k:\n        text: |\n            x\n",
            "a:\n    k:\n        text: |\n            x\n        new: v\nz: [1]\n",
        ),
        ("m: &m {k: {old: 1}}\na: {<<: *m}\n", "m: &m {k: {old: 1}}\na: {<<: *m, k: {old: 1, new: v}}\nz: [1]\n"),
        ("m: &m {old: 1}\na:\n  k: *m\n", "m: &m {old: 1}\na:\n  k: {old: 1, new: v}\nz: [1]\n"),
    ],
    ids=["block", "flow", "empty", "null", "literal", "merge", "alias"],
)
def test_setting_keys_leaves_every_other_character(before, after):
    assert set_keys(before, read_yaml(before, "f")[0].value, {("a", "k", "new"): "v", ("z",): [1]}) == after


def test_a_large_file_reads_like_a_small_one(tmp_path):
    (tmp_path / "big").write_bytes(("line\r\n" * 1_000_000).encode("utf-16"))
    assert read_text(tmp_path / "big") == "line\n" * 1_000_000
    (tmp_path / "big").write_bytes(b"line\n" * 1_000_000 + b"\xff")
    with pytest.raises(InputError, match="big:1000001: byte 0xff"):
        read_text(tmp_path / "big")


def test_a_brief_list_keeps_some_of_a_first_name_that_is_too_long():
    assert brief(["a" * 20, "b" * 20], width=10) == "a" * 10 + ",…"
