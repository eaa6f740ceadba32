"""A formula: a tree of ops over declared quantities.

One tree gives the value, the printed formula, the working and the marking range.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache, partial
from math import inf, prod
from typing import Any, NamedTuple

import numpy as np

from nnwalk.compute.numbers.primitives import Array, constant
from nnwalk.compute.programs import Program, laid_out
from nnwalk.compute.quantities import ONE, Quantity, Shape

# A slice for each inside axis.
Region = tuple[slice, ...]
# How tightly a written op holds its operands.
SUM, SIGN, PRODUCT, POWER, TIGHT = range(1, 6)
# The ops behind Python's operators, which the files of ops enter here.
OPERATORS: dict[str, Callable[..., Formula]] = {}
# Up to this size a whole number meets any kind of array as itself.
_LARGEST_PLAIN = 10**9


class Misfit(ValueError):
    """Operands or settings that an op cannot take. The message says how to mend them."""


class Edit(NamedTuple):
    """A slip in one part of a formula: what a student works in its place."""

    slip: str
    instead: Formula
    # What happened, with a {0} or {1} for each of `named`. With none, both ways are shown.
    said: str = ""
    named: tuple[Formula, ...] = ()
    # How unusual it is. At 0 it is a mistake that teachers know well.
    rarity: int = 0
    # Set where it only scales the part. The same factor in L and in its gradient is one mistake.
    factor: float = 1
    # Whoever makes it once makes it at every like part, as with the wrong key for a logarithm.
    is_for_every_use: bool = False


class Condition(NamedTuple):
    """What numbers must do to be worth working by hand: keep each entry of `size` in a range."""

    # It ends the sentence "Found no variant that …".
    wanted: str
    size: Formula
    least: float = -inf
    most: float = inf


class Op:
    """An operation: its shape rule, its forward and backward rules, and its words.

    In each rule, `node` is the op with its operands, and `result` is how to read its value.
    """

    name = ""
    # Ops of one class and name are the same op when these are equal.
    settings: tuple[Any, ...] = ()
    # How the page writes it, in explain.notation's language. The operands are #1, #2, …
    text = ""
    binding = TIGHT
    # The least binding with which each operand goes without brackets.
    needs: tuple[int, ...] = ()
    # The way back multiplies entry by entry, by `slope`. Any other op has `back`.
    has_slopes = False
    # It only moves numbers about, so it has no arithmetic to show.
    is_view = False
    # It has no forward rule of its own, and is worked by simpler ops. See `routes.py`.
    stands_for_a_formula = False
    # The page has a layout of its own for it, so it is worked on a line of its own.
    has_own_layout = False
    # The operands that may arrive as Python's whole numbers.
    plain_places: tuple[int, ...] = ()
    # The operands that say how it works, as an exponent does. A variant keeps their numbers.
    setting_places: tuple[int, ...] = ()
    # What it needs, for when its result is undefined.
    domain = ""
    # What the page says when `clearance` is 0 somewhere.
    at_kink = ""
    # Its rule as a teacher says it, going forward and going back.
    advice = ""
    back_advice = ""

    def __call__(self, *operands: Formula | Fraction | int) -> Formula:
        return Formula(self, tuple(map(as_formula, operands)))

    def __eq__(self, other: object) -> bool:
        if self is other or type(other) is not type(self):
            return self is other
        return (self.name, self.settings) == (other.name, other.settings)

    def __hash__(self) -> int:
        return hash((self.name, self.settings))

    def shape(self, *operands: Formula) -> Shape:
        """The result's shape. Raises Misfit."""
        raise NotImplementedError

    def compute(self, node: Formula, *arrays: Array) -> Array:
        """The forward rule, for any kind of number, and for many cases along leading axes."""
        raise NotImplementedError

    def slope(self, place: int, node: Formula, result: Formula) -> Formula | None:
        """The local derivative by one operand, or None if the op has no rule for it."""
        raise NotImplementedError

    def back(self, place: int, g: Formula, node: Formula, result: Formula) -> Formula:
        """The gradient of one operand, from the gradient `g` of the result."""
        raise NotImplementedError

    def extent(self, node: Formula) -> Shape:
        """The shape over which the slopes run: the operand's, for an op that adds entries up."""
        return node.shape

    def regions(self, node: Formula, region: Region) -> Sequence[Region] | None:
        """The part of each operand that a part of the result reads, where that is simple."""
        return None

    def written(self, node: Formula) -> str:
        operands = " , ".join(f"#{place + 1}" for place in range(len(node.operands)))
        return self.text or f"{self.name} ( {operands} )"

    def clearance(self, node: Formula) -> Formula | None:
        """How far each entry is from a kink or a tie."""
        return None

    def conditions(self, node: Formula) -> Iterator[Condition]:
        """What a variant's numbers must do here, beyond keeping clear of kinks and ties."""
        return iter(())

    def conventions(self, node: Formula) -> Iterator[str]:
        """What a question must say, where courses differ and its formula does not show which."""
        return iter(())

    def detour(self, node: Formula) -> Formula | None:
        """A longer way to the same value, which people take and the marker must allow for."""
        return None

    def edits(self, node: Formula) -> Iterator[Edit]:
        """The mistakes that belong to this op alone."""
        return iter(())

    def back_edits(self, g: Formula, result: Formula) -> Iterator[Edit]:
        """Wrong rules for its first operand's gradient, from the gradient `g` of its result."""
        return iter(())

    def cost(self, node: Formula) -> int:
        """Roughly how many operations on single numbers it takes."""
        return max(prod(each.shape) for each in (node, *node.operands))

    def replayer(self, node: Formula, result: Array, *arrays: Array) -> Callable[[], Any]:
        """A call that works float arrays again, into `result`."""
        work = partial(self.compute, node, *arrays)
        return lambda: np.copyto(result, work())


