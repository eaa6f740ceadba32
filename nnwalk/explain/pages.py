"""Whole pages for `forward`, `backward` and `step`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from nnwalk.compute.network import Spec
from nnwalk.compute.primitives import Array, is_exact
from nnwalk.explain import backward, figures, forward, update
from nnwalk.explain.board import MOST_TERMS, TONES, Board, Index, Section
from nnwalk.explain.figures import Style, cells
from nnwalk.explain.notation import numbered
from nnwalk.render.blocks import (
    Block,
    Code,
    Equation,
    Heading,
    Page,
    Paragraph,
    Prose,
    Table,
    Title,
    Word,
)
from nnwalk.spec.widths import counted

MOST_LOSS_ROWS = 12


def title(spec: Spec, job: str) -> Title:
    facts = [" → ".join(map(str, spec.widths))] if all(spec.widths) else []
    if spec.parameters and not spec.given:
        facts.append(counted(spec.parameter_count, "parameter"))
    if spec.is_batch:
        facts.append(counted(spec.sample_count, "sample"))
    return Title(
        f"{spec.title}: {job}" if spec.title else job[:1].upper() + job[1:], " · ".join(facts)
    )


def flattened(sections: list[Section]) -> Page:
    return [block for section in sections for block in section.page]


def starting_numbers(board: Board) -> Iterator[Block]:
    """The parameters, the samples and whatever is given: all that a question states."""
    spec = board.spec
    for number, layer in enumerate(spec.layers, 1):
        names = [name for name in (f"W{number}", f"b{number}") if name in spec.parameters]
        stated = [board.symbol(name) + board.listed(name).stated for name in names]
        bend = (
            layer.activation.name.replace("_", " ")
            .replace("relu", "ReLU")
            .replace("none", "no bend")
        )
        if stated:
            yield Equation([node for math in stated for node in (Word("and"), *math)][1:], bend)
        elif layer.activation.name != "none":
            yield Paragraph([f"Layer {number} uses {bend}."])
    per_sample = [name for name in ("a0", "y", *spec.given) if name in board.values]
    whole = [name for name in per_sample if name[:2] in ("dW", "db")]
    per_sample = [name for name in per_sample if name not in whole]
    features = f" ({', '.join(spec.features)})" if spec.features else ""
    if spec.is_batch:
        header: list[Prose] = [
            [board.symbol(name), features * (name == "a0")] for name in per_sample
        ]
        rows: list[list[Prose]] = [
            [
                [str(board.sample_number(sample))],
                *cells(board.listed(name, sample) for name in per_sample),
            ]
            for sample in board.samples
        ]
        yield Table([["sample"], *header], rows)
    for name in whole + per_sample * (not spec.is_batch):
        role = {"a0": f"Input{features}: ", "y": "Target: "}.get(name, "Given: ")
        yield Paragraph([role, board.symbol(name) + board.listed(name).stated])
    strengths = [key for key in ("l2", "l1") if spec.settings.get(key)]
    for key in strengths:
        stated_strength = figures.number(spec.settings[key], board.style).stated
        yield Paragraph([f"{key.upper()} penalty: ", board.math(f"λ_{key[1]}") + stated_strength])


def _coverage(board: Board) -> Page:
    spec = board.spec
    if spec.samples_per_update == spec.sample_count:
        return []
    samples = numbered("sample", board.walk.samples)
    return [Paragraph([f"This mini-batch is {samples} of the {spec.sample_count:,}."])]


def _footnotes(board: Board) -> Page:
    if all(map(is_exact, board.values.values())):
        return _abridged(board)
    rounding = "Figures are rounded only for printing, so a last digit may differ from yours."
    return [Paragraph([rounding], "quiet"), *_abridged(board)]


def _abridged(board: Board) -> Page:
    if not board.is_abridged:
        return []
    entry = f"z1[{board.spec.samples_per_update},1]" if board.spec.is_batch else "z1[1]"
    return [
        Heading(["To see more"]),
        Paragraph(
            [
                "This is too much to write out, so only the first entries and samples are shown. "
                "Add one of:"
            ]
        ),
        Code(f"--get z1  # all its numbers\n--show '{entry}'  # its working"),
    ]


def forward_page(board: Board) -> Page:
    return [
        title(board.spec, "the forward pass"),
        *starting_numbers(board),
        *_coverage(board),
        *flattened(forward.sections(board)),
        *forward.cache(board),
        *_footnotes(board),
    ]


def backward_page(board: Board, full: bool = False) -> Page:
    return [
        title(board.spec, "the backward pass"),
        *_both_passes(board, full),
        *backward.gradients(board),
        *_footnotes(board),
    ]


def _both_passes(board: Board, with_forward: bool) -> Iterator[Block]:
    if with_forward or board.spec.given:
        yield from starting_numbers(board)
    yield from _coverage(board)
    if with_forward:
        yield from flattened(forward.sections(board))
    if any(step.phase == "forward" for step in board.walk.steps):
        yield from forward.cache(board)
    yield from flattened(backward.sections(board))


def one_update(board: Board, full: bool) -> Iterator[Block]:
    yield from _both_passes(board, True) if full else _coverage(board)
    yield from backward.gradients(board)
    yield from update.introduction(board)
    yield from flattened(update.sections(board))
    if again := forward.sections(board, "again"):
        yield Heading(["The forward pass again, with the new numbers"], tone="forward")
        yield from flattened(again)
    yield from update.outcome(board)


def step_page(boards: Sequence[Board], losses: Sequence[tuple[Any, Any]], full: bool) -> Page:
    """`boards` are the last updates, worked in full; `losses` are before and after each update."""
    first, count = boards[0], len(losses)
    page: Page = [title(first.spec, "one update" if count <= 1 else f"{count:,} updates")]
    for number, board in enumerate(boards, count - len(boards) + 1):
        if count > 1:
            page.append(Title(f"Update {number:,} of {count:,}"))
        page += one_update(board, full)
    if count > 1:
        page += [Heading(["The loss, update by update"]), _loss_table(losses, first.style)]
    return page + _footnotes(first)


def _loss_table(losses: Sequence[tuple[Any, Any]], style: Style) -> Table:
    count = len(losses)
    shown = (
        range(count)
        if count <= MOST_LOSS_ROWS
        else [0, 1, 2, *range(count // 8, count - 1, count // 8), count - 1]
    )
    rows: list[list[Prose]] = [
        [[str(place + 1)], *cells(figures.number(loss, style) for loss in losses[place])]
        for place in sorted(set(shown))
    ]
    return Table([["update"], ["before"], ["after"]], rows, "rrr")


def entry_page(board: Board, name: str, places: Array) -> Page:
    """The working of chosen entries, however large the network."""
    step = board.walk.step(name)
    indices: list[Index] = [board.inside_index(name, tuple(at)) for at in places]
    if step is None:
        value = board.values[name]
        return [
            Equation(board.symbol(name, i) + figures.number(value[i], board.style).stated)
            for i in indices
        ]
    return [
        Equation(board.chain(step, index, MOST_TERMS), tone=TONES[step.phase]) for index in indices
    ]
