"""The `layers` of a spec: typed weights, or drawn ones."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from math import sqrt
from typing import Any, NamedTuple

import numpy as np

from nnwalk.compute.layers import Layer, leak_of
from nnwalk.compute.network import Init
from nnwalk.compute.numbers.primitives import Array, Values
from nnwalk.compute.ops.activations import ACTIVATIONS
from nnwalk.compute.ops.bends import Activation
from nnwalk.spec.numbers import MOST_FRACTIONS, as_rows, as_vector, numbers_of, read_entries
from nnwalk.spec.tree import TextNode
from nnwalk.spec.widths import MOST_LAYERS, MOST_PARAMETERS, Widths

KEYS = ("W", "b", "activation", "slope", "at_zero", "neurons")
INIT_GAINS = {"he": 2, "lecun": 1}
_OTHER_LAYOUT = {"Wx": "xW", "xW": "Wx"}
_HINTS = {
    **dict.fromkeys(("weights", "weight"), "Did you mean 'W'?"),
    **dict.fromkeys(("bias", "biases"), "Did you mean 'b'?"),
    **dict.fromkeys(("units", "size"), "Did you mean 'neurons'?"),
    **dict.fromkeys(
        ("input", "inputs", "target", "targets", "loss", "learningrate"),
        "It belongs to the whole spec, so start it at the left margin.",
    ),
}
_BIAS_AS_INPUT = (
    "If the extra one is the bias, as the weight of a constant input x₀ = 1, move it from each "
    "layer's `W` to its `b`, and leave the 1 out of `input`. So `W: [0.1, 2, 3]` with the bias "
    "first becomes `W: [2, 3]` and `b: [0.1]`."
)


class Layers(NamedTuple):
    layers: list[Layer]
    parameters: Values
    leaks: dict[str, Fraction]
    init: Init | None = None


def layer_fields(node: TextNode) -> list[dict[str, TextNode]]:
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


def read_weights(
    node: TextNode, layer: int, widths: Widths, layout: str, has_bias: bool = True
) -> Array:
    """W or dW of a layer, as (neurons, inputs)."""
    entries = node.read(lambda text: read_entries(text, as_rows))
    _within_limit(entries.size, node)
    flat = entries.ndim == 1
    W = node.read(lambda _: numbers_of(entries, are_parameters=True))
    W = W.reshape(1, -1) if flat else W.T if layout == "xW" else W
    across, down = ("row", "column") if layout == "xW" and not flat else ("column", "row")
    mend = f"Give one {across} for each."
    if flat:
        mend = "A flat list is one neuron. For several, write a list of rows: [[1], [2]]."
    elif len(W) == widths.sizes[layer - 1]:
        other = _OTHER_LAYOUT[layout]
        mend = (
            f"It fits the other way round: write one {down} for each neuron, or set "
            f"`layout: {other}` if your course writes z = {other} + b."
        )
    inputs = widths.sizes[layer - 1]
    if not has_bias and W.shape[1] == inputs + 1 > 1:
        mend = f"{mend} {_BIAS_AS_INPUT}" if len(W) == inputs > 1 else _BIAS_AS_INPUT
    widths.meet(layer - 1, W.shape[1], node, across, mend)
    widths.meet(layer, len(W), node, down)
    return W


def _within_limit(count: int, node: TextNode) -> None:
    if count > MOST_PARAMETERS:
        raise node.fault(f"the network has more than {MOST_PARAMETERS:,} parameters, the limit.")


def _normals(seed: str, layer: int, neurons: int, inputs: int) -> Array:
    """Each weight has a draw of its own, so adding a neuron does not change the other draws."""
    from nnwalk.compute.seeded_random import SeededRandom

    # A stream for each block of 1, 2, 4, … columns, whose rows do not move when more are added.
    blocks = [
        SeededRandom("init", seed, layer, block).normals(neurons, 2**block)
        for block in range(inputs.bit_length())
    ]
    return np.hstack(blocks)[:, :inputs]


def _read_init(node: TextNode | None) -> Init:
    readers: dict[str, Callable[[TextNode], Any]] = {
        "seed": TextNode.text,
        "rule": lambda node: node.choice(INIT_GAINS),
        "scale": lambda node: node.number(lambda x: x >= 0, "0 or more"),
        "bias": TextNode.number,
    }
    fields = node.fields(readers) if node else {}
    return Init(**{key: readers[key](value) for key, value in fields.items()})


def _draw(layer: int, shape: tuple[int, int], activation: Activation, init: Init) -> Values:
    seed, rule, scale, bias = init
    rule = rule or activation.init_rule
    draws = _normals(seed, layer, *shape) * sqrt(INIT_GAINS[rule] / shape[1])
    steps = np.round(draws * 10_000).astype(int)
    if steps.size > MOST_FRACTIONS:
        W, b = steps / 10_000 * float(scale), np.full((shape[0], 1), float(bias))
    else:
        W, b = steps.astype(object) * (scale / 10_000), np.full((shape[0], 1), bias)
    return {f"W{layer}": W, f"b{layer}": b}


def _drawn_count(layer: dict[str, TextNode], number: int, widths: Widths) -> int:
    """How many parameters `neurons` stands for."""
    node = layer["neurons"]
    neurons = node.whole(1, MOST_PARAMETERS)
    if "W" in layer or "b" in layer:
        raise node.fault("it stands in place of `W` and `b`. Keep one form.")
    if not (inputs := widths.sizes[number - 1]):
        mend = "add an `input` or `data`" if number == 1 else f"give layer {number - 1} its weights"
        raise node.fault(f"{mend}, to fix how many weights to draw.")
    widths.meet(number, neurons, node, "neuron")
    return (inputs + 1) * neurons


def read_layers(
    fields: list[dict[str, TextNode]], widths: Widths, layout: str, init: TextNode | None
) -> Layers:
    found = Layers([], {}, {})
    if init and not any("neurons" in layer for layer in fields):
        raise init.fault("no layer has `neurons`, so there are no weights to draw. Remove it.")
    total, typed = 0, {}
    for number, layer in enumerate(fields, 1):
        activation = _activation(layer, is_last=number == len(fields))
        if activation.default_leak:
            slope = layer["slope"].number() if "slope" in layer else activation.default_leak
            found.leaks[leak_of(number).word] = slope

        if "neurons" in layer:
            total += _drawn_count(layer, number, widths)
        else:
            typed[number] = _typed(layer, number, widths, layout)
            total += sum(array.size for array in typed[number].values())
        _within_limit(total, layer.get("neurons") or layer.get("W") or layer["activation"])
        found.layers.append(Layer(activation, "neurons" in layer or "b" in layer))

    # Only now is the whole network known to be within the limit.
    drawing = _read_init(init)
    for number, (activation, _) in enumerate(found.layers, 1):
        shape = widths.sizes[number], widths.sizes[number - 1]
        found.parameters.update(
            typed[number] if number in typed else _draw(number, shape, activation, drawing)
        )
    return found._replace(init=drawing if len(typed) < len(fields) else None)


def _activation(layer: dict[str, TextNode], is_last: bool) -> Activation:
    node = layer["activation"]
    activation = ACTIVATIONS[node.choice(ACTIVATIONS, linear="none", identity="none")]
    if activation.is_joint and not is_last:
        raise node.fault(f"{activation.name} belongs on the last layer only.")
    if "slope" in layer and not activation.default_leak:
        raise layer["slope"].fault("it belongs to `activation: leaky_relu`. Remove it.")
    if "at_zero" not in layer:
        return activation
    if not activation.off_at_zero:
        raise layer["at_zero"].fault("it belongs to `activation: step` or `sign`. Remove it.")
    fires = layer["at_zero"].choice(("on", "off"), true="on", false="off") == "on"
    return activation if fires else activation.off()


def _typed(layer: dict[str, TextNode], number: int, widths: Widths, layout: str) -> Values:
    own = {}
    if "W" in layer:
        own[f"W{number}"] = W = read_weights(layer["W"], number, widths, layout, "b" in layer)
    if "b" in layer:
        b = layer["b"].array(as_vector)
        mend = ""
        if "W" in layer and len(b) == W.shape[1] > 1:
            other = _OTHER_LAYOUT[layout]
            mend = f"Give one for each neuron. If W is the other way round, set `layout: {other}`."
        widths.meet(number, len(b), layer["b"], "number", mend)
        own[f"b{number}"] = b.reshape(-1, 1)
    return own
