"""Intervals: all that honest rounding could make of a number. They go through the same rules."""

from __future__ import annotations

from math import ceil, floor, inf, isfinite, log10
from typing import Any

import numpy as np

from nnwalk.compute.primitives import Array, Primitive, log

# In units of the last place: a float this near a short decimal is that decimal.
SNAP = 1e-7
_SNAP_SHARE = 2e-15


class Interval:
    """`scale` is 10^d for working to d places, or 0 for a setting, which is never rounded."""

    __slots__ = ("high", "low", "scale")

    def __init__(self, low: float, high: float, scale: float) -> None:
        self.low = low
        self.high = high
        self.scale = scale

    @property
    def is_bounded(self) -> bool:
        return isfinite(self.high - self.low)

    def rounded(self, low: float, high: float, scale: float) -> Interval:
        return outward(low, high, scale)

    def __add__(self, other: Any) -> Interval:
        if not isinstance(other, Interval):
            return type(self)(self.low + other, self.high + other, self.scale)
        return type(self)(self.low + other.low, self.high + other.high, self.scale or other.scale)

    def __neg__(self) -> Interval:
        return type(self)(-self.high, -self.low, self.scale)

    def __sub__(self, other: Any) -> Interval:
        return self.__add__(-other)

    def __rsub__(self, other: Any) -> Interval:
        return (-self).__add__(other)

    def __mul__(self, other: Any) -> Interval:
        if not isinstance(other, Interval):
            other = Interval(other, other, 0)
        low, high = self.low, self.high
        ends = (low * other.low, low * other.high, high * other.low, high * other.high)
        if not isfinite(sum(ends)):
            return UNBOUNDED
        return self.rounded(min(ends), max(ends), self.scale or other.scale)

    __radd__ = __add__
    __rmul__ = __mul__

    def __truediv__(self, other: Any) -> Interval:
        if not isinstance(other, Interval):
            other = Interval(other, other, 0)
        if not (other.low > 0 or other.high < 0):
            return UNBOUNDED
        share = Interval(1 / other.high, 1 / other.low, other.scale)
        if not other.scale and share.low * self.scale >= 100:
            share = outward(share.low, share.high, self.scale)  # As in 1/3 ≈ 0.333.
        return self * share

    def __rtruediv__(self, other: Any) -> Interval:
        return Interval(other, other, 0) / self

    def __abs__(self) -> Interval:
        return type(self)(max(self.low, -self.high, 0.0), max(self.high, -self.low), self.scale)

    def __pow__(self, exponent: Any) -> Interval:
        """A square, or a power of a setting from 0 to 1."""
        power, size = exponent.low if isinstance(exponent, Interval) else exponent, abs(self)
        if not size.high < 1e150:
            return UNBOUNDED
        return self.rounded(size.low**power, size.high**power, self.scale)

    def __eq__(self, other: object) -> bool:
        return self.low == self.high == other

    def apply(self, primitive: Primitive) -> Interval:
        # Nobody takes the logarithm of a rounded 0: they go back and keep more places.
        start = (
            min(1 / self.scale, self.high)
            if primitive is log and self.low <= 0 < self.scale
            else self.low
        )
        low, high = primitive.on_floats(np.array([start, self.high])).tolist()
        return self.rounded(low, high, self.scale)

    def switch(self, above: Any, otherwise: Any) -> Interval:
        above, otherwise = self * 0 + above, self * 0 + otherwise
        either = hull(above, otherwise)
        chosen: Interval = above if self.low > 0 else otherwise if self.high <= 0 else either
        return chosen

    def __repr__(self) -> str:
        return f"[{self.low}, {self.high}]"


UNBOUNDED = Interval(-inf, inf, 0)


class AdamInterval(Interval):
    """Adam divides by the root of a tiny v, so nobody rounds its working away to 0."""

    __slots__ = ()

    def rounded(self, low: float, high: float, scale: float) -> Interval:
        coarse = outward(low, high, scale)
        nearest = abs(Interval(low, high, 0)).low
        if scale and nearest > 1e-250 and nearest * scale < 1:
            coarse = outward(low, high, 10.0 ** (1 - floor(log10(nearest))))
        return AdamInterval(coarse.low, coarse.high, scale)

    def __truediv__(self, other: Any) -> Interval:
        if not isinstance(other, Interval) or other.low > other.high / 100:
            return super().__truediv__(other)
        # The gradient may have been rounded to 0. Then m̂/√v̂ is 0, or else about ±1.
        return AdamInterval(-1.0 * (self.low < 0), 1.0 * (self.high > 0), self.scale)


def outward(low: float, high: float, scale: float) -> Interval:
    """Widened to whole last places. An exact short value stays exact."""
    bottom, top = low * scale, high * scale
    if not (bottom > -1e15 and top < 1e15 and scale):
        slack = _SNAP_SHARE * (abs(low) + abs(high)) if scale else 0
        return Interval(low - slack, high + slack, scale) if isfinite(high - low) else UNBOUNDED
    snap = SNAP + _SNAP_SHARE * abs(top)
    return Interval(floor(bottom + snap) / scale, ceil(top - snap) / scale, scale)


def hull(first: Interval, second: Interval) -> Interval:
    """Covers both. An unbounded one says nothing, and is left out."""
    if not (first.is_bounded and second.is_bounded):
        return first if first.is_bounded else second
    low, high = min(first.low, second.low), max(first.high, second.high)
    return type(first)(low, high, first.scale or second.scale)


def objects(entries: list[Any], shape: tuple[int, ...]) -> Array:
    return np.fromiter(entries, object, len(entries)).reshape(shape)


def intervals_of(numbers: Array, scale: float) -> Array:
    return objects([outward(x, x, scale) for x in map(float, numbers.flat)], numbers.shape)
