"""The edits that depend on where a formula stands in the walk, such as reading another quantity."""

from __future__ import annotations

from collections.abc import Iterator

from nnwalk.compute.formulas import Edit, Formula, read
from nnwalk.compute.graph import Step
from nnwalk.compute.ops.arithmetic import add, multiply
from nnwalk.compute.ops.bends import Activation, SlopeOf
from nnwalk.compute.ops.products import matmul, transpose, turned
from nnwalk.compute.ops.views import spread
from nnwalk.compute.quantities import RATE, Quantity
from nnwalk.compute.routes import usual_route
from nnwalk.compute.walk import Walk
from nnwalk.grading import roles
from nnwalk.grading.mistakes.edits import LESS_USUAL, RARE, USUAL, WELL_KNOWN
from nnwalk.grading.mistakes.sites import Site, counts_in, is_square, plain_quantity, sites
from nnwalk.grading.updates import inlined

# How deep in a loss to look, so as to pass its ½ and its Σ.
_OUTER_PARTS = 2


def step_edits(site: Site, step: Step, walk: Walk) -> Iterator[Edit]:
    part, parent = site.part, site.parent
    if parent is None:
        yield from _of_the_whole(part, step, walk)
    elif parent.parent is None and parent.part.op is add and part.quantities:
        yield from _miscounted(part, extra_rarity=1)
    is_turned_already = parent is not None and parent.part.op is transpose
    if parent and is_square(part) and plain_quantity(part) and not is_turned_already:
        yield Edit("wrong_axis", turned(part), rarity=USUAL)
    if part.quantity:
        yield from _counterparts(part.quantity, step, walk)
    if (
        parent
        and parent.part.op.has_own_layout
        and part.quantity
        and part.quantity.role == "gradient"
    ):
        said = "The arriving gradient {0} was left out."
        yield Edit("dropped_factor", spread(1, part.shape), said, (part,), USUAL)
    if part == read(RATE) and roles.is_update(step):
        yield from (edit for power in (10, 100) for edit in _shifted(part, power))


def _of_the_whole(whole: Formula, step: Step, walk: Walk) -> Iterator[Edit]:
    yield Edit("flipped_sign", -whole, "The sign is flipped.", (), USUAL)
    yield from step.node.slips if step.node else ()
    yield from _miscounted(whole)
    if is_square(whole):
        yield Edit("wrong_axis", whole.T, "The rows and columns have changed places.", (), USUAL)
    if _may_slip_its_point(step):
        yield from _shifted(whole, 10)
    if roles.is_stage(step):
        yield from _other_velocities(whole)
    if roles.is_gradient(step):
        yield from _passed_through(whole, step)
        yield from _slope_again(whole, step, walk)
        yield from _ops_own_way_back(step)
    if step.node and (step.role == "local" or roles.is_first_gradient(step, walk)):
        yield from _not_differentiated(step.node.formula)


def _other_velocities(whole: Formula) -> Iterator[Edit]:
    """The forms that other texts have for μv + g."""
    if whole.op is not add or len(whole.operands) != 2:
        return
    kept, g = whole.operands
    if kept.op is multiply and g.quantity and g.quantity.role == "gradient":
        said = "The gradient was multiplied by {0}, as in some texts. Here it is added whole."
        for share in (1 - kept.operands[0], read(RATE), -read(RATE)):
            yield Edit("extra_factor", kept + share * g, said, (share,))


def _miscounted(part: Formula, extra_rarity: int = 0) -> Iterator[Edit]:
    """Times or over 2, or a count that a mean could be over."""
    for count in dict.fromkeys([2, *counts_in(part)]):
        rarity = (LESS_USUAL if count == 2 else RARE) + extra_rarity
        times, over = f"A factor of {count} crept in.", f"A division by {count} crept in."
        yield Edit("extra_factor", count * part, times, (), rarity, factor=count)
        yield Edit("extra_factor", part / count, over, (), rarity, factor=1 / count)


