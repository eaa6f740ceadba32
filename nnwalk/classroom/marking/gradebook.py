"""The folder that `grade` writes.

marks.json      whose marks these are, and the options and overrides in force
sheets.json     every sheet received, and which of them are marked
received/N/     a copy of each sheet, in a folder for the run that brought it
grades.csv      a row for each student
items.csv       a row for each answer
problems.csv    a row for each student or file that needs a look
changes.csv     a row for each mark that any run has changed
summary.*       what to reteach
feedback/ID.*
feedback.json   which of those pages are ours
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from nnwalk import __version__, files
from nnwalk.classroom.cells import as_text, csv_text
from nnwalk.classroom.folder import Assignment, points_in, points_texts, student_fields
from nnwalk.classroom.marking.feedback_folder import (
    DIGESTS,
    FEEDBACK,
    digest_of,
    last_written,
    publish_feedback,
)
from nnwalk.classroom.marking.outcomes import ITEM_COLUMNS, StudentOutcome
from nnwalk.classroom.marking.overrides import EXCUSED, Override, stored_override
from nnwalk.classroom.records import first_unused, make_folder, read_record, record_text
from nnwalk.classroom.students import Student
from nnwalk.classroom.submissions.ledger import RECEIVED, SHEETS
from nnwalk.classroom.submissions.notices import Notice
from nnwalk.errors import InputError
from nnwalk.grading.marks import score_text
from nnwalk.render.formats import SUFFIXES

RECORD, GRADES, ITEMS, PROBLEMS = "marks.json", "grades.csv", "items.csv", "problems.csv"
CHANGES = "changes.csv"
GRADE_COLUMNS = ("id", "name", "score", "max_score", "status")
_SUMMARIES = [f"summary{suffix}" for suffix in SUFFIXES.values() if suffix != ".json"]
_REPORTS = (*_SUMMARIES, PROBLEMS, ITEMS)
_WRITTEN = (GRADES, *_REPORTS, CHANGES, SHEETS, FEEDBACK, DIGESTS)


def _number(cell: str) -> Fraction | None:
    return Fraction(cell) if cell.replace(".", "", 1).isdecimal() else None


class Mark(NamedTuple):
    """A student's score and status, as the text that grades.csv has."""

    score: str
    max_score: str
    status: str

    @classmethod
    def of(cls, outcome: StudentOutcome) -> Mark:
        score = EXCUSED if outcome.status == "excused" else score_text(outcome.score)
        return cls(score, score_text(outcome.max_score), outcome.status)

    @property
    def numbers(self) -> tuple[Fraction | None, Fraction | None]:
        """The score and the full mark. A blank, `EX`, or a word typed into grades.csv is None."""
        return _number(self.score), _number(self.max_score)

    def said(self) -> str:
        if not self.score:
            return f"no score ({self.status})"
        said = self.score if self.score == EXCUSED else f"{self.score}/{self.max_score}"
        return said if self.status in ("graded", "excused") else f"{said} ({self.status})"


class Options(NamedTuple):
    total: Fraction | None = None
    # The marking keys that replace the specs', as a spec would write them.
    marking: Mapping[str, Any] = {}
    page_format: str = "text"
    # The penalty for a late sheet, as --late has it.
    late: str = ""


def _text(number: Fraction | None) -> str | None:
    return None if number is None else str(number)


def _fraction(text: Any) -> Fraction | None:
    return None if text is None else Fraction(text)


class Gradebook(NamedTuple):
    """What a folder of marks remembers from one run to the next."""

    # The assignment's fingerprint.
    assignment: str
    # The name of the assignment's folder.
    title: str
    students: Sequence[Student] = ()
    overrides: Mapping[str, Override] = {}
    # The hash of grades.csv as it was written, by which a change by hand is noticed.
    grades_digest: str = ""
    options: Options = Options()
    marks: Mapping[str, Mark] = {}
    # The relative path to the assignment's folder, where `export` finds the latest roster.
    assignment_path: str = ""
    canvas_points: Mapping[str, Fraction] = {}
    # The version of the nnwalk that wrote it.
    version: str = __version__
    # The same hash for each other table and summary, by its name.
    digests: Mapping[str, str] = {}

    def students_by_cell(self) -> dict[str, Student]:
        """By their id, whether or not a spreadsheet has kept the quote that grades.csv gave it."""
        return {spelt(each.id): each for spelt in (str, as_text) for each in self.students}

    def text(self) -> str:
        overrides = {id: override.stored() for id, override in self.overrides.items()}
        students = list(map(student_fields, self.students))
        options = {**self.options._asdict(), "total": _text(self.options.total)}
        fields = {**self._asdict(), "students": students, "overrides": overrides}
        del fields["version"]
        return record_text(
            {**fields, "options": options, "canvas_points": points_texts(self.canvas_points)}
        )


