"""Where several mistakes give one answer, which of them are worth telling."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from nnwalk.compute.numbers.primitives import Array, Values
from nnwalk.compute.numbers.rounding_habits import ENOUGH_FIGURES
from nnwalk.grading import rounding
from nnwalk.grading.mistakes.changes import Change
from nnwalk.grading.mistakes.trials import Trial, Trials, nudged

# A longer list of possible causes helps nobody.
MOST_LISTED = 3
# How far a rival may miss the answer, in units of the last digit typed.
NEAR_UNITS = 3


class Match(NamedTuple):
    """A mistake that gives the answer."""

    trial: Trial
    blank_values: Values
    # The wrong entries that it gives, here and in later answers.
    entries: int = 0


def _last_digit(x: float, scale: float) -> float:
    """Four figures are enough for an answer, even where they fall short of the places asked."""
    return max(rounding.typed_unit(x, scale), rounding.last_place(x, ENOUGH_FIGURES) if x else 0)


def nearest(matches: list[Match], trials: Trials) -> list[Match]:
    """Where one gives the answer to its last digit, those that only come near are dropped."""
    if len(matches) == 1:
        return matches
    typed = trials.own.honest.numbers[trials.step.name]
    unit = min(_last_digit(x, trials.own.scale) for x in typed if x is not None)
    results = (trials.result(match.trial, trials.points) for match in matches)
    written = [place for place, x in enumerate(typed) if x is not None]
    misses = [np.abs(each - np.array(typed, float))[written].max() / unit for each in results]
    if not any(miss <= 1 for miss in misses):
        return matches
    return [match for match, miss in zip(matches, misses, strict=True) if miss <= NEAR_UNITS]


def likeliest(matches: list[Match]) -> list[Match]:
    """The first, and those that give as many entries and are hardly rarer."""
    best = matches[0]
    level = [
        match
        for match in matches
        if match.entries == best.entries and match.trial.rarity < best.trial.rarity + 1
    ]
    if not best.trial.is_an_edit:
        return level
    # Beside an edit of the formula, a sign or a term lost in one number only says it again.
    repeats = ("flipped_sign", "dropped_term")
    return [match for match in level if match.trial.is_an_edit or match.trial.slip not in repeats]


def _are_one_edit(first: Trial, second: Trial) -> bool:
    """Made once, and made throughout a line or as a habit."""
    one, other = first.mistake, second.mistake
    if not (isinstance(one, Change) and isinstance(other, Change)) or first.step is not second.step:
        return one is other
    return (one.edit.instead, one.edit.named) == (other.edit.instead, other.edit.named)


def distinct(matches: list[Match], trials: Trials) -> list[Trial]:
    """Without repeats. Two mistakes that also agree on other numbers are the same mistake."""
    if len(matches) == 1:
        return [matches[0].trial]
    others = nudged(trials.points, trials.own.walk)
    for step in trials.own.honest.steps:
        others[step.name] = step.by_hand[0](others)
    kept: list[tuple[Trial, Array]] = []
    for match in matches:
        if any(_are_one_edit(match.trial, trial) for trial, _ in kept):
            continue
        result = trials.result(match.trial, others)
        if not any(np.allclose(result, earlier, equal_nan=True) for _, earlier in kept):
            kept.append((match.trial, result))
    return [trial for trial, _ in kept[:MOST_LISTED]]
