"""The few functions that know the number type. Each returns the type that it was given.

An array is either float64 or an object array. Its objects are pencil numbers, or stand-ins for
numbers (terms of the working, intervals), which supply `apply` and `switch` themselves.
"""

from __future__ import annotations

from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from math import isqrt
from typing import Any

import numpy as np

from nnwalk.compute.inexact import DIGITS, Inexact, Number, decimal_of, pencil_number

# Arrays hold floats, fractions, terms or intervals, so a narrower type would be false.
Array = Any

_PENCIL = (Fraction, Inexact, int)
_NEGLIGIBLE = Decimal("1e-25")


class Primitive:
    """A function of one number that never decreases, applied entry by entry."""

    def __init__(
        self, name: str, on_floats: Callable[[Array], Array], on_pencil: Callable[[Any], Any]
    ) -> None:
        self.name = name
        self.on_floats = on_floats
        self.on_pencil = on_pencil
        self._on_objects = np.frompyfunc(self._on_object, 1, 1)

    def _on_object(self, x: Any) -> Any:
        return self.on_pencil(x) if isinstance(x, _PENCIL) else x.apply(self)

    def __call__(self, x: Array) -> Array:
        return self._on_objects(x) if x.dtype.hasobject else self.on_floats(x)


def _exact_only_at(at: int, value: int, function: Callable[[Decimal], Decimal]) -> Any:
    def on_pencil(x: Number) -> Number:
        if not isinstance(x, Inexact) and x == at:
            return Fraction(value)
        return Inexact(function(decimal_of(x)))

    return on_pencil


def _log1p(x: Decimal) -> Decimal:
    return x if DIGITS.compare(x.copy_abs(), _NEGLIGIBLE) == -1 else DIGITS.ln(DIGITS.add(1, x))


def _tanh(x: Decimal) -> Decimal:
    if DIGITS.compare(x.copy_abs(), _NEGLIGIBLE) == -1:
        return x
    small = DIGITS.exp(DIGITS.multiply(-2, x.copy_abs()))
    return DIGITS.divide(DIGITS.subtract(1, small), DIGITS.add(1, small)).copy_sign(x)


def _sqrt(x: Number) -> Number:
    if not isinstance(x, Inexact) and x >= 0:
        root = Fraction(isqrt(x.numerator), isqrt(x.denominator))
        if root * root == x:
            return root
    return Inexact(DIGITS.sqrt(decimal_of(x)))


exp = Primitive("exp", np.exp, _exact_only_at(0, 1, DIGITS.exp))
log = Primitive("ln", np.log, _exact_only_at(1, 0, DIGITS.ln))
log1p = Primitive("log1p", np.log1p, _exact_only_at(0, 0, _log1p))
tanh = Primitive("tanh", np.tanh, _exact_only_at(0, 0, _tanh))
sqrt = Primitive("sqrt", np.sqrt, _sqrt)
relu = Primitive("max", lambda x: np.maximum(x, 0.0), lambda x: Fraction(0) if x <= 0 else x)
positive = Primitive("positive", lambda x: (x > 0).astype(float), lambda x: Fraction(x > 0))
sign = Primitive("sign", np.sign, lambda x: Fraction((x > 0) - (x < 0)))


def _switch(z: Any, above: Any, otherwise: Any) -> Any:
    if isinstance(z, _PENCIL):
        return above if z > 0 else otherwise
    return z.switch(above, otherwise)


def _pick(weight: Any, x: Any) -> Any:
    return x if weight == 1 else weight * 0 if weight == 0 else weight * x


_switch_objects = np.frompyfunc(_switch, 3, 1)
_pick_objects = np.frompyfunc(_pick, 2, 1)
as_pencil: Callable[[Array], Array] = np.frompyfunc(pencil_number, 1, 1)


def switch(z: Array, above: Array, otherwise: Array) -> Array:
    """`above` where z > 0, else `otherwise`."""
    if z.dtype.hasobject:
        return _switch_objects(z, above, otherwise)
    return np.where(z > 0, above, otherwise)


def pick(weights: Array, x: Array) -> Array:
    """weights · x, as a person does it: a weight of 0 drops x, even an unbounded one."""
    return _pick_objects(weights, x) if x.dtype.hasobject else weights * x


def over_neurons(x: Array) -> Array:
    return x if x.shape[-2] == 1 else np.add.reduce(x, axis=-2, keepdims=True)


def over_samples(x: Array) -> Array:
    if x.dtype.hasobject or len(x.shape) > 2:
        return np.add.reduce(x, axis=-1, keepdims=True)
    return x @ np.ones((x.shape[-1], 1))  # A product sums floats fastest.


def as_floats(x: Array) -> Array:
    return x.astype(float, copy=False)


def is_exact(x: Array) -> bool:
    return bool(x.dtype.hasobject) and all(isinstance(entry, Fraction) for entry in x.flat)
