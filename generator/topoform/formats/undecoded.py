"""Bytes that are not UTF-8 do no harm in a comment or an unused column, and must not become part of a name."""

import re
from collections.abc import Sequence

import msgspec

from topoform.formats.text import line_at
from topoform.model.errors import bad_input
from topoform.model.reply import Reply

_MARK = "\ufffd"  # what a lenient read leaves of such a byte
_WORD = re.compile(rf"\w{{0,40}}{_MARK}[\w{_MARK}]{{0,40}}")


def refuse_undecoded(kept: object, replies: Sequence[Reply]) -> None:
    """`kept` is what was taken from the replies."""
    marked = [reply for reply in replies if _MARK in reply.text]
    if not marked:
        return
    text = msgspec.json.encode(kept, enc_hook=str).decode()
    if _MARK not in text or not (found := _WORD.search(text, max(text.index(_MARK) - 40, 0))):
        return
    word = found[0]
    reply = next((reply for reply in marked if word in reply.text), marked[0])
    line = line_at(reply.text, reply.text.index(word if word in reply.text else _MARK))
    hint = 'save the file as UTF-8; in Excel, as "CSV UTF-8"'
    raise bad_input(f"{word!r} has a byte that is not UTF-8 text", hint, file=reply.name, line=line)
