"""Honest working that is not the page's own: in float32, or by a longer way round."""

import math
import random

import numpy as np
import pytest
from typed_networks import random_network

import nnwalk
from nnwalk.compute.numbers.intervals import intervals_of
from nnwalk.compute.walk import work_through
from nnwalk.grading.detours import detours_of

SEEDS = range(15)


def verdicts(spec, sheet, **options):
    items = nnwalk.check(spec, sheet, only_given=True, **options).to_dict()["items"]
    return {name: item["verdict"] for name, item in items.items()}


def not_correct(spec, sheet, **options):
    return [name for name, each in verdicts(spec, sheet, **options).items() if each != "correct"]


def tenths(draw, *shape):
    return (
        np.reshape([draw.choice([*range(-15, 0), *range(1, 16)]) for _ in np.ndindex(shape)], shape)
        / 10
    )


def in_float32(seed):
    """A 2-2-1 network, and the sheet of a script that works it in PyTorch's default type."""
    draw = random.Random(seed)
    numbers = [tenths(draw, *shape) for shape in ((2, 2), (2,), (1, 2), (1,), (2,), (1,))]
    hidden, rate = draw.choice(["relu", "tanh"]), draw.choice([0.5, 0.1, 0.001])
    W1, b1, W2, b2, x, y = (each.astype("float32") for each in numbers)
    z1 = W1 @ x + b1
    a1 = np.maximum(z1, 0) if hidden == "relu" else np.tanh(z1)
    dz2 = W2 @ a1 + b2 - y
    dz1 = W2.T @ dz2 * (z1 > 0 if hidden == "relu" else 1 - a1**2)
    sheet = {"z1": z1, "a1": a1, "y_hat": W2 @ a1 + b2, "L": dz2**2 / 2, "dz2": dz2, "dz1": dz1}
    sheet |= {"dW1": np.outer(dz1, x), "W1_new": W1 - rate * np.outer(dz1, x)}
    layers = [
        {"W": numbers[0], "b": numbers[1], "activation": hidden},
        {"W": numbers[2], "b": numbers[3], "activation": "none"},
    ]
    spec = {"layers": layers, "input": numbers[4], "target": numbers[5], "learning_rate": rate}
    return spec, sheet


@pytest.mark.parametrize("seed", SEEDS)
def test_working_in_float32_is_correct(seed):
    spec, sheet = in_float32(seed)
    assert not_correct(spec, sheet) == []
    as_printed = {name: np.array2string(x, floatmode="unique") for name, x in sheet.items()}
    assert not_correct(spec, as_printed) == []


# By pencil: z1 = 200.6, dW1 = (0.6)(2) = 1.2, and W1_new = 100.3 − (0.0001)(1.2) = 100.29988.
SMALL_STEP = {
    "layers": [{"W": 100.3, "activation": "none"}],
    "input": 2,
    "target": 200,
    "learning_rate": 0.0001,
}


@pytest.mark.parametrize(
    ("name", "typed", "is_correct"),
    [
        ("W1_new", float(np.float32(100.29988)), True),
        ("W1_new", float(np.float32(100.3)), False),
        ("W1_new", float(np.float32(100.30012)), False),
        ("W1_new", 100.2998112, False),
        ("dW1", 1.2000122, True),
        ("dW1", 1.2012207, False),
        ("dW1", 1.20004, False),
    ],
)
def test_only_the_noise_of_a_long_number_is_excused(name, typed, is_correct):
    assert (verdicts(SMALL_STEP, {name: typed})[name] == "correct") == is_correct


def test_an_update_in_float32_is_correct_however_many_places_are_asked():
    sheet = {"W1_new": float(np.float32(100.29988))}
    assert not_correct(SMALL_STEP, sheet, min_decimals=10) == []


