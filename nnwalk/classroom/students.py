"""A student, the ids that they go by, and a file name for any id."""

from __future__ import annotations

import hashlib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Container, Sequence
from typing import NamedTuple

from nnwalk.classroom.cells import as_text
from nnwalk.errors import InputError, clipped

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
    # Their id as a later roster has it, where that has lost or regained its leading zeros.
    respelt_id: str = ""

    @property
    def ids(self) -> list[str]:
        return [self.id, self.respelt_id] if self.respelt_id else [self.id]

    @property
    def label(self) -> str:
        return f"{self.name} ({self.id})" if self.name else self.id


def composed(text: str) -> str:
    """macOS spells the ë of a file name as two characters."""
    return unicodedata.normalize("NFC", text)


def folded(text: str) -> str:
    """The same text for any two names that some file system would treat as one."""
    return composed(unicodedata.normalize("NFD", text).upper().casefold())


def without_zeros(id: str) -> str:
    """What a spreadsheet makes of an id such as 00123."""
    return (id.lstrip("0") or "0") if id.isdecimal() else id


class Directory:
    """Finds a student by any id that the roster has for them. Their own id comes first."""

    def __init__(self, students: Sequence[Student], where: str) -> None:
        self._where = where
        self._by_id = {spelt(each.id): each for spelt in (as_text, str) for each in students}
        self._by_any: dict[str, list[Student]] = defaultdict(list)
        for each in students:
            others = (each.email, each.school_id, each.login, each.canvas_id)
            for id in {folded(id) for id in (*each.ids, each.stem, *others) if id}:
                self._by_any[id].append(each)

    def find(self, id: str) -> Student:
        found = [self._by_id[id]] if id in self._by_id else self._by_any.get(folded(id), [])
        if len(found) > 1:
            rivals = " or ".join(each.label for each in found[:4])
            raise InputError(f"'{clipped(id)}' could be {rivals}. Give the id of one.")
        if not found:
            # An id that is nearly the same is somebody else's, so none is suggested.
            raise InputError(
                f"{self._where} has no student '{clipped(id)}'. "
                "Give their id, school id, username or email, as the roster has it."
            )
        return found[0]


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
