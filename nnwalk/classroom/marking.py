"""Marking a whole class."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import closing
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import NamedTuple

from nnwalk import files
from nnwalk.classroom import gradebook, submissions
from nnwalk.classroom.folder import Assignment
from nnwalk.classroom.gradebook import FEEDBACK, Problem
from nnwalk.classroom.matching import Matcher
from nnwalk.classroom.outcomes import Examiner, Outcome, Unmarked, fetched
from nnwalk.classroom.overrides import Override, read_overrides
from nnwalk.classroom.students import Student, composed
from nnwalk.classroom.submissions import Upload, likeliest
from nnwalk.classroom.summary import Summary
from nnwalk.classroom.workers import Progress, reported, shared_out
from nnwalk.grading.marks import Marks
from nnwalk.grading.task import Task
from nnwalk.render import formats
from nnwalk.spec.tree import Node


class Pile(NamedTuple):
    """The uploads, sorted by student."""

    by_id: dict[str, list[Upload]]
    canvas_ids: dict[str, str]
    unmatched: list[Problem]
    warnings: list[str]


def sort_uploads(
    uploads: Sequence[Upload], students: Sequence[Student], overrides: Mapping[str, Override]
) -> Pile:
    pile = Pile(defaultdict(list), {}, [], [])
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
        if not pile.by_id[id]:
            pile.warnings.append(f"The overrides give {id} the file {file}, which is not there.")
    return pile


def _problems(outcomes: Sequence[Outcome]) -> list[Problem]:
    return [
        Problem(
            "warning" if each.status == "graded" else each.status,
            each.student.id,
            "; ".join(each.files),
            each.remark,
        )
        for each in outcomes
        if each.remark and each.status != "overridden"
    ]


class Marking:
    """One run of `grade`, over the whole class or for one student."""

    def __init__(
        self,
        assignment: Assignment,
        source: Path,
        output: Path | None,
        overrides: Path | None,
        total: Fraction | None,
        marking: Mapping[str, Node],
    ) -> None:
        self.assignment, self.source = assignment, source
        self.task = Task.of(assignment.template_spec(overrides=marking))
        out_of = total or sum(self.task.points.values(), Fraction(0))
        self.examiner = Examiner(assignment._replace(students=()), marking, out_of, bool(total))
        self.book = gradebook.gradebook_for(assignment, output)
        self.overrides = self.book.overrides
        if overrides:
            self.overrides = read_overrides(overrides, assignment, out_of)
        self.ours = [assignment.path, assignment.path / "private", assignment.path / "handouts"]
        self.ours += [output, output / FEEDBACK] if output else []

    def _override(self, student: Student) -> Override:
        return self.overrides.get(student.id, Override())

    def one(self, student: Student) -> tuple[Outcome, Override, Marks | Unmarked]:
        """Nothing is written."""
        with submissions.opened(self.source, self.ours) as uploads:
            pile = sort_uploads(uploads, self.assignment.students, self.overrides)
            own = fetched(student, likeliest(pile.by_id[student.id]), self._override(student))
        outcome, marks = self.examiner.examine(own)
        return outcome, own.override, marks

    def everyone(self, output: Path, format: str, jobs: int, progress: Progress | None) -> Summary:
        formats.require(format)
        students = self.assignment.students
        with (
            submissions.opened(self.source, self.ours) as uploads,
            gradebook.drafted(output) as draft,
        ):
            pile = sort_uploads(uploads, students, self.overrides)
            work = partial(self.examiner.give_feedback, draft / FEEDBACK, format)
            handed_in = (
                fetched(student, likeliest(pile.by_id[student.id]), self._override(student))
                for student in students
            )
            with closing(shared_out(work, handed_in, len(students), jobs)) as results:
                outcomes = list(reported(results, "Marking student", len(students), progress))
            problems = sorted(_problems(outcomes) + pile.unmatched, key=lambda each: each.status)
            summary = Summary(self.task, outcomes, problems, pile.warnings + self._lifted())
            gradebook.write_tables(draft, outcomes, problems)
            files.write_whole(
                draft / f"summary{formats.SUFFIXES[format]}", formats.render(summary.page(), format)
            )
            known = [
                each._replace(canvas_id=each.canvas_id or pile.canvas_ids.get(each.id, ""))
                for each in students
            ]
            book = self.book._replace(students=known, overrides=self.overrides)
            if kept := gradebook.publish(draft, output, book):
                summary.warnings.append(
                    f"grades.csv had been changed by hand, so that version is kept as {kept}. "
                    "To make a score last, give it in --overrides."
                )
        return summary

    def _lifted(self) -> list[str]:
        return [
            f"The new overrides leave out {id}, who had: {old.said(self.examiner.out_of)}."
            for id, old in self.book.overrides.items()
            if id not in self.overrides
        ]
