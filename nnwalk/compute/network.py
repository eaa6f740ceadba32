"""A checked spec: the network, its data and its settings.

Inside, samples are columns. `a` is (neurons, samples), `W` is (neurons, inputs) and `b` is
(neurons, 1), whatever the layout. An array holds Fractions as typed, or float64.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import TYPE_CHECKING, Literal, NamedTuple

from nnwalk.compute.activations import ACTIVATIONS, Activation
from nnwalk.compute.formulas import Values
from nnwalk.compute.losses import LOSSES, Loss
from nnwalk.compute.optimizers import OPTIMIZERS, Optimizer
from nnwalk.compute.primitives import Array, as_floats

if TYPE_CHECKING:
    from nnwalk.compute.data import Data


class Layer(NamedTuple):
    activation: Activation = ACTIVATIONS["none"]
    has_bias: bool = True


class Marking(NamedTuple):
    # Name (or entry, such as `dW1[1,2]`) → points. None asks the whole walk.
    ask: Mapping[str, Fraction] | None = None
    min_decimals: int | None = None
    follow_through: Fraction = Fraction(1)
    feedback: str = "full"


class Init(NamedTuple):
    """How `neurons` draws its weights."""

    seed: str = "0"
    # None picks by each layer's activation.
    rule: str | None = None
    scale: Fraction = Fraction(1)
    bias: Fraction = Fraction(0)


class Origin(NamedTuple):
    path: str | None = None
    bundled: bool = False


@dataclass(frozen=True, eq=False)
class Spec:
    layers: tuple[Layer, ...]
    # Neurons in each layer, the input first. 0 where a mid-pass spec does not say.
    widths: tuple[int, ...]
    parameters: Values
    inputs: Array | None = None
    targets: Array | None = None
    # True when the spec says `inputs`, even with one row.
    is_batch: bool = False
    sample_count: int = 1
    loss: Loss = LOSSES["half_squared"]
    reduction: Literal["sum", "mean"] | None = None
    optimizer: Optimizer = OPTIMIZERS["sgd"]
    # The numbers that formulas read by name: eta, l1, l2, leak1, … and the optimizer's own.
    settings: Mapping[str, Fraction] = field(default_factory=dict)
    batch_size: int | None = None
    frozen: frozenset[str] = frozenset()
    layout: Literal["Wx", "xW"] = "Wx"
    given: Values = field(default_factory=dict)
    # The optimizer's memory (vW1, mb1, …); what is absent is zero.
    memory: Values = field(default_factory=dict)
    updates_done: int = 0
    # Where the next mini-batch starts, counted from 0.
    next_sample: int = 0
    title: str = ""
    features: tuple[str, ...] = ()
    marking: Marking = field(default_factory=Marking)
    origin: Origin = field(default_factory=Origin)
    # Where the samples came from, if from `data`. Set it to None when you replace the inputs.
    data: Data | None = None
    # None when every weight was typed.
    init: Init | None = None

    @property
    def depth(self) -> int:
        return len(self.layers)

    @property
    def parameter_count(self) -> int:
        return sum(array.size for array in self.parameters.values())

    @property
    def samples_per_update(self) -> int:
        return self.batch_size or self.sample_count

    def layer(self, number: int) -> Layer:
        """Layer 1 here is layer 1 on the page."""
        return self.layers[number - 1]

    def in_floats(self) -> Spec:
        def floats(values: Values) -> Values:
            return {name: as_floats(array) for name, array in values.items()}

        return replace(
            self,
            parameters=floats(self.parameters),
            given=floats(self.given),
            memory=floats(self.memory),
            inputs=None if self.inputs is None else as_floats(self.inputs),
            targets=None if self.targets is None else as_floats(self.targets),
        )
