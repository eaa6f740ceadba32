"""The homework file, its pages, its sheet and its exports."""

import html
import json
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from homework import SPEC, assign, snapshot, spec_of, write
from jsonschema import Draft7Validator
from platforms import bank, gaps_of, is_accepted, unpack, upload

import nnwalk
from nnwalk.classroom.homework import reading
from nnwalk.classroom.homework.pages import handout_page, marks_page, paragraphs, solution_page
from nnwalk.classroom.homework.reading import as_homework
from nnwalk.classroom.homework.task import HomeworkTask
from nnwalk.classroom.platforms.autograder import results_for
from nnwalk.classroom.platforms.moodle import question_bank
from nnwalk.compute.network import Origin
from nnwalk.explain.figures import Style
from nnwalk.problems.catalogue import KINDS
from nnwalk.render import formats
from nnwalk.spec.sheet import load_sheet, read_sheet

# By pencil: z1 = (3, -1), y_hat = 7 and L = 2; then z = 5 and L = 16.
TWO = """\
title: Homework 2
due: 1 February
questions:
  - {spec: net.yaml, points: 6, ask: [z1, y_hat, L]}
  - parameters: {w: 2, b: -3}
    values: {x: 4, y: 1}
    equations: [z = w * x + b, L = (z - y)^2]
    ask: {z: 1, L: 3}
    points: 2
"""
RIGHT = "q1.z1: [3, -1]\nq1.y_hat: 7\nq1.L: 2\nq2.z: 5\nq2.L: 16\n"
MARKUP = r"Take the blame: <b>50%</b> & $x_1$ \input{a} *so* #3 {1:NUMERICAL:=2}"


@pytest.fixture(autouse=True)
def net(cli):
    write("net.yaml", SPEC)


def task_of(text):
    return HomeworkTask(reading.from_text(text, Origin("hw.yaml")))


def text_of(page):
    return " ".join(formats.render(page, "text").split())


def marks_of(sheet, homework=TWO):
    return task_of(homework).mark(read_sheet(sheet.encode(), "sheet"))


@pytest.mark.parametrize(
    "sheet",
    [
        RIGHT,
        RIGHT.replace("q", "Q").replace(":", " ="),
        RIGHT.replace(".", " "),
        "q1.z1: [3, -1], q1.y_hat: 7, q1.L: 2\nq2.z = 5, q2.L = 16",
        "Name: Student A\nq2:\n  z: 5\n  L: 16\nq1:\n  z1:\n    - 3\n    - -1\n  y_hat: 7\n  L: 2",
        "q1: {z1: [3, -1], y_hat: 7, L: 2}\nq2: {z: 5, L: 16}",
        "Question 1\nz1 = (3, -1)\ny_hat = 7\nL = 2\n\nQ2.\nz = 5\nL = 16",
        "Question 1: Homework (6 points)\nz1: 3, -1\ny_hat: 7\nL: 2\nQuestion 2:\nz: 5\nL: 16",
        "Homework 3\nProblem 1\nz1: 3, -1\ny_hat: 7\nL: 2\nExercise 2:\nz: 5\nL: 16",
        "# Homework 3\n## Question 1\nz1: 3, -1\nL: 2\n## **Problem 2**\nz: 5\nL: 16\ny_hat: 7",
        "z1: [3, -1]\ny_hat: 7\nq1.L: 2\nz: 5\nq2.L: 16",
        json.dumps({"q1": {"z1": [3, -1], "y_hat": 7, "L": 2}, "q2.z": 5, "q2.L": 16}),
    ],
)
def test_a_sheet_as_people_type_it(sheet):
    marks = marks_of(sheet)
    assert (marks.score, marks.max_score, marks.warnings) == (8, 8, [])


def test_a_sheet_may_be_a_nested_dict():
    assert task_of(TWO).mark(load_sheet({"q2": {"z": 5}, "q1.L": 2})).score == 2.5


def test_a_name_that_two_questions_ask_is_never_guessed():
    marks = marks_of("L: 2\nq3.z: 5\nq2.z: 5\n")
    assert marks.score == 0.5
    assert "Write q1.L or q2.L" in marks.warnings[0]
    assert "line 2: there is no question 3" in marks.warnings[1]
    assert len(marks.warnings) == 2
    assert marks_of("q2.z: 5\nscratch: 3").warnings[0].endswith("No question asks that name.")


def test_a_quantity_may_be_called_q1():
    keys = "{values: {x: 2}, equations: [q1 = 3 * x, y = q1 + 1]}"
    homework = f"questions: [{{spec: net.yaml}}, {keys}]"
    assert marks_of("q2:\n  q1:\n  y: 7\n", homework).items["q2.y"].verdict == "correct"
    assert marks_of("q2.q1: 6\n", homework).items["q2.q1"].verdict == "correct"


