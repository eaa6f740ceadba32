"""What each student last handed in, so that a run on late work alone loses nobody's marks.

The sheets are kept and not their marks, so that new options and overrides reach everyone.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from nnwalk import files
from nnwalk.classroom.outcomes import Outcome, Unmarked
from nnwalk.classroom.records import read_record, record_text
from nnwalk.errors import InputError

SHEETS = "sheets.json"
LARGEST_SHEETS = 1000 * files.MEGABYTE
# A character for each byte, so that a sheet in any encoding comes back as it was.
_BYTES = "latin-1"


class Kept(NamedTuple):
    files: tuple[str, ...]
    sheet: bytes | Unmarked


def kept_text(outcomes: Sequence[Outcome]) -> str:
    def stored(sheet: bytes | Unmarked) -> str | Unmarked:
        return sheet.decode(_BYTES) if isinstance(sheet, bytes) else sheet

    sheets = {each.student.id: [each.files, stored(each.sheet)] for each in outcomes if each.files}
    return record_text({"sheets": sheets})


def kept_in(folder: Path) -> dict[str, Kept]:
    if not os.path.lexists(folder / SHEETS):
        raise InputError(
            f"{folder / SHEETS} is missing, so the earlier marks cannot be kept. "
            "Restore it, or start over with --fresh."
        )

    def build(record: dict[str, Any]) -> dict[str, Kept]:
        return {
            id: Kept(
                tuple(names), kept.encode(_BYTES) if isinstance(kept, str) else Unmarked(*kept)
            )
            for id, (names, kept) in record["sheets"].items()
        }

    return read_record(folder / SHEETS, build, LARGEST_SHEETS)