@pytest.mark.parametrize(
    ("weight", "x", "sheet"),
    [
        # dW1 = (1.25)(0.5)(0.5) = 0.3125, which is a tie at three places.
        (1.25, 0.5, {"dW1": 0.313}),
        # L = ½(0.104)² = 0.0054, and twice that would round to 0.01 as well.
        (0.13, 0.8, {"z1": 0.1, "y_hat": 0.1, "L": 0.01}),
    ],
)
def test_the_truth_to_too_few_places_is_no_slip(weight, x, sheet):
    spec = {"layers": [{"W": weight, "activation": "none"}], "input": x, "target": 0}
    marks = nnwalk.check(spec, sheet, only_given=True, min_decimals=4).to_dict()
    assert [item["slips"] for item in marks["items"].values()] == [[]] * len(sheet)


def test_a_tiny_number_is_not_all_noise():
    # v = (1 − 0.999)(0.002)² = 0.000000004.
    spec = {"layers": [{"W": 1, "activation": "none"}], "input": 1, "target": 0.998}
    spec |= {"optimizer": "adam", "learning_rate": 0.1}
    for typed, verdict in ((4.0000003e-9, "correct"), (4.1234567e-9, "wrong")):
        assert verdicts(spec, {"vW1_new": typed}) == {"vW1_new": verdict}


NORM = "mu = mean(x)\nvar = mean((x - mu)^2)\nxh = (x - mu)/sqrt(var)\nout = 2*xh + 1"


@pytest.mark.parametrize("places", [3, 4])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_norm_may_multiply_by_one_over_the_deviation(seed, places):
    x = np.array(random.Random(seed).sample(range(20), 4))
    var = round(x.var(), places)
    xh = np.round((x - x.mean()) * round(1 / round(math.sqrt(var), places), places), places)
    spec, out = {"values": {"x": x}, "equations": NORM}, np.round(2 * xh + 1, places)
    assert not_correct(spec, {"var": var, "xh": xh, "out": out}, min_decimals=3) == []
    assert not_correct(spec, {"out": out}, min_decimals=3) == []


def test_a_detour_follows_through_too():
    # The true variance is 34.6875. √40 ≈ 6.325, and 1/6.325 ≈ 0.158.
    sheet = {"mu": 7.75, "var": 40, "xh": [-1.067, 0.672, -0.751, 1.146]}
    spec = {"values": {"x": [1, 12, 3, 15]}, "equations": NORM}
    assert verdicts(spec, sheet) == {"mu": "correct", "var": "wrong", "xh": "follow_through"}


@pytest.mark.parametrize("first", [1.8, 1.99, 2.01])
def test_a_detour_excuses_neither_a_clear_error_nor_a_near_one(first):
    # 1/300 is 0.003 to three places, which gives 1.8 for 600/300.
    spec = {"values": {"x": [600, 300], "n": 300}, "equations": "y = x / n"}
    assert verdicts(spec, {"y": [first, first / 2]}, min_decimals=3) == {"y": "wrong"}


@pytest.mark.parametrize("places", [3, 4])
@pytest.mark.parametrize("loss", ["binary_cross_entropy", "logistic", "cross_entropy"])
@pytest.mark.parametrize("z", [-1.9, -1.3, -0.7, -0.2, 0.3, 0.8, 1.1, 1.6])
def test_the_first_gradient_may_be_worked_in_two_factors(z, loss, places):
    p = round(1 / (1 + math.exp(-z)), places)
    dz = round(round(-1 / p, places) * round(p * (1 - p), places), places)
    spec = {"layers": [{"W": z, "activation": "sigmoid"}], "input": 1, "target": 1, "loss": loss}
    sheet = {"y_hat": p, "dz1": dz, "dW1": dz}
    if loss == "cross_entropy":
        spec |= {"layers": [{"W": [[z], [0]], "activation": "softmax"}], "target": [1, 0]}
        sheet = {"y_hat": [p, round(1 - p, places)], "dz1": [dz, -dz]}
    assert not_correct(spec, sheet, min_decimals=3) == []


