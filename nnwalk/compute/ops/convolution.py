"""Convolution and its transpose, forward and back."""

from __future__ import annotations

from collections.abc import Iterator
from math import prod
from typing import NamedTuple

import numpy as np

from nnwalk.compute.formulas import Edit, Formula, Misfit, Op
from nnwalk.compute.numbers.primitives import Array
from nnwalk.compute.ops.reductions import Sum
from nnwalk.compute.ops.views import Reshape, packed
from nnwalk.compute.ops.windows import (
    Sizes,
    Slides,
    Windowed,
    add_into,
    covered,
    each_axis,
    empty_sums,
    gathered,
    slides_over,
)
from nnwalk.compute.quantities import Shape, shape_words

_FLIPPED = "The kernel was turned half round."


class Convolution(NamedTuple):
    """The sizes of Y = conv(X, K), which its two gradients share."""

    slides: Slides
    channels: int
    filters: int
    X: Shape
    K: Shape
    Y: Shape

    def patches(self, X: Array) -> Array:
        """A row for each output cell, which holds all that its window covers."""
        maps = X.reshape(-1, self.channels, prod(self.X) // self.channels)
        under = gathered(maps, covered(self.slides)).swapaxes(1, 2)
        return under.reshape(*under.shape[:2], -1)

    def by_filter(self, array: Array, shape: Shape) -> Array:
        """K or Y, with a row for each filter."""
        return array.reshape(-1, self.filters, prod(shape) // self.filters)


class OfConvolution(Windowed):
    def __init__(self, sizes: Convolution) -> None:
        self.sizes, self.slides, self.settings = sizes, sizes.slides, (sizes,)

    def cost(self, node: Formula) -> int:
        return int(covered(self.slides).size) * self.sizes.channels * self.sizes.filters

    def conventions(self, node: Formula) -> Iterator[str]:
        yield "The kernel is not flipped. Unless stated, the stride is 1 with no padding."


class Conv(OfConvolution):
    """Its operands are X, K and perhaps b."""

    name = "conv"
    meaning = "At each stop, multiply the window by the kernel, cell by cell, and add it all up."
    advice = f"{meaning} The kernel is not flipped."
    back_advice = "Each product sends its window's gradient back, times the other factor."

    def shape(self, *operands: Formula) -> Shape:
        return self.sizes.Y

    def compute(self, node: Formula, *arrays: Array) -> Array:
        sizes, (X, K, *bias) = self.sizes, arrays
        Y = (sizes.patches(X) @ sizes.by_filter(K, sizes.K).mT).mT
        if bias:
            Y = Y + bias[0].reshape(-1, prod(node.operands[2].shape), 1)
        return packed(Y, node, arrays)

    def back(self, place: int, g: Formula, node: Formula, result: Formula) -> Formula:
        X, K, *bias = node.operands
        if place < 2:
            return KernelGradient(self.sizes)(g, X) if place else ConvTranspose(self.sizes)(g, K)
        is_one_each = prod(bias[0].shape) > 1
        return Reshape(bias[0].shape)(Sum((-2, -1) if is_one_each else None)(g))

    def written(self, node: Formula) -> str:
        bias = " + #3" if len(node.operands) > 2 else ""
        return f"conv ( #1 , #2{self.settings_text()} ){bias}"

    def edits(self, node: Formula) -> Iterator[Edit]:
        X, K, *bias = node.operands
        yield Edit("wrong_axis", self(X, Flip(len(self.slides))(K), *bias), _FLIPPED)
        if bias:
            yield Edit("dropped_bias", self(X, K))


class ConvTranspose(OfConvolution):
    """From Y's shape back to X's. It is both a layer of its own and a convolution's way back."""

    name = "conv_transpose"
    meaning = (
        "Each cell stamps the kernel, times itself, on the cells of its own window. "
        "Where stamps overlap, they add up."
    )
    advice = meaning
    back_advice = "Each product sends its cell's gradient back, times the other factor."

    def shape(self, *operands: Formula) -> Shape:
        return self.sizes.X

    def compute(self, node: Formula, *arrays: Array) -> Array:
        sizes, (Y, K) = self.sizes, arrays
        stamps = sizes.by_filter(Y, sizes.Y).mT @ sizes.by_filter(K, sizes.K)
        stamps = stamps.reshape(*stamps.shape[:2], sizes.channels, -1).swapaxes(1, 2)
        X = empty_sums(Y, len(stamps), sizes.channels, prod(sizes.X) // sizes.channels)
        add_into(X, covered(self.slides), stamps)
        return packed(X[..., :-1], node, arrays)

    def back(self, place: int, g: Formula, node: Formula, result: Formula) -> Formula:
        Y, K = node.operands
        return KernelGradient(self.sizes)(Y, g) if place else Conv(self.sizes)(g, K)

    def written(self, node: Formula) -> str:
        return f"conv_transpose ( #1 , #2{self.settings_text()} )"

    def conventions(self, node: Formula) -> Iterator[str]:
        yield self.meaning
        yield from super().conventions(node)
        if any(slide.padding for slide in self.slides):
            yield "The padding of a transposed convolution is trimmed from each side of its output."

    def edits(self, node: Formula) -> Iterator[Edit]:
        Y, K = node.operands
        yield Edit("wrong_axis", self(Y, Flip(len(self.slides))(K)), _FLIPPED)


class KernelGradient(OfConvolution):
    """Its operands have the shapes of Y and X."""

    name = "kernel_gradient"
    text = "Σ #1 · window ( #2 )"
    meaning = "The kernel is used at every stop, so each weight adds up a product from each."

    def shape(self, *operands: Formula) -> Shape:
        return self.sizes.K

    def compute(self, node: Formula, *arrays: Array) -> Array:
        sizes, (Y, X) = self.sizes, arrays
        return packed(sizes.by_filter(Y, sizes.Y) @ sizes.patches(X), node, arrays)

    def edits(self, node: Formula) -> Iterator[Edit]:
        yield Edit("wrong_axis", Flip(len(self.slides))(node), "The result is turned half round.")


class Flip(Op):
    """A kernel turned half round, as a true convolution has it."""

    name, is_view = "flipped", True

    def __init__(self, axes: int) -> None:
        self.settings = (axes,)

    def shape(self, *operands: Formula) -> Shape:
        return operands[0].shape

    def compute(self, node: Formula, *arrays: Array) -> Array:
        return np.flip(arrays[0], (-2, -1))  # A vector's second axis has one entry.

    def back(self, place: int, g: Formula, node: Formula, result: Formula) -> Formula:
        return self(g)


def _check_ranks(name: str, X: Shape, K: Shape, kernel_axes: str) -> None:
    if (len(X), len(K)) not in ((1, 1), (2, 2), (2, 3), (3, 3), (3, 4)):
        raise Misfit(
            f"{name} cannot take {shape_words(X)} with a kernel of {shape_words(K)}. Give two "
            f"vectors; a matrix, with a kernel of h×w or F×h×w; or an input of C×H×W, with a "
            f"kernel of C×h×w or {kernel_axes}. A matrix in one more pair of brackets is 1×H×W."
        )


def _check_channels(given: int, wanted: int) -> None:
    if given != wanted:
        channels = "1 channel" if given == 1 else f"{given} channels"
        raise Misfit(f"the input has {channels}, but the kernel has {wanted}. Match them.")


def conv(
    X: Formula,
    K: Formula,
    b: Formula | None = None,
    stride: Sizes = 1,
    padding: Sizes = 0,
    dilation: Sizes = 1,
) -> Formula:
    _check_ranks("conv", X.shape, K.shape, "F×C×h×w")
    # One filter has as many axes as the input. Any axis before those counts the filters.
    axes, filters = min(len(X.shape), 2), K.shape[: -len(X.shape)]
    channels = prod(X.shape[:-axes])
    _check_channels(channels, prod(K.shape[len(filters) : -axes]))
    slides = slides_over(X.shape[-axes:], K.shape[-axes:], stride, padding, dilation)
    if b is not None and b.shape not in ((), (1,), filters):
        raise Misfit(f"the bias is {shape_words(b.shape)}. Give one number for each filter.")
    Y = (*filters, *(slide.stops for slide in slides))
    op = Conv(Convolution(slides, channels, prod(filters), X.shape, K.shape, Y))
    return op(X, K) if b is None else op(X, K, b)


def conv_transpose(X: Formula, K: Formula, stride: Sizes = 1, padding: Sizes = 0) -> Formula:
    """As in PyTorch, a kernel of four axes has the input's channels first."""
    _check_ranks("conv_transpose", X.shape, K.shape, "C×F×h×w")
    axes = min(len(X.shape), 2)
    channels = X.shape[:-axes]
    inputs, outputs = prod(channels), K.shape[len(channels) : -axes]
    _check_channels(inputs, prod(K.shape[: len(channels)]))
    steps, pads = each_axis(stride, axes, "stride", 1), each_axis(padding, axes, "padding", 0)
    by_axis = zip(X.shape[-axes:], K.shape[-axes:], steps, pads, strict=True)
    size = tuple((n - 1) * step + window - 2 * pad for n, window, step, pad in by_axis)
    if min(size) < 1:
        raise Misfit("the padding trims away the whole output. Use less.")
    slides = slides_over(size, K.shape[-axes:], stride, padding, 1)
    sizes = Convolution(slides, prod(outputs), inputs, (*outputs, *size), K.shape, X.shape)
    return ConvTranspose(sizes)(X, K)
