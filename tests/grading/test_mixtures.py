"""An answer that is part true and part follow-through."""

import pytest

import nnwalk

# By pencil, z1 = (0.6, −0.6). Without its biases it is (−1.1, 1.5).
HIDDEN = {"W": [[0.5, -0.8], [0.9, 0.3]], "b": [1.7, -2.1], "activation": "relu"}
RELU = {"layers": [HIDDEN, {"W": [0.7, -0.4], "activation": "none"}], "input": [1, 2], "target": 2}


def points(spec, sheet):
    items = nnwalk.check(spec, sheet, only_given=True).to_dict()["items"]
    return [item["points"] for item in items.values()]


@pytest.mark.parametrize(
    ("sheet", "earned"),
    [
        ({"a1": [0, 1.5], "dz1": [0, 1.04]}, [0, 1, 1]),
        ({"a1": [0, 0], "dz1": [0, 0]}, [0, 0, 0]),
        ({"da1": [-1.82, 1.04], "dz1": [0, 0]}, [0, 1, 0]),
    ],
)
def test_zeros_cannot_be_asleep_by_the_truth_and_by_a_slip_at_once(sheet, earned):
    assert points(RELU, {"z1": [-1.1, 1.5]} | sheet) == earned


@pytest.mark.parametrize(("dZ", "earned"), [([3, 0], 1), ([0, 3], 1), ([3, 3], 0.5), ([0, 0], 0)])
def test_a_maximum_has_one_winner(dZ, earned):
    # By pencil, Z = (−1, 5.5). With the kernel turned it is (5, −2).
    spec = {"parameters": {"K": [2, -1]}, "values": {"X": [1, 3, 0.5]}, "given": {"dM": 3}}
    spec["equations"] = ["Z = conv(X, K)", "M = max(Z)"]
    assert points(spec, {"Z": [5, -2], "dZ": dZ}) == [0, earned]


def test_an_entry_that_was_only_written_wrongly_may_be_carried_on_rightly():
    spec = {"values": {"x": [1.3, 2.9, 0.7]}, "equations": ["z = 3 * x", "a = z^2"]}
    assert points(spec, {"z": [9.3, 8.1, 2.1], "a": [3.9**2, 8.1**2, 2.1**2]})[1] == 1
