"""`grade`."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property, partial
from typing import Any

from nnwalk.api.check import Check
from nnwalk.api.classroom import (
    PathLike,
    as_path,
    check_types,
    document_format,
    job_count,
    marking_nodes,
    read_total,
)
from nnwalk.classroom.folder import finished_assignment
from nnwalk.classroom.marking.feedback import feedback_page
from nnwalk.classroom.marking.gradebook import Mark
from nnwalk.classroom.marking.outcomes import StudentOutcome
from nnwalk.classroom.marking.run import GradingRun
from nnwalk.classroom.marking.summary import Summary
from nnwalk.classroom.records import locked
from nnwalk.classroom.rows import TableLike, path_or_table
from nnwalk.classroom.students import Student
from nnwalk.classroom.submissions.reading import (
    Unmarked,
)
from nnwalk.classroom.workers import Progress
from nnwalk.compute.network import Origin
from nnwalk.errors import InputError
from nnwalk.explain.figures import Style
from nnwalk.explain.result import Result, json_number
from nnwalk.grading.marks import score_text
from nnwalk.render.blocks import Page
from nnwalk.spec import tree


def _json_score(score: Fraction | None) -> float | int | None:
    return None if score is None else json_number(score_text(score))


def _outcome_fields(outcome: StudentOutcome) -> dict[str, Any]:
    return {
        "id": outcome.student.id,
        "name": outcome.student.name,
        "score": _json_score(outcome.score),
        "max_score": _json_score(outcome.max_score),
        "status": outcome.status,
        "files": list(outcome.files),
        "first_error": outcome.first_error,
        "slips": list(outcome.slips),
        "late": outcome.is_late,
        "late_penalty": _json_score(outcome.late_penalty),
        "items": {
            part.name: {
                "verdict": part.verdict,
                "points": json_number(part.points),
                "max_points": json_number(part.max_points),
                "slips": list(part.slips),
            }
            for part in outcome.parts
        },
    }


def _mark_fields(mark: Mark) -> dict[str, Any]:
    score, most = map(json_number, mark.numbers)
    return {"score": score, "max_score": most, "status": mark.status}


class Graded(Result):
    command = "grade"
    fields = (
        *("max_score", "counts", "scores", "parts", "first_errors", "slips"),
        *("students", "kept", "changes", "problems", "warnings"),
    )

    def __init__(self, summary: Summary, origin: Origin) -> None:
        self._summary = summary
        self.origin = origin
        self.max_score = _json_score(summary.max_score)
        self.counts = summary.counts
        self.scores = {name: _json_score(score) for name, score in summary.scores.items()}
        self.parts = {
            name: {"success_rate": _json_score(part.success_rate), **part._asdict()}
            for name, part in summary.parts.items()
        }
        self.first_errors, self.slips = summary.first_errors, summary.slips
        self.problems = [problem._asdict() for problem in summary.problems]
        self.kept, self.warnings = summary.kept, summary.warnings
        self.changes = [
            {"id": id, "old": _mark_fields(old), "new": _mark_fields(new), "reason": reason}
            for id, old, new, reason in summary.changes
        ]

    @cached_property
    def students(self) -> list[dict[str, Any]]:
        return list(map(_outcome_fields, self._summary.outcomes))

    def page(self, style: Style) -> Page:
        return self._summary.page()


class Regraded(Result):
    """One student's marks, with every mistake worked again from their own numbers."""

    command = "grade"
    fields = ("student", "items", "warnings")

    def __init__(self, marking: GradingRun, student: Student) -> None:
        self._outcome, self._override, self._marks = marking.one(student)
        self.origin = Origin(str(marking.assignment.spec_path(student)))
        self.student = _outcome_fields(self._outcome)
        if isinstance(self._marks, Unmarked):
            self.items, self.warnings = {}, [self._marks.reason]
        else:
            self.items, self.warnings = Check(self._marks).items, self._marks.warnings

    def page(self, style: Style) -> Page:
        return feedback_page(self._outcome, self._override, self._marks, style, every=True)


def grade(
    folder: PathLike,
    submissions: PathLike | None = None,
    output: PathLike | None = None,
    *,
    student: str | None = None,
    overrides: TableLike | None = None,
    total: object = None,
    late: object = None,
    fresh: bool = False,
    format: str | None = None,
    jobs: int = 1,
    progress: Progress | None = None,
    **marking: Any,
) -> Graded | Regraded:
    """Mark a folder or zip of answer sheets, or one sheet, and write the marks into `output`.

    With no `submissions`, the sheets that `output` has already are marked again.
    Unless `fresh`, earlier runs' sheets, options and overrides stand where no new ones are given.
    `overrides` is a path, a dict of scores by id, or a list of rows as dicts. `late` is the penalty
    for a late sheet, such as 2 or "10%".
    With `student`, give that student's marks in full and write nothing. Keywords and `jobs` are
    as for `assign`.
    """
    assignment, nodes = finished_assignment(as_path(folder, "folder")), marking_nodes(marking)
    check_types(bool, "True or False", fresh=fresh)
    check_types(Callable, "a function", progress=progress)
    if student is not None:
        nodes.setdefault("feedback", tree.option("--feedback", "full"))
    path = None if output is None else as_path(output, "output")
    run = partial(
        GradingRun,
        assignment,
        None if submissions is None else as_path(submissions, "submissions"),
        path,
        overrides=None if overrides is None else path_or_table(overrides, "overrides", "score"),
        late=None if late is None else str(late),
        total=read_total(total),
        marking=nodes,
        format=document_format(format),
        fresh=fresh,
    )
    if student is not None:
        return Regraded(run(), assignment.student(str(student)))
    if path is None:
        raise InputError("name a folder for the marks with -o, or one student with --student.")
    jobs = job_count(jobs)
    with locked(path):
        summary = run().everyone(path, jobs, progress)
    return Graded(summary, Origin(str(assignment.path)))
