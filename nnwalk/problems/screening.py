"""Draws of a dense network, screened many at once for what the rest of their walk must have."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from math import isqrt

import numpy as np

from nnwalk.compute.graph import Step
from nnwalk.compute.layers import word_of
from nnwalk.compute.numbers.primitives import Array, Values
from nnwalk.compute.seeded_random import Stream
from nnwalk.compute.walk import Walk, run
from nnwalk.problems.conditions import CLEAR_GRADIENTS, LOWERS_THE_LOSS, has_update, least_gradient
from nnwalk.problems.grids import tidy
from nnwalk.problems.lookahead import Batch, Lookahead
from nnwalk.problems.recipe import Recipe
from nnwalk.problems.samples import is_truth_table

# A larger batch would save no more on NumPy's calls.
LARGEST_BATCH = 1024
# The axes of one draw's own array.
_OWN = (-2, -1)


def _always_zero(recipe: Recipe) -> set[str]:
    """The gradients that no draw can move: behind a threshold, or from an input of zeros."""
    spec = recipe.template
    flat = [n for n, layer in enumerate(spec.layers, 1) if not layer.activation.steepest]
    if spec.layers[-1].activation.name in spec.loss.heads:
        flat = [n for n in flat if n < spec.depth]
    gradients = (step for step in recipe.steps if step.role == "gradient")
    names = {step.name for step in gradients if step.layer <= max(flat, default=-1)}
    return names | {"dW1"} if is_truth_table(spec) and not recipe.start["a0"].any() else names


def _passes_blame_down(step: Step) -> bool:
    return step.layout == "mix" and word_of(step) in ("da", "dz")


class Screening:
    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.template = Walk(recipe.template, recipe.steps, recipe.values)
        # A sample's own gradients have a third axis already, and no test reads them.
        self._steps = [step for step in recipe.steps if step.role != "share"]
        zeros = _always_zero(recipe)
        # The gradients that must be clear of 0, with the least that each may be.
        self._least: dict[str, float] = {}
        # The blame that must reach every neuron.
        self._blames: set[str] = set()
        for step in self._steps:
            if step.role != "gradient" or step.name in zeros:
                continue
            if not _passes_blame_down(step):
                usual = float(np.abs(recipe.values[step.name]).max())
                self._least[step.name] = least_gradient(usual if usual > 1e-9 else 0)
            elif word_of(step) == "da" and step.layer > 1:
                self._blames.add(step.name)
        moves = has_update(self.template)
        learns = any(f"d{name}" not in zeros for name in recipe.template.parameters)
        self._lowers_the_loss = moves and learns and {"L", "L_new"} <= recipe.values.keys()
        self.lookahead = Lookahead(recipe.draw)
        # How the draws have fared so far, which decides the size of a batch and nothing else.
        self._tried, self._sound = 1, 1

    def _tests(self, values: Values) -> Iterator[tuple[str, Array]]:
        """What a walk must have, and which of the stacked walks have it."""
        for step in self._steps:
            value = values[step.name]
            if step.settles:
                yield "is free of a z of 0", tidy(value).all(_OWN)
            elif step.name in self._least:
                yield CLEAR_GRADIENTS, tidy(np.abs(value).max(_OWN) / self._least[step.name]) >= 1
            elif step.name in self._blames:
                yield "sends some blame to every neuron", tidy(value).any(-1).all(-1)
        if self.template.spec.loss.name == "hinge" and "L" in values:
            true_score = (values["y"] * values["y_hat"]).sum(axis=-2, keepdims=True)
            yield "is clear of the hinge's kink", tidy(values["y_hat"] - true_score + 1).all(_OWN)
            if usual := (self.recipe.values["dy_hat"] > 0).sum():
                within = (values["dy_hat"] > 0).sum(_OWN)
                yield "has as many classes within the hinge's margin", within == usual
        if self._lowers_the_loss:
            yield LOWERS_THE_LOSS, (tidy(values["L_new"] / values["L"]) < 1).all(_OWN)

    def _lacks(self, batch: Batch) -> list[str]:
        """The first thing that each draw lacks, or "" if it is sound."""
        values = run(self._steps, self.recipe.starting_from(batch.drawn), settling=False)
        lacks = np.full(len(batch.lacks), "", object)
        for wanted, passed in reversed(list(self._tests(values))):
            lacks[~passed] = wanted
        return [earlier or later for earlier, later in zip(batch.lacks, lacks, strict=True)]

    def next_attempts(self, streams: Collection[Stream]) -> Iterator[tuple[Stream, Walk | str]]:
        """The next few draws of each stream, in order: a sound one, or else what it lacks.

        A stream that is taken out of `streams` on the way gets no more.
        """
        # The root weighs the calls that a batch saves against the draws that it wastes.
        each = min(isqrt(16 * self._tried // self._sound), LARGEST_BATCH // len(streams))
        with np.errstate(all="ignore"):
            batch = self.lookahead.batch(list(streams), each or 1)
            lacks = self._lacks(batch)
        self._tried += len(lacks)
        self._sound += lacks.count("")
        for place, (stream, lack) in enumerate(zip(batch.streams, lacks, strict=True)):
            if stream in streams:
                yield stream, lack or self.recipe.variant(batch.drawn, place)

    def attempts(self, *seed: str | int) -> Iterator[Walk | str]:
        """Those of one seed, without end."""
        streams = [Stream(*seed)]
        while True:
            yield from (attempt for _, attempt in self.next_attempts(streams))