def _may_slip_its_point(step: Step) -> bool:
    takes_work = not step.is_copy or roles.is_parameter_gradient(step)
    is_decimal = step.role in ("result", "gradient") and not step.quantity.is_whole
    return takes_work and is_decimal and step.layout != "score"


def _shifted(part: Formula, power: int) -> Iterator[Edit]:
    yield Edit("decimal_point", power * part, rarity=WELL_KNOWN)
    yield Edit("decimal_point", part / power, rarity=WELL_KNOWN)


def _passed_through(whole: Formula, step: Step) -> Iterator[Edit]:
    """The gradient is handed on as it arrived, as though the line only copied."""
    if step.node and step.node.output.shape == whole.shape:
        arriving = read(step.node.output.gradient())
        said = "{0} was passed straight through, with no local derivative."
        yield Edit("dropped_factor", arriving, said, (arriving,), USUAL)


def _ops_own_way_back(step: Step) -> Iterator[Edit]:
    if step.node and step.node.formula.operands[:1] == (read(step.quantity.of[0]),):
        result = step.node.output
        yield from step.node.formula.op.back_edits(read(result.gradient()), read(result))


def _slope_again(whole: Formula, step: Step, walk: Walk) -> Iterator[Edit]:
    """The gradient before an activation is multiplied by the slope once more.

    This is common where the slope has cancelled, as in ŷ − y after a sigmoid.
    """
    for node in walk.spec.graph.nodes:
        bend = node.formula
        if isinstance(bend.op, Activation) and bend.operands[0] == read(step.quantity.of[0]):
            a = read(node.output)
            slope = SlopeOf(bend.op)(a, *bend.operands) if bend.op.slopes else a * (1 - a)
            said = "The slope {0} was applied once too often: the formula has it already."
            yield Edit("extra_factor", whole * slope, said, (slope,))
        elif bend == read(step.quantity.of[0]):
            said = "You multiplied by a sigmoid's slope, but there is no sigmoid here."
            yield Edit("extra_factor", whole * (bend * (1 - bend)), said, (), LESS_USUAL)


def _not_differentiated(forward: Formula) -> Iterator[Edit]:
    for site in (*sites(forward), *sites(usual_route(forward))):
        is_worked = site.part.quantities and not site.part.quantity
        if is_worked and len(site.path) <= _OUTER_PARTS:
            said = "You used {0} itself, where its derivative is wanted."
            yield Edit("wrong_operand", site.part, said, (site.part,), USUAL)


def _counterparts(quantity: Quantity, step: Step, walk: Walk) -> Iterator[Edit]:
    """What stands on the other side of an activation, of the way back, or of the update."""
    if (z := before_activation(quantity, walk)) is not None:
        yield Edit("wrong_operand", z, rarity=USUAL)
    if step.role == "local" and step.node and quantity.name == step.quantity.of[1].name:
        yield Edit("wrong_operand", read(step.node.output.gradient()), rarity=LESS_USUAL)
    if quantity.name in crossed_parameters(step):
        update = walk.step(quantity.new().name)
        if update and roles.is_update(update):
            yield Edit("updated_weights", inlined(walk, update), rarity=WELL_KNOWN)


def before_activation(a: Quantity, walk: Walk) -> Formula | None:
    step = walk.step(a.name)
    is_bend = step is not None and isinstance(step.formula.op, Activation)
    return step.formula.operands[0] if step and is_bend else None


def crossed_parameters(step: Step) -> dict[str, Quantity]:
    """Those through which a step sends a gradient back."""
    if not roles.is_gradient(step) or roles.is_parameter_gradient(step):
        return {}
    products = (part for part in step.formula.parts() if part.op is matmul)
    factors = (plain_quantity(factor) for product in products for factor in product.operands)
    return {each.name: each for each in factors if each and each.role == "parameter"}
