"""What an activation is: of each entry on its own, or of a whole vector at once."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from copy import copy
from fractions import Fraction
from typing import Any, Literal

import numpy as np

from nnwalk.compute.formulas import Condition, Edit, Formula, Misfit, as_formula, constants
from nnwalk.compute.ops.arithmetic import EntryByEntry
from nnwalk.compute.ops.functions import hinge, switch
from nnwalk.compute.ops.reductions import (
    GROUP_WORDS,
    Axes,
    Each,
    Largest,
    Smallest,
    Sum,
    Winner,
    axes_for,
    check_groups,
    crosswise,
    lead_of_largest,
)
from nnwalk.compute.ops.views import spread
from nnwalk.compute.quantities import Shape, shape_words
from nnwalk.compute.routes import Defined, Routes

UNSATURATED = "is free of saturated units"


class Activation(Defined, EntryByEntry):
    # Its name in a sentence, if not its own.
    title = ""
    # The usual by-hand formulas as the page writes them, in explain.notation's language.
    value_text = ""
    slope_text = ""
    # What it does, in words, where a formula would not say it as well. {} is its second operand.
    meaning = ""
    has_kink = False
    # It jumps at 0, and has no slope anywhere else.
    is_threshold = False
    # The only outputs that it has, off and on. It is flat between its jumps.
    levels: tuple[int, int] | None = None
    # Its output is 0 for any z up to 0, so that a neuron can sleep.
    can_sleep = False
    # The most that the slope can be.
    steepest = Fraction(1)
    # Past this size of z it is flat, and its gradient rounds to nothing.
    flat_beyond: int | None = None
    # The open range that its output lies in, where that matters to a target.
    bounds: tuple[float, float] | None = None
    # The rule that draws the weights before it.
    init_rule = "lecun"
    # Its second operand, where it has one and the user gives none.
    default_leak: Fraction | None = None
    setting_places = (1,)
    # For a threshold: the same, but not firing at z = 0.
    off_at_zero: Routes | None = None
    # It takes a whole layer at once, so it belongs on the last.
    is_joint = False
    advice = "Put each entry through the function on its own."
    back_advice = "Multiply each entry of the arriving gradient by the slope at its own entry."

    def __init__(
        self, name: str, symbol: str, value: Routes, slopes: Routes | None = None, **facts: Any
    ) -> None:
        self.name, self.symbol, self.routes, self.slopes = name, symbol, value, slopes
        self.title = name
        vars(self).update(facts)

    def variant(self, *settings: Any, **facts: Any) -> Activation:
        """A copy with other attributes. `settings` tell it apart from the original."""
        other = copy(self)
        vars(other).update(facts, settings=settings)
        return other

    def words(self, node: Formula) -> Mapping[str, Any]:
        return dict(zip(("z", "leak"), node.operands, strict=False))

    def slope(self, place: int, node: Formula, result: Formula) -> Formula | None:
        if place:
            return -hinge(-node.operands[0])  # By the leak.
        return SlopeOf(self)(result, *node.operands) if self.slopes else as_formula(1)

    def written(self, node: Formula) -> str:
        return super().written(node).replace(self.name, self.symbol, 1)

    def clearance(self, node: Formula) -> Formula | None:
        return node.operands[0] if self.has_kink or self.is_threshold else None

    def conditions(self, node: Formula) -> Iterator[Condition]:
        if self.flat_beyond:
            yield Condition(UNSATURATED, abs(node.operands[0]), most=self.flat_beyond)

    def edits(self, node: Formula) -> Iterator[Edit]:
        yield Edit("skipped_activation", node.operands[0], f"The {self.title} was left out.")
        if self.default_leak:
            said = "You took the usual {0} below 0, but here it is {1}."
            usual, (z, leak) = as_formula(self.default_leak), node.operands
            yield Edit("wrong_operand", self(z, usual), said, (usual, leak))

    @property
    def is_off_at_zero(self) -> bool:
        return self.routes is self.off_at_zero

    def off(self) -> Activation:
        """The same threshold under `at_zero: off`."""
        assert self.off_at_zero
        return self.variant("off", routes=self.off_at_zero, meaning=self.meaning.replace("≥", ">"))

    def over_columns(self) -> Activation:
        """As a dense layer has it, with a column for each sample."""
        return self

    def in_formula(self) -> Callable[..., Formula]:
        """As users type it."""

        def plain(z: Formula) -> Formula:
            return self(z)

        def leaky(z: Formula, slope: Formula | None = None) -> Formula:
            return self(z, slope or self.default_leak or 0)

        def threshold(z: Formula, at_zero: Literal["on", "off"] = "on") -> Formula:
            return (self if at_zero == "on" else self.off())(z)

        if self.default_leak:
            return leaky
        return threshold if self.off_at_zero else plain


class SlopeOf(Defined, EntryByEntry):
    """An activation's derivative. Its operands are a, z and any leak."""

    def __init__(self, activation: Activation) -> None:
        assert activation.slopes
        self.activation, self.routes = activation, activation.slopes
        self.name, self.settings = f"{activation.name}′", (activation,)
        self.text = f"{activation.symbol} ′ ( #2 )"

    def words(self, node: Formula) -> Mapping[str, Any]:
        return dict(zip(("a", "z", "leak"), node.operands, strict=False))

    def edits(self, node: Formula) -> Iterator[Edit]:
        a, z, *leak = node.operands
        yield Edit("skipped_slope", spread(1, node.shape))
        if not self.activation.has_kink:
            yield Edit("slope_at_wrong_value", self(z, z, *leak))
            yield Edit("slope_at_wrong_value", self(a, a, *leak))


