"""The unit's symbols, and a small language for writing formulas with them.

A formula is words parted by spaces: `z1 = W1 a0 + b1`, `dW1[1,2]`, `W2.T`, `½ ( y_hat − y ) ^ 2`.
Braces group without printing, `/` makes a fraction, and `β_1` has a subscript.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

from nnwalk.compute.names import parts, split
from nnwalk.compute.network import Spec
from nnwalk.render.blocks import (
    BINARY,
    RELATIONS,
    Frac,
    Group,
    Math,
    Node,
    Num,
    Power,
    Prose,
    Sym,
    Word,
)

_SEPARATORS = RELATIONS | BINARY | {","}
_TOKEN = re.compile(r"(?P<word>[^\[]+?)(?P<transposed>\.T)?(?:\[(?P<sub>.+)\])?")
_CLOSING = {"(": ")", "[": "]", "{": "}"}


class Notation:
    def __init__(self, spec: Spec | None = None) -> None:
        self.widths = spec.widths if spec else ()
        self.row_vectors = bool(spec and spec.layout == "xW")
        self.has_softmax = bool(spec and spec.layers[-1].activation.name == "softmax")
        self.bends = [layer.activation.symbol for layer in spec.layers] if spec else []

    def of(self, name: str, sub: str = "", transposed: bool = False) -> Math:
        """A quantity's symbol, by its name."""
        prefix, stem, layer, suffix = parts(name)
        width = self.widths[layer if name[-1].isdigit() or layer else -1] if self.widths else 2
        bold = stem not in ("W", "L", "p") and width != 1 and not sub
        symbol = Sym(stem, str(layer) if stem in "Wbza" else "", sub, bold, transposed=transposed)
        math: Math = [symbol]
        if stem == "y_hat":
            math = [
                symbol._replace(letter="q" if self.has_softmax else "y", hat=not self.has_softmax)
            ]
        elif stem == "slope":
            math = [*self.bend(layer), "′", Group(self.of(f"z{layer}", sub))]
        elif stem == "p":
            math = [Sym("p"), Group([Sym("y", sub=sub), "|", Sym("x", sub=sub)])]
        elif stem == "penalty":
            math = [Word(stem)]
        elif stem == "L" and "_each" in suffix:
            math = [Sym("L", sub=sub or "i")]

        if prefix == "d":
            math = [Frac(["∂", Sym("L", sub="i" if "_each" in suffix else "")], ["∂", *math])]
        elif prefix:
            math = [Sym(prefix, hat=suffix == "_hat"), Group(math)]
        return [Word("new"), *math] if suffix.endswith("_new") else math

    def bend(self, layer: int) -> Math:
        symbol = self.bends[layer - 1]
        return [Sym(symbol) if len(symbol) == 1 else Word(symbol)]

    def product(self, *factors: str) -> str:
        """Matrix factors, given in the order of z = Wx."""
        return " ".join(reversed(factors) if self.row_vectors else factors)

    def math(self, formula: str, scope: Mapping[str, str] = {}) -> Math:
        """`scope` says which quantity each word of the formula stands for."""
        return self._sequence(iter(formula.split()), None, scope)

    def prose(self, text: str, scope: Mapping[str, str] = {}) -> Prose:
        """Our own sentence, with $formulas$. A user's text must go in as a part of its own."""
        pieces = enumerate(text.split("$"))
        return [self.math(piece, scope) if place % 2 else piece for place, piece in pieces if piece]

    def _sequence(
        self, tokens: Iterator[str], closing: str | None, scope: Mapping[str, str]
    ) -> Math:
        items: list[Math] = []
        for token in tokens:
            if token == closing:
                break
            if token in _CLOSING:
                inner = self._sequence(tokens, _CLOSING[token], scope)
                items.append(
                    inner if token == "{" else [Group(inner, "()" if token == "(" else "[]")]
                )
            else:
                items.append(self._atom(token, scope))
        return [node for item in _fractions(_powers(items)) for node in item]

    def _atom(self, token: str, scope: Mapping[str, str]) -> Math:
        if token in _SEPARATORS or token in "…∂Σ′|^/√":
            return [token]
        if token == "½":
            return [Frac([Num("1")], [Num("2")])]
        if re.fullmatch(r"-?[\d.]+", token):
            return [Num(token)]
        match = _TOKEN.fullmatch(token)
        assert match, token
        word, sub = scope.get(match["word"], match["word"]), match["sub"] or ""
        if split(word):
            return self.of(word, sub, bool(match["transposed"]))
        letter, _, suffix = word.partition("_")
        if len(letter) > 1:
            return [Word(word.replace("_", " "))]
        if suffix in ("new", "hat"):
            return [Sym(letter, sub=sub, hat=suffix == "hat")]
        return [Sym(letter, sub=sub or suffix, transposed=bool(match["transposed"]))]


def _powers(items: list[Math]) -> list[Math]:
    done: list[Math] = []
    remaining = iter(items)
    for item in remaining:
        if item == ["^"]:
            done[-1] = [Power(done[-1], next(remaining))]
        else:
            done.append([Group(next(remaining), "√")] if item == ["√"] else item)
    return done


def _fractions(items: list[Math]) -> list[Math]:
    done: list[Math] = []
    remaining = iter(items)
    for item in remaining:
        if item != ["/"]:
            done.append(item)
            continue
        top: Math = []
        while done and not (len(done[-1]) == 1 and _is_separator(done[-1][0])):
            top = done.pop() + top
        done.append([Frac(bare(top), bare(next(remaining)))])
    return done


def _is_separator(node: Node) -> bool:
    return isinstance(node, str) and node in _SEPARATORS


def bare(math: Math) -> Math:
    """Without round brackets about the whole."""
    first = math[0]
    return (
        first.inner
        if len(math) == 1 and isinstance(first, Group) and first.brackets == "()"
        else math
    )


def shape_text(shape: Sequence[int]) -> str:
    return "×".join(map(str, shape))


def numbered(noun: str, places: Sequence[int]) -> str:
    """`neuron 3`, or `neurons 2 and 4`, from places counted from 0."""
    numbers = [str(place + 1) for place in places]
    if len(numbers) > 8:
        return f"{len(numbers)} {noun}s"
    if len(numbers) == 1:
        return f"{noun} {numbers[0]}"
    return f"{noun}s {', '.join(numbers[:-1])} and {numbers[-1]}"
