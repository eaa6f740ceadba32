"""Running the steps, under the one policy on exact and floating-point arithmetic."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from nnwalk.compute.formulas import Values
from nnwalk.compute.network import Spec
from nnwalk.compute.primitives import Array, as_floats, as_pencil, is_exact
from nnwalk.compute.steps import PHASES, Design, Phase, Step, plan

PENCIL_PARAMETERS = 2_000
PENCIL_PRODUCTS = 8_000
PENCIL_UPDATES = 100
# Past this many numbers, each sample's own gradients (dW1_each, …) are left out.
EACH_LIMIT = 1_000_000
# A float64 sum this small beside its terms is a zero that rounding has missed.
ROUNDING_NOISE = 1e-13


class Walk(NamedTuple):
    spec: Spec
    steps: tuple[Step, ...]
    values: Values

    @property
    def samples(self) -> list[int]:
        """The rows of the data that this walk covers, counted from 0."""
        return samples_of(self.spec)

    def step(self, name: str) -> Step | None:
        return next((step for step in self.steps if step.name == name), None)


def is_pencil(spec: Spec) -> bool:
    """Hand-sized and still rational, so that it is worked exactly."""
    if spec.parameter_count > PENCIL_PARAMETERS or spec.updates_done > PENCIL_UPDATES:
        return False
    if max(spec.parameter_count, *spec.widths) * spec.sample_count > PENCIL_PRODUCTS:
        return False
    arrays = (*spec.parameters.values(), *spec.memory.values(), *spec.given.values())
    return all(is_exact(x) for x in (*arrays, spec.inputs, spec.targets) if x is not None)


def samples_of(spec: Spec) -> list[int]:
    return [(spec.next_sample + i) % spec.sample_count for i in range(spec.samples_per_update)]


def starting_values(spec: Spec, pencil: bool) -> Values:
    """All that the steps start from. Settings are 1×1 arrays, to change type with the rest."""
    counts = {"n": Fraction(spec.samples_per_update), "t": Fraction(spec.updates_done + 1)}
    values: Values = {name: np.array([[x]]) for name, x in {**spec.settings, **counts}.items()}
    for letter in spec.optimizer.memory:
        for name, array in spec.parameters.items():
            values[letter + name] = np.full(array.shape, Fraction(0) if pencil else 0.0)
    for name, data in (("a0", spec.inputs), ("y", spec.targets)):
        if data is not None:
            values[name] = data[:, samples_of(spec)] if spec.batch_size else data
    values |= spec.parameters | spec.memory | spec.given
    return values if pencil else {name: as_floats(array) for name, array in values.items()}


def steps_for(spec: Spec, values: Values, until: Phase = "again") -> tuple[Step, ...]:
    phases = PHASES[: PHASES.index(until) + 1]
    with_each = spec.parameter_count * spec.samples_per_update <= EACH_LIMIT
    return tuple(
        step
        for step in plan(Design.of(spec), frozenset(values), frozenset(spec.given))
        if step.phase in phases and (with_each or step.kind != "each")
    )


def size_of_terms(step: Step, values: Values) -> Array:
    """What z = Wa + b would be if none of its terms cancelled."""
    return step.rule.formula(*[np.abs(values[name]) for name in step.rule.reads])


def settle(step: Step, values: Values, z: Array) -> Array:
    """Put a float z that is 0 on paper at 0, so that the same neurons sleep at any size."""
    return np.where(np.abs(z) < ROUNDING_NOISE * size_of_terms(step, values), 0.0, z)


def run(steps: Iterable[Step], values: Values, settling: bool = True) -> Values:
    """Add each step's quantity to `values`. An overflow stays in the result as inf or NaN."""
    with np.errstate(all="ignore"):
        for step in steps:
            result = step.rule(values)
            if result.dtype.hasobject:
                result = as_pencil(result)
            elif settling and step.kind == "mix":
                result = settle(step, values, result)
            values[step.name] = result
    return values


def walk(spec: Spec, until: Phase = "again") -> Walk:
    """Work every step that the spec allows, up to and including a phase."""
    values = starting_values(spec, is_pencil(spec))
    steps = steps_for(spec, values, until)
    return Walk(spec, steps, run(steps, values))


def advance(done: Walk) -> Spec:
    """The spec after this walk's update."""
    spec, values = done.spec, done.values
    remembered = [letter + name for letter in spec.optimizer.memory for name in spec.parameters]
    return replace(
        spec,
        parameters={name: values.get(f"{name}_new", values[name]) for name in spec.parameters},
        memory={name: values[f"{name}_new"] for name in remembered if f"{name}_new" in values},
        given={},
        updates_done=spec.updates_done + 1,
        next_sample=(spec.next_sample + spec.samples_per_update) % spec.sample_count,
    )


def has_overflowed(array: Array) -> bool:
    return not np.isfinite(as_floats(array)).all()
