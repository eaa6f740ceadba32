"""A slip in the forward pass, and the right derivative of that slip, are one mistake."""

import random

import numpy as np
import pytest

import nnwalk

SEEDS = range(6)


def wrong(spec, sheet):
    """The answers that lose marks."""
    marks = nnwalk.check(spec, {k: np.round(x, 6) for k, x in sheet.items()}, only_given=True)
    return [name for name, item in marks.to_dict()["items"].items() if item["points"] < 1]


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


def test_a_gate_that_is_left_out_loses_its_own_gradients_and_no_others():
    spec = {"parameters": {"u": 0.5, "v": -0.6}, "values": {"x": [0.7, -0.9], "h0": 0.4}}
    spec["equations"] = ["r[t] = sigmoid(v*x[t])", "h[t] = tanh(x[t] + u*r[t]*h[t-1])", "L = h[2]"]
    h1 = np.tanh(0.7 + 0.5 * 0.4)
    du = slope(lambda u: np.tanh(-0.9 + u * np.tanh(0.7 + u * 0.4)), np.array(0.5))
    sheet = {"h": [h1, np.tanh(-0.9 + 0.5 * h1)], "dr": [0, 0], "du": du, "dv": 0}
    assert sorted(wrong(spec, sheet)) == ["dr", "dv", "h"]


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


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "taken",
    [
        lambda z: np.log1p(np.exp(z)),
        lambda z: np.where(z > 0, z, np.exp(z) - 1),
        lambda z: np.maximum(z, 0.01 * z),
    ],
)
def test_any_activation_may_have_been_taken_for_a_relu(taken, seed):
    z1, W2 = abs(numbers(seed, 3)) * [-1, 1, -1], numbers(seed + 9, 3)
    layers = [{"W": z1[:, None], "activation": "relu"}, {"W": W2, "activation": "none"}]
    da1 = (W2 @ taken(z1) - 4) * W2
    sheet = {"a1": taken(z1), "da1": da1, "dz1": da1 * slope(lambda z: taken(z).sum(), z1)}
    assert wrong({"layers": layers, "input": 1, "target": 4}, sheet) == ["a1"]


@pytest.mark.parametrize("seed", SEEDS)
def test_an_operation_that_is_put_off_to_the_next_line_is_one_mistake(seed):
    W, b = numbers(seed, 2, 3)
    dense = {"layers": [{"W": W[:, None], "b": b, "activation": "sigmoid"}], "input": 2}
    late = {"z1": 2 * W, "y_hat": sigmoid(2 * W) + b}
    assert wrong(dense, late) == ["z1"]
    assert "a line too late" in str(nnwalk.check(dense, late, only_given=True))
    typed = {"values": {"q": W, "d": 7}, "equations": ["s = q / sqrt(d)", "a = tanh(s)"]}
    assert wrong(typed, {"s": W, "a": np.tanh(W) / 7**0.5}) == ["s"]
    # To do it on both lines is a mistake of the second alone, and another slip stays another.
    assert wrong(dense, {"z1": 2 * W + b, "y_hat": sigmoid(2 * W + b) + b}) == ["y_hat"]
    assert wrong(dense, {"z1": 2 * W - b, "y_hat": sigmoid(2 * W) + b}) == ["z1", "y_hat"]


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


def test_a_slip_that_leaves_no_way_back_earns_nothing_for_it():
    layers = [{"W": [[0.5, -0.3]], "b": 0.2, "activation": "tanh"}]
    spec = {"layers": layers, "input": [1, 2], "target": 0.73, "learning_rate": 0.1}
    sheet = {"L": 0.73**2 / 2, "dz1": 0, "dW1": [[0, 0]], "W1_new": [[0.5, -0.3]]}
    assert wrong(spec, sheet) == list(sheet)


def softmax(z):
    return np.exp(z) / np.exp(z).sum()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("charged", "head", "loss"),
    [
        ("L", softmax, lambda q: -np.log10(q[0])),
        ("L", softmax, lambda q: ((q - [1, 0, 0]) ** 2).sum() / 2),
        ("y_hat", sigmoid, lambda q: -np.log(q[0])),
    ],
)
def test_a_slip_at_a_softmax_or_its_loss_undoes_their_joint_rule(charged, head, loss, seed):
    z = numbers(seed, 3)
    layers = [{"W": z[:, None], "activation": "softmax"}]
    spec = {"layers": layers, "input": 1, "target": [1, 0, 0], "loss": "cross_entropy"}
    sheet = {"y_hat": head(z), "L": loss(head(z)), "dz1": slope(lambda z: loss(head(z)), z)}
    assert wrong(spec, sheet) == [charged]


