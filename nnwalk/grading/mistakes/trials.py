"""Each single mistake that could lie behind an answer, with the numbers that it would give."""

from __future__ import annotations

from collections import ChainMap, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from nnwalk.compute.formulas import Formula, read
from nnwalk.compute.graph import Step
from nnwalk.compute.numbers.primitives import Array, Values
from nnwalk.compute.ops.views import spread
from nnwalk.compute.programs import worked_together
from nnwalk.compute.quantities import Quantity
from nnwalk.compute.walk import Walk
from nnwalk.grading import rounding
from nnwalk.grading.mistakes import misreadings
from nnwalk.grading.mistakes.changes import Change, changes_to, usual_changes, well_known_in
from nnwalk.grading.mistakes.edits import LESS_USUAL, WELL_KNOWN
from nnwalk.grading.mistakes.misreadings import Misreading, with_entry
from nnwalk.grading.own_working import MOST_BLANK_STEPS, OwnWorking, uneven

# These keep a large network or a wild sheet from taking long.
MOST_ENTRIES_MISREAD = 40
MOST_STEPS_SEARCHED_FULLY = 6
MOST_PAIRED = 6
# A mistake in a blank step is less likely than one in the step written, and less the further back.
_IN_A_BLANK, _EACH_STEP_BACK = 1.0, 0.1
# Two well-known slips together count as this rare.
_A_PAIR = 2.0


class Misread(NamedTuple):
    quantity: Quantity
    at: tuple[int, ...]
    true: float
    taken: Misreading


class Trial(NamedTuple):
    # Where it was made, and at which other steps too if it is a habit.
    step: Step
    mistake: Change | Misread
    rarity: float
    also: Mapping[str, tuple[Formula, ...]] = {}
    # Another well-known slip, made after this one. Its routes are in `also`.
    second: Trial | None = None

    @property
    def slip(self) -> str:
        return self.mistake.slip if isinstance(self.mistake, Change) else self.mistake.taken.slip

    @property
    def is_an_edit(self) -> bool:
        """Whether it changes the formula, and not just one number."""
        return isinstance(self.mistake, Change)

    @property
    def is_common(self) -> bool:
        return isinstance(self.mistake, Change) and self.mistake.is_common

    @property
    def identity(self) -> tuple[str, str | float]:
        """Equal for two trials that are one mistake, which is then charged once."""
        factor = self.mistake.edit.factor if isinstance(self.mistake, Change) else 1
        return self.slip, factor if self.is_common and factor != 1 else self.step.name

    @property
    def is_in_the_writing(self) -> bool:
        """Whether the working was right, and its result was written down wrongly."""
        return isinstance(self.mistake, Misread) and self.mistake.quantity.name == self.step.name

    @property
    def routes(self) -> dict[str, tuple[Formula, ...]]:
        """The wrong routes at each step where it was made, the usual one first."""
        if isinstance(self.mistake, Change):
            return {self.step.name: self.mistake.routes, **self.also}
        quantity, index, _, taken = self.mistake
        route = self.step.by_hand[0]
        if self.is_in_the_writing:
            return {self.step.name: (with_entry(route, index, taken.number),)}
        misread = with_entry(read(quantity), index, taken.number)
        return {self.step.name: (route.reading({quantity.name: misread}),)}

    @property
    def route(self) -> Formula:
        """The usual one, at its own step."""
        return self.routes[self.step.name][0]

    @property
    def usual_routes(self) -> dict[str, Formula]:
        return {name: routes[0] for name, routes in self.routes.items()}

    @property
    def own_formulas(self) -> dict[str, Formula]:
        """As the student would differentiate them. A misread number is a factor on that entry."""
        if isinstance(self.mistake, Change):
            return self.usual_routes
        if self.is_in_the_writing:
            return {}
        quantity, index, true, taken = self.mistake
        factors = with_entry(spread(1, quantity.shape), index, taken.number / true)
        misread = {quantity.name: factors * read(quantity)}
        return {self.step.name: self.step.by_hand[0].reading(misread)}

    def completes(self, earlier: Trial) -> bool:
        """Whether it does late what the line before left out, as a bias after the activation."""
        lines_taken_in = set(self.step.formula.reads) - set(self.route.reads)
        spans_both = self.slip == "wrong_order" and earlier.step.name in lines_taken_in
        return spans_both and earlier.route in self.route.parts()


