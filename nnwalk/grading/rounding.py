"""A step worked on intervals, and whether a written number could have come from it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from math import floor, log10

import numpy as np

from nnwalk.compute.formulas import Formula
from nnwalk.compute.graph import Step
from nnwalk.compute.numbers.intervals import (
    SNAP,
    UNBOUNDED,
    Interval,
    before_rounding,
    intervals_of,
    is_short,
    middles,
    objects,
    outward,
    union,
)
from nnwalk.compute.numbers.primitives import Array, Values
from nnwalk.compute.numbers.rounding_habits import ENOUGH_FIGURES, figure_unit
from nnwalk.compute.ops.functions import log
from nnwalk.compute.ops.losses import Score
from nnwalk.compute.walk import Walk, once_for_all_variants
from nnwalk.grading import roles

# With fewer significant figures than this, a number is wrong and not merely imprecise.
FEWEST_FIGURES = 2
# A number with more figures or places is a program's, and in float32 its last digits are noise.
MOST_DIGITS_BY_HAND = 6
# The share of a number that float32 may lose in storing it, and again in adding to it.
_STORED_IN_FLOAT32 = 2.0**-22
_DECIMAL_PLACES = re.compile(r"[-+]?\d*\.(\d*)")
# An answer's entries, flat, with None for a blank.
Numbers = Sequence[float | None]


def starting_intervals(walk: Walk, decimals: int) -> Values:
    """The question's numbers. A long one, such as 1/3, may be rounded; a setting may not."""
    return {name: _given(name, walk, 10.0**decimals) for name in walk.values if not walk.step(name)}


def _given(name: str, walk: Walk, scale: float) -> Array:
    array = walk.floats[name]
    if roles.is_setting(name, walk):
        return intervals_of(array, 0)
    if roles.is_constant(name, walk) and abs(x := float(array.item())) * scale < 0.5:
        # Some leave out an ε of 0.00001, but nobody rounds it up to 0.001.
        return objects([Interval(min(x, 0), max(x, 0), scale)], array.shape)
    return intervals_of(array, scale)


def exactly(step: Step, values: Mapping[str, Array], scale: float) -> list[Interval]:
    """A whole-number step, with no rounding."""
    fractions = np.frompyfunc(Fraction, 1, 1)
    try:
        result = step.rule({name: fractions(middles(values[name])) for name in step.rule.reads})
        return [Interval(x, x, scale) for x in map(float, result.flat)]
    except (ArithmeticError, ValueError):
        return [UNBOUNDED] * step.quantity.size


def is_exactly(written: float, x: Interval) -> bool:
    return x == written


def worked(
    routes: Iterable[Formula], values: Mapping[str, Array], scale: float
) -> list[list[Interval]]:
    """A step's entries by each route, flat and rounded. Call it with NumPy's warnings off."""
    return [[_written_down(x, scale) for x in route(values).flat] for route in routes]


def _written_down(x: Interval, scale: float) -> Interval:
    if x.is_split:
        return x.piecewise(lambda piece: _written_down(piece, scale))
    rounded = x.rounded(x.low, x.high, scale)
    if x.unrounded and rounded.is_bounded:
        rounded.unrounded = x.unrounded
    return rounded


def honestly(step: Step, walk: Walk, values: Values, scale: float) -> list[Interval]:
    """All that rounding could make of the step's entries, the true values included."""
    truths = walk.floats[step.name].ravel().tolist()
    if step.quantity.is_whole:
        return [Interval(x, x, scale) for x in truths]
    results = worked(step.by_hand, values, scale)
    if names := _probabilities_in(walk, step.formula, step.by_hand[0]):
        # A probability that would round to 0 or 1 is kept to more places, for its logarithm.
        route = step.by_hand[0]
        chances = {name: _kept_apart(walk.values[name], scale) for name in names}
        results += worked([route], values | chances, scale)
    return around(spanned(results), truths, scale)


@once_for_all_variants
def _probabilities_in(walk: Walk, formula: Formula, route: Formula) -> list[str]:
    """The results whose logarithms a step takes, when a loss has it do so."""
    if not any(isinstance(part.op, Score) for part in formula.parts()):
        return []
    logarithms = (part for part in route.parts() if part.op is log)
    return [each.name for part in logarithms for each in part.quantities if each.role == "result"]


def _kept_apart(probabilities: Array, scale: float) -> Array:
    def kept(p: float) -> Interval:
        nearest = max(min(abs(p), abs(1 - p)), 1e-300)
        return outward(p, p, max(scale, 10.0 ** -floor(log10(nearest))))

    return objects([kept(float(p)) for p in probabilities.flat], probabilities.shape)


def spanned(results: list[list[Interval]]) -> list[Interval]:
    return (
        results[0]
        if len(results) == 1
        else [reduce(union, xs) for xs in zip(*results, strict=True)]
    )


def around(entries: list[Interval], points: Iterable[float], scale: float) -> list[Interval]:
    """Each interval with its point added, which replaces it where it is unbounded."""
    return [
        x if _holds(x.piece_near(point), point) else union(x, outward(point, point, scale))
        for x, point in zip(entries, points, strict=True)
    ]


def _holds(x: Interval, point: float) -> bool:
    return x.low <= point <= x.high and x.is_bounded


