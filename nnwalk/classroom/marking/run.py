"""Marking a whole class."""

from __future__ import annotations

import os
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import closing
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

from nnwalk import files
from nnwalk.classroom.folder import Assignment
from nnwalk.classroom.homework.scores import written_score
from nnwalk.classroom.homework.task import HomeworkTask
from nnwalk.classroom.marking import changes, gradebook
from nnwalk.classroom.marking.copies import find_copies
from nnwalk.classroom.marking.examiner import Examiner
from nnwalk.classroom.marking.feedback_folder import FEEDBACK
from nnwalk.classroom.marking.gradebook import Gradebook, Mark, Options
from nnwalk.classroom.marking.migration import ledger_in
from nnwalk.classroom.marking.outcomes import StudentOutcome, Submission
from nnwalk.classroom.marking.overrides import Override, chosen_files, part_points
from nnwalk.classroom.marking.overrides_file import COLUMNS, override_warnings, read_overrides
from nnwalk.classroom.marking.summary import COPIED, Summary
from nnwalk.classroom.students import Student
from nnwalk.classroom.submissions.choosing import Chooser, Standing
from nnwalk.classroom.submissions.ledger import RECEIVED, Choice, Receipt
from nnwalk.classroom.submissions.matching import Matcher
from nnwalk.classroom.submissions.notices import Notice
from nnwalk.classroom.submissions.reading import (
    Unmarked,
    Worth,
    handed_in,
)
from nnwalk.classroom.submissions.sorting import Pile, add_earlier_strays, sort_uploads
from nnwalk.classroom.submissions.uploads import is_one_sheet, opened
from nnwalk.classroom.workers import Progress, reported, shared_out
from nnwalk.errors import InputError, clipped
from nnwalk.grading.marks import Marks
from nnwalk.render import formats
from nnwalk.spec import tree
from nnwalk.spec.rubric import read_cost
from nnwalk.spec.settings import MARKING_KEYS
from nnwalk.spec.table import Spreadsheet, load_table
from nnwalk.spec.tree import TextNode


def _on_outcomes(outcomes: Sequence[StudentOutcome]) -> Iterator[Notice]:
    for each in outcomes:
        id, names = each.student.id, "; ".join(each.files)
        if each.remark:
            status = "warning" if each.status in ("graded", "overridden") else each.status
            yield Notice(status, id, names, each.remark)
        if each.is_late:
            taken = (
                written_score(each.late_penalty, each.max_score) if each.late_penalty else "Nothing"
            )
            yield Notice("late", id, names, f"It is late. {taken} is taken off.")


def _on_copies(outcomes: Sequence[StudentOutcome], is_plain: bool) -> Iterator[Notice]:
    for copy in find_copies([outcome.traces for outcome in outcomes]):
        whose = clipped(" or ".join(outcomes[each].student.id for each in copy.sources), 400)
        where = "" if is_plain else f" in {', '.join(f'q{place + 1}' for place in copy.questions)}"
        reason = f"It holds the numbers of {whose}{where}."
        if copy.is_mutual:
            reason = f"It has the same unexplained mistakes as {whose}{where}."
        own = outcomes[copy.student]
        yield Notice(COPIED, own.student.id, "; ".join(own.files), reason)


def _plain(node: TextNode) -> Any:
    """A marking option as JSON can hold it."""
    return {key: item.text() for key, item in node.pairs()} if node.is_mapping else node.text()


def _relative_path(path: Path, start: Path) -> str:
    try:
        return Path(os.path.relpath(path.resolve(), start.resolve())).as_posix()
    except ValueError:  # On another drive.
        return str(path.resolve())


