"""A task: all that one answer sheet is asked, made of walks and of single facts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nnwalk.compute.long_walk import long_walk
from nnwalk.compute.network import Spec
from nnwalk.compute.numbers.primitives import Array
from nnwalk.errors import InputError, Unreadable
from nnwalk.grading import facts
from nnwalk.grading.conventions import marked_by_convention
from nnwalk.grading.facts import Fact
from nnwalk.grading.marker import Marker
from nnwalk.grading.marks import Item, Marks
from nnwalk.grading.precision import (
    MOST_DECIMALS,
    Precision,
    asked_entries,
    decimals_for,
    in_order,
    is_undefined,
)
from nnwalk.grading.written import Written, blank
from nnwalk.spec.access import check_divisors
from nnwalk.spec.entries import Entry, Names
from nnwalk.spec.sheet import Answer, Sheet
from nnwalk.spec.wording import UNIT, Wording

__all__ = ["Fact", "Task", "Walked"]

# In the forward passes of all the updates. Nobody works more by hand.
MOST_PRODUCTS = 20_000
MOST_WARNINGS = 10
PICTURES_WARNING = "any answers in pictures or handwriting are not read."


class Walked(NamedTuple):
    """Asks a spec's `ask`, or its whole walk. `suffix` follows each name on the sheet."""

    spec: Spec
    suffix: str = ""


class Question:
    """A Walked part, worked out."""

    def __init__(self, part: Walked) -> None:
        spec, self.suffix = part
        where = spec.origin.path or "spec"
        if spec.cost * spec.marking.steps > MOST_PRODUCTS:
            measure = "the count of its products" if spec.equations else "parameters × samples"
            updates = " × steps" if spec.marking.steps > 1 else ""
            limit = f"{measure}{updates} is over the limit of {MOST_PRODUCTS:,}"
            raise InputError(f"{where}: it is too large to mark: {limit}.", "spec")
        self.walk = walk = long_walk(spec)
        check_divisors(walk)
        self.asked = asked_entries(walk)
        if not self.asked:
            raise InputError(f"{where}: there is nothing to work out. Add an `input`.", "spec")
        steps = [step for step in walk.steps if not is_undefined(step, walk)]
        if any(step.name in walk.overflowed for step in steps if step.phase != "again"):
            raise InputError(f"{where}: its numbers overflow. Use smaller ones.", "spec")
        # As users see them. The tutor also marks the unnamed pieces of a line.
        self._truths = {s.name: s.quantity.outside(walk.values[s.name]) for s in walk.steps}
        # All that a sheet may answer.
        self.shapes = {s.name: self._truths[s.name].shape for s in steps if s.quantity.is_public}
        for name in (entry.name for entry in self.asked if entry.name not in self.shapes):
            problem = f"{name} is undefined at these numbers. Take it out of `ask`."
            raise InputError(f"{where}: {problem}", "spec")

    @property
    def is_open(self) -> bool:
        """With no `ask`, someone who checks their own work may answer any quantity of the walk."""
        return self.walk.spec.marking.ask is None

    @property
    def other_shapes(self) -> dict[str, tuple[int, ...]]:
        """The typed names that cannot be answered, so that `X` is never taken for a result `x`."""
        named = self.walk.spec.quantities.values() if self.walk.spec.equations else ()
        return {each.name: each.shape for each in named if each.is_public}

    @cached_property
    def decimals(self) -> int:
        return decimals_for(self.walk, self.asked)

    @cached_property
    def too_coarse(self) -> list[str]:
        """The answers for which these places cannot tell right from clearly wrong."""
        is_stated = self.walk.spec.marking.min_decimals is not None
        names = Precision(self.walk, self.asked).too_coarse(self.decimals, with_kinks=is_stated)
        return [name + self.suffix for name in names]

    def true(self, entry: Entry) -> Array:
        return self._truths[entry.name][(*entry.at, ...)]

    def label(self, entry: Entry) -> str:
        return str(Entry(entry.name + self.suffix, entry.at))

    def items(
        self, answers: list[tuple[Entry, Answer]], only_given: bool
    ) -> Iterator[tuple[str, Item]]:
        asked = self._answered(answers) if only_given and self.is_open else self.asked
        written: dict[str, Written] = {}
        for entry, answer in answers:
            if entry.name not in written:
                written[entry.name] = blank(self._truths[entry.name])
            written[entry.name].add(entry, answer)
        for name, each in written.items():
            each.forget_faults()
            # Marks must not follow through from numbers that cost nothing to invent.
            if Entry(name) not in asked:
                kept = blank(each.true).numbers
                for at in (entry.at for entry in asked if entry.name == name):
                    kept[(*at, ...)] = each.numbers[(*at, ...)]
                each.numbers = kept
        decimals = self._decimals_when_only_given(asked, written) if only_given else self.decimals

        def mark(sheet: Mapping[str, Written]) -> dict[Entry, Item]:
            return Marker(self.walk, asked, decimals, sheet, only_given).items()

        items = marked_by_convention(self.walk, written, mark) if only_given else mark(written)
        for entry, item in items.items():
            item.caused_by = [name + self.suffix for name in item.caused_by]
            item.is_worked = entry.name in written and written[entry.name].is_worked
            item.cut_by = [name + self.suffix for name in item.cut_by]
            if item.given is not None or not only_given:
                yield self.label(entry), item

    def _decimals_when_only_given(
        self, asked: Iterable[Entry], written: Mapping[str, Written]
    ) -> int:
        """Just what is answered is asked, and that may need fewer places, or more.

        A quantity needs the same whether it is on one line or on many, and so do its channels.
        """
        whole = {name for name, each in written.items() if each.is_full or each.true.ndim > 2}
        entries = (
            Entry(entry.name) if self.is_open and entry.name in whole else entry
            for entry in asked
            if entry.name in written
        )
        return decimals_for(self.walk, dict.fromkeys(entries))

    def _answered(self, answers: list[tuple[Entry, Answer]]) -> dict[Entry, Fraction]:
        entries = frozenset(entry for entry, _ in answers)
        kept = [
            Entry(name, at)
            for name, at in in_order(self.walk, entries)
            if not any(Entry(name, at[:length]) in entries for length in range(len(at)))
        ]
        return {entry: self.asked.get(entry, Fraction(1)) for entry in kept}


