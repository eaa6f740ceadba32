"""The `parameters`, `values` and `equations` of a spec → its graph."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import groupby
from math import prod

from nnwalk.compute.backward import arriving_at
from nnwalk.compute.equations import LineMisfit, TypedGraph, cut_into_pieces
from nnwalk.compute.formulas import Formula, constants, read
from nnwalk.compute.graph import Graph, Node, SourceLine
from nnwalk.compute.network import Equations, Origin, Spec
from nnwalk.compute.ops.reductions import Sum
from nnwalk.compute.ops.views import Stack
from nnwalk.compute.quantities import Quantity, shape_words
from nnwalk.spec.entries import Names, names_listed
from nnwalk.spec.expressions import Indexed, Name
from nnwalk.spec.formulas import multiplying_names
from nnwalk.spec.lines import TypedLine, lines_of
from nnwalk.spec.named_values import NamedValue, read_named
from nnwalk.spec.numbers import as_shape
from nnwalk.spec.sequences import TIME, LineReader, ParsedLine, Scope, length_of
from nnwalk.spec.syntax import LONGEST_FORMULA, parse_equation
from nnwalk.spec.tokens import tokens_of
from nnwalk.spec.tree import TextNode
from nnwalk.spec.undefined import line_fault

# These count all the lines and time steps together, so that a huge spec is refused at once.
MOST_OPERATIONS_IN_ALL = 20_000
MOST_ENTRIES_IN_ALL = 10**7
MOST_PRODUCTS_IN_ALL = 10**9


def _left_names(lines: Sequence[TypedLine]) -> set[str]:
    return {tokens_of(line.text[:LONGEST_FORMULA])[0].text for line in lines}


def _parsed(lines: Sequence[TypedLine], sources: Mapping[str, NamedValue]) -> dict[str, ParsedLine]:
    names = multiplying_names({*sources, *_left_names(lines)})
    equations: dict[str, ParsedLine] = {}
    for line in lines:
        with line.blamed():
            left, right = parse_equation(line.text, names)
        name = left.operand if isinstance(left, Indexed) else left
        assert isinstance(name, Name)
        span = left.start, left.end
        if isinstance(left, Indexed) and [getattr(at, "name", "") for at in left.indices] != [TIME]:
            mend = f"For the start of a sequence, give {name.name}0 under `values`."
            raise line.fault(f"only [t] may stand on the left. {mend}", span)
        if name.name in sources or name.name in equations:
            first = f"`{sources[name.name].key}`" if name.name in sources else "an earlier line"
            problem = f"{name.name} already has a value, from {first}. Give this one a new name."
            raise line.fault(problem, span)
        equations[name.name] = ParsedLine(line, name, right, isinstance(left, Indexed))
    return equations


class _NodeMaker:
    """Turns the lines into nodes, one for each line and time step."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.operations = self.entries = self.products = 0

    def nodes(self) -> Iterator[Node]:
        for is_timed, group in groupby(self.scope.equations.values(), lambda each: each.is_timed):
            if is_timed:
                yield from self._sequence(list(group))
                continue
            for equation in group:
                yield (node := self._node(equation))
                self.scope.known[node.output.name] = read(node.output)

    def _node(self, equation: ParsedLine, time: int = 0, block: str = "", length: int = 0) -> Node:
        reader, word = LineReader(equation, self.scope, time), equation.left.name
        with equation.line.blamed():
            formula = reader.right_side()
        self._count(formula, equation.line)
        output = Quantity(word, formula.shape, "result", word)
        if time:
            # Users know it as a row of the whole sequence.
            output = output._replace(name=f"{word}[{time}]", time=time, is_public=False)
            output = output._replace(is_asked=False, asks_gradient=False)
        line = SourceLine(
            equation.line.text, word, reader.spans, tuple(reader.remarks), block, length
        )
        return Node(output, formula, line=line)

    def _sequence(self, block: list[ParsedLine]) -> Iterator[Node]:
        scope, length = self.scope, length_of(block, self.scope)
        scope.rows.update({equation.left.name: [] for equation in block})
        last: dict[str, Node] = {}
        for time in range(1, length + 1):
            for equation in block:
                name = equation.left.name
                yield (node := self._node(equation, time, block[0].left.name, length))
                before = scope.rows[name][-1] if time > 1 else scope.start_of(name)
                if before and before.shape != node.output.shape and (time > 1 or before.shape):
                    raise equation.line.fault(
                        f"{name}[{time}] is {shape_words(node.output.shape)}, but the step before "
                        f"is {shape_words(before.shape)}. Give {name}0 the shape of one step."
                    )
                scope.rows[name].append(read(node.output))
                last[name] = node
        for name, node in last.items():
            stack = Stack()(*scope.rows[name])
            rows = tuple(row.reads[0] for row in scope.rows[name])
            whole = Quantity(name, stack.shape, "result", name, rows=rows)
            scope.known[name] = read(whole)
            yield Node(whole, stack, "rows", line=node.line)

    def _count(self, formula: Formula, line: TypedLine) -> None:
        parts = [part for part in formula.parts() if part.operands and part.number is None]
        self.operations += len(parts) or 1
        self.entries += sum(prod(part.shape) for part in parts)
        self.products += sum(part.op.cost(part) for part in parts)
        for count, limit, noun in (
            (self.operations, MOST_OPERATIONS_IN_ALL, "operations"),
            (self.entries, MOST_ENTRIES_IN_ALL, "entries"),
            (self.products, MOST_PRODUCTS_IN_ALL, "multiplications"),
        ):
            if count > limit:
                raise line.fault(f"by here the equations are over the limit of {limit:,} {noun}.")


