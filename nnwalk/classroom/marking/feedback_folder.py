"""Putting new pages of feedback in the place of the old, and keeping any work done by hand."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Container
from pathlib import Path

from nnwalk import files
from nnwalk.classroom.records import first_unused, make_folder, read_record, record_text
from nnwalk.render.formats import SUFFIXES

FEEDBACK = "feedback"
# The hash of each page as it was written, by which a change by hand is noticed.
DIGESTS = "feedback.json"
# It stands for the hash of a page that has no record, and equals no real one.
UNKNOWN = "?"


def digest_of(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def last_written(marks: Path, stems: Container[str]) -> dict[str, str]:
    """With no record, any page may be ours, and may have been changed."""
    if os.path.isfile(marks / DIGESTS):
        return read_record(marks / DIGESTS, lambda record: dict(record["pages"]))
    pages = (marks / FEEDBACK).glob("*")
    return {x.name: UNKNOWN for x in pages if x.stem in stems and x.suffix in SUFFIXES.values()}


def publish_feedback(draft: Path, marks: Path, old: dict[str, str]) -> Path | None:
    """An old page goes even where no new one takes its name. Other files stay.

    So does a page that was changed by hand, unless it is out of date. It is then moved to the
    folder that is returned.
    """
    make_folder(folder := marks / FEEDBACK)
    new = {page.name: digest_of(page) for page in sorted((draft / FEEDBACK).iterdir())}
    kept = first_unused(lambda number: marks / f"{FEEDBACK}-edited-{number}")
    for name in old | new:
        if os.path.isfile(page := folder / name):
            if old.get(name) == new.get(name):  # It is up to date, with any changes by hand.
                continue
            if digest_of(page) not in (old.get(name), new.get(name)):
                make_folder(kept)
                os.replace(page, kept / name)
            elif name not in new:
                page.unlink()
        if name in new:
            os.replace(draft / FEEDBACK / name, page)
    files.write_whole(marks / DIGESTS, record_text({"pages": new}))
    return kept if kept.exists() else None
