"""A tree of text → a checked Spec."""

from __future__ import annotations

from dataclasses import replace

from nnwalk.compute.network import Origin, Rubric, Spec, Words
from nnwalk.compute.ops.penalties import PENALTIES
from nnwalk.compute.quantities import Quantity
from nnwalk.compute.walk import work_through
from nnwalk.errors import InputError
from nnwalk.spec import settings
from nnwalk.spec.dense import read_dense
from nnwalk.spec.rubric import read_rubric
from nnwalk.spec.samples import INPUT_KEYS, TARGET_KEYS, given_nodes, one_of
from nnwalk.spec.tree import TextNode
from nnwalk.spec.wording import WORDINGS

LAYERS_KEYS = (
    *("features", "layout", "layers", "init"),
    *INPUT_KEYS,
    *TARGET_KEYS,
    *("data", "loss", "reduction", "batch_size"),
    *PENALTIES,
)
LONGEST_TEXT = 20_000
EQUATIONS_KEYS = ("parameters", "equations", "output", "fixed", "varied")
ARCHITECTURE_KEYS = ("architecture", "input_shape", "channels")
_ANY_SPEC_KEYS = ("title", "wording", *Words._fields, *Rubric._fields)
_KEYS_WITH_REPEATS = (
    # An error lists only the first few keys, so those that most specs need come first.
    *("layers", "input", "target", "loss", "equations", "parameters", "values"),
    *("learning_rate", "optimizer", "architecture", "input_shape"),
    *_ANY_SPEC_KEYS,
    *ARCHITECTURE_KEYS,
    *LAYERS_KEYS,
    *EQUATIONS_KEYS,
    *("values", "given", "optimizer", "update", "gradient_at", "frozen", "state"),
    *(key for key in settings.NUMBER_KEYS if key not in PENALTIES),
    *settings.MARKING_KEYS,
)
KEYS = tuple(dict.fromkeys(_KEYS_WITH_REPEATS))
HINTS = {
    **dict.fromkeys(("lr", "eta", "η", "α", "rate"), "Did you mean 'learning_rate'?"),
    **dict.fromkeys(("dataset", "csv"), "Did you mean 'data'?"),
    **dict.fromkeys(
        ("set", "file", "size", "noise", "heldout"), "It belongs to `data`, so indent it there."
    ),
    **dict.fromkeys(("seed", "scale"), "It belongs to `init` or to `data`, so indent it there."),
    **dict.fromkeys(("equation", "formula", "formulas"), "Did you mean 'equations'?"),
    **dict.fromkeys(("params", "weights"), "Did you mean 'parameters'?"),
    **dict.fromkeys(("constants", "variables"), "Did you mean 'values'?"),
    "atzero": "It belongs to a layer, so indent it under `layers`.",
    "x": "Did you mean 'input'?",
    **dict.fromkeys(
        ("z1", "a1", "yhat", "l", "dz1", "dw1"),
        "If this is a sheet of answers, name the spec before it. "
        "A value to start from belongs under `given`.",
    ),
    **dict.fromkeys(("y", "t", "label"), "Did you mean 'target'?"),
    **dict.fromkeys(
        ("w", "b", "activation"), "It belongs to a layer, so indent it under `layers`."
    ),
}


def build(root: TextNode, fields: dict[str, TextNode], origin: Origin) -> Spec:
    if fields.keys() & set(ARCHITECTURE_KEYS):
        spec = _from_architecture(fields, origin)
    elif "equations" in fields:
        _check_keys_of_equations(fields)
        spec = _from_equations(fields, origin)
    elif "layers" in fields:
        _check_keys_of_layers(fields)
        spec = _from_layers(root, fields, origin)
    else:
        raise root.fault(
            "there are no `layers`, `equations` or `architecture`. "
            "`nnwalk specs` lists specs to start from."
        )
    if "title" in fields:
        spec = replace(spec, title=" ".join(fields["title"].text().split()))
    if "wording" in fields:
        spec = replace(spec, wording=fields["wording"].choice(WORDINGS))
    if any(words := read_words(fields)):
        spec = replace(spec, words=words)
    if any(rubric := read_rubric(fields)):
        spec = replace(spec, rubric=rubric)
    return settings.with_marking(spec, fields)


def read_words(fields: dict[str, TextNode]) -> Words:
    texts = {key: fields[key].text().strip() for key in Words._fields if key in fields}
    for key, text in texts.items():
        if len(text) > LONGEST_TEXT:
            raise fields[key].fault(f"it is over the limit of {LONGEST_TEXT:,} characters.")
    return Words(**texts)


