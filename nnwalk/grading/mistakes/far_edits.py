"""The less likely edits. They are many, so they are tried only at the answer and just before it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import combinations

from nnwalk.compute.formulas import Edit, Formula, Misfit, read
from nnwalk.compute.graph import Step, moved_by, needed
from nnwalk.compute.ops.activations import ACTIVATIONS, HIDDEN_ACTIVATIONS
from nnwalk.compute.ops.arithmetic import Function, add, divide, multiply, subtract
from nnwalk.compute.ops.bends import Activation
from nnwalk.compute.ops.functions import exp, log, sqrt
from nnwalk.compute.ops.reductions import Reduction, crosswise
from nnwalk.compute.quantities import RATE
from nnwalk.compute.walk import Walk
from nnwalk.grading.mistakes.edits import COMMON_ACTIVATIONS, LESS_USUAL, RARE, USUAL
from nnwalk.grading.mistakes.operands import OtherOperands
from nnwalk.grading.mistakes.rearrangements import rearrangements
from nnwalk.grading.mistakes.reorders import reorders
from nnwalk.grading.mistakes.sites import Site, counts_in

# The nearest quantities, and as many settings, that are tried as an extra term or factor.
MOST_STRAYS = 6
# How far back to look for the means and sums of a norm.
MOST_LINES_REGROUPED = 8
_EXTRA_TERMS: tuple[tuple[str, Callable[[Formula, Formula], Formula], str], ...] = (
    ("extra_factor", multiply, "The result was also multiplied by {0}."),
    ("extra_factor", divide, "The result was also divided by {0}."),
    ("extra_term", add, "{0} was added on, but it is no part of this line."),
    ("extra_term", subtract, "{0} was taken off, but it is no part of this line."),
    ("extra_term", lambda whole, x: x - whole, "The result was then taken from {0}."),
)


def far_edits(site: Site, step: Step, walk: Walk) -> Iterator[Edit]:
    part = site.part
    for place in range(len(part.operands)):
        yield from reorders(part, place)
        yield from _reordered_with_its_source(part, place, walk)
    if site.parent is None:
        yield from _exchanges(part)
        yield from _strays(part, step, walk) if _is_written_down(step) else ()
        yield from _regrouped(part, walk)
    if step.quantity.is_whole:
        return
    if part.quantity or site.parent is None:
        yield from rearrangements(part.quantity or step.quantity, part)
    if part.quantity and site.parent:
        yield from _repeated(part, step)
    if part.number is None and (part.quantity or site.parent is None):
        yield from _extra_functions(part, step)
    if isinstance(part.op, Function | Activation) and len(part.operands) == 1:
        (inner,) = part.operands
        yield from (Edit("extra_factor", part.on(x), rarity=RARE) for x in (2 * inner, inner / 2))
    if isinstance(part.op, Activation):
        others = (ACTIVATIONS[name].in_formula() for name in HIDDEN_ACTIVATIONS)
        yield from (Edit("wrong_function", f(part.operands[0]), rarity=RARE) for f in others)


def _reordered_with_its_source(part: Formula, place: int, walk: Walk) -> Iterator[Edit]:
    """The two operations may stand on two lines, as a bias and its activation do."""
    operand = part.operands[place]
    if operand.quantity and (source := walk.step(operand.quantity.name)):
        with suppress(Misfit):
            yield from reorders(part.replacing(operand, source.formula), place)


def _is_written_down(step: Step) -> bool:
    """Whether students have it as a line of their own, and not only in passing."""
    return step.role not in ("local", "share") and not step.quantity.is_piece


def _regrouped(whole: Formula, walk: Walk) -> Iterator[Edit]:
    """A norm's means are all taken the other way. That changes the shapes of the lines between."""
    sources = needed(walk.steps, whole.reads)[-MOST_LINES_REGROUPED:]
    grouping = [step.name for step in sources if any(map(_groups, step.formula.parts()))]
    if not grouping:
        return
    between = {*grouping, *(step.name for step in moved_by(sources, grouping))}
    for step in reversed(sources):
        if step.name in between:
            whole = whole.reading({step.name: step.formula})
    said = "Every mean or sum was taken down the columns, not along the rows, or the reverse."
    with suppress(Misfit):
        yield Edit("wrong_axis", whole.rewritten(_crossed), said, (), USUAL)


def _crossed(part: Formula) -> Formula:
    if isinstance(part.op, Reduction) and _groups(part):
        return type(part.op)(crosswise(part.op.axes))(*part.operands)
    return part


def _groups(part: Formula) -> bool:
    """Whether it gathers each row or each column of a matrix."""
    if not isinstance(part.op, Reduction) or not part.op.axes or len(part.shape) != 2:
        return False
    return min(part.operands[0].shape) > 1


def _repeated(part: Formula, step: Step) -> Iterator[Edit]:
    """As when a bias is added once for each cell of a kernel."""
    if len(step.formula.quantities) <= 2:
        return
    for count in sorted(counts_in(step.formula)):
        said = f"{{0}} was counted {count} times."
        yield Edit("extra_factor", count * part, said, (part,), RARE)


def _exchanges(whole: Formula) -> Iterator[Edit]:
    for first, second in combinations(whole.quantities, 2):
        if first.shape == second.shape:
            swapped = whole.reading({first.name: read(second), second.name: read(first)})
            said = "{0} and {1} have changed places."
            yield Edit("wrong_operand", swapped, said, (read(first), read(second)), LESS_USUAL)


def _strays(whole: Formula, step: Step, walk: Walk) -> Iterator[Edit]:
    """A neighbouring quantity has found its way into the line."""
    others = OtherOperands(step, walk)
    near = [each for each in others.neighbours() if each.shape in (whole.shape, (), (1, 1))]
    settings = others.settings if step.phase in ("backward", "update") else []
    for stray in map(read, (*near[:MOST_STRAYS], *settings[:MOST_STRAYS])):
        for slip, op, said in _EXTRA_TERMS:
            with suppress(Misfit):
                yield Edit(slip, op(whole, stray), said, (stray,), RARE)


def _extra_functions(part: Formula, step: Step) -> Iterator[Edit]:
    changed = [1 - part, part**2, sqrt(part), abs(part), 1 / part]
    if step.phase in ("forward", "again") and part.quantities[:1] != [RATE]:
        changed += [exp(part), log(part), *(ACTIVATIONS[name](part) for name in COMMON_ACTIVATIONS)]
        softmax = ACTIVATIONS["softmax"]
        if len(part.shape) == 1:
            changed.append(softmax(part))
        elif step.quantity.sample_axis is not None and len(part.shape) == 2 and part.shape[0] > 1:
            changed.append(softmax.over_columns()(part))
    yield from (Edit("wrong_function", each, rarity=RARE) for each in changed)
