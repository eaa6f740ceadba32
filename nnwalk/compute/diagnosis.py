"""What became of a training run, read from its losses and its sleeping neurons."""

from __future__ import annotations

import numpy as np

from nnwalk.compute.primitives import Array, as_floats
from nnwalk.compute.runs import Run

# A loss that changes by less than this share of itself has not moved.
STILL = 1e-3
# A loss this many times its start, and at its highest yet, is not coming back.
RUNAWAY = 1_000
# Nor is one that has risen for this many steps in a row.
RISING_STEPS = 10


def first_overshoot(run: Run) -> int | None:
    """The first step whose loss is clearly above an earlier one."""
    losses = run.losses
    best = np.fmin.accumulate(losses)
    if run.spec.samples_per_update < run.spec.sample_count:
        # A mini-batch pulls towards its own samples, so small rises are normal.
        rose = losses / 2 > best + losses[0] / 20
    else:
        rose = losses / 1.01 > best + losses[0] * 1e-6
    if losses[-1] / (1 + STILL) > losses[0] and not rose.any():
        rose = losses / (1 + STILL) > losses[0]
    return int(rose.argmax()) if rose.any() else None


def _runs_away(losses: Array) -> bool:
    if len(losses) < 4 or losses[-1] < losses.max() or losses[-1] / (1 + STILL) <= losses[0]:
        return False
    keeps_rising = len(losses) > RISING_STEPS and (np.diff(losses[-RISING_STEPS - 1 :]) > 0).all()
    return bool(losses[-1] / RUNAWAY > losses[0] or keeps_rising)


def has_levelled(run: Run, share: float = STILL) -> bool:
    """Whether the loss stood still over the last quarter of a run of ten steps or more."""
    tail = run.losses[len(run.losses) * 3 // 4 :]
    return len(run.losses) > 10 and bool(np.ptp(tail) <= share * tail[-1])


def guesses_alike(run: Run) -> bool:
    """Whether the network gives much the same answer to samples whose targets differ."""
    guesses, targets = (np.ptp(as_floats(run.values[name]), axis=1) for name in ("y_hat", "y"))
    return bool(guesses.max() < targets.max() / 10)


def diagnose(run: Run) -> list[str]:
    """One or more of: overshoot, diverged, dead, stalled, converging."""
    start, end = run.losses[0], run.losses[-1]
    found = ["overshoot"] * (first_overshoot(run) is not None)
    if run.overflowed:
        return [*found, "diverged"]
    is_solved = end <= start / 100
    if run.dead_layer:
        return [*found, "dead", *["converging"] * bool(is_solved)]
    if _runs_away(run.losses):
        return [*found, "diverged"]
    if is_solved:
        return [*found, "converging"]
    if abs(end - start) <= STILL * start or (has_levelled(run, 10 * STILL) and guesses_alike(run)):
        return [*found, "stalled"]
    return [*found, *["converging"] * bool(end < start)]