def test_each_question_has_its_own_first_mistake_and_follow_through():
    marks = marks_of("q1.z1: [3, -1]\nq1.y_hat: 6\nq1.L: 0.5\nq2.z: 8\nq2.L: 49\n")
    assert [item.points for item in marks.items.values()] == [2, 0, 2, 0, 1.5]
    assert [marks.items[name].caused_by for name in ("q1.L", "q2.L")] == [["q1.y_hat"], ["q2.z"]]
    page = text_of(marks_page(marks, Style()))
    assert re.findall(r"First mistake: (\w+)", page) == ["y_hat", "z"]
    assert re.findall(r"Score: (\S+) out of (\d)", page) == [("5.5", "8"), ("4", "6"), ("1.5", "2")]


def test_the_strictest_feedback_holds_for_every_question():
    marks = marks_of("q1.y_hat: 6\nq2.z: 8\n", f"{TWO}    feedback: score\n")
    assert text_of(marks_page(marks, Style())) == "Homework 2: your marks Score: 0 out of 8"


def test_a_handout_has_lettered_parts_with_points():
    page = text_of(handout_page(task_of(TWO), Style(), "Student A (s001)"))
    assert "Student A (s001) · Due 1 February · 8 points" in page
    assert "(b) Find the prediction ŷ. Answer as q1.y_hat. [2 points]" in page
    assert re.findall(r"\((\w)\) Find.*?\[(\S+)", page) == [
        *(("a", "2"), ("b", "2"), ("c", "2")),
        *(("a", "0.5"), ("b", "1.5")),
    ]


@pytest.mark.parametrize(
    ("ask", "labels"),
    [("z1", ["F1"]), ("dW2", ["F1", "F2", "F3", "F4", "B1", "B2", "B3"])],
)
def test_a_solution_works_only_what_leads_to_the_answers(ask, labels):
    page = solution_page(task_of(f"questions: [{{spec: net.yaml, ask: {ask}}}]"), Style())
    assert [block.label for block in page if getattr(block, "label", "")] == labels


def test_a_solution_works_the_gradient_of_the_input_where_it_is_asked():
    # By pencil: dz1 = (4, 0), so da0 is 4 times the first row of W1.
    page = text_of(solution_page(task_of("questions: [{spec: net.yaml, ask: da0}]"), Style()))
    working = page.partition("The answers")[0]
    assert "(8, −4)" in working
    assert "∂L/∂W" not in working


def test_an_architectures_solution_stops_at_the_layer_that_is_asked():
    layers = "[{conv: 4, kernel: 5}, {dense: 10}]"
    task = task_of(f"input_shape: [28, 28, 1]\narchitecture: {layers}\nask: [shape1]\n")
    page = text_of(solution_page(task, Style()))
    assert "24×24×4" in page
    assert not any(word in page for word in ("dense", "parameters", "multiplications"))


@pytest.mark.parametrize("number", [1, 4, 6, 10, 14, 15, 20, len(KINDS)])
def test_a_practice_problem_of_any_kind_is_a_question(number):
    homework = as_homework({"questions": [{"practice": number, "seed": "secret", "points": 5}]})
    task = HomeworkTask(homework)
    assert task.mark(read_sheet(task.sheet_text(filled=True).encode(), "key")).score == 5
    _, question = ElementTree.fromstring(question_bank([homework], "hw"))
    shown = [text_of(handout_page(task, Style())), question.findtext("questiontext/text")]
    assert not any("secret" in text for text in [*shown, task.sheet_text()])
    assert all(name in shown[0] for name in task.points)
    assert len(re.findall(r"\{\d+:[A-Z]+:", shown[1])) >= len(task.points)


def test_a_first_question_has_the_numbers_of_its_spec_alone_and_a_second_has_others(cli):
    assign(cli, ["s001"], folder="alone")
    assign(cli, ["s001"], spec="questions: [net.yaml, net.yaml]")
    first, second = yaml.safe_load(spec_of("s001"))["questions"]
    assert first == {"same": False, **yaml.safe_load(spec_of("s001", "alone"))}
    assert first["layers"] != second["layers"]


def test_same_keeps_one_questions_numbers(cli):
    assign(cli, ["s001", "s002"], spec=f"{TWO}    same: true\n")
    keys = [
        yaml.safe_load(Path(f"hw/private/{id}/key.yaml").read_text()) for id in ("s001", "s002")
    ]
    assert [(key["q2.z"], key["q2.L"]) for key in keys] == [(5, 16)] * 2
    assert keys[0]["q1.z1"] != keys[1]["q1.z1"]


