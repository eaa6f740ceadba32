"""A folder of marks as a file for Canvas's gradebook import."""

from __future__ import annotations

import re
from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from nnwalk.classroom.cells import as_text, csv_text
from nnwalk.classroom.marking.overrides import EXCUSED
from nnwalk.classroom.platforms.scores import read_scores
from nnwalk.classroom.roster import clean
from nnwalk.classroom.students import Student
from nnwalk.errors import InputError, clipped
from nnwalk.grading.marks import score_text

HEADER = ("Student", "ID", "SIS User ID", "SIS Login ID", "Section")
POINTS_ROW = "Points Possible"
# Canvas takes such a column for one of its own totals, and passes over it.
_RESERVED = re.compile(r"(?:Current|Final|Override) (?:Score|Points|Grade)")
_HEADING = re.compile(r"(?P<title>.*) \((?P<number>\d+)\)")


class CanvasImport(NamedTuple):
    text: str
    left_out: dict[str, list[str]]
    has_canvas_ids: bool
    # The full mark in grades.csv and in Canvas, where they differ.
    rescaled: tuple[str, str] | None


def _identity(student: Student) -> list[str]:
    # Canvas trusts its ID column first, so an id that is not known to be Canvas's stays out of it.
    school_id = student.school_id or ("" if student.canvas_id else max(student.ids, key=len))
    cells = (student.name, student.canvas_id, school_id, student.login, student.section)
    return [as_text(cell) for cell in cells]


def is_canvas_import(data: bytes) -> bool:
    """Canvas's own export has more columns, and indents its row of points."""
    title = rb'(?:"(?:[^"\n]|"")*"|[^,\n]*)'
    return bool(
        re.match(rb"%b,%b\n%b," % (",".join(HEADER).encode(), title, POINTS_ROW.encode()), data)
    )


def _column_points(title: str, points: Mapping[str, Fraction]) -> Fraction | None:
    """Canvas finds its column by the number in brackets, or else by the exact title."""
    headings = list(filter(None, map(_HEADING.fullmatch, points)))
    own = _HEADING.fullmatch(title)
    found = [each[0] for each in headings if own and each["number"] == own["number"]]
    found = found or [each[0] for each in headings if each["title"] == title]
    if len(found) > 1 and not own:
        rivals = " or ".join(f"'{clipped(heading)}'" for heading in found[:4])
        raise InputError(f"Canvas has several columns '{title}'. Give --assignment {rivals}.")
    return points[found[-1]] if found else points.get(title)


def canvas_import(path: Path, title: str | None, absent_as_zero: bool) -> CanvasImport:
    scores = read_scores(path, absent_as_zero)
    title, ours = clean(title or scores.title), scores.full_mark
    if not title or _RESERVED.search(title):
        raise InputError(f"Canvas would ignore a column '{title}'. Name another with --assignment.")
    # Canvas puts scores into an existing column as they are. One worth 0 is for extra credit.
    theirs = _column_points(title, scores.platform_points) or ours
    rows = [
        [*_identity(student), EXCUSED if score is None else score_text(score * theirs / ours)]
        for student, score in scores.of_students
    ]
    points = [POINTS_ROW, *[""] * (len(HEADER) - 1), score_text(theirs)]
    text = csv_text([[*HEADER, as_text(title)], points, *rows])
    rescaled = None if ours == theirs else (score_text(ours), score_text(theirs))
    return CanvasImport(text, scores.left_out, all(row[1] for row in rows), rescaled)
