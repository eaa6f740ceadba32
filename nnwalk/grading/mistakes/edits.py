"""The single edits of any formula: a term or factor lost, a sign flipped, a function swapped."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from math import pi, prod

from nnwalk.compute.formulas import Constant, Edit, Formula, Misfit, Op, as_formula, read
from nnwalk.compute.ops.activations import ACTIVATIONS
from nnwalk.compute.ops.arithmetic import (
    Function,
    Multiply,
    add,
    divide,
    minus,
    power,
    subtract,
)
from nnwalk.compute.ops.bends import Activation, SlopeOf
from nnwalk.compute.ops.functions import cos, exp, log, sin, sqrt, switch
from nnwalk.compute.ops.losses import Score
from nnwalk.compute.ops.products import matmul, transpose, turned
from nnwalk.compute.ops.reductions import Reduction, Sum, crosswise
from nnwalk.compute.ops.views import Index, spread
from nnwalk.compute.quantities import Quantity
from nnwalk.grading.mistakes.sites import is_square, plain_quantity

# How unusual an edit is. The search needs better evidence for a higher one.
WELL_KNOWN, USUAL, LESS_USUAL, RARE = range(4)
COMMON_ACTIVATIONS = ("sigmoid", "tanh", "relu")
_DEGREE = as_formula(Fraction(pi / 180))


def _sum_of(terms: Sequence[Formula]) -> Formula:
    return add(*terms) if len(terms) > 1 else terms[0]


def _user(term: Formula) -> Quantity | None:
    """For one use's share of a gradient, the quantity that it comes back from."""
    share = term.quantity
    return share.of[1] if share and share.role == "share" and len(share.of) > 1 else None


def _left_out(term: Formula, rest: Formula) -> Edit:
    if user := _user(term):
        said = "The share that comes back through {0} was left out."
        return Edit("dropped_branch", rest, said, (read(user),), USUAL)
    return Edit("dropped_term", rest, "The term {0} was left out.", (term,), USUAL)


def _alone(term: Formula, terms: Sequence[Formula]) -> Edit:
    if (user := _user(term)) is None:
        return Edit("dropped_term", term, "Only the term {0} was counted.", (term,), LESS_USUAL)
    times = {each.time for each in map(_user, terms) if each and each.time}
    if len(times) == len(terms) and user.time == max(times):
        return Edit("dropped_branch", term, "Only the last time step was counted.", (), WELL_KNOWN)
    said = "Only the share that comes back through {0} was counted."
    return Edit("dropped_branch", term, said, (read(user),), LESS_USUAL)


def _exchanged(terms: Sequence[Formula]) -> Iterator[Edit]:
    """Each of two products has the other's factor, as when a gate is read the wrong way round."""
    if len(terms) != 2 or not all(isinstance(term.op, Multiply) for term in terms):
        return
    (a, b), (c, d) = (term.operands for term in terms)
    said = "The factors {0} and {1} have changed places."
    for mine, other in ((c, d), (d, c)):
        yield Edit("wrong_operand", mine * b + a * other, said, (a, mine), LESS_USUAL)


def _of_a_sum(part: Formula) -> Iterator[Edit]:
    terms = part.operands
    for place, term in enumerate(terms):
        others = _sum_of((*terms[:place], *terms[place + 1 :]))
        yield _left_out(term, others)
        yield _alone(term, terms)
        said = "{0} was subtracted, not added."
        yield Edit("flipped_sign", others - term, said, (term,), LESS_USUAL)
        yield Edit("extra_factor", part + term, "{0} was added twice.", (term,), LESS_USUAL)
    yield from _exchanged(terms)
    if len(terms) == 2:
        yield Edit("wrong_function", terms[0] * terms[1], rarity=RARE)


def _of_a_difference(part: Formula) -> Iterator[Edit]:
    first, second = part.operands
    yield Edit("flipped_sign", second - first, rarity=USUAL)
    yield Edit("flipped_sign", first + second, "{0} was added, not subtracted.", (second,), USUAL)
    yield _left_out(second, first)
    yield _left_out(first, -second)._replace(rarity=LESS_USUAL)
    yield Edit("extra_factor", part - second, "{0} was subtracted twice.", (second,), LESS_USUAL)
    yield Edit("wrong_operand", second, rarity=USUAL if first.number == 1 else RARE)
    yield Edit("wrong_function", first * second, rarity=RARE)


