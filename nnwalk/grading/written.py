"""A sheet's answers, gathered into the shapes of the quantities that they answer."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from nnwalk.compute.numbers.primitives import Array
from nnwalk.errors import Unreadable
from nnwalk.grading.phrases import sides_listed
from nnwalk.spec.arithmetic import BLANKS, fraction_of
from nnwalk.spec.entries import Entry
from nnwalk.spec.numbers import as_shape, read_typed
from nnwalk.spec.sheet import Answer

Index = tuple[int, ...]


@dataclass(slots=True)
class Written:
    """One quantity as the student wrote it, in the shape that users see. None is a blank."""

    numbers: Array
    # Each number's digits as typed, or None.
    texts: Array
    # The right answer. Reading uses it only to tell whether 1,800 is 1800 or 1.8.
    true: Array
    # The rows or entries that could not be read, each with its text and the cause.
    faults: dict[Index, tuple[str, str]] = field(default_factory=dict)
    # Written with its rows and columns swapped. `numbers` holds it turned back.
    transposed: bool = False
    # Some of it was typed as arithmetic, such as 0.5^6.
    is_worked: bool = False

    @property
    def is_full(self) -> bool:
        return all(x is not None for x in self.numbers.flat)

    def add(self, entry: Entry, answer: Answer) -> None:
        numbers, texts = (array[(*entry.at, ...)].flat for array in (self.numbers, self.texts))
        try:
            typed = self._read(answer.text, self.true[(*entry.at, ...)])
            read = [(place, text, fraction_of(text)) for place, text in enumerate(typed) if text]
            if any(texts[place] and numbers[place] != number for place, _, number in read):
                raise Unreadable("it is answered twice, with different numbers. Keep one.")
        except Unreadable as fault:
            cause = f"Line {answer.line}: {fault}" if answer.line else _sentence(str(fault))
            self.faults[entry.at] = answer.text, cause
            return
        for place, text, number in read:
            texts[place], numbers[place] = text, number

    def _read(self, text: str, true: Array) -> list[str]:
        shape = true.shape

        def fit(entries: Array) -> Array:
            is_matrix = len(shape) == self.true.ndim == 2 and 1 not in shape
            if is_matrix and shape != entries.shape == shape[::-1]:
                self.transposed = True
                return entries.T
            return as_shape(shape)(entries)

        entries, is_worked = read_typed(sides_listed(text, shape), fit, true)
        self.is_worked |= is_worked
        return ["" if entry.lower() in BLANKS else entry for entry in entries.flat]

    def row(self, place: int) -> Written:
        return Written(*(array[place, ...] for array in (self.numbers, self.texts, self.true)))

    def turned(self) -> Written:
        """A square answer has the right shape either way round, so only its numbers show this."""
        return replace(self, numbers=self.numbers.T, texts=self.texts.T, transposed=True)

    def fault_at(self, at: Index) -> tuple[str, str] | None:
        """The fault of any line that answers this row or entry, or a part of it."""
        for place, fault in self.faults.items():
            if all(i == j for i, j in zip(place, at, strict=False)):
                return fault
        return None

    def forget_faults(self) -> None:
        """An entry that a faulty line also answers counts as blank in later working."""
        for at in self.faults:
            self.numbers[(*at, ...)] = self.texts[(*at, ...)] = None


def blank(true: Array) -> Written:
    """A new array of objects holds None throughout."""
    return Written(np.empty(true.shape, object), np.empty(true.shape, object), true)


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]
