"""New weights and biases for one dense layer, chosen neuron by neuron for the z that they give."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from nnwalk.compute.graph import Step
from nnwalk.compute.numbers.primitives import Array, Values
from nnwalk.compute.ops.bends import UNSATURATED, Activation
from nnwalk.problems.draws import Draws
from nnwalk.problems.grids import MOST_DISTINCT_ROWS, SMALL_Z, tidy

POOL_PER_NEURON = 12
# A z nearer to 0 than this would sit on a kink, unless the template's own are all tiny.
SMALLEST_Z = 0.05
_SUITS = "has small z, none of them 0, and as many sleeping neurons"


class Rows(NamedTuple):
    """How to draw the rows of a parameter, each of them one neuron's."""

    length: int
    # For the whole array, or for each of its columns.
    options: Sequence[Array]

    def drawn(self, count: int, draws: Draws) -> Array:
        if len(self.options) > 1:
            return np.stack([draws.choices(options, count) for options in self.options], axis=-1)
        return draws.choices(self.options[0], count, self.length)


class NeuronPool:
    """Each draw fills a pool with random neurons, and takes the first of them that suit."""

    def __init__(
        self, step: Step, activation: Activation, parameters: Mapping[str, Rows], usual_z: float
    ) -> None:
        """`step` works z from `parameters`. `usual_z` is the size of the template's largest z."""
        self.step, self.activation, self.parameters = step, activation, parameters
        self.width = step.quantity.shape[0]
        self.smallest_z = min(SMALLEST_Z, usual_z / 10) or SMALLEST_Z
        self.largest_z = activation.flat_beyond or max(SMALL_Z, 1.5 * usual_z)

    def filled(self, draws: Draws) -> Values:
        size = POOL_PER_NEURON * (self.width + 1)
        return {name: rows.drawn(size, draws) for name, rows in self.parameters.items()}

    def chosen(self, pool: Values, values: Values, sleeps: Array | None, draws: Draws) -> Values:
        """The layer's parameters and z. `sleeps` says on how many samples each neuron sleeps."""
        # The whole pool is worked as if it were the layer.
        pool = pool | {self.step.name: self.step.rule(values | pool)}
        z, every = tidy(pool[self.step.name]), np.arange(draws.count)
        is_free = ((abs(z) >= self.smallest_z) & (abs(z) <= self.largest_z)).all(axis=-1)
        asleep = (z < 0).sum(axis=-1)
        wanted = UNSATURATED if self.activation.flat_beyond else _SUITS
        taken = np.empty((draws.count, self.width), int)
        for place in range(self.width):
            suits = is_free if sleeps is None else is_free & (asleep == sleeps[:, place, None])
            taken[:, place] = first = suits.argmax(axis=1)
            draws.require(wanted, suits[every, first])
            is_free[every, first] = False
            if self.width <= MOST_DISTINCT_ROWS:
                is_free &= (z != z[every, first, None]).any(axis=-1)
        return {name: array[every[:, None], taken] for name, array in pool.items()}
