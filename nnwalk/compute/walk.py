"""Running the steps, under the one policy on exact and floating-point arithmetic."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, lru_cache, wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

import numpy as np

from nnwalk.compute.formulas import Formula
from nnwalk.compute.graph import PHASES, Phase, Step
from nnwalk.compute.lower import Known, plan
from nnwalk.compute.network import Spec
from nnwalk.compute.numbers.primitives import Array, Values, as_floats, as_pencil, is_exact
from nnwalk.compute.ops.arithmetic import add, minus, subtract
from nnwalk.compute.optimizers import OPTIMIZERS
from nnwalk.compute.quantities import Quantity, rule_constant, setting

if TYPE_CHECKING:
    from nnwalk.compute.long_walk import Update

# Past any of these sizes, fractions would be slow, and the walk is worked in floats.
PENCIL_PARAMETERS = 2_000
PENCIL_PRODUCTS = 8_000
PENCIL_UPDATES = 100
# Past this many numbers, each sample's own gradients (dW1_each, …) are left out.
EACH_LIMIT = 1_000_000
# A float64 sum this small beside its terms is a zero that rounding has missed.
ROUNDING_NOISE = 1e-13
P = ParamSpec("P")
T = TypeVar("T")


@dataclass
class Walk:
    spec: Spec
    steps: tuple[Step, ...]
    values: Values
    # For a walk of several updates: each of them, and the quantities under their long names.
    updates: tuple[Update, ...] = ()
    renamed: Mapping[str, Quantity] | None = None

    @cached_property
    def quantities(self) -> Mapping[str, Quantity]:
        return self.renamed or self.spec.quantities

    @cached_property
    def floats(self) -> Values:
        return {name: as_floats(array) for name, array in self.values.items()}

    @cached_property
    def overflowed(self) -> set[str]:
        """The quantities that hold an infinity or a NaN."""
        if np.isfinite(np.concatenate(list(self.floats.values()), axis=None)).all():
            return set()
        return {name for name, array in self.floats.items() if has_overflowed(array)}

    @cached_property
    def shared(self) -> dict[Hashable, Any]:
        """A store that every walk with these steps has in common, whatever its numbers.

        The names with values tell the count of updates and the last phase worked. Nothing here
        tells `ask` or any other marking setting, so a function that needs one takes an argument.
        """
        names = frozenset(self.values), frozenset(self.spec.given)
        return _store_for(self.spec.passes, *names, len(self.steps))

    @cached_property
    def _steps_by_name(self) -> dict[str, Step]:
        return {step.name: step for step in self.steps}

    def outside(self, name: str, array: Array) -> Array:
        return self.quantities[name].outside(array)

    def inside(self, name: str, array: Array) -> Array:
        return self.quantities[name].inside(array)

    def update_of(self, step: Step) -> Update:
        return self.updates[step.quantity.update - 1]

    def own_name(self, quantity: Quantity) -> str:
        """What it is called within its own update: `z1` for `z1@2`."""
        if not quantity.update:
            return quantity.name
        return self.updates[quantity.update - 1].own_names[quantity.name]

    @property
    def samples(self) -> list[int]:
        """The rows of the data that this walk covers, counted from 0."""
        return samples_of(self.spec)

    def step(self, name: str) -> Step | None:
        return self._steps_by_name.get(name)

    def public(self) -> Values:
        """All that users may name, in the shapes that they see."""
        declared = (self.quantities.get(name) for name in self.values)
        return {q.name: q.outside(self.values[q.name]) for q in declared if q and q.is_public}

    def entry_of(self, name: str, at: tuple[int, ...]) -> tuple[str, tuple[int, ...]]:
        """From an entry as users count it, to the quantity that works it and its inside index."""
        quantity = self.quantities[name]
        if quantity.rows:
            return self.entry_of(quantity.rows[at[0]], at[1:])
        return name, quantity.inside_index(at)


@lru_cache(maxsize=32)
def _store_for(*structure: Hashable) -> dict[Hashable, Any]:
    return {}


def once_for_all_variants(
    work: Callable[Concatenate[Walk, P], T],
) -> Callable[Concatenate[Walk, P], T]:
    """Keeps the results of a function that depends on a walk's steps, and not on its numbers."""

    @wraps(work)
    def remembered(walk: Walk, /, *arguments: P.args, **options: P.kwargs) -> T:
        key = work, arguments, *options.items()
        if key not in walk.shared:
            walk.shared[key] = work(walk, *arguments, **options)
        result: T = walk.shared[key]
        return result

    return remembered


def is_pencil(spec: Spec) -> bool:
    """Hand-sized and still rational, so that it is worked exactly."""
    if spec.architecture:
        return True
    if spec.parameter_count > PENCIL_PARAMETERS or spec.updates_done > PENCIL_UPDATES:
        return False
    products = spec.cost if spec.equations else max(spec.parameter_count, *spec.widths)
    if products * spec.sample_count > PENCIL_PRODUCTS:
        return False
    arrays = (spec.parameters | spec.memory | spec.given | spec.values).values()
    return all(is_exact(x) for x in (*arrays, spec.inputs, spec.targets) if x is not None)


