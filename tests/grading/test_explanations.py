"""Mistakes that no common slip covers. Each wrong answer is worked here, in NumPy or by pencil."""

import numpy as np
import pytest

import nnwalk
from nnwalk.compute.programs import worked_together
from nnwalk.compute.walk import work_through
from nnwalk.grading.mistakes.changes import changes_to

Q, K = np.array([[1.2, -0.4], [0.3, 0.9]]), np.array([[0.7, 1.1], [-1.3, 0.6]])
ATTENTION = {
    "parameters": {"Q": Q.tolist(), "K": K.tolist()},
    "values": {"d": 3},
    "equations": ["S = Q @ K.T / sqrt(d)", "A = softmax(S, each=row)"],
}
RNN = {
    "parameters": {"w": 0.7, "u": 0.4},
    "values": {"x": [0.9, -0.6, 1.3], "h0": 0.2},
    "equations": ["h[t] = tanh(w * x[t] + u * h[t-1])", "L = h[3]^2"],
}
NEURON = {
    "layers": [{"W": [[0.54, -0.37, 0.81]], "b": [0.23], "activation": "sigmoid"}],
    "input": [1.7, 2.9, -1.3],
    "target": [1],
}


def item(spec, sheet, **marking):
    sheet = {name: np.round(x, 4).tolist() for name, x in sheet.items()}
    marks = nnwalk.check(spec, sheet, only_given=True, min_decimals=4, **marking)
    return marks.items[marks.first_error]


@pytest.mark.parametrize(
    ("S", "slip", "message"),
    [
        (Q @ K.T / 3, "skipped_function", "You divided by d, not √d."),
        (Q @ K.T, "dropped_factor", "You did not divide by √d."),
        (-Q @ K.T / 3**0.5, "flipped_sign", "The sign is flipped."),
    ],
)
def test_it_is_said_in_the_students_names(S, slip, message):
    marked = item(ATTENTION, {"S": S})
    assert (marked["slips"], marked["message"]) == ([slip], message)


def test_an_edit_is_found_in_a_blank_step():
    powers = np.exp(Q @ K.T)
    marked = item(ATTENTION, {"A": powers / powers.sum(axis=1, keepdims=True)})
    assert marked["message"].startswith("You did not divide by √d. That happened on the way")


def test_a_softmax_down_the_columns_is_the_wrong_axis():
    powers = np.exp(Q @ K.T / 3**0.5)
    assert item(ATTENTION, {"A": powers / powers.sum(axis=0)})["slips"] == ["wrong_axis"]


def test_only_the_last_time_step():
    h = 0.2
    for x in RNN["values"]["x"]:
        h = np.tanh(0.7 * x + 0.4 * h)
    marked = item(RNN, {"dw": 2 * h * (1 - h**2) * 1.3})
    assert marked["slips"] == ["dropped_branch"]
    assert marked["message"] == "Only the last time step was counted."


def test_one_edit_in_every_time_step():
    h = 0.2
    for x in RNN["values"]["x"]:
        h = np.tanh(0.7 * x - 0.4 * h)
    marked = item(RNN, {"L": h**2})
    assert marked["slips"] == ["flipped_sign"]
    assert "at each step like it" in marked["message"]


def test_a_second_error_does_not_hide_the_first():
    S = Q @ K.T / 3
    S[1, 1] += 0.37
    assert item(ATTENTION, {"S": S})["slips"] == ["skipped_function"]


# z = 0.918 − 1.073 − 1.053 + 0.23 = −0.978, and σ(z) = 0.2733.
@pytest.mark.parametrize(
    ("z", "slip"),
    [
        (0.918 + 1.073 - 1.053 + 0.23, "flipped_sign"),
        (9.18 - 1.073 - 1.053 + 0.23, "decimal_point"),
    ],
)
def test_a_slip_in_one_product(z, slip):
    assert slip in item(NEURON, {"z1": z})["slips"]


def test_a_miscopied_answer_shows_the_true_one_only_with_full_feedback():
    sheet = {"z1": -0.978, "y_hat": 0.2373}
    assert item(NEURON, sheet)["message"] == "0.2373 looks like 0.2733, miscopied."
    assert item(NEURON, sheet, feedback="hints")["message"] == "ŷ looks miscopied."


