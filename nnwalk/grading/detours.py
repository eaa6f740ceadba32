"""Longer ways to an answer that people really take, and that round in other places.

They can stray much further than the usual routes do. So they have no say in how many places are
asked, and they excuse no answer that is clearly wrong. The orders of a product within one typed
line do have a say, and are in `orders.py`.
"""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import combinations, permutations

import numpy as np

from nnwalk.compute.equations import joined_up
from nnwalk.compute.formulas import Formula
from nnwalk.compute.graph import Step
from nnwalk.compute.numbers.intervals import Interval, objects
from nnwalk.compute.numbers.primitives import Array, Values
from nnwalk.compute.numbers.rounding_habits import ToNearest, recast
from nnwalk.compute.ops.arithmetic import Function, add, divide, minus, multiply, power, subtract
from nnwalk.compute.ops.functions import exp, log
from nnwalk.compute.ops.products import matmul
from nnwalk.compute.ops.reductions import Mean, Sum
from nnwalk.compute.quantities import RATE, inside_shape
from nnwalk.compute.routes import usual_route
from nnwalk.compute.walk import Walk, once_for_all_variants
from nnwalk.grading import roles, rounding, updates

# From one part of a formula, another way to its value. None where it does not apply.
Detour = Callable[[Formula], Formula | None]


def _or_itself(detour: Detour, part: Formula) -> Formula:
    return detour(part) or part


def _named_by_its_op(part: Formula) -> Formula | None:
    return part.op.detour(part)


def _is_times_the_rate(part: Formula) -> bool:
    first = part.operands[0].quantity if part.op is multiply else None
    # Each of several updates has its own name for the rate.
    return first is not None and first._replace(name=RATE.name) == RATE


def _is_of_settings(part: Formula) -> bool:
    return bool(part.quantities) and all(each.role == "setting" for each in part.quantities)


def _to_nearest(intervals: Array, scale: float) -> Array:
    def rescaled(x: Interval) -> Interval:
        return ToNearest(x.low, x.high, x.scale and scale)

    return objects([x.piecewise(rescaled) for x in intervals.flat], intervals.shape)


def _to_places(scale: float) -> Function:
    """Rounds even what the usual working does not: a setting, or an optimizer's tiny number."""

    def rounded(x: Interval) -> Interval:
        nearest = ToNearest(0, 0, scale).rounded(x.low, x.high, scale)
        return type(x)(nearest.low, nearest.high, scale)

    on_arrays = np.frompyfunc(lambda x: x.piecewise(rounded), 1, 1)
    return Function("to places", on_arrays, settings=(scale,))


# From here on, a product may be rounded either way or not at all, as in the usual working.
_as_usual = Function("as usual", partial(recast, kind=Interval))
# A product is rounded, by whatever habit its working has.
_written_down = Function("written down", lambda intervals: intervals * 1)


def _count_of_the_loss(walk: Walk) -> int:
    """How many samples the loss is a mean of."""
    spec, graph = walk.spec, walk.spec.graph
    if spec.is_batch:
        return spec.samples_per_update if spec.reduction == "mean" else 1
    for node in (node for node in graph.nodes if node.output == graph.output):
        for part in reversed(list(joined_up(node.formula, graph.nodes).parts())):
            if isinstance(part.op, Mean):
                return part.op.group_size(*part.operands)
            if part.op is divide and (count := part.operands[1].number):
                return int(count)
    return 1


