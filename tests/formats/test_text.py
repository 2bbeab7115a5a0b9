import gzip
import io
import sys
import tracemalloc
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from topoform.formats.text import decode, read_text
from topoform.model.errors import InputError


def test_files_past_the_size_limit_are_refused_even_when_compressed(tmp_path):
    for data in (b"x" * 2000, gzip.compress(b"x" * 2000)):
        (tmp_path / "big").write_bytes(data)
        with pytest.raises(InputError, match="larger than the limit"):
            read_text(tmp_path / "big", limit=1000)


@given(st.binary(max_size=40) | st.binary(max_size=20).map(lambda data: b"\x1f\x8b" + data))
def test_any_bytes_give_text_or_our_error(data):
    with suppress(InputError):
        assert "\r" not in decode(data, "f")


def test_a_large_file_reads_like_a_small_one(tmp_path):
    (tmp_path / "big").write_bytes(("line\r\n" * 1_000_000).encode("utf-16"))
    assert read_text(tmp_path / "big") == "line\n" * 1_000_000
    (tmp_path / "big").write_bytes(b"line\n" * 1_000_000 + b"\xff")
    with pytest.raises(InputError, match="big:1000001: byte 0xff"):
        read_text(tmp_path / "big")


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
@pytest.mark.parametrize("mark", ["", "\ufeff"], ids=["bare", "marked"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_every_unicode_encoding_gives_the_same_text(encoding, mark, pack):
    assert decode(pack(f"{mark}rack\u00a0e\u0301\r\nb\rc\n".encode(encoding)), "f") == "rack \u00e9\nb\nc\n"


def test_a_bad_byte_is_named_after_a_byte_order_mark_too():
    with pytest.raises(InputError, match="f:2: byte 0xe9 is not UTF-8"):
        decode(b"\xef\xbb\xbfname\n\xe9\n", "f")


@pytest.mark.parametrize("data", [bytes(64), b"\x7fELF\x02\x01\x01\x00"])
def test_a_binary_file_is_refused(data):
    with pytest.raises(InputError, match="binary file"):
        decode(data, "f")


def test_standard_input_is_read_up_to_the_limit(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"x" * 1000)))
    assert read_text("-", limit=1000) == "x" * 1000
    sys.stdin.seek(0)
    with pytest.raises(InputError, match="larger than the limit"):
        read_text("-", limit=999)


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
def test_a_small_file_takes_little_memory(tmp_path, pack):
    (tmp_path / "small").write_bytes(pack(b"text"))
    tracemalloc.start()
    try:
        assert read_text(tmp_path / "small") == "text"
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 10_000_000


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_character_or_line_end_may_straddle_two_chunks(tmp_path, monkeypatch, encoding):
    monkeypatch.setattr("topoform.formats.text._CHUNK_BYTES", 5)
    (tmp_path / "f").write_bytes(("e\u0301\U0001f5a5 r\u00e9\r\n" * 9).encode(encoding))
    assert read_text(tmp_path / "f") == "\u00e9\U0001f5a5 r\u00e9\n" * 9