def test_new_words_and_points_are_taken_and_an_edited_page_is_kept(cli):
    assign(cli, ["s001"], "--same", spec=TWO)
    write("sheets/s001.yaml", RIGHT)
    assert nnwalk.grade("hw", "sheets", "marks").students[0]["score"] == 8
    write("hw/handouts/s001/question.txt", "My own edit")
    numbers = spec_of("s001")
    reworded = TWO.replace("Homework 2", "Quiz").replace("points: 6", "points: 9, text: New.")
    assert "hw/replaced/1" in assign(cli, ["s001"], "--same", spec=reworded).out
    assert spec_of("s001") == numbers
    assert all(x in Path("hw/handouts/s001/question.txt").read_text() for x in ("Quiz", "New."))
    assert Path("hw/replaced/1/handouts/s001/question.txt").read_text() == "My own edit"
    assert nnwalk.grade("hw", "sheets", "marks").students[0]["score"] == 11


def test_a_rerun_repairs_a_page_and_then_has_nothing_to_do(cli):
    assign(cli, ["s001"], spec=TWO)
    whole = snapshot("hw/handouts")
    write("hw/handouts/s001/question.txt", "□□□")
    assign(cli, ["s001"], spec=TWO)
    assert snapshot("hw/handouts") == whole
    repaired = snapshot("hw")
    assign(cli, ["s001"], spec=TWO)
    assert snapshot("hw") == repaired


def test_a_new_date_reaches_the_pages_of_an_earlier_format(cli):
    assign(cli, ["s001"], spec=f"{SPEC}due: Friday\n")
    assign(cli, ["s001"], "--format", "markdown", spec=f"{SPEC}due: Monday\n")
    pages = [path.read_text() for path in Path("hw/handouts/s001").glob("question.*")]
    assert ["Due Monday" in page for page in pages] == [True, True]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("x: 4", "x: 5", "question 2"),
        ("y_hat, L]", "L]", "question 1"),
        ("points: 2", "points: 2\n    same: true", "question 2"),
        ("points: 2", "points: 2\n  - {practice: 6}", "other questions"),
    ],
)
def test_a_change_of_numbers_is_refused(cli, old, new, cause):
    assign(cli, ["s001"], spec=TWO)
    before = snapshot("hw")
    ran = assign(cli, ["s001"], spec=TWO.replace(old, new))
    assert (ran.status, cause in ran.err, snapshot("hw")) == (2, True, before)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("questions:\n", "list the questions"),
        ("questions: {spec: net.yaml}", "list the questions"),
        ("questions: [{points: 3}]", "question 1: it needs a `spec`"),
        ("questions: [{spec: net.yaml, practice: 6}]", "both `practice` and `spec`"),
        ("questions: [{spec: net.yaml, points: 0}]", "points: it must be from 0.01"),
        ("questions: [{spec: net.yaml, pionts: 2}]", "Did you mean 'points'"),
        ("questions: [{spec: net.yaml, due: Friday}]", "move it to the top"),
        ("questions: [{spec: net.yaml, text: One, two}]", "Put it in quotes"),
        ("questions: [{spec: net.yaml, ask: [z9]}]", "z9"),
        ("questions: [{spec: salary.yaml}]", "nnwalk specs salary --copy"),
        ("questions: [{spec: spec.yaml}]", "it is a homework of several questions"),
        ("questions: [{practice: 999}]", "a whole number from 1"),
        ("questions: [{practice: 6, ask: [z9]}]", "'z9' is unknown"),
        ("questions: [{practice: 6, steps: 2}]", "no use for it"),
        ("ask: z1\nquestions: [net.yaml]", "It belongs to a question"),
        ("questions:\n- spec: net.yaml\n  text: One\n    points: 2", "line 4"),
        ("questions: [net.yaml, {layers: [{W: 1, activation: relu}]}]", "question 2: "),
        (f"questions: [{'net.yaml, ' * 51}]", "the limit is 50"),
    ],
)
def test_a_faulty_homework_is_refused_with_its_cause(cli, text, cause):
    ran = assign(cli, ["s001"], spec=text)
    assert (ran.status, Path("hw").exists()) == (2, False)
    assert cause in " ".join(ran.err.split())


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        (f"{MARKUP}  # a note to myself", [MARKUP]),
        ("[Bonus] Use W = [1, 2], and  x：3", ["[Bonus] Use W = [1, 2], and x：3"]),
        ('"Quoted: yes" # note', ["Quoted: yes"]),
        ('"Bend" means activation.', ['"Bend" means activation.']),
        ("|\n      Come at\n      10:30.\n      update:\n      - a = 1", None),
        (">\n      One line\n      runs on.\n\n      Two.", ["One line runs on.", "Two."]),
        ("One line\n      runs on.", ["One line runs on."]),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_words_are_read_as_typed(typed, expected, newline):
    text = f"questions:\n  - text: {typed}\n    spec: net.yaml\n".replace("\n", newline)
    homework = task_of(text).homework
    (question,) = homework.questions
    expected = expected or ["Come at 10:30.", "update:", "- a = 1"]
    assert [block.prose[0] for block in paragraphs(question.text)] == expected
    assert task_of(homework.text()).questions[0].question.text == question.text


