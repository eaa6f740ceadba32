"""The first reading of a sheet: which entries honest working and rounding could give."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from nnwalk.compute.graph import Step
from nnwalk.compute.numbers.intervals import Interval, before_rounding, objects
from nnwalk.compute.numbers.primitives import Array, Values
from nnwalk.compute.numbers.rounding_habits import ENOUGH_FIGURES, FourFigures, figure_unit, recast
from nnwalk.compute.walk import Walk, once_for_all_variants
from nnwalk.grading import roles, rounding
from nnwalk.grading.detours import detours_of
from nnwalk.grading.marks import Verdict
from nnwalk.grading.precision import TOLERANCE
from nnwalk.grading.rounding import Numbers, comes_from, fits
from nnwalk.grading.written import Written


class Honest:
    """Works the steps on intervals, and narrows each to what the student rightly wrote."""

    def __init__(
        self, walk: Walk, steps: Sequence[Step], written: Mapping[str, Written], decimals: int
    ) -> None:
        self.walk, self.steps = walk, steps
        self.decimals, self.scale = decimals, 10.0**decimals
        # A copy, since a square answer may have to be turned.
        self.written = dict(written)
        # The answers, flat in the inside order. A quantity with no number at all is absent.
        self.numbers: dict[str, Numbers] = {}
        for name in written:
            numbers = self._numbers(name)
            if numbers.count(None) < len(numbers):
                self.numbers[name] = numbers
        self._read_later = {
            name for step in steps for route in step.by_hand for name in route.reads
        }
        # Each entry is correct, wrong or missing.
        self.verdicts: dict[str, list[Verdict]] = {}
        # What each step could come to, and what may be carried on from it.
        self.spans: dict[str, list[Interval]] = {}
        self.values = rounding.starting_intervals(walk, decimals)
        with np.errstate(all="ignore"):
            for step in steps:
                carried = self._read(step)
                self.values[step.name] = objects(carried, walk.values[step.name].shape)

    def is_right(self, name: str) -> bool:
        """Whether it is answered, at least in part, with no wrong entry."""
        return name in self.numbers and "wrong" not in self.verdicts[name]

    def is_right_in_full(self, name: str) -> bool:
        """Whether every entry is written, right, and in its place."""
        return set(self.verdicts.get(name, ())) == {"correct"} and not self.is_transposed(name)

    def is_transposed(self, name: str) -> bool:
        return (
            name in self.numbers
            and self.written[name].transposed
            and self.walk.quantities[name].is_table
        )

    def blanks_before(self, step: Step) -> list[Step]:
        """The blank steps that feed this one with nothing written between, in order."""
        wanted, found = set(reads_of(step)), []
        for each in reversed(self.steps):
            if each.name in wanted and each.name not in self.numbers:
                found.append(each)
                wanted.update(reads_of(each))
        return found[::-1]

    def by_other_habits(
        self, step: Step, values: Values, right: Array, places: list[int]
    ) -> list[int]:
        """Those of these entries that other honest working gives. Unrounded, it gives `right`."""
        blanks = self.blanks_before(step)
        routes = self._by_four_figures(blanks, step, values)
        routes += self._by_detours([*blanks, step], values, right, places)
        return self.fitting(step, routes, places)

    def _by_detours(
        self, steps: list[Step], values: Values, right: Array, places: list[int]
    ) -> list[list[Interval]]:
        """To the places that are asked, and to those that are typed."""
        step, centres = steps[-1], right.ravel().tolist()
        numbers = [x or 0 for x in self.numbers[step.name]]
        reach = TOLERANCE * float(np.abs(right - roles.baseline(step, self.walk)).max())
        if all(abs(numbers[place] - centres[place]) > reach for place in places):
            return []
        typed = max(map(rounding.places_of, numbers))
        return [
            [rounding.within(x, centre, reach) for x, centre in zip(route, centres, strict=True)]
            for scale in {self.scale, 10.0 ** max(typed, self.decimals)}
            for route in detours_of(self.walk, scale).results(steps, values)
        ]

    def _by_four_figures(
        self, blanks: list[Step], step: Step, values: Values
    ) -> list[list[Interval]]:
        """By each route, with four figures at every operation.

        Across a step that a full sheet would show, four figures may lose a whole update.
        """
        if any(blank.name in _on_a_full_sheet(self.walk) for blank in blanks):
            return []
        redone: Values = {}
        known = ChainMap(redone, values)
        for each in (*blanks, step):
            read = {name: recast(known[name], FourFigures) for name in reads_of(each)}
            routes = rounding.worked(each.by_hand, read, self.scale)
            redone[each.name] = objects(rounding.spanned(routes), self.walk.values[each.name].shape)
        return [[x.piecewise(_unrounded) for x in route] for route in routes]

    def _numbers(self, name: str) -> Numbers:
        entries = self.walk.inside(name, self.written[name].numbers).flat
        return [None if x is None else float(x) for x in entries]

    def _read(self, step: Step) -> list[Interval]:
        name, truths = step.name, self.walk.floats[step.name].ravel().tolist()
        if self._needs_no_allowance(step, truths):
            self.verdicts[name] = ["correct"] * len(truths)
            self.spans[name] = [Interval(x, x, self.scale) for x in truths]
            return self.spans[name]
        spans = self.spans[name] = rounding.honestly(step, self.walk, self.values, self.scale)
        if name not in self.numbers:
            self.verdicts[name] = ["missing"] * len(truths)
            return spans
        if self._is_right_when_turned(step):
            self.written[name] = self.written[name].turned()
            self.numbers[name] = self._numbers(name)
        verdicts = self.verdicts[name] = self._verdicts(step)
        entries = zip(self.numbers[name], verdicts, spans, truths, strict=True)
        return [
            self._carried(x, span, true) if x is not None and verdict == "correct" else span
            for x, verdict, span, true in entries
        ]

    def _needs_no_allowance(self, step: Step, truths: list[float]) -> bool:
        """Every digit is right, or it is the truth rounded and nothing is worked from it."""
        numbers = self.numbers.get(step.name)
        if numbers == truths:
            return True
        # An optimizer's memory may need significant figures, which rounding to places would lose.
        if step.name in self._read_later or step.quantity.is_whole or roles.is_stage(step):
            return False
        return numbers is not None and numbers == [round(true, self.decimals) for true in truths]

    def _is_right_when_turned(self, step: Step) -> bool:
        """Whether a square answer is right once transposed.

        A parameter's gradient is left to the search for slips, which credits its diagonal. So is
        a typed line, since later lines may well be worked from it as it stands.
        """
        if roles.is_parameter_gradient(step) or step.is_typed:
            return False
        numbers, spans = self.numbers[step.name], [self.spans[step.name]]
        shape = self.walk.values[step.name].shape
        if len(shape) != 2 or shape != shape[::-1]:
            return False
        if None in numbers or rounding.all_fit(numbers, spans):
            return False
        # From symmetric weights, a transposed gradient rightly gives transposed new ones.
        if roles.is_update(step) and "wrong" in self.verdicts.get(roles.gradient_for(step), ()):
            old = roles.baseline(step, self.walk)
            if np.array_equal(old, old.T):
                return False
        return rounding.all_fit(np.array(numbers).reshape(shape).T.ravel().tolist(), spans)

    def _verdicts(self, step: Step) -> list[Verdict]:
        numbers, spans = self.numbers[step.name], self.spans[step.name]
        is_from = rounding.is_exactly if step.quantity.is_whole else comes_from
        verdicts: list[Verdict] = [
            "missing" if x is None else "correct" if is_from(x, span) else "wrong"
            for x, span in zip(numbers, spans, strict=True)
        ]
        if "wrong" not in verdicts or step.quantity.is_whole:
            return verdicts
        wrong = [place for place, verdict in enumerate(verdicts) if verdict == "wrong"]
        fitting = self.fitting(step, [spans], wrong)
        # After a wrong answer, other habits are allowed for in the follow-through.
        follows_an_error = any("wrong" in self.verdicts.get(name, ()) for name in reads_of(step))
        if fitting != wrong and not follows_an_error:
            fitting += self.by_other_habits(step, self.values, self.walk.floats[step.name], wrong)
        for place in fitting:
            verdicts[place] = "correct"
        return verdicts

    def fitting(self, step: Step, routes: list[list[Interval]], places: list[int]) -> list[int]:
        """Those of these written entries that some route gives."""
        numbers, tests = self.numbers[step.name], self._tests(step)
        return [
            place
            for place in places
            if any(tests[place](numbers[place] or 0, route[place]) for route in routes)
        ]

    def _tests(self, step: Step) -> list[Callable[[float, Interval], bool]]:
        """Four figures can swallow a small change, so after an update they count as typed.

        For a true 2.0001, 2.000 has four right figures, 2.0000 has a wrong fifth, and a bare 2 is
        only the old value.
        """
        numbers = self.numbers[step.name]
        if step.quantity.is_whole:
            return [rounding.is_exactly] * len(numbers)
        if roles.old_name(step) is None:
            return [fits] * len(numbers)
        olds = roles.baseline(step, self.walk).ravel().tolist()
        is_unchanged = all(x is None or x == old for x, old in zip(numbers, olds, strict=True))
        texts = self.walk.inside(step.name, self.written[step.name].texts).flat
        return [
            _as_typed(text or "", old, is_unchanged) for text, old in zip(texts, olds, strict=True)
        ]

    def _carried(self, x: float, span: Interval, true: float) -> Interval:
        """What someone who rightly wrote `x` may go on working with."""
        span = span.piece_near(x)
        if span.low == span.high == x:
            return span
        if not rounding.lies_in(x, span):
            return Interval(min(span.low, x), max(span.high, x), self.scale)
        unit = min(rounding.last_place(x, 1), 1 / self.scale) if x else 1 / self.scale
        # Someone who truncates on the sheet may still carry the true value.
        off = abs(true - x)
        return rounding.narrowed(span, x, max(unit / 2, off if off < unit else 0))


def _unrounded(x: Interval) -> Interval:
    return Interval(*before_rounding(x), x.scale)


@once_for_all_variants
def _on_a_full_sheet(walk: Walk) -> set[str]:
    usual = (step.quantity for step in walk.steps if step.quantity.is_asked)
    return {name for each in usual for name in each.rows or [each.name]}


def _as_typed(text: str, old: float, is_unchanged: bool) -> Callable[[float, Interval], bool]:
    def test(x: float, span: Interval) -> bool:
        if comes_from(x, span):
            return True
        typed_unit = 10.0 ** -rounding.typed_places(text)
        if is_unchanged and typed_unit > 1.01 * figure_unit(x, ENOUGH_FIGURES):
            return False
        noise = 0 if is_unchanged else rounding.noise_in(x, span, old)
        return fits(x, span) and rounding.lies_in(x, span, max(typed_unit / 2, noise))

    return test


def reads_of(step: Step) -> tuple[str, ...]:
    """What any of its by-hand routes reads."""
    if len(step.by_hand) == 1:
        return step.by_hand[0].reads
    return tuple(dict.fromkeys(name for route in step.by_hand for name in route.reads))
