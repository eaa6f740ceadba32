"""A step worked on intervals, and whether a written number could have come from it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import reduce
from math import floor, log10

import numpy as np

from nnwalk.compute.formulas import Route, Values
from nnwalk.compute.names import split
from nnwalk.compute.primitives import Array
from nnwalk.compute.steps import Step
from nnwalk.compute.walk import Walk
from nnwalk.grading.intervals import AdamInterval, Interval, hull, intervals_of, objects, outward

# Rounded to this many significant figures, a number is correct whatever its places.
ENOUGH_FIGURES = 4
# With fewer than this many, it is wrong and not merely imprecise.
FEWEST_FIGURES = 2

_for_adam = np.frompyfunc(lambda x: AdamInterval(x.low, x.high, x.scale), 1, 1)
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


def worked(
    step: Step, routes: Iterable[Route], values: Mapping[str, Array], scale: float
) -> list[list[Interval]]:
    """The step's entries by each route, flat and rounded. Call it with NumPy's warnings off."""
    results = []
    for route in routes:
        read = [values[name] for name in route.reads]
        if is_adam(step):
            entries = route.formula(*map(_for_adam, read)).flat
            results.append([x.rounded(x.low, x.high, scale) for x in entries])
        else:
            results.append([outward(x.low, x.high, scale) for x in route.formula(*read).flat])
    return results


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


def as_array(entries: list[Interval], like: Array) -> Array:
    return objects(entries, like.shape)


def lies_in(written: float, x: Interval, reach: float = 0.0) -> bool:
    reach += 1e-12 * abs(written)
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