def samples_of(spec: Spec) -> list[int]:
    return [(spec.next_sample + i) % spec.sample_count for i in range(spec.samples_per_update)]


def starting_values(spec: Spec, pencil: bool) -> Values:
    """All that the steps start from. Settings are 1×1 arrays, to change type with the rest."""
    counts = {"1": 1, "n": spec.samples_per_update, "t": spec.updates_done + 1}
    numbers = {**spec.settings, **{word: Fraction(count) for word, count in counts.items()}}
    values: Values = {setting(word).name: np.array([[x]]) for word, x in numbers.items()}
    for word, array in spec.values.items():
        if rule_constant(word).name in spec.optimizer.reads:
            values[rule_constant(word).name] = array
        if spec.equations and word in spec.quantities:
            values[word] = array
    for memory in spec.remembered:
        shape = spec.parameters[memory.of[0].name].shape
        values[memory.name] = np.full(shape, Fraction(0) if pencil else 0.0)
    for name, data in (("a0", spec.inputs), ("y", spec.targets)):
        if data is not None:
            values[name] = data[:, samples_of(spec)] if spec.batch_size else data
    values |= spec.parameters | spec.memory | spec.given
    return values if pencil else {name: as_floats(array) for name, array in values.items()}


def steps_for(spec: Spec, values: Values, until: Phase = "again") -> tuple[Step, ...]:
    phases = PHASES[: PHASES.index(until) + 1]
    steps = plan(spec.passes, Known(frozenset(values), frozenset(spec.given)))
    asides = set()
    if spec.cost > EACH_LIMIT:
        asides = {aside.name for node in spec.graph.nodes for aside in node.asides}
    if until == PHASES[-1] and not asides:
        return steps
    return tuple(step for step in steps if step.phase in phases and step.name not in asides)


@lru_cache(maxsize=1024)
def _without_signs(formula: Formula) -> Formula:
    def unsigned(part: Formula) -> Formula:
        if part.op is minus:
            return part.operands[0]
        return add(*part.operands) if part.op is subtract else part

    return formula.rewritten(unsigned)


def size_of_terms(step: Step, values: Values) -> Array:
    """What a sum of products would be if none of its terms cancelled."""
    return _without_signs(step.rule)({name: np.abs(values[name]) for name in step.rule.reads})


def settle(step: Step, values: Values, z: Array) -> Array:
    """Put a float z that is 0 on paper at 0, so that the same neurons sleep at any size."""
    return np.where(np.abs(z) < ROUNDING_NOISE * size_of_terms(step, values), 0.0, z)


def run(steps: Iterable[Step], values: Values, settling: bool = True) -> Values:
    """Add each step's quantity to `values`. An overflow stays in the result as inf or NaN."""
    with np.errstate(all="ignore"):
        for step in steps:
            result = step.rule(values)
            if result.dtype.hasobject:
                result = as_pencil(result)
            elif settling and step.settles:
                result = settle(step, values, result)
            values[step.name] = result
    return values


def work_through(spec: Spec, until: Phase = "again") -> Walk:
    """Work every step that the spec allows, up to and including a phase."""
    values = starting_values(spec, is_pencil(spec))
    steps = steps_for(spec, values, until)
    return Walk(spec, steps, run(steps, values))


def at_rest(spec: Spec) -> Spec:
    """With no look-ahead, so that the passes are worked at the parameters themselves."""
    if spec.optimizer.look_ahead is None:
        return spec
    return replace(spec, optimizer=OPTIMIZERS["sgd"], memory={})


def before_and_after(walk: Walk) -> tuple[Any, Any] | None:
    """The output on each side of the update, if it is a number."""
    output, spec = walk.spec.graph.output, walk.spec
    if output.size > 1 or not {output.name, output.new().name} <= walk.values.keys():
        return None
    start = walk if spec.optimizer.look_ahead is None else work_through(at_rest(spec), "forward")
    return start.values[output.name].item(), walk.values[output.new().name].item()


def points_downhill(walk: Walk) -> bool:
    """Whether a short enough step in the update's direction would lower the output."""
    spec, values = walk.spec, walk.values
    start = walk if spec.optimizer.look_ahead is None else work_through(at_rest(spec), "backward")
    moved = (name for name in spec.parameters if {f"d{name}", f"{name}_new"} <= values.keys())
    changes = (start.values[f"d{x}"] * (values[f"{x}_new"] - values[x]) for x in moved)
    return bool(sum(change.sum() for change in changes) < 0)


def advance(walk: Walk) -> Spec:
    """The spec after this walk's update."""
    spec, values = walk.spec, walk.values
    remembered = [memory.name for memory in spec.remembered]
    return replace(
        spec,
        parameters={name: values.get(f"{name}_new", values[name]) for name in spec.parameters},
        memory={name: values[f"{name}_new"] for name in remembered if f"{name}_new" in values},
        given={},
        updates_done=spec.updates_done + 1,
        next_sample=(spec.next_sample + spec.samples_per_update) % spec.sample_count,
    )


def has_overflowed(array: Array) -> bool:
    return not np.isfinite(as_floats(array)).all()
