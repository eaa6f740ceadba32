"""The page for `shapes`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from nnwalk.explain.notation import Notation, shape_text
from nnwalk.render.blocks import Equation, Page, Paragraph, Prose, Table


def shapes_blocks(shapes: Mapping[str, Sequence[int]], depth: int, layout: str) -> Page:
    notation = Notation()
    rows: list[list[Prose]] = []
    counts = []
    for layer in range(1, depth + 1):
        own = [shapes[name] for name in (f"W{layer}", f"b{layer}") if name in shapes]
        sizes = [rows * columns for rows, columns in own]
        counts += sizes
        cells = (shapes.get(f"{stem}{layer}") for stem in "Wbz")
        texts = [shape_text(shape) if shape else "none" for shape in cells]
        rows.append([[text] for text in (str(layer), *texts, " + ".join(map(str, sizes)))])
    here, before = "neuron of the layer", "neuron (or input) before it"
    across, down = (before, here) if layout == "xW" else (here, before)
    total = f"parameters = {' + '.join(map(str, counts))}" + f" = {sum(counts)}" * (len(counts) > 1)
    header: list[Prose] = [
        ["layer"],
        *map(notation.prose, ("$W$", "$b$", "$z$ and $a$")),
        ["numbers"],
    ]
    return [
        Paragraph(
            notation.prose(f"$W$ has a row for each {across}, and a column for each {down}.")
        ),
        Table(header, rows),
        Equation(notation.math(total)),
        Paragraph(["Each gradient has the shape of the thing that it belongs to."]),
    ]
