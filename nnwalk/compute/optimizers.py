"""The update rules. `theta` is a parameter and `g` its gradient."""

from fractions import Fraction
from typing import NamedTuple

from nnwalk.compute.formulas import Formula
from nnwalk.compute.primitives import sqrt


class Stage(NamedTuple):
    # The word that later stages read it by. `v_new` for W1 is the quantity `vW1_new`.
    word: str
    formula: Formula
    # The formula as the page writes it, in explain.notation's language.
    text: str


class Optimizer(NamedTuple):
    name: str
    stages: tuple[Stage, ...]
    # The spec keys that it reads, with their defaults.
    settings: tuple[tuple[str, Fraction], ...] = ()
    # The letters of what it remembers between updates.
    memory: str = ""


OPTIMIZERS = {
    optimizer.name: optimizer
    for optimizer in (
        Optimizer(
            "sgd", (Stage("theta_new", lambda theta, eta, g: theta - eta * g, "theta − η g"),)
        ),
        Optimizer(
            "momentum",
            (
                Stage("v_new", lambda momentum, v, g: momentum * v + g, "μ v + g"),
                Stage(
                    "theta_new", lambda theta, eta, v_new: theta - eta * v_new, "theta − η v_new"
                ),
            ),
            settings=(("momentum", Fraction("0.9")),),
            memory="v",
        ),
        Optimizer(
            "adam",
            (
                Stage(
                    "m_new",
                    lambda beta1, m, g: beta1 * m + (1 - beta1) * g,
                    "β_1 m + ( 1 − β_1 ) g",
                ),
                Stage(
                    "v_new",
                    lambda beta2, v, g: beta2 * v + (1 - beta2) * g**2,
                    "β_2 v + ( 1 − β_2 ) ( g ) ^ 2",
                ),
                Stage(
                    "m_hat",
                    lambda m_new, beta1, t: m_new / (1 - beta1**t),
                    "m_new / ( 1 − β_1 ^ t )",
                ),
                Stage(
                    "v_hat",
                    lambda v_new, beta2, t: v_new / (1 - beta2**t),
                    "v_new / ( 1 − β_2 ^ t )",
                ),
                Stage(
                    "theta_new",
                    lambda theta, eta, m_hat, v_hat, epsilon: (
                        theta - eta * (m_hat / (sqrt(v_hat) + epsilon))
                    ),
                    "theta − η m_hat / ( √ v_hat + ε )",
                ),
            ),
            settings=(
                ("beta1", Fraction("0.9")),
                ("beta2", Fraction("0.999")),
                ("epsilon", Fraction("1e-8")),
            ),
            memory="mv",
        ),
    )
}