def test_a_slip_before_a_softmax_keeps_the_joint_rule():
    z = np.array([0.53, -1.21, 0.87])
    spec = {"parameters": {"z": z}, "values": {"y": [0, 1, 0], "T": 2}}
    spec["equations"] = ["p = softmax(z / T)", "L = cross_entropy(p, y)"]
    assert wrong(spec, {"p": softmax(z), "dz": softmax(z) - [0, 1, 0]}) == ["p"]


def test_a_slip_may_read_an_earlier_quantity():
    # By pencil, with z1 in place of a1: z2 = (0.7)(1.3) − (1.1)(−0.6) = 1.57, and dz2 = 0.57.
    hidden = {"W": [[1.3], [-0.6]], "activation": "tanh"}
    layers = [hidden, {"W": [0.7, -1.1], "activation": "none"}]
    sheet = {"z2": 1.57, "dz2": 0.57, "dz1": [0.399, -0.627]}
    assert wrong({"layers": layers, "input": 1, "target": 1}, sheet) == ["z2"]


def test_a_kernel_that_is_turned_has_a_turned_gradient():
    # By pencil, with K = (0.7, 0.3): Z = (1.3, 2.9), and its gradient is (7.1, 17.1), turned.
    spec = {"parameters": {"K": [0.3, 0.7]}, "values": {"X": [1, 2, 5]}}
    spec["equations"] = ["Z = conv(X, K)", "L = sum(Z^2) / 2"]
    assert wrong(spec, {"Z": [1.3, 2.9], "dK": [17.1, 7.1]}) == ["Z"]


def test_the_usual_leak_for_another_is_one_mistake():
    layers = [{"W": [[-3.7], [-1.9]], "activation": "leaky_relu", "slope": 0.2}]
    spec = {"layers": layers, "input": 1, "target": [1, 2]}
    assert wrong(spec, {"y_hat": [-0.037, -0.019], "dz1": [-0.01037, -0.02019]}) == ["y_hat"]


def test_a_transposed_gradient_is_charged_once_where_the_weights_are_symmetric():
    # By pencil: z = (5, 4), so dW = [[5, 10], [4, 8]].
    layers = [{"W": [[1, 2], [2, 1]], "activation": "none"}]
    spec = {"layers": layers, "input": [1, 2], "target": [0, 0], "learning_rate": 0.1}
    sheet = {"dW1": [[5, 4], [10, 8]], "W1_new": [[0.5, 1.6], [1, 0.2]]}
    items = nnwalk.check(spec, sheet, ask=list(sheet)).to_dict()["items"]
    assert [item["verdict"] for item in items.values()] == ["wrong", "follow_through"]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("factor", [-1, 0])
def test_one_term_may_be_differentiated_as_it_was_taken(factor, seed):
    w, x = numbers(seed, 2, 3)
    spec = {"parameters": {"w": w, "x": x}, "equations": ["z = w @ x", "L = (z - 3)^2 / 2"]}
    taken = np.array([1, factor, 1])
    dz = (z := (taken * w) @ x) - 3
    assert wrong(spec, {"z": z, "dz": dz, "dw": dz * taken * x, "dx": dz * taken * w}) == ["z"]
    assert wrong(spec, {"z": z, "dz": dz, "dw": dz * taken[[1, 0, 2]] * x}) == ["z", "dw"]


def test_a_gradient_may_rest_on_an_answer_that_the_true_graph_has_later():
    # By pencil, with z for r: c = z² = 0.81, so dc = 2c = 1.62 and dz = 1 + (1.62)(2z).
    lines = ["z = 0.6 * x", "r = 0.37 * x", "c = z * r", "L = z + c^2"]
    sheet = {"z": 0.9, "r": 0.555, "c": 0.81, "dc": 1.62, "dz": 1 + 1.62 * 1.8}
    assert wrong({"values": {"x": 1.5}, "equations": lines}, sheet) == ["c"]


