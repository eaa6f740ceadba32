"""The network that a student has really worked, once their slips in the forward pass are known.

Whoever leaves out a factor, or takes another activation, and then differentiates what they did,
has made one mistake and not two.
"""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Mapping

from nnwalk.compute.formulas import Formula, Misfit, read
from nnwalk.compute.graph import Graph, Step, needed, step_for
from nnwalk.compute.lower import Known, Passes, plan
from nnwalk.compute.numbers.intervals import Interval, objects
from nnwalk.compute.numbers.primitives import Values
from nnwalk.compute.ops.activations import ACTIVATIONS
from nnwalk.compute.ops.views import spread
from nnwalk.compute.quantities import ONE, inside_shape
from nnwalk.compute.walk import Walk, once_for_all_variants
from nnwalk.grading import rounding
from nnwalk.grading.mistakes.trials import Trial
from nnwalk.grading.own_working import OwnWorking

# A route may work an activation as one press of a calculator key, which has no slope of its own.
_BY_KEY = {activation.key: activation for activation in ACTIVATIONS.values() if activation.key}


def _without_key(part: Formula) -> Formula:
    return _BY_KEY[part.op](*part.operands) if part.op in _BY_KEY else part


@once_for_all_variants
def _way_back(walk: Walk, edited: frozenset[tuple[str, Formula]]) -> list[Step]:
    """The backward steps of the graph in which these results have other formulas."""
    spec, graph = walk.spec, walk.spec.graph
    # A graph reads the parameters themselves. Only its steps look ahead.
    at_rest = {s.name: read(s.quantity.of[0]) for s in walk.steps if s.layout == "ahead"}
    formulas = {name: route.reading(at_rest).rewritten(_without_key) for name, route in edited}
    nodes = (
        node._replace(formula=formulas.get(node.output.name, node.formula), is_crossed=False)
        for node in graph.nodes
    )
    own = Graph(graph.sources, nodes, graph.output, is_seeded=graph.is_seeded)
    try:
        passes = Passes(own, spec.optimizer, spec.frozen)
    except (Misfit, NotImplementedError):
        return []  # Some wrong formulas have no derivative.
    start = frozenset(name for name in walk.values if not walk.step(name))
    steps = plan(passes, Known(start, frozenset(spec.given)))
    # An activation that is left out has no step for its slope, but a sheet may ask for it.
    ones = [
        step_for(node.slope, "backward", node, spread(1, node.slope.shape))
        for node in own.nodes
        if node.slope and node.formula.quantity
    ]
    return [*ones, *(step for step in steps if step.phase == "backward")]


def _is_only_on_the_page(step: Step) -> bool:
    """The tutor asks for these too, but in another graph the same name is another quantity."""
    return step.role in ("local", "share") and not step.quantity.is_public


def _changes_the_graph(step: Step, route: Formula) -> bool:
    """A slip that reads some other quantity is left out, since it might make a loop."""
    return step.phase == "forward" and {*route.reads} <= {ONE.name, *step.formula.reads}


class OwnNetwork:
    def __init__(self, own: OwnWorking) -> None:
        self.own, self.walk = own, own.walk
        # For each forward step with a slip: its wrong formula, and the answer that paid for it.
        self._slips: dict[str, tuple[Formula, str]] = {}

    def note(self, trial: Trial, payer: str) -> None:
        for name, route in trial.usual_routes.items() if trial.is_an_edit else ():
            if (step := self.walk.step(name)) and _changes_the_graph(step, route):
                self._slips[name] = route, payer

    def reworked(self, step: Step) -> tuple[list[list[Interval]], list[str]]:
        """The step by each route, on the way back through the student's own formulas.

        The answers that paid for those come with it. Both are empty if there are none.
        """
        slips = {
            name: slip
            for name, slip in self._slips.items()
            if self.walk.quantities[name].update == step.quantity.update
        }
        if not slips or step.phase == "forward" or _is_only_on_the_page(step):
            return [], []
        way_back = self._way_back(step, {name: route for name, (route, _) in slips.items()})
        return self._worked(step, way_back), list(dict.fromkeys(x for _, x in slips.values()))

    def _worked(self, step: Step, way_back: list[Step]) -> list[list[Interval]]:
        """From the student's earlier answers, through whatever they have left blank."""
        honest, update = self.own.honest, step.quantity.update
        later = (s for s in honest.steps if s.phase in ("update", "again"))
        steps = [*way_back, *(s for s in later if s.quantity.update == update)]
        written = honest.numbers.keys() - {step.name}
        blanks = [s for s in steps if s.name not in written or _is_only_on_the_page(s)]
        redone: Values = {}
        values, routes = ChainMap(redone, self.own.values), []
        for each in needed(blanks, [step.name], by_hand=True):
            routes = rounding.worked(each.by_hand, values, self.own.scale)
            redone[each.name] = objects(rounding.spanned(routes), inside_shape(each.quantity.shape))
        return routes

    def _way_back(self, step: Step, formulas: Mapping[str, Formula]) -> list[Step]:
        if not self.walk.updates:
            return _way_back(self.walk, frozenset(formulas.items()))
        update = self.walk.update_of(step)
        edited = ((update.own_names[name], update.own_formula(x)) for name, x in formulas.items())
        return list(map(update.long_step, _way_back(update.walk, frozenset(edited))))
