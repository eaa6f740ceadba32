"""The update, U1 to Un, and the loss before and after."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby

from nnwalk.compute.steps import Step
from nnwalk.explain import figures
from nnwalk.explain.board import Board, Index, Section
from nnwalk.render.blocks import Block, Equation, Heading, Page, Paragraph, Prose, Table

_SETTINGS = {"eta": "η", "momentum": "μ", "beta1": "β_1", "beta2": "β_2", "epsilon": "ε"}
_MEANINGS = {
    "sgd": "Every parameter steps against its gradient",
    "momentum": "The velocity $v$ keeps a share of itself and adds the gradient; "
    "the step follows $v$",
    "adam": "$m$ and $v$ are running means of the gradient and its square. $m_hat$ and $v_hat$ "
    "correct them for having started at 0",
}


def introduction(board: Board) -> Page:
    spec = board.spec
    keys = ["eta", *dict(spec.optimizer.settings)]
    stated = [
        board.math(_SETTINGS[key]) + figures.number(spec.settings[key], board.style).stated
        for key in keys
    ]
    if spec.optimizer.name == "adam":
        stated.append(board.math(f"t = {spec.updates_done + 1}"))
    meaning = board.notation.prose(_MEANINGS[spec.optimizer.name])
    return [
        Heading(["The update"], tone="update"),
        Paragraph([*meaning, ". Here ", figures.joined(stated), "."]),
    ]


def sections(board: Board, only: str | None = None) -> list[Section]:
    """With `only`, just the heading of the section that produces that quantity."""
    steps = [step for step in board.walk.steps if step.phase == "update"]
    found = []
    for count, (name, group) in enumerate(groupby(steps, lambda step: step.scope["theta"]), 1):
        own = list(group)
        names, scope = [step.name for step in own], {"theta": name, "g": f"d{name}"}
        if only not in (None, *names):
            continue
        heading = Heading(board.notation.prose(f"update ${name}$"), f"U{count}", None, "update")
        blocks: Iterable[Block] = [board.say("It is frozen, so it stays as it is.", tone="quiet")]
        if own[-1].kind != "copy":
            formula = board.math(f"theta ← {board.spec.optimizer.stages[-1].text}", scope)
            heading, blocks = heading._replace(formula=formula), _stages(board, own, scope)
        found.append(Section(heading, names, [] if only else list(blocks)))
    return found


def _stages(board: Board, steps: list[Step], scope: dict[str, str]) -> Iterator[Block]:
    name = scope["theta"]
    for step, stage in zip(steps, board.spec.optimizer.stages, strict=True):
        if len(steps) > 1 and not board.style.brief:
            word = stage.word.replace("theta_new", "theta")
            sign = "=" if word.endswith("_hat") else "←"
            yield Equation(board.math(f"{word} {sign} {stage.text}", scope), tone="quiet")

        def label(index: Index, word: str = stage.word) -> Prose:
            sub = board.subscript(name, index)
            return [board.math(word.replace("theta_new", name) + (f"[{sub}]" if sub else ""))]

        working = board.working(step, label=label)
        yield from working
        if step.kind == "update" or not working:
            yield board.result(step)


def outcome(board: Board) -> Page:
    """The prediction and the loss, before and after."""
    if "L" not in board.values or "L_new" not in board.values:
        return []

    def row(label: Prose, name: str, sample: int | None) -> list[Prose]:
        return [label, *figures.cells(board.listed(each, sample) for each in (name, f"{name}_new"))]

    rows = []
    for sample in board.samples:
        which = f", sample {board.sample_number(sample)}" * board.spec.is_batch
        rows.append(row([board.symbol("y_hat"), which], "y_hat", sample))
    rows.append(row([board.symbol("L")], "L", None))
    before, after = board.values["L"].item(), board.values["L_new"].item()
    verdict = "The loss did not change."
    if after < before:
        verdict = "The loss fell."
    elif after > before:
        verdict = "The loss rose: the step went too far. Try a smaller $η$."
    return [
        Heading(["Before and after"]),
        Table([[], ["before"], ["after"]], rows),
        board.say(verdict),
    ]
