"""Two straight layers as one."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from nnwalk.compute.collapse import collapse
from nnwalk.explain.board import Section
from nnwalk.explain.collapse import collapse_blocks
from nnwalk.explain.figures import Style
from nnwalk.problems.problem import Answer, Part, Problem, quantities, variants, vec
from nnwalk.problems.worksheet import stated
from nnwalk.render.blocks import Page
from nnwalk.spec.load import from_dict

_LAYERS = [
    {"W": [[2, 0], [1, 1]], "b": [1, -1], "activation": "none"},
    {"W": [[1, 1], [0, 3]], "b": [0, 2], "activation": "none"},
]


class Collapse(Problem):
    lesson = "With no bend between them, any number of layers is one matrix and one shift."

    def __init__(self, seed: str | None) -> None:
        template = from_dict({"layers": _LAYERS, "input": [1, 2]})
        for self.spec in variants(template, "collapse", seed):
            W1, W2 = self.spec.parameters["W1"], self.spec.parameters["W2"]
            # Multiplying in the wrong order must show, and so must a transposed answer.
            if (W1 @ W2 != W2 @ W1).any() and (W2 @ W1 != (W2 @ W1).T).any() and (W2 @ W1).all():
                break
        self.collapsed = collapse(self.spec)

    def setup(self, style: Style) -> Page:
        return stated(replace(self.spec, inputs=None), style)

    def parts(self) -> list[Part]:
        M, c = self.collapsed.spec.parameters.values()
        return [
            Part(
                "Neither layer bends. Find the one layer, $y_hat = M x + c$, that does their job.",
                [Answer("M", "$M$", M), Answer("c", "$c$", np.ravel(c))],
                "Put $W1 x + b1$ into the second layer and multiply out. The later layer's matrix "
                "stands on the left, and it acts on $b1$ too.",
            ),
            Part(
                f"Find $y_hat$ at $x = {vec(self.spec.inputs)}$, through the two layers and "
                "through your one.",
                quantities(self.spec, "y_hat"),
                "The two must agree. If they do not, trust the two layers, and look again at $c$.",
            ),
        ]

    def solution(self, style: Style) -> list[Section]:
        page = collapse_blocks(self.collapsed, style)
        return self.sections(page, ["M"], ["c"], [], ["y_hat"], [])
