"""Writing results to standard output or a file, and everything else to standard error."""

from __future__ import annotations

import json
import os
import shutil
import sys
from typing import TYPE_CHECKING

from nnwalk import files
from nnwalk.cli.notes import is_unicode
from nnwalk.cli.notes import note as note
from nnwalk.errors import InputError
from nnwalk.render import formats
from nnwalk.render.plain import printable

if TYPE_CHECKING:
    from collections.abc import Callable

    from nnwalk.cli.options import Output
    from nnwalk.compute.network import Spec
    from nnwalk.explain.figures import Style
    from nnwalk.explain.result import Result
    from nnwalk.render.blocks import Page


def write(content: str | bytes, path: str | None = None) -> None:
    """To a file, or to standard output. A reader that has gone, as after `| head`, is no fault."""
    if path not in (None, "-"):
        files.write_output(str(path), content)
        note(f"Wrote {path}.")
        return
    try:
        if isinstance(content, bytes):
            sys.stdout.buffer.write(content)
        else:
            sys.stdout.write(content)
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise InputError(f"cannot write the result ({error.strerror}).") from None


def chosen_format(output: Output) -> str:
    """Commands call this first, so that no work is wasted on a format that cannot be written."""
    format = _named_format(output)
    formats.require(format)
    if format == "pdf" and output.output in (None, "-") and sys.stdout.isatty():
        raise InputError("a PDF cannot be shown here. Add -o FILE.pdf.")
    return format


def _named_format(output: Output) -> str:
    from nnwalk.spec import tree

    extension = os.path.splitext(output.output or "")[1].lower()
    if output.format or output.json:
        option = tree.option("--format", output.format or "json")
        named = option.choice(formats.FORMATS, **formats.SHORT_NAMES)
        if output.json and named != "json":
            raise InputError(f"--json and --format {named} disagree. Keep one.")
        # Any format but PDF is text, and so is at home in a .txt file.
        promised = formats.EXTENSIONS.get(extension, named)
        if promised != named and (promised != "text" or named == "pdf"):
            raise InputError(
                f"the format {named} and the extension {extension} disagree. "
                f"End the file's name in {formats.SUFFIXES[named]}."
            )
        return named
    if not extension:
        return "text"
    if extension not in formats.EXTENSIONS:
        known = ", ".join(formats.SUFFIXES.values())
        raise InputError(
            f"-o: '{printable(extension)}' names no format. Use one of {known}, or add --format."
        )
    return formats.EXTENSIONS[extension]


def _width() -> int:
    """Under `| less`, standard error still knows how wide the terminal is."""
    fallback = os.get_terminal_size(sys.stderr.fileno()) if sys.stderr.isatty() else (80, 24)
    return shutil.get_terminal_size(fallback).columns or 80


def show_page(page: Page, output: Output) -> None:
    format, path = chosen_format(output), None if output.output == "-" else output.output
    if format != "text" or path:
        content = formats.render(page, format, ascii=output.ascii)
        write(content.encode("utf-8") if isinstance(content, str) else content, path)
        return

    from nnwalk.render.terminal import Terminal

    terminal = Terminal(_width(), output.ascii or not is_unicode(sys.stdout))
    if (sys.stdout.isatty() or os.environ.get("FORCE_COLOR")) and not os.environ.get("NO_COLOR"):
        from rich.console import Console

        Console().print(terminal.rich(page), soft_wrap=True)
    else:
        write(terminal.text(page))


def show(result: Result, output: Output, page: Callable[[Style], Page] | None = None) -> None:
    """`page` stands in for the result's own."""
    from nnwalk.explain.figures import Style

    if output.get:
        lines = (json.dumps(result.get(name), allow_nan=False) + "\n" for name in output.get)
        write("".join(lines), output.output)
    elif chosen_format(output) == "json":
        write(result.to_json() + "\n", output.output)
    else:
        style = Style(output.decimals, output.fractions, output.brief)
        wording = result.wording.chosen(output.wording)
        show_page(wording.page((page or result.page)(style)), output)


def check_destinations(output: Output, save: str | None) -> None:
    """Call this once the spec is read, so that a bad name stops a command before its work."""
    from nnwalk.spec.access import is_saved

    is_pdf = chosen_format(output) == "pdf" and not output.get
    if save:
        files.check_output(save, is_spec=True)
        if files.has_content(save) and not (files.is_input(save) or is_saved(save)):
            raise InputError(
                f"{save} exists, and is no earlier --save. Choose another name, or delete it first."
            )
    if output.output and output.output != "-":
        files.check_output(output.output, is_pdf=is_pdf)
        if save and files.is_same(save, output.output):
            raise InputError(f"-o and --save both name {save}. Give each a file of its own.")


def show_and_save(
    result: Result,
    output: Output,
    network: Spec,
    path: str | None,
    page: Callable[[Style], Page] | None = None,
) -> None:
    from nnwalk.spec.access import save

    if path:
        # A bad option must stop us before anything is saved.
        check_destinations(output, path)
        for name in output.get or ():
            result.get(name)
        save(network, path)
    show(result, output, page)
    if path:
        note(f"Saved the network as {path}.")