def test_a_short_number_that_chance_would_fit_is_not_explained():
    spec = {"parameters": {"a": 2, "b": 3, "c": 4}, "equations": ["f = a * b + c"]}
    marked = item(spec, {"f": 9})  # This is a + b + c, and also just 1 off.
    assert (marked["slips"], marked["verdict"]) == ([], "wrong")


def test_the_advice_for_a_copied_step_is_about_the_work_before_it():
    spec = {"layers": [{"W": [[2, 3]], "activation": "none"}], "input": [1, 4], "target": [0]}
    report = str(nnwalk.check(spec, {"y_hat": 17}, only_given=True))
    assert "Multiply each weight by its input" in report
    assert "copy the values" not in report


def test_every_weight_left_out_on_the_way_back_is_one_habit():
    spec = {
        "parameters": {"u": 0.9, "v": 0.6, "w": -0.7, "p": 1.3, "q": 0.8},
        "values": {"x": 1.5},
        "equations": ["a = tanh(u*x)", "b = tanh(v*a)", "c = tanh(w*a)", "o = tanh(p*b + q*c)"],
    }
    a = np.tanh(1.35)
    b, c = np.tanh(0.6 * a), np.tanh(-0.7 * a)
    o = np.tanh(1.3 * b + 0.8 * c)
    marked = item(spec, {"du": (1 - o**2) * (2 - b**2 - c**2) * (1 - a**2) * 1.5})
    assert marked["slips"] == ["dropped_factor"]
    assert "at each step like it" in marked["message"]


P, Y = np.array([0.7, 0.35, 0.15]), np.array([1, 0, 1])
LOGS = Y * np.log(P) + (1 - Y) * np.log(1 - P)
ENTROPY = {
    "values": {"p": P.tolist(), "y": Y.tolist()},
    "equations": ["L = -mean(y * log(p) + (1 - y) * log(1 - p))"],
}


@pytest.mark.parametrize(
    ("L", "message"),
    [
        (-LOGS.sum(), "You took the sum, not the mean."),
        (-LOGS.sum() / 2, "You divided by 2, not by the count, 3."),
        (-LOGS.mean() / np.log(10), "The base-10 logarithm was used."),
        (-LOGS.mean() / np.log(2), "The base-2 logarithm was used, not the natural one."),
    ],
)
def test_a_typed_loss_is_told_which_slip_it_was(L, message):
    assert item(ENTROPY, {"L": L})["message"] == message


def test_two_well_known_slips_in_one_line():
    marked = item(ENTROPY, {"L": -LOGS.sum() / np.log(10)})
    assert set(marked["slips"]) == {"log10", "wrong_function"}
    assert marked["message"].startswith("Two slips together give this.")


def test_two_well_known_slips_in_two_lines():
    spec = {"values": {"z": [0.3, 0.8, 0.55]}, "equations": ["p = sigmoid(z)", "L = mean(p^2)"]}
    marked = item(spec, {"L": 0.3**2 + 0.8**2 + 0.55**2})
    assert marked["slips"] == ["skipped_activation", "wrong_function"]


def test_typed_equations_hear_of_no_z_a_or_loss_that_they_lack():
    report = str(nnwalk.check(ATTENTION, {"A": (Q @ K.T / 3**0.5).tolist()}, only_given=True))
    assert "The softmax was left out." in report
    assert "Every z" not in report


def test_an_edit_to_one_of_two_like_parts_says_so():
    z = np.array([0.4, 1.7, 0.9])
    spec = {"values": {"z": z.tolist()}, "equations": ["p = softmax(z)"]}
    message = item(spec, {"p": np.exp(z) / z.sum()})["message"]
    assert message == "You used z, not e^z, below the line."


@pytest.mark.parametrize(
    ("shape", "layer", "sheet", "words"),
    [
        ([28, 28, 5], {"conv": 12, "kernel": 3}, {"parameters1": 108}, ("bias", "channels")),
        ([300], {"dense": 40}, {"parameters1": 300 * 40 + 300}, ("bias for each input",)),
        ([96, 64, 3], {"conv": 8, "kernel": 7}, {"shape1": [96, 64, 8]}, ("padded",)),
        ([30, 3], {"gru": 8}, {"parameters1": 3 * (30 + 8 + 1) * 8}, ("time steps",)),
        (
            [30, 30, 1],
            {"conv": 4, "kernel": 5, "stride": 2},
            {"shape1": [13.5, 13.5, 4]},
            ("down",),
        ),
    ],
)
def test_slips_in_sizes(shape, layer, sheet, words):
    marks = nnwalk.check({"input_shape": shape, "architecture": [layer]}, sheet, only_given=True)
    assert all(word in marks.items[marks.first_error]["message"] for word in words)


