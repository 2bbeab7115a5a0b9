"""Writes each automatic choice into cluster.yaml, keeping its comments."""

import io
from collections.abc import Callable, Mapping
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import YAMLError
from ruamel.yaml.scalarstring import DoubleQuotedScalarString
from ruamel.yaml.util import load_yaml_guess_indent

from topoform.formats.text import read_text
from topoform.formats.yaml_writer import scalar
from topoform.inventory.load import load_inventory
from topoform.model.errors import Key, bad_input
from topoform.plan.choices import automatic_choices
from topoform.workspace.build import load, plan_from
from topoform.workspace.disk import locked, write_files
from topoform.workspace.repository import Repository


def pin(repository: Repository, cluster: str) -> dict[Key, Any]:
    """The choices that were written."""
    path = repository.config_file(cluster)
    with locked(repository.folder(cluster)):
        inventory, snapshots = load(repository, cluster)
        if not (choices := automatic_choices(plan_from(inventory, snapshots))):
            return {}
        try:
            text = with_settings(read_text(path), choices)
        except YAMLError as error:
            raise bad_input(
                f"cannot be edited: {str(error).partition(chr(10))[0]}", "simplify its tags and merges", file=str(path)
            ) from None
        plan_from(load_inventory(cluster, text, str(path)), snapshots)  # never write what would not build
        write_files({path: (text.replace("\n", "\r\n") if b"\r\n" in path.read_bytes() else text).encode()})
    return choices


def with_settings(text: str, settings: Mapping[Key, Any]) -> str:
    editor = YAML()
    editor.preserve_quotes = True
    editor.width = 1 << 20
    editor.explicit_start = any(line.startswith("---") for line in text.split("\n"))
    _, indent, offset = load_yaml_guess_indent(text)
    editor.indent(mapping=_mapping_indent(text), sequence=max(indent or 2, (offset or 0) + 2), offset=offset or 0)
    document = editor.load(text)
    for key, value in settings.items():
        parent = document
        for part in key[:-1]:
            parent = _own_mapping(parent, part, lambda found: _uses(document, found) > 1)
        _set(parent, key[-1], _styled(value), at_end=parent is document or not _ends_in_comment(parent))
    output = io.StringIO()
    editor.dump(document, output)
    return output.getvalue()


def _mapping_indent(text: str) -> int:
    return next(
        (
            len(line) - len(rest)
            for line in text.split("\n")
            if line[:1] == " " and (rest := line.lstrip())[:1] not in "#-"
        ),
        2,
    )


def _own_mapping(parent: CommentedMap, key: str | int, shared: Callable[[CommentedMap], bool]) -> CommentedMap:
    """The mapping at `key`. One that an anchor shares is copied, so that the change stays here."""
    found = parent.get(key)
    if isinstance(found, CommentedMap) and not shared(found):
        return found
    own = CommentedMap(found.items() if found else ())
    if found is None or found.fa.flow_style():
        own.fa.set_flow_style()
    if found is not None:
        own.ca.items.update(found.ca.items)
    _set(parent, key, own, at_end=not _ends_in_comment(parent))
    return own


def _uses(value: Any, target: CommentedMap) -> int:
    if not isinstance(value, CommentedMap):
        return 0
    return (value is target) + sum(_uses(inner, target) for inner in (*value.values(), *value.merge))


def _set(parent: CommentedMap, key: str | int, value: Any, at_end: bool) -> None:
    if key in parent or at_end:
        parent[key] = value
    else:  # at the end, it would land below the comment that heads the next section
        parent.insert(0, key, value)


def _ends_in_comment(value: Any) -> bool:
    """Whether a blank line or a comment line follows. It is stored with the last item before it."""
    if not isinstance(value, CommentedMap | CommentedSeq) or not value or value.fa.flow_style():
        return False
    last = list(value)[-1] if isinstance(value, CommentedMap) else len(value) - 1
    tokens = [token for token in value.ca.items.get(last, ()) if hasattr(token, "value")]
    return any("\n" in token.value[:-1] for token in tokens) or _ends_in_comment(value[last])


def _styled(value: Any) -> Any:
    if isinstance(value, str):
        return value if scalar(value) == value else DoubleQuotedScalarString(value)
    if isinstance(value, list | dict):
        items = (
            CommentedSeq(map(_styled, value))
            if isinstance(value, list)
            else CommentedMap({k: _styled(v) for k, v in value.items()})
        )
        items.fa.set_flow_style()
        return items
    return value
