"""The page for `gradcheck`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from nnwalk.compute.inexact import decimal_of
from nnwalk.compute.terms import Term
from nnwalk.explain import figures
from nnwalk.explain.arithmetic import line, worked
from nnwalk.explain.board import Board
from nnwalk.explain.notation import numbered
from nnwalk.render.blocks import Block, Heading, Paragraph, Prose, Table, Tone, Working
from nnwalk.spec.widths import counted

MOST_ROWS = 60
MOST_WORKED = 3
MOST_PLACES = 15
_TONES: dict[str, Tone] = {"ok": "", "kink": "warning", "mismatch": "bad"}


class Row(NamedTuple):
    name: str
    backprop: Any
    loss_plus: Any
    loss_minus: Any
    central: Any
    one_sided: Any
    status: str
    # The user's own figure, where there is one.
    given: Fraction | None = None


def gradcheck_blocks(board: Board, rows: Sequence[Row], h: Fraction) -> Iterator[Block]:
    stated_h = board.math("h") + figures.number(h, board.style).stated
    yield Paragraph(
        [
            "Move one parameter up and down by ",
            stated_h,
            ", run the forward pass each time, and compare the slope of the loss with backprop's.",
        ]
    )
    faults = [row for row in rows if row.status != "ok"]
    for row in rows if len(rows) <= MOST_WORKED else (faults or rows)[:1]:
        yield from _worked(board, row, h)
    if len(rows) > MOST_WORKED:
        yield from _table(board, rows, faults)
    yield Heading(["The verdict"])
    if any(row.status == "kink" for row in rows):
        yield from _kinks(board)
    if any(map(_misleads, rows)):
        yield board.say(
            "Where the central difference is off but the status is ok, this $h$ crosses a kink or "
            "a sharp curve, or is lost in rounding. The status comes from a step that avoids that.",
            tone="warning",
        )
    if wrong := [row for row in rows if row.status == "mismatch"]:
        for row in wrong[:MOST_WORKED]:
            claimed, true = (
                (row.backprop, row.central) if row.given is None else (row.given, row.backprop)
            )
            claim, slope = (figures.number(x, board.style, 2).cell for x in (claimed, true))
            yield Paragraph([f"The gradient of {row.name} is ", slope, ", not ", claim, "."], "bad")
        yield Paragraph([f"Mismatch in {len(wrong):,} of {counted(len(rows), 'gradient')}."], "bad")
    else:
        agree = counted(len(rows) - len(faults), "gradient agrees", "gradients agree")
        kinks = f", and {counted(len(faults), 'sits', 'sit')} on a kink" * bool(faults)
        yield Paragraph([f"{agree}{kinks}. No mismatch."], "good")


def _misleads(row: Row) -> bool:
    central, backprop = float(row.central), float(row.backprop)
    return row.status == "ok" and abs(central - backprop) > max(1e-3 * abs(backprop), 1e-4)


def _worked(board: Board, row: Row, h: Fraction) -> Iterator[Block]:
    style, loss = board.style, board.values["L"].item()
    plus, minus, here, step = (Term("number", x) for x in (row.loss_plus, row.loss_minus, loss, h))
    # With a small h the two losses differ only in their later places.
    gap = decimal_of(row.loss_plus - row.loss_minus)
    places = min(3 - gap.adjusted(), MOST_PLACES) if gap and gap.is_finite() else 0
    fine = style._replace(decimals=max(style.decimals, places))

    lines = [
        line([board.math("L ( θ + h )")], worked([], row.loss_plus, fine)),
        line([board.math("L ( θ − h )")], worked([], row.loss_minus, fine)),
        line(["central"], worked([(plus - minus) / Term("number", 2 * h)], row.central, style)),
        line(["one-sided"], worked([(plus - here) / step], row.one_sided, style)),
        line(["backprop"], worked([], row.backprop, style)),
    ]
    if row.given is not None:
        lines.append(line(["your figure"], worked([], row.given, fine)))
    yield Heading(
        [f"{row.name}: {row.status}"], formula=board.math("( L ( θ + h ) − L ( θ − h ) ) / { 2 h }")
    )
    yield Working(lines[:2])
    yield Working(lines[2:])


def _table(board: Board, rows: Sequence[Row], faults: list[Row]) -> Iterator[Block]:
    shown = rows if len(rows) <= MOST_ROWS else (faults or rows)[:10]
    cells: list[list[Prose]] = []
    for row in shown:
        numbers = (row.backprop, row.central, row.one_sided)
        cells.append(
            [
                [row.name],
                *figures.cells(figures.number(x, board.style) for x in numbers),
                [row.status],
            ]
        )
    header: list[Prose] = [[], ["backprop"], ["central"], ["one-sided"], ["status"]]
    yield Heading(
        ["Every parameter" if len(shown) == board.spec.parameter_count else "The parameters"]
    )
    yield Table(header, cells, "lrrrl", tones=tuple(_TONES[row.status] for row in shown))
    more = f"{len(rows) - len(shown):,} more were checked. " * (len(shown) < len(rows))
    yield Paragraph([f"{more}--param '{shown[-1].name}' shows one in full."], "quiet")


def _kinks(board: Board) -> Iterator[Block]:
    places = []
    for number, layer in enumerate(board.spec.layers, 1):
        at_zero = np.flatnonzero((board.values[f"z{number}"] == 0).any(axis=1)).tolist()
        if layer.activation.has_kink and at_zero:
            places.append(f"{numbered('neuron', at_zero)} of layer {number}")
    cause = (
        f"$z$ is exactly 0 for {' and '.join(places)}" if places else "The loss has a corner here"
    )
    yield board.say(
        f"{cause}. That is a kink: a nudge up and a nudge down meet different slopes, and the "
        "central difference averages them. Backprop takes one side by convention, so a kink is "
        "no failure.",
        tone="warning",
    )