@pytest.mark.parametrize("line", ["f * old + i * new", "f * old + new * i", "old * f + i * new"])
def test_two_gates_that_changed_places(line):
    f, i, old, new = np.array([[0.83, 0.41], [0.12, 0.77], [1.3, -0.6], [-0.45, 0.9]])
    values = {"f": f.tolist(), "i": i.tolist(), "old": old.tolist(), "new": new.tolist()}
    marked = item({"values": values, "equations": [f"c = {line}"]}, {"c": i * old + f * new})
    assert marked["slips"] == ["wrong_operand"]
    assert "changed places" in marked["message"]


def test_a_count_is_not_blamed_where_nothing_is_added_up():
    spec = {"values": {"x": [0.3, 0.9, 0.1]}, "equations": ["m = max(x)"]}
    assert "wrong_factor" not in item(spec, {"m": 0.3})["slips"]


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def softmax(z):
    return np.exp(z) / np.exp(z).sum(axis=-1, keepdims=True)


def normed(X, axis):
    return (X - X.mean(axis, keepdims=True)) / X.std(axis, keepdims=True)


U, V, G = np.array([[0.83, -0.41, 0.27], [0.35, 0.62, 0.18], [0.5, -1.1, 0.7]])
H = np.array([[0.5, 1.8, -0.7], [1.4, 0.2, 0.9]])
NORM = ["m = mean(H, each=row)", "s = sqrt(mean((H - m)^2, each=row))", "r = (H - m) / s"]
SLOPE = softmax(U) * (1 - softmax(U))


@pytest.mark.parametrize(
    ("lines", "sheet", "words"),
    [
        (["r = log(1 - v)"], {"r": 1 - np.log(V)}, "another order: 1 − ln(v), not ln(1 − v)"),
        (["r = (u - v)^2"], {"r": U**2 - V**2}, "another order"),
        (["z = u + v", "r = tanh(z)"], {"r": np.tanh(U) + V}, "another order"),
        (["r = u / sqrt(v + 0.5)"], {"r": U / (V**0.5 + 0.5)}, "another order"),
        (["r = u * v + v"], {"r": U * V + 2 * V}, "v was added twice"),
        (["r = u^2 * v"], {"r": U**3 * V}, "You used 3, not 2"),
        (["r = u / (1 - v)"], {"r": U / V}, "You divided by v, not 1 − v"),
        (["r = sigmoid(u)"], {"r": sigmoid(sigmoid(U))}, "σ(σ(u)), not σ(u)"),
        (["r = sigmoid(u)"], {"r": sigmoid(U) * sigmoid(-U)}, "the derivative of σ(u)"),
        (["r = sin(u)"], {"r": np.sin(np.radians(U))}, "in degrees"),
        (["r = u / v^2"], {"r": V / U**2}, "u and v have changed places"),
        (["r = H @ u"], {"r": H[:, 0] * U[0]}, "Only the first"),
        (["r = H @ u"], {"r": H @ U[::-1]}, "backwards"),
        (["r = u * v", "q = tanh(u)"], {"q": U * V}, "This is r, not q"),
        (NORM, {"r": normed(H, 0)}, "down the columns"),
        (NORM, {"r": normed(H, None)}, "over the whole matrix"),
        (["r = softmax(H, each=row)"], {"r": np.exp(H) / np.exp(H).sum()}, "whole matrix"),
        (["r = softmax(u)", "L = r @ g"], {"du": G * SLOPE}, "only its own probability"),
    ],
)
def test_further_edits_of_any_formula(lines, sheet, words):
    values = {"u": U.tolist(), "v": V.tolist(), "g": G.tolist(), "H": H.tolist()}
    assert words in item({"values": values, "equations": lines}, sheet)["message"]


