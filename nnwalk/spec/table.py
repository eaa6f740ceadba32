"""The bytes of a CSV file, as people save one → a header, and rows that know their lines."""

from __future__ import annotations

import csv
import io
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from nnwalk import files
from nnwalk.errors import InputError, Source, clipped
from nnwalk.spec.tree import squeezed

LARGEST_TABLE = 64 * files.MEGABYTE
MOST_ROWS = 10**6
MOST_CELLS = 10**7
# The header is looked for among this many rows.
OPENING_ROWS = 60
# A comma comes last, as it is also found inside names and numbers.
DELIMITERS = "\t;,"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def column_key(name: str) -> str:
    """`Student ID`, `student_id` and `STUDENT-ID` are one column."""
    return squeezed(" ".join(unicodedata.normalize("NFC", name).casefold().split()))


class Table(NamedTuple):
    origin: str
    source: Source
    delimiter: str
    header: list[str]
    header_line: int
    # Each is as long as the header. Cells are stripped, and empty rows are left out.
    rows: list[list[str]]
    # The line of the file on which each row starts.
    lines: list[int]

    def fault(self, problem: str, line: int = 0) -> InputError:
        return _fault(self.origin, self.source, problem, line)

    def column(self, *names: str) -> int | None:
        """The place of the first of these names that the header has, in any letter case."""
        keys = list(map(column_key, self.header))
        for name in names:
            if self.header.count(name) == 1:
                return self.header.index(name)
            if keys.count(key := column_key(name)) > 1:
                problem = f"two columns are called '{clipped(name)}'. Rename one."
                raise self.fault(problem, self.header_line)
            if key in keys:
                return keys.index(key)
        return None


def _fault(origin: str, source: Source, problem: str, line: int = 0) -> InputError:
    return InputError(f"{origin}{f', line {line}' if line else ''}: {problem}", source)


def _text(data: bytes, origin: str, source: Source) -> str:
    if data.startswith(_WORKBOOKS):
        raise _fault(origin, source, "this is a workbook. Save the sheet as CSV UTF-8.")
    if "\0" in (text := files.decode(data, origin, source)):
        raise _fault(origin, source, "this is not a text file. Save it as CSV UTF-8.")
    return text.replace("\ufeff", "").replace("\u200b", "")


class _BadRow(Exception):
    def __init__(self, line: int) -> None:
        self.line = line


def _rows(text: str, delimiter: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    """Each row that has something in it, less its trailing empty cells, with its line."""
    stream = io.StringIO(text, newline=None)
    reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for raw in reader:
            cells = list(map(str.strip, raw))
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        if strict:
            raise _BadRow(line) from None


class _Layout(NamedTuple):
    fit: tuple[int, int]
    delimiter: str
    titles: int


def _layout(opening: str, delimiter: str, wanted: set[str]) -> _Layout:
    """How well a delimiter splits the file, and how many title rows it leaves above the header."""
    rows = [cells for _, cells in islice(_rows(opening, delimiter, False), OPENING_ROWS)]
    if not rows:
        return _Layout((0, 0), delimiter, 0)
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    width, count = max(widths.items(), key=lambda item: item[::-1], default=(1, 0))
    if count < 2 < len(rows):
        width, count = 1, 0
    named = [len(wanted.intersection(map(column_key, cells))) for cells in rows]
    titles = max(range(len(rows)), key=lambda row: (named[row], len(rows[row]) >= width))
    # A row with numbers in it is no header if names stand right above, however few.
    if titles and not named[titles] and len(rows[titles - 1]) > 1:
        titles -= any(cell.lstrip("-")[:1].isdigit() for cell in rows[titles])
    # Commas in a title or two must not outvote the real delimiter.
    return _Layout((named[titles], count + 2 * (count > 1 and delimiter != ",")), delimiter, titles)


def read_table(data: bytes, origin: str, source: Source, wanted: Collection[str] = ()) -> Table:
    """`wanted` are column names that the caller may ask for; they help to find the header."""
    text, keys = _text(data, origin, source), set(map(column_key, wanted))
    layouts = [_layout(text[: files.MEGABYTE], delimiter, keys) for delimiter in DELIMITERS]
    _, delimiter, titles = max(layouts, key=lambda layout: layout.fit)
    too_big = f"it is over the limit of {MOST_ROWS:,} rows or {MOST_CELLS:,} cells."
    if text.count(delimiter) > MOST_CELLS or max(map(text.count, "\r\n")) > 3 * MOST_ROWS:
        raise _fault(origin, source, too_big)
    try:
        found = islice(_rows(text, delimiter, True), titles, None)
        header_line, header = next(found, (0, []))
        table = Table(origin, source, delimiter, header, header_line, [], [])
        if not header:
            raise table.fault("the file is empty.")
        most = min(MOST_ROWS, MOST_CELLS // len(header))
        for line, cells in islice(found, most + 1):
            if (missing := len(header) - len(cells)) < 0:
                raise table.fault(
                    f"the row has {len(cells)} cells, but the header on line {header_line} has "
                    f"{len(header)}. Name every column, and put quotes round a cell that has a "
                    f"{'tab' if delimiter.isspace() else repr(delimiter)} in it.",
                    line,
                )
            table.rows.append(cells + [""] * missing if missing else cells)
            table.lines.append(line)
    except _BadRow as bad:
        problem = 'a quote is out of place. Close each one, and write "" for one inside a cell.'
        raise _fault(origin, source, problem, bad.line) from None
    if len(table.rows) > most:
        raise table.fault(too_big)
    return table


def load_table(path: str | Path, source: Source, wanted: Collection[str] = ()) -> Table:
    return read_table(files.read_bytes(path, LARGEST_TABLE, source), str(path), source, wanted)
