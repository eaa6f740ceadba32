"""The board: a walk's quantities and their arithmetic, ready to put on a page."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

import numpy as np

from nnwalk.compute import terms
from nnwalk.compute.formulas import Route, Values
from nnwalk.compute.names import inside, outside, parts, split
from nnwalk.compute.primitives import Array
from nnwalk.compute.steps import Step
from nnwalk.compute.walk import Walk
from nnwalk.explain import figures
from nnwalk.explain.arithmetic import chained, extra_places, line, worked
from nnwalk.explain.figures import MOST_ENTRIES, Shown, Style
from nnwalk.explain.notation import Notation, shape_text
from nnwalk.render.blocks import (
    Block,
    Equation,
    Heading,
    Line,
    Math,
    Matrix,
    Page,
    Paragraph,
    Prose,
    Tone,
    Working,
)

Index = tuple[int, ...]

MOST_SAMPLES = 6
MOST_LINES = 24
# The longest sum that `--show` writes out.
MOST_TERMS = 2_000
TONES: dict[str, Tone] = {
    "forward": "forward",
    "backward": "backward",
    "update": "update",
    "again": "forward",
}


class Section(NamedTuple):
    """One numbered step of a page, such as F1."""

    heading: Heading
    produces: list[str]
    blocks: Page

    @property
    def page(self) -> Page:
        return [self.heading, *self.blocks]


def _narrowed(step: Step, route: Route, values: Values, index: Index) -> tuple[Values, Index]:
    """Just the part of each quantity that one entry reads, and the entry's place in the result."""
    read = {name: values[name] for name in route.reads}
    form, scope, at = parts(step.name).form, step.scope, list(index)
    if form == "matrix_each":
        sample, at[0] = at[0], 0
    elif form in ("per_sample", "losses") or step.kind == "loss":
        sample, at[1] = at[1], 0
    else:
        sample = None
    for name, array in read.items():
        if sample is not None and split(name) and parts(name).form in ("per_sample", "losses"):
            read[name] = array[:, sample : sample + 1]

    def keep(word: str, axis: int, place: int) -> None:
        if (name := scope.get(word, "")) in read:
            read[name] = read[name].take([place], axis)

    if step.kind == "mix":
        keep("W", 0, index[0])
        keep("b", 0, index[0])
        at[0] = 0
    elif step.kind == "da":
        keep("W", 1, index[0])
        at[0] = 0
    elif form in ("matrix", "matrix_each", "bias"):
        row, column = index[-2:]
        for name, array in read.items():
            if name == scope["a_in"]:
                read[name] = array[column : column + 1]
            elif split(name):
                is_grid = parts(name).form != "per_sample"
                read[name] = array[
                    row : row + 1, slice(column, column + 1) if is_grid else slice(None)
                ]
        at[-2:] = 0, 0
    return read, tuple(at)


def entry_terms(
    step: Step, values: Values, index: Index, most: int = MOST_TERMS
) -> Iterator[terms.Term]:
    """One entry's arithmetic by each of the step's routes, unless a sum has over `most` terms."""
    for route in step.by_hand:
        read, at = _narrowed(step, route, values, index)
        if max(array.size for array in read.values()) <= most:
            yield terms.working(route, read)[at]


def _is_one_line(block: Block) -> bool:
    return isinstance(block, Equation) and not any(isinstance(node, Matrix) for node in block.math)


