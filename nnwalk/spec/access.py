"""Getting a spec in Python, and saying what one lacks for a job."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from nnwalk import files
from nnwalk.compute.graph import Phase
from nnwalk.compute.network import Origin, Spec
from nnwalk.compute.ops.arithmetic import divide
from nnwalk.compute.optimizers import TypedOptimizer
from nnwalk.compute.quantities import RATE, entry_name, shape_words
from nnwalk.compute.walk import Walk, work_through
from nnwalk.errors import InputError
from nnwalk.spec import load as loading
from nnwalk.spec import tree
from nnwalk.spec.build import HINTS, KEYS
from nnwalk.spec.wording import UNIT, Wording

SpecLike = Spec | str | os.PathLike[str] | Mapping[str, Any]
_SAVED = b"# Saved by nnwalk. Another --save may replace this file."


def _overrides(keys: Mapping[str, Any]) -> dict[str, tree.TextNode]:
    return tree.from_python(keys, "override", "usage").fields(KEYS, HINTS)


def load(source: SpecLike, **overrides: Any) -> Spec:
    """A spec from a file, a dict or another spec. Keywords replace its keys: `input=[30, 20]`."""
    if isinstance(source, Spec):
        from nnwalk.spec.write import spec_text

        # As if it were saved in this folder and read back, so that a data file is still found.
        text = spec_text(source, "spec")
        changed = loading.from_text(text, Origin("spec"), _overrides(overrides))
        return replace(changed, origin=source.origin)
    if isinstance(source, Mapping):
        return loading.from_dict(source, _overrides(overrides))
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"a spec is a path or a dict, not {type(source).__name__}.")
    if not os.path.isfile(source) and source in loading.bundled_paths():
        problem = f'there is no such file. For the bundled spec, use nnwalk.bundled("{source}").'
        raise InputError(f"{source}: {problem}", "spec")
    return loading.from_path(source, _overrides(overrides))


def bundled(name: str, **overrides: Any) -> Spec:
    """A spec that comes with nnwalk, such as "salary". Keywords replace its keys."""
    return loading.from_bundle(str(name), _overrides(overrides))


def save(spec: SpecLike, path: str | os.PathLike[str]) -> None:
    """Write a spec as YAML, whole or not at all."""
    from nnwalk.spec.write import spec_text

    spec = as_spec(spec)
    text = f"{_SAVED.decode()}\n{spec_text(spec, os.fspath(path))}"
    write_beside(spec, path, text, is_spec=True)


def is_saved(path: str) -> bool:
    """Whether `save` wrote it."""
    with suppress(OSError), open(path, "rb") as stream:
        return stream.read(len(_SAVED)) == _SAVED
    return False


def write_beside(
    spec: Spec | None, path: str | os.PathLike[str], content: str | bytes, is_spec: bool = False
) -> None:
    """Write what was made from a spec, but never over the files that the spec came from."""
    with files.guarding_inputs():
        if spec and spec.origin.path and not spec.origin.bundled:
            files.note_input(spec.origin.path, "spec")
        if spec and spec.data and spec.data.file:
            files.note_input(spec.data.file)
        files.write_output(os.fspath(path), content, is_spec=is_spec)


def as_spec(source: SpecLike, wording: str | None = None) -> Spec:
    spec = source if isinstance(source, Spec) else load(source)
    return spec if wording is None else replace(spec, wording=UNIT.chosen(wording).name)


def lacking(spec: Spec, problem: str) -> InputError:
    return InputError(f"{spec.origin.path or 'spec'}: {Wording.of(spec).text(problem)}", "spec")


def as_asked(source: SpecLike, gates: bool, wording: str | None = None) -> Spec:
    """With `gates`, each typed formula is split into single operations."""
    spec = as_spec(source, wording)
    if not gates:
        return spec
    if not spec.equations:
        raise lacking(spec, "--gates splits typed formulas, so it needs a spec of `equations`.")
    from nnwalk.spec.equations import in_gates

    return in_gates(spec)


def require(spec: Spec, job: str, *needs: str) -> None:
    """Refuse a spec that lacks what a job needs: layers, input, target, learning_rate or whole.

    A whole network is one with no `given` values. Typed equations always have their input, and
    count as having a target if their output is one number.
    """
    if spec.architecture:
        raise lacking(
            spec, f"{job} needs numbers, and an `architecture` has only sizes. Use `shapes`."
        )
    if "layers" in needs and spec.equations:
        raise lacking(spec, f"{job} is about neurons in layers, so it needs a spec of `layers`.")
    if "whole" in needs and spec.given:
        raise lacking(
            spec, f"{job} runs the whole network, so it cannot start from `given` values."
        )
    if "input" in needs and spec.inputs is None and not spec.equations:
        raise lacking(spec, f"{job} needs an input. Add `input: [...]`, or pass --input.")
    if "target" in needs and not spec.graph.goes_back:
        output = spec.graph.output
        raise lacking(
            spec,
            f"{job} needs an output that is one number, but {output.name} is "
            f"{shape_words(output.shape)}. Add a line for the loss, or the gradient that arrives: "
            f"`given: {{d{output.name}: [...]}}`.",
        )
    if "target" in needs and spec.targets is None and not spec.equations:
        raise lacking(spec, f"{job} needs a loss, and so a target. Add `target`, or pass --target.")
    if "learning_rate" in needs and spec.equations and not spec.parameters:
        raise lacking(spec, f"{job} needs something to move. List it under `parameters`.")
    if (
        "learning_rate" in needs
        and "eta" not in spec.settings
        and RATE.name in spec.optimizer.reads
    ):
        raise lacking(spec, f"{job} needs a learning rate. Add `learning_rate: 0.1`, or pass --lr.")
    if "learning_rate" in needs and spec.settings.get("epsilon") == 0:
        check_divisors(work_through(spec, "update"))


def check_divisors(walk: Walk) -> None:
    """Refuse an update that divides by 0, as an optimizer can once its ε is 0."""
    if walk.spec.settings.get("epsilon") != 0:
        return
    for step in (step for step in walk.steps if step.role == "updated"):
        for divisor in (part.operands[1] for part in step.formula.parts() if part.op is divide):
            theta = step.quantity.of[0]
            with np.errstate(all="ignore"):
                zeros = np.argwhere(theta.outside(divisor(walk.values)) == 0)
            if len(zeros):
                number = walk.spec.updates_done + max(step.quantity.update, 1)
                raise lacking(
                    walk.spec,
                    f"update {number} divides by 0 for {entry_name(theta.name, tuple(zeros[0]))}, "
                    "because its gradient is 0 and so is `epsilon`. Remove `epsilon: 0`. "
                    "The default is tiny, and serves only to prevent this.",
                )


def walked(spec: Spec, until: Phase, job: str) -> Walk:
    """A walk that has something to show in its last phase, or the reason why not."""
    if spec.equations or not spec.given:
        require(spec, job, "input")
        if until != "forward":
            require(spec, job, "target")
    if until == "again":
        require(spec, job, "learning_rate")
    walk = work_through(spec, until)
    if (spec.equations and until != "forward") or isinstance(spec.optimizer, TypedOptimizer):
        from nnwalk.spec.undefined import check_defined

        check_defined(walk, f"after update {spec.updates_done}, " if spec.updates_done else "")
    phase = "update" if until == "again" else until
    if not any(step.phase == phase and step.role != "local" for step in walk.steps):
        raise lacking(
            spec,
            f"{job} cannot start from what is `given`. "
            "Add what its next step reads: an input, a layer's W or z, or a target.",
        )
    return walk
