"""Writing a student's handout, sheet, solution and key, and writing them anew on a later run."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from nnwalk import files
from nnwalk.classroom.folder import Assignment
from nnwalk.classroom.homework.pages import handout_page, solution_page
from nnwalk.classroom.homework.task import HomeworkTask, QuestionTask
from nnwalk.classroom.records import first_unused, make_folder
from nnwalk.classroom.students import Student
from nnwalk.classroom.variants import answers_of
from nnwalk.compute.network import Spec
from nnwalk.errors import InputError
from nnwalk.explain.figures import Style
from nnwalk.grading.precision import MOST_DECIMALS
from nnwalk.render import formats
from nnwalk.spec.sheet import read_sheet

LARGEST_PAGE = 100 * files.MEGABYTE
# Answer keys are compared to this many places where a question asks for figures, and not places.
ENOUGH_PLACES = 10


class StudentFiles(NamedTuple):
    """What was learnt in writing one student's files."""

    # Every number of their key, rounded to the places that are asked.
    answers: tuple[object, ...]
    # The places of each question, and the answers for which those are too few.
    decimals: tuple[int, ...]
    too_coarse: list[str]
    # Whether any of their old files was replaced.
    is_rewritten: bool


def unused_archive(assignment: Assignment) -> Path:
    return first_unused(lambda number: assignment.path / "replaced" / str(number))


def _is_filled_in(path: Path) -> bool:
    if not os.path.exists(path):
        return False
    try:
        sheet = read_sheet(files.read_bytes(path, LARGEST_PAGE, "sheet"), str(path))
    except InputError:
        return False
    return not all(answer.is_blank for answer in sheet.answers)


def _contents(
    assignment: Assignment, student: Student, task: HomeworkTask
) -> Iterator[tuple[Path, Callable[[], str | bytes]]]:
    """Each file's path, and a function that gives its content, since it may not be needed."""
    handout, key = assignment.handout(student), assignment.key_path(student)
    hand_in = f"Fill in answers.yaml, and hand it in under the name {student.stem}.yaml"
    if not (assignment.has_versions or _is_filled_in(sheet := handout / "answers.yaml")):
        yield sheet, lambda: f"# {hand_in}\n{task.sheet_text()}"
    yield key, partial(task.sheet_text, filled=True)

    def question(format: str) -> str | bytes:
        page = handout_page(task, Style(), student.label, f"{hand_in}.")
        return formats.render(page, format, paper=assignment.paper)

    def solution(format: str) -> str | bytes:
        page = solution_page(task, Style(), assignment.label(student))
        return formats.render(page, format, paper=assignment.paper)

    pages = {} if assignment.has_versions else {handout / "question": question}
    for stem, page in (pages | {key.with_name("solution"): solution}).items():
        for format, suffix in formats.SUFFIXES.items():
            # A page in an earlier run's format must not keep an old date.
            path = stem.with_suffix(suffix)
            if format == assignment.page_format or (format != "json" and os.path.isfile(path)):
                yield path, partial(page, format)


def renew(path: Path, content: str | bytes, kept_as: Path) -> bool:
    """Writes a file, and says whether it replaced one. That is kept, in case it was edited."""
    data = content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content
    old = files.read_bytes(path, LARGEST_PAGE, "usage") if os.path.isfile(path) else b""
    if old == data:
        return False
    if old:
        make_folder(kept_as.parent)
        files.write_whole(kept_as, old)
    files.write_whole(path, data)
    return bool(old)


class Writer(NamedTuple):
    """All that writing a student's files needs. It is sent to other processes."""

    assignment: Assignment
    archive: Path
    # Otherwise only the missing files are written.
    renews: bool
    # Whether this run chose the places, to be enough for each student.
    has_chosen_places: bool

    def write(self, student: Student) -> StudentFiles:
        assignment = self.assignment
        task = HomeworkTask(assignment.homework(student))
        if not assignment.has_versions:
            make_folder(assignment.handout(student))
        replaced = [
            renew(path, content(), self.archive / path.relative_to(assignment.path))
            for path, content in _contents(assignment, student, task)
            if self.renews or not os.path.exists(path)
        ]
        answers = tuple(
            x if isinstance(x, str) else round(x, each.task.decimals or ENOUGH_PLACES)
            for each in task.questions
            for x in answers_of(each.task.key())
        )
        decimals = tuple(each.task.decimals for each in task.questions)
        too_coarse = [name for each in task.questions for name in self._too_coarse(each)]
        return StudentFiles(answers, decimals, too_coarse, any(replaced))

    def _too_coarse(self, question: QuestionTask) -> list[str]:
        # Places that were chosen fall short only if the search for them ran into its limit.
        are_enough = self.has_chosen_places and question.task.decimals < MOST_DECIMALS
        if are_enough or not isinstance(question.question.source, Spec):
            return []
        (walked,) = question.task.questions
        return [question.prefix + name for name in walked.too_coarse]
