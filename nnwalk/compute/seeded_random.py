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
# A Stream makes at least so many numbers at a time.
BLOCK = 4096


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


class Stream:
    """The same numbers, made a block at a time, so that they can be read before they are used."""

    def __init__(self, *seed: str | int) -> None:
        *key, position = _generator(*seed).getstate()[1]
        self._source = np.random.RandomState(0)
        self._source.set_state(("MT19937", np.array(key, np.uint32), position, 0, 0.0))
        self._unused = np.empty(0)

    def ahead(self, count: int) -> Array:
        if count > len(self._unused):
            self._unused = np.concatenate([self._unused, self._source.random_sample(count + BLOCK)])
        return self._unused[:count]

    def skip(self, count: int) -> None:
        """They must have been read with `ahead`."""
        self._unused = self._unused[count:]
