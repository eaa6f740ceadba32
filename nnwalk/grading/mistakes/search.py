"""Choosing the mistake that explains a wrong answer, at its own step or at earlier blank ones."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress, islice
from typing import NamedTuple

import numpy as np

from nnwalk.compute.graph import Step
from nnwalk.compute.numbers.intervals import Interval
from nnwalk.compute.numbers.primitives import Array
from nnwalk.grading import rounding
from nnwalk.grading.mistakes.changes import common_changes
from nnwalk.grading.mistakes.edits import LESS_USUAL
from nnwalk.grading.mistakes.evidence import Evidence, Target, is_shifted
from nnwalk.grading.mistakes.rivals import Match, distinct, likeliest, nearest
from nnwalk.grading.mistakes.trials import Trial, Trials, habits, single_trials
from nnwalk.grading.own_working import MOST_BLANK_STEPS, OwnWorking

# Of the trials that come near an answer, the likeliest so many are weighed, and then confirmed.
MOST_WEIGHED, MOST_CONFIRMED = 100, 12
# For one sheet, so that a wild one cannot take long.
MOST_TRIALS = 50_000
# After so many answers that no edit gives, a match on the same sheet is most likely luck.
MOST_SEARCHES_IN_VAIN = 5
# A habit runs through every time step and update, and takes one trial however long they are.
MOST_STEPS_OF_A_HABIT = 200


class Finding(NamedTuple):
    slips: list[str]
    # Each mistake that fits, the likeliest first. It is empty where the answer is simply the right
    # one transposed, or shifted by a power of ten.
    trials: Sequence[Trial] = ()
    # What the blank steps on the way must have held.
    blank_values: Mapping[str, Array] = {}
    # All that could lie behind it. Two findings that share one are charged once.
    identities: frozenset[tuple[str, str | float]] = frozenset()

    @property
    def is_only_a_shift(self) -> bool:
        return self.slips == ["decimal_point"]

    def completes(self, earlier: Finding) -> bool:
        return any(late.completes(first) for late in self.trials for first in earlier.trials)

    def beside(self, other: Finding | None) -> Finding:
        """This slipped point, with an edit that gives the same answer put first if it is likelier.

        A factor of 0.1 that is left out, for one, looks just like a slipped point.
        """
        if other is None or other.trials[0].rarity >= LESS_USUAL + bool(self.blank_values):
            return self
        slips = list(dict.fromkeys([*other.slips, *self.slips]))
        return other._replace(slips=slips, identities=self.identities | other.identities)


class Search:
    def __init__(self, own: OwnWorking) -> None:
        self.own, self.scale = own, own.scale
        self.trials_left, self.in_vain = MOST_TRIALS, 0

    def among_common_slips(self, step: Step, target: Target) -> Finding | None:
        """These are few and likely, so it is enough that one gives the answer."""
        trials = Trials(self.own, step, MOST_STEPS_OF_A_HABIT)
        worth_trying = self._common_trials(trials, target)
        matches = [
            match for each in worth_trying for match in self._confirmed(trials, each, target)
        ]
        identities = frozenset(match.trial.identity for match in matches)
        # Any other slip is likelier than a slipped point. A point is likelier to have slipped in
        # the answer itself than in a blank step.
        if likely := [match for match in matches if match.trial.slip != "decimal_point"]:
            matches = likely
        elif not (matches and matches[0].trial.step is step) and self._is_shifted(step, target):
            return Finding(["decimal_point"], identities=identities)
        if not matches:
            return None
        matches = nearest(matches, trials)
        slips = list(dict.fromkeys(match.trial.slip for match in matches))
        return Finding(slips, distinct(matches, trials), matches[0].blank_values, identities)

    def _common_trials(self, trials: Trials, target: Target) -> Iterator[Trial]:
        """All at the answer's own step, and those in blank steps that come near it in floats."""
        own, *blanks = singles = single_trials(self.own, trials.steps, common_changes)
        yield from own
        for lot in filter(None, blanks[:MOST_BLANK_STEPS]):
            results = trials.results_from(lot[0].step, lot)
            yield from compress(lot, target.could_be(results, self.scale))
        with_own = (habit for habit in habits(singles) if trials.step.name in habit.also)
        for habit in (*habits(blanks), *with_own):
            if target.could_be(trials.result(habit, trials.points), self.scale):
                yield habit

    def among_all_edits(self, step: Step, target: Target) -> Finding | None:
        """These are many, so one must come nearer to the answer than chance would."""
        if self.trials_left <= 0 or self.in_vain >= MOST_SEARCHES_IN_VAIN:
            return None
        trials = Trials(self.own, step)
        if not (matches := sorted(self._matches(trials, target), key=lambda match: -match.entries)):
            self.in_vain += 1
            return None
        matches = likeliest(nearest(matches, trials))
        best, listed = matches[0], distinct(matches, trials)
        made = [each for trial in listed for each in (trial, trial.second) if each]
        slips = list(dict.fromkeys(trial.slip for trial in made))
        return Finding(slips, listed, best.blank_values, frozenset(t.identity for t in made))

    def is_sound(self, step: Step, edit: Finding) -> bool:
        """Whether it is another form of the formula, which only rounding has led astray."""
        truths = self.own.walk.floats
        result = Trials(self.own, step).result(edit.trials[0], truths)
        return np.allclose(result, truths[step.name].ravel(), rtol=1e-9, atol=0)

    def gives_exactly(self, step: Step, edit: Finding) -> bool:
        """Whether a wrong formula comes to the very numbers typed, with no rounding at all."""
        trials, trial = Trials(self.own, step), edit.trials[0]
        typed = np.array(self.own.honest.numbers[step.name], float)
        misses = np.abs(trials.result(trial, trials.points) - typed)
        return trial.is_an_edit and not (misses > 0.01 / self.scale).any()

    def entries_given(self, step: Step, finding: Finding) -> list[int]:
        """The places of the entries that are as the slip gives them, and not as they should be."""
        steps = [*self.own.honest.blanks_before(step), step]
        routes = finding.trials[0].usual_routes if finding.trials else {}
        slipped = self.own.redone_in_floats(steps, self.own.points(), routes, {}).get(step.name)
        if slipped is None:
            return []
        right = step.by_hand[0](self.own.points())
        entries = zip(self.own.honest.numbers[step.name], slipped.flat, right.flat, strict=True)
        return [
            place
            for place, (x, wrong, true) in enumerate(entries)
            if x is not None
            and abs(x - true) > max(2 * abs(x - wrong), rounding.typed_unit(x, self.scale))
        ]

    def _is_shifted(self, step: Step, target: Target) -> bool:
        wrong = [target.numbers[place] or 0 for place in target.expected]
        spans = list(target.expected.values())
        return not step.quantity.is_whole and is_shifted(wrong, spans, self.scale)

    def _matches(self, trials: Trials, target: Target) -> Iterator[Match]:
        """The likeliest first."""
        step, lots = trials.step, list(trials)
        if not (tried := [trial for lot, _ in lots for trial in lot]):
            return
        self.trials_left -= len(tried)
        right = step.by_hand[0](trials.points).ravel()
        results = np.concatenate([results for _, results in lots])
        rarities = np.array([trial.rarity for trial in tried])
        evidence = Evidence(target, right, self.scale, results, rarities)

        def is_beyond_chance(row: int) -> bool:
            is_only_the_sign = tried[row].step is step and np.array_equal(results[row], -right)
            is_told_by_zeros = tried[row].is_an_edit and evidence.has_telling_zeros(row)
            return is_only_the_sign or is_told_by_zeros or evidence.is_beyond_chance(row)

        for row in islice(filter(is_beyond_chance, evidence.near()[:MOST_WEIGHED]), MOST_CONFIRMED):
            trial = tried[row]
            is_miscopy = trial.slip == "miscopied" and trial.is_in_the_writing
            if is_miscopy and evidence.misses[row, evidence.wrong].any():
                continue
            given = target.only(evidence.gives[row])
            entries = int(evidence.gives[row, evidence.wrong].sum())
            for match in self._confirmed(trials, trial, given, evidence.is_exact(row)):
                yield match._replace(entries=entries + self._later_entries(step, match))

    def _confirmed(
        self, trials: Trials, trial: Trial, target: Target, is_exact: bool = False
    ) -> Iterator[Match]:
        """On intervals, unless it `is_exact` in floats to the last digit. A count must be exact."""
        own = self.own
        if trials.step.quantity.is_whole:
            is_given = target.is_exactly(trials.result(trial, trials.points))
        else:
            is_given = is_exact or target.is_given_by(self._on_intervals(trials, trial), self.scale)
        if is_given:
            changed = own.redone(own.blanks, trial.routes)
            if not own.is_ruled_out(changed):
                yield Match(trial, changed)

    def _on_intervals(self, trials: Trials, trial: Trial) -> list[list[Interval]]:
        """The answer by each route."""
        own, instead, (*blanks, step) = self.own, trial.routes, trials.steps
        changed = own.redone(blanks, instead)
        if step.name in instead:
            return rounding.worked(instead[step.name], ChainMap(changed, own.values), self.scale)
        return own.reached(step, changed)

    def _later_entries(self, step: Step, match: Match) -> int:
        """How many wrong entries of other answers the same mistake gives."""
        honest, changed = self.own.honest, match.blank_values
        others = (s for s in honest.steps if s.name in honest.numbers and s.name != step.name)
        return sum(
            honest.verdicts[other.name].count("wrong")
            for other in others
            if not changed.keys().isdisjoint(other.by_hand[0].reads)
            if rounding.all_fit(honest.numbers[other.name], self.own.reached(other, changed))
        )
