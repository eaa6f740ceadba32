"""Small numbers to draw from, in the style of a template's own."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from math import lcm
from typing import NamedTuple

import numpy as np

from nnwalk.compute.numbers.inexact import decimal_of
from nnwalk.compute.numbers.primitives import Array

# A grid has at least so many positive numbers. One that would have too many is made coarser.
FEWEST_POINTS, MOST_POINTS = 3, 100
# A result up to this size is small, whatever the template's is.
SMALL_Z = 9
# Inputs and targets from this size up are measurements, and stay near the template's.
MEASURED = 10
# Twins among so few rows would hide a mix-up of them.
MOST_DISTINCT_ROWS = 4


def tidy(floats: Array) -> Array:
    """Without the last digits, which differ between machines and must not sway a choice."""
    return np.rint(floats * 1e9) / 1e9


def exactly(array: Array) -> Array:
    """In Fractions. A float is read as the short decimal that it stands for."""
    exact = np.frompyfunc(lambda x: x if isinstance(x, Fraction) else Fraction(decimal_of(x)), 1, 1)
    return exact(array)


def round_step(size: Fraction) -> Fraction:
    """The largest of …, 0.5, 1, 2, 5, 10, … that is no more than `size`."""
    power = Fraction(10) ** decimal_of(size).adjusted()
    return max(lead * power for lead in (1, 2, 5) if lead * power <= size)


class Grid(NamedTuple):
    """The multiples of `step` up to `top`. Never 0, which would spare one student a product."""

    step: Fraction
    top: Fraction
    signed: bool = True

    @staticmethod
    def like(array: Array, signed: bool | None = None) -> Grid:
        """Unless `signed` says otherwise, it has negative numbers only if the array has."""
        numbers = list(exactly(array).flat)
        top = max(map(abs, numbers))
        step = Fraction(1, lcm(*(number.denominator for number in numbers))) if top else Fraction(1)
        if top > MOST_POINTS * step:
            step = Fraction(10) ** decimal_of(top / FEWEST_POINTS).adjusted()
        signed = min(numbers) < 0 if signed is None else signed
        return Grid(step, max(top, FEWEST_POINTS * step), signed)

    def finer(self) -> Grid:
        """With more choice: whole numbers gain halves, and halves gain tenths."""
        tenth = Fraction(10) ** decimal_of(self.step).adjusted()
        step = tenth if tenth < self.step else self.step / 2
        return self._replace(step=step, top=self.top * Fraction(3, 2))

    def options(self) -> Array:
        upward = [self.step * count for count in range(1, int(self.top / self.step) + 1)]
        downward = [-number for number in upward] if self.signed else []
        return np.array(downward + upward)


def shares(shuffled: Callable[[range], Array], outputs: int, samples: int) -> Array:
    """Columns of positive floats that add up to 1. `shuffled` may give a stack of orders."""
    whole = 10 if outputs < 5 else 100 if outputs < 50 else 1000
    orders = np.stack([shuffled(range(1, whole)) for _ in range(samples)], axis=-1)
    cuts = np.sort(orders[..., : outputs - 1, :], axis=-2)
    return np.diff(cuts, axis=-2, prepend=0, append=whole) / whole
