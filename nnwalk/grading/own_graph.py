"""A graph with some wrong formulas in it, and the way back that is right for those."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from nnwalk.compute.formulas import Formula, Misfit, read
from nnwalk.compute.graph import Graph, Node, Step, step_for
from nnwalk.compute.lower import Known, Passes, plan
from nnwalk.compute.ops.activations import ACTIVATIONS
from nnwalk.compute.ops.losses import Score
from nnwalk.compute.ops.views import spread
from nnwalk.compute.routes import usual_route
from nnwalk.compute.walk import Walk, once_for_all_variants

# A route may work an activation as one press of a calculator key, which has no slope of its own.
_BY_KEY = {activation.key: activation for activation in ACTIVATIONS.values() if activation.key}


def _without_key(part: Formula) -> Formula:
    return _BY_KEY[part.op](*part.operands) if part.op in _BY_KEY else part


def _is_fused(part: Formula) -> bool:
    """Whether it is a loss that crosses its activation in one rule, as ŷ − y does."""
    return isinstance(part.op, Score) and bool(part.op.loss.heads)


def _under_fused_rules(graph: Graph) -> Iterator[str]:
    """The results that such a rule takes to be rightly worked: all that come after the scores."""
    for node in graph.nodes:
        for part in filter(_is_fused, node.formula.parts()):
            prediction, _, *others = part.operands
            yield from (node.output.name, *prediction.reads)
            yield from (name for likelihood in others[1:] for name in likelihood.reads)


def _unfused(nodes: Sequence[Node]) -> Iterator[Node]:
    """The gradient goes to the prediction, and then back through the activation."""
    results = {node.output.name: node.output._replace(has_gradient=True) for node in nodes}
    reads = {name: read(quantity) for name, quantity in results.items()}
    for node in nodes:
        spelt = node.formula.rewritten(lambda x: usual_route(x) if _is_fused(x) else x)
        output = results[node.output.name]
        yield node._replace(output=output, formula=spelt.reading(reads), is_crossed=False)


def _has_a_loop(nodes: Sequence[Node]) -> bool:
    places = {node.output.name: place for place, node in enumerate(nodes)}
    reads = ((place, name) for place, node in enumerate(nodes) for name in node.formula.reads)
    return any(places.get(name, -1) >= place for place, name in reads)


def _edited(walk: Walk, routes: Mapping[str, Formula]) -> list[Node]:
    graph = walk.spec.graph
    # A graph reads the parameters themselves. Only its steps look ahead.
    at_rest = {s.name: read(s.quantity.of[0]) for s in walk.steps if s.layout == "ahead"}
    formulas = {name: x.reading(at_rest).rewritten(_without_key) for name, x in routes.items()}
    nodes = [n._replace(formula=formulas.get(n.output.name, n.formula)) for n in graph.nodes]
    return nodes if routes.keys().isdisjoint(_under_fused_rules(graph)) else list(_unfused(nodes))


@once_for_all_variants
def way_back(walk: Walk, routes: frozenset[tuple[str, Formula]]) -> list[Step]:
    """The backward steps, if these results are worked by these routes. Some have none."""
    spec, graph = walk.spec, walk.spec.graph
    if _has_a_loop(nodes := _edited(walk, dict(routes))):
        return []
    own = Graph(graph.sources, nodes, graph.output, is_seeded=graph.is_seeded)
    try:
        passes = Passes(own, spec.optimizer, spec.frozen)
    except (Misfit, NotImplementedError):
        return []  # An op that only mistakes use may have no derivative.
    start = frozenset(name for name in walk.values if not walk.step(name))
    steps = plan(passes, Known(start, frozenset(spec.given)))
    # An activation that is left out has no step for its slope, but a sheet may ask for it.
    ones = [
        step_for(node.slope, "backward", node, spread(1, node.slope.shape))
        for node in nodes
        if node.slope and node.formula.quantity
    ]
    return [*ones, *(step for step in steps if step.phase == "backward")]
