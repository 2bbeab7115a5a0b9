"""Bytes to text, however the file was saved."""

import codecs
import errno
import io
import json
import re
import sys
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO

from topoform.model.errors import InputError, bad_input

MAX_BYTES = 1 << 30
_CHUNK_BYTES = 1 << 18
_GZIP = b"\x1f\x8b"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx and .ods are zip files; .xls
_CONFLICT = re.compile(r"^<{7} ", re.MULTILINE)
_JOINED_MARK = re.compile(r"(?<![^\n}\]])\ufeff")  # the byte order mark of a file that was appended


def read_text(
    path: Path | str, name: str | None = None, limit: int = MAX_BYTES, verbatim: bool = False, lenient: bool = False
) -> str:
    """The text of a file, or of standard input for `-`. `name` is what messages call it."""
    name = name or str(path)
    with _opened(path, name, limit) as file:
        return _text_of(_chunks(file, name, limit), name, limit, verbatim, lenient)


def read_bytes(path: Path, name: str, limit: int = MAX_BYTES) -> bytes:
    with _opened(path, name, limit) as file:
        whole = file.read(path.stat().st_size)  # a regular file in one piece, which `join` does not copy
        return b"".join([whole, *_chunks(file, name, limit)])


def decode(data: bytes, name: str, limit: int = MAX_BYTES, verbatim: bool = False, lenient: bool = False) -> str:
    """Undoes gzip, a byte order mark, UTF-16 and Windows line ends. Unless `verbatim`, it is `tidied` too.

    If `lenient`, a byte that is not text becomes U+FFFD, and the caller passes what it keeps to `refuse_undecoded`.
    """
    return _text_of(iter([data]), name, limit, verbatim, lenient)


def _text_of(chunks: Iterator[bytes], name: str, limit: int, verbatim: bool, lenient: bool) -> str:
    start = next(chunks, b"")
    if start.startswith(_GZIP):
        chunks = _unzipped(b"".join([start, *chunks]), name, limit)
        start = next(chunks, b"")
    if start.startswith(_WORKBOOKS):
        hint = "save the sheet as CSV, or unpack the archive"
        raise bad_input("this is a workbook, such as .xlsx, or a zip archive", hint, file=name)
    encoding = json.detect_encoding(start)
    text = ""
    try:
        for piece in codecs.iterdecode(chain([start], chunks), encoding, "replace" if lenient else "strict"):
            text += piece  # it grows in place, where `join` would hold a large file twice
    except MemoryError:
        text = ""
        for _ in chunks:  # if it is past the limit, more memory would not help, and this raises that error
            pass
        raise
    except UnicodeDecodeError as error:
        line = line_at(text, len(text)) + error.object.count(b"\n", 0, error.start)
        message = f"byte 0x{error.object[error.start]:02x} is not {encoding.removesuffix('-sig').upper()} text"
        raise bad_input(message, "save the file as UTF-8", file=name, line=line) from None
    if "\0" in text:
        raise bad_input("this is a binary file, not text", "give the tool's text output, or CSV", file=name)
    text = text if verbatim else tidied(text)
    text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    if "<" in text and "<<<<<<< " in text and (conflict := _CONFLICT.search(text)):  # one character is quickest to find
        hint = "keep one side, and delete the lines of <<<<<<<, ======= and >>>>>>>"
        raise bad_input("the file has a merge conflict", hint, file=name, line=line_at(text, conflict.start()))
    return _JOINED_MARK.sub("", text) if "\ufeff" in text else text


def tidied(text: str) -> str:
    """Undoes what pasting from a web page, or typing on a Mac, does to spaces and accents."""
    return text if text.isascii() else unicodedata.normalize("NFC", text.replace("\u00a0", " "))


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


@contextmanager
def _opened(path: Path | str, name: str, limit: int) -> Iterator[IO[bytes]]:
    try:
        if str(path) == "-":
            if not sys.stdin:
                raise OSError(errno.EBADF, "it is closed")
            yield sys.stdin.buffer
        elif Path(path).stat().st_size > limit:
            raise _too_large(name, limit)
        else:
            with Path(path).open("rb") as file:
                yield file
    except OSError as error:
        raise bad_input(f"cannot be read: {error.strerror}", "check the path and its permissions", file=name) from None


def _unzipped(data: bytes, name: str, limit: int) -> Iterator[bytes]:
    import gzip

    try:
        with gzip.open(io.BytesIO(data)) as file:
            yield from _chunks(file, name, limit)
    except (OSError, EOFError, zlib.error):
        raise bad_input("the gzip data is damaged or cut short", "copy the file again", file=name) from None


def _chunks(file: IO[bytes] | io.BufferedIOBase, name: str, limit: int) -> Iterator[bytes]:
    """A pipe or gzip does not tell its size, and `read(limit)` would reserve the whole limit."""
    size = 0
    while chunk := file.read(_CHUNK_BYTES):
        size += len(chunk)
        if size > limit:
            raise _too_large(name, limit)
        yield chunk


def _too_large(name: str, limit: int) -> InputError:
    return bad_input(
        f"the file is larger than the limit of {limit >> 20:,} MiB", "check that it is the right file", file=name
    )
