"""Breaking mathematics to a width in ems: at relations, then at terms, never in a number."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise

from nnwalk.render.blocks import RELATIONS, Frac, Group, Math, Matrix, Node, Power, Word
from nnwalk.render.plain import HALF, is_binary
from nnwalk.render.typeset import (
    INDENT,
    JOIN,
    MATRIX_BRACKETS,
    MATRIX_GAP,
    column_sizes,
    node_size,
    size,
)

_CLOSERS = (")", "]", ",", "′")


def runs(sizes: Sequence[float], room: float, gap: float) -> list[range]:
    """The fewest runs of columns that each fit, as even in length as they can be."""

    def greedy(longest: int) -> list[range]:
        starts, used = [0], 0.0
        for place, width in enumerate(sizes):
            if place > starts[-1] and (used + width > room or place - starts[-1] == longest):
                starts.append(place)
                used = 0
            used += width + gap
        return [range(*ends) for ends in pairwise([*starts, len(sizes)])]

    fewest = greedy(len(sizes))
    even = greedy(-(-len(sizes) // len(fewest)))
    return even if len(even) == len(fewest) else fewest


def span_caption(run: range, count: int) -> str:
    span = f"columns {run.start + 1}–{run.stop}" if len(run) > 1 else f"column {run.stop}"
    return f"{span} of {count}"


def split_matrices(math: Math, room: float) -> Math:
    """Each matrix that is too wide, as blocks of its columns."""
    split: Math = []
    for node in math:
        if not isinstance(node, Matrix) or node_size(node) <= room or len(node.rows[0]) == 1:
            split.append(node)
            continue
        sizes = column_sizes(node)
        split += [
            Matrix([row[run.start : run.stop] for row in node.rows], span_caption(run, len(sizes)))
            for run in runs(sizes, room - MATRIX_BRACKETS, MATRIX_GAP)
        ]
    return split


def _opened(math: Math, room: float) -> Iterator[Node]:
    """The same mathematics, with whatever is too wide to keep whole written along the line."""
    for node in math:
        if isinstance(node, Group | Frac | Power | Word) and node_size(node) > room:
            yield from _along(node, room)
        else:
            yield node


def _along(node: Group | Frac | Power | Word, room: float) -> Math:
    match node:
        case Word():
            return [
                Word(word[n : n + 12])
                for word in node.text.split()
                for n in range(0, len(word), 12)
            ]
        case Group(brackets="√"):
            return _along(Power([Group(node.inner)], [HALF]), room)
        case Group():
            return [node.brackets[0], *_opened(node.inner, room), node.brackets[1]]
        case Frac():
            # The outer brackets keep a following factor out of the denominator.
            return ["[", *_opened([Group(node.top), "/", Group(node.bottom)], room), "]"]
        case Power() if size(node.exponent) > room / 2:
            return [*_opened([*node.base, Word("^"), Group(node.exponent)], room)]
        case Power():
            *front, last = _opened(node.base, room)
            return [*front, Power([last], node.exponent)]


def _may_break(math: Math, place: int, level: int) -> bool:
    before, node = math[place - 1], math[place]
    if level == 0:
        return isinstance(node, str) and node in RELATIONS
    if isinstance(before, str) and before not in _CLOSERS:
        return False
    if level == 1:
        return before == "," or isinstance(node, Word) or is_binary(math, place)
    return (node.base[0] if isinstance(node, Power) else node) not in _CLOSERS


def _cut(math: Math, level: int) -> list[Math]:
    cuts = [0, *(n for n in range(1, len(math)) if _may_break(math, n, level)), len(math)]
    return [math[start:end] for start, end in pairwise(cuts)]


def _pieces(math: Math, room: float, level: int) -> list[Math]:
    if level == 3 or size(math) <= room:
        return [math]
    return [piece for part in _cut(math, level) for piece in _pieces(part, room, level + 1)]


def clauses(math: Math, room: float) -> list[list[Math]]:
    """Pieces that each fit, grouped from one relation to the next. Matrices stay as they are."""
    if size(math) <= room:
        return [[math]]
    # A piece may start with an operator, and end with a comma.
    return [_pieces(clause, room, 1) for clause in _cut([*_opened(math, room - 2)], 0)]


def joinable(piece: Math, is_first: bool) -> Math:
    """A piece that keeps its spacing when it is set on its own, next to the one before it."""
    return piece if is_first else [JOIN, *piece]


def pieces(math: Math, room: float) -> list[Math]:
    """For mathematics in a sentence, which may break between any two of these."""
    groups = clauses(split_matrices(math, room - 2), room)
    flat = (piece for group in groups for piece in group)
    return [joinable(piece, place == 0) for place, piece in enumerate(flat)]


def lines(math: Math, room: float) -> list[Math]:
    """Lines that each fit. Those after the first are indented."""
    if size(math) <= room:
        return [math]
    done: list[Math] = []
    used = 0.0
    # A split matrix leaves room for its name beside the first block.
    for group in clauses(split_matrices(math, room - 7), room - 1):
        for place, piece in enumerate(group):
            # A stage that takes several lines starts one, unless that leaves a name on its own.
            is_long = place == 0 and len(group) > 1 and used > room / 3
            if not done or is_long or used + size(piece) > room:
                done.append([INDENT] if done else [])
                used = size(done[-1])
            done[-1] += piece
            used += size(piece)
    return done
