"""Pages for the tests of the renderers: one by hand, one of awkward text, and random ones."""

import math
import random
import re
from itertools import count

import nnwalk
from nnwalk.explain.figures import Style
from nnwalk.render.blocks import (
    Chart,
    Code,
    Diagram,
    Equation,
    Frac,
    Group,
    Heading,
    Line,
    Matrix,
    Num,
    Paragraph,
    Power,
    Series,
    Space,
    Sym,
    Table,
    Title,
    Word,
    Working,
)

AWKWARD = [
    "=1+1",
    "<b>",
    "</style><script>",
    "50% & $_",
    "$x$ and $y$",
    "Zoë 李",
    "#let x = 1",
    "\\input{a} \\\\ \\(x\\)",
    "`a` ``` b",
    "*a* _b_ ~c~ [d](e) |f|",
    '"q" &amp; ^2 --x',
    "1. one",
    "- two",
    "// @c /* d",
]


def numbers(*rows):
    return Matrix([[[Num(str(entry))] for entry in row] for row in rows])


def by_hand():
    """Every kind of block and node."""
    z, half = Sym("z", "1", bold=True), Frac([Num("1")], [Num("2")])
    gradient = Frac(["∂", Sym("L")], ["∂", Sym("W", "1")])
    product = [Group([Num("0.1")]), Group([Num("30")])]
    return [
        Title("A small page", "2 → 1"),
        Diagram([[[Num("30")], [Num("10")]], [[Sym("y", hat=True)]]], ["input", "output"]),
        Heading(["into layer 1"], "F1", [z, "=", Sym("W", "1"), Sym("a", "0")], "forward"),
        Working(
            [
                Line(["row 1"], [[*product, "+", Num("1")], ["=", Num("4")]]),
                Line(["row 2"], [[*product, "−", Num("5")], ["=", Num("-2")]], "asleep", "quiet"),
            ]
        ),
        Equation([gradient, "=", numbers([-1800, -600], [300, 100])], "2×2", "backward"),
        Equation([Sym("L"), "=", half, Power([Group([Num("-10")])], [Num("2")])]),
        Paragraph(["Here ", [Sym("η"), "=", Num("1", -8)], " and ", [Word("ReLU"), "′"], "."]),
        Equation([Group([Sym("v", sub="1,2", hat=True)], "√"), "<", Group([Sym("x")], "||")]),
        Table([["step"], [[Sym("L")]]], [[["0"], [[Num("50")]]], [["1"], [[Num("8")]]]], "lr"),
        Chart([Series("", [1, 2], [4, 1])], "layer", "blame", "bars"),
        Code("nnwalk step salary"),
        Space(2),
    ]


def saying(text):
    """A page that has the text in six places that wrap as prose, and in a code block."""
    return [
        Title(text, text),
        Heading([text]),
        Paragraph([text]),
        Table([[text], ["x"]], [[[text], ["y"]]]),
        Code(text),
    ]


def saying_in_mathematics(text):
    return [
        Equation([Word(text), "=", Num("1")], text),
        Working([Line([text], [[Num("1")]], text)]),
        Chart([Series(text, [0, 1], [0, 1])] * 2, text, text),
        Diagram([[[Word("a")]]], [text]),
    ]


def odd_charts():
    heights = [[], [5], [0, 0], [1e308, -1e308], [5e-324, 1e-320], [math.nan, math.inf, 2], [1, -1]]
    return [
        Chart([Series("s", list(range(len(y))), y)], "x", "y", kind, log)
        for y in heights
        for kind in ("lines", "bars")
        for log in (False, True)
    ]


def walkthroughs():
    adam = {"layers": [{"W": [0.5, -1], "b": 0.1, "activation": "sigmoid"}], "optimizer": "adam"}
    wide = {"layers": [{"neurons": 3, "activation": "tanh"}, {"neurons": 12, "activation": "tanh"}]}
    specs = [
        *map(nnwalk.bundled, ["salary", "mazur"]),
        nnwalk.load({**adam, "input": [1, 2], "target": 1, "learning_rate": 0.1}),
    ]
    others = [
        *map(nnwalk.bundled, ["softmax", "logistic"]),
        nnwalk.load({**wide, "init": {"seed": 1}, "input": [0.25] * 12, "target": [1] * 12}),
    ]
    results = [nnwalk.step(spec, full=True) for spec in specs]
    results += [nnwalk.backward(spec, full=True) for spec in others]
    return [block for result in results for block in result.page(Style())]


class RandomPage:
    """Oversized blocks in which every number is different, so that a lost one is noticed."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.serials = count(1000)
        self.numbers = set()
        self.blocks = [block for _ in range(3) for block in self._one_of_each()]

    def lost_from(self, text):
        return self.numbers - set(re.findall(r"7\.\d{5,}", text))

    def _number(self):
        digits = f"7.{next(self.serials)}" + "5" * self.random.randint(1, 6)
        self.numbers.add(digits)
        return Num(self.random.choice(["", "-"]) + digits)

    def _term(self, depth):
        if not depth or self.random.random() < 0.5:
            return [Group([self._number()]), Group([self._number()])]
        inner = self._sum(depth - 1)
        return self.random.choice(
            [
                lambda: [Frac(inner, self._sum(0))],
                lambda: [Power([Group(inner)], [Num("2")])],
                lambda: [Power([Sym("e")], inner)],
                lambda: [Group(inner, "√")],
                lambda: [Word("tanh"), Group(inner, "||")],
            ]
        )()

    def _sum(self, depth=1):
        terms = [self._term(depth) for _ in range(self.random.randint(1, 5))]
        return [node for term in terms for node in (self.random.choice("+−"), *term)][1:]

    def _one_of_each(self):
        width = self.random.randint(2, 12)
        name = Sym("W", "1", "1,2")

        def row():
            return [[self._number()] for _ in range(width)]

        def words(most):
            return " ".join(["some words"] * self.random.randint(1, most))

        return [
            Heading([words(4)], "F1", [name, "=", *self._sum(0)]),
            Equation([name, "=", Matrix([row(), row()]), "⊙", Matrix([row()])], words(2)),
            Equation([name, "=", *self._sum(2), "≈", self._number()], words(6)),
            Paragraph([words(9), " ", [name, "=", *self._sum()], "."]),
            Working(
                [Line([words(3)], [self._sum(), ["=", *self._sum(0)]], words(1)) for _ in range(2)]
            ),
            Working([Line(["row"], [self._sum(0), ["=", self._number()]]) for _ in range(2)]),
            Table(
                [["name"], *[["column"]] * width, ["note"]],
                [[["row"], *([cell] for cell in row()), [words(12)]] for _ in range(2)],
            ),
            Table([["name"], ["sum"]], [[["row"], [self._sum(0)]]]),
        ]
