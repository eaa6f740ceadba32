"""An answer sheet, read line by line so that one bad line costs only itself."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from nnwalk import files
from nnwalk.errors import InputError, clipped
from nnwalk.spec import tree
from nnwalk.spec.numbers import BLANKS

LARGEST_SHEET = files.MEGABYTE
MOST_LINES = 20_000

_KEY = re.compile(r"""[ ]*(?:- +)?["']?([^\s:="\[(\d.+−-][^:="\n]{0,60}?)["']?[ ]*[:=≈](.*)""")
_KEY_WITHOUT_COLON = re.compile(r"([A-Za-z]\w{0,20}) +([-−+\[(.\d].*)")
_NEXT_KEY = re.compile(r"""[,{][ ]*(?=["']?[A-Za-z]\w{0,20}(?:\[[\d, ]{1,20}\])?["']?[ ]*:)""")
_CONTINUES = re.compile(r"[ ]*[-−+\[\]().\d]")
_DASHED = re.compile(r"\s*\n[ ]*- ")


class Answer(NamedTuple):
    name: str
    text: str
    line: int = 0

    @property
    def is_blank(self) -> bool:
        return self.text.strip("\"' ").lower() in (*BLANKS, "[]", "()")


class Sheet(NamedTuple):
    answers: list[Answer]
    # Lines that are no answer at all, each as (line number, text).
    strays: list[tuple[int, str]]
    origin: str = "sheet"
    # Where a practice sheet says which problem it answers.
    first_line: str = ""


def _from_pairs(answers: Iterable[tuple[Any, Any]], origin: str) -> Sheet:
    def text(value: Any) -> str:
        try:
            return tree.from_python(value, origin, "sheet").text()
        except InputError:
            return "something else"

    return Sheet([Answer(str(name), text(value)) for name, value in answers], [], origin)


def _is_open(text: str) -> bool:
    return text.count("[") + text.count("(") > text.count("]") + text.count(")")


def _value(text: str, origin: str) -> str:
    """What stands after the last = of a line of working, or a YAML list of dashes in brackets."""
    if _DASHED.match(text):
        try:
            return tree.parse(text, origin, "sheet").text()
        except InputError:
            return text
    return re.split("[=≈]", text)[-1].strip().removeprefix("|").strip().rstrip(",;")


def _from_lines(lines: list[str], origin: str) -> Sheet:
    found: list[tuple[str, list[str], int]] = []
    strays = []
    expects_more = False
    for number, whole in enumerate(lines, 1):
        text = whole.partition("#")[0].rstrip()
        if text.strip() in ("", "---", "...", "{", "}") or text.startswith("//"):
            continue
        if text.endswith("}") and "{" not in text.lstrip()[1:]:
            text = text[:-1]
        for piece in filter(str.strip, _NEXT_KEY.split(text) if ":" in text else [text]):
            if key := _KEY.fullmatch(piece) or _KEY_WITHOUT_COLON.fullmatch(piece):
                found.append((key[1], [key[2]], number))
                expects_more = key[2].strip() in ("", "|") or _is_open(key[2])
            elif found and _CONTINUES.match(piece) and (expects_more or piece[0] == " "):
                found[-1][1].append(piece)
            else:
                strays.append((number, clipped(piece)))
    answers = [Answer(name, _value("\n".join(parts), origin), line) for name, parts, line in found]
    return Sheet(answers, strays, origin)


def read_sheet(data: bytes, origin: str) -> Sheet:
    text = tree.tidied(files.decode(data, origin, "sheet")).replace("\t", "  ")
    if text.count("\0") > len(text) / 10 or text.startswith(("%PDF", "{\\rtf", "PK\3\4")):
        raise InputError(f"{origin}: this is not a plain text file. Save it as text.", "sheet")
    lines = text.split("\n")
    if len(lines) + text.count(":") > MOST_LINES:
        raise InputError(f"{origin}: the sheet is over the limit of {MOST_LINES:,} lines.", "sheet")
    if text.lstrip().startswith("{"):
        try:
            pairs = json.loads(text, parse_float=str, parse_int=str, object_pairs_hook=list)
            return _from_pairs(pairs, origin)
        except (ValueError, RecursionError):
            pass  # Broken JSON still has lines that can be read.
    return _from_lines(lines, origin)._replace(first_line=lines[0])


def load_sheet(source: Sheet | str | os.PathLike[str] | Mapping[str, Any]) -> Sheet:
    if isinstance(source, Sheet):
        return source
    if isinstance(source, Mapping):
        return _from_pairs(source.items(), "sheet")
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"a sheet is a path or a dict, not {type(source).__name__}.")
    name = os.fspath(source)
    return read_sheet(files.read_bytes(name, LARGEST_SHEET, "sheet"), name)


def from_argument(argument: str) -> Sheet:
    """A command's SHEET: a path, or `-`."""
    if argument != "-":
        return load_sheet(argument)
    data = files.read_stream(sys.stdin.buffer, "standard input", LARGEST_SHEET, "sheet")
    return read_sheet(data, "standard input")
