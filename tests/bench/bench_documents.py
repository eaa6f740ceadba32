"""Rendering a page that is already built, and writing a whole document from the command line."""

import shutil
import tempfile
from itertools import cycle

from harness import NNWALK, Process, Row, fastest

import nnwalk
from nnwalk.explain.figures import Style
from nnwalk.render.blocks import Title
from nnwalk.render.formats import SUFFIXES, render

FORMATS = ("text", "html", "markdown", "latex", "pdf")


def feedback_pages(count):
    """Each student has their own name and numbers, so that no cache is given a page twice."""
    spec = nnwalk.bundled("salary")
    slipped = cycle([[6, 5, -1], [7, 4, -2]])
    for number in range(count):
        sheet = {"z1": next(slipped), "a1": [7, 4, 0], "dW3": [-60, number]}
        yield [Title(f"s{number:04}"), *nnwalk.check(spec, sheet).page(Style())]


def rows():
    for format in FORMATS:
        pages = list(feedback_pages(100 if format == "pdf" else 1_000))
        (seconds,) = fastest(
            lambda format=format, pages=pages: [render(page, format) for page in pages], repeats=1
        )
        yield Row(f"render {len(pages):,} marking reports as {format}", seconds)

    with tempfile.TemporaryDirectory() as folder:
        for format in FORMATS:
            name = f"salary{SUFFIXES[format]}"
            ours = Process(NNWALK, "step", "salary", "--full", "-o", name, cwd=folder)
            work = f"`step salary --full -o {name}`, whole process"
            if format == "pdf" and shutil.which("pdflatex"):
                both = '"$0" step salary --full -o a.tex && pdflatex -interaction=batchmode a.tex'
                peer = Process("sh", "-c", both, NNWALK, cwd=folder)
                seconds, peer_seconds = fastest(ours, peer)
                yield Row(work, seconds, "LaTeX, then pdflatex", peer_seconds, ours.megabytes())
            else:
                yield Row(work, *fastest(ours), megabytes=ours.megabytes())
