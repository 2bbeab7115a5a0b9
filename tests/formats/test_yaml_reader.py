from topoform.formats.yaml_reader import read_yaml


def test_yaml_keeps_spellings_and_follows_anchors():
    (document,) = read_yaml("a: &x {v: 25.10, id: 007, n: 3, on: yes}\nb: {<<: *x, n: 4}\n", "f")
    assert document.value["b"] == {"v": "25.10", "id": "007", "n": 4, "on": "yes"}
    assert document.place(("b", "n")) == (2, 13)
