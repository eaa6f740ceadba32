"""A class list, typed by hand or exported from Canvas, Moodle or Gradescope."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from nnwalk.classroom.moodle_worksheet import (
    MAXIMUM,
    PARTICIPANT,
    grade_column,
    in_english,
    points_in,
)
from nnwalk.classroom.students import Student, composed, folded, without_zeros
from nnwalk.errors import clipped, suggestion
from nnwalk.render.plain import printable
from nnwalk.spec.table import Spreadsheet, load_table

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
# Rows of a Canvas export that are nobody.
_POINTS_ROW, _TEST_STUDENT = "points possible", ("Student, Test", "Test Student")
# What a spreadsheet makes of a long number, such as 1.23E+11.
_SHORTENED = re.compile(r"\d[.,]\d+E\+\d+")


class Roster(NamedTuple):
    id_column: str
    students: list[Student]
    # The points of each assignment in a Canvas export, or Moodle's maximum, by its heading.
    canvas_points: dict[str, Fraction]
    warnings: list[str]


def clean(cell: str) -> str:
    return composed(" ".join(printable(cell).split()))


def _filled(table: Spreadsheet, *names: str) -> list[int]:
    """The places of the columns with these names, where they are not empty."""
    places = (table.column(name) for name in names)
    return [p for p in places if p is not None and any(row[p] for row in table.rows)]


def _id_place(table: Spreadsheet, english: Spreadsheet, named: str | None, earlier: str) -> int:
    """`english` is the table itself, or a Moodle worksheet with its headings translated."""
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
    found = found or _filled(table, *_LOGINS, *_EMAILS)
    if found := found or _filled(english, *_SCHOOL_IDS, *_LOGINS, *_EMAILS, PARTICIPANT):
        return found[0]
    raise table.fault(
        f"no column is clearly the id. The columns are: {clipped(', '.join(table.header), 300)}. "
        "Head one of them `id`, or name it with --id-column."
    )


def _is_canvas(table: Spreadsheet) -> bool:
    def has(*names: str) -> bool:
        return all(table.column(name) is not None for name in names)

    return has("ID", "Section") and (has("Student") or has("LastName", "FirstName"))


def _is_points_row(row: list[str]) -> bool:
    return any(cell.lower() == _POINTS_ROW for cell in row[:2])


def _platform_points(table: Spreadsheet) -> Iterator[tuple[str, Fraction]]:
    if grades := grade_column(table):
        yield MAXIMUM, grades.maximum
    for row in filter(_is_points_row, table.rows):
        for heading, cell in zip(table.header, row, strict=True):
            if (points := points_in(clean(cell))) is not None:
                yield clean(heading), points


def _places(table: Spreadsheet, english: Spreadsheet, id_place: int) -> dict[str, list[int]]:
    """The columns that hold each field of a student."""

    def first(*names: str) -> list[int]:
        return (_filled(table, *names) or _filled(english, *names))[:1]

    name = [place for place in _filled(english, *_NAMES) if place != id_place][:1]
    forename, surname = first(*_FIRST_NAMES), first(*_LAST_NAMES)
    return {
        "id": [id_place],
        "name": name + surname if name and not (forename and surname) else forename + surname,
        "email": first(*_EMAILS),
        "school_id": first(*_SCHOOL_IDS),
        "login": first(*_LOGINS),
        "canvas_id": first("ID") if _is_canvas(table) else [],
        "section": first("Section"),
        "moodle_participant": first(PARTICIPANT),
    }


def _settled_id(student: Student, stand_ins: Container[str]) -> str:
    """Someone with no id goes by their email or username, and keeps it when they get one."""
    others = [id for id in (student.email, student.login) if id]
    ids = [student.id, *others] if student.id else others
    return next((id for id in ids if id in stand_ins), ids[0] if ids else "")


def _may_be_one_person(one: Student, other: Student) -> bool:
    """The surest detail that both have decides it."""
    details = (one.email, other.email), (one.login, other.login), (one.name, other.name)
    return next((folded(a) == folded(b) for a, b in details if a and b), True)


def _respelt(student: Student, gone: Mapping[str, Sequence[Student]]) -> Student:
    """Someone whose id has only lost or regained its zeros keeps the id that they had."""
    alike = gone.get(without_zeros(student.id), ())
    found = [each for each in alike if _may_be_one_person(each, student)]
    return student._replace(id=found[0].id, respelt_id=student.id) if len(found) == 1 else student


def _is_nobody(cells: Mapping[str, str], is_canvas: bool) -> bool:
    is_test_student = is_canvas and cells["name"] in _TEST_STUDENT and not cells["school_id"]
    return is_test_student or not any(cells.values())


def read_roster(
    source: str | Path | Spreadsheet,
    id_column: str | None = None,
    earlier: str = "",
    known: Sequence[Student] = (),
    encoding: str | None = None,
) -> Roster:
    """`earlier` is the last run's id column, used again if it is there, and `known` its class."""
    ids = [id_column] if id_column else [earlier or "id", "id", *_SCHOOL_IDS, *_LOGINS, *_EMAILS]
    wanted = [*ids, *_NAMES, *_FIRST_NAMES, *_LAST_NAMES]
    table = (
        source if isinstance(source, Spreadsheet) else load_table(source, "usage", wanted, encoding)
    )
    nobody = table.fault("there are no students. Write a header such as id,name, then a row each.")
    if not table.rows:
        raise nobody
    if len(table.rows) > MOST_STUDENTS:
        raise table.fault(f"it is over the limit of {MOST_STUDENTS:,} students.")
    is_english = _filled(table, *_NAMES, *_FIRST_NAMES, *_LAST_NAMES, PARTICIPANT)
    english = table if is_english else in_english(table)
    id_place = _id_place(table, english, id_column, earlier)
    places, is_canvas = _places(table, english, id_place), _is_canvas(table)
    # An id that is gone from the roster may have been a stand-in for one that is now there.
    listed = {clean(row[id_place]) for row in table.rows}
    known_ids = {student.id for student in known}
    stand_ins = known_ids - listed
    gone = defaultdict(list)
    for student in (each for each in known if each.id in stand_ins):
        gone[without_zeros(student.id)].append(student)

    students: dict[str, tuple[int, Student]] = {}
    for line, row in zip(table.lines, table.rows, strict=True):
        cells = {key: clean(" ".join(row[p] for p in found)) for key, found in places.items()}
        if _is_nobody(cells, is_canvas) or _is_points_row(row) or row == table.header:
            continue
        cells["moodle_participant"] = re.sub(r"\D", "", cells["moodle_participant"])
        student = Student(**cells)
        if student.id not in known_ids:
            student = _respelt(student, gone)
        if not id_column and student.id not in known_ids:
            student = student._replace(id=_settled_id(student, stand_ins))
        if problem := _fault_in(student, table.header[id_place]):
            raise table.fault(problem, line)
        # Someone in two sections is listed twice.
        first_line, before = students.setdefault(student.id, (line, student))
        if before._replace(section="") != student._replace(section=""):
            raise table.fault(
                f"the id '{clipped(student.id)}' is also on line {first_line}. "
                "Give each student their own, or choose another column with --id-column.",
                line,
            )
    if not students:
        raise nobody
    found = [student for _, student in students.values()]
    return Roster(
        table.header[id_place],
        found,
        dict(_platform_points(table)),
        _encoding_warnings(table, found),
    )


def _encoding_warnings(table: Spreadsheet, students: list[Student]) -> list[str]:
    if not table.guessed_encoding:
        return []
    texts = chain((student.name for student in students), *table.rows, table.header)
    example = next((text for text in texts if not text.isascii()), students[0].name)
    # An id that is read anew would be a new student.
    where = "" if all(student.id.isascii() for student in students) else " into a new folder"
    return [
        f"{table.origin} is not Unicode. It was read as {table.guessed_encoding}, which gives "
        f"'{clipped(example)}'. If that is wrong, assign again{where} with --encoding, as in "
        "--encoding cp1252, or save the roster as CSV UTF-8."
    ]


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
