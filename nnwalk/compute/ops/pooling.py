"""Maximum and average pooling, forward and back."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, reduce
from math import prod

import numpy as np

from nnwalk.compute.formulas import Edit, Formula, Misfit
from nnwalk.compute.numbers import primitives
from nnwalk.compute.numbers.primitives import Array
from nnwalk.compute.ops.views import packed
from nnwalk.compute.ops.windows import (
    Sizes,
    Slide,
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

_UNDIVIDED = "You did not divide by the number of cells in the window."


class OfPool(Windowed):
    """A pool from the shape X to the shape Y, or its way back."""

    of_padding = ""

    def __init__(self, slides: Slides, X: Shape) -> None:
        self.slides, self.X, self.settings = slides, X, (slides, X)
        self.Y = (*X[: -len(slides)], *(slide.stops for slide in slides))
        self.cells = prod(slide.size for slide in slides)

    def maps(self, array: Array, shape: Shape) -> Array:
        channels = prod(self.X) // self.cells
        return array.reshape(-1, channels, prod(shape) // channels)

    def cost(self, node: Formula) -> int:
        return int(covered(self.slides).size) * prod(self.X) // self.cells

    def shape(self, *operands: Formula) -> Shape:
        return self.Y

    def written(self, node: Formula) -> str:
        window = " × ".join(str(slide.window) for slide in self.slides)
        is_tiling = all(each == Slide(each.size, each.window, each.window) for each in self.slides)
        stride = " , stride = 1" if all(each.stride == 1 for each in self.slides) else ""
        settings = "" if is_tiling else stride + self.settings_text()
        return self.text or f"{self.name} ( #1 , {window}{settings} )"

    def conventions(self, node: Formula) -> Iterator[str]:
        yield "Unless stated, a pool's stride is its window."
        if any(slide.padding for slide in self.slides):
            yield self.of_padding


@cache
def _unpadded(slides: Slides) -> list[tuple[Array, Array]]:
    """Windows that cover equally many real cells, with those cells. Padding never wins."""
    places = covered(slides)
    counts = (places >= 0).sum(axis=1)
    groups = (np.flatnonzero(counts == count) for count in np.unique(counts))
    return [(own, places[own][places[own] >= 0].reshape(len(own), -1)) for own in groups]


class MaxPool(OfPool):
    name = "max_pool"
    meaning = advice = "At each stop, keep the largest number in the window."
    back_advice = "Each window's gradient goes to the cell that held its largest number."
    of_padding = "A max pool passes over its padding, which is never the largest."
    at_kink = "A window has a tie, so by convention its first largest cell gets the gradient."

    def conventions(self, node: Formula) -> Iterator[str]:
        yield from super().conventions(node)
        yield "At a tie in a window, the first cell wins."

    def of_windows(self, windows: Array) -> Array:
        return reduce(primitives.larger, np.moveaxis(windows, -1, 0))

    def compute(self, node: Formula, *arrays: Array) -> Array:
        maps = self.maps(arrays[0], self.X)
        Y = np.empty((*maps.shape[:-1], len(covered(self.slides))), maps.dtype)
        for windows, places in _unpadded(self.slides):
            Y[..., windows] = self.of_windows(maps[..., places])
        return packed(Y, node, arrays)

    def back(self, place: int, g: Formula, node: Formula, result: Formula) -> Formula:
        return MaxRouting(self.slides, self.X)(g, *node.operands)

    def clearance(self, node: Formula) -> Formula:
        return _Lead(self.slides, self.X)(*node.operands)

    def edits(self, node: Formula) -> Iterator[Edit]:
        said = "You took each window's mean, not its maximum."
        yield Edit("wrong_function", AveragePool(self.slides, self.X)(*node.operands), said)
        said = "You took each window's smallest number, not its largest."
        yield Edit("wrong_function", -self(-node.operands[0]), said, rarity=1)


class _Lead(MaxPool):
    """How far each window's largest number is above the next."""

    def of_windows(self, windows: Array) -> Array:
        ranked = np.sort(windows, axis=-1)
        return ranked[..., -1] - (ranked[..., -2] if ranked.shape[-1] > 1 else ranked[..., -1] - 1)


class AveragePool(OfPool):
    name = "avg_pool"
    meaning = advice = "At each stop, take the mean of the window."
    of_padding = "An average pool counts its padding as zeros."
    back_advice = "Each window shares its gradient equally among its cells."

    def compute(self, node: Formula, *arrays: Array) -> Array:
        windows = gathered(self.maps(arrays[0], self.X), covered(self.slides))
        return packed(np.add.reduce(windows, axis=-1) / windows.shape[-1], node, arrays)

    def back(self, place: int, g: Formula, node: Formula, result: Formula) -> Formula:
        return EvenRouting(self.slides, self.X)(g)

    def edits(self, node: Formula) -> Iterator[Edit]:
        said = "You took each window's maximum, not its mean."
        yield Edit("wrong_function", MaxPool(self.slides, self.X)(*node.operands), said)
        yield Edit("dropped_factor", covered(self.slides).shape[1] * node, _UNDIVIDED)


