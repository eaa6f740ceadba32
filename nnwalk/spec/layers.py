"""The `layers` of a spec: typed weights, or drawn ones."""

from __future__ import annotations

from fractions import Fraction
from math import sqrt
from typing import NamedTuple

import numpy as np

from nnwalk.compute.activations import ACTIVATIONS
from nnwalk.compute.formulas import Values
from nnwalk.compute.network import Layer
from nnwalk.compute.primitives import Array
from nnwalk.spec.numbers import MOST_FRACTIONS, as_rows, as_vector, numbers_of, read_entries
from nnwalk.spec.tree import Node
from nnwalk.spec.widths import MOST_LAYERS, MOST_PARAMETERS, Widths

KEYS = ("W", "b", "activation", "slope", "neurons")
INIT_KEYS = ("seed", "rule", "scale", "bias")
INIT_GAINS = {"he": 2, "lecun": 1}
_HINTS = {
    **dict.fromkeys(("weights", "weight"), "Did you mean 'W'?"),
    **dict.fromkeys(("bias", "biases"), "Did you mean 'b'?"),
    **dict.fromkeys(("units", "size"), "Did you mean 'neurons'?"),
    **dict.fromkeys(
        ("input", "inputs", "target", "targets", "loss", "learningrate"),
        "It belongs to the whole spec, so start it at the left margin.",
    ),
}


class Layers(NamedTuple):
    layers: list[Layer]
    parameters: Values
    leaks: dict[str, Fraction]


def layer_fields(node: Node) -> list[dict[str, Node]]:
    if not isinstance(node.value, list) or not node.value:
        raise node.fault("list the layers, each starting with a dash: `- W: [[1, 2]]`.")
    if len(node.value) > MOST_LAYERS:
        raise node.fault(f"there are {len(node.value)} layers; the limit is {MOST_LAYERS}.")
    layers = [item.fields(KEYS, _HINTS) for item in node.value]
    for number, (item, fields) in enumerate(zip(node.value, layers, strict=True), 1):
        if "activation" not in fields:
            choices = ", ".join(ACTIVATIONS)
            raise item.fault(f"layer {number} has no `activation`. Add one of: {choices}.")
    return layers


def read_weights(node: Node, layer: int, widths: Widths, layout: str) -> Array:
    """W or dW of a layer, as (neurons, inputs)."""
    entries = node.read(lambda text: read_entries(text, as_rows))
    _within_limit(entries.size, node)
    flat = entries.ndim == 1
    W = node.read(lambda _: numbers_of(entries))
    W = W.reshape(1, -1) if flat else W.T if layout == "xW" else W
    across, down = ("row", "column") if layout == "xW" and not flat else ("column", "row")
    mend = f"Give one {across} for each."
    if flat:
        mend = "A flat list is one neuron. For several, write a list of rows: [[1], [2]]."
    elif len(W) == widths.sizes[layer - 1]:
        other = "Wx" if layout == "xW" else "xW"
        mend = (
            f"It fits the other way round: write one {down} for each neuron, or set "
            f"`layout: {other}` if your course writes z = {other} + b."
        )
    widths.meet(layer - 1, W.shape[1], node, across, mend)
    widths.meet(layer, len(W), node, down)
    return W


def _within_limit(count: int, node: Node) -> None:
    if count > MOST_PARAMETERS:
        raise node.fault(f"the network has more than {MOST_PARAMETERS:,} parameters, the limit.")


def _neurons(fields: list[dict[str, Node]], inputs: int) -> list[int]:
    """Each layer's `neurons`, or 0, with the limit checked before any weight is drawn."""
    sizes = [
        layer["neurons"].whole(1, MOST_PARAMETERS) if "neurons" in layer else 0 for layer in fields
    ]
    total = 0
    for layer, before, size in zip(fields, [inputs, *sizes], sizes, strict=False):
        total += (before + 1) * size
        _within_limit(total, layer["activation"])
    return sizes


def _draw(layer: int, shape: tuple[int, int], activation: str, init: dict[str, Node]) -> Values:
    from nnwalk.compute.chance import Chance

    seed = init["seed"].text() if "seed" in init else 0
    rule = "he" if "relu" in activation else "lecun"
    rule = init["rule"].choice(INIT_GAINS) if "rule" in init else rule
    scale = init["scale"].number(lambda x: x >= 0, "0 or more") if "scale" in init else Fraction(1)
    bias = init["bias"].number() if "bias" in init else Fraction(0)
    # A layer's draws depend on nothing else, so adding a neuron leaves the others as they were.
    draws = Chance("init", seed, layer).normals(*shape) * sqrt(INIT_GAINS[rule] / shape[1])
    steps = np.round(draws * 10_000).astype(int)
    if steps.size > MOST_FRACTIONS:
        W, b = steps / 10_000 * float(scale), np.full((shape[0], 1), float(bias))
    else:
        W, b = steps.astype(object) * (scale / 10_000), np.full((shape[0], 1), bias)
    return {f"W{layer}": W, f"b{layer}": b}


def read_layers(
    fields: list[dict[str, Node]], widths: Widths, layout: str, init: Node | None
) -> Layers:
    found = Layers([], {}, {})
    drawn = _neurons(fields, widths.sizes[0])
    if init and not any(drawn):
        raise init.fault("no layer has `neurons`, so there are no weights to draw. Remove it.")
    total = 0
    for number, (layer, neurons) in enumerate(zip(fields, drawn, strict=True), 1):
        name = layer["activation"].choice(ACTIVATIONS, linear="none", identity="none")
        if name == "softmax" and number < len(fields):
            raise layer["activation"].fault("softmax belongs on the last layer only.")
        if name == "leaky_relu":
            slope = layer["slope"].number() if "slope" in layer else Fraction("0.01")
            found.leaks[f"leak{number}"] = slope
        elif "slope" in layer:
            raise layer["slope"].fault("it belongs to `activation: leaky_relu`. Remove it.")

        if neurons:
            if "W" in layer or "b" in layer:
                raise layer["neurons"].fault("it stands in place of `W` and `b`. Keep one form.")
            if not (inputs := widths.sizes[number - 1]):
                raise layer["neurons"].fault("add an `input`, to fix how many weights to draw.")
            _within_limit(total + (inputs + 1) * neurons, layer["neurons"])
            widths.meet(number, neurons, layer["neurons"], "neuron")
            own = _draw(number, (neurons, inputs), name, init.fields(INIT_KEYS) if init else {})
        else:
            own = _typed(layer, number, widths, layout)
        total += sum(array.size for array in own.values())
        _within_limit(total, layer["activation"])
        found.parameters.update(own)
        found.layers.append(Layer(ACTIVATIONS[name], f"b{number}" in own))
    return found


def _typed(layer: dict[str, Node], number: int, widths: Widths, layout: str) -> Values:
    own = {}
    if "W" in layer:
        own[f"W{number}"] = W = read_weights(layer["W"], number, widths, layout)
    if "b" in layer:
        b = layer["b"].array(as_vector)
        mend = ""
        if "W" in layer and len(b) == W.shape[1] > 1:
            other = "Wx" if layout == "xW" else "xW"
            mend = f"Give one for each neuron. If W is the other way round, set `layout: {other}`."
        widths.meet(number, len(b), layer["b"], "number", mend)
        own[f"b{number}"] = b.reshape(-1, 1)
    return own