class Joint(Activation):
    """An activation of a whole vector, or of each row or column of a matrix."""

    is_joint = has_own_layout = True
    axes: Axes = None
    is_causal = False

    def shape(self, *operands: Formula) -> Shape:
        check_groups(self.axes, operands[0].shape)
        return operands[0].shape

    def words(self, node: Formula) -> Mapping[str, Any]:
        (z,) = node.operands
        return {
            "z": z,
            "total": Sum(self.axes),
            "winner": Winner(self.axes),
            "largest": lambda x: Largest(self.axes)(self._seen(x, Smallest(self.axes)(x))),
            "seen": lambda x: self._seen(x, 0),
        }

    def _seen(self, x: Formula, hidden: Formula | int) -> Formula:
        """With `hidden` in place of each token's later ones."""
        if not self.is_causal:
            return x
        rows, columns = np.indices(x.shape)
        is_seen = columns <= rows if self.axes == (-1,) else rows <= columns
        flags = np.where(is_seen, np.array(Fraction(1)), np.array(Fraction(0)))
        return switch(constants(flags, x.shape), x, hidden)

    def along(self, axes: Axes, is_causal: bool = False) -> Activation:
        return self.variant(axes, is_causal, axes=axes, is_causal=is_causal)

    def over_columns(self) -> Activation:
        return self.along((-2,))

    def written(self, node: Formula) -> str:
        groups = GROUP_WORDS.get(self.axes, "")
        return f"{'causal ' if self.is_causal else ''}{self.symbol} {groups} ( #1 )"

    def edits(self, node: Formula) -> Iterator[Edit]:
        yield from super().edits(node)
        if self.axes:
            across = self.along(crosswise(self.axes), self.is_causal)(*node.operands)
            said = f"The {self.title} was taken the other way, across rows or columns."
            yield Edit("wrong_axis", across, said)
            if min(node.shape) > 1:
                said = f"The {self.title} was taken over the whole matrix at once."
                yield Edit("wrong_axis", self.along(None)(*node.operands), said)
        if self.is_causal:
            unmasked = self.along(self.axes)(*node.operands)
            yield Edit("skipped_function", unmasked, "The causal mask was left out.")
            zeroed = self.along(self.axes)(self._seen(node.operands[0], 0))
            said = "The hidden scores were set to 0, but they must be −∞, so that e^score is 0."
            yield Edit("wrong_function", zeroed, said)

    def in_formula(self) -> Callable[..., Formula]:
        def joint(
            z: Formula, each: Each | None = None, mask: Literal["causal"] | None = None
        ) -> Formula:
            if not each and (mask or sum(size > 1 for size in z.shape) > 1):
                raise Misfit(
                    f"{self.name} of {shape_words(z.shape)} needs to know which entries belong "
                    "together. Add each=row or each=column."
                )
            return self.along(axes_for(each, z), bool(mask))(z)

        return joint


class Softmax(Joint):
    has_slopes = False
    advice = "Raise e to each score, add those up, and divide each by the sum."
    back_advice = (
        "Every probability depends on every score. From each entry of the arriving gradient, take "
        "the mean of them all, weighted by the probabilities; then multiply by its own probability."
    )

    def back(self, place: int, g: Formula, node: Formula, result: Formula) -> Formula:
        return result * (g - Sum(self.axes)(result * g))

    def back_edits(self, g: Formula, result: Formula) -> Iterator[Edit]:
        said = "Each score was taken to move only its own probability, but it moves them all."
        yield Edit("dropped_branch", g * result * (1 - result), said)

    def conditions(self, node: Formula) -> Iterator[Condition]:
        """Only the gaps between scores matter."""
        assert self.flat_beyond
        (z,), words = node.operands, self.words(node)
        gaps = words["seen"](words["largest"](z) - z)
        yield Condition(UNSATURATED, gaps, most=1.5 * self.flat_beyond)


class Argmax(Joint):
    at_kink = "There is a tie here, so by convention the first one wins."
    advice = "Write 1 for the largest score, and 0 for every other."

    def slope(self, place: int, node: Formula, result: Formula) -> Formula:
        return as_formula(0)

    def clearance(self, node: Formula) -> Formula:
        return lead_of_largest(node.operands[0], self.axes)
