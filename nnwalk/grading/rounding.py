"""A step worked on intervals, and whether a written number could have come from it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import reduce
from math import floor, log10

import numpy as np

from nnwalk.compute.formulas import Route, Values
from nnwalk.compute.names import split
from nnwalk.compute.primitives import Array, as_floats
from nnwalk.compute.steps import Step
from nnwalk.compute.walk import Walk
from nnwalk.grading.intervals import (
    SNAP,
    AdamInterval,
    Interval,
    hull,
    intervals_of,
    objects,
    outward,
)

# Rounded to this many significant figures, a number is correct whatever its places.
ENOUGH_FIGURES = 4
# With fewer than this many, it is wrong and not merely imprecise.
FEWEST_FIGURES = 2

_for_adam = np.frompyfunc(lambda x: AdamInterval(x.low, x.high, x.scale), 1, 1)
_ends = [
    np.frompyfunc(lambda x: AdamInterval(x.low, x.low, x.scale), 1, 1),
    np.frompyfunc(lambda x: AdamInterval(x.high, x.high, x.scale), 1, 1),
]
_middles = np.frompyfunc(lambda x: (x.low + x.high) / 2, 1, 1)


def starting_intervals(done: Walk, decimals: int) -> Values:
    """The question's numbers. A long one, such as 1/3, may be rounded; a setting may not."""
    worked = {step.name for step in done.steps}
    return {
        name: intervals_of(array, 10.0**decimals if split(name) else 0)
        for name, array in done.values.items()
        if name not in worked
    }


def is_adam(step: Step) -> bool:
    return "m" in step.scope


def inlined(done: Walk, update: Step) -> Route:
    """An update as one route from the gradient, through the optimizer's stages."""
    route = update.by_hand[0]
    for stage in reversed(done.steps):
        if stage.kind == "memory" and stage.name in route.reads:
            route = route.reading(stage.name, stage.by_hand[0])
    return route


def worked(
    step: Step, routes: Iterable[Route], values: Mapping[str, Array], scale: float
) -> list[list[Interval]]:
    """The step's entries by each route, flat and rounded. Call it with NumPy's warnings off."""
    return [
        _by_adam(step, route, values, scale)
        if is_adam(step) or "epsilon" in route.reads
        else [outward(x.low, x.high, scale) for x in route(values).flat]
        for route in routes
    ]


def _by_adam(step: Step, route: Route, values: Mapping[str, Array], scale: float) -> list[Interval]:
    read = {name: _for_adam(values[name]) for name in route.reads}
    gradient = step.scope.get("g", step.scope["dW"])
    # m̂ and v̂ hold the same gradient, so each end of its interval is worked on its own.
    ends = [{gradient: end(read[gradient])} for end in _ends] if gradient in read else [{}]
    results = [[x.rounded(x.low, x.high, scale) for x in route(read | end).flat] for end in ends]
    return spanned(results)


def honestly(step: Step, done: Walk, values: Values, scale: float) -> list[Interval]:
    """All that rounding could make of the step's entries, the true values included."""
    results = worked(step, step.by_hand, values, scale)
    if step.kind == "loss" and done.spec.loss.head:
        # A probability that would round to 0 or 1 is kept to more places, for its logarithm.
        route = step.by_hand[0]
        names = {step.scope["y_hat"], step.scope["p"]}.intersection(route.reads)
        chances = {name: _kept_apart(done.values[name], scale) for name in names}
        results += worked(step, [route], values | chances, scale)
    return around(spanned(results), as_floats(done.values[step.name]).ravel().tolist(), scale)


def _kept_apart(probabilities: Array, scale: float) -> Array:
    def kept(p: float) -> Interval:
        nearest = max(min(abs(p), abs(1 - p)), 1e-300)
        return outward(p, p, max(scale, 10.0 ** -floor(log10(nearest))))

    return objects([kept(float(p)) for p in probabilities.flat], probabilities.shape)


def spanned(results: list[list[Interval]]) -> list[Interval]:
    return (
        results[0] if len(results) == 1 else [reduce(hull, xs) for xs in zip(*results, strict=True)]
    )


def around(entries: list[Interval], points: Iterable[float], scale: float) -> list[Interval]:
    """Each interval stretched to take in its point, which replaces it where it is unbounded."""
    return [
        x if x.low <= point <= x.high and x.is_bounded else hull(x, outward(point, point, scale))
        for x, point in zip(entries, points, strict=True)
    ]


def bounded(step: Step, entries: list[Interval], values: Values, scale: float) -> list[Interval]:
    """Where the by-hand routes lose all bounds, the stable rule on the middle values stands in."""
    if all(x.is_bounded for x in entries):
        return entries
    points = step.rule.formula(*[_middles(values[name]).astype(float) for name in step.rule.reads])
    return around(entries, points.ravel().tolist(), scale)


def lies_in(written: float, x: Interval, reach: float = 0.0) -> bool:
    reach += 1e-12 * abs(written) + (SNAP / x.scale if x.scale else 0)
    return x.low - reach <= written <= x.high + reach and x.is_bounded


def last_place(written: float, figures: int) -> float:
    """The unit of the last digit, when the number is read as having at least so many figures."""
    digits, _, power = f"{abs(written):.14e}".partition("e")
    return 10.0 ** (int(power) + 1 - max(figures, len(digits.rstrip("0")) - 1))


def rounds_from(written: float, x: Interval, figures: int) -> bool:
    """Whether the number is a value of the interval, rounded to so many figures or more."""
    if not written or not lies_in(written, x, 10.0 ** (floor(log10(abs(written))) + 1 - figures)):
        return False
    return lies_in(written, x, last_place(written, figures) / 2)


def fits(written: float, x: Interval) -> bool:
    return lies_in(written, x) or rounds_from(written, x, ENOUGH_FIGURES)


def states(text: str, true: float) -> bool:
    """Whether the digits as typed, trailing zeros included, are enough figures of the truth."""
    if "/" in text:
        return False
    _, digits, power = Decimal(text).as_tuple()
    return len(digits) >= ENOUGH_FIGURES and abs(float(text) - true) <= 10.0 ** int(power) / 2


def coarse_unit(numbers: Iterable[float | None], scale: float) -> float:
    """The last place of a list that is written to too few places, and otherwise 0.

    Its largest entry must have two figures. A small one, as in (0.84, 0.04), then need not.
    """
    sizes = sorted(abs(x) for x in numbers if x)
    units = [last_place(x, FEWEST_FIGURES if x == sizes[-1] else 1) for x in sizes]
    return min(units) if units and min(units) * scale >= 2 else 0


def accepted_range(x: Interval) -> tuple[float, float]:
    """From the lowest number that `fits` to the highest."""
    span = outward(x.low, x.high, x.scale)
    ends = [span.low, span.high]
    ends += [float(f"{end * (1 + 1e-12):.{ENOUGH_FIGURES}g}") for end in ends]
    return min(ends), max(ends)


def narrowed(x: Interval, written: float, reach: float) -> Interval:
    """What a student who wrote this number, and got it from the interval, may be carrying."""
    low, high = max(x.low, written - reach), min(x.high, written + reach)
    return Interval(min(low, written), max(high, written), x.scale)
