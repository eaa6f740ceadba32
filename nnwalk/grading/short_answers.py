"""Answers that have no mistake in them, but too few decimal places."""

from __future__ import annotations

from functools import cache, partial

from nnwalk.compute.graph import Step
from nnwalk.compute.numbers.intervals import SNAP, Interval
from nnwalk.grading import rounding
from nnwalk.grading.honest import Honest
from nnwalk.grading.precision import TOLERANCE, change
from nnwalk.grading.verdicts import Judged

# Fewer places than these are no attempt at the working.
FEWEST_PLACES_TRIED = 2


class ShortAnswers:
    def __init__(self, honest: Honest) -> None:
        self.honest, self.walk, self.scale = honest, honest.walk, honest.scale
        self._at_places = cache(partial(Honest, honest.walk, honest.steps, honest.written))
        # The numbers of the answers that have been found imprecise so far.
        self._imprecise: list[float | None] = []

    def allow_for(self, step: Step, judged: Judged, routes: list[list[Interval]]) -> None:
        """An answer that is only short of places is imprecise, unless it is clearly off."""
        numbers = self.honest.numbers[step.name]
        truths = self.walk.floats[step.name].ravel().tolist()
        unit = rounding.coarse_unit(numbers, self.scale)
        places = self.places(step)
        is_short_working = places >= FEWEST_PLACES_TRIED and self.is_right_at(step, places)
        near = TOLERANCE * change(step, self.walk).max() if is_short_working else 0
        for place in judged.wrong:
            x, true = numbers[place] or 0, truths[place]
            sources = [Interval(true, true, 0), *(route[place] for route in routes)]
            if rounding.is_imprecise(x, sources, self.scale, unit) or abs(x - true) <= near:
                judged.verdicts[place] = "imprecise"
        is_cut_short = places > 0 and self._is_rounded(step, judged, 10.0**-places)
        judged.lacks_places = is_short_working or is_cut_short or not judged.wrong
        if "imprecise" in judged.verdicts:
            self._imprecise += numbers

    def is_the_truth(self, step: Step, judged: Judged) -> bool:
        """Whether it is the true value to too few places, which a small slip might give as well.

        An answer of one figure, such as 0.01, does not show its places, but an earlier one may.
        """
        numbers = [*self._imprecise, *self.honest.numbers[step.name]]
        unit = rounding.coarse_unit(numbers, self.scale)
        return 0 < unit < 0.1 and self._is_rounded(step, judged, unit)

    def _is_rounded(self, step: Step, judged: Judged, unit: float) -> bool:
        """Whether each wrong entry is the true one, rounded to this unit."""
        numbers, truths = self.honest.numbers[step.name], self.walk.floats[step.name].ravel()
        gaps = (abs((numbers[place] or 0) - truths[place]) for place in judged.wrong)
        return all(gap <= unit * (0.5 + SNAP) for gap in gaps)

    def places(self, step: Step) -> int:
        return max(rounding.places_of(x or 0) for x in self.honest.numbers[step.name])

    def is_padded(self, step: Step) -> bool:
        """Whether it has the places that are asked only by its last zeros, as −2.8000 may."""
        texts = filter(None, self.honest.written[step.name].texts.flat)
        typed = max(rounding.typed_places(text) for text in texts)
        return self.places(step) < self.honest.decimals <= typed

    def is_right_at(self, step: Step, fewer_places: int) -> bool:
        """Whether it is right for someone who works throughout to fewer places than are asked."""
        is_fewer = 10.0**fewer_places < self.scale
        return is_fewer and self._at_places(fewer_places).is_right(step.name)
