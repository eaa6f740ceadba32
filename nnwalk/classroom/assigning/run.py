"""Setting the homework: numbers, a handout and a solution for each student."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from nnwalk import files
from nnwalk.classroom.assigning.dealing import dealt
from nnwalk.classroom.assigning.documents import Writer, unused_archive
from nnwalk.classroom.assigning.printing import versions, write_print
from nnwalk.classroom.assigning.report import AssignReport
from nnwalk.classroom.assigning.starting import new_assignment, resumed_assignment
from nnwalk.classroom.folder import Assignment
from nnwalk.classroom.homework.pages import check_printable
from nnwalk.classroom.homework.questions import Homework
from nnwalk.classroom.homework.task import HomeworkTask
from nnwalk.classroom.records import make_folder
from nnwalk.classroom.roster import Roster, read_roster
from nnwalk.classroom.students import Student, folded, stem_for, without_zeros
from nnwalk.classroom.workers import Progress, reported, shared_out
from nnwalk.compute.network import Spec
from nnwalk.errors import InputError
from nnwalk.files import ASSIGNMENT_RECORD
from nnwalk.render import formats
from nnwalk.spec.table import Spreadsheet


def _updated(old: str, new: str) -> str:
    """A blank does not replace a detail, and nor does a number that has only lost its zeros."""
    return old if new in ("", without_zeros(old)) else new


def _enrolled(known: Sequence[Student], listed: Sequence[Student]) -> tuple[Student, ...]:
    """The known students in their old order, and then the new. The roster updates their details."""
    students = {student.id: student for student in known}
    taken = {folded(student.stem) for student in known}
    stems = {}
    for id in sorted(student.id for student in listed if student.id not in students):
        stems[id] = stem_for(id, taken)
        taken.add(folded(stems[id]))
    for student in listed:
        before = students.get(student.id) or student._replace(stem=stems[student.id])
        students[student.id] = Student._make(map(_updated, before, student))
    return tuple(students.values())


def _listed(
    before: Assignment,
    roster: Path | Spreadsheet | int,
    id_column: str | None,
    encoding: str | None,
) -> Roster:
    if before.students and before.has_versions != isinstance(roster, int):
        was = "--versions" if before.has_versions else "--roster"
        raise InputError(
            f"{before.path} was assigned with {was}. Repeat that, or choose another folder with -o."
        )
    if isinstance(roster, int):
        return Roster("", versions(roster), {}, [])
    return read_roster(roster, id_column, before.id_column, before.students, encoding)


def _chooses_places(homework: Homework) -> bool:
    specs = (source for source in homework.sources if isinstance(source, Spec))
    return all(spec.marking.min_decimals is None for spec in specs)


def _store_numbers(assignment: Assignment, texts: Mapping[Student, str]) -> None:
    for student, text in sorted(texts.items()):
        make_folder((path := assignment.spec_path(student)).parent)
        files.write_whole(path, text)


def set_work(
    homework: Homework,
    roster_or_versions: Path | Spreadsheet | int,
    path: Path,
    *,
    seed: str | None,
    id_column: str | None,
    encoding: str | None,
    format: str | None,
    prints: bool,
    paper: str | None,
    jobs: int,
    progress: Progress | None,
) -> AssignReport:
    check_printable(as_written := HomeworkTask(homework))
    is_new = not os.path.lexists(path / ASSIGNMENT_RECORD)
    before = (new_assignment if is_new else resumed_assignment)(path, homework, seed)
    formats.require(format := format or before.page_format)
    roster = _listed(before, roster_or_versions, id_column, encoding)
    students = _enrolled(before.students, roster.students)
    has_versions = isinstance(roster_or_versions, int)
    assignment = before._replace(
        students=students,
        page_format=format,
        paper=paper or before.paper,
        is_printed=prints or has_versions or before.is_printed,
        has_versions=has_versions,
    ).listing(roster)
    if assignment.is_printed:
        formats.require("pdf")

    # Everything is drawn before anything is written, so that a refusal leaves nothing behind.
    added = [each for each in students if not os.path.exists(assignment.spec_path(each))]
    deal = dealt(assignment, homework, added, jobs, progress)
    if is_new:
        assignment = assignment._replace(template=deal.template.numbers_only().text())
    worded = homework.with_numbers_of(deal.template).text()
    assignment = assignment._replace(worded="" if worded == assignment.template else worded)
    task = HomeworkTask(assignment.class_homework())
    texts = {student: own.numbers_only().text() for student, own in deal.homeworks.items()}

    # New words are recorded last, so that the next run still takes them as new if this one is cut.
    is_reworded = not is_new and worded != before.class_homework().text()
    (assignment._replace(worded=before.worded) if is_reworded else assignment).save()
    _store_numbers(assignment, texts)
    writer = Writer(
        assignment.without_students(),
        archive := unused_archive(assignment),
        # Enrolling a late student leaves the others' pages as they were handed out.
        renews=is_reworded or not added,
        has_chosen_places=is_new and _chooses_places(homework),
    )
    results = shared_out(writer.write, students, len(students), jobs)
    written = list(reported(results, "Writing handout", len(students), progress))
    is_reprinted = assignment.is_printed and write_print(assignment, archive, jobs, progress)
    if is_reworded:
        assignment.save()
    return AssignReport(
        assignment,
        task,
        dict(zip(students, written, strict=True)),
        added,
        deal.redrawn,
        left_out=[name for name in as_written.points if name not in task.points],
        warnings=roster.warnings,
        archive=archive,
        is_reprinted=is_reprinted,
    )
