"""Lays out the map: a cell for each leaf, in a box for each switch above, in a band for each switch above that."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from topoform.formats.templates import render
from topoform.model.finding import count
from topoform.model.node import Node
from topoform.model.topology import SwitchPath
from topoform.outputs.offers import Area
from topoform.outputs.plan import Plan

_WIDTH, _MARGIN, _GAP, _TITLE, _LEGEND = 880, 10, 4, 18, 48
_NAMED_CELLS = 64  # beyond this, a cell shows only its count
_MAX_CELLS = 600  # beyond this, a cell is a switch of the next tier up
_CHARACTER = 6.7  # pixels, in an 11 px monospace font


@dataclass(frozen=True)
class _Contents:
    """What the cells stand for, and what is in each."""

    what: str
    nodes: Mapping[SwitchPath, int]
    serving: Mapping[SwitchPath, list[str]]
    warned: set[SwitchPath]

    @cached_property
    def cell_size(self) -> tuple[int, int]:
        if len(self.nodes) > _NAMED_CELLS:
            return max(26, int(len(str(max(self.nodes.values()))) * _CHARACTER) + 8), 20
        return 160, 48 if self.serving else 34


@dataclass(frozen=True)
class _Cell:
    name: str
    x: int
    y: int
    classes: str
    nodes: int
    lines: Sequence[str]


@dataclass(frozen=True)
class _Box:
    title: str
    width: int
    height: int
    cells: Sequence[_Cell]


@dataclass(frozen=True)
class _Band:
    title: str
    y: int
    boxes: list[tuple[int, int, _Box]] = field(default_factory=list)


def draw_map(plan: Plan) -> str:
    contents = _contents(plan)
    bands, height = _bands(contents)
    total = len(contents.nodes)
    return render(
        __package__,
        "map.svg.j2",
        width=_WIDTH,
        height=height,
        what=contents.what,
        cut_short=f" The first {_MAX_CELLS} of {total:,} are shown." if total > _MAX_CELLS else "",
        cell_width=contents.cell_size[0],
        cell_height=contents.cell_size[1],
        bands=bands,
    )


def _contents(plan: Plan) -> _Contents:
    topology = plan.topology
    depth = topology.depth_with_at_most(_MAX_CELLS)

    def cell(node: Node) -> SwitchPath:
        if depth:
            return node.path[:depth]
        return (node.domain,) if node.domain else ()

    nodes: Counter[SwitchPath] = Counter()
    for members in topology.places.values():
        nodes[cell(members[0])] += len(members)
    del nodes[()]
    serving: dict[SwitchPath, list[str]] = defaultdict(list)
    for area in plan.offers(Area):
        for path in set(map(cell, area.nodes)):
            serving[path].append(area.name)
    flagged = plan.warned_nodes()
    warned = {cell(node) for node in topology.nodes if node.name in flagged} if flagged else set()
    if not depth:
        what = "an NVLink domain"
    else:
        what = "a leaf" if depth == topology.tiers else f"a tier-{topology.tiers - depth} switch"
    return _Contents(what, nodes, serving, warned)


def _bands(contents: _Contents) -> tuple[list[_Band], int]:
    """The bands, whose boxes wrap like words, and the height of the whole."""
    grouped: dict[SwitchPath, dict[SwitchPath, list[SwitchPath]]] = defaultdict(lambda: defaultdict(list))
    for path in sorted(contents.nodes)[:_MAX_CELLS]:
        grouped[path[:-2]][path[:-1]].append(path)
    bands, y = [], _LEGEND
    for above, parents in grouped.items():
        band = _Band(_fit(" / ".join(above), _WIDTH - 2 * _MARGIN), y)
        y += _TITLE if above else 0
        x, tallest = _MARGIN, 0
        for parent, paths in parents.items():
            box = _box(parent, paths, contents)
            if x + box.width > _WIDTH - _MARGIN:
                x, y, tallest = _MARGIN, y + tallest + _GAP, 0
            band.boxes.append((x, y, box))
            x, tallest = x + box.width + _GAP, max(tallest, box.height)
        y += tallest + _MARGIN
        bands.append(band)
    return bands, y


def _box(parent: SwitchPath, paths: list[SwitchPath], contents: _Contents) -> _Box:
    step_x, step_y = (side + _GAP for side in contents.cell_size)
    columns = min(len(paths), (_WIDTH - 2 * _MARGIN - _GAP) // step_x)
    title, top = (parent[-1], _TITLE) if parent else ("", _GAP)
    cells = []
    for index, path in enumerate(paths):
        row, column = divmod(index, columns)
        cells.append(_cell(path, _GAP + column * step_x, top + row * step_y, contents))
    width = max(columns * step_x + _GAP, min(int(len(title) * _CHARACTER) + 3 * _GAP, 164))
    return _Box(_fit(title, width - 2 * _GAP), width, cells[-1].y + step_y, cells)


def _cell(path: SwitchPath, x: int, y: int, contents: _Contents) -> _Cell:
    classes = "c" + " s" * (path in contents.serving) + " w" * (path in contents.warned)
    lines = []
    if len(contents.nodes) <= _NAMED_CELLS:
        texts = (path[-1], count(contents.nodes[path], "node"), ", ".join(contents.serving.get(path, ())))
        lines = [_fit(text, contents.cell_size[0] - 10) for text in texts if text]
    return _Cell(path[-1], x, y, classes, contents.nodes[path], lines)


def _fit(text: str, pixels: int) -> str:
    """Cut in the middle, since names differ at their ends."""
    room = int(pixels / _CHARACTER)
    return text if len(text) <= room else f"{text[: room // 2]}…{text[len(text) - (room - 1) // 2 :]}"