def within(x: Interval, centre: float, reach: float) -> Interval:
    """The part of it that lies so near the centre. With none, nothing comes from it."""
    if x.is_split:
        return x.piecewise(lambda piece: within(piece, centre, reach))
    low, high = max(x.low, centre - reach), min(x.high, centre + reach)
    return Interval(low, high, x.scale) if x.is_bounded and low <= high else UNBOUNDED


def bounded(step: Step, entries: list[Interval], values: Values, scale: float) -> list[Interval]:
    """Where the by-hand routes lose all bounds, the stable rule on the middle values stands in."""
    if all(x.is_bounded for x in entries):
        return entries
    points = step.rule({name: middles(values[name]) for name in step.rule.reads})
    return around(entries, points.ravel().tolist(), scale)


def lies_in(written: float, x: Interval, reach: float = 0.0) -> bool:
    x = x.piece_near(written)
    reach += 1e-12 * abs(written) + (SNAP / x.scale if x.scale else 0)
    return x.low - reach <= written <= x.high + reach and x.is_bounded


def last_place(written: float, figures: int) -> float:
    """The unit of the last digit, when the number is read as having at least so many figures."""
    digits, _, power = f"{abs(written):.14e}".partition("e")
    return 10.0 ** (int(power) + 1 - max(figures, len(digits.rstrip("0")) - 1))


def typed_unit(written: float, scale: float) -> float:
    """The unit of its last digit, when it is read as having at least the places asked for."""
    if not written:
        return 1 / scale
    return max(min(last_place(written, 1), 1 / scale), 1e-12 * abs(written))


def rounds_from(written: float, x: Interval, figures: int) -> bool:
    """Whether the number is a value of the interval, rounded to so many figures or more."""
    if not written or not lies_in(written, x, figure_unit(written, figures)):
        return False
    return lies_in(written, x, last_place(written, figures) / 2)


def places_of(written: float) -> int:
    """Its decimal places, without trailing zeros."""
    return max(-round(log10(last_place(written, 1))), 0) if written else 0


def typed_places(text: str) -> int:
    """Its decimal places, with trailing zeros. Anything but a plain decimal has none."""
    match = _DECIMAL_PLACES.fullmatch(text)
    return len(match[1]) if match else 0


def comes_from(written: float, x: Interval) -> bool:
    """Whether it lies in the interval, with the last rounding at the places that it has."""
    x = x.piece_near(written)
    if not lies_in(written, x):
        return False
    if not x.unrounded or is_short(written, x.scale):
        return True
    unrounded = Interval(*x.unrounded, x.scale)
    return lies_in(written, unrounded) or lies_in(written, unrounded, last_place(written, 1))


def noise_in(written: float, x: Interval, old: float = 0.0) -> float:
    """How far float32 may have moved a long number: in its change from `old`, and in storing it."""
    sixth_place = 10.0**-MOST_DIGITS_BY_HAND
    if last_place(written, 1) > max(figure_unit(written, MOST_DIGITS_BY_HAND), sixth_place) / 2:
        return 0.0
    # Terms that cancel leave a tiny number. Any other tiny number, such as Adam's v, has figures.
    left_over = min(sixth_place, 0.5 / (x.scale or 1))
    if x != 0:
        left_over = min(left_over, figure_unit(written, ENOUGH_FIGURES))
    return abs(written - old) / 10.0**ENOUGH_FIGURES + abs(written) * _STORED_IN_FLOAT32 + left_over


def fits(written: float, x: Interval) -> bool:
    """Whether it comes from the interval, or is a value of it to four significant figures."""
    x = x.piece_near(written)
    if comes_from(written, x):
        return True
    source = x if is_short(written, x.scale) else Interval(*before_rounding(x), x.scale)
    # Most numbers that get here are far off, and need no closer look.
    if not lies_in(written, source, figure_unit(written, ENOUGH_FIGURES - 1) + 1 / (x.scale or 1)):
        return False
    if rounds_from(written, source, ENOUGH_FIGURES):
        return True
    return bool(noise := noise_in(written, x)) and lies_in(written, source, noise)


def all_fit(numbers: Numbers, routes: Sequence[Sequence[Interval]]) -> bool:
    """Whether each written entry fits by some route."""
    return all(
        x is None or any(fits(x, route[place]) for route in routes)
        for place, x in enumerate(numbers)
    )


def is_imprecise(written: float, sources: list[Interval], scale: float, unit: float) -> bool:
    """Right but for too few places: to two or more figures, or to its list's `coarse_unit`."""
    if unit and any(lies_in(written, x, unit / 2) for x in sources):
        return True
    if not written or last_place(written, FEWEST_FIGURES) * scale < 2:
        return False
    return any(rounds_from(written, x, FEWEST_FIGURES) for x in sources)


def coarse_unit(numbers: Iterable[float | None], scale: float) -> float:
    """The last place of a list that is written to too few places, and otherwise 0.

    Its largest entry must have two figures. A small one, as in (0.84, 0.04), then need not.
    """
    sizes = sorted(abs(x) for x in numbers if x)
    units = [last_place(x, FEWEST_FIGURES if x == sizes[-1] else 1) for x in sizes]
    return min(units) if units and min(units) * scale >= 2 else 0


def narrowed(x: Interval, written: float, reach: float) -> Interval:
    """What a student who wrote this number, and got it from the interval, may be carrying."""
    low, high = max(x.low, written - reach), min(x.high, written + reach)
    return Interval(min(low, written), max(high, written), x.scale)