def worded():
    words = dict.fromkeys(["course", "instructions"], MARKUP)
    questions = [{"spec": "net.yaml", "text": MARKUP}] * 2
    return as_homework({**words, "wording": "standard", "questions": questions})


def test_the_instructors_words_stay_text_in_html_and_moodle():
    page = formats.render(handout_page(HomeworkTask(worded()), Style(), MARKUP), "html")
    _, question = ElementTree.fromstring(question_bank([worded()], "hw"))
    assert len(gaps_of(question)) == len(gaps_of_one_spec()) * 2
    for markup, count in ((page, 5), (question.findtext("questiontext/text"), 4)):
        assert "<b>50" not in markup
        assert html.unescape(re.sub("<[^>]*>", "", markup)).count(MARKUP) == count


def gaps_of_one_spec():
    return gaps_of(ElementTree.fromstring(question_bank([as_homework("net.yaml")], "hw"))[1])


@pytest.mark.parametrize("format", ["pdf", "latex"])
def test_every_page_on_paper_has_the_students_name_and_the_words_as_text(format):
    if not shutil.which("pdftotext") or (format == "latex" and not shutil.which("pdflatex")):
        pytest.skip("needs pdftotext and pdflatex")
    page = handout_page(HomeworkTask(worded()), Style(), "Student A & 50% (s001)")
    write(f"page{formats.SUFFIXES[format]}", formats.render(page, format))
    if format == "latex":
        subprocess.run(["pdflatex", "-halt-on-error", "page.tex"], check=True, capture_output=True)
    printed = subprocess.check_output(["pdftotext", "page.pdf", "-"], text=True)
    pages = printed.split("\f")[:-1]
    assert len(pages) > 1
    assert all("Student A & 50% (s001)" in each for each in pages)
    assert " ".join(printed.split()).count("Take the blame: <b>50%</b> & $x") == 4


def test_gradescope_marks_the_whole_homework(cli):
    assign(cli, ["s001", "s002"], spec=TWO)
    key = Path("hw/private/s002/key.yaml").read_text()
    first_question = {"answers.yaml": key.partition("# Question 2")[0]}
    results = results_for(upload(unpack(cli, "hw"), [{"sid": "s002"}], first_question))
    assert results["score"] == 6
    assert [test["max_score"] for test in results["tests"]] == [2, 2, 2, 0.5, 1.5]
    assert all(words in results["output"] for words in ("Due 1 February", "q2.z:"))


def test_moodle_weighs_the_gaps_by_the_points(cli):
    write("hw.yaml", TWO)
    (question,) = bank(cli, "hw.yaml", "--same")
    gaps = gaps_of(question)
    assert all(is_accepted(gap, x) for gap, x in zip(gaps, [3, -1, 7, 2, 5, 16], strict=True))
    assert [weight for weight, _ in gaps] == [2, 2, 4, 4, 1, 3]
    variants = bank(cli, "hw.yaml", "--variants", 3)
    assert len({each.findtext("questiontext/text") for each in variants}) == 3


def test_moodle_has_gaps_for_a_practice_problems_sets_and_choices():
    def bodies(number):
        homework = as_homework({"questions": [{"practice": number}]})
        _, question = ElementTree.fromstring(question_bank([homework], "hw"))
        return re.findall(r"\{\d+:([^{}]*)\}", question.findtext("questiontext/text"))

    # In the unit's problem 6, z is (3, -1, 0.5, -4), and its problem 14 has dead neurons.
    assert bodies(6)[-1].startswith("SHORTANSWER:=2, 4~%100%2,4~")
    assert "MULTICHOICE:converging~=dead~diverged~stalled" in bodies(14)


def test_the_schema_has_the_readers_keys():
    schema = nnwalk.schema("homework")
    assert schema["properties"].keys() == set(reading.KEYS)
    validator = Draft7Validator(schema)
    validator.validate(yaml.safe_load(TWO))
    assert not validator.is_valid({"questions": [{"pionts": 3}]})


def test_a_part_of_a_practice_problem_keeps_the_earlier_parts_that_it_rests_on(cli):
    spec = "questions: [{practice: 9, ask: [L_new]}, {practice: 11, ask: [kept_a]}]"
    assign(cli, ["s001"], "--same", "--format", "text", spec=spec)
    page = " ".join(Path("hw/handouts/s001/question.txt").read_text().split())
    assert "with η = 0.01, and write the new weights" in page
    assert "(That is not marked.) Run the same input" in page
    assert "Only some of this is marked." in page
    assert "And if no weight" not in page
