"""A formula is a function whose parameter names say which quantities it reads."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

from nnwalk.compute.primitives import Array

Formula = Callable[..., Array]
Values = dict[str, Array]


class Ways(NamedTuple):
    """The ways to reach one quantity.

    `stable` gives the result. `by_hand` are the ways that a person writes it, the usual one first;
    they are shown on the page and accepted in marking, but may lose digits at extreme values.
    """

    stable: Formula
    by_hand: tuple[Formula, ...]


def ways(stable: Formula, *by_hand: Formula) -> Ways:
    return Ways(stable, by_hand or (stable,))


def parameters_of(formula: Formula) -> tuple[str, ...]:
    return formula.__code__.co_varnames[: formula.__code__.co_argcount]


class Route(NamedTuple):
    """A formula, tied to the names of the quantities that it reads."""

    reads: tuple[str, ...]
    formula: Formula

    def __call__(self, values: Mapping[str, Array]) -> Array:
        return self.formula(*[values[name] for name in self.reads])

    def then(self, formula: Formula, scope: Mapping[str, str]) -> Route:
        """Pass this route's result on, as the first parameter of another formula."""
        first, split = self.formula, len(self.reads)
        return Route(
            self.reads + bind(formula, scope).reads[1:],
            lambda *read: formula(first(*read[:split]), *read[split:]),
        )

    def reading(self, name: str, instead: Route) -> Route:
        """This route, with another's result wherever it reads `name`."""
        formula, reads, split = self.formula, self.reads, len(instead.reads)

        def swapped(*read: Array) -> Array:
            value, others = instead.formula(*read[:split]), iter(read[split:])
            return formula(*[value if each == name else next(others) for each in reads])

        return Route(instead.reads + tuple(each for each in reads if each != name), swapped)


def bind(formula: Formula, scope: Mapping[str, str]) -> Route:
    """`scope` maps a formula's words to names, such as `a_in` to `a0`. Others mean themselves."""
    return Route(tuple(scope.get(word, word) for word in parameters_of(formula)), formula)