def _extra_rarities(steps: Sequence[Step]) -> list[float]:
    """How much rarer a mistake is at each step, from the answer's own step backwards.

    A step that no sheet has a line for, such as a part of a typed line, does not count as blank.
    """
    extras, blanks = [], 0
    for steps_back, step in enumerate(reversed(steps)):
        is_a_line = step.quantity.is_public or (step.quantity.time and not step.quantity.is_piece)
        blanks += bool(steps_back and is_a_line and step.role not in ("local", "share"))
        extras.append(_IN_A_BLANK * min(blanks, 1) + _EACH_STEP_BACK * steps_back)
    return extras


def single_trials(
    own: OwnWorking, steps: Sequence[Step], listed: Callable[[Step, Walk], list[Change]]
) -> list[list[Trial]]:
    """Each step's changes, from the answer's own step backwards."""
    found = []
    for step, extra in zip(reversed(steps), _extra_rarities(steps), strict=True):
        trials = []
        for change in listed(step, own.walk):
            # A well-known slip in a local derivative is listed again at the step that uses it.
            if extra and step.role == "local" and change.edit.rarity == WELL_KNOWN:
                continue
            # A slipped point is well known, but many another mistake looks like one.
            rarity = LESS_USUAL if change.slip == "decimal_point" else change.edit.rarity
            trials.append(Trial(step, change, rarity + extra))
        found.append(trials)
    return found


def habits(singles: Sequence[Sequence[Trial]]) -> Iterator[Trial]:
    """Each mistake that could be made at several of these steps, made at all of them."""
    alike: dict[Hashable, dict[str, Trial]] = defaultdict(dict)
    for trial in (trial for trials in singles for trial in trials):
        for habit in trial.mistake.habits if isinstance(trial.mistake, Change) else ():
            alike[habit].setdefault(trial.step.name, trial)
    groups = {tuple(map(id, each.values())): list(each.values()) for each in alike.values()}
    for *later, first in groups.values():
        if later:
            also = {name: routes for trial in later for name, routes in trial.routes.items()}
            yield first._replace(rarity=later[0].rarity + _EACH_STEP_BACK, also=also)


def nudged(points: Values, walk: Walk) -> Values:
    """Nearby, uneven numbers, on which two different routes do not agree by luck."""
    return points | {
        name: x + 0.01 * uneven(x, count)
        for count, (name, x) in enumerate(points.items())
        if name in walk.quantities
    }


def _each_misread(found: Sequence[Misread], array: Array) -> Array:
    cases = np.repeat(array[None], len(found), axis=0)
    for case, misread in zip(cases, found, strict=True):
        case[misread.at] = misread.taken.number
    return cases


def _may_be_paired(trial: Trial) -> bool:
    """A wrong factor on top of another slip would fit too much."""
    if not isinstance(trial.mistake, Change) or trial.slip == "decimal_point":
        return False
    return trial.mistake.edit.rarity == WELL_KNOWN and trial.mistake.edit.factor == 1


