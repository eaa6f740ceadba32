"""Writing scores and CSV."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Sequence
from fractions import Fraction

from nnwalk.render.plain import printable

SCORE_PLACES = 4


def score_text(score: Fraction | None, places: int = SCORE_PLACES) -> str:
    """Scores stay fractions until here, where they are rounded once, ties upward."""
    if score is None:
        return ""
    if score.denominator == 1:
        return str(score.numerator)
    units = (2 * score.numerator * 10**places + score.denominator) // (2 * score.denominator)
    whole, part = divmod(units, 10**places)
    return f"{whole}.{part:0{places}}".rstrip("0").rstrip(".")


def as_text(text: str) -> str:
    """A user's text, which a spreadsheet must not take for a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip("' ").startswith(("=", "+", "-", "@")) else text


def csv_text(rows: Iterable[Sequence[str]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(rows)
    return buffer.getvalue()
