"""What is written under the pictures while stepping: one stop's rule and arithmetic."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from nnwalk.compute.names import parts
from nnwalk.compute.steps import Step
from nnwalk.explain import backward, forward, update
from nnwalk.explain.board import MOST_TERMS, TONES, Board, Index
from nnwalk.explain.figures import MOST_ENTRIES, Style, number
from nnwalk.explain.pages import flattened
from nnwalk.playground.model import Playground
from nnwalk.playground.snapshot import Snapshot
from nnwalk.playground.stops import Neuron, Stop
from nnwalk.render.blocks import Block, Equation, Heading, Math, Page

# The longest sums that are written out: over wires, and over samples or all the weights.
_MOST_WIRES = 100
_LONGEST = {"mix": _MOST_WIRES, "da": _MOST_WIRES}
_LONGEST |= dict.fromkeys(("dW", "db", "total", "penalty"), MOST_ENTRIES)
# Above this many parameters, the update gives its results without the working.
_MOST_UPDATES_WORKED = 60


def neuron_name(neuron: Neuron, depth: int) -> str:
    layer, number = neuron.layer, neuron.row + 1
    if layer in (0, depth):
        return f"{'output' if layer else 'input'} {number}"
    return f"neuron {number} of layer {layer}"


def entry(board: Board, step: Step, index: Index) -> Math:
    """One entry's line. A long sum gives only its result."""
    if step.kind == "slope" and board.spec.layer(step.layer).activation.has_kink:
        return stated(board, step.name, index)
    if step.kind == "db" and not board.spec.is_batch:
        return [*board.symbol(step.name, index), "=", *stated(board, step.scope["dz"], index)]
    return board.chain(step, index, _LONGEST.get(step.kind, MOST_TERMS))


def stated(board: Board, name: str, index: Index) -> Math:
    return board.symbol(name, index) + number(board.values[name][index], board.style).stated


@lru_cache(maxsize=1)
def _headings(snapshot: Snapshot) -> dict[str, Heading]:
    """Each quantity's heading on the printed page, so that F1 here is F1 there."""
    board = Board(snapshot.walk, Style(brief=True))
    board.samples = range(1)
    sections = forward.sections(board) + backward.sections(board)
    return {name: section.heading for section in sections for name in section.produces}


def _indices(board: Board, step: Step, stop: Stop, sample: int) -> list[Index]:
    height, width = board.values[step.name].shape
    rows = [stop.neuron.row] if stop.neuron else range(height)
    columns = [sample] if parts(step.name).form in ("per_sample", "losses") else range(width)
    return [(row, column) for row in rows for column in columns]


def _remark(board: Board, step: Step, neuron: Neuron | None, sample: int) -> str:
    count = board.spec.samples_per_update
    if step.kind == "total":
        return f"That is the {board.spec.reduction or 'sum'} over {count:,} samples." * (count > 1)
    if step.kind == "seed" and board.spec.is_batch and board.spec.reduction == "mean":
        return f"$L$ is a mean, so each sample's blame is divided by $n = {count}$."
    if neuron is None:
        return ""
    wires = board.spec.widths[step.layer - (step.kind == "mix")]
    if step.kind in ("mix", "da") and wires > _MOST_WIRES:
        return f"That is a sum over {wires:,} wires, too long to write out."
    if step.kind == "slope" and board.values[step.scope["z"]][neuron.row, sample] == 0:
        is_kink = board.spec.layer(step.layer).activation.has_kink
        return "$z$ is exactly 0, a kink: by convention we take the slope on its left." * is_kink
    if neuron.row in board.asleep(neuron.layer, None if step.kind == "dW" else sample):
        return {
            "bend": "It is asleep: ReLU passes only a positive $z$.",
            "unbend": "It slept, so its blame stops here.",
            "dW": f"It slept{' on every sample' * (count > 1)}, so no blame reached its weights.",
        }.get(step.kind, "")
    return f"Each adds up (blame)(input) over {count:,} samples." * (
        step.kind == "dW" and count > 1
    )


def _worked(model: Playground, stop: Stop) -> Iterator[Block]:
    board, headings = Board(model.now.walk, Style()), _headings(model.now)
    sample, shown = model.sample, None
    for step in stop.steps:
        heading, tone = headings[step.name], TONES[step.phase]
        if heading is not shown:
            shown = heading
            if step.kind == "da":
                formula = f"da_in = {board.notation.product('W.T', 'dz')}"
                heading = heading._replace(formula=board.math(formula, step.scope))
            yield heading._replace(formula=None) if step.kind == "copy" else heading
        indices = _indices(board, step, stop, sample)
        if step.kind == "copy":
            same = "a = z" if step.phase == "forward" else "dz = da"
            yield board.say(f"This layer has no bend, so ${same}$.", step)
        yield from (Equation(entry(board, step, at), tone=tone) for at in indices[:MOST_ENTRIES])
        if len(indices) > MOST_ENTRIES:
            yield board.say(f"… and {len(indices) - MOST_ENTRIES:,} more like these.", tone="quiet")
        if remark := _remark(board, step, stop.neuron, sample):
            yield board.say(remark, tone="quiet")

    width = board.spec.widths[stop.neuron.layer] if stop.neuron else 1
    if stop.neuron and stop.neuron.row == width - 1 > 0 and stop.steps[0].kind != "dW":
        whole = [step for step in stop.steps if step.kind not in ("da", "slope")]
        for step in whole:
            yield board.result(step, sample)._replace(note="the whole layer", tone="")


def lesson(model: Playground, stop: Stop) -> Page:
    if stop.phase in ("forward", "backward"):
        return list(_worked(model, stop))
    is_large = model.spec.parameter_count > _MOST_UPDATES_WORKED
    board = Board(model.now.walk, Style(brief=is_large))
    if stop.phase == "update":
        return update.introduction(board)[1:] + flattened(update.sections(board))
    board.samples = range(model.sample, model.sample + 1)
    return update.outcome(board)


def stop_title(stop: Stop, depth: int) -> str:
    if stop.phase in ("update", "again"):
        return "The update" if stop.phase == "update" else "Forward again"
    way = "Forward:" if stop.phase == "forward" else "Backward:"
    if stop.neuron is None:
        return f"{way} {'softmax' if stop.steps[0].kind == 'bend' else 'the loss'}"
    return f"{way} {'wires into ' * (stop.steps[0].kind == 'dW')}{neuron_name(stop.neuron, depth)}"
