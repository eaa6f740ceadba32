"""The network that a student has really worked, once their slips in the forward pass are known.

Whoever leaves out a factor, or takes another activation, and then differentiates what they did,
has made one mistake and not two.
"""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Mapping
from itertools import takewhile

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


def _is_only_on_the_page(step: Step) -> bool:
    """The tutor asks for these too, but in another graph the same name is another quantity."""
    return step.role in ("local", "share") and not step.quantity.is_public


class OwnNetwork:
    def __init__(self, own: OwnWorking) -> None:
        self.own, self.walk = own, own.walk
        # For each forward step with a slip: its wrong formula, and the answer that paid for it.
        self._slips: dict[str, tuple[Formula, str]] = {}

    def note(self, trial: Trial, payer: str) -> None:
        for name, route in trial.own_formulas.items():
            if (step := self.walk.step(name)) and step.phase == "forward":
                self._slips[name] = route, payer

    def reworked(self, step: Step) -> list[list[Interval]]:
        """The step by each route, on the way back through the student's own formulas, if any."""
        redone: Values = {}
        values, routes = ChainMap(redone, self.own.values), []
        for each in self._steps_to(step):
            routes = rounding.worked(each.by_hand, values, self.own.scale)
            redone[each.name] = objects(rounding.spanned(routes), inside_shape(each.quantity.shape))
        return routes

    def is_cut_off(self, step: Step) -> bool:
        """Whether it rests on a gradient that nothing reaches in the student's graph."""
        gradients = (each.formula for each in self._steps_to(step) if each.role == "gradient")
        return any(unspread(formula).number == 0 for formula in gradients)

    def payers(self, step: Step) -> list[str]:
        """The answers that have paid for the slips in its forward pass."""
        return list(dict.fromkeys(payer for _, payer in self._slips_before(step).values()))

    def _slips_before(self, step: Step) -> dict[str, tuple[Formula, str]]:
        return {
            name: slip
            for name, slip in self._slips.items()
            if self.walk.quantities[name].update == step.quantity.update
        }

    def _steps_to(self, step: Step) -> list[Step]:
        """From the student's earlier answers, through whatever they have left blank."""
        slips = self._slips_before(step)
        if not slips or step.phase == "forward" or _is_only_on_the_page(step):
            return []
        honest, update = self.own.honest, step.quantity.update
        back = self._way_back(step, {name: route for name, (route, _) in slips.items()})
        later = (s for s in honest.steps if s.phase in ("update", "again"))
        steps = [*back, *(s for s in later if s.quantity.update == update)]
        # In the student's graph, this step may read an answer that has not been marked yet.
        earlier = takewhile(lambda each: each.name != step.name, honest.steps)
        written = {each.name for each in earlier if each.name in honest.numbers}
        blanks = [s for s in steps if s.name not in written or _is_only_on_the_page(s)]
        return needed(blanks, [step.name], by_hand=True)

    def _way_back(self, step: Step, formulas: Mapping[str, Formula]) -> list[Step]:
        if not self.walk.updates:
            return way_back(self.walk, frozenset(formulas.items()))
        update = self.walk.update_of(step)
        edited = ((update.own_names[name], update.own_formula(x)) for name, x in formulas.items())
        return list(map(update.long_step, way_back(update.walk, frozenset(edited))))
