"""Arithmetic, entry by entry."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from nnwalk.compute.formulas import (
    OPERATORS,
    POWER,
    PRODUCT,
    SIGN,
    SUM,
    TIGHT,
    Condition,
    Formula,
    Misfit,
    Op,
    Region,
    as_formula,
)
from nnwalk.compute.numbers import primitives
from nnwalk.compute.numbers.primitives import Array
from nnwalk.compute.quantities import Shape, inside_shape, shape_words

WHOLE = slice(None)
# A local derivative, from the operands and then the result.
Slope = Callable[..., "Formula | int | None"]


def joint_shape(first: Shape, second: Shape) -> Shape:
    """The shape of two operands that meet entry by entry."""
    if first == second or not second:
        return first
    if not first or (first == (1,) and len(second) > 1):
        return second
    if second == (1,):
        return first
    pairs = list(zip(first, second, strict=False))
    if len(first) == len(second) and all(a == b or 1 in (a, b) for a, b in pairs):
        return tuple(b if a == 1 else a for a, b in pairs)
    problem = f"{shape_words(first)} and {shape_words(second)} cannot meet entry by entry."
    if {len(first), len(second)} == {1, 2}:
        raise Misfit(
            f"{problem} To repeat the vector, say which way: as_row(…) for every row of the "
            "matrix, or as_column(…) for every column."
        )
    raise Misfit(f"{problem} Give them the same shape.")


class EntryByEntry(Op):
    has_slopes = True

    def shape(self, *operands: Formula) -> Shape:
        return reduce(joint_shape, [operand.shape for operand in operands])

    def regions(self, node: Formula, region: Region) -> Sequence[Region]:
        def of(operand: Formula) -> Region:
            sizes = inside_shape(operand.shape)
            if len(sizes) < len(region):
                return (WHOLE,) * len(sizes)
            return tuple(WHOLE if n == 1 else part for n, part in zip(sizes, region, strict=True))

        return [of(operand) for operand in node.operands]


class Function(EntryByEntry):
    """A function of single numbers, beside its derivative by each."""

    def __init__(
        self,
        name: str,
        function: Callable[..., Array],
        *slopes: Slope,
        ufunc: Callable[..., Any] | None = None,
        kink: Callable[..., Formula] | None = None,
        condition: Callable[..., Condition] | None = None,
        **attributes: Any,
    ) -> None:
        """`function` works any kind of number, and there is one of `slopes` for each operand.

        `ufunc` is NumPy's own, which training calls with an array for the result. `kink` gives the
        `clearance`, and `condition` one of the `conditions`. `attributes` set those of an Op.
        """
        self.name, self.function, self.slopes = name, function, slopes
        self.ufunc, self.kink, self.condition = ufunc, kink, condition
        vars(self).update(attributes)

    def compute(self, node: Formula, *arrays: Array) -> Array:
        if len(node.shape) > 2:
            arrays = tuple(map(partial(_lined_up, len(node.shape)), node.operands, arrays))
        return self.function(*arrays)

    def slope(self, place: int, node: Formula, result: Formula) -> Formula | None:
        if not self.slopes:
            raise NotImplementedError
        slope = self.slopes[place](*node.operands, result)
        return None if slope is None else as_formula(slope)

    def clearance(self, node: Formula) -> Formula | None:
        return self.kink(*node.operands) if self.kink else None

    def conditions(self, node: Formula) -> Iterator[Condition]:
        if self.condition:
            yield self.condition(*node.operands)

    def replayer(self, node: Formula, result: Array, *arrays: Array) -> Callable[[], Any]:
        if self.ufunc is None or len(node.shape) > 2:
            return super().replayer(node, result, *arrays)
        return partial(self.ufunc, *map(_quickest, arrays), result)


def _lined_up(rank: int, operand: Formula, array: Array) -> Array:
    """A number, given enough axes that any leading ones line up with those of a larger operand."""
    if len(operand.shape) == rank or isinstance(array, int):
        return array
    return array.reshape(*array.shape[:-2], *[1] * rank)


def _quickest(operand: Array) -> Array:
    """The form in which NumPy takes an operand fastest."""
    if isinstance(operand, int):
        return np.array(float(operand))
    return operand.reshape(()) if operand.size == 1 else operand


class Add(Function):
    """It takes any count of terms, so that the shares of a long sequence make no deep tree."""

    def slope(self, place: int, node: Formula, result: Formula) -> Formula:
        return as_formula(1)

    def written(self, node: Formula) -> str:
        return " + ".join(f"#{place + 1}" for place in range(len(node.operands)))

    def replayer(self, node: Formula, result: Array, *arrays: Array) -> Callable[[], Any]:
        if len(arrays) == 2 and np.size(arrays[1]) in (1, result.size):
            return super().replayer(node, result, *arrays)
        if len(arrays) < 2 or len(node.shape) > 2:
            return Op.replayer(self, node, result, *arrays)
        *others, last = arrays

        def add_up() -> None:
            result[...] = last  # NumPy copies a bias across the samples faster than it adds one.
            for term in others:
                np.add(result, term, result)

        return add_up


class Multiply(Function):
    def shape(self, *operands: Formula) -> Shape:
        try:
            return super().shape(*operands)
        except Misfit as misfit:
            left, right = (operand.shape for operand in operands)
            if max(len(left), len(right)) == 2 and left[-1] == right[0]:
                raise Misfit(f"{misfit} For the matrix product, write @ in place of *.") from None
            raise

    def written(self, node: Formula) -> str:
        return "#1 ⊙ #2" if all(operand.shape for operand in node.operands) else "#1 * #2"


class Divide(Function):
    def written(self, node: Formula) -> str:
        top, bottom = node.operands
        return "½ #1" if bottom.number == 2 and top.number is None else "{ #1 } / { #2 }"


def as_divisor(x: Formula) -> Condition:
    return Condition("has no tiny divisor", abs(x), least=0.25)


def above_zero(x: Formula) -> Condition:
    return Condition("takes roots and logarithms of numbers well above 0", x, least=0.1)


class RaiseTo(Function):
    setting_places = (1,)

    def conditions(self, node: Formula) -> Iterator[Condition]:
        base, exponent = node.operands
        if exponent.number is not None and exponent.number.denominator > 1:
            yield above_zero(base)
        elif exponent.number is not None and exponent.number < 0:
            yield as_divisor(base)

    def conventions(self, node: Formula) -> Iterator[str]:
        if len(node.shape) == 2 and node.shape[0] == node.shape[1] > 1:
            yield "A power of a matrix is taken entry by entry."

    def replayer(self, node: Formula, result: Array, *arrays: Array) -> Callable[[], Any]:
        if node.operands[1].number == 2:
            return partial(np.square, arrays[0], result)
        return super().replayer(node, result, *arrays)


def _power_slope(x: Formula, n: Formula, _: Formula) -> Formula | int:
    if n.number is None:
        return n * x ** (n - 1)
    if n.number in (0, 1):
        return int(n.number)
    return n * (x if n.number == 2 else x ** as_formula(n.number - 1))


_BOTH = (0, 1)
add = Add(
    "+", lambda *terms: reduce(operator.add, terms), ufunc=np.add, binding=SUM, plain_places=_BOTH
)
subtract = Function(
    "-",
    operator.sub,
    lambda a, b, _: 1,
    lambda a, b, _: -1,
    ufunc=np.subtract,
    text="#1 − #2",
    binding=SUM,
    needs=(SUM, PRODUCT),
    plain_places=_BOTH,
)
minus = Function(
    "minus",
    operator.neg,
    lambda a, _: -1,
    ufunc=np.negative,
    text="− #1",
    binding=SIGN,
    needs=(PRODUCT,),
)
_PRODUCT_RULE: tuple[Slope, Slope] = (lambda a, b, _: b, lambda a, b, _: a)
_AS_PRODUCT: dict[str, Any] = {"ufunc": np.multiply, "binding": PRODUCT, "needs": (SIGN, PRODUCT)}
multiply = Multiply("*", operator.mul, *_PRODUCT_RULE, plain_places=_BOTH, **_AS_PRODUCT)
# A product in which a person skips the terms whose first factor is 0.
pick = Multiply("pick", primitives.pick, *_PRODUCT_RULE, **_AS_PRODUCT)
divide = Divide(
    "/",
    primitives.quotient,
    lambda a, b, _: 1 / b,
    lambda a, b, _: -(a / b**2),
    ufunc=np.divide,
    binding=PRODUCT,
    needs=(PRODUCT,),
    plain_places=_BOTH,
    condition=lambda _, bottom: as_divisor(bottom),
    domain="nothing can be divided by 0",
)
power = RaiseTo(
    "^",
    primitives.power,
    _power_slope,
    lambda x, n, result: result * OPERATORS["log"](x),
    ufunc=np.power,
    text="{ #1 } ^ { #2 }",
    binding=POWER,
    needs=(TIGHT, 0),
    plain_places=(1,),
    domain="a negative number has only whole powers, and 0 has no negative ones",
)
OPERATORS.update({op.name: op for op in (add, subtract, minus, multiply, divide, power)})
