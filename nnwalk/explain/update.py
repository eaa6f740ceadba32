"""The update, U1 to Un, and the loss before and after."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any

from nnwalk.compute.graph import Step
from nnwalk.compute.optimizers import GRADIENT, THETA, Optimizer, Stage
from nnwalk.compute.quantities import RATE, UPDATE_NUMBER, Quantity, setting
from nnwalk.compute.walk import Walk, before_and_after, points_downhill
from nnwalk.explain import figures
from nnwalk.explain.board import Board, Explained, Index
from nnwalk.explain.formulas import Typesetter
from nnwalk.explain.notation import Notation
from nnwalk.explain.symbols import symbol_for
from nnwalk.render.blocks import (
    Block,
    Equation,
    Heading,
    Math,
    Page,
    Paragraph,
    Prose,
    Sym,
    Table,
    Word,
)


def constants(board: Board) -> list[Math]:
    """Each number that the rule reads: η, the optimizer's settings, any others, and then t."""
    reads = board.spec.optimizer.reads.values()
    order = [RATE.name, *(setting(each.key).name for each in board.spec.optimizer.settings)]
    order += [each.name for each in reads if each.name not in (*order, UPDATE_NUMBER.name)]
    order.append(UPDATE_NUMBER.name)
    known = {each.name: each for each in reads if each.role == "setting"}
    return [
        board.notation.symbol(known[name]) + figures.array(board.values[name], board.style).stated
        for name in order
        if name in known
    ]


def introduction(board: Board) -> Page:
    meaning = board.notation.prose(board.spec.optimizer.meaning)
    here: Prose = [". Here ", figures.joined(stated)] if (stated := constants(board)) else []
    return [Heading(["The update"], tone="update"), Paragraph([*meaning, *here, "."])]


def rule(
    notation: Notation, optimizer: Optimizer, stage: Stage, theta: Math, gradient: Math
) -> Math:
    """One line of the optimizer, such as v ← μv + g."""
    symbols = {THETA: theta, f"{THETA}_new": [Word("new"), *theta], GRADIENT: gradient}
    left = theta if stage.letter == THETA else [symbol_for(stage.shown)]
    is_kept = stage.letter in (THETA, *optimizer.memory) and stage.shown == stage.letter
    return [*left, "←" if is_kept else "=", *Typesetter(notation, symbols)(stage.formula)]


@lru_cache(maxsize=256)
def _rules_for(notation: Notation, optimizer: Optimizer, theta: Quantity) -> dict[str, Math]:
    """Each line for one parameter, by its stage's word. Every student's page has the same."""
    symbols = notation.symbol(theta), notation.symbol(theta.gradient())
    return {stage.word: rule(notation, optimizer, stage, *symbols) for stage in optimizer.stages}


def parameter(board: Board, steps: list[Step]) -> Explained:
    (theta,) = steps[0].quantity.of
    optimizer = board.spec.optimizer
    title: Prose = ["update ", board.symbol(theta.name)]
    if theta.name in board.spec.frozen:
        return Explained(
            title, None, [board.say("It is frozen, so it stays as it is.", tone="quiet")]
        )
    rules = _rules_for(board.notation, optimizer, theta)

    def blocks() -> Iterator[Block]:
        stages = {stage.quantity_for(theta).name: stage for stage in optimizer.stages}
        for step in steps:
            stage = stages[step.name]
            if len(steps) > 1 and not board.style.brief:
                yield Equation(rules[stage.word], tone="quiet")
            if not step.quantity.shape:
                yield from board.solved(step)
                continue
            working = board.working(step, label=partial(_label, board, step, stage))
            yield from working
            if stage.letter == THETA or not working:
                yield from board.results(step)

    return Explained(title, rules[optimizer.move.word], blocks())


def _label(board: Board, step: Step, stage: Stage, index: Index) -> Prose:
    if stage.letter == THETA:
        return [board.symbol(step.quantity.of[0].name, index)]
    return [[symbol_for(stage.shown)._replace(sub=board.subscript(step.name, index))]]


def look_ahead(board: Board, steps: list[Step]) -> Explained:
    """For an optimizer such as Nesterov's, which takes the gradient a little further on."""
    ahead = board.spec.optimizer.look_ahead
    assert ahead

    def blocks() -> Iterator[Block]:
        yield board.say("Both passes are worked at these numbers, in place of the parameters.")
        for step in steps:
            yield from board.solved(step)

    formula = Typesetter(board.notation)(ahead)
    return Explained(["look ahead"], [Word("ahead"), Sym("θ"), "=", *formula], blocks())


def _verdict(walk: Walk, before: Any, after: Any) -> str:
    if after < before:
        return " fell."
    if after > before and points_downhill(walk):
        return " rose: the step went too far. Try a smaller $η$."
    if after > before:
        return " rose: this update does not point downhill."
    if after == before:
        return " did not change."
    return " has no value at the new numbers. Try a smaller $η$."


def outcome(board: Board) -> Page:
    """The prediction and the loss, before and after."""
    if (losses := before_and_after(board.walk)) is None:
        return []

    rows: list[list[Prose]] = []
    for sample in () if board.spec.equations else board.samples:
        which = f", sample {board.sample_number(sample)}" if board.spec.is_batch else ""
        predictions = (board.listed(name, sample) for name in ("y_hat", "y_hat_new"))
        rows.append([[board.symbol("y_hat"), which], *figures.cells(predictions)])
    output = board.symbol(board.spec.graph.output.name)
    rows.append([[output], *figures.cells(figures.number(x, board.style) for x in losses)])
    subject: Prose = [output] if board.spec.equations else ["The loss"]
    return [
        Heading(["Before and after"]),
        Table([[], ["before"], ["after"]], rows),
        Paragraph([*subject, *board.prose(_verdict(board.walk, *losses))]),
    ]
