"""`gradcheck` on typed equations."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

import nnwalk
from nnwalk.compute.nudges import Nudger
from nnwalk.compute.walk import work_through
from nnwalk.spec.load import bundled_paths

SHAPES = {"A": (3, 3), "B": (3, 2), "u": (3,), "v": (2,), "R": (1, 3), "c": ()}
FORMULAS = [
    "sum(tanh(A @ tanh(A @ B)) * B) * c",
    "sum((B.T @ sigmoid(B @ v + u) - v)^2)",
    "sum(exp(u @ A) * (A.T @ u)) + u @ u",
    "sum((u @ v.T + B)^2) + sum(A * A.T) + sum(A @ A)",
    "sum(gelu(R @ A + R) @ B) + sum(elu(A + R)) + sum(softplus(B.T @ A.T) @ A)",
    "sum(softmax(B @ B.T, each=row) * A) + mean(B^2) / c^2 + A[2] @ u",
    "sum(tanh(A @ B).T @ tanh(B.T @ A).T) + sum(max(A @ u, u))",
    "sum(tanh(A @ tanh(A @ (0 * u) + u))) + sum(exp((0 * u) @ B))",
]


def page(spec):
    return " ".join(str(nnwalk.gradcheck(spec)).split())


@pytest.mark.parametrize("formula", FORMULAS)
def test_a_stack_of_nudges_is_each_nudge_on_its_own(formula):
    random = np.random.default_rng(3)
    parameters = {name: random.normal(size=shape).round(2) for name, shape in SHAPES.items()}
    spec = nnwalk.load({"parameters": parameters, "equations": f"f = {formula}"}).in_floats()
    nudger = Nudger(work_through(spec, "backward"))
    for name, array in spec.parameters.items():
        one_by_one = []
        for step in np.eye(array.size).reshape(-1, *array.shape) / 4:
            moved = replace(spec, parameters=spec.parameters | {name: array + step})
            one_by_one.append(work_through(moved, "forward").values["f"].item())
        stacked, _ = nudger.losses(name, np.arange(array.size), Fraction(1, 4))
        assert stacked == pytest.approx(one_by_one, rel=1e-12), name


@pytest.mark.parametrize("name", bundled_paths())
def test_every_bundled_spec_of_equations_passes(name):
    spec = nnwalk.bundled(name)
    if spec.equations and spec.graph.goes_back and not spec.given:
        assert "No mismatch" in page(spec)
        assert nnwalk.gradcheck(spec.in_floats()).ok


def test_the_page_uses_the_specs_own_names():
    text = page({"values": {"x": 3, "h": 2}, "equations": "area = x * h"})
    assert "no parameters, so this checks the gradient of each value" in text
    assert "area(θ + δ) │ = 6.00002" in text
    assert "loss" not in text


def test_a_tie_is_a_kink_and_its_line_is_named():
    spec = {"parameters": {"a": 2, "b": 2}, "equations": ["m = max(a, b)", "f = 3 m"]}
    rows = nnwalk.gradcheck(spec).parameters
    assert [(row["backprop"], row["central"], row["status"]) for row in rows] == [
        (3, 1.5, "kink"),
        (0, 1.5, "kink"),
    ]
    assert "m = max(a, b) There is a tie here" in page(spec)


@pytest.mark.parametrize(
    ("formula", "x", "status"),
    [("sqrt(x)", 0, "kink"), ("x^1.5", 0, "kink"), ("(-2)^x", 2, "kink"), ("log(x)", 1e-6, "ok")],
)
@pytest.mark.parametrize("others", [{}, {"a": [1, 2, 3]}])
def test_the_edge_of_a_domain_is_no_mismatch(formula, x, status, others):
    spec = nnwalk.load({"values": {"x": x} | others, "equations": f"f = {formula}"})
    for each in (spec, spec.in_floats()):
        assert nnwalk.gradcheck(each).parameters[0]["status"] == status
        assert "No mismatch" in page(each)


def test_a_number_whose_given_gradient_is_used_up_is_checked_as_it_is():
    spec = {"parameters": {"w": 1}, "equations": "y = 3 w", "given": {"dy": 2}}
    moved = nnwalk.step(spec | {"learning_rate": 0.1}).new_spec
    assert [(row["backprop"], row["status"]) for row in nnwalk.gradcheck(moved).parameters] == [
        (3, "ok")
    ]