def test_adam_without_its_corrections_is_one_mistake():
    spec = {"parameters": {"w": U.tolist()}, "values": {"v": V.tolist()}, "optimizer": "adam"}
    spec |= {"equations": ["L = w @ v"], "learning_rate": 0.05}
    marked = item(spec, {"w_new": U - 0.05 * 0.1 * V / np.sqrt(0.001 * V**2)})
    assert marked["message"] == "You did not divide by 1 − β₁ᵗ, and so on throughout."


def test_a_lost_factor_of_a_tenth_is_told_before_a_slipped_point():
    spec = {"values": {"u": U.tolist(), "keep": 0.1}, "equations": ["r = keep * u^2"]}
    marked = item(spec, {"r": U**2})
    assert marked["slips"] == ["dropped_factor", "decimal_point"]


def test_a_count_is_explained_only_by_what_gives_it_exactly():
    spec = {"input_shape": [10], "architecture": [{"dense": 50}, {"dense": 1}]}
    # The truth is 550 + 51. With no biases in layer 1 it is 551, and with one there, 552.
    assert item(spec, {"parameter_count": 551})["slips"] == ["dropped_bias"]
    assert "dropped_bias" not in item(spec, {"parameter_count": 552})["slips"]


@pytest.mark.parametrize("name", ["mazur", "causal-attention", "layer-norm", "cnn"])
def test_every_edit_can_be_worked_and_has_its_steps_shape(name):
    walk = work_through(nnwalk.bundled(name))
    floats = {name: x.astype(float) for name, x in walk.values.items()}
    with np.errstate(all="ignore"):
        for step in (step for step in walk.steps if step.phase in ("forward", "backward")):
            routes = [each.routes[0] for each in changes_to(step, walk)]
            assert {each.shape for each in worked_together(routes, floats)} == {
                floats[step.name].shape
            }
            assert not any(step.name in route.reads for route in routes)


def test_an_answer_is_never_explained_by_itself():
    spec = {"values": {"u": U.tolist()}, "equations": ["h = u^2", "L = sum(h * tanh(h))"]}
    assert item(spec, {"dh": [1.6139, 0.2113, 0.3377]})["slips"] == []


def test_the_inside_of_a_line_is_worked_before_its_function():
    spec = {"values": {"x": 0.5, "h": 0.7}, "equations": ["r = tanh(0.9 * x + 0.4 * h + 0.3)"]}
    assert "0.45 + 0.28 + 0.3 = 1.03" in str(nnwalk.check(spec, {"r": 0.5917}))


def test_too_few_places_do_not_bury_a_real_mistake():
    spec = {"values": {"z": -0.7, "y": 1}, "equations": ["p = sigmoid(z)", "e = p - y"]}
    report = str(nnwalk.check(spec, {"p": 0.33, "e": 0.67}, min_decimals=4))
    assert "First mistake: p" in report
    assert "Next mistake: e" in report


def test_a_slip_in_a_blank_prediction_reaches_a_loss_that_is_usually_worked_from_z():
    layer = {"W": [[0.31, 0.17]], "b": [0.05], "activation": "sigmoid"}
    spec = {"layers": [layer], "input": [0.9, 0.4], "target": [1], "loss": "logistic"}
    # z = 0.279 + 0.068 + 0.05 = 0.397, which is taken for the probability.
    assert "skipped_activation" in item(spec, {"L": -np.log(0.397)})["slips"]


TWO_FACTORS = {
    "parameters": {"w": 0.8, "v": 0.8},
    "values": {"x": 1.3, "b": 0.4, "c": 0.4},
    "equations": ["a = tanh(w*x + b) * tanh(v*x + c)", "L = a^2"],
    "learning_rate": 0.1,
}


def test_a_habit_within_one_line_is_not_said_to_be_at_each_step():
    message = item(TWO_FACTORS, {"a": np.tanh(1.04 - 0.4) ** 2})["message"]
    assert "throughout the line" in message
    assert "each step" not in message


def test_a_part_of_a_line_is_written_out_in_any_update():
    spec = TWO_FACTORS | {"steps": 2, "ask": ["a@1"]}
    message = item(spec, {"a@1": np.tanh(1.04 - 0.4) * np.tanh(1.04 + 0.4)})["message"]
    assert message.endswith("The term with b has the wrong sign, in working wx + b.")


POOL = {
    "values": {"X": [[4, 8, 0, 1], [0, 0, 2, 4], [0, 1, 5, 3], [7, 1, 0, 0]]},
    "equations": "P = max_pool(X, 2)",
    "given": {"dP": [[1, 2], [3, 4]]},
}


