"""A slip in the forward pass, and the right derivative of that slip, are one mistake."""

import random

import numpy as np
import pytest

import nnwalk

SEEDS = range(6)


def wrong(spec, sheet):
    marks = nnwalk.check(spec, {k: np.round(x, 6) for k, x in sheet.items()}, only_given=True)
    items = marks.to_dict()["items"]
    assert all(item["points"] == 1 for item in items.values() if item["verdict"] != "wrong")
    return [name for name, item in items.items() if item["verdict"] == "wrong"]


def numbers(seed, *shape):
    draw = random.Random(seed)
    sizes = [draw.choice([-1, 1]) * draw.randint(31, 129) / 100 for _ in np.ndindex(shape)]
    return np.reshape(sizes, shape)


def slope(function, x):
    """By nudges, so that no test here shares a rule with the marker."""
    nudges = 1e-6 * np.eye(x.size).reshape(-1, *x.shape)
    return np.reshape([(function(x + h) - function(x - h)) / 2e-6 for h in nudges], x.shape)


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("line", "worked"),
    [
        ("h = (W @ x) * m / 0.8", lambda W, x, m: W @ x * m),
        ("h = (W @ x) * m", lambda W, x, m: W @ x),
        ("h = W @ x / sqrt(3)", lambda W, x, m: W @ x / 3),
        ("h = leaky_relu(W @ x, 0.2) * m", lambda W, x, m: np.maximum(W @ x, 0.2 * W @ x)),
        ("h = W @ x + m", lambda W, x, m: W.T @ x + m),
        ("h = tanh(W @ x) + m", lambda W, x, m: sigmoid(W @ x) + m),
    ],
)
def test_a_typed_line_may_be_differentiated_as_it_was_worked(line, worked, seed):
    *W, x, m = numbers(seed, 5, 3)
    W = np.array(W)
    spec = {"parameters": {"W": W, "x": x}, "values": {"m": m}, "learning_rate": 0.1}
    spec["equations"] = [line, "L = sum(h^2) / 2"]
    h = worked(W, x, m)
    dW = slope(lambda W: (worked(W, x, m) ** 2).sum() / 2, W)
    dx = slope(lambda x: (worked(W, x, m) ** 2).sum() / 2, x)
    forward = {"h": h, "L": h @ h / 2}
    assert wrong(spec, forward | {"dh": h, "dW": dW, "dx": dx}) == ["h"]
    assert wrong(spec, forward | {"W_new": W - 0.1 * dW}) == ["h"]
    # Any other gradient is a second mistake.
    for other in (dW + 0.37, 0 * dW):
        assert wrong(spec, forward | {"dW": other}) == ["h", "dW"]


def test_a_sum_for_a_mean_is_charged_once_where_the_losses_have_a_line():
    spec = {"parameters": {"w": 0.5}, "values": {"x": [1, 2, 3], "y": [1, 3, 2]}}
    spec["equations"] = ["o = w * x", "l = (o - y)^2", "L = mean(l)"]
    sheet = {"l": [0.25, 4, 0.25], "L": 4.5, "dl": [1, 1, 1], "do": [-1, -4, -1], "dw": -12}
    assert wrong(spec, sheet) == ["L"]


def test_a_gate_that_is_left_out_has_a_gradient_of_zero():
    spec = {"parameters": {"u": 0.5, "v": -0.6}, "values": {"x": [0.7, -0.9], "h0": 0.4}}
    spec["equations"] = ["r[t] = sigmoid(v*x[t])", "h[t] = tanh(x[t] + u*r[t]*h[t-1])", "L = h[2]"]
    h1 = np.tanh(0.7 + 0.5 * 0.4)
    du = slope(lambda u: np.tanh(-0.9 + u * np.tanh(0.7 + u * 0.4)), np.array(0.5))
    sheet = {"h": [h1, np.tanh(-0.9 + 0.5 * h1)], "dr": [0, 0], "du": du, "dv": 0}
    assert wrong(spec, sheet) == ["h"]


def test_zeros_earn_nothing_after_a_slip_that_does_not_give_them():
    spec = {"parameters": {"w": 0.5, "b": 0.25}, "equations": ["z = 3*w + b", "L = z^2"]}
    items = nnwalk.check(spec, {"z": 1.5, "dw": 0}, only_given=True).to_dict()["items"]
    assert (items["z"]["slips"][0], items["dw"]["points"]) == ("dropped_bias", 0)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("taken", [np.tanh, lambda z: z])
def test_a_dense_layer_may_have_the_slope_of_the_activation_that_it_took(taken, seed):
    W1, W2, b = numbers(seed, 3, 3)
    layers = [{"W": W1[:, None], "b": b, "activation": "sigmoid"}, {"W": W2, "activation": "none"}]
    z1 = 2 * W1 + b
    da1, slopes = (W2 @ taken(z1) - 4) * W2, slope(lambda z: taken(z).sum(), z1)
    sheet = {"a1": taken(z1), "da1": da1, "dz1": da1 * slopes}
    spec = {"layers": layers, "input": 2, "target": 4}
    assert wrong(spec, sheet) == wrong(spec, sheet | {"slope1": slopes}) == ["a1"]


def test_each_update_has_its_own_slip():
    # By pencil, with no division: z = 2.6 and dw = 2z·2 = 10.4, so w goes from 1.3 to 0.26.
    spec = {"parameters": {"w": 1.3}, "values": {"x": 2, "d": 7}, "learning_rate": 0.1, "steps": 2}
    spec["equations"] = ["z = w * x / sqrt(d)", "L = z^2"]
    first = {"z@1": 2.6, "dw@1": 10.4, "w_new@1": 0.26}
    assert wrong(spec, first | {"z": 0.52, "dw": 2.08}) == ["z@1", "z"]
    z = 0.52 / 7**0.5
    assert wrong(spec, first | {"z": z, "dw": 4 * z}) == ["z@1", "dw"]


def test_a_transposed_line_is_followed_as_it_stands():
    spec = {"values": {"Q": [[1, 0], [1, 2]], "K": [[1, 1], [2, 0]]}}
    spec["equations"] = ["S = Q @ K.T / sqrt(2)", "A = softmax(S, each=row)"]
    S = np.array([[1, 3], [2, 2]]) / 2**0.5
    A = np.exp(S) / np.exp(S).sum(1, keepdims=True)
    assert wrong(spec, {"S": S, "A": A}) == ["S"]


def test_a_slip_at_a_point_ahead_is_differentiated_there():
    # By pencil: the point ahead is 2 − (0.9)(0.5) = 1.55. With no division, z = 4.65 and dw = 6z.
    spec = {"parameters": {"w": 2}, "values": {"x": 3, "d": 7}, "state": {"vw": 0.5}}
    spec |= {"equations": ["z = w * x / sqrt(d)", "L = z^2"], "learning_rate": 0.1}
    spec |= {"gradient_at": "theta - 0.9 * v", "update": "v = 0.9*v + eta*g\ntheta = theta - v"}
    assert wrong(spec, {"z": 4.65, "dw": 27.9}) == ["z"]
    assert wrong(spec, {"z": 4.65, "dw": 0}) == ["z", "dw"]