class GradingRun:
    """One run of `grade`. An option that is not given is as in the last run into `output`."""

    def __init__(
        self,
        assignment: Assignment,
        source: Path | None,
        output: Path | None,
        *,
        overrides: Path | Spreadsheet | None,
        late: str | None,
        total: Fraction | None,
        marking: Mapping[str, TextNode],
        format: str | None,
        fresh: bool,
    ) -> None:
        self.assignment, self.source = assignment, source
        self.book = gradebook.gradebook_for(assignment, output)
        if source is None and (fresh or not self.book.students):
            raise InputError(
                "name the submissions: a folder, a zip or one sheet. You may leave them out only "
                "to mark again, without --fresh, the sheets that the folder of marks has already."
            )
        before = Options() if fresh else self.book.options
        remembered = tree.from_python(before.marking, str(output), "usage").fields(MARKING_KEYS)
        marking = {**remembered, **marking}
        self.task = HomeworkTask(assignment.class_homework(marking))
        total = total or before.total
        plain = {key: _plain(node) for key, node in marking.items()}
        self.options = Options(total, plain, format or before.page_format, late or before.late)
        penalty = read_cost(tree.option("--late", self.options.late or "0"))
        out_of = total or self.task.total
        self.examiner = Examiner(
            assignment.without_students(), marking, out_of, bool(total), penalty
        )
        self.fresh = fresh
        self.overrides = self._overrides_with(overrides, output)
        self.students = {student.id: student for student in assignment.students}
        # These are passed over if they lie within the folder of submissions.
        self.ours = [assignment.path, assignment.path / "private", assignment.path / "handouts"]
        if output:
            self.ours += [output, output / FEEDBACK, output / RECEIVED]
        self.ledger = ledger_in(output, self.book, assignment, fresh)
        earlier = Standing(self.ledger, chosen_files(self.book.overrides))
        self.before = changes.RunState(self.book, {id: earlier.of(id) for id in self.students})
        if fresh:
            self.ledger.choices.clear()

    def _overrides_with(
        self, given: Path | Spreadsheet | None, output: Path | None
    ) -> Mapping[str, Override]:
        """Those of earlier runs, with the given ones added."""
        earlier = {} if self.fresh else self.book.overrides
        if isinstance(given, Path):
            if output:
                gradebook.refuse_own_file(output, given)
            given = load_table(given, "usage", COLUMNS)
        if given is None:
            return earlier
        full_marks = {"": self.examiner.out_of, **part_points(self.task)}
        return read_overrides(given, self.assignment, full_marks, earlier)

    def _submission(self, id: str, work: Choice | None) -> Submission:
        receipts, beside = (work.receipts, work.beside) if work else ([], ())
        for receipt in receipts:
            self.ledger.load(receipt)
        names = tuple(receipt.name for receipt in receipts)
        override, is_dropped = self.overrides.get(id, Override()), id in self.assignment.dropped
        return Submission(
            self.students[id], names, handed_in(receipts), override, beside, is_dropped
        )

    def _appraise(self, jobs: int, sheets: Sequence[tuple[str, Receipt]]) -> list[Worth]:
        alone = (self._submission(id, Choice([receipt], 0)) for id, receipt in sheets)
        return list(shared_out(self.examiner.worth, alone, len(sheets), jobs))

    def _pile(self, matcher: Matcher, chosen: Container[str]) -> Pile:
        if self.source is None:
            return sort_uploads([], matcher, self.ledger, self.task, chosen)
        with opened(self.source, self.ours) as uploads:
            pile = sort_uploads(uploads, matcher, self.ledger, self.task, chosen)
        # One file that is nobody's is more likely a slip of the hand than the class's work.
        if is_one_sheet(self.source) and pile.strays and pile.strays[0].name not in chosen:
            raise InputError(
                f"{self.source}: {pile.strays[0].reason} Call it ID.yaml, with its student's id."
            )
        return pile

    def _choose(self, ids: Sequence[str], jobs: int) -> tuple[Chooser, Pile]:
        matcher, chosen = Matcher(self.assignment.students), chosen_files(self.overrides)
        pile = self._pile(matcher, set(chosen.values()))
        if not self.fresh:
            add_earlier_strays(pile, matcher, self.ledger)
        self.ledger.name_copies(self.students)
        chooser = Chooser(self.ledger, pile, chosen)
        chooser.settle(ids, partial(self._appraise, jobs))
        return chooser, pile

    def one(self, student: Student) -> tuple[StudentOutcome, Override, Marks | Unmarked]:
        """Marks one student, and writes nothing."""
        chooser, _ = self._choose([student.id], jobs=1)
        own = self._submission(student.id, chooser.standing.of(student.id))
        outcome, marks = self.examiner.examine(own)
        return outcome, own.override, marks

    def everyone(self, output: Path, jobs: int, progress: Progress | None) -> Summary:
        formats.require(format := self.options.page_format)
        chooser, pile = self._choose(list(self.students), jobs)
        work = {id: chooser.standing.of(id) for id in self.students}
        with gradebook.drafted(output) as draft:
            mark = partial(self.examiner.give_feedback, draft / FEEDBACK, format)
            sheets = (self._submission(id, own) for id, own in work.items())
            with closing(shared_out(mark, sheets, len(work), jobs)) as results:
                outcomes = list(reported(results, "Marking student", len(work), progress))
            problems = self._notices(chooser, outcomes)
            for outcome in outcomes:
                if outcome.shows_truth:
                    self.ledger.revealed.setdefault(outcome.student.id, len(self.ledger.receipts))

            book = self._new_book(output, chooser, outcomes)
            now = changes.RunState(book, work, {o.student.id for o in outcomes if o.is_late})
            changed = changes.between(self.before, now, output, self.fresh)
            present = set(pile.receipts())
            kept = [id for id, own in work.items() if own and present.isdisjoint(own.receipts)]
            warnings = chooser.warnings + self._warnings(outcomes)
            summary = Summary(self.task, outcomes, problems, kept, changed, warnings)
            self._write(draft, output, summary, book)
        return summary

    def _notices(self, chooser: Chooser, outcomes: Sequence[StudentOutcome]) -> list[Notice]:
        marked = [each.student.id for each in outcomes if each.parts and len(each.files) == 1]
        notices = [*_on_outcomes(outcomes), *chooser.problems, *chooser.after_answers(marked)]
        notices += _on_copies(outcomes, self.task.homework.is_plain)
        return sorted(notices, key=lambda each: each.status)

    def _new_book(
        self, output: Path, chooser: Chooser, outcomes: Sequence[StudentOutcome]
    ) -> Gradebook:
        return self.book._replace(
            students=[
                each._replace(canvas_id=each.canvas_id or chooser.canvas_id(each.id))
                for each in self.assignment.students
            ],
            overrides=self.overrides,
            options=self.options,
            marks={outcome.student.id: Mark.of(outcome) for outcome in outcomes},
            assignment_path=_relative_path(self.assignment.path, output),
            canvas_points=self.assignment.canvas_points,
        )

    def _write(self, draft: Path, output: Path, summary: Summary, book: Gradebook) -> None:
        gradebook.write_tables(draft, summary.outcomes, summary.problems)
        changes.write_changes(draft, output, summary.changes)
        self.ledger.write(draft)
        for format in {self.options.page_format, "html"}:
            page = formats.render(summary.page(format in ("html", "latex", "pdf")), format)
            files.write_whole(draft / f"summary{formats.SUFFIXES[format]}", page)
        summary.warnings.extend(gradebook.publish(draft, output, book))

    def _warnings(self, outcomes: Sequence[StudentOutcome]) -> list[str]:
        warnings = override_warnings(self.book.overrides, self.overrides)
        is_new = self.options.late != self.book.options.late and self.examiner.late_penalty.amount
        if is_new and not any(outcome.is_late for outcome in outcomes):
            warnings.append(
                "No sheet is known to be late. Only Canvas's download says so; otherwise put yes "
                "in a column `late` of --overrides."
            )
        return warnings
