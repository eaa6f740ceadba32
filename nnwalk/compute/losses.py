"""The losses of one sample, each beside the blame that it sends back."""

from typing import NamedTuple

from nnwalk.compute.activations import sigmoid, softplus
from nnwalk.compute.formulas import Ways, ways
from nnwalk.compute.primitives import (
    Array,
    exp,
    log,
    log1p,
    over_neurons,
    pick,
    positive,
    relu,
)


class Loss(NamedTuple):
    name: str
    value: Ways
    blame: Ways
    # The usual by-hand formulas as the page writes them, in explain.notation's language.
    value_text: str
    blame_text: str
    # The last activation that the loss needs. Together they are one rule, whose blame is dz.
    head: str | None = None
    # p(y|x), for a loss that is written in terms of it.
    likelihood: Ways | None = None


def _half_squared(y_hat: Array, y: Array) -> Array:
    return over_neurons((y_hat - y) ** 2) / 2


def _from_top_score(z: Array) -> tuple[Array, Array, Array]:
    """Each score's gap to the top one, e^−gap, and the sum of those less the top one's 1."""
    gap = z.max(axis=-2, keepdims=True) - z
    powers, below = exp(-gap), positive(gap)
    return gap, powers, over_neurons(powers * below) + (over_neurons(1 - below) - 1)


def _cross_entropy(z: Array, y: Array) -> Array:
    gap, _, others = _from_top_score(z)
    return over_neurons(y * gap) + log1p(others)


def _cross_entropy_blame(z: Array, y: Array) -> Array:
    _, powers, others = _from_top_score(z)
    return (powers - y - y * others) / (1 + others)


def _margins(y_hat: Array, y: Array) -> Array:
    return y_hat - over_neurons(pick(y, y_hat)) + 1


def _hinge_blame(y_hat: Array, y: Array) -> Array:
    too_close = pick(1 - y, positive(_margins(y_hat, y)))
    return too_close - pick(y, over_neurons(too_close))


def _likelihood(z: Array, y: Array) -> Array:
    return sigmoid(y * z)


LOSSES = {
    loss.name: loss
    for loss in (
        Loss(
            "half_squared",
            ways(_half_squared, _half_squared, lambda y_hat, y: over_neurons((y_hat - y) ** 2 / 2)),
            ways(lambda y_hat, y: y_hat - y),
            "½ Σ ( y_hat − y ) ^ 2",
            "y_hat − y",
        ),
        Loss(
            "squared",
            ways(lambda y_hat, y: over_neurons((y_hat - y) ** 2)),
            ways(lambda y_hat, y: 2 * (y_hat - y)),
            "Σ ( y_hat − y ) ^ 2",
            "2 ( y_hat − y )",
        ),
        Loss(
            "mse",
            ways(lambda y_hat, y: over_neurons((y_hat - y) ** 2) / y.shape[-2]),
            ways(lambda y_hat, y: 2 * (y_hat - y) / y.shape[-2]),
            "Σ ( y_hat − y ) ^ 2 / k",
            "2 ( y_hat − y ) / k",
        ),
        Loss(
            "cross_entropy",
            ways(
                _cross_entropy,
                lambda y_hat, y: -over_neurons(pick(y, log(y_hat))),
                lambda z, y: log(over_neurons(exp(z))) - over_neurons(pick(y, z)),
            ),
            ways(_cross_entropy_blame, lambda y_hat, y: y_hat - y),
            "− Σ y ln y_hat",
            "y_hat − y",
            head="softmax",
        ),
        Loss(
            "binary_cross_entropy",
            ways(
                lambda z, y: over_neurons(y * softplus(-z) + (1 - y) * softplus(z)),
                lambda y_hat, y: -over_neurons(pick(y, log(y_hat)) + pick(1 - y, log(1 - y_hat))),
                lambda z, y: over_neurons(pick(y, log(1 + exp(-z))) + pick(1 - y, log(1 + exp(z)))),
            ),
            ways(
                lambda z, y: (1 - y) * sigmoid(z) - y * sigmoid(-z),
                lambda y_hat, y: y_hat - y,
                lambda z, y: sigmoid(z) - y,
            ),
            "− Σ [ y ln y_hat + ( 1 − y ) ln ( 1 − y_hat ) ]",
            "y_hat − y",
            head="sigmoid",
        ),
        Loss(
            "logistic",
            ways(
                lambda z, y: over_neurons(softplus(-y * z)),
                lambda p: -over_neurons(log(p)),
                lambda z, y: over_neurons(log(1 + exp(-(y * z)))),
            ),
            ways(
                lambda z, y: -y * sigmoid(-y * z),
                lambda y, p: -(y * (1 - p)),
                lambda z, y: -(y / (1 + exp(y * z))),
            ),
            "− Σ ln p",
            "− y [ 1 − p ]",
            head="sigmoid",
            likelihood=ways(
                _likelihood,
                _likelihood,
                lambda y_hat, y: pick(positive(y), y_hat) + pick(positive(-y), 1 - y_hat),
            ),
        ),
        Loss(
            "hinge",
            ways(lambda y_hat, y: over_neurons(pick(1 - y, relu(_margins(y_hat, y))))),
            ways(_hinge_blame),
            "Σ_j≠c max ( 0 , y_hat[j] − y_hat[c] + 1 )",
            "",
        ),
    )
}
