"""The calculus, written once: every pass as an ordered list of steps.

A step is one rule from earlier named quantities to a new one. Fractions, floats, terms of the
working, intervals and a student's answers all go through these same rules.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

from nnwalk.compute.activations import softmax_blame
from nnwalk.compute.formulas import Formula, Route, Ways, bind, ways
from nnwalk.compute.losses import Loss
from nnwalk.compute.names import output_of
from nnwalk.compute.network import Layer, Spec
from nnwalk.compute.optimizers import Optimizer
from nnwalk.compute.primitives import Array, over_neurons, over_samples, sign

Phase = Literal["forward", "backward", "update", "again"]
PHASES: tuple[Phase, ...] = ("forward", "backward", "update", "again")

Kind = Literal[
    "mix",  # z = Wa + b
    "bend",  # a = f(z)
    "likelihood",  # p(y|x)
    "loss",  # L of one sample, or L_each of a batch
    "penalty",
    "total",  # L of a batch
    "seed",  # the first blame: dy_hat, or dz under a softmax or sigmoid head
    "slope",
    "unbend",  # Rule A
    "dW",  # Rule B
    "db",
    "da",
    "each",  # one sample's own term of dW or db
    "memory",  # an optimizer's v, m, m̂ or v̂
    "update",
    "copy",  # a layer with no bend, or a frozen parameter
]


class Step(NamedTuple):
    name: str
    kind: Kind
    phase: Phase
    layer: int
    rule: Route
    by_hand: tuple[Route, ...]
    # What the words of a formula mean at this step, so that another formula can be tried here.
    scope: Mapping[str, str]


class Design(NamedTuple):
    """All that decides the list of steps. Specs that differ only in their numbers share one."""

    layers: tuple[Layer, ...]
    loss: Loss
    optimizer: Optimizer
    is_batch: bool
    is_mean: bool
    penalties: tuple[str, ...]
    frozen: frozenset[str]

    @staticmethod
    def of(spec: Spec) -> Design:
        return Design(
            spec.layers,
            spec.loss,
            spec.optimizer,
            spec.is_batch,
            spec.is_batch and spec.reduction == "mean",
            tuple(name for name in PENALTIES if spec.settings.get(name)),
            spec.frozen,
        )


def _sum_of(entries: list[Array]) -> Array:
    return over_samples(over_neurons(np.concatenate([_as_row(x) for x in entries], axis=-1)))


def _as_row(matrix: Array) -> Array:
    return matrix.reshape(*matrix.shape[:-2], 1, -1)


# Each penalty's value over all the weight matrices, and what it adds to one gradient.
PENALTIES: dict[str, tuple[Formula, Formula]] = {
    "l2": (lambda l2, *Ws: l2 * _sum_of([W**2 for W in Ws]) / 2, lambda dW, l2, W: dW + l2 * W),
    "l1": (lambda l1, *Ws: l1 * _sum_of([abs(W) for W in Ws]), lambda dW, l1, W: dW + l1 * sign(W)),
}


def _scope(layer: int, depth: int, suffix: str = "") -> dict[str, str]:
    a, a_in = output_of(layer, depth), output_of(layer - 1, depth)
    return {
        **{word: f"{word}{layer}{suffix}" for word in ("W", "b", "z")},
        **{word: f"{word}{layer}" for word in ("dW", "db", "dz", "slope", "leak")},
        **{word: word + suffix for word in ("y_hat", "p", "L_each", "penalty")},
        "a": a + suffix,
        "a_in": a_in + suffix if layer > 1 else a_in,
        "da": f"d{a}",
        "da_in": f"d{a_in}",
    }


def _step(
    name: str,
    kind: Kind,
    phase: Phase,
    layer: int,
    scope: Mapping[str, str],
    how: Ways,
    *then: Formula,
) -> Step:
    def route(formula: Formula) -> Route:
        bound = bind(formula, scope)
        for more in then:
            bound = bound.then(more, scope)
        return bound

    by_hand = tuple(map(route, how.by_hand))
    rule = (
        by_hand[how.by_hand.index(how.stable)] if how.stable in how.by_hand else route(how.stable)
    )
    return Step(name, kind, phase, layer, rule, by_hand, scope)


def _penalty_step(design: Design, phase: Phase, suffix: str) -> Step:
    weights = [f"W{layer}{suffix}" for layer in range(1, len(design.layers) + 1)]
    count = len(design.penalties)

    def penalty(*read: Array) -> Array:
        strengths = zip(design.penalties, read, strict=False)
        first, *rest = (PENALTIES[name][0](strength, *read[count:]) for name, strength in strengths)
        return sum(rest, first)

    route = Route((*design.penalties, *weights), penalty)
    return Step(f"penalty{suffix}", "penalty", phase, len(weights), route, (route,), {})


def _mean(design: Design) -> list[Formula]:
    return [lambda value, n: value / n] if design.is_mean else []


def _forward(design: Design, phase: Phase, suffix: str) -> Iterator[Step]:
    depth = len(design.layers)
    for number, layer in enumerate(design.layers, 1):
        scope = _scope(number, depth, suffix)
        at = (phase, number, scope)
        if layer.has_bias:
            yield _step(scope["z"], "mix", *at, ways(lambda W, a_in, b: W @ a_in + b))
        else:
            yield _step(scope["z"], "mix", *at, ways(lambda W, a_in: W @ a_in))
        bends = layer.activation.name != "none"
        yield _step(scope["a"], "bend" if bends else "copy", *at, layer.activation.value)

    if design.loss.likelihood:
        yield _step(scope["p"], "likelihood", *at, design.loss.likelihood)
    if design.is_batch:
        yield _step(scope["L_each"], "loss", *at, design.loss.value)
    penalty: list[Formula] = []
    if design.penalties:
        yield _penalty_step(design, phase, suffix)
        penalty = [lambda value, penalty: value + penalty]
    if design.is_batch:
        total = ways(lambda L_each: over_samples(L_each))
        yield _step(f"L{suffix}", "total", *at, total, *_mean(design), *penalty)
    else:
        yield _step(f"L{suffix}", "loss", *at, design.loss.value, *penalty)


def _backward(design: Design) -> Iterator[Step]:
    depth = len(design.layers)
    for number in range(depth, 0, -1):
        layer, scope = design.layers[number - 1], _scope(number, depth)
        at: tuple[Phase, int, Mapping[str, str]] = ("backward", number, scope)
        at_head = number == depth and design.loss.head is not None
        if number == depth:
            seed = scope["dz" if at_head else "da"]
            yield _step(seed, "seed", *at, design.loss.blame, *_mean(design))

        if at_head:
            pass
        elif layer.activation.slope:
            yield _step(scope["slope"], "slope", *at, layer.activation.slope)
            by_hand: list[Formula] = [lambda da, slope: da * slope]
            if layer.activation.name == "sigmoid":
                # Many texts multiply from the left, and never write the slope down.
                by_hand.append(lambda da, a: da * a * (1 - a))
            yield _step(scope["dz"], "unbend", *at, ways(by_hand[0], *by_hand))
        elif layer.activation.name == "softmax":
            yield _step(scope["dz"], "unbend", *at, ways(softmax_blame))
        else:
            yield _step(scope["dz"], "copy", *at, ways(lambda da: da))

        if design.is_batch:
            yield from _each_sample(design, layer, at)
        decay = [PENALTIES[name][1] for name in design.penalties]
        yield _step(scope["dW"], "dW", *at, ways(lambda dz, a_in: dz @ a_in.mT), *decay)
        if layer.has_bias:
            yield _step(scope["db"], "db", *at, ways(lambda dz: over_samples(dz)))
        yield _step(scope["da_in"], "da", *at, ways(lambda W, dz: W.mT @ dz))


def _outer_each(dz: Array, a_in: Array) -> Array:
    return dz.mT[..., :, None] * a_in.mT[..., None, :]


def _each_sample(
    design: Design, layer: Layer, at: tuple[Phase, int, Mapping[str, str]]
) -> Iterator[Step]:
    scope = at[2]
    undo_mean: list[Formula] = [lambda value, n: n * value] if design.is_mean else []
    step = _step(f"{scope['dW']}_each", "each", *at, ways(_outer_each), *undo_mean)
    if design.loss.likelihood and scope["a"] == "y_hat":
        # The article's −y·x·[1 − p].
        article = bind(lambda y, a_in, p: -(_outer_each(y, a_in) * (1 - p.mT[..., None])), scope)
        step = step._replace(by_hand=(article, *step.by_hand))
    yield step
    if layer.has_bias:
        yield _step(f"{scope['db']}_each", "each", *at, ways(lambda dz: dz), *undo_mean)


def _update(design: Design) -> Iterator[Step]:
    for number, layer in enumerate(design.layers, 1):
        for name in (f"W{number}", f"b{number}")[: 1 + layer.has_bias]:
            scope = _scope(number, len(design.layers))
            scope |= {"theta": name, "theta_new": f"{name}_new", "g": f"d{name}"}
            for letter in design.optimizer.memory:
                scope |= {letter + end: letter + name + end for end in ("", "_new", "_hat")}
            at: tuple[Phase, int, Mapping[str, str]] = ("update", number, scope)
            if name in design.frozen:
                yield _step(f"{name}_new", "copy", *at, ways(lambda theta: theta))
                continue
            *memory, last = design.optimizer.stages
            for stage in memory:
                yield _step(scope[stage.word], "memory", *at, ways(stage.formula))
            by_hand = [last.formula]
            if name[0] == "W" and not memory and not design.penalties:
                # Many texts round η·dz first.
                by_hand.append(lambda theta, eta, dz, a_in: theta - (eta * dz) @ a_in.mT)
            yield _step(f"{name}_new", "update", *at, ways(last.formula, *by_hand))


@lru_cache(maxsize=256)
def all_steps(design: Design) -> tuple[Step, ...]:
    return (
        *_forward(design, "forward", ""),
        *_backward(design),
        *_update(design),
        *_forward(design, "again", "_new"),
    )


@lru_cache(maxsize=256)
def plan(design: Design, known: frozenset[str], given: frozenset[str]) -> tuple[Step, ...]:
    """The steps that can be worked from the known names, of which `given` are set mid-pass."""
    available, overridden, planned = set(known), set(given), []
    for step in all_steps(design):
        by_hand = tuple(route for route in step.by_hand if available.issuperset(route.reads))
        routes = [step.rule, *by_hand] if available.issuperset(step.rule.reads) else list(by_hand)
        if step.name in given or not routes:
            continue
        # A given ŷ must reach the loss, although the stable rule would go round it and read z.
        rule = next((route for route in routes if overridden.intersection(route.reads)), routes[0])
        if rule is not step.rule:
            overridden.add(step.name)
        available.add(step.name)
        planned.append(step._replace(rule=rule, by_hand=by_hand or (rule,)))
    return tuple(planned)


def needed(steps: Sequence[Step], wanted: Iterable[str], by_hand: bool = False) -> list[Step]:
    """The steps that lead to the wanted names: by their rules, or by any route that people take."""
    names, kept = set(wanted), []
    for step in reversed(steps):
        if step.name in names:
            for route in (step.rule, *step.by_hand) if by_hand else (step.rule,):
                names.update(route.reads)
            kept.append(step)
    return kept[::-1]
