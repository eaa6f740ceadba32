"""Fitting text and matrices into a width. Lines break between numbers, never inside one."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from itertools import pairwise

from rich.cells import cell_len

from nnwalk.render.blocks import BINARY, RELATIONS, Math, Matrix, Prose, Word
from nnwalk.render.plain import Plain

# A piece of an equation: one line of text, or the several lines of a matrix.
Box = list[str]
# Pieces of one line, each with its Rich style.
Spans = list[tuple[str, str]]

_BREAKS = (r" (?=[=≈←→] |~= |<- |-> )", r"(?<=,) | (?=[-+−] )", r" |(?<=\))(?=\()|(?<=/)")


def width_of(text: str) -> int:
    return len(text) if text.isascii() else cell_len(text)


def pad(text: str, width: int, side: str = "l") -> str:
    room = " " * (width - width_of(text))
    return room + text if side == "r" else text + room


def fill(pieces: list[str], width: int, hang: str = "") -> list[str]:
    """Greedy lines of pieces that carry their own leading space."""
    lines = [""]
    for piece in pieces:
        if lines[-1].strip() and width_of(lines[-1] + piece) > width:
            lines.append(hang + piece.lstrip())
        else:
            lines[-1] += piece
    return lines


def pieces_of(text: str, width: int, level: int = 0) -> list[str]:
    """Split mathematics at relations, then at terms, then anywhere, as far as the width needs."""
    if width_of(text) <= width or level == len(_BREAKS):
        return [text]
    cuts = [0, *(match.start() for match in re.finditer(_BREAKS[level], text)), len(text)]
    parts = (text[start:end] for start, end in pairwise(cuts))
    return [piece for part in parts if part for piece in pieces_of(part, width, level + 1)]


def wrap_math(text: str, width: int, hang: str = "  ") -> list[str]:
    return (
        fill(pieces_of(text, width - len(hang)), width, hang) if width_of(text) > width else [text]
    )


def wrap_prose(prose: Prose, width: int, plain: Plain) -> list[str]:
    """Short mathematics stays on one line."""
    words = [""]
    for part in prose:
        if isinstance(part, str):
            first, *rest = re.split(r"(?= )", plain.text(part))
        else:
            first, *rest = pieces_of(plain.math(part), width - 2)
        words[-1] += first
        words += rest
    return fill(words, width)


def _matrix_boxes(matrix: Matrix, width: int, plain: Plain) -> list[Box]:
    """The matrix, or blocks of its columns when it is too wide."""
    cells = [[plain.math(cell) for cell in row] for row in matrix.rows]
    widths = [max(map(width_of, column)) for column in zip(*cells, strict=True)]
    blocks: list[list[int]] = [[]]
    for column, size in enumerate(widths):
        if blocks[-1] and sum(widths[other] + 2 for other in blocks[-1]) + size + 2 > width:
            blocks.append([])
        blocks[-1].append(column)

    ends = ["()"] if len(cells) == 1 else ["⎛⎞", *["⎜⎟"] * (len(cells) - 2), "⎝⎠"]
    ends = ["[]"] * len(cells) if plain.ascii else ends
    boxes = []
    for block in blocks:
        box = [
            end[0] + "  ".join(pad(row[c], widths[c], "r") for c in block) + end[1]
            for row, end in zip(cells, ends, strict=True)
        ]
        if len(blocks) > 1:
            span = (
                f"columns {block[0] + 1}–{block[-1] + 1}" if block[1:] else f"column {block[0] + 1}"
            )
            box.insert(0, pad(plain.text(f"{span} of {len(widths)}"), width))
        boxes.append(box)
    return boxes


def _row(matrix: Matrix, plain: Plain) -> str:
    return _matrix_boxes(matrix, sys.maxsize, plain)[0][0]


def _chunks(math: Math, width: int, plain: Plain) -> Iterator[list[Box]]:
    """Runs of boxes between which a line had best break: each starts at a relation or operator."""
    chunk: list[Box] = []
    text = ""
    for gap, node in plain.spaced(math):
        if chunk and (
            isinstance(node, Word) or (isinstance(node, str) and node in RELATIONS | BINARY)
        ):
            yield [*chunk, [text.strip()]] if text.strip() else chunk
            chunk, text = [], ""
        if (
            isinstance(node, Matrix)
            and len(node.rows) == 1
            and width_of(row := _row(node, plain)) < width // 2
        ):
            text += gap + row
        elif isinstance(node, Matrix):
            chunk += [[text.strip()]] * bool(text.strip()) + _matrix_boxes(node, width, plain)
            text = ""
        else:
            text += gap + plain.node(node)
    yield chunk + [[line] for line in wrap_math(text.strip(), width, "") if line]


def _beside(boxes: list[Box]) -> list[str]:
    height = max(map(len, boxes))
    lines = [""] * height
    for box in boxes:
        size, top = max(map(width_of, box)), (height - len(box) + (len(box) > 1)) // 2
        for row in range(height):
            lines[row] += pad(box[row - top] if 0 <= row - top < len(box) else "", size) + " "
    return [line.rstrip() for line in lines]


def equation_lines(math: Math, note: str, width: int, plain: Plain) -> list[str]:
    note = plain.text(note)
    if not any(isinstance(node, Matrix) for node in math):
        lines = wrap_math(plain.math(math), width)
        return lines[:-1] + fill([lines[-1], f"   {note}"], width, "  ") if note else lines

    def fits(boxes: list[Box]) -> bool:
        return sum(max(map(width_of, box)) + 1 for box in boxes) - 1 <= width

    rows: list[list[Box]] = [[]]
    for chunk in [*_chunks(math, width, plain), *[[[f"  {note}"]]] * bool(note)]:
        for boxes in [chunk] if fits(chunk) else [[box] for box in chunk]:
            if rows[-1] and not fits(rows[-1] + boxes):
                rows.append([])
            rows[-1] += boxes
    return [line for row in rows if row for line in _beside(row)]
