from topoform.model.majority import commonest


def test_the_most_frequent_wins_and_a_tie_goes_to_the_lowest():
    assert [commonest(names) for names in ("abb", "ab", "ba", "")] == ["b", "a", "a", None]
