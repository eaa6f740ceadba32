"""Whose file is it? The platform says, or else the file's name. The sheet itself never does."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from nnwalk.classroom.students import Student, folded

_CANVAS = re.compile(
    r"(?P<name>.*?)_(?P<late>late_)?(?P<number>[0-9]+)_"
    r"(?:(?P<upload>[0-9]+)_(?P<file>.+)|(?:text|link)\.html)",
    re.IGNORECASE,
)
_CANVAS_ANONYMOUS = re.compile(r"(?:LATE_)?anon_[^_]+_.+")
_MOODLE = re.compile(
    r"(?:^|/)(?P<name>[^/]*)_(?P<number>[0-9]+)_assignsubmission_[a-z]+[_/]*(?P<file>.*)"
)
# An extension, or what a browser or a file manager adds to a second copy.
_ENDING = re.compile(r"(?:\.[a-z][a-z0-9]{0,4}| ?\(\d+\)|(?: -)? copy(?: \d+)?)$", re.IGNORECASE)
_SHEET_ENDING = re.compile(r"(?:\.(?:ya?ml|json|txt)| ?\(\d+\)|(?: -)? copy(?: \d+)?)$", re.I)
# What Canvas adds to a name that the student has used before.
_REPEAT = re.compile(r"-\d{1,2}$")
_PIECE = re.compile(r"[^-_ ,()\[\]]+")
# Within a longer file name, a shorter id than this could as well be the homework's number.
SHORTEST_INNER_ID = 3
# A file name is searched for ids only up to this many words.
MOST_PIECES = 12
# What a Moodle download calls everyone when marking is anonymous.
_ANONYMOUS = "participant"

Index = dict[str, list[Student]]


class Match(NamedTuple):
    student: Student | None
    # Why there is no student.
    reason: str = ""
    # What a Canvas download calls them.
    canvas_id: str = ""


def is_late(path: str) -> bool:
    """Whether Canvas has marked the file LATE."""
    file = path.rpartition("/")[2]
    canvas = _CANVAS.fullmatch(file)
    return file.startswith("LATE_anon_") or bool(canvas and canvas["late"])


def canvas_upload(path: str) -> int | None:
    """Canvas's number for the file. A later upload has a higher one."""
    canvas = _CANVAS.fullmatch(path.rpartition("/")[2])
    return int(canvas["upload"][:30]) if canvas and canvas["upload"] else None


def _words(name: str) -> list[str]:
    """Without case, accents or punctuation, which platforms drop from file names."""
    bare = unicodedata.normalize("NFKD", name).casefold()
    return ["".join(filter(str.isalnum, word)) for word in re.split(r"[\s,]+", bare)]


def _name_orders(student: Student) -> set[str]:
    """`Jane M Doe` may be `janemdoe` or `doejanem`."""
    words = _words(student.name)
    return {"".join(words[turn:] + words[:turn]) for turn in range(len(words))}


def _bare_names(file: str) -> Iterator[str]:
    """`s001 (1).yaml.txt` with less and less of its ending."""
    if not _SHEET_ENDING.search(file):
        yield file
    # Any extension goes once; in `jane.doe.yaml`, `.doe` is none.
    yield (bare := _ENDING.sub("", file).strip())
    while (shorter := _SHEET_ENDING.sub("", bare).strip()) != bare:
        yield (bare := shorter)


def _goes_by(student: Student, name: str, number: str) -> bool:
    """Whether a Moodle download could call this participant so."""
    own, words = set(_words(student.name)) - {""}, _words(name)
    word = "".join(words)
    is_anonymous = word == _ANONYMOUS or word + number == "".join(_words(student.id))
    return is_anonymous or (bool(own) and own <= set(words))


