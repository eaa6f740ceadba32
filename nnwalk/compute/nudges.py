"""The output after moving single entries of one quantity, for many such moves at once.

A nudge of W[i,j] changes only row i of W @ x, and so only row i of its activation. Each op works on
the moved part alone for as long as it can. From there on, the nudges are a stack of whole arrays.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from nnwalk.compute.formulas import Formula
from nnwalk.compute.graph import Step, moved_by, needed
from nnwalk.compute.numbers.primitives import Array, Values, as_floats, as_pencil
from nnwalk.compute.ops.arithmetic import Function
from nnwalk.compute.ops.products import matmul, times, transpose
from nnwalk.compute.ops.reductions import Sum
from nnwalk.compute.walk import Walk, size_of_terms

# Numbers in the widest array of one stack of cases. Small stacks stay in the processor's cache.
STACK_SIZE = 40_000
_SUM_OF_ALL = Sum()


@dataclass(slots=True)
class Nudged:
    """A stack of copies of a matrix, in each of which one entry, row or column has moved.

    It is not written out while the ops that meet it can work on the moved part alone.
    """

    base: Array
    # The row and the column that moved in each copy. None is all of them.
    rows: Array | None
    columns: Array | None
    # A row for each copy, of the moved part's new numbers.
    entries: Array

    @property
    def size(self) -> int:
        return int(self.entries.size)

    def __getitem__(self, cases: slice) -> Nudged:
        rows, columns = (None if x is None else x[cases] for x in (self.rows, self.columns))
        return Nudged(self.base, rows, columns, self.entries[cases])

    def moves_with(self, other: Nudged) -> bool:
        """Whether the same part has moved in each copy of both."""
        pairs: Any = (self.rows, other.rows), (self.columns, other.columns)
        return all(own is theirs or np.array_equal(own, theirs) for own, theirs in pairs)

    def part_of(self, array: Array) -> Array:
        """The same part of another matrix, for each copy."""
        if isinstance(array, int) or array.size == 1:
            return array
        if array.shape != self.base.shape:
            array = np.broadcast_to(array, self.base.shape)
        if self.rows is None:
            return array.T.take(self.columns, 0)
        if self.columns is None:
            return array.take(self.rows, 0)
        return array.take(self.rows * array.shape[1] + self.columns)[:, None]

    def moves(self) -> Array:
        return self.entries - self.part_of(self.base)

    def written_out(self) -> Array:
        """As an ordinary array, with a leading axis for the copies."""
        if self.rows is None:
            return self.transposed().written_out().mT
        stack, cases = np.repeat(self.base[None], len(self.rows), 0), np.arange(len(self.rows))
        if self.columns is None:
            stack[cases, self.rows] = self.entries
        else:
            stack[cases, self.rows, self.columns, None] = self.entries
        return stack

    def transposed(self) -> Nudged:
        return Nudged(self.base.T, self.columns, self.rows, self.entries)

    def times(self, right: Array, unmoved: Array) -> Array:
        """This @ `right`, given `unmoved`, which is base @ `right`.

        Moving W[i,j] by h adds h times row j of `right` to row i of the product. Where `right` is
        a stack, so is `unmoved`, and it is changed in place.
        """
        cases, moves = np.arange(len(self.entries)), self.moves()
        if self.columns is None:
            change = (moves[:, None] @ right)[:, 0] if right.ndim == 3 else moves @ right
        else:
            read = right[cases, self.columns] if right.ndim == 3 else right.take(self.columns, 0)
            if self.rows is None:
                product = moves[:, :, None] * read[:, None]
                product += unmoved
                return product
            change = moves * read
        if right.ndim == 2:
            return Nudged(unmoved, self.rows, None, unmoved.take(self.rows, 0) + change)
        unmoved[cases, self.rows] += change
        return unmoved


def _in_full(x: Array) -> Array:
    return x.written_out() if isinstance(x, Nudged) else x


def _transposed(x: Array) -> Array:
    return x.transposed() if isinstance(x, Nudged) else x.mT


class _Plan(NamedTuple):
    """What one nudge of a quantity takes."""

    steps: list[Step]
    # For the quantity and each of those steps, the size of the widest array on the way to it.
    widths: dict[str, int]
    multiplications: int


@dataclass
class _Tally:
    """The size of each array that a stack of nudges works, and the ops that it works in full."""

    sizes: list[int] = field(default_factory=list)
    in_full: list[Formula] = field(default_factory=list)


class Nudger:
    """Reruns a walk's forward pass with one entry moved, for any number of entries."""

    def __init__(self, walk: Walk) -> None:
        self.values, self.output = walk.values, walk.spec.graph.output.name
        self.pencil = bool(walk.values[self.output].dtype.hasobject)
        self.loss = self.values[self.output].item()
        self.quantities = walk.spec.quantities
        self.forward = needed([s for s in walk.steps if s.phase == "forward"], [self.output])
        self._unmoved: dict[Formula, Array] = {}
        self._plans: dict[str, _Plan] = {}
        self._tally = _Tally()

    def number(self, value: Fraction) -> Fraction | float:
        return value if self.pencil else float(value)

    def losses(self, name: str, chosen: Array, h: Fraction) -> tuple[Array, Array]:
        """The output with each chosen entry, by its flat index, moved up by h; and moved down."""
        places = np.concatenate([chosen, chosen])
        moves = np.repeat([[self.number(h)], [self.number(-h)]], len(chosen), axis=0)
        steps, widths, _ = self._plan(name)
        # Steps in which little moves are worked for all the cases at once, and the rest in stacks.
        narrow = [step for step in steps if widths[step.name] * len(places) <= STACK_SIZE]
        wide = [step for step in steps if widths[step.name] * len(places) > STACK_SIZE]
        moved = self._through(narrow, {name: self._nudged(name, places, moves)})
        found = np.empty(len(places), self.values[self.output].dtype)
        count = max(1, STACK_SIZE // max(widths.values()))
        for first in range(0, len(places), count):
            stack = slice(first, first + count)
            values = self._through(wide, {each: x[stack] for each, x in moved.items()})
            found[stack] = _in_full(values.get(self.output, self.values[self.output])).ravel()
        return found[: len(chosen)], found[len(chosen) :]

    def work_for(self, name: str) -> int:
        """Roughly the multiplications that one nudge of a quantity takes."""
        return self._plan(name).multiplications

    def _nudged(self, name: str, chosen: Array, moves: Array) -> Nudged:
        matrix = self.values[name].reshape(-1, self.values[name].shape[-1])
        rows, columns = np.divmod(chosen, matrix.shape[1])
        return Nudged(matrix, rows, columns, matrix.take(chosen)[:, None] + moves)

    def _plan(self, name: str) -> _Plan:
        if name not in self._plans:
            self._plans[name] = self._tried(name)
        return self._plans[name]

    @np.errstate(all="ignore")
    def _tried(self, name: str) -> _Plan:
        """Found by trying one nudge."""
        self._tally = _Tally()
        moved = {name: self._nudged(name, np.zeros(1, int), np.zeros((1, 1), int))}
        steps, widths, sizes = [], {name: 1}, self._tally.sizes
        for step in moved_by(self.forward, moved):
            earlier, result = len(sizes), self._worked(step.rule, moved)
            # A result with no axis for the cases has not moved after all.
            if isinstance(result, Nudged) or result.ndim > self.values[step.name].ndim:
                steps.append(step)
                moved[step.name] = result
                before = [widths.get(operand, 1) for operand in step.rule.reads]
                widths[step.name] = max(before + sizes[earlier:])
        products = sum(node.op.cost(node) for node in self._tally.in_full)
        # To work one entry of an array takes about as long as ten multiplications.
        return _Plan(steps, widths, products + 10 * sum(sizes))

    def _through(self, steps: list[Step], moved: Values) -> Values:
        for step in steps:
            moved[step.name] = self._worked(step.rule, moved)
        return moved

    def _written_out(self, x: Array) -> Array:
        if isinstance(x, Nudged):
            self._tally.sizes.append(x.base.size)
        return _in_full(x)

    def _read(self, name: str, moved: Values) -> Array:
        unmoved = self.values[name]
        if isinstance(x := moved.get(name, unmoved), Nudged) and unmoved.ndim > 2:
            return self._written_out(x).reshape(-1, *unmoved.shape)
        return x

    def _worked(self, formula: Formula, moved: Values) -> Array:
        plain_numbers, instructions = formula.program
        known = [self._read(name, moved) for name in formula.reads] + plain_numbers
        for node, places in instructions:
            if moved.keys().isdisjoint(node.reads):
                known.append(self._at_rest(node))
            else:
                known.append(self._computed(node, [known[place] for place in places]))
                self._tally.sizes.append(known[-1].size)
        return as_pencil(self._written_out(known[-1])) if self.pencil else known[-1]

    def _at_rest(self, node: Formula) -> Array:
        """Its value with nothing nudged."""
        if node not in self._unmoved:
            self._unmoved[node] = node(self.values)
        return self._unmoved[node]

    def _computed(self, node: Formula, arrays: list[Array]) -> Array:
        """One op's result: from the moved part alone where the op allows, and otherwise in full."""
        if nudged := [x for x in arrays if isinstance(x, Nudged)]:
            first = nudged[0]
            if node.op is matmul:
                return self._product(node, *arrays)
            if node.op is transpose:
                return first.transposed() if len(node.shape) == 2 else first
            if node.op == _SUM_OF_ALL:
                return self._at_rest(node) + first.moves().sum(axis=1).reshape(-1, 1, 1)
            if isinstance(node.op, Function) and self._moves_alike(node, first, arrays):
                parts = (x.entries if isinstance(x, Nudged) else first.part_of(x) for x in arrays)
                entries = node.op.compute(node, *parts)
                return Nudged(self._at_rest(node), first.rows, first.columns, entries)
        self._tally.in_full.append(node)
        return node.op.compute(node, *map(self._written_out, arrays))

    def _moves_alike(self, node: Formula, first: Nudged, arrays: list[Array]) -> bool:
        """Whether every operand has moved in the same part of the result as `first`, if at all."""
        shape = self._at_rest(node).shape
        return all(
            x.base.shape == shape and x.moves_with(first)
            if isinstance(x, Nudged)
            else np.ndim(x) <= 2
            for x in arrays
        )

    def _product(self, node: Formula, left: Array, right: Array) -> Array:
        """left @ right, where at least one of them is `Nudged`."""
        if len(node.operands[0].shape) == 1:
            # Both are held as columns, so turn them into the factors that are meant.
            is_outer = len(node.shape) == 2
            left, right = (left, _transposed(right)) if is_outer else (_transposed(right), left)
        # Only the left factor is spared being written out, so the larger `Nudged` must go there.
        # That is arranged by working (AB)ᵀ = BᵀAᵀ. Both are `Nudged` where a weight is shared.
        sizes = [x.base.size if isinstance(x, Nudged) else 0 for x in (left, right)]
        if is_transposed := sizes[1] > sizes[0]:
            left, right = _transposed(right), _transposed(left)
        # The product before the left one moves.
        unmoved = self._at_rest(node).T if is_transposed else self._at_rest(node)
        if isinstance(right, Nudged):
            unmoved = _in_full(right.transposed().times(left.base.T, unmoved.T)).mT
        elif right.ndim == 3:
            self._tally.in_full.append(node)
            unmoved = times(left.base, right)
        elif not right.any():
            return self._at_rest(node)  # Times zeros, such as an RNN's h0, nothing moves.
        product = left.times(self._written_out(right), unmoved)
        if isinstance(product, Nudged) and len(unmoved) == 1:
            product = product.entries[:, None]  # The one row is the whole.
        return _transposed(product) if is_transposed else product

    @cached_property
    def loss_scale(self) -> float:
        """How large the terms behind the output are, since rounding goes with them."""
        scale = abs(float(self.loss))
        floats = {name: as_floats(array) for name, array in self.values.items()}
        for step in self.forward:
            if (gradient := floats.get(step.quantity.gradient().name)) is not None:
                size = size_of_terms(step, floats) if step.settles else np.abs(floats[step.name])
                scale += float(np.nansum(np.abs(gradient) * (1 + size)))
        return scale