def _without_factor(factor: Formula, rest: Formula) -> Edit:
    return Edit("dropped_factor", rest, "The factor {0} was left out.", (factor,), USUAL)


def _of_a_product(part: Formula) -> Iterator[Edit]:
    left, right = part.operands
    for factor, other in ((right, left), (left, right)):
        yield _without_factor(factor, other)
        said = "The factor {0} was applied twice."
        yield Edit("extra_factor", part * factor, said, (factor,), LESS_USUAL)
    yield Edit("wrong_function", left + right, rarity=RARE)
    yield Edit("wrong_function", left / right, rarity=RARE)
    yield Edit("wrong_function", right / left, rarity=RARE)
    if left.shape == right.shape and prod(left.shape) > 1:
        said = "Every entry was multiplied by every other, not only by its own partner."
        yield Edit("wrong_axis", Sum()(left) * right, said, (), LESS_USUAL)
    if is_square(left) and left.shape == right.shape:
        said = "The matrix product was taken, where entries multiply one by one."
        yield Edit("wrong_function", left @ right, said, (), USUAL)


def _of_a_quotient(part: Formula) -> Iterator[Edit]:
    top, bottom = part.operands
    yield Edit("dropped_factor", top, "You did not divide by {0}.", (bottom,), USUAL)
    said = "You multiplied by {0}, where you should divide."
    yield Edit("wrong_function", top * bottom, said, (bottom,), RARE if top.number else LESS_USUAL)
    yield Edit("extra_factor", part / bottom, "You divided by {0} twice.", (bottom,), LESS_USUAL)
    if top.number != 1:
        yield _without_factor(top, 1 / bottom)._replace(rarity=LESS_USUAL)
        yield Edit("wrong_function", bottom / top, "The fraction is upside down.", (), RARE)


def _of_a_matrix_product(part: Formula) -> Iterator[Edit]:
    left, right = part.operands
    for place, (factor, other) in enumerate(((left, right), (right, left))):
        if other.shape == part.shape:
            yield _without_factor(factor, other)
        ones = spread(1, factor.shape)
        rest = other @ ones if place else ones @ other
        if rest.shape == part.shape:
            yield _without_factor(factor, rest)
        if is_square(factor) and not plain_quantity(factor):
            instead = other @ turned(factor) if place else turned(factor) @ other
            yield Edit("wrong_axis", instead, rarity=USUAL)
    if left.shape == right.shape == part.shape and len(part.shape) == 2 and part.shape[0] > 1:
        said = "The entries were multiplied one by one, where rows multiply columns."
        yield Edit("wrong_function", left * right, said, (), USUAL)
        yield Edit("wrong_axis", right @ left, rarity=USUAL)


def _of_a_power(part: Formula) -> Iterator[Edit]:
    base, exponent = part.operands
    yield Edit("skipped_function", base, rarity=USUAL)
    yield Edit("wrong_function", exponent * base, rarity=LESS_USUAL)
    yield Edit("wrong_function", abs(base), rarity=LESS_USUAL)
    yield Edit("wrong_function", exponent**base, rarity=LESS_USUAL)


def _of_a_negative(part: Formula) -> Iterator[Edit]:
    said = "The minus sign before {0} was lost."
    yield Edit("flipped_sign", part.operands[0], said, part.operands, USUAL)


def _of_a_function(part: Formula) -> Iterator[Edit]:
    inner, *others = part.operands
    if others:
        return
    yield Edit("skipped_function", inner, rarity=USUAL)
    if inner.op is not minus:
        yield Edit("flipped_sign", part.on(-inner), rarity=LESS_USUAL)
    if part.op is log:
        said = "The base-2 logarithm was used, not the natural one."
        yield Edit("wrong_function", part / log(2), said, (), USUAL, is_for_every_use=True)
    if part.op is exp:
        yield Edit("wrong_function", as_formula(10) ** inner, rarity=RARE)
        yield Edit("wrong_function", as_formula(2) ** inner, rarity=RARE)
    if part.op in (sin, cos):
        said = "The angle was taken in degrees, not radians."
        yield Edit("wrong_function", part.on(inner * _DEGREE), said, is_for_every_use=True)
    if part.op is sqrt:
        yield Edit("wrong_function", inner**2, rarity=RARE)


