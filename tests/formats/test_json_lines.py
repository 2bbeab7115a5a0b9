import pytest

from topoform.formats.json_lines import Rows, dump_rows


@pytest.mark.parametrize("number", [1, 2, 499, 500, 501, 1000])
def test_each_item_has_a_line_and_all_but_the_last_a_comma(number):
    lines = ",\n".join(f'"a\\n{index}"' for index in range(number))
    items = [f"a\n{index}" for index in range(number)]
    assert dump_rows({"rows": Rows(items)}).decode() == f'{{\n"rows": [\n{lines}\n]\n}}\n'
