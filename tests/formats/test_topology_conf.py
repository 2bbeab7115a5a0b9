import pytest

from topoform.formats.topology_conf import read_lines


def test_comments_quotes_and_continuations_read_as_in_slurm():
    text = '# no continuation \\\nSwitchName = s1 Nodes=a,\\\nb # two\n\nswitchname="s 2" Nodes=""\\'
    assert [(line.number, line.pairs, line.malformed) for line in read_lines(text)] == [
        (2, [("SwitchName", "s1"), ("Nodes", "a,b")], ""),
        (5, [("switchname", "s 2"), ("Nodes", "")], ""),
    ]


@pytest.mark.parametrize(
    ("text", "keys", "malformed"),
    [
        ("A=1 B=x, y", "AB", "y"),
        ("A=1 stray B=2", "AB", "stray B=2"),
        ("A=1 B= C=2", "AB", "B= C=2"),
        ('A=1 B="x', "AB", 'B="x'),
        ("Include other.conf", "", "Include other.conf"),
    ],
)
def test_a_malformed_line_keeps_its_pairs_and_says_where_it_goes_wrong(text, keys, malformed):
    (line,) = read_lines(text)
    assert ([key for key, _ in line.pairs], line.malformed) == (list(keys), malformed)
