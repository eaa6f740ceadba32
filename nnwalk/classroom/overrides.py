"""The instructor's last word on a student: a score, or which file is theirs."""

from __future__ import annotations

from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from nnwalk.classroom.cells import as_text, score_text
from nnwalk.classroom.folder import Assignment
from nnwalk.classroom.roster import clean
from nnwalk.errors import clipped, suggestion
from nnwalk.spec.numbers import Unreadable, read_number
from nnwalk.spec.table import Table, load_table

COLUMNS = ("id", "score", "file", "note")


class Override(NamedTuple):
    # Of full marks, so that it keeps its meaning under another --total.
    share: Fraction | None = None
    file: str = ""
    note: str = ""

    def said(self, out_of: Fraction) -> str:
        score = "" if self.share is None else score_text(self.share * out_of)
        return ", ".join(filter(None, [score, self.file, self.note]))


def read_score(table: Table, text: str, line: int) -> Fraction:
    if "/" in text:
        problem = f"the score '{clipped(text)}' could be a fraction or a mark out of something"
        raise table.fault(f"{problem}. Write one number, such as 7.5.", line)
    try:
        score = read_number(text)
    except Unreadable:
        problem = f"the score '{clipped(text)}' is no plain number. Write one such as 7.5."
        raise table.fault(problem, line) from None
    if score < 0:
        raise table.fault(f"the score {text} is below 0.", line)
    return score


def read_overrides(path: Path, assignment: Assignment, out_of: Fraction) -> dict[str, Override]:
    """Scores are as grades.csv will show them, which is out of `out_of`."""
    table = load_table(path, "usage", COLUMNS)
    places = [table.column(name) for name in COLUMNS]
    if places[0] is None or places[1] is places[2] is None:
        raise table.fault("it needs a header with `id`, and with `score`, `file` or both.")
    ids = {
        spelling(each.id): each.id for spelling in (as_text, str) for each in assignment.students
    }
    overrides: dict[str, Override] = {}
    for line, row in zip(table.lines, table.rows, strict=True):
        typed, score, file, note = ("" if place is None else row[place] for place in places)
        if (id := ids.get(clean(typed))) is None:
            problem = f"{assignment.path} has no student '{clipped(typed)}'."
            raise table.fault(f"{problem} {suggestion(typed, ids.values())}", line)
        if id in overrides:
            raise table.fault(f"'{clipped(id)}' is here twice. Keep one row.", line)
        share = read_score(table, score, line) / out_of if score else None
        if share and share > 1:
            problem = f"the score {score} is over the full mark of {score_text(out_of)}."
            raise table.fault(f"{problem} Lower it, or change --total.", line)
        overrides[id] = Override(share, file, clean(note))
    return {id: override for id, override in overrides.items() if override != Override()}
