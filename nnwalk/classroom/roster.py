"""A class list, typed by hand or exported from Canvas, Moodle or Gradescope."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from nnwalk.classroom.students import Student, composed
from nnwalk.errors import clipped, suggestion
from nnwalk.render.plain import printable
from nnwalk.spec.table import Table, load_table

MOST_STUDENTS = 50_000
LONGEST_CELL = 200

_SCHOOL_IDS = (
    *("SIS User ID", "student id", "SID", "ID number"),
    *("student number", "student no", "user id"),
)
_LOGINS = ("SIS Login ID", "username", "login", "login id", "NetID")
_EMAILS = ("email", "email address", "mail")
_NAMES = ("name", "full name", "student name", "student")
_FIRST_NAMES = ("first name", "given name", "forename")
_LAST_NAMES = ("last name", "surname", "family name")
_PARTICIPANT = "Identifier"
# Rows of a Canvas export that are nobody.
_POINTS_ROW, _TEST_STUDENT = "points possible", ("Student, Test", "Test Student")
_SHORTENED = re.compile(r"\d[.,]\d+E\+\d+")


class Roster(NamedTuple):
    id_column: str
    students: list[Student]


def clean(cell: str) -> str:
    return composed(" ".join(printable(cell).split()))


def _filled(table: Table, *names: str) -> list[int]:
    places = (table.column(name) for name in names)
    return [p for p in places if p is not None and any(row[p] for row in table.rows)]


def _id_place(table: Table, named: str | None, earlier: str) -> int:
    if named:
        if (place := table.column(named)) is None:
            raise table.fault(
                f"there is no column '{clipped(named)}'. {suggestion(named, table.header)}"
            )
        return place
    if found := _filled(table, *filter(None, [earlier, "id"])):
        return found[0]
    if len(found := _filled(table, *_SCHOOL_IDS)) > 1:
        rivals = " or ".join(f"'{table.header[place]}'" for place in found)
        raise table.fault(f"the id could be {rivals}. Choose one with --id-column.")
    if found := found or _filled(table, *_LOGINS, *_EMAILS, _PARTICIPANT):
        return found[0]
    raise table.fault(
        f"no column is clearly the id. The columns are: {clipped(', '.join(table.header), 300)}. "
        "Head one of them `id`, or name it with --id-column."
    )


def read_roster(path: str | Path, id_column: str | None = None, earlier: str = "") -> Roster:
    """`earlier` is the id column of the last run, which is used again if it is there."""
    ids = [id_column] if id_column else [earlier or "id", "id", *_SCHOOL_IDS, *_LOGINS, *_EMAILS]
    table = load_table(path, "usage", [*ids, *_NAMES, *_FIRST_NAMES, *_LAST_NAMES])
    nobody = table.fault("there are no students. Write a header such as id,name, then a row each.")
    if not table.rows:
        raise nobody
    if len(table.rows) > MOST_STUDENTS:
        raise table.fault(f"it is over the limit of {MOST_STUDENTS:,} students.")
    id_place = _id_place(table, id_column, earlier)
    is_canvas = all(table.column(name) is not None for name in ("Student", "ID", "Section"))
    places = {
        "id": [id_place],
        "name": [place for place in _filled(table, *_NAMES) if place != id_place][:1],
        "email": _filled(table, *_EMAILS)[:1],
        "school_id": _filled(table, *_SCHOOL_IDS)[:1],
        "login": _filled(table, *_LOGINS)[:1],
        "canvas_id": _filled(table, "ID") * is_canvas,
        "section": _filled(table, "Section"),
        "moodle_participant": _filled(table, _PARTICIPANT),
    }
    first, last = _filled(table, *_FIRST_NAMES)[:1], _filled(table, *_LAST_NAMES)[:1]
    if (first and last) or not places["name"]:
        places["name"] = first + last
    elif last:
        places["name"] += last

    students: dict[str, tuple[int, Student]] = {}
    for line, row in zip(table.lines, table.rows, strict=True):
        cells = {key: clean(" ".join(row[p] for p in found)) for key, found in places.items()}
        if not any(cells.values()) or cells["name"].lower() == _POINTS_ROW or row == table.header:
            continue
        if is_canvas and cells["name"] in _TEST_STUDENT and not cells["school_id"]:
            continue
        cells["moodle_participant"] = re.sub(r"\D", "", cells["moodle_participant"])
        student = Student(**cells)
        if problem := _fault_in(student, table.header[id_place]):
            raise table.fault(problem, line)
        # Someone in two sections is listed twice.
        first_line, known = students.setdefault(student.id, (line, student))
        if known._replace(section="") != student._replace(section=""):
            raise table.fault(
                f"the id '{clipped(student.id)}' is also on line {first_line}. "
                "Give each student their own, or choose another column with --id-column.",
                line,
            )
    if not students:
        raise nobody
    return Roster(table.header[id_place], [student for _, student in students.values()])


def _fault_in(student: Student, column: str) -> str:
    if not student.id:
        who = clipped(next(filter(None, student)))
        return (
            f"'{who}' has nothing under '{clipped(column)}'. "
            "Fill it in, remove the row, or choose another column with --id-column."
        )
    if _SHORTENED.fullmatch(student.id):
        return f"a spreadsheet has cut the id to {student.id}. Format the column as text."
    if max(len(student.id), len(student.name)) > LONGEST_CELL:
        return f"an id or a name is over the limit of {LONGEST_CELL} characters."
    return ""
