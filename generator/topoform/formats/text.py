"""Bytes to text, however the file was saved."""

import codecs
import errno
import io
import sys
import unicodedata
import zlib
from contextlib import suppress
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import IO

from topoform.model.errors import InputError, bad_input

MAX_BYTES = 1 << 30
_LARGE = 1 << 22
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_text(path: Path | str, name: str | None = None, limit: int = MAX_BYTES) -> str:
    """The text of a file, or of standard input for `-`. `name` is what messages call it."""
    name = name or str(path)
    with suppress(OSError, ValueError):  # the plain way below explains, and takes pipes and empty files
        if str(path) != "-" and _LARGE < Path(path).stat().st_size <= limit:
            with Path(path).open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as data:
                return decode(data, name, limit)  # spares a copy of the whole file
    return decode(read_bytes(path, name, limit), name, limit)


def read_bytes(path: Path | str, name: str, limit: int = MAX_BYTES) -> bytes:
    try:
        if str(path) == "-":
            if not sys.stdin:
                raise OSError(errno.EBADF, "it is closed")
            return _read_at_most(sys.stdin.buffer, name, limit)
        if Path(path).stat().st_size > limit:
            raise _too_large(name, limit)
        with Path(path).open("rb") as file:
            return _read_at_most(file, name, limit)
    except OSError as error:
        raise bad_input(f"cannot be read: {error.strerror}", "check the path and its permissions", file=name) from None


def decode(data: bytes | mmap, name: str, limit: int = MAX_BYTES) -> str:
    """Undoes gzip, a byte order mark, UTF-16 and Windows line ends."""
    if data[:2] == b"\x1f\x8b":
        data = _unzip(bytes(data), name, limit)
    encoding = _encoding(data[:4])
    try:
        text = str(data, encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].count(b"\n") + 1
        message = f"byte 0x{data[error.start]:02x} is not {encoding.removesuffix('-sig').upper()} text"
        raise bad_input(message, "save the file as UTF-8", file=name, line=line) from None
    if "\0" in text:
        raise bad_input("this is a binary file, not text", "give the tool's text output, or CSV", file=name)
    if not text.isascii():  # text that was pasted from a web page, or typed on a Mac
        text = unicodedata.normalize("NFC", text.replace("\u00a0", " "))
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def _encoding(data: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return encoding
    if len(data) >= 4 and data[0] and data[2] and data[1] == data[3] == 0:
        return "utf-16-le"
    return "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8"


def _unzip(data: bytes, name: str, limit: int) -> bytes:
    import gzip

    try:
        with gzip.open(io.BytesIO(data)) as file:
            return _read_at_most(file, name, limit)
    except (OSError, EOFError, zlib.error):
        raise bad_input("the gzip data is damaged or cut short", "copy the file again", file=name) from None


def _read_at_most(file: IO[bytes] | io.BufferedIOBase, name: str, limit: int) -> bytes:
    data = file.read(limit + 1)
    if len(data) > limit:
        raise _too_large(name, limit)
    return data


def _too_large(name: str, limit: int) -> InputError:
    return bad_input(
        f"the file is larger than the limit of {limit >> 20:,} MiB", "check that it is the right file", file=name
    )
