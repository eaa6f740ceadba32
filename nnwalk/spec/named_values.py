"""The numbers under `parameters` and `values`, each in the shape in which it is typed."""

from __future__ import annotations

from typing import NamedTuple

from nnwalk.compute.numbers.primitives import Array
from nnwalk.compute.quantities import Shape, inside_shape
from nnwalk.spec.expressions import FormulaFault, Name
from nnwalk.spec.numbers import numbers_of, read_entries
from nnwalk.spec.syntax import parse_formula
from nnwalk.spec.tree import TextNode
from nnwalk.spec.widths import MOST_PARAMETERS


class NamedValue(NamedTuple):
    name: str
    shape: Shape
    # As it is stored, with at least two axes.
    array: Array
    node: TextNode
    # `parameters` or `values`.
    key: str


def _name(typed: str, node: TextNode) -> str:
    """As a formula reads it, so that `w₁` here is `w₁` there."""
    try:
        parsed = parse_formula(typed)
    except FormulaFault:
        parsed = None
    if "=" in typed:
        raise node.fault("write a colon and a space in place of =, as in `x: 1`.")
    if not isinstance(parsed, Name):
        raise node.fault("a name starts with a letter, and has only letters, digits and _.")
    return parsed.name


def read_named(node: TextNode | None, key: str) -> dict[str, NamedValue]:
    found: dict[str, NamedValue] = {}
    total = 0

    def numbers(text: str) -> Array:
        return numbers_of(read_entries(text, lambda entries: entries), key == "parameters")

    for typed, value in node.pairs() if node else ():
        if ":" in typed and value.is_blank:  # In {w:1}, YAML sees only a key.
            typed, _, number = typed.partition(":")
            value = value._replace(value=number, key=typed)
        if (name := _name(typed, value)) in found:
            raise value.fault("this name is given twice. Keep one.")
        if value.is_blank:
            raise value.fault("it has no number. Write one, or a list such as [1, 2].")
        array = value.read(numbers)
        if (total := total + array.size) > MOST_PARAMETERS:
            raise value.fault(f"`{key}` has more than {MOST_PARAMETERS:,} numbers, the limit.")
        found[name] = NamedValue(
            name, array.shape, array.reshape(inside_shape(array.shape)), value, key
        )
    return found