class Read(Op):
    is_view = True

    def __init__(self, quantity: Quantity) -> None:
        self.quantity, self.name = quantity, quantity.name
        # Formulas are keys of caches, and another spec may give this name another shape.
        self.settings = (quantity.shape,)

    def shape(self, *operands: Formula) -> Shape:
        return self.quantity.shape


class Constant(Op):
    """Numbers of the formula itself. Its operand only tells it which kind of number is in use."""

    def __init__(self, numbers: Array, shape: Shape = (), text: str = "") -> None:
        """`text` is for one that goes by a name, such as π."""
        self.numbers, self._shape, self.text = numbers, shape, text
        self.settings = (shape, text) if text else (shape, *numbers.flat)

    def shape(self, *operands: Formula) -> Shape:
        return self._shape

    def compute(self, node: Formula, *arrays: Array) -> Array:
        return constant(self.numbers, *arrays)


class Formula:
    __slots__ = (
        *("_hash", "_program", "_quantities"),
        *("is_spelt_out", "number", "op", "operands", "quantity", "reads", "shape"),
    )

    def __init__(self, op: Op, operands: tuple[Formula, ...] = ()) -> None:
        self.op = op
        self.operands = operands
        self.shape = op.shape(*operands)
        # Set when the formula is one quantity, or one number.
        self.quantity = op.quantity if isinstance(op, Read) else None
        is_number = isinstance(op, Constant) and not (self.shape or op.text)
        self.number: Fraction | None = op.settings[1] if is_number else None
        self.is_spelt_out: bool = not op.stands_for_a_formula
        reads: tuple[str, ...] = () if operands else (op.name,)
        for place, operand in enumerate(operands):
            self.is_spelt_out &= operand.is_spelt_out
            if operand.number is None or not self.is_plain(place):
                reads += operand.reads
        self.reads: tuple[str, ...] = tuple(dict.fromkeys(reads)) if len(operands) > 1 else reads
        self._hash = hash((op, operands))
        self._program: Program | None = None
        self._quantities: list[Quantity] | None = [self.quantity] if self.quantity else None

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Formula) or self._hash != other._hash:
            return False
        return self is other or (self.op == other.op and self.operands == other.operands)

    def __repr__(self) -> str:
        if self.number is not None:
            return str(self.number)
        return self.op.name + (f"({', '.join(map(repr, self.operands))})" if self.operands else "")

    def is_plain(self, place: int) -> bool:
        """Whether an operand is a whole number that can take its kind from another operand."""
        number = self.operands[place].number
        if number is None or place not in self.op.plain_places:
            return False
        is_whole = number.denominator == 1 and abs(number) <= _LARGEST_PLAIN
        return is_whole and any(each.number is None for each in self.operands)

    @property
    def program(self) -> Program:
        if self._program is None:
            self._program = laid_out(self)
        return self._program

    def __call__(self, values: Mapping[str, Array]) -> Array:
        plain_numbers, instructions = self.program
        known = [values[name] for name in self.reads] + plain_numbers
        for node, places in instructions:
            known.append(node.op.compute(node, *[known[place] for place in places]))
        return known[-1]

    def can_read(self, values: Mapping[str, Array]) -> bool:
        return all(map(values.__contains__, self.reads))

    def parts(self) -> Iterator[Formula]:
        """Every part of the formula, each after its own operands."""
        if not isinstance(self.op, Constant):
            for operand in self.operands:
                yield from operand.parts()
        yield self

    @property
    def quantities(self) -> list[Quantity]:
        """Those that it reads, each once."""
        if self._quantities is None:
            operands = () if isinstance(self.op, Constant) else self.operands
            found = {each.name: each for operand in operands for each in operand.quantities}
            self._quantities = list(found.values())
        return list(self._quantities)

    def on(self, *operands: Formula) -> Formula:
        """The same op on other operands."""
        is_same = all(map(operator.is_, operands, self.operands))
        return self if is_same else Formula(self.op, operands)

    def rewritten(self, change: Callable[[Formula], Formula]) -> Formula:
        """With `change` applied to every part, from the inside out."""
        if isinstance(self.op, Constant):
            return change(self)
        return change(self.on(*(operand.rewritten(change) for operand in self.operands)))

    def replacing(self, old: Formula, new: Formula) -> Formula:
        if self == old:
            return new
        if not self.operands:
            return self
        return self.on(*(operand.replacing(old, new) for operand in self.operands))

    def reading(self, instead: Mapping[str, Formula]) -> Formula:
        """With other formulas wherever it reads these names."""
        if instead.keys().isdisjoint(self.reads):
            return self
        if self.quantity:
            return instead[self.quantity.name]
        return self.on(*(operand.reading(instead) for operand in self.operands))

    def __add__(self, other: Formula | int) -> Formula:
        return OPERATORS["+"](self, other)

    def __radd__(self, other: int) -> Formula:
        return OPERATORS["+"](other, self)

    def __sub__(self, other: Formula | int) -> Formula:
        return OPERATORS["-"](self, other)

    def __rsub__(self, other: int) -> Formula:
        return OPERATORS["-"](other, self)

    def __mul__(self, other: Formula | int) -> Formula:
        return OPERATORS["*"](self, other)

    def __rmul__(self, other: int) -> Formula:
        return OPERATORS["*"](other, self)

    def __truediv__(self, other: Formula | int) -> Formula:
        return OPERATORS["/"](self, other)

    def __rtruediv__(self, other: int) -> Formula:
        return OPERATORS["/"](other, self)

    def __pow__(self, other: Formula | int) -> Formula:
        return OPERATORS["^"](self, other)

    def __matmul__(self, other: Formula) -> Formula:
        return OPERATORS["@"](self, other)

    def __neg__(self) -> Formula:
        return OPERATORS["minus"](self)

    def __abs__(self) -> Formula:
        return OPERATORS["abs"](self)

    @property
    def T(self) -> Formula:
        return OPERATORS["T"](self)


def read(quantity: Quantity) -> Formula:
    return Formula(Read(quantity))


_ONE = read(ONE)


def constants(numbers: Array, shape: Shape, text: str = "") -> Formula:
    """`numbers` are Fractions, in the inside shape."""
    return Constant(numbers, shape, text)(_ONE)


def as_formula(operand: Formula | Fraction | int) -> Formula:
    return operand if isinstance(operand, Formula) else _number(operand)


@lru_cache(maxsize=1024)
def _number(number: Fraction | int) -> Formula:
    return constants(np.array([[Fraction(number)]]), ())
