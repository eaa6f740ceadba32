from fractions import Fraction

import numpy as np
import pytest
from networks import random_spec

import nnwalk
from nnwalk.compute.gradcheck import check
from nnwalk.compute.nudges import Nudger
from nnwalk.compute.walk import work_through


def statuses(result):
    return {row["name"]: row["status"] for row in result.parameters if row["status"] != "ok"}


def test_the_units_check_and_problem_10():
    (row,) = nnwalk.gradcheck(nnwalk.bundled("salary"), "W1[1,1]", h=0.001).parameters
    assert (row["loss_plus"], row["loss_minus"], row["central"]) == (48.2162, 51.8162, -1800)
    (row,) = nnwalk.gradcheck(nnwalk.bundled("problem8"), "W2[1]", h=0.1).parameters
    figures = [row[key] for key in ("loss_plus", "loss_minus", "central", "one_sided", "backprop")]
    assert figures == [1.805, 2.205, -2, -1.95, -2]


@pytest.mark.parametrize("in_floats", [False, True])
@pytest.mark.parametrize("name", ["salary", "mazur", "softmax", "logistic"])
def test_a_backward_pass_that_is_a_thousandth_off_is_caught(name, in_floats):
    spec = nnwalk.bundled(name)
    done = work_through(spec.in_floats() if in_floats else spec)
    true = done.values["dW1"].ravel().astype(float)
    checked = check(Nudger(done), "W1", np.arange(len(true)), true * 1.001, Fraction("1e-5"))
    assert checked.status.tolist() == ["mismatch" if x else "ok" for x in true]


@pytest.mark.parametrize(
    ("spec", "figure", "status"),
    [
        ("salary", "-180", 1),
        ("salary", "-1801.8", 1),
        ("salary", "-1800", 0),
        ("mazur", "0.000439", 0),
        ("mazur", "0", 1),
    ],
)
def test_a_users_figure(cli, spec, figure, status):
    ran = cli("gradcheck", spec, "--given", f"dW1[1,1]={figure}", "--json")
    assert (ran.status, ran.json["ok"], len(ran.json["parameters"])) == (status, not status, 1)


@pytest.mark.parametrize("in_floats", [False, True])
def test_the_kink_is_explained_and_is_no_failure(in_floats):
    spec = nnwalk.bundled("salary", input=[30, 20])
    result = nnwalk.gradcheck(spec.in_floats() if in_floats else spec)
    assert result.ok
    assert statuses(result) == dict.fromkeys(["W1[3,1]", "W1[3,2]", "b1[3]"], "kink")
    assert "exactly 0 for neuron 3 of layer 1" in str(result)


@pytest.mark.parametrize("in_floats", [False, True])
@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("salary", {"target": 1e9}),
        ("salary", {"input": [3e7, 1e7]}),
        ("salary", {"input": [30, "20.00001"]}),
        ("mazur", {"input": [500, 900]}),
        ("mazur", {"input": [5e4, -3e4]}),
        ("softmax", {"input": [1000, -1000]}),
        ("logistic", {"inputs": [2000, 60]}),
    ],
)
def test_no_false_alarm_whatever_h_shows(name, changes, in_floats):
    spec = nnwalk.bundled(name, **changes)
    for h in (1e-5, 3):
        assert statuses(nnwalk.gradcheck(spec.in_floats() if in_floats else spec, h=h)) == {}


@pytest.mark.parametrize("seed", range(60))
def test_each_nudged_loss_is_a_real_forward_pass(seed):
    keys = random_spec(seed)
    result = nnwalk.gradcheck(keys, h=0.25)
    assert result.ok
    assert nnwalk.gradcheck(nnwalk.load(keys).in_floats()).ok
    keys["layers"][0]["W"][-1][0] += 0.25
    name = f"W1[{len(keys['layers'][0]['W'])},1]"
    (row,) = (row for row in result.parameters if row["name"] == name)
    assert row["loss_plus"] == pytest.approx(nnwalk.forward(keys).values["L"])


def test_thousands_of_parameters():
    layers = [
        {"neurons": n, "activation": bend}
        for n, bend in [(60, "relu"), (40, "tanh"), (5, "softmax")]
    ]
    result = nnwalk.gradcheck(
        {"layers": layers, "input": list(range(-10, 10)), "class": 2, "l2": 0.01}
    )
    assert (len(result.parameters), statuses(result)) == (21 * 60 + 61 * 40 + 41 * 5, {})


def test_the_page_explains_a_shown_step_that_crosses_a_kink():
    salary = nnwalk.bundled("salary")
    assert "crosses a kink" in " ".join(str(nnwalk.gradcheck(salary, "W1[3,1]", h=0.1)).split())
    assert "kink" not in str(nnwalk.gradcheck(salary))


@pytest.mark.parametrize("in_floats", [False, True])
def test_a_slope_that_shrinks_with_the_step_agrees_with_a_gradient_of_zero(in_floats):
    # L = ½·ReLU(w + b)², which has the slope 0 from both sides at z = 0.
    layers = [{"W": 1, "b": -1, "activation": "relu"}]
    spec = nnwalk.load({"layers": layers, "input": 1, "target": 0})
    result = nnwalk.gradcheck(spec.in_floats() if in_floats else spec)
    assert [row["status"] for row in result.parameters] == ["ok", "ok"]
