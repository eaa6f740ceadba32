"""Every printed line is true, and no digit is lost."""

import os
import re
import subprocess
import sys
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from networks import random_spec
from reading_back import calculate, claims_of, false_claims

import nnwalk
from nnwalk.explain.figures import Style, figure
from nnwalk.render.plain import Plain
from nnwalk.render.wrap import wrap_math


def test_the_reader_can_tell_a_false_line():
    assert list(false_claims("row 1: (0.1)(30) + 1 = 3 + 1 = 4")) == [False, False]
    assert list(false_claims("z = (0.3333)(3) = 1")) == [True]
    assert list(false_claims("a ≈ 1/(1 + e^(−0.8)) ≈ 0.6950")) == [True]


@pytest.mark.parametrize("seed", range(120))
def test_every_printed_line_is_true(seed):
    result = nnwalk.step(random_spec(seed), 1 + (seed % 4 == 0))
    claims = claims_of(result)
    assert len(claims) > 10
    assert [line for line, is_false in claims if is_false] == []
    assert not re.search(r"−0(?![.\d])|−0\.0+\b|\d{16}", str(result))


def test_a_result_is_marked_exact_only_when_it_is():
    for seed in range(40):
        result = nnwalk.step(random_spec(seed))
        for step in (step for step in result.steps if step["id"] == "F1"):
            stated = [line for line in step["working"] if line.startswith("z⁽¹⁾ = (")]
            if "inputs" not in random_spec(seed) and stated:
                shown = calculate(stated[-1].rpartition("= ")[2])
                assert np.ravel(shown).tolist() == list(map(Fraction, result.exact["z1"]))


@pytest.mark.parametrize(
    ("number", "text", "exact"),
    [
        (Fraction("0.118"), "0.118", True),
        (Fraction("1e-8"), "1×10⁻⁸", True),
        (Fraction("-2.00000005"), "−2.0000", False),
        (Fraction("0.12345005"), "0.1235", False),
        (Fraction(1, 3), "0.3333", False),
        (Fraction(1, 4096), "0.000244", False),
        (-0.0, "0", False),
        (7.000000000000001, "7", False),
        (-3.21987e-12, "−3.220×10⁻¹²", False),
    ],
)
def test_figures(number, text, exact):
    shown = figure(number, Style())
    assert (Plain().math(shown.math), shown.exact) == (text, exact)


def test_ties_round_away_from_zero():
    for tie, text in [("0.1234565", "0.123457"), ("-2.0000025", "−2.000003")]:
        for number in (Fraction(tie), float(tie)):
            assert Plain().math(figure(number, Style(6)).math) == text


def test_a_small_value_is_never_shown_as_0():
    for decimals in range(7):
        for power in range(1, 30):
            assert figure(Fraction(1, 3 * 10**power), Style(decimals)).shown > 0


def numbers_in(text):
    """Sizes of the numbers, without the captions of a split matrix."""
    return Counter(re.findall(r"\d+\.\d+|\d{2,}", re.sub(r"columns? [\d–]+ of \d+", "", text)))


WIDE = {"layers": [{"neurons": 9, "activation": "tanh"}, {"neurons": 2, "activation": "softmax"}]}
WIDE |= {"input": [1.5, -2], "class": 1, "learning_rate": 0.1, "optimizer": "adam"}


@pytest.mark.parametrize("spec", [WIDE, *map(random_spec, range(12))])
def test_no_digit_is_lost_at_any_width(spec):
    result = nnwalk.step(spec, full=True)
    whole = numbers_in(result.render(width=10_000))
    for width in (40, 50, 80):
        page = result.render(width=width)
        assert numbers_in(page) == whole
        assert max(len(line.replace("\u0302", "")) for line in page.splitlines()) <= width


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_no_digit_is_lost_in_a_pipe_that_is_not_unicode(encoding):
    env = os.environ | {"PYTHONIOENCODING": encoding, "COLUMNS": "40"}
    command = [sys.executable, "-m", "nnwalk", "step", "mazur", "--full"]
    page = subprocess.run(command, env=env, capture_output=True, check=True).stdout.decode("ascii")
    assert numbers_in(page) == numbers_in(str(nnwalk.step(nnwalk.bundled("mazur"), full=True)))
    assert "\\" not in page
    assert "\x1b" not in page


def test_fractions_brief_and_decimals(cli):
    assert "(1/10)(30) + (3/10)(10) + 1" in cli("forward", "salary", "--fractions").out
    assert "0.298371109" in cli("forward", "mazur", "--decimals", 9).out
    brief = cli("forward", "salary", "--brief").out
    assert "(7, 4, −2)" in brief
    assert "(0.1)(30)" not in brief


def test_a_large_network_is_summarised_and_any_entry_can_be_shown(cli, tmp_path):
    layers = "layers: [{neurons: 300, activation: relu}, {neurons: 1, activation: none}]"
    (tmp_path / "big.yaml").write_text(f"{layers}\ninput: {[1] * 40}\ntarget: 1\n")
    page = cli("backward", "big.yaml", "--full").out
    assert len(page.splitlines()) < 150
    assert "--show" in page
    line = " ".join(cli("forward", "big.yaml", "--show", "z1[299]").out.split())
    assert line.count("(1)") == 40
    assert not any(false_claims(line))


def test_a_users_text_cannot_style_or_steer_the_terminal(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.delenv("NO_COLOR", raising=False)
    spec = 'title: "[red]x[/] $y$ \\e[2J"\nlayers: [{W: 1, activation: none}]\ninput: 1\n'
    (tmp_path / "odd.yaml").write_text(spec)
    page = cli("forward", "odd.yaml").out
    assert "[red]x[/] $y$" in page
    assert "\x1b[2J" not in page


def test_a_long_sum_starts_on_a_line_of_its_own():
    lines = wrap_math("(0)(1) + (2)(3) + (4)(5) = 0 + " + " + ".join(["1.25"] * 9) + " = 11.25", 34)
    assert lines[0] == "(0)(1) + (2)(3) + (4)(5)"
    assert lines[1].startswith("  = 0 + 1.25")


def test_networks_with_the_same_names_keep_their_own_formulas():
    typed = {"parameters": {"w": 2}, "values": {"x": 3}}
    assert "L = wx" in str(nnwalk.forward(typed | {"equations": "L = w * x"}))
    vectors = {"parameters": {"w": [2, 1]}, "values": {"x": [3, 1]}, "equations": "L = w * x"}
    assert "L = w ⊙ x" in str(nnwalk.forward(vectors))
    dense = {"layers": [{"W": [[1, 2], [3, 4]], "activation": "none"}], "input": [1, 1]}
    assert "= W⁽¹⁾a⁽⁰⁾" in str(nnwalk.forward(dense))
    assert "= a⁽⁰⁾W⁽¹⁾" in str(nnwalk.forward(dense | {"layout": "xW"}))


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"learning_rate": 3}, "the step went too far"),
        # The gradient is 1, but 0.9 × −5 + 1 = −3.5, so that w rises at any η.
        ({"optimizer": "momentum", "state": {"vW1": -5}}, "this update does not point downhill"),
        ({"optimizer": "adamw", "target": 2}, "this update does not point downhill"),
    ],
)
def test_a_loss_that_rises_is_put_down_to_the_rate_only_if_a_smaller_one_would_help(keys, said):
    spec = {"layers": [{"W": 2, "activation": "none"}], "input": 1, "target": 1}
    assert f"The loss rose: {said}" in str(nnwalk.step(spec | {"learning_rate": 0.1} | keys))
