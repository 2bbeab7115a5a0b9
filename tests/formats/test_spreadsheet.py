from topoform.formats.spreadsheet import header_candidates


def test_a_stray_carriage_return_does_not_hide_the_header():
    assert list(header_candidates("a\rtitle\nname,id\r\n")) == [(2, ",", ["name", "id"])]
