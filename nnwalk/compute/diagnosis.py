"""What became of a training run, read from its losses and its sleeping neurons."""

from __future__ import annotations

import numpy as np

from nnwalk.compute.blame import is_dying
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
    if len(losses) < 4 or losses[-1] <= losses[:-1].max() or losses[-1] / (1 + STILL) <= losses[0]:
        return False
    keeps_rising = len(losses) > RISING_STEPS and (np.diff(losses[-RISING_STEPS - 1 :]) > 0).all()
    return bool(losses[-1] / RUNAWAY > losses[0] or keeps_rising)


def has_levelled(run: Run, share: float = STILL) -> bool:
    """Whether the loss stood still over the last quarter of a run of ten steps or more."""
    tail = run.losses[len(run.losses) * 3 // 4 :]
    return len(run.losses) > 10 and bool(np.ptp(tail) <= share * tail[-1])


def guesses_alike(run: Run) -> bool:
    """Whether the network gives much the same answer to samples whose targets differ."""
    guesses, targets = (as_floats(run.values[name]) for name in ("y_hat", "y"))
    # Labels of ±1 are guessed as probabilities.
    targets = (targets + 1) / 2 if run.spec.loss.likelihood else targets
    with np.errstate(all="ignore"):
        return bool(guesses.std(axis=1).max() < targets.std(axis=1).max() / 5)


def dying_layers(run: Run) -> list[int]:
    return [n for n, asleep in run.asleep_since.items() if is_dying(run.spec, n, len(asleep))]


def diagnose(run: Run) -> list[str]:
    """One or more of: overshoot, dead, diverged, stalled, converging."""
    start, end = run.losses[0], run.losses[-1]
    found = ["overshoot"] * (first_overshoot(run) is not None) + ["dead"] * bool(dying_layers(run))
    if end <= start / 100:
        return [*found, "converging"]
    if run.overflowed or _runs_away(run.losses):
        return [*found, "diverged"]
    if run.dead_layer:
        return found
    if abs(end - start) <= STILL * start or (has_levelled(run, 10 * STILL) and guesses_alike(run)):
        return [*found, "stalled"]
    return [*found, *["converging"] * bool(end < start)]
