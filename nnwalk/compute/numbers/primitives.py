"""The few functions that know the number type. Each returns the type that it was given.

An array is either float64 or an object array. Its objects are pencil numbers, or stand-ins for
numbers (terms of the working, intervals), which supply `apply`, `switch`, `constant`, `bounds` and
`spanning` themselves.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from nnwalk.compute.numbers import series
from nnwalk.compute.numbers.inexact import (
    DIGITS,
    LONGEST_EXACT_BITS,
    UNDEFINED,
    Inexact,
    Number,
    decimal_of,
    pencil_number,
)

# Arrays hold floats, fractions, terms or intervals, so a narrower type would be false.
Array = Any
Values = dict[str, Array]

_PENCIL = (Fraction, Inexact, int)
# As a `constant`, this is a sum with no terms yet.
NOTHING = np.array([[Fraction(0)]])


class Primitive:
    """A function of numbers, applied entry by entry.

    It rises or falls steadily between the points that `turns` finds within a range. A function of
    two numbers never falls. One that `jumps` has only its values at the ends and at those points.
    """

    def __init__(
        self,
        name: str,
        on_floats: Callable[..., Array],
        on_pencil: Callable[..., Any],
        turns: Callable[[float, float], Iterable[float]] = lambda low, high: (),
        operands: int = 1,
        jumps: bool = False,
    ) -> None:
        self.name = name
        self.on_floats = on_floats
        self.on_pencil = on_pencil
        self.turns = turns
        self.jumps = jumps
        self._on_objects = np.frompyfunc(self._on_object, operands, 1)

    def _on_object(self, x: Any, *others: Any) -> Any:
        return self.on_pencil(x, *others) if isinstance(x, _PENCIL) else x.apply(self, *others)

    def __call__(self, x: Array, *others: Array) -> Array:
        return self._on_objects(x, *others) if x.dtype.hasobject else self.on_floats(x, *others)


def _exact_only_at(at: int, value: Fraction | int, function: Callable[[Decimal], Decimal]) -> Any:
    def on_pencil(x: Number) -> Number:
        if not isinstance(x, Inexact) and x == at:
            return Fraction(value)
        return Inexact(function(decimal_of(x)))

    return on_pencil


def _sqrt(x: Number) -> Number:
    if not isinstance(x, Inexact) and x >= 0:
        root = Fraction(math.isqrt(x.numerator), math.isqrt(x.denominator))
        if root * root == x:
            return root
    return Inexact(DIGITS.sqrt(decimal_of(x)))


def _every_half_turn(first: float) -> Callable[[float, float], Iterable[float]]:
    def turns(low: float, high: float) -> Iterable[float]:
        if not high - low < 2 * math.pi:
            return first, first + math.pi
        next_turn = first + math.pi * math.ceil((low - first) / math.pi)
        return [turn for turn in (next_turn, next_turn + math.pi) if turn <= high]

    return turns


def _at_zero(low: float, high: float) -> Iterable[float]:
    return [0] if low < 0 < high else []


_erfc = np.frompyfunc(math.erfc, 1, 1)

exp = Primitive("exp", np.exp, _exact_only_at(0, 1, DIGITS.exp))
log = Primitive("ln", np.log, _exact_only_at(1, 0, DIGITS.ln))
log1p = Primitive("log1p", np.log1p, _exact_only_at(0, 0, series.log1p))
tanh = Primitive("tanh", np.tanh, _exact_only_at(0, 0, series.tanh))
sqrt = Primitive("sqrt", np.sqrt, _sqrt)
sin = Primitive("sin", np.sin, _exact_only_at(0, 0, series.sin), _every_half_turn(math.pi / 2))
cos = Primitive("cos", np.cos, _exact_only_at(0, 1, series.cos), _every_half_turn(0))
sigmoid = Primitive("σ", lambda x: 1 / (1 + np.exp(-x)), lambda x: 1 / (1 + exp.on_pencil(-x)))
normal_cdf = Primitive(
    "Φ",
    lambda x: _erfc(-x / math.sqrt(2)).astype(float) / 2,
    _exact_only_at(0, Fraction(1, 2), series.normal_cdf),
)
normal_density = Primitive(
    "φ",
    lambda x: np.exp(-x * x / 2) / math.sqrt(2 * math.pi),
    lambda x: Inexact(DIGITS.plus(series.normal_density(decimal_of(x)))),
    _at_zero,
)
relu = Primitive("relu", lambda x: np.maximum(x, 0.0), lambda x: Fraction(0) if x <= 0 else x)
positive = Primitive(
    "positive", lambda x: (x > 0).astype(float), lambda x: Fraction(x > 0), jumps=True
)
sign = Primitive("sign", np.sign, lambda x: Fraction((x > 0) - (x < 0)), _at_zero, jumps=True)
larger = Primitive("max", np.maximum, max, operands=2)
# It falls as its divisor rises. That does no harm, since it only divides by exact sizes.
floor_divide = Primitive("⌊⌋", np.floor_divide, lambda a, b: Fraction(a // b), operands=2)
smaller = Primitive("min", np.minimum, min, operands=2)


def _is_short_power(base: Fraction, exponent: int) -> bool:
    bits = max(base.numerator.bit_length(), base.denominator.bit_length()) - 1
    return bits * abs(exponent) <= LONGEST_EXACT_BITS


def _exact_root(base: Fraction, degree: int) -> Fraction | None:
    if base < 0 or degree > LONGEST_EXACT_BITS:
        return None
    root = Fraction(*(round(whole ** (1 / degree)) for whole in base.as_integer_ratio()))
    return root if _is_short_power(root, degree) and root**degree == base else None


def pencil_power(base: Any, exponent: Any) -> Number:
    """Exact where the result is rational and short, as 4^(1/2) is and 9^387420489 is not."""
    if base == 0 and exponent < 0:
        return UNDEFINED
    if exponent == 0:
        return Fraction(1)
    base = pencil_number(base)
    if isinstance(base, Fraction) and not isinstance(exponent, Inexact):
        root = base if exponent.denominator == 1 else _exact_root(base, exponent.denominator)
        if root is not None and _is_short_power(root, exponent.numerator):
            return pencil_number(root**exponent.numerator)
    return Inexact(DIGITS.power(decimal_of(base), decimal_of(exponent)))


def _power(base: Any, exponent: Any) -> Any:
    is_pencil = isinstance(base, _PENCIL) and isinstance(exponent, _PENCIL)
    return pencil_power(base, exponent) if is_pencil else base**exponent


def _quotient(top: Any, bottom: Any) -> Any:
    return UNDEFINED if isinstance(bottom, _PENCIL) and bottom == 0 else top / bottom


def _switch(z: Any, above: Any, otherwise: Any) -> Any:
    if isinstance(z, _PENCIL):
        return pencil_number(above if z > 0 else otherwise)
    return z.switch(above, otherwise)


def _pick(weight: Any, x: Any) -> Any:
    return x if weight == 1 else weight * 0 if weight == 0 else weight * x


_power_objects = np.frompyfunc(_power, 2, 1)
_quotient_objects = np.frompyfunc(_quotient, 2, 1)
_switch_objects = np.frompyfunc(_switch, 3, 1)
_pick_objects = np.frompyfunc(_pick, 2, 1)
as_pencil: Callable[[Array], Array] = np.frompyfunc(pencil_number, 1, 1)


def power(base: Array, exponent: Array) -> Array:
    return _power_objects(base, exponent) if base.dtype.hasobject else base**exponent


def quotient(top: Array, bottom: Array) -> Array:
    try:
        return top / bottom
    except ZeroDivisionError:
        return _quotient_objects(top, bottom)


def switch(z: Array, above: Array, otherwise: Array) -> Array:
    """`above` where z > 0, else `otherwise`."""
    if z.dtype.hasobject:
        return _switch_objects(z, above, otherwise)
    return as_floats(np.where(z > 0, above, otherwise))


def pick(weights: Array, x: Array) -> Array:
    """weights · x, as a person does it: a weight of 0 drops x, even an unbounded one."""
    return _pick_objects(weights, x) if x.dtype.hasobject else weights * x


def constant(numbers: Array, like: Array) -> Array:
    """Fractions that a formula itself holds, in the number type of `like`."""
    if not like.dtype.hasobject:
        return as_floats(numbers)
    sample = like.flat[0]
    return numbers if isinstance(sample, _PENCIL) else np.frompyfunc(sample.constant, 1, 1)(numbers)


def zero_like(like: Array) -> Any:
    """A 0 that is written out like any other number, as padding is."""
    sample = like.flat[0]
    return Fraction(0) if isinstance(sample, (*_PENCIL, float)) else sample.spanning(0, 0)


def first_largest(x: Array) -> Array:
    """1 at the largest entry along the last axis, or at the first of several, and 0 elsewhere."""
    if not x.dtype.hasobject or isinstance(x.flat[0], _PENCIL):
        wins = np.arange(x.shape[-1]) == x.argmax(axis=-1, keepdims=True)
        return as_pencil(wins.astype(int).astype(object)) if x.dtype.hasobject else as_floats(wins)
    flags = np.empty(x.shape, object)
    for *row, place in np.ndindex(x.shape):
        entries = x[tuple(row)]
        low, high = entries[place].bounds
        before, after = (
            [each.bounds for each in part] for part in (entries[:place], entries[place + 1 :])
        )
        must = all(low > top for _, top in before) and all(low >= top for _, top in after)
        may = all(high > end for end, _ in before) and all(high >= end for end, _ in after)
        flags[(*row, place)] = entries[place].spanning(int(must), int(may))
    return flags


def as_floats(x: Array) -> Array:
    if x.size > 100 and is_exact(x):
        # The same floats as `astype` gives, in under half the time.
        ratios = map(Fraction.as_integer_ratio, x.flat)
        return np.array([top / bottom for top, bottom in ratios]).reshape(x.shape)
    return x.astype(float, copy=False)


def is_exact(x: Array) -> bool:
    return bool(x.dtype.hasobject) and set(map(type, x.flat)) <= {Fraction}
