"""A folder of marks as a file for Canvas's gradebook import."""

from __future__ import annotations

import re
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from nnwalk.classroom.cells import as_text, csv_text
from nnwalk.classroom.gradebook import GRADE_COLUMNS, GRADES, stored_gradebook
from nnwalk.classroom.overrides import EXCUSED, read_score
from nnwalk.classroom.roster import clean
from nnwalk.classroom.students import Student
from nnwalk.errors import InputError, clipped
from nnwalk.grading.marks import score_text
from nnwalk.spec.table import load_table

HEADER = ("Student", "ID", "SIS User ID", "SIS Login ID", "Section")
POINTS_ROW = "Points Possible"
# Canvas takes such a column for one of its own totals, and passes over it.
_RESERVED = re.compile(r"(?:Current|Final|Override) (?:Score|Points|Grade)")


class CanvasImport(NamedTuple):
    text: str
    # Those with no score, by status. A blank cell could wipe a grade, so they get no row.
    left_out: dict[str, list[str]]
    has_canvas_ids: bool


def _identity(student: Student) -> list[str]:
    # Canvas trusts its ID column first, so an id that is not known to be Canvas's stays out of it.
    school_id = student.school_id or ("" if student.canvas_id else student.id)
    cells = (student.name, student.canvas_id, school_id, student.login, student.section)
    return [as_text(cell) for cell in cells]


def is_canvas_import(data: bytes) -> bool:
    """Canvas's own export has more columns, and indents its row of points."""
    title = rb'(?:"(?:[^"\n]|"")*"|[^,\n]*)'
    return bool(
        re.match(rb"%b,%b\n%b," % (",".join(HEADER).encode(), title, POINTS_ROW.encode()), data)
    )


def canvas_import(path: Path, title: str | None, absent_as_zero: bool) -> CanvasImport:
    """The scores are read from grades.csv, as it stands."""
    folder = path.parent if path.name == GRADES else path
    book = stored_gradebook(folder)
    title = clean(title or book.title)
    if not title or _RESERVED.search(title):
        raise InputError(f"Canvas would ignore a column '{title}'. Name another with --assignment.")
    table = load_table(folder / GRADES, "usage", GRADE_COLUMNS)
    places = [place for place in map(table.column, GRADE_COLUMNS) if place is not None]
    if len(places) < len(GRADE_COLUMNS):
        raise table.fault(f"it needs the columns {', '.join(GRADE_COLUMNS)}. Run `grade` again.")

    students = {spelling(each.id): each for spelling in (str, as_text) for each in book.students}
    rows = []
    left_out: dict[str, list[str]] = {}
    full_marks: set[Fraction] = set()
    for line, row in zip(table.lines, table.rows, strict=True):
        id, _, score, max_score, status = (row[place] for place in places)
        if (student := students.get(id)) is None:
            problem = f"'{clipped(id)}' is no student's id. Mend it, or run `grade` again."
            raise table.fault(problem, line)
        full_marks.add(read_score(table, max_score, line))
        if score.upper() == EXCUSED:
            rows.append([*_identity(student), EXCUSED])
        elif score or (absent_as_zero and status == "absent"):
            rows.append([*_identity(student), score_text(read_score(table, score or "0", line))])
        else:
            left_out.setdefault(status, []).append(student.id)
    if len(full_marks) != 1:
        raise table.fault("Canvas needs one max_score for everyone. Run `grade` with --total.")
    points = [POINTS_ROW, *[""] * (len(HEADER) - 1), score_text(full_marks.pop())]
    text = csv_text([[*HEADER, as_text(title)], points, *rows])
    return CanvasImport(text, left_out, all(row[1] for row in rows))