class Matcher:
    def __init__(self, students: Sequence[Student]) -> None:
        self._students = students
        self._by_stem = self._index(lambda student: [student.stem])
        self._by_id = self._index(lambda student: [student.id])
        self._by_folded = self._index(
            lambda student: set(map(folded, [*student.ids, student.stem]))
        )
        self._by_canvas_id = self._index(lambda student: [student.canvas_id])
        self._by_participant = self._index(lambda student: [student.moodle_participant])

    def _index(self, keys: Callable[[Student], Iterable[str]]) -> Index:
        index: Index = defaultdict(list)
        for student in self._students:
            for key in filter(None, keys(student)):
                index[key].append(student)
        return dict(index)

    @cached_property
    def _by_name(self) -> Index:
        return self._index(_name_orders)

    def _named(self, name: str) -> list[Student]:
        return self._by_name.get("".join(_words(name)), [])

    def _called(self, words: Iterable[str]) -> list[Student]:
        """Whoever has the first of these words that is an id."""
        for word in words:
            exact = self._by_stem.get(word) or self._by_id.get(word)
            if found := exact or self._by_folded.get(folded(word)):
                return found
        return []

    def _mentioned(self, file: str) -> list[Student]:
        """Those whose id is the file's name, or stands in it, as in `s002-1` and `hw3_s002`."""
        *_, bare = names = list(_bare_names(file))
        if found := self._called([*names, _REPEAT.sub("", bare)]):
            return found
        pieces = list(_PIECE.finditer(bare))[:MOST_PIECES]
        reached = 0
        for place, first in enumerate(pieces):
            # The longest first, since `ann_lee` is no mention of `ann` or of `lee`.
            for last in reversed(pieces[place:]):
                word = bare[first.start() : last.end()]
                if last.end() <= reached or len(word) < SHORTEST_INNER_ID:
                    break
                if called := self._called([word]):
                    found = found + [student for student in called if student not in found]
                    reached = last.end()
        return found

    def match(self, path: str) -> Match:
        *folders, file = path.split("/")
        if moodle := _MOODLE.search(path):
            return self._from_moodle(moodle)
        # An id may itself look like a Canvas name, as a_1_2_b does.
        by_file = self._called(_bare_names(file))
        if not by_file and _CANVAS_ANONYMOUS.fullmatch(file):
            return Match(None, "Canvas has made it anonymous")
        by_folder = self._called(folders[-1:])
        if not by_file and (canvas := _CANVAS.fullmatch(file)):
            found = self._from_canvas(canvas)
            if found.student or not by_folder:
                return found
        if by_file and by_folder and by_file != by_folder:
            return Match(None, "its folder and its name belong to different students")
        *_, bare = _bare_names(file)
        students = by_file or by_folder or self._mentioned(file) or self._named(bare)
        return _only(students, "its name holds no student's id")

    def _from_moodle(self, download: re.Match[str]) -> Match:
        # Moodle's number is no user id: only this assignment's grading worksheet knows it.
        namesakes = self._named(download["name"])
        # For a group's work it is the group's id, which some participant may happen to have too.
        numbered = [
            each
            for each in self._by_participant.get(download["number"], [])
            if namesakes or _goes_by(each, download["name"], download["number"])
        ]
        return self._settled(numbered, namesakes, download["file"].split("/")[-1], "Moodle")

    def _from_canvas(self, download: re.Match[str]) -> Match:
        number, file = download["number"], download["file"] or ""
        if self._by_canvas_id:
            return _only(self._by_canvas_id.get(number, []), f"no student has Canvas ID {number}")
        namesakes = self._named(download["name"])
        # A plain roster's ids may be Canvas's, or just happen to be the same numbers.
        numbered = [
            each for each in self._by_id.get(number, []) if each in namesakes or not each.name
        ]
        return self._settled(numbered, namesakes, file, "Canvas")._replace(canvas_id=number)

    def _settled(
        self, numbered: list[Student], namesakes: list[Student], file: str, platform: str
    ) -> Match:
        """The platform's number, then its name, and last the name that the student typed."""
        if numbered and (not namesakes or numbered[0] in namesakes):
            return _only(numbered, "")
        if numbered:
            return Match(None, f"its {platform} number and name belong to different students")
        by_file = self._mentioned(file)
        agreed = [student for student in by_file if student in namesakes]
        return _only(agreed or namesakes or by_file, f"its {platform} name is not on the roster")


def _only(students: list[Student], otherwise: str) -> Match:
    if len(students) > 1:
        return Match(None, f"it could belong to {' or '.join(each.id for each in students[:4])}")
    return Match(students[0]) if students else Match(None, otherwise)