def test_a_slip_that_gives_four_figures_is_told_whatever_the_places():
    # (−1)(0.9997) + (−2)(0.9526) − 3 = −5.9049, with the first sign lost.
    layers = [
        {"W": [[-1, 2], [2, 0]], "b": [3, 1], "activation": "sigmoid"},
        {"W": [1, -2], "b": -3, "activation": "sigmoid"},
    ]
    sheet = {"a1": [0.9997, 0.9526], "z2": -5.905}
    for places in (3, 5):
        marks = nnwalk.check({"layers": layers, "input": [1, 3]}, sheet, min_decimals=places)
        assert marks.to_dict()["items"]["z2"]["slips"][0] == "flipped_sign"


@pytest.mark.parametrize("optimizer", ["adagrad", "rmsprop", "adam"])
@pytest.mark.parametrize("steps", [1, 2])
@pytest.mark.parametrize("x", [2.3, 2.7, 3.1, 3.4, 3.7])
def test_an_optimizer_may_work_out_its_rate_first(optimizer, steps, x):
    spec = {"layers": [{"W": 1, "activation": "none"}], "input": x, "target": 0}
    spec |= {"optimizer": optimizer, "learning_rate": 0.5}
    w, s, v, m, sheet = 1, 0, 0, 0, {}
    for t in range(1, steps + 1):
        g = w * x * x
        s, m = s + g * g, 0.9 * m + 0.1 * g
        v = 0.99 * v + 0.01 * g * g if optimizer == "rmsprop" else 0.999 * v + 0.001 * g * g
        square = {"adagrad": s, "rmsprop": v, "adam": v / (1 - 0.999**t)}[optimizer]
        top = m / (1 - 0.9**t) if optimizer == "adam" else g
        w = round(w - round(0.5 / math.sqrt(square), 3) * top, 3)
        sheet[f"W1_new@{t}" if steps > 1 else "W1_new"] = w
    assert not_correct(spec, sheet, min_decimals=3, steps=steps) == []


