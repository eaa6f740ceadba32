"""Starting a new assignment, or taking up the one that a folder already holds."""

from __future__ import annotations

import os
import secrets
from dataclasses import replace
from pathlib import Path

from nnwalk.classroom.folder import Assignment, stored_assignment
from nnwalk.classroom.homework.questions import Homework, HomeworkQuestion
from nnwalk.classroom.variants import as_set, draw_decimals
from nnwalk.compute.network import Spec
from nnwalk.errors import InputError
from nnwalk.files import ASSIGNMENT_RECORD
from nnwalk.grading.precision import default_decimals, with_decimals
from nnwalk.problems.posed import Practice
from nnwalk.spec.write import spec_text


def _as_set(question: HomeworkQuestion) -> tuple[Spec | Practice, int | None]:
    """The question as the class has it, and the places at which a variant must show its slips."""
    if isinstance(source := question.source, Practice):
        return source, None
    asking = as_set(source, question.same)
    if question.same:
        return with_decimals(asking, default_decimals(asking)), None
    return asking, draw_decimals(source)


def new_assignment(path: Path, homework: Homework, seed: str | None) -> Assignment:
    for name in ("handouts", "private"):
        if os.path.lexists(path / name):
            raise InputError(
                f"{path} has {name}/ but no {ASSIGNMENT_RECORD}. Choose another folder with -o."
            )
    found = []
    for place, question in enumerate(homework.questions):
        with homework.naming_faults(place):
            found.append(_as_set(question))
    sources, places = zip(*found, strict=True)
    template = homework.with_sources(sources).numbers_only().text()
    if homework.is_same_for_all:
        return Assignment(path, template, None, draw_decimals=places)
    seed = secrets.token_hex(16) if seed is None else seed
    return Assignment(path, template, seed, draw_decimals=places)


def _has_numbers_of(question: HomeworkQuestion, stored: Spec | Practice) -> bool:
    """Whether it is the stored question, apart from its words and the places that were chosen."""
    source = replace(question.source, title=stored.title, wording=stored.wording)
    if isinstance(source, Practice) or isinstance(stored, Practice):
        return source == stored
    decimals = source.marking.min_decimals
    if decimals is None:
        decimals = stored.marking.min_decimals

    def is_stored(candidate: Spec) -> bool:
        return spec_text(with_decimals(candidate, decimals)) == spec_text(stored)

    return is_stored(source) or is_stored(as_set(source, question.same))


def _difference(stored: Assignment, homework: Homework, seed: str | None) -> str:
    """How the folder's first command differed, in a way that changes numbers, or else nothing."""
    before = stored.class_homework()
    if homework.is_same_for_all != (stored.seed is None):
        return "without --same" if homework.is_same_for_all else "with --same"
    if stored.seed is not None and seed not in (None, stored.seed):
        return "with another seed"
    if (homework.is_plain, len(homework.questions)) != (before.is_plain, len(before.questions)):
        return "from another spec, or with other questions"
    for number, (now, was) in enumerate(zip(homework.questions, before.questions, strict=True), 1):
        is_dealt_alike = homework.is_plain or now.same == was.same
        if not (is_dealt_alike and _has_numbers_of(now, was.source)):
            which = "" if homework.is_plain else f" for question {number}"
            return f"from another spec{which}, or with other marking options"
    return ""


def resumed_assignment(path: Path, homework: Homework, seed: str | None) -> Assignment:
    stored = stored_assignment(path)
    if difference := _difference(stored, homework, seed):
        raise InputError(
            f"{path} was assigned {difference}, and its students' numbers must not change. "
            f"Repeat that command ({ASSIGNMENT_RECORD} has its spec and seed), "
            "or choose another folder with -o."
        )
    return stored
