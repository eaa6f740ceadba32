"""The bends, each beside its slope."""

from fractions import Fraction
from typing import NamedTuple

from nnwalk.compute.formulas import Ways, ways
from nnwalk.compute.primitives import (
    Array,
    exp,
    log,
    log1p,
    over_neurons,
    positive,
    relu,
    switch,
    tanh,
)


class Activation(NamedTuple):
    name: str
    symbol: str
    value: Ways
    # None where the blame crosses by another rule: no bend at all, or softmax's Jacobian.
    slope: Ways | None
    # The usual by-hand formulas as the page writes them, in explain.notation's language.
    value_text: str = ""
    slope_text: str = ""
    has_kink: bool = False
    # The most that the slope can be.
    steepest: Fraction = Fraction(1)


def sigmoid(z: Array) -> Array:
    return 1 / (1 + exp(-z))


def softplus(z: Array) -> Array:
    return relu(z) + log1p(exp(-abs(z)))


def _sigmoid_slope(z: Array) -> Array:
    # a(1 − a) is 0 as soon as a rounds to 1.
    small = exp(-abs(z))
    return small / (1 + small) ** 2


def _softmax(z: Array) -> Array:
    powers = exp(z)
    return powers / over_neurons(powers)


def _tanh(z: Array) -> Array:
    return tanh(z)


def _relu_slope(z: Array) -> Array:
    # ReLU has no derivative at 0. We use 0, and the walkthrough says so.
    return positive(z)


def softmax_blame(a: Array, da: Array) -> Array:
    """The blame through softmax's Jacobian."""
    return a * (da - over_neurons(a * da))


ACTIVATIONS = {
    activation.name: activation
    for activation in (
        Activation(
            "relu",
            "ReLU",
            ways(lambda z: relu(z)),
            ways(_relu_slope, _relu_slope, lambda a: positive(a)),
            has_kink=True,
        ),
        Activation(
            "leaky_relu",
            "LeakyReLU",
            ways(lambda z, leak: switch(z, z, leak * z)),
            ways(lambda z, leak: switch(z, 1, leak)),
            has_kink=True,
        ),
        Activation(
            "sigmoid",
            "σ",
            ways(sigmoid),
            ways(_sigmoid_slope, lambda a: a * (1 - a), lambda z: exp(-z) / (1 + exp(-z)) ** 2),
            "1 / ( 1 + e ^ { − z } )",
            "a ( 1 − a )",
            steepest=Fraction(1, 4),
        ),
        Activation(
            "tanh",
            "tanh",
            ways(_tanh, lambda z: (exp(z) - exp(-z)) / (exp(z) + exp(-z)), _tanh),
            ways(
                lambda z: 4 * _sigmoid_slope(2 * z),
                lambda a: 1 - a**2,
                lambda z: 4 / (exp(z) + exp(-z)) ** 2,
            ),
            "( e ^ z − e ^ { − z } ) / ( e ^ z + e ^ { − z } )",
            "1 − a ^ 2",
        ),
        Activation(
            "softplus",
            "softplus",
            ways(softplus, lambda z: log(1 + exp(z))),
            ways(sigmoid),
            "ln ( 1 + e ^ z )",
            "1 / ( 1 + e ^ { − z } )",
        ),
        Activation(
            "softmax",
            "softmax",
            ways(lambda z: _softmax(z - z.max(axis=-2, keepdims=True)), _softmax),
            None,
        ),
        Activation("none", "", ways(lambda z: z), None),
    )
}
