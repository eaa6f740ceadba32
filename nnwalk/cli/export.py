"""The `export` commands."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option, Typer

from nnwalk import files
from nnwalk.cli.classroom import Jobs, Total, own_homework, process_count
from nnwalk.cli.marking import MarkingOptions
from nnwalk.cli.options import WordingName, flattened, text_option
from nnwalk.cli.output import note, write
from nnwalk.cli.progress import Progress
from nnwalk.errors import InputError, clipped

if TYPE_CHECKING:
    from nnwalk.classroom.folder import Assignment
    from nnwalk.classroom.homework.questions import Homework

MOST_VARIANTS = 2_000
USUAL_VARIANTS = 20
# A student may ask for a new variant after seeing a solution, and should seldom meet the same one.
PRAIRIELEARN_VARIANTS = 200
LARGEST_EXPORT = 500 * files.MEGABYTE

export = Typer(rich_markup_mode=None)
Source = Annotated[
    str, Argument(metavar="DIR|SPEC", help="A folder that `assign` wrote, or a YAML file.")
]
File = Annotated[
    str | None, Option("-o", "--output", metavar="FILE", help="Write here, not to stdout.")
]

Seed = Annotated[str | None, text_option("--seed", "S", "Draw other variants.")]
AbsentAsZero = Annotated[
    bool, Option("--absent-as-zero", help="Give 0 to those who handed in nothing.")
]


@export.callback(invoke_without_command=True)
def _platforms(context: Context) -> None:
    """Write files for Gradescope, Canvas, Moodle or PrairieLearn.

    \b
    Examples:
      nnwalk export gradescope hw1 -o autograder.zip
      nnwalk export canvas marks -o canvas.csv
      nnwalk export moodle spec.yaml --variants 30 -o bank.xml
      nnwalk export prairielearn spec.yaml -o questions/backprop
    """
    if context.invoked_subcommand is None:
        raise InputError(
            "name a platform: nnwalk export gradescope, canvas, moodle or prairielearn."
        )


def _check_output(output: str | None, is_ours: Callable[[bytes], bool]) -> None:
    """A slip of the hand must not put an export in the place of a roster or the submissions."""
    if not output or not files.has_content(output):
        return
    size = os.path.getsize(output)
    if size > LARGEST_EXPORT or not is_ours(files.read_bytes(output, size, "usage")):
        raise InputError(
            f"{output} exists, and is no earlier export of this kind. "
            "Choose another name with -o, or delete it first."
        )
    files.allow_replacing(output)


def _source(name: str, marking: MarkingOptions, wording: str | None) -> "Assignment | Homework":
    from nnwalk.classroom.folder import finished_assignment

    if not os.path.isdir(name):
        return own_homework(name, marking, wording)
    if wording:
        raise InputError("--wording goes with a SPEC. A folder keeps the wording of its `assign`.")
    return finished_assignment(name)


def _drawn(homework: "Homework", seed: str | None, count: int) -> "list[Homework]":
    """Drawing is slow, so a homework that could never be printed is refused first."""
    from nnwalk.classroom.homework.pages import check_printable
    from nnwalk.classroom.homework.task import HomeworkTask
    from nnwalk.classroom.variants import nameless_homeworks

    check_printable(HomeworkTask(homework))
    return nameless_homeworks(homework, seed, count)


@export.command()
@flattened
def gradescope(
    source: Source,
    marking: MarkingOptions,
    output: Annotated[
        str, Option("-o", "--output", metavar="FILE", help="The zip to write.")
    ] = "autograder.zip",
    total: Total = None,
    wording: WordingName = None,
) -> None:
    """Write an autograder that marks each upload.

    Its feedback is hints, unless the spec says `score` or you pass --feedback.

    \b
    Example:
      nnwalk export gradescope hw1 -o autograder.zip
    """
    from nnwalk.api.classroom import read_total
    from nnwalk.classroom.platforms.gradescope import autograder, is_autograder
    from nnwalk.grading.marks import score_text

    _check_output(output, is_autograder)
    made = autograder(_source(source, marking, wording), marking.nodes(), read_total(total))
    write(made.zip, output)
    note(f"On Gradescope, set the autograder's points to {score_text(made.points)}.")


def _note_left_out(by_status: Mapping[str, list[str]]) -> None:
    for status, ids in by_status.items():
        note(f"Left out as {status}, with no score: {clipped(', '.join(ids), 400)}")


@export.command()
def canvas(
    marks: Annotated[str, Argument(metavar="MARKS", help="The folder that `grade` wrote.")],
    output: File = None,
    assignment: Annotated[
        str | None, text_option("--assignment", "TITLE", "Canvas's column, such as 'HW1 (123)'.")
    ] = None,
    absent_as_zero: AbsentAsZero = False,
) -> None:
    """Write a gradebook import. Students with no score are left out.

    \b
    Example:
      nnwalk export canvas marks --assignment 'Homework 1' -o canvas.csv
    """
    from nnwalk.classroom.platforms.canvas import canvas_import, is_canvas_import

    _check_output(output, is_canvas_import)
    made = canvas_import(Path(marks), assignment, absent_as_zero)
    write(made.text.encode(), output)
    _note_left_out(made.left_out)
    if made.rescaled:
        ours, theirs = made.rescaled
        note(f"Scaled from {ours} to the {theirs} points that the roster has for this column.")
    if not made.has_canvas_ids:
        note("Some have no Canvas ID, so Canvas will match their id as a SIS User ID, or the name.")


def _moodle_grades(
    marks: Path, worksheet: str | None, absent_as_zero: bool, output: str | None
) -> None:
    from nnwalk.classroom.platforms.moodle_grades import filled_worksheet, is_feedback, is_filled

    beside = None if output in (None, "-") else f"{os.path.splitext(str(output))[0]}-feedback.zip"
    made = filled_worksheet(marks, worksheet, absent_as_zero)
    if worksheet and output and files.is_same(worksheet, output):
        raise InputError(f"{output} is the worksheet itself. Choose another name with -o.")
    _check_output(output, is_filled)
    _check_output(beside, is_feedback)
    write(made.text.encode(), output)
    if beside:
        write(made.feedback(), beside)
    _note_left_out(made.left_out)
    for remark in made.remarks:
        note(remark)
    if not beside:
        note("Give -o FILE.csv to get the zip of feedback files too.")


@export.command()
@flattened
def moodle(
    source: Annotated[
        str,
        Argument(
            metavar="DIR|SPEC|MARKS",
            help="A folder that `assign` or `grade` wrote, or a YAML file.",
        ),
    ],
    marking: MarkingOptions,
    output: File = None,
    wording: WordingName = None,
    variants: Annotated[
        int | None,
        Option(
            "--variants",
            metavar="N",
            min=1,
            max=MOST_VARIANTS,
            help=f"How many questions: {USUAL_VARIANTS} from a spec, or all of a folder's.",
        ),
    ] = None,
    seed: Seed = None,
    same: Annotated[bool, Option("--same", help="One question: the spec as written.")] = False,
    category: Annotated[
        str | None, text_option("--category", "NAME", "The question bank's category.")
    ] = None,
    worksheet: Annotated[
        str | None, text_option("--worksheet", "FILE", "The grading worksheet to fill with MARKS.")
    ] = None,
    absent_as_zero: AbsentAsZero = False,
    jobs: Jobs = None,
) -> None:
    """Write a Cloze question bank, or fill a grading worksheet.

    \b
    Examples:
      nnwalk export moodle spec.yaml --variants 30 --seed autumn -o bank.xml
      nnwalk export moodle marks --worksheet Grades.csv -o moodle.csv
    """
    from nnwalk.api.classroom import job_count
    from nnwalk.classroom.folder import Assignment
    from nnwalk.classroom.platforms.moodle import is_question_bank, question_bank
    from nnwalk.classroom.platforms.moodle_grades import is_marks

    if is_marks(Path(source)):
        if variants or seed or same or category or wording or marking.nodes():
            raise InputError(f"{source} holds marks, so only --worksheet and --absent-as-zero fit.")
        _moodle_grades(Path(source), worksheet, absent_as_zero, output)
        return
    if worksheet or absent_as_zero:
        raise InputError("--worksheet and --absent-as-zero go with a folder that `grade` wrote.")
    _check_output(output, is_question_bank)
    processes = job_count(process_count(jobs))
    found = _source(source, marking, wording)
    if isinstance(found, Assignment):
        if seed or same:
            raise InputError(f"{source} has its numbers already. --seed and --same need a spec.")
        students = found.students[: 1 if found.seed is None else variants or MOST_VARIANTS]
        specs = [found.homework(student, marking.nodes()) for student in students]
    elif same or found.is_same_for_all:
        specs = [found]
    else:
        specs = _drawn(found, seed, variants or USUAL_VARIANTS)
    name = category or Path(source).resolve().name.removesuffix(".yaml")
    with Progress() as progress:
        bank = question_bank(specs, name, processes, progress)
    write(bank, output)


@export.command()
@flattened
def prairielearn(
    spec: Annotated[str, Argument(metavar="SPEC", help="A spec or a homework, as a YAML file.")],
    marking: MarkingOptions,
    output: Annotated[str, Option("-o", "--output", metavar="DIR", help="The folder to write.")],
    wording: WordingName = None,
    variants: Annotated[
        int,
        Option("--variants", metavar="N", min=1, max=MOST_VARIANTS, help="How many to draw."),
    ] = PRAIRIELEARN_VARIANTS,
    seed: Seed = None,
    same: Annotated[bool, Option("--same", help="Give everyone the spec as written.")] = False,
) -> None:
    """Write question folders that mark with follow-through.

    \b
    Example:
      nnwalk export prairielearn spec.yaml -o course/questions/backprop
    """
    from nnwalk.classroom.homework.task import points_text
    from nnwalk.classroom.platforms.prairielearn.folders import write_questions
    from nnwalk.spec.widths import counted

    if os.path.isdir(spec):
        raise InputError(f"{spec} is a folder. PrairieLearn deals the variants, so give the YAML.")
    files.refuse_in_handouts(output)
    homework = own_homework(spec, marking, wording)
    if same or homework.is_same_for_all:
        drawn = [homework]
    else:
        note(f"Drawing {counted(variants, 'variant')}.")
        drawn = _drawn(homework, seed, variants)
    for each in write_questions(drawn, Path(output)):
        count = counted(each.variants, "variant")
        note(f"Wrote {each.folder}, with {count}. Give it {points_text(each.points)}.")
