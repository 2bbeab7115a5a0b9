"""YAML to plain values, with the place of each key and limits on nesting and aliases."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct
from ruamel.yaml import events
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from topoform.formats.yaml_events import TAB_INDENTS, parse_events
from topoform.model.errors import InputError, Key, Problem

MAX_DEPTH = 100
MAX_ALIASED_VALUES = 100_000
_CHARACTERS_A_VALUE = 100  # so that aliases of one long text count as many
_LARGE = 200_000  # the C parser is far faster, but stricter about colons in hand-written flow style
_WORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,19})(\.[0-9]{1,17})?")
_SYNTAX_HINT = "check the indentation, quotes and brackets here; quote a value that holds [ ] * : or #"


class Document(Struct):
    value: Any
    places: dict[Key, tuple[int, int]] = {}

    def place(self, key: Key) -> tuple[int, int]:
        """The line and column of `key`, or of the nearest thing that holds it."""
        while key and key not in self.places:
            key = key[:-1]
        return self.places.get(key, (1, 1))


def read_yaml(text: str, name: str, as_kubectl: bool = False) -> list[Document]:
    """Every document in `text`. A number whose spelling matters, such as 25.10 or 007, stays a string.

    `as_kubectl` always takes the C parser, of which the one in kubectl is a port.
    """
    try:
        return _Reader(parse_events(text, pure=len(text) < _LARGE and not as_kubectl), name).documents()
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        line, column = (mark.line + 1, mark.column + 1) if mark else (None, None)
        cause = ", ".join(part for part in (error.context, error.problem) if part)
        if mark and "cannot start any token" in cause and text[mark.index : mark.index + 1] == "\t":
            cause = TAB_INDENTS  # the C parser does not name the character
        raise InputError(Problem(f"not valid YAML: {cause}", _SYNTAX_HINT, (), name, line, column)) from None
    except (YAMLError, ValueError, OverflowError, AssertionError) as error:  # ruamel raises all four on odd input
        cause = str(error).partition("\n")[0]
        raise InputError(Problem(f"not valid YAML: {cause}", _SYNTAX_HINT, (), name)) from None


def _scalar(event: Any) -> Any:
    text = event.value
    if event.style or event.tag:
        return text
    if text in _WORDS:
        return _WORDS[text]
    if match := _NUMBER.fullmatch(text):
        number = float(text) if match[1] else int(text)
        return number if str(number) == text else text
    return text


class _Reader:
    def __init__(self, stream: Iterator[Any], name: str) -> None:
        self.stream = stream
        self.name = name
        self.places: dict[Key, tuple[int, int]] = {}
        self.anchors: dict[str, tuple[Any, int, int]] = {}  # value, size, height
        self.repeats: list[Problem] = []
        self.values = self.aliased = self.deepest = 0

    def documents(self) -> list[Document]:
        found = []
        for event in self.stream:
            if isinstance(event, events.DocumentStartEvent):
                self.places = {}
                value = self.value(next(self.stream), ())
                if value is not None:
                    found.append(Document(value, self.places))
        if self.repeats:
            raise InputError(*self.repeats)
        return found

    def value(self, event: Any, key: Key) -> Any:
        if isinstance(event, events.AliasEvent):
            return self.alias(event, key)
        before, outer, self.deepest = self.values, self.deepest, 0
        self.values += 1
        self.reach(len(key), event)
        value: Any
        if isinstance(event, events.MappingStartEvent):
            value = self.mapping(key)
        elif isinstance(event, events.SequenceStartEvent):
            value = self.sequence(key)
        else:
            value = _scalar(event)
            self.values += len(event.value) // _CHARACTERS_A_VALUE
        if event.anchor:
            self.anchors[event.anchor] = (value, self.values - before, self.deepest - len(key))
        self.deepest = max(outer, self.deepest)
        return value

    def alias(self, event: Any, key: Key) -> Any:
        if event.anchor not in self.anchors:
            hint = "define the anchor above its use; quote a pattern that starts with *"
            raise InputError(self.problem(event, f"*{event.anchor} names no anchor", hint))
        value, size, height = self.anchors[event.anchor]
        self.reach(len(key) + height, event)
        self.values += size
        self.aliased += size
        if self.aliased > MAX_ALIASED_VALUES:
            message = f"aliases expand to more than {MAX_ALIASED_VALUES:,} values"
            raise InputError(self.problem(event, message, "use fewer nested aliases"))
        return value

    def sequence(self, key: Key) -> list[Any]:
        items: list[Any] = []
        while not isinstance(event := next(self.stream), events.SequenceEndEvent):
            items.append(self.value(event, self.mark((*key, len(items)), event)))
        return items

    def mapping(self, key: Key) -> dict[str, Any]:
        items: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        while not isinstance(event := next(self.stream), events.MappingEndEvent):
            if not isinstance(event, events.ScalarEvent):
                raise InputError(self.problem(event, "a key must be plain text", _SYNTAX_HINT))
            name = event.value
            if name in items:
                self.repeats.append(self.problem(event, f"the key {name!r} is given twice", "keep one of them"))
            value = self.value(next(self.stream), self.mark((*key, name), event))
            if name == "<<" and not event.style:
                merged = self.merge(event, value) | merged
            else:
                items[name] = value
        return merged | items if merged else items

    def merge(self, event: Any, value: Any) -> dict[str, Any]:
        parts = value if isinstance(value, list) else [value]
        if not all(isinstance(part, dict) for part in parts):
            raise InputError(self.problem(event, "<< can only merge mappings", "give it an alias of a mapping"))
        return {name: item for part in reversed(parts) for name, item in part.items()}

    def reach(self, depth: int, event: Any) -> None:
        self.deepest = max(self.deepest, depth)
        if depth > MAX_DEPTH:
            message = f"nested more than {MAX_DEPTH} levels deep"
            raise InputError(self.problem(event, message, "check that it is the right file"))

    def mark(self, key: Key, event: Any) -> Key:
        self.places[key] = (event.start_mark.line + 1, event.start_mark.column + 1)
        return key

    def problem(self, event: Any, message: str, hint: str) -> Problem:
        return Problem(message, hint, (), self.name, event.start_mark.line + 1, event.start_mark.column + 1)
