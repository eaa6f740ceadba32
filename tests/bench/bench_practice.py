"""Practice problems beside a plain walkthrough, and the cost of drawing variants."""

from itertools import count

from harness import NNWALK, Process, Row, fastest

import nnwalk
from nnwalk.problems.variants import variants_like

CLASS = 1_000


def rows():
    forward = Process(NNWALK, "forward", "salary")
    for words in (
        "practice 8",
        "practice 8 --show-solution",
        "practice 8 --seed 1",
        "practice 14 --show-solution",
        "practice 14 --seed 1",
        "generate 2-3-2-1",
    ):
        ours, peer = fastest(Process(NNWALK, *words.split()), forward, repeats=9)
        yield Row(f"`{words}`, whole process", ours, "`nnwalk forward salary`", peer)

    salary, seeds = nnwalk.bundled("salary", min_decimals=5), count()

    def draw_for_a_class():
        for _ in range(CLASS):
            next(variants_like(salary, next(seeds)))

    yield Row(f"{CLASS:,} variants of salary", *fastest(draw_for_a_class, repeats=2))