class Board:
    def __init__(self, done: Walk, style: Style) -> None:
        self.walk = done
        self.spec = done.spec
        self.values = done.values
        self.style = style
        self.notation = Notation(done.spec)
        self.math = self.notation.math
        count = self.spec.samples_per_update
        self.samples = range(count if count <= MOST_SAMPLES else 3)

    @property
    def is_abridged(self) -> bool:
        largest = max((array.size for array in self.spec.parameters.values()), default=0)
        too_wide = max(self.spec.widths) > MOST_ENTRIES or largest > MOST_LINES
        return too_wide or len(self.samples) < self.spec.samples_per_update

    def say(self, text: str, step: Step | None = None, tone: Tone = "") -> Paragraph:
        return Paragraph(self.notation.prose(text, step.scope if step else {}), tone)

    def symbol(self, name: str, index: Index | None = None) -> Math:
        """The second forward pass keeps the plain symbols, as the unit does."""
        if parts(name).form not in ("matrix", "bias"):
            name = name.removesuffix("_new")
        return self.notation.of(name, "" if index is None else self.subscript(name, index))

    def subscript(self, name: str, index: Index) -> str:
        form, shape = parts(name).form, self.values[name].shape
        if form == "losses":
            return str(self.sample_number(index[1]))
        if form in ("matrix", "matrix_each") and shape[-2] > 1:
            places = index[-2:][::-1] if self.notation.row_vectors else index[-2:]
            return ",".join(str(place + 1) for place in places)
        place, size = (index[-1], shape[-1]) if form.startswith("matrix") else (index[0], shape[0])
        return str(place + 1) if size > 1 else ""

    def sample_number(self, sample: int) -> int:
        return (self.spec.next_sample + sample) % self.spec.sample_count + 1

    def array(self, name: str, sample: int | None = None) -> Array:
        """A quantity as the page lays it out: one sample's column (or row), or a matrix."""
        array = self.values[name]
        if sample is not None:
            array = array[sample] if array.ndim == 3 else array[:, sample : sample + 1]
        return array.T if self.notation.row_vectors else array

    def listed(self, name: str, sample: int | None = None) -> Shown:
        if parts(name).form.startswith("matrix"):
            return figures.array(self.array(name, sample), self.style)
        return figures.listed(self.array(name, sample), self.style)

    def result(self, step: Step, sample: int | None = None) -> Equation:
        """Such as z⁽¹⁾ = (7, 4, −2), beside its shape."""
        math = self.symbol(step.name) + self.listed(step.name, sample).stated
        return Equation(math, self.shape(step.name, sample), TONES[step.phase])

    def shape(self, name: str, sample: int | None = None) -> str:
        is_number = parts(name).form in ("number", "losses")
        return "" if is_number else shape_text(self.array(name, sample).shape)

    def stages(self, step: Step, index: Index, most: int = MOST_ENTRIES) -> list[Math]:
        swap = self.notation.row_vectors and step.kind in ("mix", "da")
        routes = entry_terms(step, self.values, index, most * (8 if step.kind == "penalty" else 1))
        return worked(routes, self.values[step.name][index], self.style, swap)

    def indices(self, step: Step, sample: int | None = None) -> list[Index]:
        """The entries to work, in reading order."""
        array = self.values[step.name]
        shape = array.shape[-2:] if sample is None or array.ndim == 3 else (len(array), 1)
        order: Literal["F", "C"] = "F" if self.notation.row_vectors else "C"
        count = int(np.prod(shape))
        shown = range(count if count <= (MOST_LINES if shape[1] > 1 else MOST_ENTRIES) else 3)
        places = [tuple(map(int, np.unravel_index(n, shape, order))) for n in shown]
        if sample is None:
            return places
        return [(sample, *place) if array.ndim == 3 else (place[0], sample) for place in places]

    def working(
        self, step: Step, sample: int | None = None, label: Callable[[Index], Prose] | None = None
    ) -> Page:
        """A line for each entry, where there is arithmetic to show."""
        if self.style.brief:
            return []
        lines = [
            line(
                label(index) if label else [self.symbol(step.name, index)], self.stages(step, index)
            )
            for index in self.indices(step, sample)
        ]
        return [Working(lines)] if any(len(each.stages) > 1 for each in lines) else []

    def by_rows(self, step: Step, sample: int) -> Page:
        """A matrix product, one row of the matrix to a line."""
        noun = "column" if self.notation.row_vectors else "row"
        return self.working(step, sample, lambda index: [f"{noun} {index[0] + 1}"])

    def solved(self, step: Step, sample: int | None = None) -> Page:
        """The working and the result; a single number takes a single line."""
        indices = self.indices(step, sample)
        if len(indices) > 1 or self.style.brief:
            return [*self.working(step, sample), self.result(step, sample)]
        return [Equation(self.chain(step, indices[0]), tone=TONES[step.phase])]

    def chain(self, step: Step, index: Index, most: int = MOST_ENTRIES) -> Math:
        """One entry on one line: L = ½(40 − 50)² = ½(100) = 50."""
        return chained(self.symbol(step.name, index), self.stages(step, index, most))

    def product(
        self, step: Step, sample: int | None, factors: list[Array], sign: str = ""
    ) -> Equation:
        """Two vectors side by side, and the step's result as a matrix."""
        result = self.array(step.name, sample)
        if self.style.brief or max(result.shape) > MOST_ENTRIES:
            return self.result(step, sample)
        pairs = (
            (next(entry_terms(step, self.values, index)), self.values[step.name][index])
            for index in self.indices(step, sample)
        )
        extra = extra_places(pairs, self.style) or 0
        left, right = (figures.factor(factor, self.style, extra) for factor in factors)
        shown = (
            figures.matrix(result, self.style)
            if result.size > 1
            else self.listed(step.name, sample)
        )
        exact = left.exact and right.exact
        math = [*self.symbol(step.name), figures.relation(exact), *left.math, *[sign] * bool(sign)]
        math += [*right.math, figures.relation(exact and shown.exact), *shown.math]
        return Equation(math, self.shape(step.name, sample), TONES[step.phase])

    def each_sample(self, blocks_for: Callable[[int], Page]) -> Iterator[Block]:
        pages = {self.sample_number(sample): blocks_for(sample) for sample in self.samples}
        if self.spec.is_batch and all(
            len(page) == 1 and _is_one_line(page[0]) for page in pages.values()
        ):
            yield Working(
                [
                    Line([f"sample {number}"], [block.math], tone=block.tone)
                    for number, (block,) in pages.items()
                    if isinstance(block, Equation)
                ]
            )
            return
        for number, page in pages.items():
            if self.spec.is_batch:
                yield Paragraph([f"Sample {number}:"], "quiet")
            yield from page

    def asleep(self, layer: int, sample: int | None = None, suffix: str = "") -> list[int]:
        """The ReLU neurons of a layer that are off for a sample, or for every sample."""
        z = self.values.get(f"z{layer}{suffix}")
        if z is None or not layer or self.spec.layer(layer).activation.name != "relu":
            return []
        off = z <= 0 if sample is None else z[:, sample : sample + 1] <= 0
        return [int(neuron) for neuron in np.flatnonzero(off.all(axis=1))]

    def inside_index(self, name: str, at: Index) -> Index:
        """From an entry's place as users count it."""
        marked = np.zeros(outside(name, self.values[name], self.spec).shape, bool)
        marked[at] = True
        return tuple(int(place) for place in np.argwhere(inside(name, marked, self.spec))[0])
