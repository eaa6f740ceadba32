"""A folder of marks as Moodle's offline grading worksheet, and as its zip of feedback files."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from nnwalk import files
from nnwalk.classroom.cells import as_text, csv_text
from nnwalk.classroom.marking.feedback_folder import FEEDBACK, last_written
from nnwalk.classroom.marking.gradebook import GRADES, RECORD, stored_gradebook
from nnwalk.classroom.moodle_worksheet import MAXIMUM, PARTICIPANT, grade_column
from nnwalk.classroom.platforms.scores import Scores, read_scores
from nnwalk.classroom.platforms.zips import names_in, zipped
from nnwalk.classroom.roster import read_roster
from nnwalk.classroom.students import Student, folded
from nnwalk.errors import InputError, clipped
from nnwalk.grading.marks import score_text
from nnwalk.spec.table import load_table, read_table

LARGEST_FEEDBACK = 50 * files.MEGABYTE
_HEADER = (PARTICIPANT, "Full name", "Grade", MAXIMUM, "Last modified (grade)")
# Moodle cuts this at each underscore and reads the number alone, so no student's name is in it.
_FEEDBACK_NAME = "Participant_{}_assignsubmission_file_feedback{}"
_HOW_TO_GET = (
    "In Moodle's assignment, choose Download grading worksheet, and give it as --worksheet."
)


class Worksheet(NamedTuple):
    header: Sequence[str]
    # By participant number.
    rows: dict[str, list[str]]
    grade_place: int
    maximum: Fraction
    # The participant number of each student's id.
    numbers: dict[str, str]


class FilledWorksheet(NamedTuple):
    text: str
    # Each page of feedback, by its name in the zip.
    pages: dict[str, Path]
    left_out: dict[str, list[str]]
    remarks: list[str]

    def feedback(self) -> bytes:
        pages = self.pages.items()
        return zipped({name: files.read_bytes(p, LARGEST_FEEDBACK, "usage") for name, p in pages})


def is_marks(path: Path) -> bool:
    return os.path.isfile((path.parent if path.name == GRADES else path) / RECORD)


def is_filled(data: bytes) -> bool:
    """Whether we wrote it: ours has a grade in every row, and no byte order mark or quotes."""
    try:
        table = read_table(data, "", "usage", _HEADER)
    except InputError:
        return False
    grades = grade_column(table)
    is_graded = grades is not None and all(row[grades.place] for row in table.rows)
    return is_graded and data.startswith(csv_text([table.header]).encode())


def is_feedback(data: bytes) -> bool:
    if (names := names_in(data)) is None:
        return False
    return all(re.fullmatch(_FEEDBACK_NAME.format(r"\d+", r"\.\w+"), name) for name in names)


def _clues(student: Student, is_listed: bool) -> list[set[str]]:
    """What someone is known by, the surest first. `is_listed` marks a row of the worksheet."""
    ids = (student.email, student.school_id, student.login, *([] if is_listed else student.ids))
    name = " ".join(sorted(re.findall(r"\w+", student.name)))
    return [
        set(map(folded, filter(None, each))) for each in (ids, [student.moodle_participant], [name])
    ]


def _numbers(students: Sequence[Student], listed: Sequence[Student]) -> dict[str, str]:
    """Each student's participant number, by a clue that fits one row and no other student."""
    numbers: dict[str, str] = {}
    for level in range(3):
        taken, rows = set(numbers.values()), defaultdict(set)
        for row in (each for each in listed if each.moodle_participant not in taken):
            for clue in _clues(row, is_listed=True)[level]:
                rows[clue].add(row.moodle_participant)
        claims = defaultdict(list)
        for student in (each for each in students if each.id not in numbers):
            found = {n for clue in _clues(student, is_listed=False)[level] for n in rows[clue]}
            if len(found) == 1:
                claims[found.pop()].append(student.id)
        numbers |= {ids[0]: number for number, ids in claims.items() if len(ids) == 1}
    return numbers


def _downloaded(path: str, students: Sequence[Student]) -> Worksheet:
    table = load_table(path, "usage", _HEADER)
    if not (grades := grade_column(table)):
        raise table.fault(f"it is no grading worksheet with grades in points. {_HOW_TO_GET}")
    rows = {re.sub(r"\D", "", row[0]): row for row in table.rows}
    listed = read_roster(path, id_column=table.header[0]).students
    return Worksheet(table.header, rows, *grades, _numbers(students, listed))


def _from_roster(scores: Scores, students: Sequence[Student]) -> Worksheet:
    listed = [student for student in students if student.moodle_participant]
    if not listed:
        raise InputError(f"the roster has no participant numbers of Moodle's. {_HOW_TO_GET}")
    maximum = scores.platform_points.get(MAXIMUM)
    if maximum is None:
        raise InputError(f"the roster did not give Moodle's maximum grade. {_HOW_TO_GET}")
    rows = {
        number: [f"Participant {number}", as_text(name), "", score_text(maximum), "-"]
        for number, name in ((each.moodle_participant, each.name) for each in listed)
    }
    numbers = {student.id: student.moodle_participant for student in listed}
    return Worksheet(_HEADER, rows, _HEADER.index("Grade"), maximum, numbers)


def _pages(folder: Path, students: Sequence[Student], numbers: dict[str, str]) -> dict[str, Path]:
    """Someone whose file could not be read has no score, but a page that says why."""
    by_stem = {each.stem: numbers[each.id] for each in students if each.id in numbers}
    pages = (folder / FEEDBACK / name for name in last_written(folder, by_stem))
    return {
        _FEEDBACK_NAME.format(by_stem[page.stem], page.suffix): page
        for page in pages
        if page.stem in by_stem and os.path.isfile(page)
    }


def filled_worksheet(marks: Path, worksheet: str | None, absent_as_zero: bool) -> FilledWorksheet:
    scores = read_scores(marks, absent_as_zero)
    students = stored_gradebook(scores.folder).students
    sheet = _downloaded(worksheet, students) if worksheet else _from_roster(scores, students)
    if not sheet.numbers:
        raise InputError(
            f"{worksheet}: none of its participants is in this class. Check that it is the right "
            "course's, and that the roster has their emails, ID numbers or names."
        )
    rows: list[Sequence[str]] = [sheet.header]
    by_hand: dict[str, list[str]] = defaultdict(list)
    for student, score in scores.of_students:
        if student.id not in sheet.numbers:
            by_hand["Not found in the worksheet"].append(student.id)
        elif score is None:
            by_hand["Excused"].append(student.id)
        elif score > scores.full_mark:
            by_hand["Over the maximum grade"].append(student.id)
        else:
            row = list(sheet.rows[sheet.numbers[student.id]])
            # Moodle reads a decimal point in every language.
            row[sheet.grade_place] = score_text(score * sheet.maximum / scores.full_mark)
            rows.append(row)
    if len(rows) == 1:
        raise InputError(f"{marks}: nobody in the worksheet has a score that Moodle would take.")
    remarks = [
        f"{why}, so enter these in Moodle by hand: {clipped(', '.join(ids), 400)}"
        for why, ids in by_hand.items()
    ]
    if sheet.maximum != scores.full_mark:
        ours, theirs = score_text(scores.full_mark), score_text(sheet.maximum)
        remarks.append(f"Scaled from {ours} to Moodle's maximum grade of {theirs}.")
    pages = _pages(scores.folder, students, sheet.numbers)
    return FilledWorksheet(csv_text(rows), pages, scores.left_out, remarks)
