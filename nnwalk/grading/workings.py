"""The ways, other than the right one, by which a student may reach a fact."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple


class Follows(NamedTuple):
    """How a fact is worked from earlier answers.

    `formula` gets the student's own numbers for each name that it reads. It gives None where
    nothing follows from them.
    """

    reads: Sequence[str]
    formula: Callable[..., Any]


class Mistake(NamedTuple):
    """A known wrong working, and the answer that it gives."""

    value: Any
    # It says what was done, and holds no true value.
    remark: str
    # One of SLIPS, if any describes it.
    slip: str = ""
    # A wrong premise that runs through several answers is charged at the first of them only.
    once: bool = False
