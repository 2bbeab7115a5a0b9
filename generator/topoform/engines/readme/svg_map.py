"""A map of the cluster in SVG: a cell for each leaf, in a box for each switch above."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from html import escape

from topoform.model.finding import count
from topoform.model.node import Node
from topoform.model.topology import SwitchPath
from topoform.plan import Plan

_WIDTH, _MARGIN, _GAP, _TITLE = 880, 10, 4, 18
_NAMED_CELLS = 64  # beyond this, a cell shows only its count
_MAX_CELLS = 600  # beyond this, a cell is a switch of the next tier up
_CHARACTER = 6.7  # pixels, in an 11 px monospace font
_STYLE = (
    "text{font:11px "
    "ui-monospace,Menlo,Consolas,monospace;fill:#1f2328}.h{font-weight:bold}.b{fill:#f6f8fa;stroke:#d0d7de}"
    ".c{fill:#fff;stroke:#8c959f}.s{fill:#b6e3ff}.w{stroke:#cf222e;stroke-width:2.5}.n{text-anchor:middle}"
)


@dataclass(frozen=True)
class _Cells:
    what: str
    nodes: Mapping[SwitchPath, int]
    serving: Mapping[SwitchPath, list[str]]
    warned: set[SwitchPath]

    @property
    def size(self) -> tuple[int, int]:
        if len(self.nodes) > _NAMED_CELLS:
            return max(26, int(len(str(max(self.nodes.values()))) * _CHARACTER) + 8), 20
        return 160, 48 if self.serving else 34


def draw_map(plan: Plan) -> str:
    cells = _cells(plan)
    sections: dict[SwitchPath, dict[SwitchPath, list[SwitchPath]]] = defaultdict(lambda: defaultdict(list))
    for path in sorted(cells.nodes)[:_MAX_CELLS]:
        sections[path[:-2]][path[:-1]].append(path)
    lines, y = list(_legend(cells)), 48
    for above, boxes in sections.items():
        if above:
            lines.append(
                f'<text class="h" x="{_MARGIN}" y="{y + 12}">{_fit(" / ".join(above), _WIDTH - 2 * _MARGIN)}</text>'
            )
            y += _TITLE
        x, tallest = _MARGIN, 0
        for parent, paths in boxes.items():
            width, height, drawn = _box(parent, paths, cells)
            if x + width > _WIDTH - _MARGIN:
                x, y, tallest = _MARGIN, y + tallest + _GAP, 0
            # Cells are placed within their box, so that a new rack changes few lines.
            lines += [f'<g transform="translate({x} {y})">', *drawn, "</g>"]
            x, tallest = x + width + _GAP, max(tallest, height)
        y += tallest + _MARGIN
    frame = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{y}"><rect '
        'width="100%" height="100%" fill="#fff"/>'
    )
    return "\n".join([frame, f"<style>{_STYLE}</style>", *lines, "</svg>\n"])


def _cells(plan: Plan) -> _Cells:
    topology = plan.topology
    depth = topology.tiers
    while depth > 1 and len({path[:depth] for path in topology.leaves}) > _MAX_CELLS:
        depth -= 1

    def cell(node: Node) -> SwitchPath:
        return node.path[:depth] if depth else (node.domain,) if node.domain else ()

    nodes: Counter[SwitchPath] = Counter()
    for members in topology.places.values():
        nodes[cell(members[0])] += len(members)
    del nodes[()]
    serving: dict[SwitchPath, list[str]] = defaultdict(list)
    for entry in plan.serving:
        for one in entry.sets:
            for path in {cell(entry.option.nodes[name]) for claim in one.claims if claim.holds for name in claim.nodes}:
                serving[path].append(one.name)
    flagged = {name for finding in plan.findings if finding.severity == "warning" for name in finding.nodes}
    warned = {cell(node) for node in topology.nodes if node.name in flagged} if flagged else set()
    what = (
        "an NVLink domain"
        if not depth
        else "a leaf"
        if depth == topology.tiers
        else f"a tier-{topology.tiers - depth} switch"
    )
    return _Cells(what, nodes, serving, warned)


def _legend(cells: _Cells) -> Iterator[str]:
    cut = f" The first {_MAX_CELLS} of {len(cells.nodes):,} are shown." if len(cells.nodes) > _MAX_CELLS else ""
    yield f'<text x="{_MARGIN}" y="16">Each cell is {cells.what}, with its number of nodes.{cut}</text>'
    for x, style, meaning in ((_MARGIN, "w", "has a warning"), (150, "s", "can run a slice")):
        yield (
            f'<rect class="c {style}" x="{x}" y="25" width="14" height="14"/><text x="{x + 20}" y="36">{meaning}</text>'
        )


def _box(parent: SwitchPath, paths: list[SwitchPath], cells: _Cells) -> tuple[int, int, list[str]]:
    width, height = cells.size
    columns = min(len(paths), (_WIDTH - 2 * _MARGIN - _GAP) // (width + _GAP))
    top = _TITLE if parent else _GAP
    title = parent[-1] if parent else ""
    total = max(columns * (width + _GAP) + _GAP, min(int(len(title) * _CHARACTER) + 3 * _GAP, 164))
    bottom = top + -(-len(paths) // columns) * (height + _GAP)
    drawn = [
        (
            f'<rect class="b" width="{total}" height="{bottom}" rx="4"/><text x="{_GAP}" '
            f'y="13">{_fit(title, total - 2 * _GAP)}</text>'
        )
    ]
    for index, path in enumerate(paths):
        drawn.append(
            _cell(path, _GAP + index % columns * (width + _GAP), top + index // columns * (height + _GAP), cells)
        )
    return total, bottom, drawn


def _cell(path: SwitchPath, x: int, y: int, cells: _Cells) -> str:
    width, height = cells.size
    style = "c" + " s" * (path in cells.serving) + " w" * (path in cells.warned)
    shape = (
        f'<rect class="{style}" x="{x}" y="{y}" width="{width}" height="{height}" '
        f'rx="3"><title>{escape(path[-1])}</title></rect>'
    )
    if len(cells.nodes) > _NAMED_CELLS:
        return f'{shape}<text class="n" x="{x + width // 2}" y="{y + 14}">{cells.nodes[path]}</text>'
    rows = filter(None, (path[-1], count(cells.nodes[path], "node"), ", ".join(cells.serving.get(path, ()))))
    return shape + "".join(
        f'<text x="{x + 5}" y="{y + 14 * row}">{_fit(text, width - 10)}</text>' for row, text in enumerate(rows, 1)
    )


def _fit(text: str, pixels: int) -> str:
    """Cut in the middle, since names differ at their ends."""
    room = int(pixels / _CHARACTER)
    return escape(text if len(text) <= room else f"{text[: room // 2]}…{text[len(text) - (room - 1) // 2 :]}")