class Detours:
    """Those that a walk's steps allow, for working to so many places."""

    def __init__(self, walk: Walk, scale: float) -> None:
        self.scale, self.rounded = scale, _to_places(scale)
        self.count = _count_of_the_loss(walk)
        self.lines = {
            step.name: step.by_hand[0]
            for step in walk.steps
            if step.role == "result" and step.by_hand[0].op == step.formula.op
        }
        # A rule that keeps figures has its stages written into it, by each update's own names.
        stages = () if updates.keeps_figures(walk) else filter(roles.is_stage, walk.steps)
        self.stages = {step.name: step.formula for step in stages}
        own_walks = [update.walk for update in walk.updates] or [walk]
        has_memory = walk.updates or walk.spec.memory
        self.inlined = {
            step.by_hand[0]
            for own in filter(updates.keeps_figures, own_walks)
            for step in own.steps
            if has_memory and roles.is_stage(step)
        }
        self.all: tuple[Detour, ...] = (
            _named_by_its_op,
            self._mean_of_squares,
            self._through_a_probability,
            self._factor_over_the_divisor,
            self._times_the_reciprocal,
            self._rate_over_the_count,
            self._rate_in_the_velocity,
            self._power_of_a_setting,
            self._memory_as_written,
        )
        self._route = cache(self._taken)

    def results(self, steps: Sequence[Step], values: Values) -> Iterator[list[Interval]]:
        """The last of these steps, by each detour and each two, taken wherever they apply."""
        possible = [
            detour
            for detour in self.all
            if any(self._route(step.formula, step.by_hand[0], detour) for step in steps)
        ]
        for chosen in (*combinations(possible, 1), *combinations(possible, 2)):
            if entries := self._worked(steps, chosen, values):
                yield entries

    def _worked(
        self, steps: Sequence[Step], chosen: Sequence[Detour], values: Values
    ) -> list[Interval]:
        redone: Values = {}
        known = ChainMap(redone, values)
        entries: list[Interval] = []
        for step in steps:
            longer = self._route(step.formula, step.by_hand[0], *chosen)
            route, entries = longer or step.by_hand[0], []
            if longer or not redone.keys().isdisjoint(route.reads):
                read = {name: _to_nearest(known[name], self.scale) for name in route.reads}
                (entries,) = rounding.worked([route], read, self.scale)
                redone[step.name] = objects(entries, inside_shape(route.shape))
        return entries

    def _taken(self, formula: Formula, usual: Formula, *chosen: Detour) -> Formula | None:
        route = usual
        if _named_by_its_op in chosen:
            longer = formula.rewritten(partial(_or_itself, _named_by_its_op))
            route = usual if longer == formula else usual_route(longer)
        for detour in chosen:
            route = updates.rewritten(route, partial(_or_itself, detour))
        return None if route == usual else route

    def _opened(self, part: Formula) -> Formula:
        """The formula that it stands for, if it is the result of an earlier line."""
        return self.lines.get(part.quantity.name, part) if part.quantity else part

    def _mean_of_squares(self, part: Formula) -> Formula | None:
        """A variance as mean(x²) − μ²."""
        if not isinstance(part.op, Mean | Sum):
            return None
        square = self._opened(part.operands[0])
        if square.op is not power or square.operands[1].number != 2:
            return None
        if (gap := self._opened(square.operands[0])).op is not subtract:
            return None
        (x, mu), axes = gap.operands, part.op.axes
        count = part.op.group_size(x) if x.shape == gap.shape else 0
        if not count or self._opened(mu) not in (Mean(axes)(x), Sum(axes)(x) / count):
            return None
        return part.op(x**2) - (mu**2 if isinstance(part.op, Mean) else count * mu**2)

    def _through_a_probability(self, part: Formula) -> Formula | None:
        """A loss that is typed on the scores, such as ln Σ e^z − z₁, as −ln p."""
        if part.op is log:
            inside = self._opened(*part.operands)
            is_softplus = inside.op is add and any(term.number == 1 for term in inside.operands)
            return -log(1 / part.operands[0]) if is_softplus else None
        if part.op is subtract:
            logarithm, score = part.operands
        elif part.op is add and len(part.operands) == 2 and part.operands[0].op is minus:
            (score,), logarithm = part.operands[0].operands, part.operands[1]
        else:
            return None
        if (logarithm := self._opened(logarithm)).op is not log:
            return None
        (total,) = logarithm.operands
        return -log(exp(score) / total) if isinstance(self._opened(total).op, Sum) else None

    def _factor_over_the_divisor(self, part: Formula) -> Formula | None:
        """ab/c or a(b/c) as (a/c)b, such as a norm's γ/σ, Q/√d, or an optimizer's η/√v."""
        if part.op is divide:
            top, c = self._opened(part.operands[0]), part.operands[1]
            if top.op is multiply:
                a, b = top.operands
                return self.rounded(a / c) * b
            if top.op is matmul and not c.shape:
                a, b = top.operands
                return _as_usual(self.rounded(a / c)) @ b
        for a, other in permutations(part.operands) if part.op is multiply else ():
            if (quotient := self._opened(other)).op is divide:
                b, c = quotient.operands
                return self.rounded(a / c) * b
        return None

    def _times_the_reciprocal(self, part: Formula) -> Formula | None:
        if part.op is not divide or any(each.number is not None for each in part.operands):
            return None
        top, bottom = part.operands
        return top * (1 / bottom)

    def _rate_over_the_count(self, part: Formula) -> Formula | None:
        """A batch's update as η/m times the sum of its gradients."""
        if not _is_times_the_rate(part) or self.count < 3:
            return None
        rate, step = part.operands
        return self.rounded(rate / self.count) * (self.count * step)

    def _rate_in_the_velocity(self, part: Formula) -> Formula | None:
        """η(μv + g) as μ(ηv) + ηg, for the texts in which the velocity has η in it."""
        if not _is_times_the_rate(part):
            return None
        rate, step = part.operands
        opened = self.stages.get(step.quantity.name, step) if step.quantity else step
        if opened.op is add:
            terms = (rate * term for term in opened.operands)
            return add(*(_or_itself(self._rate_in_the_velocity, term) for term in terms))
        if opened.op is multiply and _is_of_settings(share := opened.operands[0]):
            return share * _or_itself(self._rate_in_the_velocity, rate * opened.operands[1])
        return None

    def _power_of_a_setting(self, part: Formula) -> Formula | None:
        """Such as the βᵗ of Adam's correction, rounded like any other result."""
        return self.rounded(part) if part.op is power and _is_of_settings(part) else None

    def _memory_as_written(self, part: Formula) -> Formula | None:
        """An optimizer's memory is a sum, which may have more figures than its terms."""
        return _written_down(part) if part in self.inlined else None


@once_for_all_variants
def detours_of(walk: Walk, scale: float) -> Detours:
    return Detours(walk, scale)
