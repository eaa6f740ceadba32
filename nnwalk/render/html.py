"""Blocks → HTML that needs nothing else: no script, no font and no network."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

from nnwalk.render import breaks, paper
from nnwalk.render.blocks import (
    Block,
    Chart,
    Code,
    Diagram,
    Equation,
    Heading,
    Line,
    Math,
    Matrix,
    Page,
    Paragraph,
    Prose,
    Space,
    Table,
    Title,
    Working,
    title_of,
)
from nnwalk.render.mathml import mathml, text
from nnwalk.render.plain import Plain
from nnwalk.render.typeset import prose_size, size

# Widths in ems of mathematics. Browsers do not break MathML, so we hand them pieces to wrap.
_PHONE, _DESK = 19.0, 37.0
_SHELL = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
:root{{color-scheme:light dark;-webkit-text-size-adjust:100%}}
body{{max-width:44em;margin:2em auto;padding:0 1em;font-size:17px;color:#1b1b1f;background:#fff}}
@media screen and (prefers-color-scheme:dark){{body{{color:#e6e4df;background:#17181b}}}}
@media screen and (max-width:30em){{body{{margin-top:1em;font-size:16px}}}}
@media print{{body{{margin:0 auto;padding:0;font-size:11pt}}}}
@page{{margin:2cm}}
</style>
<body>
{fragment}</body>
</html>
"""


def document(page: Page) -> str:
    return _SHELL.format(title=text(title_of(page)), fragment=fragment(page))


def fragment(page: Page) -> str:
    """For a notebook or another page: its styles reach nothing outside it."""
    blocks = "\n".join(map(_block, page))
    # Without the last two classes, a notebook's MathJax would read a user's $ as mathematics.
    classes = "nnwalk tex2jax_ignore mathjax_ignore"
    return f'<style>{_styles()}</style>\n<div class="{classes}">\n{blocks}\n</div>\n'


@cache
def _styles() -> str:
    css = Path(__file__).with_name("page.css").read_text("utf-8")
    return re.sub(r"\s*([{};])\s*", r"\1", " ".join(re.sub(r"(?s)/\*.*?\*/", "", css).split()))


def _tag(name: str, classes: str, inner: str) -> str:
    opening = f'{name} class="{classes}"' if (classes := classes.strip()) else name
    return f"<{opening}>{inner}</{name}>"


def _at_each_width(name: str, build: Callable[[float], str]) -> str:
    wide, narrow = build(_DESK), build(_PHONE)
    return wide if wide == narrow else _tag(name, "wide", wide) + _tag(name, "narrow", narrow)


def _math(math: Math, room: float = _PHONE) -> str:
    if size(math) <= room:
        return mathml(math)
    if any(isinstance(node, Matrix) for node in math):
        return _at_each_width("span", lambda most: _wrapped(breaks.split_matrices(math, most - 5)))
    return _wrapped(math, room)


def _wrapped(math: Math, room: float = _PHONE) -> str:
    """A line breaks between the spans if it can, and else between the pieces in one."""
    return "".join(
        _tag(
            "span",
            "clause",
            "".join(
                mathml(breaks.joinable(piece, number == place == 0))
                for place, piece in enumerate(clause)
            ),
        )
        for number, clause in enumerate(breaks.clauses(math, room))
    )


def _prose(prose: Prose) -> str:
    return "".join(
        text(part) if isinstance(part, str) else _math(part, paper.PIECE) for part in prose
    )


def _note(note: str) -> str:
    return f' <span class="note">{text(note)}</span>' if note else ""


