"""New inputs and targets for a dense network. Each has a column for every sample."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import cache
from itertools import product

import numpy as np

from nnwalk.compute.network import Spec
from nnwalk.compute.numbers.primitives import Array, Values, as_floats
from nnwalk.compute.walk import samples_of
from nnwalk.problems.draws import Draws
from nnwalk.problems.grids import MEASURED, exactly, round_step, tidy

DrawInputs = Callable[[Draws], Array]
# It is also told the new ŷ, if the spec has one.
DrawTargets = Callable[[Draws, Array | None], Array]


def _are_labels(array: Array) -> bool:
    return bool(np.isin(as_floats(array), (0, 1)).all())


def is_truth_table(spec: Spec) -> bool:
    """Its samples are its meaning, so every variant keeps them."""
    return spec.sample_count > 1 and spec.inputs is not None and _are_labels(spec.inputs)


def _measuring_step(number: Fraction) -> Fraction:
    step = round_step(abs(number) / 5)
    return max(step, Fraction(1)) if number.denominator == 1 else step


def _rescaled(inputs: Array) -> DrawInputs:
    """Measurements, such as age and experience, grow or shrink together, and so stay plausible."""
    steps = {number: _measuring_step(number) for number in inputs.flat if number}

    @cache
    def scaled(row: int, column: int, ten_thousandths: int) -> float:
        number = inputs[row, column]
        return float(round(number * ten_thousandths / 10_000 / steps[number]) * steps[number])

    def draw(draws: Draws) -> Array:
        samples = np.zeros((draws.count, *inputs.shape))
        for column, sample in enumerate(inputs.T):
            shared = draws.choices(np.arange(90, 151))
            for row in np.flatnonzero(sample).tolist():
                scales = shared * draws.choices(np.arange(90, 111))
                samples[:, row, column] = [scaled(row, column, each) for each in scales.tolist()]
        return samples

    return draw


def _all_different(options: Array, features: int, count: int) -> DrawInputs:
    def draw(draws: Draws) -> Array:
        samples = np.empty((draws.count, count, features))
        for place in range(count):
            is_wanted = np.ones(draws.count, bool)
            while is_wanted.any():
                drawn = draws.choices(options, features, only=is_wanted)
                samples[is_wanted, place] = drawn[is_wanted]
                is_wanted = (samples[:, :place] == samples[:, place, None]).all(-1).any(-1)
        if features * count > 1:
            differ = (samples != samples[:, :1, :1]).any(axis=(1, 2))
            draws.require("has inputs that can be told apart", differ)
        return samples.mT

    return draw


def inputs_like(spec: Spec, options: Array) -> DrawInputs:
    inputs = exactly(spec.inputs)
    if is_truth_table(spec):
        return lambda draws: draws.each(as_floats(inputs))
    if np.abs(inputs).max() >= MEASURED:
        return _rescaled(inputs)
    return _all_different(options, *inputs.shape)


def _near_predictions(spec: Spec, options: Array, usual: Values) -> DrawTargets:
    """About as far from the prediction as the template's target is from its own."""
    lowest, highest = spec.layers[-1].activation.bounds or (-np.inf, np.inf)
    reachable = options[(options > lowest) & (options < highest)]
    if (least := np.abs(usual["y"]).min()) >= MEASURED:
        reachable = reachable[np.abs(reachable) >= least / 2]
    blind = reachable if reachable.size else options
    usual_error = np.abs(usual.get("y_hat", usual["y"]) - usual["y"]).max()
    reach = float(tidy(max(2 * usual_error, 4 * np.abs(options).min())))
    outputs, samples = len(usual["y"]), samples_of(spec)

    def draw(draws: Draws, y_hat: Array | None) -> Array:
        targets = draws.choices(blind, outputs, spec.sample_count)
        if y_hat is None:
            return targets
        for (place, sample), output in product(enumerate(samples), range(outputs)):
            error = tidy(np.abs(blind - y_hat[:, output, place, None]))
            is_near = (error >= reach / 8) & (error <= reach) & (reachable.size > 0)
            draws.require("predicts anything near a target of the same size", is_near.any(axis=1))
            targets[:, output, sample] = draws.choice_among(blind, is_near)
        return targets

    return draw


def targets_like(spec: Spec, options: Array, usual: Values) -> DrawTargets:
    """`usual` is the template's own walk."""
    targets, activation = as_floats(exactly(spec.targets)), spec.layers[-1].activation
    if is_truth_table(spec):
        return lambda draws, y_hat: draws.each(targets)
    if spec.loss.name == "hinge" or activation.is_joint:
        return lambda draws, y_hat: np.stack(list(map(draws.shuffled, targets.T)), axis=-1)
    is_signed = spec.loss.likelihood is not None or activation.levels == (-1, 1)
    is_yes_or_no = activation.bounds == (0, 1) and _are_labels(targets)
    if not (is_signed or is_yes_or_no or activation.is_threshold):
        return _near_predictions(spec, options, usual)
    if spec.sample_count > 1:
        return lambda draws, y_hat: draws.shuffled(targets.T).mT
    labels = np.array([-1.0 if is_signed else 0.0, 1.0])
    return lambda draws, y_hat: draws.choices(labels, *targets.shape)
