"""Marking an answer that is no step of a walk, such as a count or a choice."""

from __future__ import annotations

import re
from collections.abc import Sequence
from fractions import Fraction
from math import floor, log10
from typing import NamedTuple

import numpy as np

from nnwalk.compute.primitives import Array
from nnwalk.errors import clipped
from nnwalk.grading import rounding
from nnwalk.grading.intervals import Interval, outward
from nnwalk.grading.marker import is_imprecise
from nnwalk.grading.marks import WORST_FIRST, Item, Verdict, earned
from nnwalk.grading.search import is_shifted
from nnwalk.grading.written import blank
from nnwalk.spec.entries import Entry
from nnwalk.spec.numbers import Unreadable, as_vector, read_entries
from nnwalk.spec.sheet import Answer
from nnwalk.spec.tree import squeezed

# A shape is written 4×3, and a set "2 and 4".
_BETWEEN = re.compile(r"(?<=\d) ?[x×] ?(?=\d)(?!10[\^⁻⁰¹²³⁴-⁹])|(?<=\d),? and (?=\d)")


class Fact(NamedTuple):
    name: str
    # An array of numbers, or one word out of `choices`.
    value: Array | str
    choices: Sequence[str] = ()
    points: Fraction | int = 1
    # A set, such as the neurons that are asleep. Its size is part of the answer.
    unordered: bool = False
    decimals: int = 3


def decimals_of(fact: Fact) -> int:
    return 0 if isinstance(fact.value, str) else fact.decimals


def mark(fact: Fact, answers: list[tuple[Entry, Answer]]) -> Item:
    item = Item(
        "missing", Fraction(0), Fraction(fact.points), None, fact.value, decimals=fact.decimals
    )
    if not answers:
        return item
    if isinstance(fact.value, str):
        return _mark_word(fact, item, [answer.text for _, answer in answers])

    true = item.expected = np.asarray(fact.value)
    answers = [(entry, a._replace(text=_BETWEEN.sub(", ", a.text))) for entry, a in answers]
    written = blank(_size_of_set(answers[0][1].text, true) if fact.unordered else true.shape)
    for entry, answer in answers:
        written.add(Entry(entry.name) if fact.unordered else entry, answer)
    if fault := written.fault_at(()):
        item.verdict, (item.given, item.remark) = "unreadable", fault
        return item
    item.given = written.numbers.T if written.transposed else written.numbers
    if item.given.shape != true.shape and (written.transposed or item.given.size != true.size):
        item.verdict = "wrong"
        item.remark = "Rows and columns are swapped." * written.transposed
        return item

    numbers = [None if x is None else float(x) for x in written.numbers.flat]
    truths = [float(x) for x in true.flat]
    if fact.unordered:
        numbers.sort(key=lambda x: x or 0)
        truths.sort()
    verdicts = [_verdict(x, truth, fact.decimals) for x, truth in zip(numbers, truths, strict=True)]
    item.verdict = next(verdict for verdict in WORST_FIRST if verdict in verdicts)
    off = [place for place, verdict in enumerate(verdicts) if verdict in ("wrong", "imprecise")]
    if not fact.unordered:
        item.wrong_entries = [list(np.ndindex(true.shape))[place] for place in off]
    if any(numbers) or not off:
        item.points = earned(verdicts, item.max_points, Fraction(0))
    exact = [Interval(truths[place], truths[place], 0) for place in off]
    if item.verdict == "wrong" and is_shifted([numbers[p] or 0 for p in off], exact, 1e12):
        item.slips = ["decimal_point"]
    return item


def _size_of_set(text: str, true: Array) -> tuple[int, ...]:
    try:
        shape: tuple[int, ...] = read_entries(text, as_vector).shape
    except Unreadable:
        shape = true.shape
    return shape


def _verdict(written: float | None, true: float, decimals: int) -> Verdict:
    if written is None:
        return "missing"
    # However small the answer, its first two figures are needed.
    scale = 10.0 ** max(decimals, 1 - floor(log10(abs(true))) if true else 0)
    if rounding.fits(written, outward(true, true, scale)):
        return "correct"
    is_count = true.is_integer()
    return (
        "imprecise"
        if not is_count and is_imprecise(written, [Interval(true, true, 0)], scale)
        else "wrong"
    )


def _mark_word(fact: Fact, item: Item, texts: list[str]) -> Item:
    item.given = clipped(texts[0].strip("\"' "))
    words = {squeezed(text.strip("\"'. ")) for text in texts}
    if len(words) > 1 or not words <= set(map(squeezed, [*fact.choices, str(fact.value)])):
        item.verdict, item.remark = "unreadable", f"Write one of: {', '.join(fact.choices)}."
    elif words == {squeezed(str(fact.value))}:
        item.verdict, item.points = "correct", item.max_points
    else:
        item.verdict = "wrong"
    return item
