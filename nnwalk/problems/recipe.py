"""What the variants of a dense network keep, and draws of new numbers that keep it.

Most networks drawn blindly have a dead layer or a saturated unit. So the layers are drawn in
order, and each neuron is chosen for the z that it gives. A large learning rate can rule out
hundreds of draws for each that it leaves, so many are made at once, in floats.

The released seeds depend on how many random numbers each part of a draw takes, and in what order.
"""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from math import prod

import numpy as np

from nnwalk.compute.graph import Step
from nnwalk.compute.layers import output_of
from nnwalk.compute.network import Origin, Spec
from nnwalk.compute.numbers.primitives import Array, Values, as_floats
from nnwalk.compute.ops.bends import UNSATURATED
from nnwalk.compute.walk import Walk, at_rest, run, samples_of, starting_values, steps_for
from nnwalk.problems.draws import Draws
from nnwalk.problems.grids import MEASURED, Grid, exactly, round_step, shares, tidy
from nnwalk.problems.neurons import NeuronPool, Rows
from nnwalk.problems.samples import inputs_like, targets_like

# A template with fewer possible variants than this draws from finer grids.
ENOUGH_NETWORKS = 100_000


def _grids(spec: Spec, start: Values) -> dict[str, Grid]:
    signed = any((array < 0).any() or not array.any() for array in spec.parameters.values())
    grids = {name: Grid.like(array, signed) for name, array in spec.parameters.items()}
    grids |= {name: Grid.like(array, signed=True) for name, array in spec.given.items()}
    if spec.inputs is not None:
        grids["a0"] = grid = Grid.like(spec.inputs)
        # Room for every sample to differ.
        while len(grid.options()) ** len(spec.inputs) < 2 * spec.sample_count:
            grids["a0"] = grid = grid._replace(top=grid.top + grid.step)
    choice = prod(len(grid.options()) ** start[name].size for name, grid in grids.items())
    if choice < ENOUGH_NETWORKS:
        grids = {name: grid.finer() for name, grid in grids.items()}
    if spec.targets is not None:
        grid = Grid.like(spec.targets)
        step = round_step(grid.top / 10) if grid.top >= MEASURED else grid.step
        if (bounds := spec.layers[-1].activation.bounds) and bounds[1] <= 1:
            step = min(step, Fraction(1, 10))
        grids["y"] = grid._replace(step=step, top=grid.top * Fraction(3, 2))
    return grids


def _column_options(spec: Spec, start: Values, grids: dict[str, Grid]) -> list[Array]:
    """Inputs of unlike sizes, such as area and rooms, need a grid for each column of W1."""
    if "a0" not in start or "W1" not in spec.parameters:
        return []
    sizes = np.abs(start["a0"]).max(axis=1)
    if sizes.max() < MEASURED * max(sizes.min(), 1):
        return []
    return [Grid.like(column, grids["W1"].signed).options() for column in spec.parameters["W1"].T]


def _sleeps_in(spec: Spec, values: Values) -> dict[int, list[int]]:
    """For each layer with a kink, on how many samples each of its neurons sleeps."""
    found = {}
    for number, layer in enumerate(spec.layers, 1):
        stored = values.get(f"z{number}", values.get(output_of(number, spec.depth)))
        if layer.activation.has_kink and stored is not None:
            asleep = ~(stored > 0)
            counts = asleep.sum(axis=1).tolist()
            # A layer that is all asleep would leave no gradient to find.
            found[number] = [0, *counts[1:]] if asleep.all() else counts
    return found


