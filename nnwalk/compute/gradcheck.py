"""Checking gradients by nudging each parameter and running the forward pass again."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from nnwalk.compute.formulas import Values
from nnwalk.compute.inexact import decimal_of
from nnwalk.compute.names import parts
from nnwalk.compute.network import Spec
from nnwalk.compute.primitives import Array, as_floats, as_pencil
from nnwalk.compute.steps import PENALTIES, Design, Step
from nnwalk.compute.walk import Walk, run, walk

# Nudges are worked in pencil while nudges × parameters × samples stays under this.
PENCIL_PRODUCTS = 6_000
# Numbers in the widest array of one stack of nudges. Small stacks stay in the processor's cache.
STACK_SIZE = 40_000
RELATIVE_TOLERANCE = 1e-5
# The steps that decide the status, and the share of a loss that is rounding.
_PENCIL_LADDER = [Fraction(1, 10**power) for power in (14, 18, 22, 26)], 1e-44
_FLOAT_LADDER = [Fraction(1, 10**power) for power in (5, 7, 9, 11)], 1e-14


class Checked(NamedTuple):
    """Flat arrays, one entry for each chosen entry of one parameter."""

    backprop: Array
    loss_plus: Array
    loss_minus: Array
    central: Array
    one_sided: Array
    status: Array


def walk_for(spec: Spec, nudges: int) -> Walk:
    """Both passes, in pencil only if all the nudges can be worked that way in good time."""
    cost = nudges * spec.parameter_count * spec.samples_per_update
    return walk(spec if cost <= PENCIL_PRODUCTS else spec.in_floats(), "backward")


class Nudger:
    """The loss after moving single entries of a parameter, many at once."""

    def __init__(self, done: Walk) -> None:
        spec, self.values = done.spec, done.values
        self.pencil = bool(done.values["L"].dtype.hasobject)
        self.loss = self.values["L"][0, 0]
        self.spec = spec
        self.forward = [step for step in done.steps if step.phase == "forward"]

    def number(self, value: Fraction) -> Fraction | float:
        return value if self.pencil else float(value)

    def losses(self, name: str, chosen: Array, h: Fraction) -> Array:
        """L(θ+h) for each chosen entry, by its flat index."""
        layer = parts(name).layer
        later = self.forward[[step.name for step in self.forward].index(f"z{layer}") + 1 :]
        per_stack = STACK_SIZE // (max(self.spec.widths[layer:]) * self.spec.samples_per_update)
        stacks = np.array_split(chosen, -(-len(chosen) // max(per_stack, 1)))
        return np.concatenate([self._stack(name, stack, self.number(h), later) for stack in stacks])

    def _stack(self, name: str, chosen: Array, h: Fraction | float, later: list[Step]) -> Array:
        # Moving W[i,j] by h moves z[i] by h·a[j] and nothing before it. The nudged copies stand
        # side by side as more samples, so that each later layer is one matrix product.
        layer, count, samples = parts(name).layer, len(chosen), self.spec.samples_per_update
        rows, columns = np.unravel_index(chosen, self.values[name].shape)
        z = np.repeat(self.values[f"z{layer}"][:, None, :], count, axis=1)
        z[rows, np.arange(count)] += h * (
            self.values[f"a{layer - 1}"][columns] if name[0] == "W" else 1
        )

        values = dict(self.values)
        values[f"z{layer}"] = z.reshape(len(z), -1)
        values["y"] = np.tile(values["y"], count)
        if "penalty" in values and name[0] == "W":
            values["penalty"] = self._penalties(values[name][rows, columns], h)
        if self.spec.is_batch:
            run([step for step in later if step.kind not in ("penalty", "total")], values, False)
            values["L_each"] = values["L_each"].reshape(count, 1, samples)
            run(later[-1:], values)
        else:
            values["penalty"] = np.reshape(values.get("penalty", 0), (1, -1))
            run([step for step in later if step.kind != "penalty"], values, False)
        return values["L"].reshape(count)

    def _penalties(self, entries: Array, h: Fraction | float) -> Array:
        total, before = self.values["penalty"], entries.reshape(-1, 1, 1)
        for key in Design.of(self.spec).penalties:
            penalty, strength = PENALTIES[key][0], self.values[key]
            total = total + (penalty(strength, before + h) - penalty(strength, before))
        return total

    def loss_scale(self) -> float:
        """How large the terms behind L are, since rounding goes with them and not with L."""
        scale = abs(float(self.loss))
        for dz, z in _blames_and_terms(self.forward, self.values):
            scale += float((np.abs(dz) * (1 + z)).sum())
        return scale


def _blames_and_terms(forward: list[Step], values: Values) -> Iterator[tuple[Array, Array]]:
    for step in forward:
        if step.kind in ("mix", "bend") and f"d{step.name}" in values:
            read = [np.abs(as_floats(values[name])) for name in step.rule.reads]
            size = step.rule.formula(*read) if step.kind == "mix" else np.zeros(1)
            yield as_floats(values[f"d{step.name}"]), size


def check(nudger: Nudger, name: str, chosen: Array, backprop: Array, h: Fraction) -> Checked:
    """Slopes at the step `h`, and a status from smaller steps of the checker's own."""
    with np.errstate(all="ignore"):
        plus, minus = nudger.losses(name, chosen, h), nudger.losses(name, chosen, -h)
        status = _status(nudger, name, chosen, as_floats(backprop), {h: plus, -h: minus})
        step = nudger.number(h)
        central, one_sided = (plus - minus) / (2 * step), (plus - nudger.loss) / step
    if nudger.pencil:
        central, one_sided = as_pencil(central), as_pencil(one_sided)
    return Checked(backprop, plus, minus, central, one_sided, status)


def _status(
    nudger: Nudger, name: str, chosen: Array, backprop: Array, known: dict[Fraction, Array]
) -> Array:
    """Shrink the step until each slope agrees, settles elsewhere, or keeps two different sides."""
    ladder, rounding = _PENCIL_LADDER if nudger.pencil else _FLOAT_LADDER
    noise = rounding * nudger.loss_scale()
    status = np.full(len(chosen), "mismatch", dtype=object)
    pending = np.arange(len(chosen))
    last_central = last_spread = np.full(len(chosen), np.nan)
    for h in ladder:
        plus, minus = (
            known[side][pending] if side in known else nudger.losses(name, chosen[pending], side)
            for side in (h, -h)
        )
        central = as_floats(plus - minus) / float(2 * h)
        spread = np.abs(as_floats((plus - nudger.loss) + (minus - nudger.loss))) / float(h)
        gap = np.abs(central - backprop[pending])
        tolerance = RELATIVE_TOLERANCE * np.abs(central) + noise / float(h) + 1e-300
        agrees = gap <= tolerance
        kink = ~agrees & (spread > tolerance) & (spread > last_spread / 2)
        settled = np.abs(central - last_central) <= gap / 10
        status[pending[agrees]], status[pending[kink]] = "ok", "kink"
        undecided = ~(agrees | kink | settled)
        if not undecided.any():
            break
        pending, last_central, last_spread = (
            pending[undecided],
            central[undecided],
            spread[undecided],
        )
    return status


def figure_agrees(figure: Fraction, gradient: object) -> bool:
    """A user's figure is the gradient to four figures, or rounded to three or more places."""
    true = decimal_of(gradient)
    error = abs(float(figure) - float(true))
    places = next((places for places in range(3, 50) if (figure * 10**places).denominator == 1), 50)
    return error <= 5e-4 * abs(float(true)) or (figure != 0 and error <= 0.5 * 10.0**-places)
