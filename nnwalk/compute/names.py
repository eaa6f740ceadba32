"""One name for each quantity, and the turn between its inside shape and the one users see."""

from __future__ import annotations

import re
from functools import cache
from typing import Literal, NamedTuple

from nnwalk.compute.network import Spec
from nnwalk.compute.primitives import Array

Form = Literal["number", "losses", "per_sample", "bias", "matrix", "matrix_each"]

_NAME = re.compile(
    r"(?P<prefix>[dmv]?)(?:(?P<stem>[Wbza]|slope)(?P<layer>\d+)|(?P<whole>y_hat|y|p|L|penalty))"
    r"(?P<suffix>(?:_each)?(?:_new|_hat)?)"
)


class Name(NamedTuple):
    """`dW1_each` is prefix d, stem W, layer 1, suffix _each. `y_hat` and `L` have layer 0."""

    prefix: str
    stem: str
    layer: int
    suffix: str

    @property
    def form(self) -> Form:
        each = "_each" in self.suffix
        if self.stem in ("L", "penalty"):
            return "losses" if each else "number"
        if self.stem == "W":
            return "matrix_each" if each else "matrix"
        return "bias" if self.stem == "b" and not each else "per_sample"


@cache
def split(name: str) -> Name | None:
    if not (match := _NAME.fullmatch(name)):
        return None
    stem = match["stem"] or match["whole"]
    return Name(match["prefix"], stem, int(match["layer"] or 0), match["suffix"])


def parts(name: str) -> Name:
    found = split(name)
    assert found, name
    return found


def output_of(layer: int, depth: int) -> str:
    return "y_hat" if layer == depth else f"a{layer}"


def aliases(depth: int) -> dict[str, str]:
    """The last layer's `a` is stored as `y_hat`, and answers to its own name too."""
    return {f"a{depth}": "y_hat", f"da{depth}": "dy_hat", f"a{depth}_new": "y_hat_new"}


def outside(name: str, array: Array, spec: Spec) -> Array:
    """A view of a quantity as JSON and answer sheets have it."""
    match parts(name).form:
        case "number":
            return array.reshape(())
        case "losses":
            return array[0]
        case "per_sample" if spec.is_batch:
            return array.T
        case "per_sample" | "bias":
            return array[:, 0]
        case _:
            return array.mT if spec.layout == "xW" else array


def inside(name: str, array: Array, spec: Spec) -> Array:
    """The reverse of `outside`."""
    match parts(name).form:
        case "number" | "losses":
            return array.reshape(1, -1)
        case "per_sample" if spec.is_batch:
            return array.T
        case "per_sample" | "bias":
            return array.reshape(-1, 1)
        case _:
            return array.mT if spec.layout == "xW" else array


def entry_name(name: str, index: tuple[int, ...]) -> str:
    """`dW1[1,2]` for the outside index (0, 1)."""
    return f"{name}[{','.join(str(i + 1) for i in index)}]" if index else name
