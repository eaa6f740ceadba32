"""Reading the name of a quantity, or of one entry such as `dW1[1,2]`."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from nnwalk.compute.names import aliases, entry_name
from nnwalk.errors import clipped, suggestion
from nnwalk.spec.numbers import Unreadable, describe
from nnwalk.spec.tree import squeezed

_ENTRY = re.compile(r"([^\[\]]*)(?:\[([0-9 ,]{1,30}(?:\]\[[0-9 ]{1,9})?)\] *)?")
_OTHER_NAMES = {"loss": "L", "loss_new": "L_new", "x": "a0"}
# The page writes a softmax output as q.
_OTHER_NAMES |= {"q": "y_hat", "dq": "dy_hat", "q_new": "y_hat_new"}
_AS_PRINTED = str.maketrans(
    {"∂": "d", "ŷ": "yhat", "′": "new", "'": "new"} | dict.fromkeys("⁽⁾()^{}")
)
_AS_PRINTED |= str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")


class Entry(NamedTuple):
    name: str
    # From 0, in the layout that users see. Empty for the whole quantity; short for a row.
    at: tuple[int, ...] = ()

    def __str__(self) -> str:
        return entry_name(self.name, self.at)


class Names:
    """The names that may be typed, in any letter case, and as the page prints them."""

    def __init__(self, names: Collection[str], depth: int = 0) -> None:
        self.names = names
        other = aliases(depth) | _OTHER_NAMES
        self._spellings = {squeezed(typed): name for typed, name in other.items() if name in names}
        self._spellings |= {squeezed(name): name for name in names}

    def find(self, typed: str) -> str | None:
        word = squeezed(typed)
        return self._spellings.get(word) or self._spellings.get(
            word.translate(_AS_PRINTED).removeprefix("dl/")
        )

    def name(self, typed: str) -> str:
        if (name := self.find(typed)) is None:
            mend = suggestion(typed, self.names)
            raise Unreadable(f"there is no '{clipped(typed)}' here. {mend}")
        return name

    def entry(self, typed: str, shapes: Mapping[str, tuple[int, ...]]) -> Entry:
        if not (match := _ENTRY.fullmatch(typed)):
            raise Unreadable(
                f"cannot read '{clipped(typed)}'. Write a name such as dW1 or dW1[1,2]."
            )
        name = self.name(match[1])
        index = tuple(int(number) - 1 for number in re.findall(r"\d+", match[2] or ""))
        return Entry(name, _within(name, index, shapes[name]))


def _within(name: str, index: tuple[int, ...], shape: tuple[int, ...]) -> tuple[int, ...]:
    if len(index) == 1 and len(shape) == 2 and 1 in shape:
        index = (0, *index) if shape[0] == 1 else (*index, 0)
    if len(index) > len(shape) or any(not 0 <= i < n for i, n in zip(index, shape, strict=False)):
        last = entry_name(name, tuple(n - 1 for n in shape))
        raise Unreadable(
            f"{name} has no such entry: it is {describe(shape)}, counted from 1 up to {last}."
        )
    return index


def split_assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise Unreadable(f"'{clipped(text)}' has no value. Write it as 'W1[1,1]=2' or 'z1=[7, 4]'.")
    return name.strip(), value
