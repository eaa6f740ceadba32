"""The marks that a run of `grade` has changed, and why."""

from __future__ import annotations

import os
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from nnwalk import __version__, files
from nnwalk.classroom.cells import as_text, csv_text
from nnwalk.classroom.marking.gradebook import (
    CHANGES,
    GRADE_COLUMNS,
    GRADES,
    Gradebook,
    Mark,
    is_edited,
)
from nnwalk.classroom.marking.overrides import EXCUSED, Override
from nnwalk.classroom.marking.overrides_file import read_score
from nnwalk.classroom.submissions.ledger import Choice
from nnwalk.errors import InputError, clipped
from nnwalk.grading.marks import score_text
from nnwalk.spec.table import Spreadsheet, load_table

_COLUMNS = ("time", "id", *(f"old_{name}" for name in Mark._fields), *Mark._fields, "reason")


class MarkChange(NamedTuple):
    id: str
    old: Mark
    new: Mark
    reason: str


class RunState(NamedTuple):
    """All that the marks of one run depend on: its options, overrides and chosen sheets."""

    book: Gradebook
    work: Mapping[str, Choice | None]
    # The students whose work is late.
    late: Container[str] = ()


def _plain_score(table: Spreadsheet, cell: str) -> str:
    try:
        return score_text(read_score(table, cell, 0))
    except InputError:
        return EXCUSED if cell.upper() == EXCUSED else clipped(cell)


def _earlier_marks(folder: Path, book: Gradebook) -> dict[str, Mark]:
    """As the instructor last saw them, with any changes by hand."""
    marks = dict(book.marks)
    if marks and not is_edited(folder, book):
        return marks
    students = book.students_by_cell()
    with suppress(InputError):
        table = load_table(folder / GRADES, "usage", GRADE_COLUMNS)
        places = [table.column(name) for name in ("id", *Mark._fields)]
        for row in table.rows:
            id, score, most, status = ("" if place is None else row[place] for place in places)
            if id in students:
                marks[students[id].id] = Mark(
                    _plain_score(table, score), _plain_score(table, most), status
                )
    return marks


def _names(choice: Choice) -> str:
    return clipped(", ".join(receipt.name for receipt in choice.receipts), 400)


def _why_replaced(id: str, old: Choice, new: Choice | None) -> str:
    if new and new.override and new.override != old.override:
        return f"The overrides choose {new.override}"
    if old.override and not (new and new.override):
        return f"The overrides no longer choose {old.override}"
    if new is None or new.arrived < old.arrived:
        return f"{_names(old)} is no longer taken as {id}'s, but as another student's"
    return f"{_names(new)} replaces the earlier {_names(old)}"


def _of_the_sheet(id: str, old: Choice | None, new: Choice | None, fresh: bool) -> str:
    if old is None:
        return f"{_names(new)} is now taken as their work." if new else ""
    if new and new.receipts == old.receipts:
        return ""
    why = f"--fresh sets aside the earlier {_names(old)}" if fresh else _why_replaced(id, old, new)
    copies = ", ".join(receipt.copy for receipt in old.receipts if receipt.copy)
    return f"{why}. The earlier work is kept as {copies}." if copies else f"{why}."


def _reasons(
    id: str, old: Mark, new: Mark, before: RunState, now: RunState, fresh: bool
) -> Iterator[str]:
    if id in before.book.marks and old != before.book.marks[id]:
        yield "The old mark was typed into grades.csv by hand."
    if sheet := _of_the_sheet(id, before.work.get(id), now.work[id], fresh):
        yield sheet
    was, given = (run.book.overrides.get(id, Override()) for run in (before, now))
    if (was.scores, was.is_excused) != (given.scores, given.is_excused):
        has_score = given.is_excused or given.scores
        yield "The overrides set this score." if has_score else "The overrides no longer set it."
    if was.is_late != given.is_late:
        yield "The overrides change whether it is late."
    if id in now.late and before.book.options.late != now.book.options.late:
        yield "The penalty for late work has changed."
    if new.status == "dropped" and old.status != "dropped":
        yield "They have left the roster."
    elif old.status == "dropped" and new.status != "dropped":
        yield "They are back on the roster, or have handed in work."
    if old.score and new.score:
        if old.max_score != new.max_score:
            yield f"The full mark was {old.max_score}, and is now {new.max_score}."
            if given.score and given == was:
                yield f"Their override, {given.score_said()}, is rescaled to match."
        if before.book.options.marking != now.book.options.marking:
            yield "The marking options have changed."


def _unexplained(before: Gradebook, is_by_hand: bool) -> str:
    if is_by_hand and not before.marks:
        return "grades.csv had been changed by hand, or else the rules of marking have changed."
    if not before.marks or before.version != __version__:
        return "An earlier nnwalk marked the same sheet by other rules."
    return "The sheet and the options are the same, so the points, rubric or spec.yaml changed."


def between(before: RunState, now: RunState, folder: Path, fresh: bool) -> list[MarkChange]:
    """The marks that differ from those in the folder. A first run has none."""
    if not (old_marks := _earlier_marks(folder, before.book)):
        return []
    unexplained, found = _unexplained(before.book, is_edited(folder, before.book)), []
    for id, new in now.book.marks.items():
        old = old_marks.get(id, Mark("", new.max_score, "absent"))
        if old.said() != new.said():
            reason = " ".join(_reasons(id, old, new, before, now, fresh))
            found.append(MarkChange(id, old, new, reason or unexplained))
    return found


def write_changes(draft: Path, folder: Path, changed: Sequence[MarkChange]) -> None:
    """Adds to the rows of earlier runs."""
    if not changed:
        return
    path, time = folder / CHANGES, datetime.now().astimezone().isoformat(timespec="seconds")
    so_far = path.read_bytes() if os.path.isfile(path) else csv_text([_COLUMNS]).encode()
    rows = (
        [as_text(cell) for cell in (time, id, *old, *new, why)] for id, old, new, why in changed
    )
    files.write_whole(draft / CHANGES, so_far.rstrip(b"\n") + b"\n" + csv_text(rows).encode())
