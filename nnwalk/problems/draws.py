"""Many draws of random numbers, made side by side. Each array has a leading axis for the draws."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

import numpy as np

from nnwalk.compute.numbers.primitives import Array
from nnwalk.compute.seeded_random import Stream


class Draws:
    """One draw from each of `starts` in each stream. None of them uses up the stream's numbers.

    A draw that is found unfit reads no further, and the numbers that it is given mean nothing.
    """

    def __init__(self, streams: Sequence[Stream], starts: Array, usual_length: int) -> None:
        """`usual_length` is a guess at how many numbers a draw reads."""
        self.count = len(streams) * len(starts)
        # How far each draw has read in its stream.
        self.places = np.tile(starts, len(streams))
        self.is_fit = np.ones(self.count, bool)
        # The first thing that each lacks. It ends the sentence "Found no variant that …".
        self.lacks = np.full(self.count, "", object)
        self._streams, self._furthest = streams, int(starts.max())
        self._rows = np.repeat(np.arange(len(streams)), len(starts))
        self._look_ahead(self._furthest + usual_length)

    def _look_ahead(self, count: int) -> None:
        self._numbers = np.array([stream.ahead(count) for stream in self._streams])

    def require(self, wanted: str, passed: Array) -> None:
        self.lacks[self.is_fit & ~passed] = wanted
        self.is_fit &= passed

    def skip(self, count: int, only: Array = True) -> None:
        self.places += count * (self.is_fit & only)
        self._furthest += count
        if self._furthest > self._numbers.shape[1]:
            self._look_ahead(2 * self._furthest)

    def uniforms(self, *shape: int, only: Array = True) -> Array:
        """`only` is a mask of the draws that take these numbers."""
        count, places = prod(shape), self.places.copy()
        self.skip(count, only)
        firsts = self._rows * self._numbers.shape[1] + places
        return self._numbers.take(firsts[:, None] + np.arange(count)).reshape(self.count, *shape)

    def choices(self, options: Array, *shape: int, only: Array = True) -> Array:
        return options.take((self.uniforms(*shape, only=only) * len(options)).astype(int))

    def choice_among(self, options: Array, is_allowed: Array) -> Array:
        """One of the options that each draw allows."""
        rank = (self.uniforms() * is_allowed.sum(axis=1)).astype(int)
        return options[(is_allowed.cumsum(axis=1) > rank[:, None]).argmax(axis=1)]

    def orders(self, *shape: int) -> Array:
        """The numbers from 0 up, shuffled along the last axis."""
        return self.uniforms(*shape).argsort(kind="stable")

    def shuffled(self, items: Array) -> Array:
        return np.asarray(items)[self.orders(len(items))]

    def each(self, array: Array) -> Array:
        """The same for every draw."""
        return np.broadcast_to(array, (self.count, *array.shape))
