"""YAML that was pasted from a web page, where a no-break space may be layout or part of a value."""

import re

from ruamel.yaml import events

from topoform.formats.yaml_events import parse_events

_NO_BREAK = "\u00a0"


def with_plain_layout(text: str) -> str:
    """Makes spaces of the no-break spaces outside values. The text must be valid once all of them are spaces."""
    if _NO_BREAK not in text:
        return text
    plain = text.replace(_NO_BREAK, " ")
    characters = list(plain)
    for event in parse_events(plain):
        if isinstance(event, events.ScalarEvent):
            start, end = event.start_mark.index, event.end_mark.index
            value = text[start:end]
            # Its anchor, its block header and the indentation of its lines are layout too.
            for layout in re.finditer(r"\A(?:[&!]\S*\s+)*(?:[|>].*)?|\n\s*", value):
                value = value[: layout.start()] + layout[0].replace(_NO_BREAK, " ") + value[layout.end() :]
            characters[start:end] = value
    return "".join(characters)