def _given(
    node: TextNode | None, results: dict[str, Quantity]
) -> dict[str, tuple[Quantity, TextNode]]:
    """Each given quantity, by the name that users know it by."""
    givable = {name: each for name, each in results.items() if not each.rows}
    givable |= {each.gradient().name: arriving_at(each) for each in results.values()}
    found = {}
    for typed, value in node.pairs() if node else ():
        if "[" in typed:
            raise value.fault("give the whole quantity, not one entry.")
        name = value._replace(value=typed).read(Names(givable).name)
        found[name] = givable[name], value
    return found


def _output(
    node: TextNode | None, results: dict[str, Quantity], given: Sequence[Quantity]
) -> Quantity:
    if node:
        return results[node.read(Names(results).name)]
    last = list(results.values())[-1]
    # With no loss, the way back starts at the last name whose gradient is given.
    seeded = [each for each in results.values() if arriving_at(each) in given]
    return seeded[-1] if seeded and last.size > 1 else last


def _sources(
    parameters: Mapping[str, NamedValue], values: Mapping[str, NamedValue], has_given: bool
) -> Iterator[Quantity]:
    for name, each in parameters.items():
        yield Quantity(name, each.shape, "parameter", name)
    # With nothing to train, or a gradient given, the values' own gradients are the point.
    asks_values = has_given or not parameters
    has_arrays = any(each.shape for each in values.values())
    for name, each in values.items():
        is_constant = has_arrays and not each.shape  # A lone number beside arrays, such as ε.
        yield Quantity(
            name, each.shape, "value", name, asks_gradient=asks_values and not is_constant
        )


@dataclass(frozen=True)
class _Outline:
    """All that decides the nodes. Specs with equal outlines, such as a class's, share them."""

    texts: tuple[str, ...]
    sources: tuple[Quantity, ...]
    # The spec in hand, which is read only if no equal one has been.
    lines: Sequence[TypedLine] = field(compare=False)
    named: Mapping[str, NamedValue] = field(compare=False)
    # The numbers of each value that serves as an index, as the class does in q[y].
    indices: tuple[tuple[object, ...], ...] = ()


@lru_cache(maxsize=32)
def _nodes_and_indices(outline: _Outline) -> tuple[tuple[Node, ...], frozenset[str]]:
    """The nodes, and the names of the values that serve as indices."""
    values = {name: each.array for name, each in outline.named.items() if each.key == "values"}
    known = {source.name: read(source) for source in outline.sources}
    scope = Scope(_parsed(outline.lines, outline.named), values, known)
    return tuple(_NodeMaker(scope).nodes()), frozenset(scope.indices)


def _outline(
    lines: Sequence[TypedLine], sources: Iterable[Quantity], named: Mapping[str, NamedValue]
) -> _Outline:
    outline = _Outline(tuple(line.text for line in lines), tuple(sources), lines, named)
    _, indices = _nodes_and_indices(outline)
    return replace(outline, indices=tuple((*named[name].array.flat,) for name in sorted(indices)))