@pytest.mark.parametrize("is_typed", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_a_batch_may_divide_the_rate_by_its_size(seed, is_typed):
    x = np.array(random.Random(seed).sample(range(2, 9), 3))
    spec = {"layers": [{"W": 1, "activation": "none"}], "inputs": x[:, None], "targets": [[0]] * 3}
    spec["reduction"] = "mean"
    if is_typed:
        spec = {"values": {"x": x}, "parameters": {"W1": 1}, "equations": "L = mean((W1*x)^2/2)"}
    spec["learning_rate"] = 0.1
    assert not_correct(spec, {"W1_new": 1 - 0.033 * (x @ x)}, min_decimals=3) == []
    assert not_correct(spec, {"W1_new": 1 - 0.0328 * (x @ x)}, min_decimals=3) == ["W1_new"]


@pytest.mark.parametrize(
    "line", ["mean((x - mu)^2)", "sum((x - mu)^2) / 3", "mean((x - mean(x))^2)"]
)
@pytest.mark.parametrize("x", [[21, 23, 26], [30, 33, 34], [11, 12, 15]])
def test_a_variance_may_be_the_mean_square_less_the_squared_mean(line, x):
    mu = round(sum(x) / 3, 3)
    var = round(round(np.mean(np.square(x)), 3) - round(mu**2, 3), 3)
    spec = {"values": {"x": x}, "equations": f"mu = mean(x)\nvar = {line}\ny = (x - mu)/sqrt(var)"}
    assert not_correct(spec, {"mu": mu, "var": var}, min_decimals=3) == []


def test_a_sound_formula_that_loses_its_digits_is_no_slip():
    # 2629.153 − 51.267² ≈ 0.848, where the variance is 0.882.
    spec = {"values": {"x": [52.4, 51.3, 50.1]}, "equations": NORM}
    marks = nnwalk.check(spec, {"mu": 51.267, "var": 0.848}, only_given=True, min_decimals=3)
    item = marks.to_dict()["items"]["var"]
    assert (item["verdict"], item["slips"]) == ("wrong", [])
    assert "places" in str(marks)


@pytest.mark.parametrize("line", ["log(sum(exp(z))) - z[1]", "-z[1] + log(sum(exp(z)))"])
@pytest.mark.parametrize("first", [-1.5, -1.1, -0.6, -0.2])
def test_a_loss_on_the_scores_may_go_through_the_probability(line, first):
    z = [first, 1.2, 2]
    p = round(round(math.exp(first), 3) / np.round(np.exp(z), 3).sum(), 3)
    spec = {"values": {"z": z}, "equations": f"L = {line}"}
    assert not_correct(spec, {"L": round(-math.log(p), 3)}, min_decimals=3) == []


@pytest.mark.parametrize("z", [-3.1, -2.7, -2.2])
def test_a_softplus_may_go_through_the_sigmoid(z):
    p = round(1 / (1 + math.exp(-z)), 3)
    spec = {"values": {"z": z}, "equations": "L = log(1 + exp(-z))"}
    assert not_correct(spec, {"L": round(-math.log(p), 3)}, min_decimals=3) == []


@pytest.mark.parametrize("seed", range(8))
def test_a_norm_may_divide_its_scale_by_the_deviation(seed):
    x = np.array(random.Random(seed).sample(range(30), 4))
    scale = round(2 / round(x.std(), 3), 3)
    spec, out = {"values": {"x": x}, "equations": NORM}, np.round(scale * (x - x.mean()) + 1, 3)
    assert not_correct(spec, {"out": out}, min_decimals=3) == []


def test_every_detour_leads_to_the_same_value():
    tried = 0
    for seed in range(40):
        walk = work_through(nnwalk.load(random_network(seed).spec))
        values = {name: intervals_of(array, 1e10) for name, array in walk.floats.items()}
        for step in walk.steps:
            for entries in detours_of(walk, 1e10).results([step], values):
                tried += 1
                true = walk.floats[step.name].ravel()
                assert [x.low for x in entries] == pytest.approx(true, 1e-5, 1e-5), step.formula
    assert tried > 100


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("optimizer", ["momentum", "nesterov"])
def test_the_velocity_may_have_the_rate_in_it(optimizer, seed):
    start = random.Random(seed).randint(11, 39) / 10
    spec = {"parameters": {"w": start}, "equations": "L = 1.3 * w^2", "optimizer": optimizer}
    w, v, sheet = start, 0, {}
    for number in (1, 2, 3):
        g, kept = round(2.6 * w, 3), round(0.9 * v, 3)
        v = kept - round(0.05 * g, 3)
        w += v if optimizer == "momentum" else round(1.9 * v, 3) - kept
        sheet |= {f"dw@{number}": g, f"w_new@{number}": round(w, 3)}
    assert not_correct(spec | {"learning_rate": 0.05}, sheet, steps=3, min_decimals=3) == []


def test_a_wrong_update_is_marked_after_the_most_updates_with_a_velocity():
    spec = {"parameters": {"w": 2}, "equations": "L = w", "optimizer": "nesterov", "steps": 100}
    # The velocity nears 10, so w falls by about 0.1 × (100 × 10 − 81) = 91.9.
    assert not_correct(spec | {"learning_rate": 0.1}, {"w_new": -89.5}) == ["w_new"]


def test_the_rate_may_be_divided_by_the_batch_in_every_update():
    # By pencil: η/3 ≈ 0.033, and the gradients add up to 14 × 2, so w = 2 − 0.924.
    layers = [{"W": 2, "activation": "none"}]
    spec = {"layers": layers, "inputs": [[1], [2], [3]], "targets": [0, 0, 0], "reduction": "mean"}
    spec |= {"learning_rate": 0.1, "min_decimals": 3, "steps": 2}
    assert not_correct(spec, {"W1_new@1": 1.076}) == []


def test_the_correction_of_adam_may_be_rounded():
    # By pencil: v = 0.127936 after two gradients of 8, and 1 − 0.999² ≈ 0.0020.
    spec = {"parameters": {"w": 1}, "equations": "L = 8 * w", "optimizer": "adam", "steps": 2}
    spec |= {"learning_rate": 0.1, "min_decimals": 4}
    assert not_correct(spec, {"vw_new": 0.12794, "vw_hat": 63.97}) == []
    assert not_correct(spec, {"vw_new": 0.12794, "vw_hat": 63.5}) == ["vw_hat"]


def test_attention_may_scale_the_queries_first():
    # Q·K is 0, but (0.4243)(−0.6) + (−0.2121)(−1.2) ≈ −0.2546 + 0.2545.
    spec = {"values": {"Q": [[0.6, -0.3]], "K": [[-0.6, -1.2], [1.5, -0.3]]}, "min_decimals": 4}
    spec["equations"] = "S = Q @ K.T / sqrt(2)"
    assert not_correct(spec, {"S": [[-0.0001, 0.7001]]}) == []


def test_an_answer_needs_the_same_places_on_one_line_or_on_many():
    spec = {"values": {"z": [0, 0]}, "equations": "a = sigmoid(z)", "given": {"da": [1.5, 0.05]}}
    # The truth is (0.375, 0.0125). Alone, the small entry needs a fourth place.
    assert not_correct(spec, {"dz": [0.375, 0.013]}) == []
    assert not_correct(spec, {"dz[1]": 0.375, "dz[2]": 0.013}) == []
    assert not_correct(spec, {"dz[2]": 0.013}) == ["dz[2]"]


def test_a_channel_needs_no_more_places_than_the_blank_sheet_says():
    spec = {"values": {"Z": [[[0]], [[0]]]}, "equations": "A = sigmoid(Z)"}
    spec["given"] = {"dA": [[[1.5]], [[0.05]]]}
    assert "at least 3 decimal places" in nnwalk.sheet(spec)
    assert not_correct(spec, {"dZ[2]": 0.013}) == []


def test_a_longer_way_need_not_round_every_product():
    # By pencil, with √2 ≈ 1.414: (1.132)(2.2) − (0.919)(2.1) = 0.5605, for a true 0.5586.
    spec = {"values": {"Q": [[1.6, -1.3]], "K": [[2.2, 2.1]]}, "min_decimals": 3}
    spec["equations"] = "S = Q @ K.T / sqrt(2)"
    assert not_correct(spec, {"S": 0.561}) == []
    assert not_correct(spec, {"S": 0.565}) == ["S"]


RMSPROP = {"parameters": {"w": -0.7}, "values": {"k": 0.07967}, "equations": "L = k*w"}
RMSPROP |= {"optimizer": "rmsprop", "learning_rate": 0.1, "state": {"vw": 0.000981}}


@pytest.mark.parametrize("steps", [1, 2])
def test_an_optimizers_memory_may_be_rounded_to_three_figures(steps):
    w, v, sheet = -0.7, 0.000981, {}
    for update in range(1, steps + 1):
        v = float(f"{0.99 * v + 0.01 * 0.07967**2:.3g}")
        w = round(w - 0.1 * 0.07967 / v**0.5, 5)
        sheet[f"w_new@{update}" if steps > 1 else "w_new"] = w
    marks = nnwalk.check(RMSPROP, sheet, only_given=True, steps=steps, min_decimals=5)
    assert marks.get("score") == steps


def test_a_miscopy_in_an_adaptive_update_is_worked_as_it_was_made():
    v = 0.99 * 0.000981 + 0.01 * 0.09767**2
    sheet = {"dw": 0.07967, "w_new": round(-0.7 - 0.1 * 0.09767 / v**0.5, 5)}
    page = str(nnwalk.check(RMSPROP, sheet, only_given=True))
    your_way = page[page.index("your way") : page.index("right way")]
    assert "0.09767" in your_way and "−0.99906" in your_way
