"""Draws that are made side by side, against the same draws made one by one."""

from itertools import islice
from random import Random

import numpy as np
import pytest

import nnwalk
from nnwalk.compute.seeded_random import Stream
from nnwalk.problems.lookahead import Lookahead
from nnwalk.problems.variants import first_walks_like, numbers_of, walks_like

# Few of its draws lower the loss, and they take different counts of random numbers.
STEEP = {
    "layers": [
        {"W": [[2, -2], [1, 2]], "b": [1, -3], "activation": "relu"},
        {"W": [3, -2], "b": 4, "activation": "none"},
    ],
    "input": [2, 1],
    "target": 9,
    "learning_rate": 0.5,
}


def rolled_in_turn(seed):
    """A die is rolled, and again after each 6. A total of 1 is unfit, and others pick a card."""
    python = Random(seed)
    while True:
        total = 0
        while (roll := 1 + int(python.random() * 6)) == 6:
            total += roll
        total += roll
        yield "is over 1" if total == 1 else (total, int(python.random() * 52))


def rolled_together(draws):
    totals, again = np.zeros(draws.count, int), np.ones(draws.count, bool)
    while again.any():
        rolls = draws.choices(np.arange(1, 7), only=again)
        totals += rolls * again
        again &= rolls == 6
    draws.require("is over 1", totals > 1)
    return {"total": totals, "card": draws.choices(np.arange(52))}


@pytest.mark.parametrize("count", [1, 3, 100])
def test_each_stream_gives_the_draws_that_it_would_give_in_turn(count):
    seeds = {Stream(f"seed {n}"): f"seed {n}" for n in range(count)}
    lookahead, found = Lookahead(rolled_together), {stream: [] for stream in seeds}
    for each in (1, 40, 7, 100):
        streams, drawn, lacks = lookahead.batch(list(seeds), each)
        for stream, lack, *draw in zip(streams, lacks, drawn["total"], drawn["card"], strict=True):
            found[stream].append(lack or tuple(draw))
    assert sum(map(len, found.values())) >= 148 * count
    for stream, draws in found.items():
        assert draws == list(islice(rolled_in_turn(seeds[stream]), len(draws)))


@pytest.mark.parametrize("source", [STEEP, "salary", "xor", "rnn"])
def test_a_class_gets_the_numbers_that_each_student_would_get_alone(source):
    spec = nnwalk.load(source) if source is STEEP else nnwalk.bundled(source)
    seeds = [f"student {n}" for n in range(8)]
    together = [numbers_of(walk.spec) for walk in first_walks_like(spec, seeds)]
    assert together == [numbers_of(next(walks_like(spec, seed)).spec) for seed in seeds]
    assert len(set(together)) == len(seeds)
