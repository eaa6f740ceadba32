"""Dealing each question's variants to the students who have none yet."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from nnwalk.classroom.folder import Assignment
from nnwalk.classroom.homework.questions import Homework
from nnwalk.classroom.students import Student
from nnwalk.classroom.variants import (
    Deck,
    Drawn,
    PracticeDeck,
    class_decimals,
    identity,
)
from nnwalk.classroom.workers import Progress, reported, shared_in_batches
from nnwalk.compute.network import Spec
from nnwalk.errors import InputError
from nnwalk.grading.precision import with_decimals
from nnwalk.problems.posed import Practice
from nnwalk.spec.write import spec_text

# A short question has few variants, and a class may share them while its other questions differ.
MOST_REDRAWS = 8


class Deal(NamedTuple):
    # The instructor's numbers, with the places that the class works to.
    template: Homework
    homeworks: dict[Student, Homework]
    # Who found a first draw taken.
    redrawn: list[Student]


def _deck(assignment: Assignment, place: int, written: Spec | Practice) -> Deck | PracticeDeck:
    assert assignment.seed is not None
    template = assignment.class_homework().sources[place]
    if isinstance(template, Practice):
        return PracticeDeck(assignment.seed, place, template)
    assert isinstance(written, Spec)
    marking = template.marking._replace(ask=written.marking.ask)
    if (places := assignment.draw_decimals[place]) is not None:
        marking = marking._replace(min_decimals=places)
    screened, asking = spec_text(replace(template, marking=marking)), spec_text(template)
    fewest = None
    if written.marking.min_decimals is None:
        settled = template.marking.min_decimals
        fewest = class_decimals(written, template) if settled is None else settled
    return Deck(assignment.seed, place, screened, asking, written.origin, fewest)


def _next_free(
    deck: Deck | PracticeDeck, id: str, taken: Container[object], must_differ: bool
) -> Drawn | None:
    if must_differ:
        return next(each for each in deck.stream(id) if each.numbers not in taken)
    with suppress(InputError):  # The spec has no more variants.
        draws = islice(deck.stream(id), MOST_REDRAWS)
        return next((each for each in draws if each.numbers not in taken), None)
    return None


def _redraws(
    deck: Deck | PracticeDeck,
    firsts: Mapping[Student, Drawn],
    taken: set[object],
    must_differ: bool,
) -> Iterator[tuple[Student, Drawn]]:
    """Another variant for each student whose first one somebody has already."""
    for student, drawn in firsts.items():
        if drawn.numbers in taken and (free := _next_free(deck, student.id, taken, must_differ)):
            drawn = free
            yield student, free
        taken.add(drawn.numbers)


def _with_class_decimals(template: Spec | Practice, drawn: Iterable[Drawn]) -> Spec | Practice:
    """The first run settles the places, for the whole class."""
    if isinstance(template, Practice) or template.marking.min_decimals is not None:
        return template
    return with_decimals(template, max(each.decimals_needed or 0 for each in drawn))


def dealt(
    assignment: Assignment,
    written: Homework,
    added: Sequence[Student],
    jobs: int,
    progress: Progress | None,
) -> Deal:
    """Each new student gets their first variant that is free. `written` is as in its file."""
    template = assignment.class_homework()
    if not added or assignment.seed is None:
        return Deal(template, dict.fromkeys(added, template), [])
    earlier = [assignment.homework(each) for each in set(assignment.students).difference(added)]
    # They draw in the order of their ids, so that the roster's order does not matter.
    students, redrawn = sorted(added), set[Student]()
    settled, columns = template.sources, []
    for place, question in enumerate(written.questions):
        if question.same:
            columns.append([settled[place]] * len(students))
            continue
        with written.naming_faults(place):
            deck = _deck(assignment, place, question.source)
            ids = [each.id for each in students]
            firsts = shared_in_batches(deck.firsts, ids, len(ids), jobs, deck.together())
            doing = "Drawing variant" if written.is_plain else f"Question {place + 1}: variant"
            draws = dict(
                zip(students, reported(firsts, doing, len(students), progress), strict=True)
            )
            taken: set[object] = {identity(each.sources[place]) for each in earlier}
            must_differ = len(settled) == 1 and isinstance(deck, Deck)
            redraws = dict(_redraws(deck, draws, taken, must_differ))
            draws |= redraws
            redrawn.update(redraws)
            settled[place] = _with_class_decimals(settled[place], draws.values())
            columns.append([each.applied_to(settled[place]) for each in draws.values()])
    template = template.with_sources(settled)
    rows = zip(students, zip(*columns, strict=True), strict=True)
    return Deal(template, {each: template.with_sources(row) for each, row in rows}, sorted(redrawn))
