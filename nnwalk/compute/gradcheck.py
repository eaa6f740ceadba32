"""Checking gradients by nudging each parameter and running the forward pass again."""

from __future__ import annotations

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from nnwalk.compute.network import Spec
from nnwalk.compute.nudges import Nudger
from nnwalk.compute.numbers.inexact import decimal_of
from nnwalk.compute.numbers.primitives import Array, as_floats, as_pencil
from nnwalk.compute.walk import Walk, at_rest, work_through

# A check is worked in pencil while nudges × parameters × samples is no more than this.
MOST_PENCIL_CHECK_WORK = 6_000
# Backprop agrees with a measured slope when it is within this share of it.
RELATIVE_TOLERANCE = 1e-5


class _StepSizes(NamedTuple):
    # They are tried in turn, each smaller than the last, until an entry has its status.
    steps: list[Fraction]
    # The share of a loss that may be rounding error.
    rounding: float


_IN_PENCIL = _StepSizes([Fraction(1, 10**power) for power in (14, 18, 22, 26)], 1e-44)
_IN_FLOATS = _StepSizes([Fraction(1, 10**power) for power in (5, 7, 9, 11)], 1e-14)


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
    spec = at_rest(spec)
    if nudges * spec.cost > MOST_PENCIL_CHECK_WORK:
        spec = spec.in_floats()
    return work_through(spec, "backward")


def check(nudger: Nudger, name: str, chosen: Array, backprop: Array, h: Fraction) -> Checked:
    """Slopes at the step `h`, and a status from smaller steps of the checker's own."""
    with np.errstate(all="ignore"):
        plus, minus = nudger.losses(name, chosen, h)
        status = _status(nudger, name, chosen, as_floats(backprop), {h: (plus, minus)})
        step = nudger.number(h)
        central, one_sided = (plus - minus) / (2 * step), (plus - nudger.loss) / step
    if nudger.pencil:
        central, one_sided = as_pencil(central), as_pencil(one_sided)
    return Checked(backprop, plus, minus, central, one_sided, status)


def _status(
    nudger: Nudger,
    name: str,
    chosen: Array,
    backprop: Array,
    known: dict[Fraction, tuple[Array, Array]],
) -> Array:
    """Shrink the step until each entry is decided. `known` holds losses that were worked already.

    An entry is ok if its slope agrees with backprop. It is a kink if the slopes on its two sides
    stay apart, and a mismatch if its slope settles on some other number.
    """
    steps, rounding = _IN_PENCIL if nudger.pencil else _IN_FLOATS
    noise = rounding * nudger.loss_scale
    status = np.full(len(chosen), "mismatch")
    pending = np.arange(len(chosen))
    last_central = last_spread = np.full(len(chosen), np.nan)
    for h in steps:
        if h in known:
            plus, minus = (side[pending] for side in known[h])
        else:
            plus, minus = nudger.losses(name, chosen[pending], h)
        central = as_floats(plus - minus) / float(2 * h)
        # How far apart the slopes on the two sides are.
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
        is_closing_in = (gap <= np.abs(last_central - backprop[pending]) / 10)[undecided]
        pending = pending[undecided]
        last_central, last_spread = central[undecided], spread[undecided]
    else:
        # A slope such as that of ReLU(z)² at 0 shrinks with the step, and so never settles.
        status[pending[is_closing_in]] = "ok"
        # At the edge of a function's domain, even the least nudge has no value.
        status[pending[~np.isfinite(last_central)]] = "kink"
    status[~np.isfinite(backprop)] = "kink"
    return status


def figure_agrees(figure: Fraction, gradient: object) -> bool:
    """Whether a user's figure is right to four figures, or rounded to three or more places."""
    true = decimal_of(gradient)
    error = abs(float(figure) - float(true))
    places = next((places for places in range(3, 50) if (figure * 10**places).denominator == 1), 50)
    return error <= 5e-4 * abs(float(true)) or (figure != 0 and error <= 0.5 * 10.0**-places)
