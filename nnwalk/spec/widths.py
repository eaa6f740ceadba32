"""The size of each layer, gathered from whatever in the spec implies it."""

import re

from nnwalk.errors import InputError, clipped
from nnwalk.spec.tree import Node

MOST_LAYERS = 100
MOST_PARAMETERS = 10**6


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


class Widths:
    def __init__(self, depth: int) -> None:
        self.sizes = [0] * (depth + 1)

    def meet(self, layer: int, size: int, node: Node, noun: str, mend: str = "") -> None:
        """Record that `node` has `size` of `noun`, one for each neuron of a layer."""
        known = self.sizes[layer]
        if known and known != size:
            other = f"layer {layer} has {counted(known, 'neuron')}"
            if layer == 0:
                other = f"the network has {counted(known, 'input')}"
            mend = mend or f"Give one for each {'neuron' if layer else 'input'}."
            raise node.fault(f"it has {counted(size, noun)}, but {other}. {mend}")
        self.sizes[layer] = size


def is_architecture(text: str) -> bool:
    return bool(re.fullmatch(r" *[0-9]{1,9}(?: *(?:->?|→|,|x) *[0-9]{1,9})+ *", text))


def read_architecture(text: str) -> tuple[int, ...]:
    """Layer sizes such as 2-3-2-1, the input first."""
    widths = tuple(map(int, re.findall(r"\d+", text))) if is_architecture(text) else ()
    if not widths or not all(widths):
        raise InputError(f"'{clipped(text)}' is no list of layer sizes. Write one such as 2-3-1.")
    if len(widths) - 1 > MOST_LAYERS:
        raise InputError(f"there are {len(widths) - 1} layers; the limit is {MOST_LAYERS}.")
    return widths
