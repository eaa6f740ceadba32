"""How much credit the answers earn that follow from an unexplained one."""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence
from fractions import Fraction

import numpy as np

from nnwalk.compute.graph import Step
from nnwalk.compute.numbers.intervals import Interval
from nnwalk.compute.numbers.primitives import Array
from nnwalk.grading import roles
from nnwalk.grading.fillers import copies_a_target, fillers
from nnwalk.grading.honest import reads_of
from nnwalk.grading.marks import Verdict
from nnwalk.grading.own_working import OwnWorking
from nnwalk.grading.precision import TOLERANCE, change


def has_none_right(verdicts: Iterable[Verdict]) -> bool:
    """Whether two or more entries are written, and every one is wrong."""
    written = [verdict for verdict in verdicts if verdict != "missing"]
    return len(written) > 1 and set(written) == {"wrong"}


def share_after(
    causes: Sequence[str], all_wrong: Container[str], sparing: Container[str]
) -> tuple[Fraction, list[str]]:
    """The share of follow-through credit that these errors leave, and those of them that cut it.

    An answer that spares the work leaves none, and each with no right entry leaves half.
    """
    if culprits := [cause for cause in causes if cause in sparing]:
        return Fraction(0), culprits
    culprits = [cause for cause in causes if cause in all_wrong]
    return Fraction(1, 2 ** len(culprits)), culprits


class Credit:
    """Follow-through rewards work, so numbers that took none earn less for what comes of them."""

    def __init__(self, own: OwnWorking) -> None:
        self.own, self.walk, self.numbers = own, own.walk, own.honest.numbers
        self.fillers = fillers(own)
        # Unexplained answers with no right entry. Each halves the credit for what follows.
        self.all_wrong: set[str] = set()
        # Unexplained answers that take the place of the work, or leave none to do.
        self.trivial: set[str] = set()
        # Slips that cut a branch out of the network, so that its gradients are 0 with no working.
        self.pruning: set[str] = set()
        # For each quantity, the answers that have made the working of it trivial.
        self.spared_by: dict[str, set[str]] = {}

    def is_idle(self, step: Step) -> bool:
        """Whether the answer is zeros or the old values, to within rounding."""
        reach = min(1.01 / self.own.scale, TOLERANCE * float(change(step, self.walk).max()))
        typed = np.array(self.numbers[step.name], float)
        gaps = (typed, typed - roles.baseline(step, self.walk).ravel())
        return any(np.nanmax(np.abs(gap)) <= reach for gap in gaps)

    def is_only_copied(self, step: Step) -> bool:
        """Whether the answer was copied in place of working it, whatever edit would give it too."""
        return step.name in self.fillers or copies_a_target(step, self.own)

    def note_unexplained(self, step: Step, verdicts: list[Verdict]) -> None:
        if has_none_right(verdicts):
            self.all_wrong.add(step.name)
        if self.is_idle(step) or self.is_only_copied(step) or self._skips_the_update(step):
            self.trivial.add(step.name)
            self.spared_by[step.name].add(step.name)

    def note_one_entry(self, name: str) -> None:
        """The answer turns out to come of one wrong entry in a blank step."""
        self.all_wrong.discard(name)

    def note_cut_off(self, step: Step, payers: Sequence[str]) -> None:
        self.pruning.update(payers)
        self.spared_by[step.name].update(payers)

    def note_step(self, step: Step, spans: list[Interval], causes: Iterable[str]) -> None:
        """`spans` is the step as it follows from the student's numbers."""
        spared = set().union(*(self.spared_by.get(name, ()) for name in reads_of(step)))
        if all_wrong := self.all_wrong.intersection(causes):
            if self._has_vanished(step, spans):
                spared |= all_wrong
            spared |= {name for name in all_wrong if self._is_as_from_zeros(step, name)}
        self.spared_by[step.name] = spared

    def share(self, name: str, causes: Iterable[str]) -> tuple[Fraction, list[str]]:
        """Of the credit for this answer's follow-through, and the answers that cut it."""
        causes = [cause for cause in causes if cause != name]
        spared = self.spared_by[name] & (self.trivial | self.all_wrong)
        if self.pruning and (step := self.walk.step(name)) and self.is_idle(step):
            spared |= self.spared_by[name] & self.pruning
        return share_after(causes, self.all_wrong, spared)

    def _skips_the_update(self, step: Step) -> bool:
        """A new value that moves the wrong way, with no update shown, is worse than the old one."""
        blanks = self.own.honest.blanks_before(step) if step.phase == "again" else []
        if not any(map(roles.is_update, blanks)):
            return False
        old = roles.baseline(step, self.walk).ravel()
        typed, true = np.array(self.numbers[step.name], float), self.walk.floats[step.name]
        return bool(((typed - old) * (true.ravel() - old) < 0).all())

    def _has_vanished(self, step: Step, spans: list[Interval]) -> bool:
        return all(x == 0 for x in spans) and bool(self.walk.floats[step.name].any())

    def _is_as_from_zeros(self, step: Step, name: str) -> bool:
        """Whether zeros in place of an answer give the same, as equal scores do in a softmax."""
        route, points = step.by_hand[0], self.own.points()
        if name not in route.reads:
            return False
        own, from_zeros, from_truth = (
            route(points | {name: value})
            for value in (points[name], 0 * points[name], self.walk.floats[name])
        )
        return bool(_same(own, from_zeros) and not _same(own, from_truth))


def _same(first: Array, second: Array) -> bool:
    return np.allclose(first, second, rtol=1e-12, atol=0)
