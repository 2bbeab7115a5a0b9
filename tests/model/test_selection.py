from fnmatch import fnmatchcase

import pytest
from hypothesis import given
from hypothesis import strategies as st

from topoform.model.selection import PatternLists, Patterns, unmatched
from topoform.model.wildcards import Wildcards

PIECES = st.text("ab?", max_size=3)
WILDCARDS = st.lists(PIECES, min_size=2, max_size=4).map("*".join)
NAMES = st.from_regex(r"[abA]{1,3}(\.[ab])?", fullmatch=True)


@given(st.lists(WILDCARDS, unique=True, max_size=20), st.lists(st.text("ab", max_size=6), min_size=5))
def test_wildcards_match_as_a_shell_does(patterns, names):
    wildcards = Wildcards(patterns)
    for name in names:
        assert sorted(wildcards.matching(name)) == sorted(item for item in patterns if fnmatchcase(name, item))


@given(st.lists(WILDCARDS | NAMES, unique=True), st.lists(NAMES))
def test_the_unmatched_patterns_are_those_that_alone_match_nothing(patterns, names):
    assert unmatched(patterns, names) == [item for item in patterns if not any(map(Patterns([item]).matches, names))]


@given(st.lists(st.lists(WILDCARDS | NAMES, max_size=3)), st.lists(NAMES, min_size=5))
def test_each_of_many_lists_matches_what_it_would_alone(lists, names):
    together = PatternLists(lists)
    for name in names:
        assert together.matching(name) == {index for index, own in enumerate(lists) if Patterns(own).matches(name)}


@pytest.mark.parametrize(("pattern", "name"), [("a?*", "a"), ("*a?", "a"), ("*a?*b", "ab")])
def test_a_question_mark_needs_a_character_of_its_own(pattern, name):
    assert Wildcards([pattern]).matching(name) == []


def test_a_range_may_stand_before_between_or_after_the_stars():
    patterns = Patterns(["gb-r[0000-2999]-*", "*-x[0000-2999]-*", "*-n[0000-2999]"])
    assert all(map(patterns.matches, ["GB-r2999-n1", "a-x0000-b.example.com", "a-n0017.example.com"]))
    assert not any(map(patterns.matches, ["gb-r3000-n1", "a-x000-b", "a-n00170"]))