def _check_keys_of_equations(fields: dict[str, TextNode]) -> None:
    if "layers" in fields:
        raise fields["layers"].fault("the spec also has `equations`. Keep one.")
    if key := next((key for key in LAYERS_KEYS if key in fields), None):
        mend = "Give the numbers under `values`, and write the loss as the last line."
        if key == "layout":
            mend = "Remove it, and write each product as your course does, such as `x @ W`."
        if fields[key].source == "usage":
            mend = "Change a value with --set, as in --set 'x=[1, 2]'."
        raise fields[key].fault(
            f"it is for a spec of `layers`, and this one has `equations`. {mend}"
        )


def _check_keys_of_layers(fields: dict[str, TextNode]) -> None:
    if key := next((key for key in EQUATIONS_KEYS if key in fields), None):
        mend = "Did you mean 'target'?" if key == "output" else "Give each layer its `W` and `b`."
        if key in ("fixed", "varied"):
            mend = "To keep a parameter out of the update, list it under `frozen`."
        raise fields[key].fault(f"it is for a spec of `equations`. {mend}")
    if "values" in fields and not fields.keys() & {"update", "gradient_at"}:
        raise fields["values"].fault("with `layers`, it only holds the constants of an `update`.")


def check_names_differ(spec: Spec, node: TextNode) -> None:
    """A user's name must not be one that the passes make, such as dx beside x."""
    seen: dict[str, Quantity] = {}
    for quantity in spec.passes.declared:
        if (first := seen.setdefault(quantity.name, quantity)) is not quantity:
            made = quantity if quantity.of or quantity.old_name else first
            about = made.old_name or made.of[0].name
            what = {"gradient": "gradient", "memory": "optimizer's memory"}.get(
                made.role, "new value"
            )
            problem = f"{quantity.name} is also the name for the {what} of {about}."
            raise _name_fault(spec, node, (first, quantity), f"{problem} Rename one of them.")


def _name_fault(
    spec: Spec, node: TextNode, namesakes: tuple[Quantity, Quantity], problem: str
) -> InputError:
    """The error, at the line where the user chose the name, or else at `node`."""
    from nnwalk.spec.lines import TypedLine

    name, places = namesakes[0].name, spec.equations.places if spec.equations else {}
    lines = [(each.line, places.get(name)) for each in spec.graph.nodes if each.output.name == name]
    letters = [each.word for each in namesakes if each.role == "memory"]
    lines += [(each.line, each.place) for each in spec.optimizer.stages if each.shown in letters]
    for line, place in lines:
        if line and place:
            return TypedLine(line.text, place).fault(problem, (0, len(line.word)))
    return node.fault(problem)


def _from_architecture(fields: dict[str, TextNode], origin: Origin) -> Spec:
    from nnwalk.spec.architecture import read_architecture

    if "architecture" not in fields:
        key = next(key for key in ARCHITECTURE_KEYS if key in fields)
        raise fields[key].fault("it goes with an `architecture`, a list such as `- {dense: 10}`.")
    for key, node in fields.items():
        if key not in (*_ANY_SPEC_KEYS, *ARCHITECTURE_KEYS, *settings.MARKING_KEYS):
            is_the_shape = key in INPUT_KEYS and "input_shape" not in fields
            mend = "Did you mean 'input_shape'?" if is_the_shape else "Remove it."
            raise node.fault(f"an `architecture` has sizes only, so this has no use. {mend}")
    return read_architecture(fields, origin)


def _from_equations(fields: dict[str, TextNode], origin: Origin) -> Spec:
    from nnwalk.spec.equations import read_equations
    from nnwalk.spec.undefined import check_defined

    spec = settings.with_update(read_equations(fields, origin), fields)
    check_names_differ(spec, fields["equations"])
    check_defined(work_through(spec, "forward"))
    return spec


def _from_layers(root: TextNode, fields: dict[str, TextNode], origin: Origin) -> Spec:
    spec = settings.with_update(read_dense(root, fields, origin), fields)
    if spec.targets is not None and spec.samples_per_update > 1 and not spec.reduction:
        raise fields[one_of(fields, TARGET_KEYS) or "data"].fault(
            f"the loss covers {spec.samples_per_update} samples, and courses differ on how to "
            "combine them. Add `reduction: sum` or `reduction: mean`. "
            "To update after each sample, add `batch_size: 1`."
        )
    if "update" in fields:
        check_names_differ(spec, fields["update"])
    if "given" in fields:
        _check_given_is_used(spec, fields["given"])
    return spec


def _check_given_is_used(spec: Spec, node: TextNode) -> None:
    """A loss that is crossed together with its activation has no dy_hat, for example."""
    for name, given in given_nodes(node, spec.depth).items():
        if name not in spec.quantities:
            raise given.fault(
                f"with these activations and the {spec.loss.name} loss, no step reads {name}. "
                "Remove it, or give the layer's dz in its place."
            )
