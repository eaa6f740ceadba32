"""Sums, means and extremes: over everything, or one for each row or column."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from math import prod
from typing import Any, Literal

import numpy as np

from nnwalk.compute.formulas import PRODUCT, Edit, Formula, Misfit, Op, Region, as_formula
from nnwalk.compute.numbers import primitives
from nnwalk.compute.numbers.primitives import Array
from nnwalk.compute.ops.arithmetic import WHOLE
from nnwalk.compute.ops.functions import AT_A_TIE
from nnwalk.compute.quantities import Shape, inside_shape, shape_words

Each = Literal["row", "column"]
# The axes that are gathered, counted from the end. None is all of them, which leaves a number.
Axes = tuple[int, ...] | None

GROUP_WORDS: dict[Axes, str] = {(-1,): "of_each_row", (-2,): "of_each_column"}


def axes_for(each: Each | None, x: Formula) -> Axes:
    if each is None:
        return None
    if len(x.shape) != 2:
        raise Misfit(f"each={each} is for a matrix, and this is {shape_words(x.shape)}. Remove it.")
    return (-1,) if each == "row" else (-2,)


def check_groups(axes: Axes, shape: Shape) -> None:
    if axes and len(shape) < 2:
        raise Misfit(f"{shape_words(shape)} has no rows and columns to take one at a time.")


def crosswise(axes: Axes) -> Axes:
    """The other axis of a matrix."""
    return (-2,) if axes == (-1,) else (-1,)


def in_a_row(array: Array, rank: int, axes: Axes) -> Array:
    """With the entries that are gathered together along the last axis. `axes` are all, or one."""
    if axes is None:
        return array.reshape(*array.shape[: -max(rank, 2)], 1, -1)
    return array.swapaxes(axes[0], -1)


class Along(Op):
    """An op that takes its operand's entries in groups."""

    def __init__(self, axes: Axes = None) -> None:
        self.axes, self.settings = axes, (axes,)

    def group_size(self, x: Formula) -> int:
        return prod(x.shape if self.axes is None else (x.shape[axis] for axis in self.axes))

    def written(self, node: Formula) -> str:
        return f"{self.name} {GROUP_WORDS.get(self.axes, '')} ( #1 )"


class Reduction(Along):
    has_slopes = True

    def shape(self, *operands: Formula) -> Shape:
        (shape,) = (operand.shape for operand in operands)
        check_groups(self.axes, shape)
        if self.axes is None:
            return ()
        return tuple(1 if n - len(shape) in self.axes else size for n, size in enumerate(shape))

    def extent(self, node: Formula) -> Shape:
        return node.operands[0].shape

    def regions(self, node: Formula, region: Region) -> Sequence[Region]:
        rank = len(inside_shape(node.operands[0].shape))
        if self.axes is None:
            return [(WHOLE,) * rank]
        return [tuple(WHOLE if n - rank in self.axes else part for n, part in enumerate(region))]


def _row_sums(x: Array) -> Array:
    if x.dtype.hasobject:
        return np.add.reduce(x, -1, keepdims=True)
    # One product sums floats fastest.
    return (x.reshape(-1, x.shape[-1]) @ np.ones(x.shape[-1])).reshape(*x.shape[:-1], 1)


class Sum(Reduction):
    name, binding, needs = "sum", PRODUCT, (PRODUCT,)
    advice = "Work out each term, then add them all."
    back_advice = "Every term of a sum gets the whole of the arriving gradient."

    def compute(self, node: Formula, *arrays: Array) -> Array:
        (x,) = arrays
        if self.axes is None:
            return _row_sums(in_a_row(x, len(node.operands[0].shape), None))
        if self.axes == (-1,) and x.ndim == 2:
            return _row_sums(x)
        if all(x.shape[axis] == 1 for axis in self.axes):
            return x
        return np.add.reduce(x, self.axes, keepdims=True)

    def slope(self, place: int, node: Formula, result: Formula) -> Formula:
        return as_formula(1)

    def written(self, node: Formula) -> str:
        # Rows are counted by i and columns by j. But a batch's columns are samples, as in Lᵢ.
        counters: dict[Axes, str] = {(-1,): "_j", (-2,): "_i"}
        if any(quantity.sample_axis is not None for quantity in node.quantities):
            counters = {(-1,): "_i", (-2,): "_j"}
        return f"Σ{counters.get(self.axes, '') if len(node.shape) == 2 else ''} #1"

    def edits(self, node: Formula) -> Iterator[Edit]:
        said = "You took the mean, not the sum."
        yield Edit("wrong_function", Mean(self.axes)(*node.operands), said)

    def replayer(self, node: Formula, result: Array, *arrays: Array) -> Callable[[], Any]:
        (x,) = arrays
        if x.ndim == 2 and self.axes == (-1,):
            return partial(x.dot, np.ones((x.shape[-1], 1)), result)
        if x.ndim == 2:
            return partial(np.add.reduce, x, self.axes, None, result, True)
        return super().replayer(node, result, x)


