"""A typed number or array, parsed as a formula without names, and then worked out.

It adds three things to a formula's grammar. A space or a line break may part two entries, an
entry may be blank, and a call such as `tensor(…)` stands for what it holds.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import islice
from typing import Any

import numpy as np

from nnwalk.compute.numbers.primitives import Array
from nnwalk.errors import Unreadable, clipped
from nnwalk.spec import arithmetic
from nnwalk.spec.arithmetic import BLANKS, FUNCTIONS, no_number
from nnwalk.spec.expressions import (
    Binary,
    Call,
    Expression,
    Listing,
    Name,
    Negation,
    Number,
    Transposed,
)
from nnwalk.spec.numbers import MOST_AXES
from nnwalk.spec.prints import WRAPPER
from nnwalk.spec.syntax import CLOSING, DEEPEST_NESTING, Parser
from nnwalk.spec.tokens import BOARD, FRACTIONS, Token, tokens_between

# The limit on tokens, and on operations. A bracket of plain numbers counts as one token.
MOST_ARITHMETIC = 50_000
_TOO_LONG = "there is too much arithmetic here. Write the numbers that it comes to."
_TOO_DEEP = "the brackets are nested too deeply."

# A bracket of plain numbers is one token, so that a large matrix is split and not parsed.
_DIGITS_ONLY = re.compile(r"\[[-+0-9.eE/,;\s]*\]|\([-+0-9.eE/,;\s]*\)")
# Signs that do more than spell a number, as in `1 - 2`, `1+2` or `1/2/3`.
_ARITHMETIC = re.compile(r"[-+/](?:(?![0-9.])|(?<=[0-9.][-+])|(?<=\s/))|/[^\s,;/]*/|\.\.")
_ROW_BREAK = re.compile(r";|(?<=[^\s,])[ \r]*\n\s*(?=[^\s,])")
_IS_WRAPPER = re.compile(WRAPPER).fullmatch
_ROW = Name("row", 0, 0)

# An entry, or a list of these.
Nested = Any


def _tokens(text: str) -> list[Token]:
    tokens: list[Token] = []
    room, position = MOST_ARITHMETIC, 0
    plain = (each for each in _DIGITS_ONLY.finditer(text) if not _ARITHMETIC.search(each[0]))
    for start, end in [*(each.span() for each in plain), (len(text), len(text))]:
        between = list(islice(tokens_between(text, position, start), room + 2))
        # The comma between two rows is not counted, so a matrix may have any number of rows.
        if (room := room - max(0, len(between) - 1)) < 0:
            raise Unreadable(_TOO_DEEP if text.startswith("[" * DEEPEST_NESTING) else _TOO_LONG)
        tokens += *between, Token(text[start : start + 1] or "end", text[start:end], start, end)
        position = end
    return tokens


class ArrayParser(Parser):
    """A bracket of plain numbers is left as one Number, and a blank as a Name."""

    def __init__(self, text: str) -> None:
        super().__init__(text, _tokens(text))
        self.open: list[str] = []
        self.has_commas = "," in text

    def whole(self) -> Expression:
        tree = self._rows(Token("", "", 0, 0), "end")
        return self.within_height(tree.items[0] if len(tree.items) == 1 else tree)

    @property
    def gap(self) -> str:
        return self.text[self.last.end : self.next.start]

    def goes_on(self, left: Expression) -> bool:
        kind, gap = self.next.kind, self.gap
        if "\n" in gap:
            return False
        if kind in ("+", "-"):
            # `1 -2` is two entries, and `1 - 2` is one.
            return not gap or self.next.end < self.ahead(1).start
        if kind not in ("name", "√", *CLOSING):
            return True
        follows_list = self.last.text[-1] == "]" or _is_list(left)
        if self.next.text.lower() in BLANKS or (follows_list and kind != "name"):
            return False
        return not (gap and self.open[-1:] == ["["] and not self.has_commas)

    def check_fraction_is_closed(self, slash: int) -> None:
        """Before a bracket, as in `1/2(10)^2`, a common fraction is a factor."""
        top, _, bottom = self.tokens[slash - 1 : slash + 2]
        if not (top.text.isdigit() and bottom.text.isdigit() and self.next.kind in CLOSING):
            super().check_fraction_is_closed(slash)

    def can_be_indexed(self, node: Expression) -> bool:
        return False

    def takes_transpose(self) -> bool:
        if self.next.text == "T" and self.last.text[-1] in ")]}":
            return bool(self.take())
        return bool(self.takes("'")) or super().takes_transpose()

    def suffixed(self) -> Expression:
        node = super().suffixed()
        if sign := self.takes("%"):
            return Binary("%", node, Number("1e-2", sign.start, sign.end), node.start, sign.end)
        return node

    def atom(self) -> Expression:
        first = self.takes("name", "?", "~")
        if not first:
            return super().atom()
        if first.kind == "?" and self.next.kind == "number" and not self.is_spaced:
            raise Unreadable(
                f"'?{clipped(self.next.text)}' is not a number. A file that is not saved as UTF-8 "
                "may get a ? in place of a sign such as −. Type the sign again."
            )
        while self.next.kind == "." and self.ahead(1).kind == "name":
            self.place += 2  # np.exp is exp.
        name = Name(self.last.text, first.start, self.last.end)
        if name.name == "frac":
            top, bottom = self._bracket(), self._bracket()
            return Binary("/", top, bottom, name.start, bottom.end)
        is_wrapper = self.next.kind == "(" and _IS_WRAPPER(name.name)
        if is_wrapper or name.name.lower() in FUNCTIONS:
            operand = self._bracket() if self.next.kind in CLOSING else self.signed()
            return Call(name, (operand,), (), name.start, operand.end)
        if name.name.lower() not in (*BLANKS, "pi", "π", "e"):
            raise self._not_a_number(name)
        return name

    def _bracket(self) -> Expression:
        if opening := self.takes(*CLOSING):
            return self.bracketed(opening)
        raise self.unexpected()

    def bracketed(self, opening: Token) -> Expression:
        if len(opening.text) > 1:
            return Number(*opening[1:])
        if len(self.open) >= DEEPEST_NESTING // 2:
            raise Unreadable(_TOO_DEEP)
        self.open.append(opening.kind)
        rows = self._rows(opening, *CLOSING.values())
        self.open.pop()
        return rows

    def _rows(self, opening: Token, *closings: str) -> Listing:
        """`;` or a bare line break ends a row. A gap between commas is a blank entry."""
        rows: list[list[Expression]] = [[]]
        while not self.takes(*closings):
            if self.takes(";"):
                rows.append([])
            elif self.next.kind == ",":
                if not rows[-1] or self.last.kind == ",":
                    rows[-1].append(Name("", self.next.start, self.next.start))
                self.take()
            else:
                if rows[-1] and self.last.kind != ",":
                    if "\n" in self.gap:
                        rows.append([])
                    elif not self.gap and self.next.kind not in CLOSING:
                        raise self.unexpected()
                rows[-1].append(self._entry())
        rows = [row for row in rows if row]
        kinds = [type(item) for row in rows for item in row]
        if len(kinds) > 1 and Transposed in kinds:
            raise Unreadable("only a part of it is transposed. Write the matrix row by row.")
        items = rows[0] if len(rows) == 1 else [_as_row(row) for row in rows]
        return Listing(tuple(items), opening.start, self.last.end)

    def _entry(self) -> Expression:
        if len(self.next.text) > 1 and self.next.kind in CLOSING and self.ahead(1).kind == ",":
            return Number(*self.take()[1:])
        return self.sum()

    def missing_operand(self) -> Unreadable:
        is_unfinished = self.place and self.last.kind in ("+", "-", "*", "/", "^", BOARD)
        if is_unfinished and self.next.kind in ("end", ",", ";", *CLOSING.values()):
            return Unreadable(f"a number is missing after '{self.last.text}'.")
        return self.unexpected()

    def unexpected(self) -> Unreadable:
        kind = self.next.kind
        if kind == "ellipsis":
            return Unreadable("'...' stands for numbers that are left out. Write them all.", "...")
        if kind == "end" or kind in CLOSING.values():
            if self.open:
                return Unreadable("a bracket is opened but never closed.")
            if kind != "end":
                return Unreadable("a bracket is closed that was never opened.")
        return self._not_a_number(self.next)

    def _not_a_number(self, place: Expression | Token) -> Unreadable:
        before = re.split(r"[^\w.]", self.text[max(0, place.start - 60) : place.start])[-1]
        after = re.split(r"[^\w.]", self.text[place.end : place.end + 60])[0]
        return no_number(before + self.text[place.start : place.end] + after or self.text)


def _is_list(node: Expression) -> bool:
    match node:
        case Number(digits):
            return digits[0] == "[" or bool(re.search(r"[,;]|[\d.]\s+[-+\d.]", digits))
        case Listing(items):
            return len(items) != 1 or _is_list(items[0])
    return False


def _as_row(row: list[Expression]) -> Expression:
    return Call(
        _ROW, (Listing(tuple(row), row[0].start, row[-1].end),), (), row[0].start, row[-1].end
    )


def _split(text: str) -> Nested:
    """The entries of a bracket of plain numbers."""
    rows = []
    for row in _ROW_BREAK.split(text) if ";" in text or "\n" in text else [text]:
        cells = [word for cell in row.split(",") for word in cell.split() or [""]]
        if cells := cells[: -1 if not cells[-1] else None]:
            rows.append(cells)
    return rows[0] if len(rows) == 1 else rows


def rectangle(nested: Nested) -> Array:
    entries = np.array(nested, dtype=object)
    if entries.ndim > MOST_AXES:
        raise Unreadable(_TOO_DEEP)
    if list in map(type, entries.flat):
        lengths = [len(row) if isinstance(row, list) else 1 for row in entries.flat]
        counts = clipped(", ".join(map(str, lengths)), 30)
        raise Unreadable(f"the rows have {counts} entries. Give every row the same number.")
    if not entries.size:
        raise Unreadable("there is no number here.")
    return entries


class Calculation:
    """Works a text out into its `entries`. `is_worked` says whether that took arithmetic."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.is_worked = False
        # The operations left. Tying them to the text's length keeps nested factors cheap.
        self.room = min(MOST_ARITHMETIC, len(text))
        self.entries = rectangle(self._value(ArrayParser(text).whole()))

    def _value(self, node: Expression) -> Nested:
        match node:
            case Number(digits) if digits[0] in "[(":
                return _split(digits[1:-1])
            case Number(digits):
                return str(node.value) if digits in FRACTIONS else digits
            case Name("pi" | "π"):
                self.is_worked = True
                return arithmetic.PI
            case Name(name) if name.lower() in BLANKS:
                return name
            case Listing(items):
                return self._items(items)
            case Negation(operand):
                self.is_worked |= _is_list(operand)
                return self._each(arithmetic.negated, self._operand(operand))
            case Transposed(operand):
                return rectangle(self._value(operand)).T.tolist()
            case Call(Name(name), (operand,)) if name.lower() in FUNCTIONS:
                return self._applied(name.lower(), operand)
            case Call(function, (operand,)) if function is _ROW:
                # A row with brackets of its own, as in [[1, 2]; [3, 4]], needs no more.
                cells = self._value(operand)
                return cells[0] if len(cells) == 1 and isinstance(cells[0], list) else cells
            case Call(_, (operand,)):
                held = self._value(operand)
                return held[0] if len(held) == 1 else held
            case Binary("^", Name("e"), power):
                return self._applied("exp", power)
            case Binary():
                return self._combined(node)
        raise no_number(self._typed(node))

    def _typed(self, node: Expression) -> str:
        return clipped(self.text[node.start : node.end])

    def _items(self, items: tuple[Expression, ...]) -> Nested:
        values = [self._value(item) for item in items]
        if str in map(type, values):
            # Beside a bare number, (1/2) is a number too.
            return [
                _alone(value) if self.text[item.start : item.start + 1] in "({" else value
                for item, value in zip(items, values, strict=True)
            ]
        return values

    def _operand(self, node: Expression) -> Nested:
        """Round brackets about one thing only group it."""
        value = self._value(node)
        is_grouped = isinstance(node, Listing | Number) and self.text[node.start] in "({"
        return value[0] if is_grouped and len(value) == 1 else value

    def _each(self, function: Callable[[str], str], value: Nested) -> Nested:
        if isinstance(value, list):
            return [self._each(function, item) for item in value]
        self.room -= 1
        if self.room < 0:
            raise Unreadable(_TOO_LONG)
        return value if value.lower() in BLANKS else function(value)

    def _applied(self, function: str, operand: Expression) -> Nested:
        self.is_worked = True
        if isinstance(entry := _alone(self._value(operand)), list):
            raise Unreadable(f"{function} takes one number here. Write each entry of the result.")
        return self._each(lambda x: arithmetic.applied(function, x), entry)

    def _combined(self, node: Binary) -> Nested:
        sign = "*" if node.operator in (BOARD, "%") else node.operator
        left, right = self._operand(node.left), self._operand(node.right)
        self._check_is_a_product(node, right)
        if sign == "*" and isinstance(right, list) and isinstance(_alone(left), str):
            left, right = right, left
        right = _alone(right)
        if sign not in "*/":
            left = _alone(left)
        if sign == "@" or isinstance(right, list) or (isinstance(left, list) and sign not in "*/"):
            raise Unreadable(
                f"'{self._typed(node)}' is still to be worked out. Write each entry of the result."
            )
        is_one_number = isinstance(left, str) and arithmetic.is_rescaling(sign, left, right)
        self.is_worked |= node.operator == "%" or not is_one_number
        return self._each(lambda x: arithmetic.combined(sign, x, right), left)

    def _check_is_a_product(self, node: Binary, right: Nested) -> None:
        """`0.25 (1/4)` may say one number twice, and `1e^-5` may be 1e-5."""
        if node.operator != BOARD:
            return
        between, typed = self.text[node.left.end : node.right.start], self._typed(node)
        ends_in_bracket = isinstance(node.right, Listing | Number) and node.end == len(self.text)
        if between.isspace() and ends_in_bracket and not node.start and isinstance(right, str):
            raise Unreadable(f"'{typed}' may be a product or a remark. Write * or a #.")
        if not between and isinstance(node.left, Number | Negation) and re.search(r"\de\^", typed):
            raise Unreadable(f"'{typed}' may be a power of e or of ten. Write 2*e^-3, or 2e-3.")


def _alone(value: Nested) -> Nested:
    """The entry of a list that has only one, and any other list as it is."""
    inner = value
    while isinstance(inner, list) and len(inner) == 1:
        inner = inner[0]
    return inner if isinstance(inner, str) else value