class Task:
    def __init__(
        self,
        parts: Sequence[Walked | Fact],
        feedback: str = "full",
        title: str = "",
        wording: Wording = UNIT,
    ) -> None:
        self.parts = [part if isinstance(part, Fact) else Question(part) for part in parts]
        self.questions = [part for part in self.parts if isinstance(part, Question)]
        self.feedback = feedback
        self.title = title
        self.wording = wording

    @staticmethod
    def of(spec: Spec) -> Task:
        return Task([Walked(spec)], spec.marking.feedback, spec.title, Wording.of(spec))

    @property
    def names(self) -> list[str]:
        return list(self.key())

    @property
    def decimals(self) -> int:
        return max(
            p.decimals if isinstance(p, Question) else facts.decimals_of(p) for p in self.parts
        )

    def key(self) -> dict[str, Array | str]:
        """Each asked name's true value, in the shape that users see."""
        key: dict[str, Array | str] = {}
        for part in self.parts:
            if isinstance(part, Fact):
                key[part.name] = part.value
            else:
                key |= {part.label(entry): part.true(entry) for entry in part.asked}
        return key

    @property
    def points(self) -> dict[str, Fraction]:
        """What each asked name is worth."""
        points = {}
        for part in self.parts:
            if isinstance(part, Fact):
                points[part.name] = Fraction(part.points)
            else:
                points |= {part.label(entry): worth for entry, worth in part.asked.items()}
        return points

    def sheet_text(self, filled: bool = False) -> str:
        from nnwalk.grading.sheets import sheet_text

        return sheet_text(self, filled)

    def mark(self, sheet: Sheet, only_given: bool = False) -> Marks:
        # Whoever states the places is warned on setting the sheet, and not at every marking.
        warnings = [
            coarseness_warning(part.decimals, part.too_coarse)
            for part in self.questions
            if not only_given
            and part.walk.spec.marking.min_decimals is None
            and part.decimals == MOST_DECIMALS
            and part.too_coarse
        ]
        answers = self._sorted(sheet, warnings, only_given)
        items: dict[str, Item] = {}
        for part, own in zip(self.parts, answers, strict=True):
            start = max((item.position + 1 for item in items.values()), default=0)
            marked: dict[str, Item] = {}
            if isinstance(part, Question):
                marked = dict(part.items(own, only_given))
            elif own or not only_given:
                marked = {part.name: facts.mark(part, own, items)}
            for item in marked.values():
                item.position += start
            items |= marked
        if not any(item.given is not None for item in items.values()):
            warnings.append(f"{sheet.origin}: the sheet has no answers.")
        if sheet.has_pictures and any(item.verdict == "missing" for item in items.values()):
            warnings.append(f"{sheet.origin}: {PICTURES_WARNING}")
        return Marks(items, self.feedback, warnings, self.title, self.wording)

    def _sorted(
        self, sheet: Sheet, warnings: list[str], only_given: bool
    ) -> list[list[tuple[Entry, Answer]]]:
        """Each part's answers. Whatever else the sheet holds gets a warning."""
        homes: dict[str, tuple[int, str]] = {}
        shapes: dict[str, tuple[int, ...]] = {}
        for place, part in enumerate(self.parts):
            own: Mapping[str, tuple[int, ...]]
            if isinstance(part, Fact):
                own, suffix = {part.name: np.shape(part.value)}, ""
            else:
                own, suffix = part.other_shapes | part.shapes, part.suffix
            for name, shape in own.items():
                # Two walks may share a name. It belongs to the part that asks it.
                if name + suffix not in homes or _asks(part, name):
                    homes[name + suffix], shapes[name + suffix] = (place, name), shape
        specs = [question.walk.spec for question in self.questions]
        names = Names.of(specs[0], homes, specs[0].marking.steps) if specs else Names(homes)

        found: list[list[tuple[Entry, Answer]]] = [[] for _ in self.parts]
        problems = [(line, f"'{text}' is not `name: value`.") for line, text in sheet.strays]
        # A quantity may be on several lines, under an alias or entry by entry. One warning will do.
        unasked: dict[str, int] = {}
        for answer in sheet.answers:
            if answer.is_signature and not names.find(answer.name):
                continue
            try:
                if len(problems) > MOST_WARNINGS and not names.find(answer.name.partition("[")[0]):
                    continue
                label, at = (
                    Entry(answer.name) if answer.name in homes else names.entry(answer.name, shapes)
                )
            except Unreadable as fault:
                if not answer.is_blank:
                    problems.append((answer.line, str(fault)))
                continue
            place, name = homes[label]
            part = self.parts[place]
            if answer.is_blank and not (
                isinstance(part, Fact) and answer.text.lower() in part.choices
            ):
                continue
            if _asks(part, name) or (only_given and _may_add(part, name)):
                found[place].append((Entry(name, at), answer))
            else:
                unasked.setdefault(label, answer.line)
        for label, line in unasked.items():
            problems.append((line, f"{label} is not asked, so it is not marked."))
        for line, problem in sorted(problems)[:MOST_WARNINGS]:
            warnings.append(f"{sheet.origin}{f', line {line}' if line else ''}: {problem}")
        return found


def coarseness_warning(decimals: int, names: Sequence[str]) -> str:
    places = f"{decimals} place{'' if decimals == 1 else 's'}"
    advice = "Set `min_decimals` higher." if decimals < MOST_DECIMALS else "Use larger numbers."
    return f"At {places}, a wrong answer could pass for {', '.join(names)}. {advice}"


def _asks(part: Question | Fact, name: str) -> bool:
    if isinstance(part, Fact):
        return True
    return Entry(name) in part.asked or any(entry.name == name for entry in part.asked)


def _may_add(part: Question | Fact, name: str) -> bool:
    return isinstance(part, Question) and part.is_open and name in part.shapes