class MaxRouting(OfPool):
    """A maximum's way back. It reads X, so that it follows a student's own forward values."""

    name, text, meaning = "max_routing", "#1 sent_to_each_maximum", MaxPool.back_advice

    def shape(self, *operands: Formula) -> Shape:
        return self.X

    def winners(self, X: Array) -> Array:
        """For each channel and window, the flat place of its largest cell."""
        maps = self.maps(X, self.X)[0]
        found = np.empty((len(maps), len(covered(self.slides))), int)
        for windows, places in _unpadded(self.slides):
            found[:, windows] = places[np.arange(len(places)), maps[:, places].argmax(axis=-1)]
        return found

    def chosen(self, windows: Array) -> Array:
        """1 at each cell that gets its window's gradient, and 0 elsewhere."""
        return primitives.first_largest(windows)

    def compute(self, node: Formula, *arrays: Array) -> Array:
        g, maps = self.maps(arrays[0], self.Y), self.maps(arrays[1], self.X)
        X = empty_sums(g, max(len(g), len(maps)), maps.shape[1], self.cells)
        for windows, places in _unpadded(self.slides):
            flags = self.chosen(maps[..., places])
            add_into(X, places, primitives.pick(flags, g[..., windows, None]))
        return packed(X[..., :-1], node, arrays)

    def edits(self, node: Formula) -> Iterator[Edit]:
        even = EvenRouting(self.slides, self.X)(node.operands[0])
        said = "The gradient was shared out evenly, not sent to each maximum."
        yield Edit("wrong_function", even, said)
        said = "The gradient was sent to every cell of its window, not only to the maximum."
        yield Edit("wrong_function", covered(self.slides).shape[1] * even, said)
        for other in (_ToTheLast, _ToEveryTie):
            said = (
                f"At a tie, the gradient went to {other.cells_chosen}. Here the first one gets it."
            )
            yield Edit("wrong_function", other(self.slides, self.X)(*node.operands), said)


class _ToTheLast(MaxRouting):
    cells_chosen = "the last largest cell"

    def chosen(self, windows: Array) -> Array:
        return super().chosen(windows[..., ::-1])[..., ::-1]


class _ToEveryTie(MaxRouting):
    cells_chosen = "every largest cell"

    def chosen(self, windows: Array) -> Array:
        turns = range(windows.shape[-1])
        firsts = (primitives.first_largest(np.roll(windows, -n, -1)) for n in turns)
        return np.stack([flags[..., 0] for flags in firsts], -1)


class EvenRouting(OfPool):
    name, text, meaning = "even_routing", "#1 shared_out_evenly", AveragePool.back_advice

    def shape(self, *operands: Formula) -> Shape:
        return self.X

    def compute(self, node: Formula, *arrays: Array) -> Array:
        g, places = self.maps(arrays[0], self.Y), covered(self.slides)
        X = empty_sums(g, *g.shape[:2], self.cells)
        add_into(X, places, (g / places.shape[1])[..., None])
        return packed(X[..., :-1], node, arrays)

    def edits(self, node: Formula) -> Iterator[Edit]:
        yield Edit("dropped_factor", covered(self.slides).shape[1] * node, _UNDIVIDED)


def _pool_slides(X: Shape, size: Sizes, stride: Sizes | None, padding: Sizes) -> Slides:
    if not 1 <= len(X) <= 3:
        raise Misfit(f"a pool takes a vector, a matrix or C×H×W, and this is {shape_words(X)}.")
    axes = min(len(X), 2)
    window = each_axis(size, axes, "window", 1)
    slides = slides_over(X[-axes:], window, window if stride is None else stride, padding, 1)
    if any(slide.padding >= slide.window for slide in slides):
        raise Misfit("a window would hold nothing but padding. Use less.")
    return slides


def max_pool(X: Formula, size: Sizes, stride: Sizes | None = None, padding: Sizes = 0) -> Formula:
    return MaxPool(_pool_slides(X.shape, size, stride, padding), X.shape)(X)


def avg_pool(X: Formula, size: Sizes, stride: Sizes | None = None, padding: Sizes = 0) -> Formula:
    return AveragePool(_pool_slides(X.shape, size, stride, padding), X.shape)(X)
