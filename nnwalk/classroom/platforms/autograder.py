"""What runs on Gradescope: `python3 -m nnwalk.classroom.platforms.autograder ROOT`."""

from __future__ import annotations

import json
import sys
from collections.abc import Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

from nnwalk import files
from nnwalk.classroom.homework import reading
from nnwalk.classroom.homework.pages import handout_page
from nnwalk.classroom.homework.task import HomeworkTask
from nnwalk.classroom.platforms.gradescope import CLASS_FILE
from nnwalk.classroom.platforms.results import gradescope_results, gradescope_unmarked
from nnwalk.classroom.records import read_record
from nnwalk.classroom.students import folded
from nnwalk.classroom.submissions.likeliest import likeliest
from nnwalk.classroom.submissions.reading import Unmarked, marked
from nnwalk.classroom.submissions.uploads import folder_uploads
from nnwalk.compute.network import Origin
from nnwalk.errors import InputError, clipped
from nnwalk.explain.figures import Style
from nnwalk.grading.marks import Marks, score_text
from nnwalk.render import formats
from nnwalk.render.plain import printable

Fields = Mapping[str, Any]


def find_student(user: Fields, students: Sequence[Fields]) -> Fields | None:
    """By school id, then by email. A user's `id` is Gradescope's own, and means nothing here."""
    sid, email = (str(user.get(key) or "").strip() for key in ("sid", "email"))
    without_email = [student for student in students if "email" not in student]
    for word, among, keys in (
        (sid, students, ("school_id",)),
        (email, students, ("email", "login", "id")),
        (sid, students, ("id", "respelt_id", "login")),
        (email.partition("@")[0], without_email, ("login", "id")),
    ):
        for spelling in (str, folded):
            found = [s for s in among if spelling(word) in (spelling(s.get(k, "")) for k in keys)]
            if word and len(found) == 1:
                return found[0]
    return None


def _members(root: Path, students: Sequence[Fields]) -> list[Fields]:
    """The uploader, and any partners, in the order of their ids."""
    try:
        users = json.loads((root / "submission_metadata.json").read_bytes())["users"]
        found = [student for user in users if (student := find_student(user, students))]
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        raise InputError("Gradescope did not say who you are. Tell your instructor.") from None
    if not found:
        who = clipped(", ".join(str(user.get("email")) for user in users), 200) or "The uploader"
        raise InputError(
            f"{who} is not on this assignment's roster. "
            "Ask your instructor to add your student id or email, and to export it again."
        )
    return sorted(found, key=lambda student: student["id"])


def _marks(task: HomeworkTask, folder: Path) -> Marks:
    uploads = likeliest(folder_uploads(folder))
    if len(uploads) != 1:
        names = clipped(", ".join(upload.name for upload in uploads), 200) or "nothing"
        raise InputError(f"You uploaded {names}. Upload one answer sheet.")
    if isinstance(marks := marked(task, uploads[0].read(), uploads[0].name), Unmarked):
        raise InputError(marks.reason)
    return marks


def _scaled(results: dict[str, Any], marks: Marks, total: Fraction) -> dict[str, Any]:
    factor = total / marks.max_score
    for test in results["tests"]:
        item = marks.items[test["name"]]
        test["score"] = float(score_text(item.points * factor))
        test["max_score"] = float(score_text(item.max_points * factor))
    score = score_text(marks.score * factor)
    output = f"Scaled, your score is {score} out of {score_text(total)}.\n\n{results['output']}"
    return {**results, "score": float(score), "output": output}


def _results_against(owner: Fields, root: Path, total: str | None) -> dict[str, Any]:
    task = HomeworkTask(reading.from_text(owner["spec"], Origin("your question")))
    try:
        marks = _marks(task, root / "submission")
        results = gradescope_results(marks)
        if total:
            results = _scaled(results, marks, Fraction(total))
    except InputError as error:
        results = gradescope_unmarked(str(error))
    whose = f"These numbers are for {printable(owner['id'])}.\n\n" if "id" in owner else ""
    question = str(formats.render(handout_page(task, Style(), room=False), "text"))
    results["output"] = (
        f"{results['output'].rstrip()}\n\n\nYOUR QUESTION\n\n{whose}{question}\n"
        f"Copy these lines into answers.yaml, fill them in, and upload it.\n\n{task.sheet_text()}"
    )
    return results


def results_for(root: Path) -> dict[str, Any]:
    course = read_record(root / "source" / CLASS_FILE, dict)
    try:
        members = [course] if course["spec"] else _members(root, course["students"])
    except InputError as error:
        return gradescope_unmarked(str(error))
    # A group may work any member's numbers, so that adding a partner never lowers its mark.
    each = (_results_against(member, root, course["total"]) for member in members)
    return max(each, key=lambda results: results["score"])


if __name__ == "__main__":
    root_folder = Path(sys.argv[1])
    files.write_whole(root_folder / "results/results.json", json.dumps(results_for(root_folder)))