class Trials:
    """Every trial for one answer, worked in floats. Those made at one step are worked together."""

    def __init__(self, own: OwnWorking, step: Step, most_blanks: int = MOST_BLANK_STEPS) -> None:
        self.own, self.step = own, step
        self.steps = [*own.honest.blanks_before(step)[-most_blanks:], step]
        self.points = own.points()

    def __iter__(self) -> Iterator[tuple[list[Trial], Array]]:
        """In lots, each with a row of the answer's entries for each trial."""
        singles = single_trials(self.own, self.steps, self._changes)
        extras = _extra_rarities(self.steps)
        for steps_back, (source, trials) in enumerate(zip(self.steps[::-1], singles, strict=True)):
            if trials:
                yield trials, self.results_from(source, trials)
            if steps_back < MOST_STEPS_SEARCHED_FULLY and not source.quantity.rows:
                yield from self._misread(source, extras[steps_back])
        well_known = [trial for trials in singles for trial in trials if _may_be_paired(trial)]
        if several := [*habits(singles), *self._pairs(well_known[:MOST_PAIRED])]:
            yield several, np.stack([self.result(trial, self.points) for trial in several])

    def _changes(self, step: Step, walk: Walk) -> list[Change]:
        is_near = any(step is each for each in self.steps[-MOST_STEPS_SEARCHED_FULLY:])
        return changes_to(step, walk) if is_near else usual_changes(step, walk)

    def _pairs(self, well_known: list[Trial]) -> Iterator[Trial]:
        """Two well-known slips together. The second is at the answer's own step."""
        step = self.step
        for first in well_known:
            if first.step is step:
                changes = well_known_in(first.route, self.steps)
                seconds = [Trial(step, each, 0) for each in changes if each.slip != first.slip]
            else:
                seconds = [trial for trial in well_known if trial.step is step]
            for second in seconds:
                rarity = first.rarity + _A_PAIR
                yield first._replace(rarity=rarity, also=second.routes, second=second)

    def results_from(self, source: Step, trials: list[Trial]) -> Array:
        """A row of the answer's entries for each of these trials, all made at one step."""
        routes = (trial.route for trial in trials)
        return self._carried(source, np.stack(worked_together(routes, self.points)))

    def result(self, trial: Trial, points: Values) -> Array:
        """The answer's entries, flat, as one trial makes them of these numbers."""
        return self._reworked(points, {}, trial.usual_routes).ravel()

    def _carried(self, source: Step, cases: Array) -> Array:
        """A row of the answer's entries for each of these values of a step."""
        answers = self._reworked(self.points, {source.name: cases}, {})
        shape = len(cases), *self.points[self.step.name].shape
        return np.broadcast_to(answers, shape).reshape(len(cases), -1)

    def _reworked(self, points: Values, held: Values, routes: Mapping[str, Formula]) -> Array:
        """The answer, when some steps hold other values and some take other routes."""
        results = self.own.redone_in_floats(self.steps, points, routes, held)
        name = self.step.name
        return results[name] if name in results else self.step.by_hand[0](points)

    def _misread(self, source: Step, extra: float) -> Iterator[tuple[list[Trial], Array]]:
        route = source.by_hand[0]
        lots = [self._of_the_result(source)] if source is self.step else []
        lots += [self._of_an_operand(quantity) for quantity in route.quantities]
        for found in filter(None, lots):
            name = found[0].quantity.name
            if name == source.name:
                cases = _each_misread(found, route(self.points))
            else:
                misread = {name: _each_misread(found, self.points[name])}
                cases = route(ChainMap(misread, self.points))
            trials = [Trial(source, each, each.taken.rarity + extra) for each in found]
            yield trials, self._carried(source, cases)

    def _of_the_result(self, step: Step) -> list[Misread]:
        right, typed = step.by_hand[0](self.points), self.own.honest.numbers[step.name]
        entries = zip(np.ndindex(right.shape), right.ravel().tolist(), typed, strict=True)
        return [
            Misread(step.quantity, index, round(true, rounding.places_of(x)), taken)
            for index, true, x in entries
            if x and x != true and np.isfinite(true) and right.size <= MOST_ENTRIES_MISREAD
            for taken in misreadings.of_a_result(true, rounding.places_of(x))
        ]

    def _of_an_operand(self, quantity: Quantity) -> list[Misread]:
        """Only a number that the student has seen: a given one, or one that they wrote."""
        array, name = self.points[quantity.name], quantity.name
        is_seen = name in self.own.honest.numbers or not self.own.walk.step(name)
        if not is_seen or quantity.role == "setting" or array.size > MOST_ENTRIES_MISREAD:
            return []
        return [
            Misread(quantity, index, float(x), taken)
            for index, x in np.ndenumerate(array)
            if np.isfinite(x)
            for taken in misreadings.of_an_operand(float(x))
        ]
