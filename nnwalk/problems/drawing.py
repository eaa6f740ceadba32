"""How each number of typed equations is drawn afresh, so that it stays what it is."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from math import comb, prod
from typing import Protocol

import numpy as np

from nnwalk.compute.network import Spec
from nnwalk.compute.numbers.primitives import Array, Values, as_floats
from nnwalk.compute.seeded_random import SeededRandom
from nnwalk.problems.grids import MEASURED, Grid, exactly, shares
from nnwalk.problems.uses import Purpose, uses_of_values

# A lone value outside these sizes is a constant, such as ε or the 10,000 of a position code.
SMALLEST_DATUM, LARGEST_DATUM = Fraction(1, 1000), 1000
# A score this low stands for −∞ in a mask.
HIDDEN_SCORE = -100
# With fewer possible variants than each of these, the grids are made finer once more.
ENOUGH_CHOICE = (5_000, 500)


class Drawer(Protocol):
    """The draws of one array, in floats."""

    # Every number that it may give, exactly, and roughly how many arrays those make.
    options: Array
    choice: int

    def draw(self, rng: SeededRandom) -> Array: ...

    def change(self, array: Array, rng: SeededRandom) -> None:
        """Draw as little of it again as can be."""


class FromGrid:
    """Each entry on its own. Zeros stay where they are, so that everyone has the same work."""

    def __init__(self, template: Array, options: Array) -> None:
        self.options, self.floats, self.shape = options, as_floats(options), template.shape
        self.places = np.flatnonzero(template != 0).tolist() or list(range(template.size))
        self.choice: int = len(options) ** len(self.places)

    def draw(self, rng: SeededRandom) -> Array:
        array = np.zeros(self.shape)
        array.flat[self.places] = rng.choices(self.floats, len(self.places))
        return array

    def change(self, array: Array, rng: SeededRandom) -> None:
        array.flat[rng.choice(self.places)] = rng.choice(self.floats)


class Shuffled:
    """A mask, labels or one-hot rows: the same entries in another order, along an axis or all."""

    def __init__(self, template: Array, axis: int | None) -> None:
        self.options, self.floats, self.axis = template.ravel(), as_floats(template), axis
        groups = self._groups(self.floats)
        self.choice = prod(comb(len(each), int((each == each[0]).sum())) for each in groups)

    def _groups(self, array: Array) -> Array:
        if self.axis is None:
            return array.reshape(1, -1)
        return array.T if self.axis == 0 else array

    def draw(self, rng: SeededRandom) -> Array:
        array = self.floats.copy()
        for group in self._groups(array):
            group[:] = rng.shuffled(group.tolist())
        return array

    def change(self, array: Array, rng: SeededRandom) -> None:
        array[...] = self.draw(rng)


class Shares:
    """Probabilities, which add up to 1 along an axis."""

    def __init__(self, template: Array, axis: int) -> None:
        self.axis, self.shape = axis, template.shape
        self.options = np.array([Fraction(count, 1000) for count in range(1, 1000)])
        self.choice: int = 5 ** (template.size - template.shape[1 - axis])

    def draw(self, rng: SeededRandom) -> Array:
        drawn = shares(rng.shuffled, self.shape[self.axis], self.shape[1 - self.axis])
        return drawn.T if self.axis else drawn

    def change(self, array: Array, rng: SeededRandom) -> None:
        array[...] = self.draw(rng)


def _is_truth_table(array: Array) -> bool:
    if array.ndim > 2 or min(array.shape) < 2:
        return False
    rows = array if len(array) > array.shape[1] else array.T
    return bool(len({tuple(row) for row in rows}) == len(rows) == 2 ** rows.shape[1])


def _is_pattern(array: Array, uses: set[Purpose]) -> bool:
    """Whether the places of an array's two numbers are its meaning, as in a causal mask."""
    if array.min() <= HIDDEN_SCORE and array.max() == 0:
        return True
    is_square = array.ndim == 2 and len(array) == array.shape[1] > 1
    is_triangle = is_square and not (np.triu(array, 1).any() and np.tril(array, -1).any())
    return _is_truth_table(array) or bool(is_triangle and "factor" in uses)


def _is_constant(array: Array, uses: set[Purpose], is_plain_function: bool) -> bool:
    """A plain function, such as f(x, y), has no parameters and no arrays of data.

    Its lone values are then its variables, wherever they are used.
    """
    if array.size > 1:
        if len(set(array.flat)) <= 2 and _is_pattern(array, uses):
            return True
        settings = {"exponent"} if is_plain_function else {"exponent", "setting"}
        return uses <= settings or not array.any() or (is_plain_function and "exponent" in uses)
    size = abs(array.item())
    if _labels(array, uses):
        return False
    if not SMALLEST_DATUM < size < LARGEST_DATUM and not (is_plain_function and size == 0):
        return True
    if "exponent" in uses or ("complement" in uses and size < 1):
        return True
    return not (uses if is_plain_function else uses & {"input", "target"})


