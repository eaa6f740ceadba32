"""A spec or a practice problem, as one question of a homework. Both kinds look alike from here."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np

from nnwalk.compute.network import Spec
from nnwalk.explain import figures
from nnwalk.explain.figures import Style
from nnwalk.explain.sections import flattened
from nnwalk.grading.task import Task
from nnwalk.problems.catalogue import KINDS
from nnwalk.problems.parts import LetteredPart, letters, parts_of, symbol_of
from nnwalk.render.blocks import Equation, Heading, Page, Prose, Word
from nnwalk.spec.entries import Entry

if TYPE_CHECKING:
    from nnwalk.problems.problem import Problem


@dataclass(frozen=True)
class Practice:
    """A practice problem, by its number."""

    number: int
    # None gives the text's own numbers.
    seed: str | None = None
    # The answers that are asked, or none for all of them.
    ask: tuple[str, ...] = ()
    title: str = ""
    wording: str | None = None
    feedback: str = "full"

    def problem(self) -> Problem:
        problem = KINDS[self.number - 1].build(self.seed)
        problem.wording, problem.asked = problem.wording.chosen(self.wording), self.ask
        return problem


class Posed(Protocol):
    """A question, ready to print and to mark. Its pages are already in its own wording."""

    task: Task

    @property
    def title(self) -> str: ...

    def parts(self) -> list[LetteredPart]: ...

    def statement(self, style: Style) -> Page:
        """The numbers and the conventions, with no title and no answer."""

    def working(self, style: Style) -> Page:
        """The steps that lead to the asked answers."""

    def label(self, name: str) -> Prose:
        """What stands beside the box for an answer."""

    def is_shape(self, name: str) -> bool:
        """Whether the answer is written as 12×12×4."""

    def answer(self, name: str, style: Style) -> Page: ...


class PosedSpec:
    def __init__(self, spec: Spec) -> None:
        self.spec, self.title, self.task = spec, spec.title, Task.of(spec)
        (self._question,) = self.task.questions

    def parts(self) -> list[LetteredPart]:
        return parts_of(self._question)

    def statement(self, style: Style) -> Page:
        from nnwalk.problems.worksheet import statement

        return statement(self.spec, style, self.task)

    def working(self, style: Style) -> Page:
        from nnwalk.problems.solution import working

        return self.task.wording.page(working(self._question, style))

    def _entry(self, name: str) -> Entry:
        return next(entry for entry in self._question.asked if str(entry) == name)

    def label(self, name: str) -> Prose:
        if self.spec.architecture:
            return [name]
        return [[*symbol_of(self.spec, self._entry(name)), "="]]

    def is_shape(self, name: str) -> bool:
        return bool(self.spec.architecture) and self._question.true(self._entry(name)).size > 1

    def answer(self, name: str, style: Style) -> Page:
        entry = self._entry(name)
        value = self._question.true(entry)
        if self.spec.architecture:
            size = "×".join(f"{int(x):,}" if x > 9_999 else str(x) for x in value.flat)
            return [Equation([Word(name), "=", Word(size)])]
        # An array of more than two axes is written a matrix at a time.
        page: Page = []
        for at in np.ndindex(value.shape[:-2]):
            symbol = symbol_of(self.spec, entry._replace(at=entry.at + at))
            page.append(Equation([*symbol, *figures.array(value[(*at, ...)], style).stated]))
        return page


class PosedPractice:
    def __init__(self, practice: Practice) -> None:
        self.problem = practice.problem()
        self.task = self.problem.task(practice.feedback)
        self._asks = {ask.name: ask for ask in self.problem.asks()}
        self.title = practice.title or self.task.wording.text(KINDS[practice.number - 1].title)

    def parts(self) -> list[LetteredPart]:
        """A part that is not asked is printed before the next that is, which may rest on it."""
        found, earlier = [], ""
        for part in self.problem.parts():
            if not (asks := [ask for ask in part.asks if ask.name in self._asks]):
                earlier += f"{part.text} (That is not marked.) "
                continue
            only = " Only some of this is marked." if len(asks) < len(part.asks) else ""
            found.append((self._said(earlier + part.text + only), [ask.name for ask in asks]))
            earlier = ""
        pairs = zip(letters(len(found)), found, strict=True)
        return [LetteredPart(letter, sentence, names) for letter, (sentence, names) in pairs]

    def _said(self, text: str) -> Prose:
        prose = self.problem.notation.prose(text)
        return [self.task.wording.text(x) if isinstance(x, str) else x for x in prose]

    def statement(self, style: Style) -> Page:
        return self.task.wording.page([*self.problem.setup(style), Heading(["What to find"])])

    def working(self, style: Style) -> Page:
        from nnwalk.problems.pages import solution_steps

        steps, asked = solution_steps(self.problem, style), set(self.problem.asked)
        while asked and len(steps) > 1 and asked.isdisjoint(steps[-1].produces):
            steps.pop()
        return self.task.wording.page([*self.problem.setup(style), *flattened(steps)])

    def label(self, name: str) -> Prose:
        return self._said(self._asks[name].label)

    def is_shape(self, name: str) -> bool:
        return self._asks[name].is_shape

    def answer(self, name: str, style: Style) -> Page:
        from nnwalk.problems.pages import answer_line

        return self.task.wording.page([answer_line(self.problem, self._asks[name], style)])


def posed(source: Spec | Practice) -> Posed:
    return PosedSpec(source) if isinstance(source, Spec) else PosedPractice(source)