@pytest.mark.parametrize("shown", [{}, {"f": sigmoid(1.35)}])
def test_the_zeros_of_a_gate_that_is_left_out_earn_nothing_shown_or_not(shown):
    spec = {"parameters": {"w": 0.6, "u": 0.9}, "values": {"x": 1.5}, "learning_rate": 0.1}
    spec["equations"] = ["f = sigmoid(u*x)", "c = 0.8*f + tanh(w*x)", "L = (c - 3)^2/2"]
    sheet = shown | {"c": 0.8 + np.tanh(0.9), "du": 0, "u_new": 0.9}
    assert wrong(spec, sheet) == ["c", "du", "u_new"]


def test_a_bias_left_out_that_puts_the_neuron_to_sleep_is_charged_once():
    # By pencil: z = −0.18 without the bias, so ŷ = 0, and no blame gets through.
    layers = [{"W": [[0.6, -0.4]], "b": 0.5, "activation": "relu"}]
    spec = {"layers": layers, "input": [0.3, 0.9], "target": 2, "learning_rate": 0.1}
    sheet = {"z1": -0.18, "y_hat": 0, "L": 2, "dz1": 0, "dW1": [[0, 0]], "db1": 0}
    assert wrong(spec, sheet | {"W1_new": [[0.6, -0.4]], "b1_new": 0.5}) == ["z1"]


def test_a_bias_that_is_cut_off_costs_no_other_zeros():
    # By pencil: z1 = −0.18 and z2 = 0 without the biases, so dz2 = −2 and all of dW2 is 0.
    hidden = {"W": [[0.6, -0.4]], "b": 0.5, "activation": "relu"}
    layers = [hidden, {"W": [[1.5]], "b": 0.7, "activation": "none"}]
    spec = {"layers": layers, "input": [0.3, 0.9], "target": 2}
    sheet = {"z1": -0.18, "a1": 0, "z2": 0, "dz2": -2, "dW2": [[0]], "db2": 0, "dz1": 0}
    assert {"a1", "dW2", "dz1"}.isdisjoint(lost := wrong(spec, sheet))
    assert {"z1", "db2"} <= set(lost)


def test_a_slip_is_differentiated_as_it_was_made_in_an_earlier_update():
    # By pencil, with no ReLU: ŷ = 14 and dz1 = (39, −26). So z1 moves by −0.01(4 + 9 + 1)dz1.
    hidden = {"W": [[1, -1], [-2, 1]], "b": [3, -1], "activation": "relu"}
    spec = {"layers": [hidden, {"W": [3, -2], "b": 4, "activation": "none"}], "steps": 2}
    spec |= {"input": [2, 3], "target": 1, "learning_rate": 0.01}
    assert wrong(spec, {"a1@1": [2, -2], "y_hat@1": 14, "z1@2": [-3.46, 1.64]}) == ["a1@1"]


def test_the_same_slip_in_the_next_update_is_named_again():
    def z_of(w):
        return w @ [0.7, -0.9]

    w = np.array([[0.4, -0.6], [0.3, 0.8]])
    layers = [{"W": w, "b": [0, 0], "activation": "sigmoid"}]
    spec = {"layers": layers, "input": [0.7, -0.9], "target": [1, 0], "learning_rate": 0.5}
    dz = slope(lambda z: ((np.tanh(z) - [1, 0]) ** 2).sum() / 2, z_of(w))
    z = z_of(w - 0.5 * np.outer(dz, [0.7, -0.9])) - 0.5 * dz
    sheet = {"y_hat@1": np.tanh(z_of(w)), "b1_new@1": -0.5 * dz, "y_hat@2": np.tanh(z)}
    sheet = {name: np.round(x, 6) for name, x in sheet.items()}
    items = nnwalk.check(spec | {"steps": 2}, sheet, only_given=True).to_dict()["items"]
    assert [item["slips"] for item in items.values()] == [
        ["wrong_function"],
        [],
        ["wrong_function"],
    ]


@pytest.mark.parametrize("z", [-3, -27])
def test_the_slope_of_the_activation_that_was_used_may_be_tiny(z):
    hidden = {"W": [[z], [-8]], "activation": "relu"}
    spec = {"layers": [hidden, {"W": [3, 0.5], "activation": "none"}], "input": 1, "target": -3.4}
    a = np.tanh([z, -8])
    dz = (a @ [3, 0.5] + 3.4) * np.array([3, 0.5]) * (1 - a**2)
    assert wrong(spec, {"a1": a, "dz1": dz, "dW1": dz[:, None]}) == ["a1"]
