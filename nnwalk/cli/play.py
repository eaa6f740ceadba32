"""The playground's command."""

import gc
import os
import sys
from typing import Annotated

from typer import Argument

from nnwalk.cli.options import Changes, LearningRate
from nnwalk.errors import InputError
from nnwalk.extras import needs


def play(
    changes: Changes,
    spec: Annotated[
        str | None,
        Argument(metavar="[SPEC]", help="A YAML file or a bundled name. Default: salary."),
    ] = None,
    lr: LearningRate = None,
) -> None:
    """Build a network on a full screen, step through it and watch it learn.

    \b
    Examples:
      nnwalk play
      nnwalk play circle --lr 0.1
    """
    if spec == "-":
        raise InputError("play reads its keys from standard input, so give the spec as a file.")
    # Textual draws on standard error.
    is_terminal = all(stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr))
    if not is_terminal or os.environ.get("TERM") == "dumb":
        raise InputError(
            "play is a full-screen app, and needs a terminal. "
            "In a script or a pipe, use `nnwalk step` or `nnwalk train`."
        )
    if not sys.stderr.encoding.lower().startswith("utf"):
        raise InputError("play draws in Unicode. Set a UTF-8 locale, such as LC_ALL=C.UTF-8.")
    # The matrices are small. On a busy machine, waiting for a second thread holds up the keys.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    needs("textual", "play")
    from nnwalk.playground.app import PlaygroundApp
    from nnwalk.playground.model import Playground

    app = PlaygroundApp(Playground(changes.load(spec or "salary", learning_rate=("--lr", lr))))
    gc.freeze()  # Otherwise each full collection goes through every import, and a key waits.
    app.run()
