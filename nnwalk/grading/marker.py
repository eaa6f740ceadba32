"""Marking one walk: each step in order, against the truth and against the student's own numbers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from nnwalk.compute.formulas import Values
from nnwalk.compute.names import inside, outside, parts
from nnwalk.compute.primitives import as_floats
from nnwalk.compute.steps import Step
from nnwalk.compute.walk import Walk
from nnwalk.grading import rounding
from nnwalk.grading.intervals import Interval, objects, outward
from nnwalk.grading.marks import WORST_FIRST, Item, Redo, Verdict, earned
from nnwalk.grading.precision import steps_to
from nnwalk.grading.rounding import fits, states
from nnwalk.grading.search import Finding, Numbers, Search, Target
from nnwalk.grading.written import Written
from nnwalk.spec.entries import Entry

# Past this many unexplained errors, later numbers owe nothing to the question.
MOST_UNEXPLAINED = 2
ALL_ZEROS = "An answer of all zeros, or next to it, earns nothing unless it is true."


class Judged(NamedTuple):
    """One quantity, entry by entry, flat in the inside order."""

    verdicts: list[Verdict]
    finding: Finding | None = None
    caused_by: tuple[str, ...] = ()
    remark: str = ""
    earns_nothing: bool = False


class Marker:
    """Marks one sheet. `honest` allows for rounding alone; `own` follows the student's numbers."""

    def __init__(self, done: Walk, decimals: int, written: Mapping[str, Written]) -> None:
        self.done = done
        self.decimals = decimals
        self.scale = 10.0**decimals
        self.written = written
        self.inside = {
            name: inside(name, each.numbers, done.spec) for name, each in written.items()
        }
        self.honest = rounding.starting_intervals(done, decimals)
        self.own: Values = dict(self.honest)
        # The earlier mistakes that reach each quantity, and those that no slip explains.
        self.causes: dict[str, tuple[str, ...]] = {}
        self.unexplained: set[str] = set()
        # Each slip so far, with the answer that paid for it.
        self.charged: list[tuple[Finding, str]] = []
        self.search = Search(done, self.own, self.scale)

    def items(
        self, asked: Mapping[Entry, Fraction], skip_blanks: bool
    ) -> Iterator[tuple[Entry, Item]]:
        steps = steps_to(self.done, asked)
        # Sending the blame through updated weights reads a dW that may not be asked.
        gradients = [Entry(step.scope["dW"]) for step in steps if step.kind == "da"]
        steps = steps_to(self.done, [*asked, *gradients])
        with np.errstate(all="ignore"):
            judged = {step.name: (step, self._judge(step)) for step in steps}
        for entry, points in asked.items():
            yield entry, self._item(entry, points, *judged[entry.name], skip_blanks)

    def _judge(self, step: Step) -> Judged:
        name, true = step.name, self.done.values[step.name]
        truths = as_floats(true).ravel().tolist()
        typed = self.inside.get(name)
        numbers: Numbers = [None] * true.size
        if typed is not None:
            numbers = [None if x is None else float(x) for x in typed.flat]
        if numbers == truths and not self.written[name].transposed:
            # With every digit right, there is no rounding to allow for.
            exact = objects([Interval(x, x, self.scale) for x in truths], true.shape)
            self.honest[name] = self.own[name] = exact
            return Judged(["correct"] * true.size)

        honest = rounding.honestly(step, self.done, self.honest, self.scale)
        if typed is not None and step.kind != "dW" and _is_turned(numbers, honest, true.shape):
            self.written[name].turn()
            self.inside[name] = typed.T
            numbers = [None if x is None else float(x) for x in typed.T.flat]
        causes = self._causes_of(step)
        routes = rounding.worked(step, step.by_hand, self.own, self.scale) if causes else [honest]
        own = rounding.bounded(step, rounding.spanned(routes), self.own, self.scale)

        judged = Judged(["missing"] * true.size)
        if any(x is not None for x in numbers):
            if causes and not all(x.is_bounded for route in routes for x in route):
                routes.append(own)
            judged = self._verdicts(step, numbers, truths, honest, routes, causes)
            honest = self._carried_honestly(numbers, judged.verdicts, honest, truths)
            causes = self._passed_on(name, judged, causes)
            own = [self._carried(x, span) for x, span in zip(numbers, own, strict=True)]

        self.honest[name] = objects(honest, true.shape)
        self.own[name] = objects(own, true.shape) if causes else self.honest[name]
        self.causes[name] = causes
        self.search.passed(step, is_blank=all(x is None for x in numbers))
        return judged

    def _causes_of(self, step: Step) -> tuple[str, ...]:
        causes = (self.causes.get(name, ()) for route in step.by_hand for name in route.reads)
        return tuple(dict.fromkeys(cause for group in causes for cause in group))

    def _passed_on(self, name: str, judged: Judged, causes: tuple[str, ...]) -> tuple[str, ...]:
        if set(judged.verdicts) == {"correct"}:
            return ()
        if "wrong" in judged.verdicts or "imprecise" in judged.verdicts:
            return (*causes, name)
        return tuple(dict.fromkeys((*causes, *judged.caused_by)))

    def _verdicts(
        self,
        step: Step,
        numbers: Numbers,
        truths: list[float],
        honest: list[Interval],
        routes: list[list[Interval]],
        causes: tuple[str, ...],
    ) -> Judged:
        spans = (
            [outward(x.low, x.high, self.scale) for x in honest]
            if rounding.is_adam(step)
            else honest
        )
        verdicts: list[Verdict] = [
            "missing" if x is None else "correct" if rounding.lies_in(x, span) else "wrong"
            for x, span in zip(numbers, spans, strict=True)
        ]
        turned = self.written[step.name].transposed and parts(step.name).form == "matrix"
        if "wrong" not in verdicts:
            return self._turned(step, verdicts) if turned else Judged(verdicts)
        if remark := self._idle(step, numbers, truths):
            self.unexplained.add(step.name)
            # Old values are what any slip in a small update rounds to.
            finding = None
            if not causes and step.kind != "update":
                finding = self.search.at(step, Target(numbers, dict(enumerate(honest))))
            if finding:
                self.unexplained.discard(step.name)
            return Judged(verdicts, finding, remark=remark, earns_nothing=True)

        may_follow = bool(causes) and len(self.unexplained.intersection(causes)) <= MOST_UNEXPLAINED
        for place, x in enumerate(numbers):
            if x is not None and verdicts[place] == "wrong":
                if fits(x, spans[place]):
                    verdicts[place] = "correct"
                elif may_follow and any(fits(x, route[place]) for route in routes):
                    verdicts[place] = "follow_through"
        caused_by = causes if "follow_through" in verdicts else ()
        if turned:
            return self._turned(step, verdicts)
        if "wrong" not in verdicts:
            return Judged(verdicts, caused_by=caused_by)

        finding = None
        if may_follow or not causes:
            off = [place for place, verdict in enumerate(verdicts) if verdict == "wrong"]
            finding = self.search.explain(step, numbers, off, rounding.spanned(routes))
        if finding:
            return self._slipped(step, Judged(verdicts, finding, caused_by))
        unit = rounding.coarse_unit(numbers, self.scale)
        for place, x in enumerate(numbers):
            if x is not None and verdicts[place] == "wrong":
                exact = Interval(truths[place], truths[place], 0)
                sources = [exact, *(route[place] for route in routes if may_follow)]
                like_the_rest = unit and any(rounding.lies_in(x, s, unit / 2) for s in sources)
                if like_the_rest or is_imprecise(x, sources, self.scale):
                    verdicts[place] = "imprecise"
        if "wrong" in verdicts:
            self.unexplained.add(step.name)
        remark = "Too many earlier errors feed this step for follow-through credit."
        return Judged(verdicts, None, caused_by, remark if causes and not may_follow else "")

    def _idle(self, step: Step, numbers: Numbers, truths: list[float]) -> str:
        """An answer that takes no working must not pick up marks by luck."""
        unit = 1 / self.scale
        if all(abs(x or 0) < 1.01 * unit for x in numbers):
            return ALL_ZEROS
        if step.kind != "update":
            return ""
        before = as_floats(self.done.values[step.scope["theta"]]).flat
        if any(
            x is not None and abs(x - old) > 0.99 * unit
            for x, old in zip(numbers, before, strict=True)
        ):
            return ""
        # 2.000 is a true 2.0001 to four figures, where a bare 2 is only the old value.
        texts = inside(step.name, self.written[step.name].texts, self.done.spec).flat
        if all(not text or states(text, true) for text, true in zip(texts, truths, strict=True)):
            return ""
        return f"These are the old values, which earn nothing. Work to {self.decimals} places."

    def _turned(self, step: Step, verdicts: list[Verdict]) -> Judged:
        slip = "transposed_gradient" if step.name.startswith("d") else "transposed_weights"
        finding = None if "wrong" in verdicts else Finding([slip], step)
        rows, columns = self.written[step.name].numbers.shape
        remark = f"Its rows and columns are swapped; it should be {rows}×{columns}."
        if not finding:
            self.unexplained.add(step.name)
        return Judged(
            ["missing" if v == "missing" else "wrong" for v in verdicts], finding, (), remark, True
        )

    def _slipped(self, step: Step, judged: Judged) -> Judged:
        """Charge a slip once, wherever else its effects turn up."""
        finding = judged.finding
        assert finding
        paid = (name for earlier, name in self.charged if earlier.mistakes & finding.mistakes)
        if (cause := next(paid, step.name)) == step.name:
            self.charged.append((finding, cause))
        else:
            verdicts: list[Verdict] = [
                "follow_through" if v == "wrong" else v for v in judged.verdicts
            ]
            judged = Judged(verdicts, None, tuple(dict.fromkeys((*judged.caused_by, cause))))
        for name, intervals in finding.blank_values.items():
            self.own[name] = intervals
            self.causes[name] = (*self.causes[name], cause)
        return judged

    def _carried_honestly(
        self, numbers: Numbers, verdicts: list[Verdict], spans: list[Interval], truths: list[float]
    ) -> list[Interval]:
        carried = list(spans)
        for place, (x, span) in enumerate(zip(numbers, spans, strict=True)):
            if x is None or verdicts[place] != "correct" or span.low == span.high == x:
                continue
            if not rounding.lies_in(x, span):
                carried[place] = Interval(min(span.low, x), max(span.high, x), self.scale)
                continue
            unit = min(rounding.last_place(x, 1), 1 / self.scale) if x else 1 / self.scale
            # Someone who truncates on the sheet may still carry the true value.
            off = abs(truths[place] - x)
            carried[place] = rounding.narrowed(span, x, max(unit / 2, off if off < unit else 0))
        return carried

    def _carried(self, x: float | None, span: Interval) -> Interval:
        if x is None:
            return span
        if rounding.lies_in(x, span):
            return rounding.narrowed(span, x, 1 / self.scale)
        # A written 0 is a sleeping neuron, which a little slack would wake.
        reach = 1 / self.scale if x else 0
        if fits(x, span):
            reach = max(reach, rounding.last_place(x, rounding.ENOUGH_FIGURES) / 2)
        return Interval(x - reach, x + reach, self.scale)

    def _item(
        self, entry: Entry, points: Fraction, step: Step, judged: Judged, skip_blanks: bool
    ) -> Item:
        name, spec, at = entry.name, self.done.spec, (*entry.at, ...)
        true = self.done.values[name]
        expected = outside(name, true, spec)[at]
        item = Item(
            "missing", Fraction(0), points, None, expected, decimals=self.decimals, at=entry.at
        )
        finding = judged.finding
        slipped = (finding.step, finding.route) if finding and finding.route else None
        item.redo = Redo(self.done, step, self.inside, slipped)
        if (written := self.written.get(name)) is None:
            return item
        if fault := written.fault_at(entry.at):
            item.verdict, (item.given, item.remark) = "unreadable", fault
            return item

        item.given = written.numbers[at]
        if set(judged.verdicts) == {"correct"}:
            item.verdict, item.points = "correct", points
            return item
        grid = outside(name, np.array(judged.verdicts, object).reshape(true.shape), spec)[at]
        verdicts = [v for v in grid.flat if v != "missing" or not skip_blanks] or ["missing"]
        item.verdict = next(verdict for verdict in WORST_FIRST if verdict in verdicts)
        item.points = earned(verdicts, points, spec.marking.follow_through)
        off = (place for place in np.ndindex(grid.shape) if grid[place] in ("wrong", "imprecise"))
        item.wrong_entries = [entry.at + place for place in off]
        item.caused_by = judged.caused_by if "follow_through" in verdicts else ()
        if item.verdict == "wrong":
            item.slips, item.remark = finding.slips if finding else (), judged.remark
            item.points *= not judged.earns_nothing
        if written.transposed and parts(name).form == "matrix":
            item.given = item.given.T
        if set(verdicts) == {"missing"}:
            item.given = None
        return item


def _is_turned(numbers: Numbers, spans: list[Interval], shape: tuple[int, ...]) -> bool:
    """Whether a square answer is right only with its rows and columns swapped."""

    def all_fit(entries: Iterable[float | None]) -> bool:
        return all(x is not None and fits(x, span) for x, span in zip(entries, spans, strict=True))

    if shape != shape[::-1] or len(shape) != 2 or all_fit(numbers):
        return False
    return all_fit(np.array(numbers, object).reshape(shape).T.flat)


def is_imprecise(written: float, sources: list[Interval], scale: float) -> bool:
    """Right to two or more figures, but to too few places."""
    if not written or rounding.last_place(written, rounding.FEWEST_FIGURES) * scale < 2:
        return False
    return any(rounding.rounds_from(written, x, rounding.FEWEST_FIGURES) for x in sources)
