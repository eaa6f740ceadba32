"""The `check` and `sheet` commands."""

import json
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from typer import Argument, Exit, Option

import nnwalk
from nnwalk import files
from nnwalk.cli.options import Changes, Given, LearningRate, Output, SpecName, text_option
from nnwalk.cli.output import note, show, write
from nnwalk.errors import InputError

if TYPE_CHECKING:
    from nnwalk.classroom.homework.task import HomeworkTask
    from nnwalk.compute.network import Spec
    from nnwalk.grading.marks import Marks
    from nnwalk.spec.tree import TextNode

PLATFORMS = ("gradescope", "prairielearn")


class MarkingOptions(NamedTuple):
    """Overrides of the spec's marking keys."""

    ask: Annotated[
        list[str] | None,
        text_option("--ask", "NAMES", "Ask only these: 'z1,dW1[1,2]', or 'L=2' for points."),
    ] = None
    min_decimals: Annotated[str | None, text_option("--min-decimals", "D", "Places required.")] = (
        None
    )
    follow_through: Annotated[
        str | None,
        text_option("--follow-through", "SHARE", "Credit after an earlier error, 0 to 1."),
    ] = None
    feedback: Annotated[str | None, text_option("--feedback", "LEVEL", "full, hints or score.")] = (
        None
    )
    steps: Annotated[
        str | None, text_option("--steps", "N", "Mark N updates. z1@2 is update 2's z1.")
    ] = None

    def keys(self) -> dict[str, tuple[str, Any]]:
        """For `Changes.load`."""
        values = self._asdict() | {"ask": ",".join(self.ask) if self.ask else None}
        return {key: (f"--{key.replace('_', '-')}", value) for key, value in values.items()}

    def nodes(self, wording: str | None = None) -> dict[str, "TextNode"]:
        """The options that were given, as the keys of a spec or a homework."""
        from nnwalk.spec import tree

        given = (self.keys() | {"wording": ("--wording", wording)}).items()
        return {key: tree.option(name, value) for key, (name, value) in given if value is not None}


def _load(
    name: str, changes: Changes, marking: MarkingOptions, lr: str | None, given: list[str] | None
) -> "Spec | HomeworkTask":
    from nnwalk.spec.load import HomeworkFound

    try:
        return changes.load(name, given, learning_rate=("--lr", lr), **marking.keys())
    except HomeworkFound as found:
        from nnwalk.api.check_homework import task_of

        if changes.needs_a_spec or lr or given:
            raise InputError(
                "options that change a spec's numbers do not fit a homework. Edit its file."
            ) from None
        return task_of(found, marking.nodes(changes.wording))


def check(
    spec: SpecName,
    changes: Changes,
    marking: MarkingOptions,
    output: Output,
    sheet: Annotated[
        str | None,
        Argument(metavar="SHEET", help="The answers: YAML, JSON, .docx or PDF; - for stdin."),
    ] = None,
    interactive: Annotated[
        bool, Option("--interactive", "-i", help="Ask line by line, with hints and no sheet.")
    ] = False,
    only_given: Annotated[
        bool, Option("--only-given", help="Mark just the entries that the sheet answers.")
    ] = False,
    lr: LearningRate = None,
    given: Given = None,
) -> None:
    """Mark an answer sheet, and name its first mistake.

    Later answers get follow-through credit. SPEC may also be a homework.
    --format also takes gradescope and prairielearn, for their results.json.

    \b
    Examples:
      nnwalk check salary.yaml answers.yaml --only-given
      nnwalk check salary.yaml --interactive
    """
    from nnwalk.compute.network import Spec
    from nnwalk.spec.sheet import from_argument

    if interactive == (sheet is not None):
        raise InputError("give either a SHEET of answers, or --interactive to be asked for them.")
    if spec == (sheet or "-") == "-":
        raise InputError("the spec and the answers cannot both come from standard input.")
    platform = (output.format or "").lower()
    loaded = _load(spec, changes, marking, lr, given)
    if sheet is None:
        if not isinstance(loaded, Spec):
            raise InputError("--interactive takes the spec of one question, and not a homework.")
        raise Exit(0 if _converse(loaded, output) else 1)
    try:
        answers = from_argument(sheet)
    except InputError as error:
        if platform in PLATFORMS:
            _write_results(platform, error, output.output)
        raise
    if isinstance(loaded, Spec):
        result = nnwalk.check(loaded, answers, only_given=only_given)
    else:
        from nnwalk.api.check_homework import check_homework

        result = check_homework(loaded, answers, only_given)
    if platform in PLATFORMS:
        _write_results(platform, result.marks, output.output)
    else:
        show(result, output)
    for warning in result.warnings:
        note(f"Warning: {warning}")
    raise Exit(0 if result.ok else 1)


def _converse(spec: "Spec", output: Output) -> bool:
    from nnwalk.cli.console import Console
    from nnwalk.problems.tutoring.lessons import of_spec
    from nnwalk.problems.tutoring.tutor import Tutor

    console = Console(output, "--interactive")
    return Tutor(of_spec(spec, console.style), console).converse()


def _write_results(platform: str, outcome: "Marks | InputError", path: str | None) -> None:
    from nnwalk.classroom.platforms import results

    marked, unmarked = {
        "gradescope": (results.gradescope_results, results.gradescope_unmarked),
        "prairielearn": (results.prairielearn_results, results.prairielearn_ungradable),
    }[platform]
    found = unmarked(str(outcome)) if isinstance(outcome, InputError) else marked(outcome)
    write(json.dumps(found, indent=1) + "\n", path)


def sheet(
    spec: SpecName,
    changes: Changes,
    marking: MarkingOptions,
    filled: Annotated[bool, Option("--filled", help="Fill in the true answers.")] = False,
    output: Annotated[
        str | None, Option("-o", "--output", metavar="FILE", help="Write it to this new file.")
    ] = None,
    lr: LearningRate = None,
    given: Given = None,
) -> None:
    """Write a blank answer sheet, or the key, as YAML.

    SPEC may also be a homework.

    \b
    Example:
      nnwalk sheet salary.yaml -o answers.yaml
    """
    from nnwalk.api.check import sheet_warnings
    from nnwalk.compute.network import Spec

    loaded = _load(spec, changes, marking, lr, given)
    if not isinstance(loaded, Spec):
        write_sheet(loaded.sheet_text(filled), output)
        return
    write_sheet(nnwalk.sheet(loaded, filled=filled), output)
    for warning in sheet_warnings(loaded):
        note(f"Warning: {warning}")


def write_sheet(text: str, path: str | None) -> None:
    """A file that is there already may hold somebody's answers, so it is never replaced."""
    if path and files.has_content(path):
        with open(path, "rb") as old:
            if old.read(len(text.encode()) + 1) != text.encode():
                raise InputError(f"{path} exists already. Choose another name, or delete it first.")
        files.allow_replacing(path)
    write(text.encode(), path)
