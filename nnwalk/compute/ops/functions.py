"""The functions on a calculator, each beside its derivative."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from nnwalk.compute.formulas import OPERATORS, POWER, PRODUCT, Condition, Edit, Formula
from nnwalk.compute.numbers import primitives
from nnwalk.compute.numbers.primitives import Array, Primitive
from nnwalk.compute.ops.arithmetic import Function, Slope, above_zero

# Up to this size, NumPy's maximum is faster beside an array of zeros than beside one 0.
_MOST_ZEROS = 20_000
AT_A_TIE = "There is a tie here, so by convention the first one gets the gradient."


def _of(primitive: Primitive, *slopes: Slope, **attributes: Any) -> Function:
    if isinstance(primitive.on_floats, np.ufunc) and primitive.on_floats.nin == 1:
        attributes["ufunc"] = primitive.on_floats
    return Function(primitive.name, primitive, *slopes, **attributes)


class Logarithm(Function):
    def edits(self, node: Formula) -> Iterator[Edit]:
        yield Edit("log10", node / self(10), is_for_every_use=True)


class Positive(Function):
    def replayer(self, node: Formula, result: Array, *arrays: Array) -> Callable[[], Any]:
        (x,), zero, flags = arrays, np.zeros(()), np.empty(result.shape, bool)
        as_bytes = flags.view(np.uint8)

        def compare_then_convert() -> None:
            # NumPy is slower at doing both in one call, and at converting flags than bytes.
            np.greater(x, zero, flags)
            result[...] = as_bytes

        return compare_then_convert


class Hinge(Function):
    def replayer(self, node: Formula, result: Array, *arrays: Array) -> Callable[[], Any]:
        zeros = np.zeros(result.shape if result.size <= _MOST_ZEROS else ())
        return partial(np.maximum, *arrays, zeros, out=result)


exp = _of(
    primitives.exp,
    lambda x, result: result,
    text="e ^ { #1 }",
    binding=POWER,
    condition=lambda x: Condition("raises e to small powers only", abs(x), most=3),
)
log = Logarithm(
    "ln",
    primitives.log,
    lambda x, _: 1 / x,
    ufunc=np.log,
    condition=above_zero,
    domain="a logarithm needs a number above 0",
)
sqrt = _of(
    primitives.sqrt,
    lambda x, result: 1 / (2 * result),
    text="√ { #1 }",
    binding=POWER,
    condition=above_zero,
    domain="a square root needs a number that is not negative",
)
_OF_AN_ANGLE: dict[str, Any] = {"domain": "the angle is too large", "setting_places": (0,)}
sin: Function = _of(primitives.sin, lambda x, _: cos(x), **_OF_AN_ANGLE)
cos: Function = _of(primitives.cos, lambda x, _: -sin(x), **_OF_AN_ANGLE)

# These are parts of other ops' formulas, and are never differentiated themselves.
log1p = _of(primitives.log1p, text="ln ( 1 + #1 )")
tanh_key = _of(primitives.tanh)
sigmoid_key = _of(primitives.sigmoid)
normal_cdf = _of(primitives.normal_cdf)
normal_density = _of(primitives.normal_density)


def _flat(*_: Formula) -> None:
    """The slope of a function that only jumps."""


# It is 0 at 0, unlike the perceptron's.
signum = _of(primitives.sign, _flat)
positive = Positive("positive", primitives.positive, _flat, text="[ #1 > 0 ]")
at_least = Function(
    "at_least", lambda a, b: primitives.switch(b - a, 0, 1), text="[ #1 ≥ #2 ]", plain_places=(0, 1)
)
above = Function(
    "above", lambda a, b: primitives.switch(a - b, 1, 0), text="[ #1 > #2 ]", plain_places=(0, 1)
)
switch = Function(
    "switch",
    primitives.switch,
    _flat,
    lambda z, *_: positive(z),
    lambda z, *_: 1 - positive(z),
    text="( #2 if #1 > 0 , else #3 )",
    plain_places=(1, 2),
)

rounded_down = Function(
    "rounded_down", primitives.floor_divide, text="⌊ { #1 } / { #2 } ⌋", needs=(PRODUCT,)
)


def rounded_up(top: Formula, bottom: Formula) -> Formula:
    return rounded_down(top + bottom - 1, bottom)


hinge = Hinge("relu", primitives.relu, lambda x, _: positive(x), text="max ( 0 , #1 )")
absolute = Function(
    "abs",
    abs,
    lambda x, _: signum(x),
    ufunc=np.abs,
    kink=lambda x: x,
    text="⟨ #1 ⟩",
    at_kink="An absolute value has no slope at 0, so by convention we take 0.",
)
larger = _of(
    primitives.larger,
    lambda a, b, _: at_least(a, b),
    lambda a, b, _: above(b, a),
    kink=lambda a, b: a - b,
    at_kink=AT_A_TIE,
    advice="Take the larger of the two, entry by entry.",
    back_advice="The whole gradient goes to the larger of the two, and none to the other.",
)
smaller = _of(
    primitives.smaller,
    lambda a, b, _: at_least(b, a),
    lambda a, b, _: above(a, b),
    kink=lambda a, b: a - b,
    at_kink=AT_A_TIE,
    advice="Take the smaller of the two, entry by entry.",
    back_advice="The whole gradient goes to the smaller of the two, and none to the other.",
)
OPERATORS.update(abs=absolute, log=log)