def _block(block: Block) -> str:
    match block:
        case Paragraph():
            return _tag("p", block.tone, _prose(block.prose))
        case Equation():
            return _tag("div", f"equation {block.tone}", _math(block.math) + _note(block.note))
        case Heading():
            label = f"<b>{text(block.label)}</b> " if block.label else ""
            formula = f"<div>{_math(block.formula)}</div>" if block.formula else ""
            title = f"<h2>{label}{_prose(block.title)}</h2>"
            return _tag("div", f"step {block.tone}", title + formula)
        case Working():
            return _working(block)
        case Title():
            subtitle = _tag("p", "quiet", text(block.subtitle)) if block.subtitle else ""
            return f"<header><h1>{text(block.text)}</h1>{subtitle}</header>"
        case Table():
            return _tag("div", "table", _at_each_width("div", lambda room: _tables(block, room)))
        case Code():
            return "<pre>\n" + "\n".join(map(text, block.text.splitlines())) + "</pre>"
        case Space():
            return _tag("div", "space", "<div></div>" * block.lines)
        case Chart() | Diagram():
            return _svg(block)


def _working(working: Working) -> str:
    """In columns where they fit; otherwise each line wraps beside its label, or under it."""
    grid = paper.aligned(working)
    needed = paper.working_size(grid)
    label_size = max((prose_size(line.label) for line in grid), default=0)

    def row(line: Line, cells: list[str]) -> str:
        label = _tag("div", "label", _prose(line.label)) if label_size else ""
        cells[-1] += _note(line.note)
        return _tag("div", f"line {line.tone}", f"{label}<div>{'</div><div>'.join(cells)}</div>")

    def columns() -> str:
        rows = (
            row(line, [mathml(breaks.joinable(s, n == 0)) for n, s in enumerate(line.stages)])
            for line in grid
        )
        return _tag("div", "working", "".join(rows))

    def wrapping() -> str:
        is_stacked = label_size > _PHONE / 3
        room = _PHONE - (1 if is_stacked else label_size + paper.GAP)
        rows = (
            row(line, [_math([node for stage in line.stages for node in stage], room)])
            for line in working.lines
        )
        return _tag("div", "working wrapping" + " stacked" * is_stacked, "".join(rows))

    if needed <= _PHONE:
        return columns()
    if needed > _DESK:
        return wrapping()
    return _tag("div", "wide", columns()) + _tag("div", "narrow", wrapping())


def _tables(table: Table, room: float) -> str:
    def cells(name: str, row: list[Prose], align: str) -> str:
        sides = align.replace("l", " ")
        return "".join(_tag(name, side, _prose(c)) for c, side in zip(row, sides, strict=True))

    return "".join(
        f"<table><thead><tr>{cells('th', part.header, part.align)}</tr></thead><tbody>"
        + "".join(
            _tag("tr", tone, cells("td", row, part.align))
            for row, tone in zip(part.rows, part.tones, strict=True)
        )
        + "</tbody></table>"
        for part, _ in paper.table_parts(table, room)
    )


def _svg(block: Chart | Diagram) -> str:
    from nnwalk.render.pictures import FONT, drawn

    width, height, strokes, labels = drawn(block)
    shapes = [
        f'<polyline class="{stroke.tone}" stroke-width="{stroke.width}" '
        f'fill-opacity="{stroke.tint}" '
        + f'stroke-dasharray="{" ".join(map(str, stroke.dash))}" ' * bool(stroke.dash)
        + f'points="{" ".join(f"{x:.1f},{y:.1f}" for x, y in stroke.points)}"/>'
        for stroke in strokes
    ]
    anchors, plain = {"l": "start", "c": "middle", "r": "end"}, Plain()
    shapes += [
        f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchors[side]}">'
        f"{text(plain.prose(prose))}</text>"
        for (x, y), prose, side in labels
    ]
    name = f"{block.y_label} by {block.x_label}" if isinstance(block, Chart) else "Diagram"
    return (
        f'<svg role="img" aria-label="{text(name)}" viewBox="0 0 {width:.0f} {height:.0f}" '
        f'style="width:{width / 11:.1f}em"><g font-size="{FONT}">{"".join(shapes)}</g></svg>'
    )
