"""A spec's settings: the loss, the update, the optimizer's saved state, and marking."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

from nnwalk.compute.losses import LOSSES, Loss
from nnwalk.compute.names import inside, outside, split
from nnwalk.compute.network import Marking, Spec
from nnwalk.compute.optimizers import OPTIMIZERS
from nnwalk.compute.walk import walk
from nnwalk.spec.entries import Names
from nnwalk.spec.numbers import as_shape
from nnwalk.spec.tree import Node

_Rule = tuple[Callable[[Fraction], bool], str]
_SHARE: _Rule = (lambda x: 0 <= x < 1, "at least 0 and less than 1")
_POSITIVE: _Rule = (lambda x: x > 0, "more than 0")
_NOT_NEGATIVE: _Rule = (lambda x: x >= 0, "0 or more")
NUMBER_KEYS: dict[str, _Rule] = {
    "learning_rate": _POSITIVE,
    "l2": _NOT_NEGATIVE,
    "l1": _NOT_NEGATIVE,
    "momentum": _SHARE,
    "beta1": _SHARE,
    "beta2": _SHARE,
    "epsilon": _POSITIVE,
}
MARKING_KEYS = ("ask", "min_decimals", "follow_through", "feedback")
FEEDBACK = ("full", "hints", "score")


def read_loss(node: Node | None, last_activation: str) -> Loss:
    if node is None:
        return LOSSES["cross_entropy" if last_activation == "softmax" else "half_squared"]
    loss = LOSSES[node.choice(LOSSES)]
    if loss.head not in (None, last_activation):
        others = [other.name for other in LOSSES.values() if other.head in (None, last_activation)]
        raise node.fault(
            f"{loss.name} needs `activation: {loss.head}` on the last layer. "
            f"Change that, or choose from: {', '.join(others)}."
        )
    return loss


def with_update(spec: Spec, fields: dict[str, Node]) -> Spec:
    optimizer = OPTIMIZERS[
        fields["optimizer"].choice(OPTIMIZERS) if "optimizer" in fields else "sgd"
    ]
    for other in OPTIMIZERS.values():
        for key in dict(other.settings).keys() - dict(optimizer.settings).keys():
            if key in fields:
                raise fields[key].fault(
                    f"it has no effect without `optimizer: {other.name}`. Add that."
                )
    settings = {**spec.settings, **dict(optimizer.settings)}
    for key, rule in NUMBER_KEYS.items():
        if key in fields:
            settings["eta" if key == "learning_rate" else key] = fields[key].number(*rule)

    frozen = []
    if node := fields.get("frozen"):
        names = Names(spec.parameters)
        frozen = [node._replace(value=word).read(names.name) for word in node.words()]
    batch_size = None
    if node := fields.get("batch_size"):
        batch_size = node.whole(1, spec.sample_count)
        if spec.given and batch_size < spec.sample_count:
            raise node.fault("values that are `given` cover every sample. Remove one of the two.")
    spec = replace(
        spec,
        optimizer=optimizer,
        settings=settings,
        frozen=frozenset(frozen),
        batch_size=batch_size,
    )
    return _with_state(spec, fields["state"]) if "state" in fields else spec


def _with_state(spec: Spec, node: Node) -> Spec:
    remembered = {
        letter + name: outside(name, array, spec).shape
        for letter in spec.optimizer.memory
        for name, array in spec.parameters.items()
    }
    fields = node.fields(["updates", "next_sample", *remembered])
    memory = {}
    for name in remembered.keys() & fields.keys():
        memory[name] = inside(name, fields[name].array(as_shape(remembered[name])), spec)
        if spec.optimizer.name == "adam" and name[0] == "v" and (memory[name] < 0).any():
            raise fields[name].fault("Adam's v is a mean of squares, so it cannot be negative.")
    first = fields["next_sample"].whole(1, spec.sample_count) if "next_sample" in fields else 1
    return replace(
        spec,
        memory=memory,
        updates_done=fields["updates"].whole(0, 10**9) if "updates" in fields else 0,
        next_sample=first - 1 if spec.batch_size else 0,
    )


def with_marking(spec: Spec, fields: dict[str, Node]) -> Spec:
    marking = spec.marking
    if node := fields.get("ask"):
        marking = marking._replace(ask=_asked(node, spec))
    if node := fields.get("min_decimals"):
        marking = marking._replace(min_decimals=node.whole(0, 10))
    if node := fields.get("follow_through"):
        marking = marking._replace(follow_through=node.number(lambda x: 0 <= x <= 1, "from 0 to 1"))
    if node := fields.get("feedback"):
        marking = marking._replace(feedback=node.choice(FEEDBACK))
    return spec if marking == Marking() else replace(spec, marking=marking)


def _asked(node: Node, spec: Spec) -> dict[str, Fraction]:
    done = walk(spec)
    shapes = {
        step.name: outside(step.name, done.values[step.name], spec).shape
        for step in done.steps
        if split(step.name)
    }
    names = Names(shapes, spec.depth)
    if node.is_mapping:
        wanted = [
            (item._replace(value=typed), item.number(*_POSITIVE)) for typed, item in node.pairs()
        ]
    else:
        words = (word.partition("=") for word in node.words())
        wanted = [
            (node._replace(value=typed), node._replace(value=points or "1").number(*_POSITIVE))
            for typed, _, points in words
        ]
    asked: dict[str, Fraction] = {}
    for item, points in wanted:
        entry = item.read(lambda typed: names.entry(typed, shapes))
        if str(entry) in asked:
            raise item.fault(f"{entry} is asked twice. Keep one.")
        asked[str(entry)] = points
    if not asked:
        raise node.fault("it is empty. List some names, or remove it to ask the whole walk.")
    return asked