def _taken_for(own: Activation) -> Iterator[tuple[Activation, int]]:
    """The activations that people take in its place, each with its rarity."""
    for other in (ACTIVATIONS[name] for name in COMMON_ACTIVATIONS):
        yield other, USUAL if own.has_kink and other.has_kink else LESS_USUAL


def _of_an_activation(part: Formula) -> Iterator[Edit]:
    assert isinstance(part.op, Activation)
    z = part.operands[0]
    for other, rarity in _taken_for(part.op):
        yield Edit("wrong_function", other(z), rarity=rarity)
    yield Edit("extra_factor", part.on(part, *part.operands[1:]), rarity=LESS_USUAL)
    yield Edit("flipped_sign", part.on(-z, *part.operands[1:]), rarity=USUAL)
    if part.op.has_slopes:
        yield from _differentiated(part)


def _differentiated(part: Formula) -> Iterator[Edit]:
    slopes = (part.op.slope(place, part, part) for place in range(len(part.operands)))
    if slope := next(filter(None, slopes), None):
        said = "You used the derivative of {0}, where its value is wanted."
        yield Edit("wrong_function", slope, said, (part,), LESS_USUAL)


def _of_a_slope(part: Formula) -> Iterator[Edit]:
    assert isinstance(part.op, SlopeOf)
    own, (a, z, *leak) = part.op.activation, part.operands
    for other, rarity in _taken_for(own):
        yield Edit("wrong_function", SlopeOf(other)(a, z), rarity=rarity)
    yield Edit("wrong_function", own(a, *leak), rarity=LESS_USUAL)
    if own.has_kink:
        said = "The slope at exactly 0 was taken from the other side."
        yield Edit("wrong_function", switch(-z, leak[0] if leak else 0, 1), said, rarity=USUAL)


def _of_a_reduction(part: Formula) -> Iterator[Edit]:
    assert isinstance(part.op, Reduction)
    (inner,) = part.operands
    if part.op.axes and len(part.shape) == 2:
        said = "It was worked over the whole matrix, not over each row or column."
        yield Edit("wrong_axis", type(part.op)()(inner), said, (), LESS_USUAL)
        across = type(part.op)(crosswise(part.op.axes))(inner)
        said = "It was worked along the rows in place of the columns, or the reverse."
        yield Edit("wrong_axis", transpose(across), said, (), USUAL)
        yield Edit("wrong_axis", across, said, (), USUAL)


def _of_a_number(part: Formula) -> Iterator[Edit]:
    if (number := part.number) is None:
        return
    others = [number + 1, number - 1] if number.denominator == 1 else [1 - number, 2 * number]
    for other in (other for other in others if other > 0):
        yield Edit("wrong_operand", as_formula(other), rarity=LESS_USUAL)


def _of_an_index(part: Formula) -> Iterator[Edit]:
    assert isinstance(part.op, Index)
    first, *rest = part.op.place
    for at in (first - 1, first + 1) if isinstance(first, int) else ():
        with suppress(Misfit):
            yield Edit("wrong_operand", Index((at, *rest), part.op.is_time)(*part.operands))


_Family = Callable[[Formula], Iterator[Edit]]
_BY_OP: dict[Op, _Family] = {
    add: _of_a_sum,
    subtract: _of_a_difference,
    minus: _of_a_negative,
    divide: _of_a_quotient,
    matmul: _of_a_matrix_product,
    power: _of_a_power,
}
_BY_CLASS: dict[type[Op], _Family] = {
    Multiply: _of_a_product,
    Activation: _of_an_activation,
    SlopeOf: _of_a_slope,
    Score: _differentiated,
    Constant: _of_a_number,
    Reduction: _of_a_reduction,
    Index: _of_an_index,
    Function: _of_a_function,
}


def edits_of(part: Formula) -> Iterator[Edit]:
    """What a student may work in place of this part. An op adds those that are its own."""
    yield from part.op.edits(part)
    families = (family for kind, family in _BY_CLASS.items() if isinstance(part.op, kind))
    if part.operands and (family := _BY_OP.get(part.op) or next(families, None)):
        with suppress(Misfit):
            yield from family(part)
