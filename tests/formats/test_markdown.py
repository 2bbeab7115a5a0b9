from topoform.formats.markdown import escape


def test_markdown_keeps_a_name_as_text():
    assert escape("<b>|[x](y)`\n@all mlx5_0") == r"&lt;b&gt;\|\[x\](y)\` @&#8203;all mlx5_0"
