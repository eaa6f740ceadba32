"""Looking for the slip behind a wrong answer, at its own step and at earlier blank ones."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from math import inf
from typing import NamedTuple

from nnwalk.compute.formulas import Route, Values
from nnwalk.compute.primitives import Array
from nnwalk.compute.steps import Step
from nnwalk.compute.walk import Walk
from nnwalk.grading import rounding
from nnwalk.grading.intervals import Interval, objects, outward
from nnwalk.grading.slips import Way, ways_to_slip

# How far back to look, so that a long network and a wild sheet cannot take long.
MOST_BLANK_STEPS = 30
SHARP_UNITS = 100
Numbers = Sequence[float | None]


class Finding(NamedTuple):
    slips: list[str]
    # Where the first of them was made, and by what wrong route, if it has one.
    step: Step
    route: Route | None = None
    # What the blank steps on the way must have held.
    blank_values: Mapping[str, Array] = {}
    # Each mistake that could lie behind it. Two findings that share one are charged once.
    mistakes: frozenset[tuple[str, str | float]] = frozenset()


def _mistake(slip: str, step: Step, way: Way) -> frozenset[tuple[str, str | float]]:
    return frozenset([(slip, step.name if way.factor == 1 else way.factor)])


def _merged(findings: list[Finding]) -> Finding | None:
    """The likeliest, with the others' names. Any other slip is likelier than a decimal point."""
    likely = [each for each in findings if each.slips != ["decimal_point"]] or findings
    if not likely:
        return None
    slips = list(dict.fromkeys(slip for each in likely for slip in each.slips))
    mistakes = frozenset(mistake for each in findings for mistake in each.mistakes)
    return likely[0]._replace(slips=slips, mistakes=mistakes)


class Target(NamedTuple):
    """A wrong answer that a slip has to give."""

    numbers: Numbers
    # What should have come out, at the place of each wrong entry.
    expected: Mapping[int, Interval]

    def is_given_by(self, routes: list[list[Interval]], scale: float) -> bool:
        """Not by a route that could give almost anything, or that blurs into the right one."""
        widths = {}
        for place, x in enumerate(self.numbers):
            if x is not None:
                spans = [route[place] for route in routes if rounding.fits(x, route[place])]
                widths[place] = min((span.high - span.low for span in spans), default=inf)
        gaps = {
            place: max(right.low - x, x - right.high)
            for place, right in self.expected.items()
            if (x := self.numbers[place]) is not None
        }
        is_sharp = max(widths.values()) <= max(SHARP_UNITS / scale, *gaps.values())
        return is_sharp and any(widths[place] <= gap for place, gap in gaps.items())


def is_shifted(numbers: Sequence[float], spans: Sequence[Interval], scale: float) -> bool:
    """Whether all the numbers are off by one and the same power of ten."""
    # Loose intervals, or numbers rounded to 0, would match some power by chance.
    sharp = [
        x for x, span in zip(numbers, spans, strict=True) if abs(span).high < 1.5 * abs(span).low
    ]
    for power in (1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6, -6):
        shifted = (outward(x.low * 10.0**power, x.high * 10.0**power, scale) for x in spans)
        if any(abs(x) * scale > 1.5 for x in sharp) and all(map(rounding.fits, numbers, shifted)):
            return True
    return False


class Search:
    def __init__(self, done: Walk, own: Values, scale: float) -> None:
        self.done = done
        # The student's numbers so far, which the marker keeps up to date.
        self.own = own
        self.scale = scale
        self.blank: list[Step] = []

    def passed(self, step: Step, is_blank: bool) -> None:
        if is_blank:
            self.blank.append(step)

    def explain(
        self, step: Step, numbers: Numbers, off: list[int], spans: list[Interval]
    ) -> Finding | None:
        """`off` are the places of the wrong entries, and `spans` is what should have come out."""
        target = Target(numbers, {place: spans[place] for place in off})
        findings = list(self._at(step, target))
        if is_shifted([numbers[place] or 0 for place in off], [spans[p] for p in off], self.scale):
            findings.append(Finding(["decimal_point"], step))
        return _merged([*findings, *self._before(step, target)])

    def at(self, step: Step, target: Target) -> Finding | None:
        """A slip at this very step, for an answer that a blank or lazy sheet could also give."""
        return _merged([each for each in self._at(step, target) if each.slips != ["decimal_point"]])

    def _at(self, step: Step, target: Target) -> Iterator[Finding]:
        for name, way in ways_to_slip(step, self.done):
            if self._gives(step, way.routes, self.own, target):
                yield Finding([name], step, way.routes[0], {}, _mistake(name, step, way))

    def _gives(self, step: Step, routes: Sequence[Route], values: Values, target: Target) -> bool:
        routes = [route for route in routes if all(name in values for name in route.reads)]
        results = rounding.worked(step, routes, values, self.scale)
        results = [[outward(x.low, x.high, self.scale) for x in route] for route in results]
        return target.is_given_by(results, self.scale)

    def _blank_before(self, step: Step) -> list[Step]:
        """The blank steps that feed this one with nothing written between, in order."""
        wanted = {name for route in step.by_hand for name in route.reads}
        found: list[Step] = []
        for blank in reversed(self.blank):
            if blank.name in wanted and len(found) < MOST_BLANK_STEPS:
                found.append(blank)
                wanted.update(name for route in blank.by_hand for name in route.reads)
        return found[::-1]

    def _trials(self, blanks: list[Step]) -> Iterator[tuple[str, dict[str, Way]]]:
        """Each slip at one step, the nearest first; then each as a habit, at every step."""
        habits: dict[str, dict[str, Way]] = {}
        for blank in reversed(blanks):
            for name, way in ways_to_slip(blank, self.done):
                # A slip in a slope is found at the Rule A step that uses it.
                if blank.kind != "slope" and all(n in self.own for n in way.routes[0].reads):
                    habits.setdefault(name, {}).setdefault(blank.name, way)
                    yield name, {blank.name: way}
        yield from ((name, ways) for name, ways in habits.items() if len(ways) > 1)

    def _before(self, step: Step, target: Target) -> Iterator[Finding]:
        blanks = self._blank_before(step)
        for name, ways in self._trials(blanks):
            changed = self._redone(blanks, ways)
            routes = _reading_any(step.by_hand, changed)
            if self._gives(step, routes, {**self.own, **changed}, target):
                first = next(blank for blank in blanks if blank.name in ways)
                way, changed = ways[first.name], self._redone(self.blank, ways)
                yield Finding([name], first, way.routes[0], changed, _mistake(name, first, way))

    def _redone(self, blanks: list[Step], ways: Mapping[str, Way]) -> Values:
        changed: Values = {}
        values = ChainMap(changed, self.own)
        for blank in blanks:
            routes = (
                ways[blank.name].routes
                if blank.name in ways
                else _reading_any(blank.by_hand, changed)
            )
            if routes:
                entries = rounding.spanned(rounding.worked(blank, routes, values, self.scale))
                changed[blank.name] = objects(entries, self.own[blank.name].shape)
        return changed


def _reading_any(routes: Sequence[Route], changed: Values) -> Sequence[Route]:
    return [route for route in routes if not changed.keys().isdisjoint(route.reads)]