class Mean(Reduction):
    name = "mean"
    advice = "Add the terms, then divide by how many there are."
    back_advice = "Every term of a mean gets an equal part of the arriving gradient."

    def compute(self, node: Formula, *arrays: Array) -> Array:
        return Sum(self.axes).compute(node, *arrays) / self.group_size(*node.operands)

    def slope(self, place: int, node: Formula, result: Formula) -> Formula:
        return as_formula(1) / self.group_size(*node.operands)

    def edits(self, node: Formula) -> Iterator[Edit]:
        total = Sum(self.axes)(*node.operands)
        yield Edit("wrong_function", total, "You took the sum, not the mean.")
        if (count := self.group_size(*node.operands)) > 2:
            said = f"You divided by {count - 1}, not by the count, {count}."
            yield Edit("wrong_factor", total / (count - 1), said)


class Winner(Along):
    """1 at the first largest entry of each group, and 0 elsewhere."""

    name, has_slopes = "argmax", True

    def shape(self, *operands: Formula) -> Shape:
        return operands[0].shape

    def compute(self, node: Formula, *arrays: Array) -> Array:
        (x,) = arrays
        flags = primitives.first_largest(in_a_row(x, len(node.shape), self.axes))
        return flags.reshape(x.shape) if self.axes is None else flags.swapaxes(self.axes[0], -1)

    def slope(self, place: int, node: Formula, result: Formula) -> Formula:
        return as_formula(0)

    def written(self, node: Formula) -> str:
        return "[ #1 is_largest ]"


class Largest(Reduction):
    name, at_kink = "max", AT_A_TIE
    advice = "Take the largest entry."
    back_advice = "The whole gradient goes to the entry that was chosen, and none to the others."
    of_two = primitives.larger

    def compute(self, node: Formula, *arrays: Array) -> Array:
        (x,) = arrays
        entries = np.moveaxis(in_a_row(x, len(node.operands[0].shape), self.axes), -1, 0)
        if x.dtype.hasobject:
            best = reduce(self.of_two, entries)
        else:
            best = self.of_two.on_floats.reduce(entries)  # type: ignore[attr-defined]
        return best[..., None].swapaxes((self.axes or (-1,))[0], -1)

    def ranked(self, x: Formula) -> Formula:
        """Numbers whose largest is the one that is chosen."""
        return x

    def slope(self, place: int, node: Formula, result: Formula) -> Formula:
        return Winner(self.axes)(self.ranked(*node.operands))

    def clearance(self, node: Formula) -> Formula:
        return lead_of_largest(self.ranked(*node.operands), self.axes)

    def edits(self, node: Formula) -> Iterator[Edit]:
        said = "You took the mean, not one entry."
        yield Edit("wrong_function", Mean(self.axes)(*node.operands), said)
        other = Largest if isinstance(self, Smallest) else Smallest
        said = "The largest and the smallest have changed places."
        yield Edit("wrong_function", other(self.axes)(*node.operands), said, rarity=1)


class Smallest(Largest):
    name, advice, of_two = "min", "Take the smallest entry.", primitives.smaller

    def ranked(self, x: Formula) -> Formula:
        return -x


def lead_of_largest(x: Formula, axes: Axes) -> Formula:
    """How far each entry lies below the largest of its group. The first largest itself gives 1."""
    return Largest(axes)(x) - x + Winner(axes)(x)


def total(x: Formula, each: Each | None = None) -> Formula:
    return Sum(axes_for(each, x))(x)


def mean(x: Formula, each: Each | None = None) -> Formula:
    return Mean(axes_for(each, x))(x)
