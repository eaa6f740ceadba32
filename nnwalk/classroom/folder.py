"""The folder that `assign` writes.

assignment.json    the seed, the homework, the pages' format and the students
handouts/ID/       question.*, answers.yaml
private/ID/        spec.yaml, key.yaml, solution.*
print/             papers.pdf, keys.pdf
replaced/N/        the pages that a later run wrote anew
"""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from nnwalk import files
from nnwalk.classroom.homework import reading
from nnwalk.classroom.homework.questions import Homework
from nnwalk.classroom.records import make_folder, read_record, record_text
from nnwalk.classroom.roster import Roster
from nnwalk.classroom.students import Directory, Student
from nnwalk.compute.network import Origin
from nnwalk.errors import InputError
from nnwalk.files import ASSIGNMENT_RECORD
from nnwalk.render.formats import PAPERS, SUFFIXES
from nnwalk.spec.load import LARGEST_SPEC
from nnwalk.spec.tree import TextNode


def student_fields(student: Student) -> dict[str, str]:
    return {key: value for key, value in student._asdict().items() if value}


def points_texts(points: Mapping[str, Fraction]) -> dict[str, str]:
    return {heading: str(number) for heading, number in points.items()}


def points_in(record: Mapping[str, Any]) -> dict[str, Fraction]:
    return {heading: Fraction(text) for heading, text in record.get("canvas_points", {}).items()}


@lru_cache(maxsize=2)
def _parsed(text: str, origin: Origin) -> Homework:
    return reading.from_text(text, origin)


class Assignment(NamedTuple):
    path: Path
    # The instructor's numbers as YAML, with the class's min_decimals. It never changes.
    template: str
    # None where everyone has the spec as written.
    seed: str | None
    id_column: str = ""
    students: tuple[Student, ...] = ()
    page_format: str = "html"
    # For each question, the places at which a variant must show its slips. None means min_decimals.
    draw_decimals: tuple[int | None, ...] = (None,)
    # The ids of those who are not on the latest roster.
    dropped: frozenset[str] = frozenset()
    # The full marks that the roster states, by the headings of their columns.
    canvas_points: Mapping[str, Fraction] = {}
    # The template with the latest words and points, where it has any.
    worded: str = ""
    paper: str = "a4"
    # It has print/, which every run keeps up to date.
    is_printed: bool = False
    # Its `students` are an exam's versions, and it has no handouts/.
    has_versions: bool = False

    @property
    def fingerprint(self) -> str:
        """Tells one assignment from another, and survives late students and a moved folder."""
        return hashlib.sha256(json.dumps([self.template, self.seed]).encode()).hexdigest()

    def listing(self, roster: Roster) -> Assignment:
        """With what the latest roster says of the class."""
        listed = {student.id for student in roster.students}
        return self._replace(
            id_column=roster.id_column,
            dropped=frozenset(student.id for student in self.students) - listed,
            canvas_points={**self.canvas_points, **roster.canvas_points},
        )

    def without_students(self) -> Assignment:
        """For a worker process, which would otherwise be sent the whole roster with each batch."""
        return self._replace(students=(), dropped=frozenset())

    def label(self, student: Student) -> str:
        return f"Version {student.id}" if self.has_versions else student.label

    @property
    def papers_path(self) -> Path:
        return self.path / "print" / "papers.pdf"

    @property
    def keys_path(self) -> Path:
        return self.path / "print" / "keys.pdf"

    def handout(self, student: Student) -> Path:
        return self.path / "handouts" / student.stem

    def spec_path(self, student: Student) -> Path:
        return self.path.joinpath("private", student.stem, "spec.yaml")

    def key_path(self, student: Student) -> Path:
        return self.spec_path(student).with_name("key.yaml")

    def class_homework(self, overrides: Mapping[str, TextNode] = {}) -> Homework:
        """With the instructor's own numbers. `overrides` replace marking keys."""
        homework = _parsed(self.worded or self.template, Origin(str(self.path / ASSIGNMENT_RECORD)))
        return homework.with_marking(overrides)

    def has_class_numbers(self, student: Student) -> bool:
        """Whether everyone has the same numbers, and nobody has edited this student's."""
        if self.seed is not None:
            return False
        stored = files.read_bytes(self.spec_path(student), LARGEST_SPEC, "spec")
        return stored == self.template.encode()

    def homework(self, student: Student, overrides: Mapping[str, TextNode] = {}) -> Homework:
        """The student's numbers, under the class's words and points."""
        path, worded = self.spec_path(student), self.class_homework()
        # We wrote this file, so its encoding need not be detected.
        own = reading.from_file(os.fspath(path), encoding="utf-8-sig")
        if list(map(type, own.sources)) != list(map(type, worded.sources)):
            raise InputError(
                f"{path}: it has other questions than {ASSIGNMENT_RECORD} has. Restore it."
            )
        return worded.with_numbers_of(own).with_marking(overrides)

    def student(self, id: str) -> Student:
        return Directory(self.students, str(self.path)).find(id)

    def save(self) -> None:
        make_folder(self.path)
        fields = {
            "seed": self.seed,
            "spec": self.template,
            "worded": self.worded,
            "id_column": self.id_column,
            "draw_decimals": self.draw_decimals,
            "page_format": self.page_format,
            "paper": self.paper,
            "is_printed": self.is_printed,
            "has_versions": self.has_versions,
            "students": list(map(student_fields, self.students)),
            "dropped": sorted(self.dropped),
            "canvas_points": points_texts(self.canvas_points),
        }
        files.write_whole(self.path / ASSIGNMENT_RECORD, record_text(fields))


def stored_assignment(path: str | os.PathLike[str]) -> Assignment:
    """The assignment in a folder, finished or not."""
    folder = Path(path)
    if not os.path.isfile(folder / ASSIGNMENT_RECORD):
        raise InputError(
            f"{folder}: it has no {ASSIGNMENT_RECORD}. Name a folder that `nnwalk assign` wrote."
        )

    def build(record: dict[str, Any]) -> Assignment:
        students = tuple(Student(**fields) for fields in record["students"])
        if not students:
            raise ValueError
        for student in students:
            if Path(student.stem).name != student.stem or not student.stem[:1].isalnum():
                raise ValueError(student.stem)
        if (format := record.get("page_format", "html")) not in SUFFIXES:
            raise ValueError(format)
        if (paper := record.get("paper", "a4")) not in PAPERS:
            raise ValueError(paper)
        spec, seed = record["spec"], record["seed"]
        places = tuple(record.get("draw_decimals", [None]))
        if not all(isinstance(each, int | None) for each in places):
            raise ValueError(places)
        assignment = Assignment(folder, spec, seed, record["id_column"], students, format, places)
        return assignment._replace(
            dropped=frozenset(record.get("dropped", ())),
            canvas_points=points_in(record),
            worded=str(record.get("worded", "")),
            paper=paper,
            is_printed=bool(record.get("is_printed")),
            has_versions=bool(record.get("has_versions")),
        )

    return read_record(folder / ASSIGNMENT_RECORD, build)


def finished_assignment(path: str | os.PathLike[str]) -> Assignment:
    assignment = stored_assignment(path)
    for student in assignment.students:
        if not os.path.isfile(spec := assignment.spec_path(student)):
            raise InputError(f"{spec} is missing. Run the same `nnwalk assign` again to finish.")
    return assignment
