"""A student, and a file name for any id."""

from __future__ import annotations

import hashlib
import re
import unicodedata
from collections.abc import Container
from typing import NamedTuple

LONGEST_STEM = 80  # In bytes: file systems stop at 255.
_PLAIN = re.compile(r"[^\W_](?:[\w.@+ -]*\w)?")
_WINDOWS_DEVICE = re.compile(r"(?:con|prn|aux|nul|(?:com|lpt)\d) *(?:\..*)?", re.IGNORECASE)


class Student(NamedTuple):
    id: str
    name: str = ""
    # What else the roster knows them by, for matching on a platform.
    email: str = ""
    school_id: str = ""
    login: str = ""
    canvas_id: str = ""
    section: str = ""
    moodle_participant: str = ""
    # The name of their folders and files.
    stem: str = ""

    @property
    def label(self) -> str:
        return f"{self.name} ({self.id})" if self.name else self.id


def composed(text: str) -> str:
    """macOS spells the ë of a file name as two characters."""
    return unicodedata.normalize("NFC", text)


def folded(text: str) -> str:
    """Alike for all names that some file system takes for one."""
    return composed(unicodedata.normalize("NFD", text).upper().casefold())


def stem_for(id: str, taken: Container[str]) -> str:
    """The id itself where every file system takes it, and otherwise its letters and a hash.

    `taken` holds the other students' stems, folded.
    """
    is_plain = _PLAIN.fullmatch(id) and not _WINDOWS_DEVICE.fullmatch(id)
    stem = id if is_plain and len(id.encode()) <= LONGEST_STEM else ""
    letters = "_".join(re.findall(r"[^\W_]+", id))[:16] or "id"
    while not stem or folded(stem) in taken:
        stem = f"{letters}-{hashlib.sha256((id + stem).encode()).hexdigest()[:8]}"
    return stem
