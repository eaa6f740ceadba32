"""How an optimizer's lines are worked on intervals.

Adam and its kin divide by the root of a tiny number, which a few places would round to nothing.
So their lines keep significant figures too, as the sheet asks.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator

from nnwalk.compute.formulas import Constant, Formula, Op, Read, read
from nnwalk.compute.graph import Step, needed
from nnwalk.compute.numbers.intervals import Ends, Interval, hull, objects
from nnwalk.compute.numbers.primitives import Array
from nnwalk.compute.numbers.rounding_habits import FourFigures, TinyFigures, recast
from nnwalk.compute.ops.arithmetic import EntryByEntry
from nnwalk.compute.quantities import ONE, Shape
from nnwalk.compute.walk import Walk
from nnwalk.grading import roles
from nnwalk.grading.rounding import spanned


def _stages(walk: Walk, update: Step) -> list[Step]:
    stages = [step for step in walk.steps if roles.is_stage(step)]
    return needed(stages, update.by_hand[0].reads)


def _through(stages: list[Step], update: Step) -> Formula:
    route = update.by_hand[0]
    for stage in reversed(stages):
        if stage.name in route.reads:
            route = route.reading({stage.name: stage.by_hand[0]})
    return route


def keeps_figures(walk: Walk) -> bool:
    return walk.spec.optimizer.is_adaptive


def rests_on_figures(walk: Walk, asked: Collection[str]) -> bool:
    return keeps_figures(walk) and any(step.phase == "update" for step in needed(walk.steps, asked))


def _sides_of_zero(x: Interval) -> list[Ends]:
    """The parts of a range below 0, at 0 and above it, between which g/√(g²) jumps."""
    if not (x.low <= 0 <= x.high and x.low < x.high):
        return [x.bounds]
    tiny = (x.high - x.low) / 100
    sides = (x.low, -tiny), (0, 0), (tiny, x.high)
    return [(low, high) for low, high in sides if low <= high]


def _stretches(gradients: Array) -> Iterator[list[Array]]:
    """The two ends of each stretch of every entry. An entry with fewer repeats its last."""
    entries = list(gradients.flat)
    sides = [[ends for piece in x.pieces for ends in _sides_of_zero(piece)] for x in entries]
    kind, scale = type(entries[0].pieces[0]), max(x.scale for x in entries)
    for count in range(1, max(map(len, sides)) + 1):
        lows_and_highs = zip(*(own[:count][-1] for own in sides), strict=True)
        yield [
            objects([kind(x, x, scale) for x in ends], gradients.shape) for ends in lows_and_highs
        ]


class KeepingFigures(Op):
    """A route that keeps significant figures on intervals. Its operands are what it reads."""

    def __init__(self, route: Formula, gradient: str, result: type[Interval]) -> None:
        self.route, self.gradient, self.result = self.settings = route, gradient, result

    def shape(self, *operands: Formula) -> Shape:
        return self.route.shape

    def compute(self, node: Formula, *arrays: Array) -> Array:
        route, sample = self.route, arrays[0].flat[0]
        values = dict(zip(route.reads, arrays, strict=True))
        if not isinstance(sample, Interval):
            return route(values)
        habit = FourFigures if isinstance(sample.pieces[0], FourFigures) else TinyFigures
        values = {name: recast(x, habit) for name, x in values.items()}
        if self.gradient not in values or not _is_entry_by_entry(route):
            return recast(route(values), self.result)
        # One gradient is above and below the line, so each end of its range is worked on its own.
        results = []
        for ends in _stretches(values[self.gradient]):
            at_low, at_high = (route(values | {self.gradient: end}) for end in ends)
            results.append(list(map(hull, at_low.flat, at_high.flat)))
        return recast(objects(spanned(results), at_low.shape), self.result)


def _is_entry_by_entry(route: Formula) -> bool:
    return all(isinstance(part.op, EntryByEntry | Constant | Read) for part in route.parts())


def _with_figures(route: Formula, gradient: str, result: type[Interval]) -> Formula:
    quantities = {each.name: each for each in (ONE, *route.quantities)}
    return KeepingFigures(route, gradient, result)(*(read(quantities[n]) for n in route.reads))


def bare(route: Formula) -> Formula:
    """The formula inside, on the same operands. A slip may have changed those."""
    if not isinstance(route.op, KeepingFigures):
        return route
    operands = dict(zip(route.op.route.reads, route.operands, strict=True))
    operands.pop(ONE.name, None)
    return route.op.route.reading(operands)


def rewritten(route: Formula, change: Callable[[Formula], Formula]) -> Formula:
    """With `change` applied to every part, even where the route keeps figures."""
    if not isinstance(own := route.op, KeepingFigures):
        return route.rewritten(change)
    inner = own.route.rewritten(change)
    operands = {ONE.name: read(ONE), **dict(zip(own.route.reads, route.operands, strict=True))}
    return KeepingFigures(inner, own.gradient, own.result)(*map(operands.__getitem__, inner.reads))


def formula_as_marked(step: Step) -> Formula:
    """An update that keeps figures may have its stages written into it."""
    route = step.by_hand[0]
    return bare(route) if isinstance(route.op, KeepingFigures) else step.formula


def with_stages_named(route: Formula, walk: Walk) -> Formula:
    """The reverse of `inlined`, for each stage that a wrong route has left as it was."""
    route = bare(route)
    for stage in filter(roles.is_stage, walk.steps):
        route = route.replacing(stage.by_hand[0], read(stage.quantity))
    return route


def like_its_own(step: Step, route: Formula) -> Formula:
    """Another route to a step, which keeps figures if the step's own does."""
    own = step.by_hand[0].op
    if isinstance(own, KeepingFigures):
        return _with_figures(route, own.gradient, own.result)
    return route


def inlined(walk: Walk, update: Step) -> Formula:
    """An update as one route from the gradient, through the optimizer's stages."""
    route = _through(_stages(walk, update), update)
    if keeps_figures(walk):
        return _with_figures(route, roles.gradient_for(update), Interval)
    return route


def as_marked(walk: Walk, asked: Collection[str]) -> list[Step]:
    """The walk's steps. An update that keeps figures is one step, unless a stage of it is asked."""
    if not keeps_figures(walk):
        return list(walk.steps)
    if walk.updates:
        return [
            update.long_step(step)
            for update in walk.updates
            for step in as_marked(update.walk, update.own_among(asked))
        ]
    steps = {step.name: step for step in walk.steps}
    for update in filter(roles.is_update, walk.steps):
        stages, gradient = _stages(walk, update), roles.gradient_for(update)
        for stage in (step for step in walk.steps if roles.is_stage(step)):
            if roles.gradient_for(stage) == gradient:
                route = _with_figures(stage.by_hand[0], gradient, TinyFigures)
                steps[stage.name] = stage._replace(by_hand=(route,))
        if any(stage.name in asked for stage in stages):
            route = _with_figures(update.by_hand[0], gradient, Interval)
            steps[update.name] = update._replace(by_hand=(route,))
        else:
            route = inlined(walk, update)
            steps[update.name] = update._replace(rule=route, by_hand=(route,))
    return list(steps.values())
