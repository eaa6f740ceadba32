"""The entry point: it picks the command, and turns errors into exit codes."""

import gc
import json
import os
import re
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from nnwalk import __version__
from nnwalk.cli.notes import note
from nnwalk.cli.options import flattened
from nnwalk.cli.usage import advised
from nnwalk.cli.validation import skip_needless_validation
from nnwalk.errors import InputError
from nnwalk.files import guarding_inputs

# Command → its module, in the order of the help.
COMMANDS = {
    "forward": "walks",
    "backward": "walks",
    "step": "walks",
    "gradcheck": "walks",
    "shapes": "walks",
    "practice": "practice",
    "drill": "drill",
    "check": "marking",
    "sheet": "marking",
    "train": "training",
    "sweep": "training",
    "why": "analyses",
    "collapse": "analyses",
    "folds": "analyses",
    "blame": "analyses",
    "generate": "practice",
    "assign": "classroom",
    "grade": "classroom",
    "export": "export",
    "play": "play",
    "plot": "plot",
    "specs": "specs",
    "schema": "specs",
}
# The help's headings. A command that none of them names comes under the first.
AUDIENCES = {
    "For students, to work a network and check the working": (),
    "For students, to explore": (
        *("play", "train", "sweep", "why", "collapse", "folds", "blame", "plot"),
    ),
    "For instructors": ("generate", "assign", "grade", "export"),
    "For those who write specs and scripts": ("specs", "schema"),
}
BAD_INPUT, BUG, INTERRUPTED = 2, 3, 130


class _ByAudience(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        headings = {name: heading for heading, names in AUDIENCES.items() for name in names}
        sections: dict[str, list[tuple[str, str]]] = {heading: [] for heading in AUDIENCES}
        width = max(map(len, COMMANDS))
        for name in filter(self.commands.__contains__, COMMANDS):
            about = self.commands[name].get_short_help_str(limit=200)
            sections[headings.get(name, next(iter(AUDIENCES)))].append((name.ljust(width), about))
        for heading, rows in sections.items():
            with formatter.section(heading):
                formatter.write_dl(rows)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"nnwalk {__version__}")
        raise typer.Exit


def _root(
    context: typer.Context,
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version."),
    ] = False,
) -> None:
    """Work a small neural network by hand, set practice problems, and mark the working.

    \b
    Examples:
      nnwalk forward salary.yaml
      nnwalk practice 8 --show-solution
    """
    if context.invoked_subcommand is None:
        print(context.get_help())


def build_app(only: str | None = None) -> typer.Typer:
    """With `only`, just that command is built, which saves most of Typer's start-up."""
    # Without markup, since Rich would swallow the brackets of W1[1,1].
    app = typer.Typer(
        cls=_ByAudience,
        rich_markup_mode=None,
        add_completion=only is None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback(invoke_without_command=True)(_root)
    for name, module in COMMANDS.items():
        if only in (None, name):
            command = getattr(import_module(f"nnwalk.cli.{module}"), name)
            if isinstance(command, typer.Typer):
                app.add_typer(command, name=name)
            else:
                app.command(name)(flattened(command))
    return app


def _report(message: str, source: str, arguments: Sequence[str]) -> int:
    # An indented line is a typed formula, or the carets beneath it.
    for line in re.split(r"\n(?=  )", f"Error: {message}"):
        note(line)
    if "--json" in arguments or "--format json" in " ".join(arguments).replace("=", " ").lower():
        print(json.dumps({"schema": 1, "error": {"source": source, "message": message}}))
    return BUG if source == "bug" else BAD_INPUT


def run(arguments: Sequence[str]) -> int:
    """Run one command line, and give its exit status."""
    name = arguments[0] if arguments and arguments[0] in COMMANDS else None
    try:
        command = typer.main.get_command(build_app(name))
        skip_needless_validation(command)
        with guarding_inputs():
            return int(command.main(list(arguments), "nnwalk", standalone_mode=False) or 0)
    except InputError as error:
        return _report(str(error), error.source, arguments)
    except typer.TyperException as error:
        message = error.format_message() if hasattr(error, "format_message") else str(error)
        message = advised(message, name, typer.main.get_command(build_app()))
        return _report(
            f"{message} See `nnwalk {name + ' ' if name else ''}--help`.", "usage", arguments
        )
    except MemoryError:
        return _report(
            "there is not enough memory. Use a smaller network or fewer samples.", "spec", arguments
        )
    except (KeyboardInterrupt, typer.Abort):
        return INTERRUPTED
    except Exception as error:
        # Python's own status of 1 would read as a mismatch.
        if os.environ.get("NNWALK_DEBUG"):
            raise
        message = (
            f"a bug in nnwalk ({error!r}). Set NNWALK_DEBUG=1 to see where, and please report it."
        )
        return _report(message, "bug", arguments)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # Imports make objects that all stay alive. Sweeping them, now or at exit, only costs time.
    gc.set_threshold(50_000)
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