class Recipe:
    """`start`, `steps` and `values` are the template's own walk, in floats."""

    def __init__(self, template: Spec) -> None:
        self.template = template
        self.start = starting_values(template, pencil=False)
        self.steps = steps_for(template, self.start)
        self.values = run(self.steps, dict(self.start))
        self.sleeps = _sleeps_in(template, self.values)
        self._asks_entries = any("[" in name for name in template.marking.ask or ())
        self._samples = samples_of(template)

        grids = _grids(template, self.start)
        options = {name: grid.options() for name, grid in grids.items()}
        columns = _column_options(template, self.start, grids)
        self._options = {name: as_floats(array) for name, array in options.items()}
        self._columns = list(map(as_floats, columns))
        stated = {"a0": template.inputs, "y": template.targets}
        samples = {name: exactly(array) for name, array in stated.items() if array is not None}
        # A number such as 1/3 cannot be read back from its float.
        known = (*options.values(), *columns, *samples.values())
        self._exact = {float(x): x for array in known for x in array.flat}

        self._inputs = self._targets = None
        if template.inputs is not None:
            self._inputs = inputs_like(template, self._options["a0"])
        if template.targets is not None:
            self._targets = targets_like(template, self._options["y"], self.values)
        forward = steps_for(at_rest(template), self.start, "forward")
        self._forward = [step for step in forward if step.layout != "score"]
        self._pools = {step.name: self._pool(step) for step in self._forward if step.settles}
        self._pooled = {name for pool in self._pools.values() for name in pool.parameters}

    def draw(self, draws: Draws) -> Values:
        """New numbers for each of the draws. Those that will not do are marked unfit."""
        drawn: Values = {}
        if self._inputs:
            drawn["a0"] = self._inputs(draws)
        for name in self.template.given:
            drawn[name] = self._given(name, draws)
        for name, array in self.template.parameters.items():
            if name in self._pooled:
                draws.skip(array.size)  # Nothing reads these, but later numbers keep their places.
            else:
                drawn[name] = self._rows(name).drawn(len(array), draws)
        values = self.starting_from(drawn)
        for step in self._forward:
            if pool := self._pools.get(step.name):
                neurons, sleeps = pool.filled(draws), self._wanted_sleeps(step.layer, draws)
                values |= pool.chosen(neurons, values, sleeps, draws)
            else:
                values[step.name] = step.rule(values)
        if self._targets:
            drawn["y"] = self._targets(draws, values.get("y_hat"))
        return drawn | {name: values[name] for name in self._pooled}

    def starting_from(self, drawn: Values) -> Values:
        """All that the steps start from. They read the samples of one update alone."""
        batch = {name: drawn[name][..., self._samples] for name in ("a0", "y") if name in drawn}
        return self.start | drawn | batch

    def variant(self, drawn: Values, place: int) -> Walk:
        """One of the draws as a spec of exact numbers, and its whole walk in floats."""
        known = np.frompyfunc(lambda x: self._exact.get(x, x), 1, 1)
        arrays = {name: exactly(known(array[place])) for name, array in drawn.items()}
        spec = replace(
            self.template,
            parameters={name: arrays[name] for name in self.template.parameters},
            given={name: arrays[name] for name in self.template.given},
            inputs=arrays.get("a0"),
            targets=arrays.get("y"),
            origin=Origin(),
            data=None,
        )
        start = starting_values(spec, pencil=False)
        return Walk(spec, self.steps, run(self.steps, start, settling=False))

    def _rows(self, name: str) -> Rows:
        options = self._columns if name == "W1" and self._columns else [self._options[name]]
        return Rows(self.start[name].shape[1], options)

    def _pool(self, step: Step) -> NeuronPool:
        spec = self.template
        rows = {name: self._rows(name) for name in step.rule.reads if name in spec.parameters}
        usual_z = float(tidy(np.abs(self.values[step.name]).max()))
        return NeuronPool(step, spec.layer(step.layer).activation, rows, usual_z)

    def _wanted_sleeps(self, layer: int, draws: Draws) -> Array | None:
        if layer not in self.sleeps:
            return None
        sleeps = np.array(self.sleeps[layer])
        # When single entries are asked, everyone's must belong to a neuron in the same state.
        return draws.each(sleeps) if self._asks_entries else draws.shuffled(sleeps)

    def _given(self, name: str, draws: Draws) -> Array:
        spec, shape = self.template, self.template.given[name].shape
        quantity, options = spec.quantities[name], self._options[name]
        if quantity.role == "gradient":
            return draws.choices(options, *shape)
        layer, is_z = quantity.layer or spec.depth, quantity.word == "z"
        activation = spec.layer(layer).activation
        if is_z:
            options = options[abs(options) <= (activation.flat_beyond or np.inf)]
        elif activation.is_joint:
            return shares(draws.shuffled, *shape)
        elif activation.bounds:
            tenths = Grid(Fraction(1, 10), max(exactly(options).max(), Fraction(1))).options()
            options = as_floats(tenths)
            options = options[(options > activation.bounds[0]) & (options < activation.bounds[1])]
        if not len(options):
            draws.require(UNSATURATED, np.False_)
            return draws.each(self.start[name])
        drawn = draws.choices(options, *shape)
        if (sleeps := self._wanted_sleeps(layer, draws)) is None:
            return drawn
        asleep = 0 if activation.can_sleep and not is_z else -1
        return abs(drawn) * np.where(draws.orders(*shape) < sleeps[..., None], asleep, 1)