@lru_cache(maxsize=32)
def _graphs(
    outline: _Outline, output: Quantity, given: frozenset[str], has_typed_rule: bool
) -> tuple[Graph, TypedGraph]:
    nodes, indices = _nodes_and_indices(outline)
    sources = outline.sources
    if has_typed_rule:
        # A value that only the rule reads is no part of the network.
        used = indices.union(*(node.formula.reads for node in nodes))
        sources = tuple(each for each in sources if each.role == "parameter" or each.name in used)
    sent = frozenset(node.output.name for node in nodes if node.output.gradient().name in given)
    typed = TypedGraph(sources, nodes, output, output.name in sent, sent)
    return cut_into_pieces(typed), typed


def _varied(
    node: TextNode | None, typed: TypedGraph, fixed: Sequence[str], indices: frozenset[str]
) -> tuple[str, ...]:
    varied = names_listed(node, [source.name for source in typed.sources])
    for name in varied:
        if node and (name in fixed or name in indices):
            reason = "is under `fixed` too" if name in fixed else "picks a row or an entry"
            raise node.fault(f"{name} {reason}, so it cannot vary. Take it out.")
    return varied


def read_equations(fields: dict[str, TextNode], origin: Origin) -> Spec:
    parameters, values = (read_named(fields.get(key), key) for key in ("parameters", "values"))
    for name, value in values.items():
        if name in parameters:
            raise value.node.fault("it is under `parameters` too. Keep one.")
    lines = lines_of(fields["equations"])
    outline = _outline(lines, _sources(parameters, values, "given" in fields), parameters | values)
    nodes, indices = _nodes_and_indices(outline)
    # Each line gives one result, and they come in the same order.
    results = {node.output.name: node.output for node in nodes if node.output.is_public}
    places = {name: line.place for name, line in zip(results, lines, strict=True)}

    given = _given(fields.get("given"), results)
    output = _output(fields.get("output"), results, [each for each, _ in given.values()])
    has_typed_rule = "update" in fields or "gradient_at" in fields
    try:
        graph, typed = _graphs(outline, output, frozenset(given), has_typed_rule)
    except LineMisfit as misfit:
        raise line_fault(misfit.node, misfit.part, str(misfit), places) from None
    fixed = names_listed(fields.get("fixed"), [*parameters, *values, *given])
    varied = _varied(fields.get("varied"), typed, fixed, indices)
    return Spec(
        layers=(),
        widths=(),
        parameters={name: each.array for name, each in parameters.items()},
        values={name: each.array for name, each in values.items()},
        given={q.name: q.inside(node.array(as_shape(q.shape))) for q, node in given.values()},
        equations=Equations(graph, typed, outline.texts, places, indices, fixed, varied),
        origin=origin,
    )


def in_gates(spec: Spec) -> Spec:
    """The same network, with every operation a step of its own."""
    assert spec.equations
    graph = cut_into_pieces(spec.equations.typed, into_gates=True)
    return replace(spec, equations=spec.equations._replace(graph=graph))


def with_a_loss(spec: Spec) -> Spec:
    """With one more line, whose gradient at the output is the one given, or else all ones.

    Only a number can be nudged and watched, so this is what the gradient check works on.
    """
    assert spec.equations
    typed, output = spec.equations.typed, spec.graph.output
    given = dict(spec.given)
    arriving = given.pop(arriving_at(output).name, None)
    if output.size == 1 and not spec.graph.is_seeded:
        return spec
    name = next(word for word in ("L", "J", "E", "checked_loss") if word not in spec.quantities)
    weighted = (
        read(output) if arriving is None else constants(arriving, output.shape) * read(output)
    )
    loss = Quantity(name, (), "result", name)
    nodes = (*typed.nodes, Node(loss, Sum()(weighted), line=SourceLine("", name, {})))
    typed = TypedGraph(typed.sources, nodes, loss, is_seeded=False)
    places = {**spec.equations.places, name: spec.origin.path or "spec"}
    equations = spec.equations._replace(graph=cut_into_pieces(typed), typed=typed, places=places)
    return replace(spec, equations=equations, given=given)
