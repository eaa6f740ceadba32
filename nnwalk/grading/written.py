"""A sheet's answers, gathered into the shapes of the quantities that they answer."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from nnwalk.compute.primitives import Array
from nnwalk.spec.entries import Entry
from nnwalk.spec.numbers import BLANKS, Unreadable, as_shape, fraction_of, read_entries
from nnwalk.spec.sheet import Answer

Index = tuple[int, ...]


@dataclass(slots=True)
class Written:
    """One quantity as the student wrote it, in the shape that users see. None is a blank."""

    numbers: Array
    # The rows or entries that could not be read, each with its text and the cause.
    faults: dict[Index, tuple[str, str]] = field(default_factory=dict)
    # Written with its rows and columns swapped. `numbers` holds it turned back.
    transposed: bool = False

    def add(self, entry: Entry, answer: Answer) -> None:
        slot = self.numbers[(*entry.at, ...)]
        try:
            numbers = self._read(answer.text, slot.shape)
            for old, new in zip(slot.flat, numbers, strict=True):
                if old is not None and new is not None and old != new:
                    raise Unreadable("it is answered twice, with different numbers. Keep one.")
        except Unreadable as fault:
            line = f"Line {answer.line}: " if answer.line else ""
            self.faults[entry.at] = answer.text, f"{line}{fault}" if line else _sentence(str(fault))
            return
        slot.flat = [
            old if new is None else new for old, new in zip(slot.flat, numbers, strict=True)
        ]

    def _read(self, text: str, shape: Index) -> list[object]:
        def fit(entries: Array) -> Array:
            if len(shape) == 2 and 1 not in shape and shape != entries.shape == shape[::-1]:
                self.transposed = True
                return entries.T
            return as_shape(shape)(entries)

        entries = read_entries(text, fit)
        return [None if entry.lower() in BLANKS else fraction_of(entry) for entry in entries.flat]

    def fault_at(self, at: Index) -> tuple[str, str] | None:
        """The fault of any line that answers this row or entry, or a part of it."""
        for place, fault in self.faults.items():
            if all(i == j for i, j in zip(place, at, strict=False)):
                return fault
        return None

    def forget_faults(self) -> None:
        """An entry that a faulty line also answers counts as blank in later working."""
        for at in self.faults:
            self.numbers[(*at, ...)] = None


def blank(shape: Index) -> Written:
    return Written(np.full(shape, None))


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]
