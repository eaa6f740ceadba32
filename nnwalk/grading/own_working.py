"""The student's own working, as far as the sheet shows it, and what a guess at a blank does."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from nnwalk.compute.formulas import Formula
from nnwalk.compute.graph import Step
from nnwalk.compute.numbers.intervals import Interval, intervals_of, middles, objects
from nnwalk.compute.numbers.primitives import Array, Values
from nnwalk.grading import rounding
from nnwalk.grading.honest import Honest

# How far back to look, so that a long network and a wild sheet cannot take long.
MOST_BLANK_STEPS = 30


class _OwnValues(dict[str, Array]):
    """A mistake may read a quantity that no answer rests on. That one has its true value."""

    def __init__(self, honest: Honest) -> None:
        super().__init__(honest.values)
        self.honest = honest

    def __missing__(self, name: str) -> Array:
        return intervals_of(self.honest.walk.values[name], self.honest.scale)


class OwnWorking:
    def __init__(self, honest: Honest) -> None:
        self.honest, self.walk, self.scale = honest, honest.walk, honest.scale
        self.blanks = [step for step in honest.steps if step.name not in honest.numbers]
        # The marker keeps this up to date. A step that it has not reached has its honest range.
        self.values: Values = _OwnValues(honest)
        # The answers with no new error. They vouch for the blank steps that feed them.
        self.witnesses = [step for step in honest.steps if honest.is_right(step.name)]
        self._guesses: Values = {}
        self._points: Values = {}

    def blanks_before(self, step: Step) -> list[Step]:
        return self.honest.blanks_before(step)[-MOST_BLANK_STEPS:]

    def adopt(self, guesses: Mapping[str, Array]) -> None:
        """Take it that these blank steps held these intervals."""
        self.values.update(guesses)
        self._guesses.update(guesses)
        self._points = {}

    def without_guesses(self, step: Step) -> list[list[Interval]]:
        """The step by each route, if the blanks before it held no mistake after all."""
        blanks = self.honest.blanks_before(step)
        if not any(blank.name in self._guesses for blank in blanks):
            return []
        redone = self.redone(blanks, {blank.name: blank.by_hand for blank in blanks})
        return rounding.worked(step.by_hand, ChainMap(redone, self.values), self.scale)

    def points(self) -> Values:
        """Each quantity in floats: as it is written, or else as it follows from what is."""
        if not self._points:
            self._points = dict(self.walk.floats)
            for step in self.honest.steps:
                self._points[step.name] = self._point(step)
        return self._points

    def _point(self, step: Step) -> Array:
        if step.name in self._guesses:
            return middles(self._guesses[step.name])
        if (numbers := self.honest.numbers.get(step.name)) is None:
            return step.by_hand[0](self._points)
        typed = np.array(numbers, float).reshape(self._points[step.name].shape)
        if None not in numbers:
            return typed
        return np.where(np.isnan(typed), step.by_hand[0](self._points), typed)

    def redone(self, blanks: Sequence[Step], instead: Mapping[str, Sequence[Formula]]) -> Values:
        """The intervals of the blank steps that change when some are worked by other routes."""
        changed: Values = {}
        values = ChainMap(changed, self.values)
        for blank in blanks:
            if routes := instead.get(blank.name) or reading_any(blank, changed):
                entries = rounding.spanned(rounding.worked(routes, values, self.scale))
                changed[blank.name] = objects(entries, self.values[blank.name].shape)
        return changed

    def redone_in_floats(
        self, steps: Sequence[Step], points: Values, instead: Mapping[str, Formula], held: Values
    ) -> Values:
        """The steps that change when some take other routes, and some hold other values.

        A written step passes no change on.
        """
        values, changed, results = points | held, set(held), dict(held)
        for step in steps:
            # A changed ŷ must reach the loss, even where the usual route goes round it.
            routes = [instead[step.name]] if step.name in instead else reading_any(step, changed)
            if routes:
                results[step.name] = routes[0](values)
                if step.name not in self.honest.numbers:
                    values[step.name] = results[step.name]
                    changed.add(step.name)
        return results

    def is_unmoved_by(self, step: Step, names: Iterable[str]) -> Array:
        """For each true entry, whether it stays put as these quantities move a little."""
        truths = self.walk.floats
        held = {name: truths[name] * (1 + uneven(truths[name]) / 1000) for name in names}
        moved = self.redone_in_floats([*self.blanks_before(step), step], truths, {}, held)
        return (moved.get(step.name, np.nan) == step.by_hand[0](truths)).ravel()

    def reached(self, step: Step, changed: Values) -> list[list[Interval]]:
        """The step by each route that reads a changed quantity."""
        values = ChainMap(changed, self.values)
        return rounding.worked(reading_any(step, changed), values, self.scale)

    def is_ruled_out(self, changed: Values) -> bool:
        """Whether a right answer shows that the blank steps held no such thing."""
        return any(
            not rounding.all_fit(self.honest.numbers[step.name], self.reached(step, changed))
            for step in self.witnesses
            if not changed.keys().isdisjoint(step.by_hand[0].reads)
        )


def uneven(like: Array, start: int = 1) -> Array:
    """Numbers between 0 and 1 with no pattern to them, in this array's shape."""
    return np.sin(start + np.arange(like.size)).reshape(like.shape) ** 2


def reading_any(step: Step, names: Collection[str]) -> list[Formula]:
    return [route for route in step.by_hand if any(name in names for name in route.reads)]
