"""Random draws that are the same on every Python and NumPy version.

Python promises that only for `Random.random`, and NumPy only for `RandomState`. From the same
state, those two give the same numbers.
"""

from collections.abc import Sequence
from math import prod
from random import Random
from typing import TypeVar

import numpy as np

from nnwalk.compute.numbers.primitives import Array

T = TypeVar("T")
# How many numbers BulkRandom makes at first, and at most. Most streams are soon done with.
FIRST_BLOCK, LARGEST_BLOCK = 1024, 16_384


def _generator(*seed: str | int) -> Random:
    return Random("/".join(map(str, seed)))


class SeededRandom:
    def __init__(self, *seed: str | int) -> None:
        self.uniform = _generator(*seed).random

    def integer(self, lowest: int, highest: int) -> int:
        return lowest + int(self.uniform() * (highest - lowest + 1))

    def choice(self, options: Sequence[T]) -> T:
        return options[self.integer(0, len(options) - 1)]

    def shuffled(self, items: Sequence[T]) -> list[T]:
        return sorted(items, key=lambda _: self.uniform())

    def uniforms(self, *shape: int) -> Array:
        return np.fromiter(iter(self.uniform, None), float, prod(shape)).reshape(shape)

    def choices(self, options: Array, *shape: int) -> Array:
        """An array of this shape, with a `choice` in each entry."""
        return options[(self.uniforms(*shape) * len(options)).astype(int)]

    def normals(self, *shape: int) -> Array:
        """Round these before use: the last digits of log and cos differ between machines."""
        radius, turn = np.moveaxis(self.uniforms(*shape, 2), -1, 0)
        return np.sqrt(-2 * np.log1p(-radius)) * np.cos(2 * np.pi * turn)


class BulkRandom(SeededRandom):
    """The same numbers, made a block at a time, for work that draws many and reads few of them."""

    def __init__(self, *seed: str | int) -> None:
        *key, position = _generator(*seed).getstate()[1]
        self._source = np.random.RandomState(0)
        self._source.set_state(("MT19937", np.array(key, np.uint32), position, 0, 0.0))
        self._block, self._used = np.empty(0), 0
        # For each set of options, the choice that each number of the block would make.
        self._choices: dict[tuple[float, ...], Sequence[float]] = {}
        self.uniform = self._next

    def skip(self, count: int) -> int:
        """Use up so many numbers. Gives the place of the first of them in the block."""
        if (place := self._used) + count > len(self._block):
            size = min(2 * len(self._block), LARGEST_BLOCK) or FIRST_BLOCK
            fresh = self._source.random_sample(size + count)
            self._block, self._choices = np.concatenate([self._block[place:], fresh]), {}
            place = 0
        self._used = place + count
        return place

    def _next(self) -> float:
        place = self.skip(1)
        return self._block.item(place)

    def picks(self, options: tuple[float, ...], count: int) -> Sequence[float]:
        """What so many calls of `choice` would give, at about the cost of one."""
        place = self.skip(count)
        if (choices := self._choices.get(options)) is None:
            # A memoryview gives plain floats, and is sliced without a copy.
            choices = np.take(options, (self._block * len(options)).astype(int)).data
            self._choices[options] = choices
        return choices[place : place + count]
