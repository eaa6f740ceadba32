"""What a spec asks, and to how many places."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from fractions import Fraction

import numpy as np

from nnwalk.compute.formulas import Values
from nnwalk.compute.names import outside
from nnwalk.compute.network import Spec
from nnwalk.compute.steps import Step, needed
from nnwalk.compute.walk import Walk, walk
from nnwalk.grading import rounding
from nnwalk.grading.intervals import objects, outward
from nnwalk.spec.entries import Entry

FEWEST_DECIMALS, MOST_DECIMALS = 3, 6
_NOT_ASKED = ("likelihood", "penalty", "slope", "each", "memory")


def asked_entries(done: Walk) -> dict[Entry, Fraction]:
    """The spec's `ask`, or else the whole walk, in the order of the working."""
    if done.spec.marking.ask is None:
        return {Entry(step.name): Fraction(1) for step in done.steps if _is_usual(step, done.spec)}
    asked = {_entry(text): points for text, points in done.spec.marking.ask.items()}
    order = {step.name: place for place, step in enumerate(done.steps)}
    return dict(sorted(asked.items(), key=lambda item: (order[item[0].name], item[0].at)))


def _entry(text: str) -> Entry:
    name, _, index = text.rstrip("]").partition("[")
    return Entry(name, tuple(int(number) - 1 for number in index.split(",") if number))


def _is_usual(step: Step, spec: Spec) -> bool:
    if step.phase == "again" or step.kind in _NOT_ASKED or step.name in ("L_each", "dy_hat"):
        return False
    if step.phase == "update":
        return step.kind != "copy"
    # The inputs' blame is only asked when Rule B is the whole question.
    return step.name != "da0" or (bool(spec.given) and spec.targets is None)


def steps_to(done: Walk, asked: Iterable[Entry]) -> list[Step]:
    """The steps that lead to the asked entries. Adam's stages are one step, unless one is asked."""
    names, steps = {entry.name for entry in asked}, list(done.steps)
    in_stages = {
        step.scope["theta"] for step in steps if step.kind == "memory" and step.name in names
    }
    for place, step in enumerate(steps):
        if (
            step.kind == "update"
            and rounding.is_adam(step)
            and step.scope["theta"] not in in_stages
        ):
            route = rounding.inlined(done, step)
            steps[place] = step._replace(rule=route, by_hand=(route,))
    return needed(steps, names, by_hand=True)


def honest_intervals(done: Walk, steps: Iterable[Step], decimals: int) -> Values:
    """All that rounding to so many places could make of each quantity."""
    values, scale = rounding.starting_intervals(done, decimals), 10.0**decimals
    with np.errstate(all="ignore"):
        for step in steps:
            entries = rounding.honestly(step, done, values, scale)
            values[step.name] = objects(entries, done.values[step.name].shape)
    return values


def blurred(done: Walk, asked: Iterable[Entry], decimals: int) -> list[str]:
    """The asked quantities that rounding could turn into 0, or into no update at all."""
    asked = list(asked)
    steps = {step.name: step for step in steps_to(done, asked)}
    intervals = honest_intervals(done, steps.values(), decimals)
    found = []
    for entry in asked:
        name, step = entry.name, steps[entry.name]
        nothing = (
            done.values[step.scope["theta"]] if step.kind == "update" else 0 * done.values[name]
        )
        true, idle, spans = (
            outside(name, array, done.spec)[(*entry.at, ...)].ravel()
            for array in (done.values[name], nothing, intervals[name])
        )
        coarse = (outward(x.low, x.high, 10.0**decimals) for x in spans)
        if (true != idle).any() and all(map(rounding.lies_in, map(float, idle), coarse)):
            found.append(str(entry))
    return found


def decimals_for(done: Walk, asked: Mapping[Entry, Fraction]) -> tuple[int, list[str]]:
    """The places required, and the quantities that even the most places leave blurred."""
    if done.spec.marking.min_decimals is not None:
        return done.spec.marking.min_decimals, []
    for decimals in range(FEWEST_DECIMALS, MOST_DECIMALS + 1):
        if not (unclear := blurred(done, asked, decimals)):
            break
    return decimals, unclear


def default_decimals(spec: Spec) -> int:
    """The spec's `min_decimals`, or the fewest places that keep every asked quantity clear."""
    done = walk(spec)
    return decimals_for(done, asked_entries(done))[0]
