"""Where specs come from: files, standard input, dicts and the bundle, each with overrides."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from nnwalk import files
from nnwalk.compute.network import Origin, Spec
from nnwalk.compute.optimizers import OPTIMIZERS
from nnwalk.errors import InputError, clipped, suggestion
from nnwalk.spec import tree
from nnwalk.spec.build import HINTS, KEYS, build
from nnwalk.spec.entries import Names, split_assignment
from nnwalk.spec.numbers import as_shape
from nnwalk.spec.samples import BATCH_KEYS, INPUT_KEYS, TARGET_KEYS
from nnwalk.spec.settings import KEY_READERS
from nnwalk.spec.tree import TextNode

LARGEST_SPEC = 32 * files.MEGABYTE


def bundled_paths() -> dict[str, Path]:
    from importlib.resources import files as resources

    # On PrairieLearn the package is a zip, whose paths can be listed and read like any other.
    package = cast(Path, resources("nnwalk"))
    # A wheel carries the specs inside the package; a checkout has them beside it.
    folder = package / "specs" if (package / "specs").is_dir() else package.parent / "specs"
    paths = sorted((path for path in folder.iterdir() if path.name.endswith(".yaml")), key=str)
    return {path.name.removesuffix(".yaml"): path for path in paths}


def bundled_path(name: str) -> Path:
    paths = bundled_paths()
    stem = name.lower().removesuffix(".yaml").removesuffix(".yml")
    if stem not in paths:
        raise InputError(
            f"there is no bundled spec '{clipped(name)}'. {suggestion(stem, paths)}", "spec"
        )
    return paths[stem]


def from_bundle(name: str, overrides: Mapping[str, TextNode] = {}) -> Spec:
    files.note_input(str(path := bundled_path(name)), "spec")
    return from_text(path.read_text("utf-8"), Origin(path.name, bundled=True), overrides)


def from_path(path: str | os.PathLike[str], overrides: Mapping[str, TextNode] = {}) -> Spec:
    name = os.fspath(path)
    text = files.decode(files.read_bytes(name, LARGEST_SPEC, "spec"), name, "spec")
    return from_text(text, Origin(name), overrides)


def from_argument(argument: str, overrides: Mapping[str, TextNode] = {}) -> Spec:
    """A command's SPEC: a path, `-`, or a bare name, which is a file here before a bundled spec."""
    if argument == "-":
        data = files.read_stream(sys.stdin.buffer, "standard input", LARGEST_SPEC, "spec")
        return from_text(files.decode(data, "standard input", "spec"), Origin("-"), overrides)
    is_file = os.path.lexists(argument) and not os.path.isdir(argument)
    if is_file or os.path.basename(argument) != argument:
        return from_path(argument, overrides)
    if os.path.isfile(own := f"{argument}.yaml"):
        return from_path(own, overrides)
    try:
        bundled_path(argument)
    except InputError as error:
        # Notepad adds a .txt, which Windows then hides.
        stem = argument.removesuffix(".yaml").removesuffix(".yml")
        near = (stem + ending for ending in (".yaml", ".yml", ".yaml.txt", ".yml.txt", ".txt"))
        if meant := next(filter(os.path.isfile, near), None):
            raise InputError(f"{argument}: no such file. Did you mean '{meant}'?", "spec") from None
        raise InputError(f"{argument}: no such file here, and {error}", "spec") from None
    return from_bundle(argument, overrides)


def from_text(text: str, origin: Origin, overrides: Mapping[str, TextNode] = {}) -> Spec:
    name = "standard input" if origin.path == "-" else str(origin.path)
    return from_node(tree.parse(text, name, "spec"), origin, overrides)


def from_dict(keys: Mapping[str, Any], overrides: Mapping[str, TextNode] = {}) -> Spec:
    return from_node(tree.from_python(keys, "spec", "spec"), Origin(), overrides)


class HomeworkFound(InputError):
    """A homework was given in place of a spec. A caller that takes both reads it from `root`."""

    root: TextNode
    origin: Origin


def is_homework(root: TextNode) -> bool:
    return any(tree.squeezed(key) == "questions" for key, _ in root.pairs())


def from_node(root: TextNode, origin: Origin, overrides: Mapping[str, TextNode] = {}) -> Spec:
    if is_homework(root):
        problem = "it is a homework of several questions. Give one question's spec in its place."
        found = HomeworkFound(str(root.fault(problem)), "spec")
        found.root, found.origin = root, origin
        raise found
    return build(root._replace(line=0), _overridden(root.fields(KEYS, HINTS), overrides), origin)


def _overridden(
    fields: dict[str, TextNode], overrides: Mapping[str, TextNode]
) -> dict[str, TextNode]:
    def without(*keys: str) -> dict[str, TextNode]:
        return {key: node for key, node in fields.items() if key not in keys}

    overrides = dict(overrides)
    if "data" in overrides:
        fields = without(*INPUT_KEYS, *TARGET_KEYS, "features", "given")
    if "optimizer" in overrides:
        chosen = OPTIMIZERS[overrides["optimizer"].choice(OPTIMIZERS)]
        fields = without(*KEY_READERS.keys() - chosen.defaults.keys())
    on_data = "data" in fields | overrides and "input" not in fields
    was_batch = on_data or any(key in fields for key in BATCH_KEYS)
    if "input" in overrides and was_batch:
        # The batch's targets and place say nothing of the new sample.
        fields = without(*TARGET_KEYS, "batch_size", "given")
    elif was_batch:
        plural = {"target": "targets", "class": "classes"}
        overrides = {plural.get(key, key): node for key, node in overrides.items()}
    for group in (INPUT_KEYS, TARGET_KEYS):
        if any(key in overrides for key in group):
            fields = without(*group)
    if "given" in overrides and "given" in fields:
        pairs = fields["given"].pairs() + overrides["given"].pairs()
        overrides["given"] = overrides["given"]._replace(value=pairs)
    return fields | overrides


def assignments(option: str, texts: Sequence[str]) -> TextNode:
    """`--given 'z1=[7, 4]'` as the mapping that a spec would hold."""
    pairs = [tree.option(option, text).read(split_assignment) for text in texts]
    nodes = tuple(
        (name, TextNode(value, option, key=name, source="usage")) for name, value in pairs
    )
    return TextNode(nodes, option, source="usage")


def with_parameters(spec: Spec, changes: TextNode) -> Spec:
    """Set whole parameters or values, or single entries such as `W1[1,1]`."""
    parameters = {name: array.copy() for name, array in spec.parameters.items()}
    values = {name: array.copy() for name, array in spec.values.items()}
    views = {name: spec.outside(name, array) for name, array in parameters.items()}
    views |= {
        name: spec.outside(name, x) if name in spec.quantities and spec.equations else x
        for name, x in values.items()
        if name not in views
    }
    shapes = {name: view.shape for name, view in views.items()}
    for typed, node in changes.pairs():
        name, at = node._replace(value=typed).read(lambda text: Names(shapes).entry(text, shapes))
        views[name][(*at, ...)] = node.array(as_shape(shapes[name][len(at) :]))
    changed = replace(spec, parameters=parameters, values=values)
    if not spec.equations:
        return changed
    from nnwalk.spec.write import spec_text

    # A value may be an index, or leave a formula undefined, so the equations are read again.
    return replace(from_text(spec_text(changed), Origin("--set")), origin=spec.origin)
