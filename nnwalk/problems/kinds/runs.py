"""Three training runs to diagnose."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from fractions import Fraction

import numpy as np

from nnwalk.compute.diagnosis import diagnose
from nnwalk.compute.network import Spec
from nnwalk.compute.runs import Run, record
from nnwalk.compute.training import with_rate, with_scaled_inputs
from nnwalk.explain.board import Section
from nnwalk.explain.figures import Style
from nnwalk.explain.notation import Notation
from nnwalk.explain.training import diagnosis_blocks, loss_table, scaling_blocks
from nnwalk.problems.problem import Answer, Part, Problem, bundled, num, variants, vec
from nnwalk.problems.worksheet import diagram
from nnwalk.render.blocks import Page

STEPS = 10
SHOWN = (0, 1, 2, 3, STEPS)
DIVISORS = np.array([Fraction(100), Fraction(10)])
# Scaled inputs must train steadily at this many times the rate that overshot without them.
GAIN = 5
_RATES = ("1e-5", "1e-4", "2e-3")
_WILD_RATES = ("5e-5", "1e-4", "2e-4")
# What each diagnosis says of why a run stands still.
_CAUSES = {
    "dead": "every neuron of a layer is asleep",
    "converging": "it has reached the lowest loss",
    "diverged": "its numbers have overflowed",
    "stalled": "its steps are too small to show",
}
_FIXES = ("add_layers", "more_steps", "scale_inputs", "larger_rate")


def _is_steady(run: Run) -> bool:
    falls = (run.losses[1:] < 0.9 * run.losses[:-1]).all()
    return bool(falls and 1e-6 < run.losses[-1] < run.losses[0] / 100)


def _bounces_back(run: Run) -> bool:
    return bool(
        diagnose(run) == ["overshoot", "converging"]
        and run.losses[1] > 2 * run.losses[0] > 4 * run.losses[-1] > 1e-6
    )


def _dies(run: Run) -> bool:
    """From step 2 on, with an output of 0."""
    frozen = run.losses[1] != run.losses[2] == run.losses[-1]
    return bool(frozen and run.dead_layer == 1 and not run.values["y_hat"].any())


def _scaled(spec: Spec, overshooting: Fraction) -> Spec:
    return with_rate(with_scaled_inputs(spec, DIVISORS), GAIN * overshooting)


def _three_rates(spec: Spec) -> list[Fraction] | None:
    """Rates at which this network falls steadily, bounces back, and dies, if it has them."""
    quick = spec.in_floats()

    def first(fate: Callable[[Run], bool], rates: Iterable[Fraction]) -> Fraction | None:
        return next((rate for rate in rates if fate(record(with_rate(quick, rate), STEPS))), None)

    # Most networks that overshoot die of it, so the middle fate is the one to look for first.
    wild = first(_bounces_back, map(Fraction, _WILD_RATES))
    if not wild or not _is_steady(record(_scaled(quick, wild), STEPS)):
        return None
    steady = first(_is_steady, (wild / 10, wild / 5, wild / 20))
    deadly = first(_dies, (10 * wild, 20 * wild, 50 * wild))
    return [steady, wild, deadly] if steady and deadly else None


class ThreeFates(Problem):
    lesson = "A loss that freezes at $½ y ^ 2$ means an output of 0. Look for dead ReLUs."

    def __init__(self, seed: str | None) -> None:
        for self.spec in variants(bundled("salary"), "three fates", seed):
            rates = list(map(Fraction, _RATES)) if seed is None else _three_rates(self.spec)
            if rates:
                self.runs = [record(with_rate(self.spec, rate), STEPS) for rate in rates]
                break
        self.notation = Notation(self.spec)
        self._target: Fraction = np.asarray(self.spec.targets).item()

    def setup(self, style: Style) -> Page:
        return [
            self.say(
                "A network guesses a salary from age and experience, "
                f"$x = {vec(self.spec.inputs)}$. "
                f"The target is $y = {num(self._target)}$, and the loss is "
                "$L = ½ ( y_hat − y ) ^ 2$."
            ),
            *diagram(self.spec),
            self.say("It was trained three times from the same start. These are the losses:"),
            loss_table(self.runs, style, SHOWN),
        ]

    def parts(self) -> list[Part]:
        (trusted,) = (run.rate for run in self.runs if diagnose(run) == ["converging"])
        last = self.runs[-1]
        causes = dict(sorted(_CAUSES.items()))
        offered = "; ".join(f"{word} ({meaning})" for word, meaning in causes.items())
        return [
            Part(
                "Which learning rate would you trust, and why?",
                [Answer("trusted_rate", "the rate to trust", trusted, picked=True)],
                "Do not judge by the last loss alone. Look at how each run got there.",
            ),
            Part(
                "What is $y_hat$ in the third run, from step 2 on?",
                [Answer("y_hat", "$y_hat$", last.values["y_hat"].item())],
                "Two values of $y_hat$ give that loss. At which of them could no weight move?",
            ),
            Part(
                f"Why will the third run never recover? Choose one: {offered}.",
                [Answer("cause", "the cause", diagnose(last)[-1], tuple(causes))],
                "The error is large, yet nothing moves. What can stop blame on its way back?",
            ),
            Part(
                f"What would cure the trouble at its root? Choose one: {', '.join(_FIXES)}.",
                [Answer("fix", "the cure", "scale_inputs", _FIXES)],
                "By Rule B, what are the first layer's gradients multiplied by?",
            ),
        ]

    def solution(self, style: Style) -> list[Section]:
        produces: tuple[list[str], ...] = (["trusted_rate"], [], ["y_hat", "cause"])
        steady, wild, dead = (
            self.sections(diagnosis_blocks(run, style), names)[0]
            for run, names in zip(self.runs, produces, strict=True)
        )
        steady.blocks.append(self.say("This is the run to trust."))
        wild.blocks.append(self.say("It came back by luck: a jump like that can kill a network."))
        y = self._target
        dead.blocks.append(
            self.say(
                f"The table alone shows this. $½ ( y_hat − {num(y)} ) ^ 2 = {num(y * y / 2)}$ "
                f"means that $y_hat$ is 0 or {num(2 * y)}. At {num(2 * y)} the last neuron would "
                "be awake, its bias would move, and so would the loss."
            )
        )
        cured = record(_scaled(self.spec, self.runs[1].rate), STEPS)
        cure = [
            self.say(
                "Rule B multiplies the first layer's gradients by the inputs, so large inputs "
                "make large steps there."
            ),
            *scaling_blocks(self.spec, DIVISORS, style),
            self.say(f"Now the loss falls steadily at {GAIN} times the rate that overshot:"),
            loss_table([cured], style, SHOWN),
        ]
        return [steady, wild, dead, self.section("the cure: scale the inputs", ["fix"], cure)]
