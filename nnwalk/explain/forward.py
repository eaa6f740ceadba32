"""The forward pass, F1 to Fn, and the cache."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby

from nnwalk.compute.names import output_of
from nnwalk.compute.steps import Phase, Step
from nnwalk.explain import figures
from nnwalk.explain.arithmetic import line, worked
from nnwalk.explain.board import Board, Section, entry_terms
from nnwalk.explain.figures import MOST_ENTRIES
from nnwalk.explain.notation import bare, numbered
from nnwalk.render.blocks import (
    Block,
    Equation,
    Group,
    Heading,
    Math,
    Page,
    Paragraph,
    Prose,
    Table,
    Working,
)

_PARTS = {"mix": "mix", "copy": "mix", "bend": "bend"}


def sections(board: Board, phase: Phase = "forward", only: str | None = None) -> list[Section]:
    """With `only`, just the heading of the section that produces that quantity."""
    steps = [step for step in board.walk.steps if step.phase == phase]
    grouped = groupby(steps, lambda step: (step.layer, _PARTS.get(step.kind, "score")))
    found = []
    for count, ((_, part), group) in enumerate(grouped, 1):
        own = list(group)
        names = [step.name for step in own]
        if only not in (None, *names):
            continue
        title, formula, blocks = {"mix": _mix, "bend": _bend, "score": _score}[part](board, own)
        label = f"F{count}" + "′" * (phase == "again")
        heading = Heading([title], label, board.math(formula), "forward")
        found.append(Section(heading, names, [] if only else list(blocks)))
    return found


def _mix(board: Board, steps: list[Step]) -> tuple[str, str, Iterator[Block]]:
    layer = steps[0].layer
    title = "into the output" if layer == board.spec.depth else f"into hidden layer {layer}"
    formula = f"z{layer} = {board.notation.product(f'W{layer}', f'a{layer - 1}')}"
    formula += f" + b{layer}" * board.spec.layer(layer).has_bias

    def for_sample(sample: int) -> Page:
        first = steps[0]
        if first.kind == "copy":
            return [board.result(first, sample)]
        if len(board.values[first.name]) == 1:
            return board.solved(first, sample)
        return [*board.by_rows(first, sample), board.result(first, sample)]

    def blocks() -> Iterator[Block]:
        yield from board.each_sample(for_sample)
        if steps[-1].kind == "copy":
            output = output_of(layer, board.spec.depth)
            yield board.say(f"This layer has no bend, so ${output} = z{layer}$.")

    return title, formula, blocks()


def _bend(board: Board, steps: list[Step]) -> tuple[str, str, Iterator[Block]]:
    (step,) = steps
    activation = board.spec.layer(step.layer).activation
    is_last = step.layer == board.spec.depth
    formula = f"{output_of(step.layer, board.spec.depth)} = {activation.symbol} ( z{step.layer} )"

    def blocks() -> Iterator[Block]:
        if board.style.brief:
            pass
        elif activation.value_text:
            yield board.say(
                f"For each neuron, ${activation.symbol} ( z ) = {activation.value_text}$."
            )
        elif activation.name == "softmax":
            yield board.say("Raise $e$ to each score, add them up, and divide each by the sum.")
        elif activation.name == "leaky_relu":
            leak = figures.number(board.values[step.scope["leak"]].item(), board.style).math
            yield Paragraph(["A positive number passes; any other is multiplied by ", leak, "."])
        special = {"relu": _relu, "softmax": _softmax}.get(activation.name, Board.solved)
        yield from board.each_sample(lambda sample: special(board, step, sample))

    title = "the last bend" if is_last and board.spec.depth > 1 else "the bend"
    return "scores into probabilities" if activation.name == "softmax" else title, formula, blocks()


def _relu(board: Board, step: Step, sample: int) -> Page:
    z, a = board.listed(step.scope["z"], sample), board.listed(step.name, sample)
    math: Math = [
        *board.symbol(step.name),
        figures.relation(z.exact),
        *board.notation.bend(step.layer),
    ]
    math += [Group(bare(z.math)), figures.relation(z.exact and a.exact), *a.math]
    page: Page = [Equation(math, board.shape(step.name, sample), "forward")]
    if asleep := board.asleep(step.layer, sample, "_new" * (step.phase == "again")):
        at_kink = [n for n in asleep if board.values[step.scope["z"]][n, sample] == 0]
        verb = "is" if len(asleep) == 1 else "are"
        reason = "ReLU turns a negative $z$ into 0"
        if at_kink:
            who = numbered("neuron", at_kink)
            reason = f"ReLU passes only a positive $z$, and $z$ is exactly 0 for {who}"
        text = f"{numbered('neuron', asleep).capitalize()} {verb} asleep: {reason}."
        page.append(board.say(text, tone="quiet"))
    return page


def _softmax(board: Board, step: Step, sample: int) -> Page:
    count = len(board.values[step.name])
    if board.style.brief or count > MOST_ENTRIES:
        return [board.result(step, sample)]
    shares = [next(entry_terms(step, board.values, (row, sample))) for row in range(count)]
    total = shares[0].args[1]
    lines = [
        line([board.math(f"e ^ z[{row + 1}]")], worked([power], power.value, board.style))
        for row, power in enumerate(total.args)
    ]
    lines.append(line(["sum"], worked([total.flattened()], total.value, board.style)))
    for row, share in enumerate(shares):
        result = board.values[step.name][row, sample]
        stages = worked([share.flattened()], result, board.style)
        lines.append(line([board.symbol(step.name, (row, sample))], stages))
    return [Working(lines), board.result(step, sample)]


def loss_formula(board: Board, text: str) -> str:
    outputs = board.spec.widths[-1]
    if outputs == 1:
        text = text.replace("Σ ", "").replace(" / k", "")
    return text.replace(" k", f" {outputs}")


def penalty_formula(board: Board) -> str:
    texts = {"l2": " + ½ λ_2 Σ W ^ 2", "l1": " + λ_1 Σ | W |"}
    return "".join(text for key, text in texts.items() if board.spec.settings.get(key))


def _score(board: Board, steps: list[Step]) -> tuple[str, str, Iterator[Block]]:
    spec = board.spec
    formula = loss_formula(board, spec.loss.value_text)
    formula = f"L_each = {formula}" if spec.is_batch else f"L = {formula}{penalty_formula(board)}"
    per_sample = [s for s in steps if s.kind == "likelihood" or s.name.startswith("L_each")]

    def blocks() -> Iterator[Block]:
        if spec.loss.likelihood and not board.style.brief:
            yield board.say(
                "$p = σ ( y z )$ is the probability given to the true label. "
                "It is $y_hat$ when $y = 1$, and $1 − y_hat$ when $y = -1$."
            )
        if spec.loss.name == "hinge" and not board.style.brief:
            yield board.say(
                "Each wrong class $j$ should score at least 1 below the true class $c$."
            )
        if per_sample:
            yield from board.each_sample(
                lambda sample: [block for s in per_sample for block in board.solved(s, sample)]
            )
        for step in steps:
            if step.kind == "total":
                how = "Average" if spec.reduction == "mean" else "Add up"
                then = ", then add the penalty" * ("penalty" in board.values)
                yield board.say(f"{how} the samples' losses{then}:")
            if step not in per_sample:
                yield from board.solved(step)

    return "the score", formula, blocks()


def cache(board: Board) -> Page:
    """Every value that the backward pass will read."""
    spec = board.spec
    names = ["a0"]
    for layer in range(1, spec.depth + 1):
        names += [f"z{layer}", output_of(layer, spec.depth)]
    names += ["p", "L_each" if spec.is_batch else "L"]
    if not (names := [name for name in names if name in board.values]):
        return []
    header: list[Prose] = [[board.symbol(name)] for name in names]
    rows: list[list[Prose]] = [
        [[board.listed(name, sample).cell] for name in names] for sample in board.samples
    ]
    page: Page = [Heading(["The cache"], tone="forward")]
    if not spec.is_batch:
        return [*page, Table(header, rows, keys=0)]
    for sample, row in enumerate(rows):
        row.insert(0, [str(board.sample_number(sample))])
    page.append(Table([["sample"], *header], rows))
    if "L" in board.values:
        page.append(Equation(board.symbol("L") + board.listed("L").stated, tone="forward"))
    return page