def _labels(array: Array, uses: set[Purpose]) -> tuple[int, ...]:
    """The two classes, if it is a lone label."""
    if array.size > 1 or "input" in uses or not uses & {"target", "complement"}:
        return ()
    if "sign" in uses:
        return -1, 1
    return {0: (0, 1), 1: (0, 1), -1: (-1, 1)}.get(array.item(), ())


def _of_its_kind(array: Array, uses: set[Purpose]) -> Drawer | None:
    """For a value that is more than its numbers: labels, a mask, or probabilities."""
    if labels := _labels(array, uses):
        return FromGrid(array, np.array(list(map(Fraction, labels))))
    if array.size == 1:
        return None
    numbers = set(array.flat)
    if array.ndim == 2 and min(numbers) >= 0:
        for axis in (1, 0):
            if array.shape[axis] > 1 and (array.sum(axis) == 1).all():
                return Shuffled(array, axis) if 0 in numbers else Shares(array, axis)
    is_mask = len(numbers) == 2 and 0 in numbers and "factor" in uses
    are_labels = numbers <= {-1, 1} and bool(uses & {"target", "factor"})
    return Shuffled(array, None) if numbers <= {0, 1} or is_mask or are_labels else None


def _peers(name: str, group: Values) -> Array:
    """The numbers that set an array's style. A lone number, or zeros, have too little of one."""
    own = group[name]
    if own.size > 1 and own.any():
        return own
    size = abs(own).max()
    others = [array for array in group.values() if array.size == 1 or not size]
    numbers = [x for array in others for x in array.flat]
    return np.array([x for x in numbers if not size or size / 10 <= abs(x) <= size * 10])


def _options(name: str, group: Values, is_parameter: bool, refinements: int) -> Array:
    own, peers = group[name], _peers(name, group)
    grid = Grid.like(peers, signed=None if own.any() else True)
    for _ in range(refinements):
        grid = grid.finer()
    options, sizes = grid.options(), [abs(x) for x in own.flat if x]
    if is_parameter or not sizes:
        return options
    if max(sizes) <= 1 and grid.step < 1:
        # It may be a probability, or a target that a sigmoid or tanh must reach.
        limit = 1 if max(sizes) == 1 else 1 - grid.step / 2
        return options[abs(options) <= limit]
    return options[abs(options) >= min(sizes) / 2] if min(sizes) >= MEASURED else options


def _drawers(
    groups: list[Values], uses: dict[str, set[Purpose]], refinements: int
) -> Iterator[tuple[str, Drawer]]:
    parameters, values, _ = groups
    for group in groups:
        for name, array in group.items():
            if group is values and (drawer := _of_its_kind(array, uses[name])):
                yield name, drawer
            else:
                yield name, FromGrid(array, _options(name, group, group is parameters, refinements))


def _data(spec: Spec, uses: dict[str, set[Purpose]]) -> Values:
    """The values that variants draw afresh: those that are not constants, and any in `varied`."""
    assert spec.equations
    names = [q.name for q in spec.graph.sources if q.role != "parameter"]
    values = {name: exactly(spec.values[name]) for name in names}
    indices = spec.equations.indices

    def varying(is_plain_function: bool) -> list[str]:
        free = (name for name in values if name not in indices)
        return [n for n in free if not _is_constant(values[n], uses[n], is_plain_function)]

    data = varying(is_plain_function=False)
    if not spec.parameters and all(values[name].size == 1 for name in data):
        data = varying(is_plain_function=True)
    return {name: x for name, x in values.items() if name in (*data, *spec.equations.varied)}


def drawers(spec: Spec, refinements: int = 0) -> dict[str, Drawer]:
    """One for each parameter, value and given gradient that a variant does not keep."""
    assert spec.equations
    uses, fixed = uses_of_values(spec), spec.equations.fixed
    groups = [
        {name: exactly(array) for name, array in group.items() if name not in fixed}
        for group in (spec.parameters, _data(spec, uses), spec.given)
    ]
    found = dict(_drawers(groups, uses, refinements))
    for enough in ENOUGH_CHOICE[refinements:]:
        if prod(each.choice for each in found.values()) < enough:
            refinements += 1
            found = dict(_drawers(groups, uses, refinements))
    return found
