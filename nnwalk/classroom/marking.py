"""Marking a whole class."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from nnwalk import files
from nnwalk.classroom import gradebook, submissions
from nnwalk.classroom.folder import Assignment
from nnwalk.classroom.gradebook import FEEDBACK, GRADES, Options, Problem
from nnwalk.classroom.kept import Kept, kept_in
from nnwalk.classroom.matching import Matcher, is_late
from nnwalk.classroom.outcomes import Examiner, Outcome, Submission, Unmarked, fetched
from nnwalk.classroom.overrides import Override, read_overrides
from nnwalk.classroom.students import Student, composed
from nnwalk.classroom.submissions import Upload
from nnwalk.classroom.summary import Summary
from nnwalk.classroom.workers import Progress, reported, shared_out
from nnwalk.grading.marks import Marks
from nnwalk.grading.task import Task
from nnwalk.render import formats
from nnwalk.spec import tree
from nnwalk.spec.settings import MARKING_KEYS
from nnwalk.spec.tree import Node


class Pile(NamedTuple):
    """The uploads, sorted by student."""

    by_id: dict[str, list[Upload]]
    canvas_ids: dict[str, str]
    unmatched: list[Problem]
    warnings: list[str]
    # Earlier runs' sheets, of those who have no file in this one.
    kept: dict[str, Kept]


def sort_uploads(
    uploads: Sequence[Upload],
    students: Sequence[Student],
    overrides: Mapping[str, Override],
    earlier: Mapping[str, Kept],
) -> Pile:
    pile = Pile(defaultdict(list), {}, [], [], {})
    chosen = {id: composed(each.file) for id, each in overrides.items() if each.file}
    claimed = set(chosen.values())
    matcher = Matcher(students)
    for upload in uploads:
        student, reason, canvas_id = matcher.match(upload.name)
        if upload.name in claimed:
            continue
        if student is None:
            why = f"{reason[0].upper()}{reason[1:]}."
            pile.unmatched.append(Problem("unmatched", "", upload.name, why))
            continue
        pile.by_id[student.id].append(upload)
        # Where two Canvas users claim one student, neither may be sent that student's score.
        if canvas_id and pile.canvas_ids.setdefault(student.id, canvas_id) != canvas_id:
            pile.canvas_ids[student.id] = ""
    for id, file in chosen.items():
        # Falling back on another file would mark one that the instructor has ruled out.
        pile.by_id[id] = [upload for upload in uploads if upload.name == file]
    # A file that has since gone to somebody else, or to nobody, is not kept.
    present = {upload.name for upload in uploads}
    for id, kept in earlier.items():
        is_theirs = kept.files == (chosen[id],) if id in chosen else claimed.isdisjoint(kept.files)
        if is_theirs and not pile.by_id[id] and present.isdisjoint(kept.files):
            pile.kept[id] = kept
    for id, file in chosen.items():
        if not pile.by_id[id] and id not in pile.kept:
            pile.warnings.append(f"The overrides give {id} the file {file}, which is not there.")
    return pile


def _problems(outcomes: Sequence[Outcome]) -> Iterator[Problem]:
    for each in outcomes:
        id, names = each.student.id, "; ".join(each.files)
        if each.remark and each.status not in ("overridden", "excused"):
            status = "warning" if each.status == "graded" else each.status
            yield Problem(status, id, names, each.remark)
        if any(map(is_late, each.files)):
            yield Problem("late", id, names, "Canvas has marked it LATE. Nothing is taken off.")


def _plain(node: Node) -> Any:
    return {key: item.text() for key, item in node.pairs()} if node.is_mapping else node.text()


class Marking:
    """One run of `grade`. An option that is not given is as in the last run into `output`."""

    def __init__(
        self,
        assignment: Assignment,
        source: Path,
        output: Path | None,
        *,
        overrides: Path | None,
        total: Fraction | None,
        marking: Mapping[str, Node],
        format: str | None,
        fresh: bool,
    ) -> None:
        self.assignment, self.source = assignment, source
        self.book = gradebook.gradebook_for(assignment, output)
        before = Options() if fresh else self.book.options
        remembered = tree.from_python(before.marking, str(output), "usage").fields(MARKING_KEYS)
        marking = {**remembered, **marking}
        self.task = Task.of(assignment.template_spec(overrides=marking))
        total = total or before.total
        plain = {key: _plain(node) for key, node in marking.items()}
        self.options = Options(total, plain, format or before.page_format)
        out_of = total or sum(self.task.points.values(), Fraction(0))
        self.examiner = Examiner(assignment._replace(students=()), marking, out_of, bool(total))
        self.overrides = {} if fresh else self.book.overrides
        if overrides:
            self.overrides = read_overrides(overrides, assignment, out_of, self.book.overrides)
        self.earlier = {}
        if output and not fresh and os.path.lexists(output / GRADES):
            self.earlier = kept_in(output)
        self.ours = [assignment.path, assignment.path / "private", assignment.path / "handouts"]
        self.ours += [output, output / FEEDBACK] if output else []

    def _submission(self, student: Student, pile: Pile) -> Submission:
        override = self.overrides.get(student.id, Override())
        if kept := pile.kept.get(student.id):
            return Submission(student, *kept, override)
        return fetched(student, pile.by_id[student.id], override)

    def _with_canvas_ids(self, pile: Pile) -> list[Student]:
        """The roster's, or else that of the download which their sheet came in."""
        kept = {each.id: each.canvas_id for each in self.book.students if each.id in pile.kept}
        lent = kept | pile.canvas_ids
        return [
            each._replace(canvas_id=each.canvas_id or lent.get(each.id, ""))
            for each in self.assignment.students
        ]

    def one(self, student: Student) -> tuple[Outcome, Override, Marks | Unmarked]:
        """Nothing is written."""
        with submissions.opened(self.source, self.ours) as uploads:
            pile = sort_uploads(uploads, self.assignment.students, self.overrides, self.earlier)
            own = self._submission(student, pile)
        outcome, marks = self.examiner.examine(own)
        return outcome, own.override, marks

    def everyone(self, output: Path, jobs: int, progress: Progress | None) -> Summary:
        formats.require(format := self.options.page_format)
        students = self.assignment.students
        with (
            submissions.opened(self.source, self.ours) as uploads,
            gradebook.drafted(output) as draft,
        ):
            pile = sort_uploads(uploads, students, self.overrides, self.earlier)
            work = partial(self.examiner.give_feedback, draft / FEEDBACK, format)
            handed_in = (self._submission(student, pile) for student in students)
            with closing(shared_out(work, handed_in, len(students), jobs)) as results:
                outcomes = list(reported(results, "Marking student", len(students), progress))
            problems = sorted([*_problems(outcomes), *pile.unmatched], key=lambda each: each.status)
            warnings = pile.warnings + self._lifted()
            summary = Summary(self.task, outcomes, problems, list(pile.kept), warnings)
            gradebook.write_tables(draft, outcomes, problems)
            files.write_whole(
                draft / f"summary{formats.SUFFIXES[format]}", formats.render(summary.page(), format)
            )
            book = self.book._replace(
                students=self._with_canvas_ids(pile), overrides=self.overrides, options=self.options
            )
            if kept := gradebook.publish(draft, output, book):
                summary.warnings.append(
                    f"grades.csv had been changed by hand, so that version is kept as {kept}. "
                    "To make a score last, give it in --overrides."
                )
        return summary

    def _lifted(self) -> list[str]:
        return [
            f"The overrides now leave out {id}, who had: {old.said(self.examiner.out_of)}."
            for id, old in self.book.overrides.items()
            if id not in self.overrides
        ]
