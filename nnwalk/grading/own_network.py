"""The network that a student has really worked, once their slips in the forward pass are known.

Whoever leaves out a factor, or takes another activation, and then differentiates what they did,
has made one mistake and not two.
"""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, takewhile

from nnwalk.compute.formulas import Formula
from nnwalk.compute.graph import Step, needed
from nnwalk.compute.numbers.intervals import Interval, objects
from nnwalk.compute.numbers.primitives import Values
from nnwalk.compute.ops.views import unspread
from nnwalk.compute.quantities import inside_shape
from nnwalk.grading import rounding
from nnwalk.grading.mistakes.trials import Trial
from nnwalk.grading.own_graph import way_back
from nnwalk.grading.own_working import OwnWorking

_BLAMES = ("gradient", "share")


def _is_only_on_the_page(step: Step) -> bool:
    """The tutor asks for these too, but in another graph the same name is another quantity."""
    return step.role in ("local", "share") and not step.quantity.is_public


def _is_zero(step: Step) -> bool:
    return unspread(step.formula).number == 0


class OwnNetwork:
    def __init__(self, own: OwnWorking) -> None:
        self.own, self.walk = own, own.walk
        # For each forward step with a slip: its wrong formula, and the answer that paid for it.
        self._slips: dict[str, tuple[Formula, str]] = {}
        # All the steps from the first way back that a slip changes, as the student would work them.
        self._steps: list[Step] = []

    def note(self, trial: Trial, payer: str) -> None:
        for name, route in trial.own_formulas.items():
            if (step := self.walk.step(name)) and step.phase == "forward":
                self._slips[name] = route, payer
                self._steps = []

    def payers(self, step: Step) -> list[str]:
        """The answers that have paid for the slips in its forward pass, or in an earlier one."""
        quantities, update = self.walk.quantities, step.quantity.update
        names = (name for name in self._slips if quantities[name].update <= update)
        return list(dict.fromkeys(self._slips[name][1] for name in names))

    def reworked(self, step: Step) -> list[list[Interval]]:
        """The step by each route, on the way back through the student's own formulas, if any."""
        if not (steps := self._steps_to(step)):
            return []
        values = ChainMap(self._worked(steps[:-1]), self.own.values)
        return rounding.worked(steps[-1].by_hand, values, self.own.scale)

    def blank_values(self, step: Step) -> Values:
        """What the blank steps before this one held, if the student went back that way."""
        earlier = self._earlier(step) - self.own.honest.numbers.keys()
        names = [s.name for s in self._steps if s.name in earlier and not _is_only_on_the_page(s)]
        values = self._worked(needed(self._unwritten(step), names, by_hand=True))
        return {name: values[name] for name in names}

    def _worked(self, steps: Sequence[Step]) -> Values:
        redone: Values = {}
        for step in steps:
            routes = rounding.worked(
                step.by_hand, ChainMap(redone, self.own.values), self.own.scale
            )
            redone[step.name] = objects(rounding.spanned(routes), inside_shape(step.quantity.shape))
        return redone

    def is_cut_off(self, step: Step) -> bool:
        """Whether it rests on a gradient that nothing reaches in the student's graph.

        Where no blame would get there anyway, as behind a sleeping neuron, that spares no work.
        """
        cut = [s.name for s in self._steps_to(step) if s.role == "gradient" and _is_zero(s)]
        reached = {each.name for each in self._steps if not _is_zero(each)}
        back = (s for s in self.walk.steps if s.phase == "backward" and s.name not in reached)
        sources = {name for each in needed(list(back), cut) for name in each.formula.reads}
        blames = [name for name in sources & reached if self.walk.quantities[name].role in _BLAMES]
        return bool(cut) and (not blames or any(self.own.points()[name].any() for name in blames))

    def _steps_to(self, step: Step) -> list[Step]:
        """From the student's earlier answers, through whatever they have left blank."""
        if _is_only_on_the_page(step):
            return []
        return needed(self._unwritten(step), [step.name], by_hand=True)

    def _earlier(self, step: Step) -> set[str]:
        names = (each.name for each in self.own.honest.steps)
        return set(takewhile(lambda name: name != step.name, names))

    def _unwritten(self, step: Step) -> list[Step]:
        """In the student's graph, this step may read an answer that has not been marked yet."""
        self._steps = self._steps or list(self._own_steps())
        written = self._earlier(step) & self.own.honest.numbers.keys()
        return [s for s in self._steps if s.name not in written or _is_only_on_the_page(s)]

    def _own_steps(self) -> Iterator[Step]:
        has_strayed = False
        for number, group in groupby(self.own.honest.steps, lambda step: step.quantity.update):
            steps, slipped = list(group), self._formulas_in(number)
            if has_strayed:
                for step in (each for each in steps if each.phase == "forward"):
                    route = slipped.get(step.name)
                    yield step._replace(by_hand=(route,)) if route else step
            if slipped:
                yield from self._way_back(steps[0], slipped)
            elif has_strayed:
                yield from (step for step in steps if step.phase == "backward")
            if has_strayed := has_strayed or bool(slipped):
                yield from (step for step in steps if step.phase in ("update", "again"))

    def _formulas_in(self, update: int) -> dict[str, Formula]:
        slips, quantities = self._slips.items(), self.walk.quantities
        return {name: route for name, (route, _) in slips if quantities[name].update == update}

    def _way_back(self, step: Step, formulas: Mapping[str, Formula]) -> list[Step]:
        if not self.walk.updates:
            return way_back(self.walk, frozenset(formulas.items()))
        update = self.walk.update_of(step)
        edited = ((update.own_names[name], update.own_formula(x)) for name, x in formulas.items())
        return list(map(update.long_step, way_back(update.walk, frozenset(edited))))
