"""The `assign` and `grade` commands."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import nnwalk
from nnwalk.cli.marking import MarkingOptions
from nnwalk.cli.options import Output, WordingName, text_option
from nnwalk.cli.output import note, show
from nnwalk.cli.progress import Progress
from nnwalk.errors import InputError

if TYPE_CHECKING:
    from nnwalk.classroom.homework.questions import Homework

Total = Annotated[str | None, text_option("--total", "POINTS", "Rescale scores to this full mark.")]
Jobs = Annotated[int | None, text_option("--jobs", "N", "Processes to use; one a core by default.")]
AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Ascii = Annotated[bool, Option("--ascii", help="Print plain ASCII.")]


def own_homework(name: str, marking: MarkingOptions, wording: str | None) -> "Homework":
    from nnwalk.classroom.homework.reading import from_argument

    return from_argument(name, marking.nodes(wording))


def process_count(wanted: int | None) -> int:
    from nnwalk.classroom.workers import usable_cores

    return usable_cores() if wanted is None else wanted


def assign(
    spec: Annotated[
        str, Argument(metavar="SPEC", help="A spec or a homework, as a YAML file; - for stdin.")
    ],
    marking: MarkingOptions,
    output: Annotated[str, Option("-o", "--output", metavar="DIR", help="The folder to write.")],
    roster: Annotated[
        str | None, text_option("--roster", "FILE", "The class list, as CSV or .xlsx.")
    ] = None,
    versions: Annotated[
        int | None,
        text_option("--versions", "N", "Set a paper exam: versions A, B, ... No roster."),
    ] = None,
    print: Annotated[
        bool, Option("--print", help="Also write the class's papers and keys, to print.")
    ] = False,
    paper: Annotated[str | None, text_option("--paper", "SIZE", "a4 (default) or letter.")] = None,
    seed: Annotated[
        str | None, text_option("--seed", "S", "Any word or number; a secret one by default.")
    ] = None,
    same: Annotated[bool, Option("--same", help="Give everyone the spec as written.")] = False,
    id_column: Annotated[
        str | None, text_option("--id-column", "NAME", "The roster's column of ids.")
    ] = None,
    encoding: Annotated[
        str | None, text_option("--encoding", "NAME", "The roster's encoding, such as cp1250.")
    ] = None,
    format: Annotated[
        str | None,
        text_option(
            "--format", "FORMAT", "Of the pages: html (default), pdf, markdown, latex, text."
        ),
    ] = None,
    wording: WordingName = None,
    jobs: Jobs = None,
    json: AsJson = False,
    ascii: Ascii = False,
) -> None:
    """Set homework: each student's own numbers, handout and solution.

    Run it again to add late students, or to take new words or a new date.
    Nobody's numbers change.

    \b
    Example:
      nnwalk assign spec.yaml --roster class.csv --seed autumn -o hw1
      nnwalk assign exam.yaml --versions 3 --paper letter -o exam
    """
    as_json = format == "json"
    with Progress() as progress:
        result = nnwalk.assign(
            own_homework(spec, marking, wording),
            roster,
            output,
            versions=versions,
            print=print,
            paper=paper,
            seed=seed,
            same=same,
            id_column=id_column,
            encoding=encoding,
            format=None if as_json else format,
            jobs=process_count(jobs),
            progress=progress,
        )
    show(result, Output(json=json or as_json, ascii=ascii))


def grade(
    folder: Annotated[str, Argument(metavar="DIR", help="The folder that `assign` wrote.")],
    marking: MarkingOptions,
    submissions: Annotated[
        str | None,
        Argument(
            metavar="SUBMISSIONS",
            help="A folder or zip of ID.yaml, Canvas's or Moodle's zip, or one sheet.",
        ),
    ] = None,
    output: Annotated[
        str | None, Option("-o", "--output", metavar="MARKS", help="The folder for the marks.")
    ] = None,
    student: Annotated[
        str | None, text_option("--student", "ID", "Redo one student's working. No marks change.")
    ] = None,
    overrides: Annotated[
        str | None,
        text_option("--overrides", "CSV", "Columns id, item, score, file, note, late."),
    ] = None,
    late: Annotated[
        str | None, text_option("--late", "COST", "The penalty for a late sheet: 2, or 10%.")
    ] = None,
    total: Total = None,
    fresh: Annotated[
        bool, Option("--fresh", help="Set aside earlier runs' sheets, options, overrides.")
    ] = False,
    format: Annotated[
        str | None,
        text_option(
            "--format", "FORMAT", "Of feedback: text (default), html, pdf, markdown, latex."
        ),
    ] = None,
    jobs: Jobs = None,
    json: AsJson = False,
    ascii: Ascii = False,
) -> None:
    """Mark a class: grades, feedback for each student, and what to reteach.

    Run it again for late work. MARKS keeps every sheet, and your options. Only a
    newer, readable sheet replaces a mark, and each changed mark is listed.
    With no SUBMISSIONS, the sheets that MARKS has kept are marked again.

    \b
    Examples:
      nnwalk grade hw1 submissions.zip -o marks --total 10
      nnwalk grade hw1 -o marks --overrides appeals.csv
    """
    from nnwalk.classroom.records import is_within

    as_json = json or format == "json"
    # One student's page may go to a file. A folder of marks lends its options and overrides.
    has_suffix = bool(os.path.splitext(output or "")[1])
    to_file = student is not None and has_suffix and not os.path.isdir(str(output))
    if to_file and submissions and is_within(Path(str(output)), Path(submissions)):
        raise InputError(f"{output}: it would be taken for a submission. Put it elsewhere.")
    with Progress() as progress:
        result = nnwalk.grade(
            folder,
            submissions,
            None if to_file else output,
            student=student,
            overrides=overrides,
            total=total,
            late=late,
            fresh=fresh,
            format=None if format == "json" else format,
            jobs=process_count(jobs),
            progress=progress,
            **marking.nodes(),
        )
    if student is not None:
        show(
            result,
            Output(format=format, json=json, ascii=ascii, output=output if to_file else None),
        )
        return
    show(result, Output(json=as_json, ascii=ascii))
    for warning in result.warnings:
        note(f"Warning: {warning}")
    note(f"Wrote the grades, the feedback and this summary in {output}.")
