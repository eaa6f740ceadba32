"""Making several of a stream's draws at once, though each starts where the one before it ends.

How many random numbers a draw takes is known only when it is made. So draws are made from the
places at which they are likeliest to start, and those that the stream does reach are kept.
The guesses decide how long this takes, and nothing else.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from nnwalk.compute.numbers.primitives import Array, Values
from nnwalk.compute.seeded_random import Stream
from nnwalk.problems.draws import Draws

# With more draws at once than this, more goes on wrong guesses than is saved in NumPy calls.
MOST_AT_ONCE = 64
# Where only a few draws are wanted, so many starts are tried for each.
GUESSES_PER_DRAW = 4
# Draws that are made at once should read no more numbers than this, to stay in the cache.
MOST_NUMBERS = 100_000
# The lengths of so many draws are enough to guess from.
ENOUGH_LENGTHS = 200


def _likely_starts(lengths: Sequence[int]) -> Array:
    """The distances from one draw's start to the same or a later one's, the commonest first."""
    starts = np.cumsum([0, *lengths])
    gaps = np.subtract.outer(starts, starts)
    distances, counts = np.unique(gaps[gaps >= 0], return_counts=True)
    return distances[np.argsort(-counts, kind="stable")]


class Batch(NamedTuple):
    """Draws along a leading axis. Those of one stream are in its order."""

    streams: list[Stream]
    drawn: Values
    # For each, the first thing that it was found to lack, or "".
    lacks: Array


class Lookahead:
    def __init__(self, draw: Callable[[Draws], Values]) -> None:
        self._draw = draw
        self._lengths: list[int] = []
        self._starts, self._longest = _likely_starts([]), 0

    @property
    def most_streams(self) -> int:
        return MOST_NUMBERS // (self._longest + 1) + 1

    def batch(self, streams: Sequence[Stream], each: int) -> Batch:
        """About so many draws for each stream, and at least one. The streams move past them."""
        at_once = min(MOST_AT_ONCE, self.most_streams)
        guesses = min(at_once // len(streams), GUESSES_PER_DRAW * each) or 1
        owners: list[Stream] = []
        parts = []
        while len(owners) < each * len(streams):
            parts.append(self._next(streams, np.sort(self._starts[:guesses])))
            owners += parts[-1].streams
        drawn = {name: np.concatenate([p.drawn[name] for p in parts]) for name in parts[0].drawn}
        return Batch(owners, drawn, np.concatenate([part.lacks for part in parts]))

    def _next(self, streams: Sequence[Stream], starts: Array) -> Batch:
        draws = Draws(streams, starts, self._longest)
        drawn, ends = self._draw(draws), draws.places.tolist()
        owners, reached, guesses = [], [], starts.tolist()
        for row, stream in enumerate(streams):
            used = 0
            for place, start in enumerate(guesses, row * len(guesses)):
                if start == used:
                    owners.append(stream)
                    reached.append(place)
                    used = ends[place]
            stream.skip(used)
        kept = np.array(reached)
        if len(self._lengths) < ENOUGH_LENGTHS:
            self._learn(draws.places[kept] - starts[kept % len(starts)])
        return Batch(owners, {name: x[kept] for name, x in drawn.items()}, draws.lacks[kept])

    def _learn(self, lengths: Array) -> None:
        self._lengths += lengths[:ENOUGH_LENGTHS].tolist()
        self._starts, self._longest = _likely_starts(self._lengths), max(self._lengths)