@pytest.mark.parametrize(
    ("line", "sheet", "working"),
    [
        ("max_pool(X, 2)", {"P": [[3, 1.75], [2.25, 2]]}, "right way │ max(4, 8, 0, 0) = 8"),
        (
            "max_pool(X, 2)",
            {"dX": [[0, 8, 0, 0], [0, 0, 0, 4], [0, 0, 5, 0], [7, 0, 0, 0]]},
            "your way │ P₁₁ = 8 right way │ ∂L/∂P₁₁ = 1",
        ),
        (
            "max_pool(X, 2)",
            {"dX": [[61, 1, 0, 0], [0, 0, 0, 2], [0, 0, 4, 0], [3, 0, 0, 0]]},
            "right way │ = 0 no gradient reaches this entry",
        ),
        ("avg_pool(X, 2).T", {"P": [[3, 61], [1.75, 2]]}, "(0 + 1 + 7 + 1)/4 = 9/4 = 2.25"),
        ("relu(max_pool(X, 2))", {"P": [[8, 61], [7, 5]]}, "max(0, 1, 2, 4) = 4"),
    ],
)
def test_a_window_is_worked_again(line, sheet, working):
    marks = nnwalk.check(POOL | {"equations": f"P = {line}"}, sheet, only_given=True)
    assert working in " ".join(str(marks).split())


def test_a_penalty_is_named_as_the_page_names_it():
    spec = {"layers": [{"W": [[2.3, -1.7]], "activation": "none"}], "input": [0.4, 0.7]}
    marks = nnwalk.check(
        spec | {"target": 1, "l2": 0.3}, {"dW1": [-0.508, -0.889]}, only_given=True
    )
    assert "The term λ₂W⁽¹⁾ was left out." in str(marks)


def only_item(spec, name, typed):
    marks = nnwalk.check(spec, {name: typed}, only_given=True)
    return marks.to_dict()["items"][name], " ".join(str(marks).split())


@pytest.mark.parametrize(
    ("velocity", "share"), [(0.2 * 0.1925, "1 − μ"), (0.05 * 0.1925, "η"), (-0.05 * 0.1925, "−η")]
)
def test_another_texts_velocity_is_named(velocity, share):
    spec = {"parameters": {"w": 1}, "equations": "L = 0.1925 * w", "optimizer": "momentum"}
    item, page = only_item(spec | {"momentum": 0.8, "learning_rate": 0.05}, "vw_new", velocity)
    assert item["verdict"] == "wrong"
    assert f"The gradient was multiplied by {share}, as in some texts." in page


@pytest.mark.parametrize(
    ("dX", "cells"),
    [([[0, 0], [5, 0]], "the last largest cell"), ([[0, 5], [5, 0]], "every largest cell")],
)
def test_another_rule_for_a_tie_in_a_pool_is_named(dX, cells):
    spec = {"values": {"X": [[1, 3], [3, 0]]}, "equations": "P = max_pool(X, 2)"}
    _, page = only_item(spec | {"given": {"dP": [[5]]}}, "dX", dX)
    assert f"At a tie, the gradient went to {cells}." in page


def test_an_answer_with_all_its_places_is_not_put_down_to_rounding_where_a_mistake_gives_it():
    # Adam's first step is η, to −2.8. The decay adds (0.1)(0.1)(2.9), to give −2.771.
    spec = {"parameters": {"w": -2.9}, "equations": "L = w^2", "optimizer": "adamw"}
    spec |= {"weight_decay": 0.1, "learning_rate": 0.1}
    item, page = only_item(spec, "w_new", "-2.8000")
    assert (item["verdict"], item["slips"]) == ("wrong", ["dropped_term"])
    assert "More than one slip" not in page
    assert only_item(spec, "w_new", "-2.8")[0]["verdict"] == "imprecise"


def test_a_rounded_answer_that_is_filled_with_zeros_is_only_imprecise():
    # σ(0.1) = 0.52498.
    spec = {"layers": [{"W": [0.5, -0.25], "b": 0.1, "activation": "sigmoid"}], "input": [1, 2]}
    item, _ = only_item(spec, "y_hat", "0.520")
    assert (item["verdict"], item["slips"]) == ("imprecise", [])
