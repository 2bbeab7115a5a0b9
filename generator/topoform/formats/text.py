"""Bytes to text, however the file was saved."""

import errno
import io
import json
import re
import sys
import unicodedata
import zlib
from pathlib import Path
from typing import IO

from topoform.model.errors import InputError, bad_input

MAX_BYTES = 1 << 30
_CHUNK_BYTES = 1 << 18
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx and .ods are zip files; .xls
_CONFLICT = re.compile(r"^<{7} ", re.MULTILINE)
_JOINED_MARK = re.compile(r"(?<![^\n}\]])\ufeff")  # the byte order mark of a file that was appended


def read_text(
    path: Path | str, name: str | None = None, limit: int = MAX_BYTES, verbatim: bool = False, lenient: bool = False
) -> str:
    """The text of a file, or of standard input for `-`. `name` is what messages call it."""
    name = name or str(path)
    return decode(read_bytes(path, name, limit), name, limit, verbatim, lenient)


def read_bytes(path: Path | str, name: str, limit: int = MAX_BYTES) -> bytes:
    try:
        if str(path) == "-":
            if not sys.stdin:
                raise OSError(errno.EBADF, "it is closed")
            return _read_at_most(sys.stdin.buffer, name, limit)
        size = Path(path).stat().st_size
        if size > limit:
            raise _too_large(name, limit)
        with Path(path).open("rb") as file:
            return _read_at_most(file, name, limit, size)
    except OSError as error:
        raise bad_input(f"cannot be read: {error.strerror}", "check the path and its permissions", file=name) from None


def decode(data: bytes, name: str, limit: int = MAX_BYTES, verbatim: bool = False, lenient: bool = False) -> str:
    """Undoes gzip, a byte order mark, UTF-16 and Windows line ends. Unless `verbatim`, it is `tidied` too.

    If `lenient`, a byte that is not text becomes U+FFFD, and the caller passes what it keeps to `refuse_undecoded`.
    """
    if data[:2] == b"\x1f\x8b":
        data = _unzip(data, name, limit)
    if data.startswith(_WORKBOOKS):
        hint = "save the sheet as CSV, or unpack the archive"
        raise bad_input("this is a workbook, such as .xlsx, or a zip archive", hint, file=name)
    encoding = json.detect_encoding(data)
    try:
        text = data.decode(encoding, "replace" if lenient else "strict")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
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


def _unzip(data: bytes, name: str, limit: int) -> bytes:
    import gzip

    try:
        with gzip.open(io.BytesIO(data)) as file:
            return _read_at_most(file, name, limit)
    except (OSError, EOFError, zlib.error):
        raise bad_input("the gzip data is damaged or cut short", "copy the file again", file=name) from None


def _read_at_most(file: IO[bytes] | io.BufferedIOBase, name: str, limit: int, known_size: int = 0) -> bytes:
    """In chunks, since `read(limit)` would reserve the whole limit. A pipe or gzip does not tell its size."""
    chunks = [file.read(known_size)]  # a regular file in one piece, which `join` does not copy
    size = len(chunks[0])
    while chunk := file.read(_CHUNK_BYTES):
        chunks.append(chunk)
        size += len(chunk)
        if size > limit:
            raise _too_large(name, limit)
    return b"".join(chunks)


def _too_large(name: str, limit: int) -> InputError:
    return bad_input(
        f"the file is larger than the limit of {limit >> 20:,} MiB", "check that it is the right file", file=name
    )