def stored_gradebook(path: Path) -> Gradebook:
    if not os.path.isfile(path / RECORD):
        raise InputError(f"{path}: it has no {RECORD}. Name a folder that `nnwalk grade` wrote.")

    def build(record: dict[str, Any]) -> Gradebook:
        overrides = {id: stored_override(cells) for id, cells in record["overrides"].items()}
        students = [Student(**fields) for fields in record["students"]]
        options = Options(**record.get("options", {}))
        if options.page_format not in SUFFIXES:
            raise ValueError(options.page_format)
        options = options._replace(total=_fraction(options.total), marking={**options.marking})
        return Gradebook(
            record["assignment"],
            record["title"],
            students,
            overrides,
            record["grades_digest"],
            options,
            {id: Mark(*cells) for id, cells in record.get("marks", {}).items()},
            str(record.get("assignment_path", "")),
            points_in(record),
            record["nnwalk"],
            dict(record.get("digests", {})),
        )

    return read_record(path / RECORD, build)


def gradebook_for(assignment: Assignment, path: Path | None) -> Gradebook:
    """The one in the folder, or a new one. A folder with anyone else's marks is refused."""
    new = Gradebook(assignment.fingerprint, assignment.path.resolve().name)
    if path is None:
        return new
    if not os.path.lexists(path / RECORD):
        for name in _WRITTEN:
            if os.path.lexists(path / name):
                raise InputError(
                    f"{path / name} would be lost, and is not ours. Choose another folder with -o."
                )
        return new
    if (stored := stored_gradebook(path)).assignment != new.assignment:
        raise InputError(
            f"{path} holds the marks of another assignment ({stored.title}). "
            "Choose another folder with -o."
        )
    return stored


def refuse_own_file(path: Path, given: Path) -> None:
    if any(files.is_same(given, path / name) for name in _WRITTEN):
        raise InputError(f"{given}: `grade` writes this file. Give yours another name.")


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """A folder to write into, so that the old marks stand until the new ones are complete."""
    draft = path / ".nnwalk-draft"
    shutil.rmtree(draft, ignore_errors=True)
    make_folder(draft / FEEDBACK)
    try:
        yield draft
    except OSError as error:
        where = error.filename2 or error.filename or path
        raise InputError(
            f"{where}: cannot write it ({error.strerror}). Close it if it is open, and run again."
        ) from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _item_rows(outcomes: Sequence[StudentOutcome]) -> Iterator[Sequence[str]]:
    yield ITEM_COLUMNS
    for outcome in outcomes:
        id = as_text(outcome.student.id)
        for part in outcome.parts:
            yield id, *part.cells()


def write_tables(
    draft: Path, outcomes: Sequence[StudentOutcome], problems: Sequence[Notice]
) -> None:
    grades = (
        (as_text(each.student.id), as_text(each.student.name), *Mark.of(each)) for each in outcomes
    )
    files.write_whole(draft / GRADES, csv_text([GRADE_COLUMNS, *grades]))
    files.write_whole(draft / ITEMS, csv_text(_item_rows(outcomes)))
    listed = ([as_text(cell) for cell in problem] for problem in problems)
    files.write_whole(draft / PROBLEMS, csv_text([Notice._fields, *listed]))


def is_edited(path: Path, book: Gradebook) -> bool:
    return os.path.isfile(path / GRADES) and digest_of(path / GRADES) != book.grades_digest


def _keep_edits(file: Path, is_recorded: bool) -> str:
    copy = first_unused(lambda number: file.with_stem(f"{file.stem}-edited-{number}"))
    shutil.copy(file, copy)
    advice = " To make a score last, give it in --overrides." if file.name == GRADES else ""
    had = "had" if is_recorded else "may have"
    return f"{file.name} {had} been changed by hand, so that version is kept as {copy}.{advice}"


def publish(draft: Path, path: Path, book: Gradebook) -> list[str]:
    """Moves a draft into place. Returns a warning for any work by hand that had to make way."""
    old_pages = last_written(path, {student.stem for student in book.students})
    for table in (path / name for name in (GRADES, ITEMS, PROBLEMS, CHANGES)):
        # Windows refuses this while a spreadsheet has the file open. Better now than halfway.
        if os.path.exists(table):
            os.replace(table, table)
    old = {GRADES: book.grades_digest, **book.digests}
    new = {name: digest_of(draft / name) for name in _REPORTS if os.path.exists(draft / name)}
    warnings = [
        _keep_edits(file, is_recorded=file.name in old)
        for file in (path / name for name in (GRADES, *_REPORTS))
        if os.path.isfile(file) and digest_of(file) not in (old.get(file.name), new.get(file.name))
    ]
    book = book._replace(grades_digest=digest_of(draft / GRADES), digests=new)
    # First, so that a run that is cut short here leaves a folder that the next one knows.
    files.write_whole(path / RECORD, book.text())
    for batch in draft.glob(f"{RECEIVED}/*"):
        make_folder(path / RECEIVED)
        os.rename(batch, path / RECEIVED / batch.name)
    os.replace(draft / SHEETS, path / SHEETS)
    if os.path.exists(draft / CHANGES):
        os.replace(draft / CHANGES, path / CHANGES)
    if kept := publish_feedback(draft, path, old_pages):
        warnings.append(
            f"Old pages of feedback that may have been changed by hand are kept in {kept}. "
            "To make a comment last, give it as a `note` in --overrides."
        )
    for name in (*_REPORTS, GRADES):
        if os.path.exists(draft / name):
            os.replace(draft / name, path / name)
        else:
            (path / name).unlink(missing_ok=True)
    return warnings
