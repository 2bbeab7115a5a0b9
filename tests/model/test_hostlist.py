from contextlib import suppress

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from topoform.model.hostlist import HostlistError, brief, expand, fold

HOSTS = st.lists(
    st.from_regex(r"(n|gpu|r1n|a-|)([0-9]{1,3}|0{0,2}(9|10|99|100)|1{19}|x)(-ib)?", fullmatch=True), max_size=12
)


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


def test_a_brief_list_keeps_some_of_a_first_name_that_is_too_long():
    assert brief(["a" * 20, "b" * 20], width=10) == "a" * 10 + ",…"
