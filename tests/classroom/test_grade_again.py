"""What a folder of marks remembers from one run of `grade` to the next."""

import os
import random
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from homework import (
    RIGHT,
    WRONG_LOSS,
    assign,
    grades,
    read_csv,
    snapshot,
    write,
    write_aged,
    write_zip,
)

import nnwalk

BLANK = "z1:\nL:\n"
SCAN = b"%PDF-1.4\n\0\1"


def first_answers(count):
    """A sheet that earns this many marks."""
    return "".join(RIGHT.splitlines(keepends=True)[:count])


def listed(status):
    return [row for row in read_csv("marks/problems.csv") if row["status"] == status]


def changed(ran):
    return {e["id"]: (e["old"]["score"], e["new"]["score"]) for e in ran.json["changes"]}


def test_late_work_alone_leaves_everyone_else_as_they_were(cli, grade):
    sheets = {"a_71_1_s001.yaml": RIGHT.encode("utf-16"), "s002.yaml": WRONG_LOSS, "s003.pdf": "\0"}
    write_zip("in.zip", sheets)
    grade("--total", "8", "--format", "html", source="in.zip")
    before, items = snapshot("marks/feedback"), read_csv("marks/items.csv")
    os.remove("in.zip")
    write("late/s004.yaml", RIGHT)
    assert "the work of 3 students" in grade(source="late").out
    scores = [("8", "graded"), ("7.5", "graded"), ("", "unreadable"), ("8", "graded")]
    assert list(grades().values()) == scores
    assert before.items() < snapshot("marks/feedback").items()
    assert read_csv("marks/items.csv")[:32] == items
    assert ",71,,,,8" in cli("export", "canvas", "marks").out.splitlines()
    assert "Score: 7.5 out of 8" in grade("--student", "s002", source="late").out

    assert grade("--total", "32", "--json", source="late").json["kept"] == ["s001", "s002", "s003"]
    assert grades()["s002"] == ("30", "graded")
    os.remove("marks/sheets.json")
    assert "--fresh" in grade(source="late").err
    grade("--fresh", source="late")
    assert list(grades().values()) == [*[("", "absent")] * 3, ("16", "graded")]


def test_a_kept_sheet_gives_way_to_a_new_one_or_to_its_true_owner(grade):
    grade()
    write("fix.csv", "id,file\ns003,s001.yaml\n")
    grade("--overrides", "fix.csv")
    write("late/s002.yaml", RIGHT)
    assert "Warning" not in grade(source="late").err
    assert [score for score, _ in grades().values()] == ["", "16", "16", ""]


def test_reruns_and_regrades_remember_the_marking_options(grade):
    write("in/s003.yaml", "z1: [3, -1]\ny_hat: 6\nL: 0.5\n")
    options = {"ask": {"z1": 1, "y_hat": 1, "L": 2}, "follow_through": 0.5, "feedback": "score"}
    nnwalk.grade("hw", "in", "marks", total=10, **options)
    before = snapshot("marks")
    assert "Score: 5 out of 10" in (page := grade("--student", "s003").out) and "true" in page
    grade()
    assert snapshot("marks") == before
    grade("--follow-through", "1")
    assert grades()["s003"] == ("7.5", "graded")


def test_the_same_overrides_under_another_total_are_questioned(grade):
    write("fix.csv", "id,score\ns003,9\n")
    assert [grade("--overrides", "fix.csv", "--total", "10").status for _ in "12"] == [0, 0]
    assert "9 was out of 10" in grade("--overrides", "fix.csv", "--total", "100").err
    grade("--total", "100")
    assert (grade("--overrides", "fix.csv").status, grades()["s003"][0]) == (2, "90")
    for most, score in (("10", "90"), ("100", "9")):
        write("fix.csv", f"id,score,max_score\ns003,9,{most}\n")
        grade("--overrides", "fix.csv")
        assert grades()["s003"][0] == score


def test_an_excused_student_reaches_canvas_and_counts_in_no_mean(cli, grade):
    write("fix.csv", "id,score\ns002,ex\ns003,EX\n")
    grade("--overrides", "fix.csv")
    result = grade("--json").json
    assert (result["scores"]["mean"], [each["id"] for each in result["problems"]]) == (16, ["s004"])
    assert grades()["s002"] == grades()["s003"] == ("EX", "excused")
    assert "Excused" in Path("marks/feedback/s003.txt").read_text("utf-8")
    assert cli("export", "canvas", "marks").out.splitlines()[3:] == [",,s002,,,EX", ",,s003,,,EX"]


@pytest.mark.parametrize(
    ("late", "days", "why"),
    [
        ({"s002.pdf": SCAN}, 0, "cannot be read"),
        ({"s002.yaml": "See my email."}, 0, "cannot be read"),
        ({"s002.yaml": b"#" * 2**21}, 0, "cannot be read"),
        ({"s002.yaml": BLANK}, 0, "is blank"),
        ({"s002.yaml": first_answers(2)}, 3, "is older"),
        ({"s002.yaml": first_answers(2), "s002 (1).yaml": RIGHT}, 0, "one of 2 newer sheets"),
    ],
    ids=range(6),
)
def test_earned_marks_stand_against_all_but_a_newer_readable_sheet(grade, late, days, why):
    grade()
    feedback = snapshot("marks/feedback")
    for name, text in late.items():
        write_aged(f"late/{name}", text, days)
    assert changed(grade("--json", source="late")) == {}
    assert (grades()["s002"], snapshot("marks/feedback")) == (("15", "graded"), feedback)
    assert why in listed("passed_over")[0]["reason"]


def test_a_newer_sheet_is_marked_listed_and_can_be_undone(grade):
    assert changed(grade("--json")) == {}
    write("late/s002.yaml", first_answers(2))
    write("late/s002.pdf", SCAN)
    page = " ".join(grade(source="late").out.split())
    assert "s002 · from 15/16 to 2/16 · s002.yaml replaces the earlier s002.yaml." in page
    assert "kept as received/1/s002.yaml" in page

    # The first folder again, and a copy of it with today's dates.
    shutil.copytree("in", "again/download", copy_function=shutil.copy)
    assert changed(grade("--json")) == changed(grade("--json", source="again")) == {}
    write("fix.csv", "id,file\ns002,received/1/s002.yaml\n")
    assert changed(grade("--overrides", "fix.csv", "--json", source="late")) == {"s002": (2, 15)}
    log = [(row["old_score"], row["score"]) for row in read_csv("marks/changes.csv")]
    assert log == [("15", "2"), ("2", "15")]


def test_a_zip_is_dated_by_its_members_and_canvas_by_its_own_order(grade):
    grade()
    with zipfile.ZipFile("old.zip", "w") as archive:
        archive.writestr(zipfile.ZipInfo("s002.yaml", (2001, 1, 1, 0, 0, 0)), RIGHT)
    assert changed(grade("--json", source="old.zip")) == {}
    for name, marks, stands in (
        ("b_72_500_s002.yaml", 5, "5"),
        ("b_72_400_s002.yaml", 4, "5"),
        ("b_72_600_s002-1.yaml", 4, "4"),
        ("c_73_700_s002.yaml", 1, "4"),
    ):
        write_zip("canvas.zip", {name: first_answers(marks)})
        grade(source="canvas.zip")
        assert grades()["s002"][0] == stands


def test_a_date_in_the_future_blocks_no_later_sheet(grade):
    write_aged("in/s002.yaml", WRONG_LOSS, -400)
    grade()
    write_zip("late.zip", {"s002.yaml": RIGHT})
    assert changed(grade("--json", source="late.zip")) == {"s002": (15, 16)}


@pytest.mark.parametrize("again", [[], ["--overrides", "fix.csv"]])
def test_an_override_keeps_to_the_file_that_it_named(grade, again):
    write("in/answers.yaml", RIGHT)
    write("fix.csv", "id,file\ns003,answers.yaml\n")
    grade("--overrides", "fix.csv")
    write("late/answers.yaml", first_answers(2))
    assert changed(grade(*again, "--json", source="late")) == {}
    copy = "received/2/_unmatched.yaml"
    assert copy in listed("unmatched")[0]["reason"]
    write("fix.csv", f"id,file\ns003,answers.yaml\ns004,{copy}\n")
    assert changed(grade("--overrides", "fix.csv", "--json", source="late")) == {"s004": (None, 2)}


def test_a_mistyped_file_in_the_overrides_costs_no_marks(grade):
    grade()
    write("fix.csv", "id,file\ns002,s0002.yaml\n")
    assert "which is not there" in grade("--overrides", "fix.csv").err
    assert grades()["s002"] == ("15", "graded")


def test_a_sheet_that_goes_to_its_true_owner_brings_back_the_one_before(grade):
    grade()
    write("late/s002.yaml", first_answers(3))
    grade(source="late")
    write("fix.csv", "id,file\ns003,s002.yaml\n")
    ran = grade("--overrides", "fix.csv", "--json", source="late")
    assert changed(ran) == {"s002": (3, 15), "s003": (None, 3)}
    assert "another student's" in ran.json["changes"][0]["reason"]


def test_trouble_is_settled_by_mending_the_folder(grade):
    write("in/s002 (1).yaml", RIGHT)
    write("in/s003.yaml", "See my email.")
    grade()
    write("blank/s003.yaml", BLANK)
    assert changed(grade("--json", source="blank")) == {}
    os.remove("in/s002.yaml")
    write("in/s003.yaml", WRONG_LOSS)
    assert changed(grade("--json")) == {"s002": (None, 16), "s003": (None, 15)}


def test_fresh_keeps_every_sheet_and_lists_what_it_changed(grade):
    grade()
    shutil.rmtree("in")
    write("late/s004.yaml", RIGHT)
    ran = grade("--fresh", "--json", source="late")
    assert changed(ran) == {"s001": (16, None), "s002": (15, None), "s004": (None, 16)}
    assert "--fresh" in ran.json["changes"][0]["reason"]
    ran = grade("--json", source="marks/received/1")
    assert changed(ran) == {"s001": (None, 16), "s002": (None, 15)}


def test_only_sheets_are_copied_and_a_late_enrolment_finds_theirs(cli, grade):
    write("in/s005.yaml", WRONG_LOSS)
    write("in/settings.json", '{"theme": "dark"}')
    grade()
    assert set(os.listdir("marks/received/1")) == {"s001.yaml", "s002.yaml", "_unmatched.yaml"}
    assign(cli, [f"s00{n}" for n in range(1, 6)], "--same")
    os.mkdir("none")
    assert changed(grade("--json", source="none")) == {"s005": (None, 15)}


def test_a_lost_copy_stops_the_run_and_a_lost_grades_file_does_not(grade):
    grade()
    os.mkdir("none")
    os.remove("marks/grades.csv")
    grade(source="none")
    shutil.rmtree("marks/received")
    assert "received/1/s001.yaml is missing" in grade(source="none").err
    assert grades()["s001"] == ("16", "graded")
    assert [grade().status, grade(source="none").status] == [0, 0]


def test_each_cause_of_a_change_is_named(grade):
    def reason(*options):
        return {e["id"]: e["reason"] for e in grade(*options, "--json").json["changes"]}["s002"]

    grade()
    assert reason("--total", "32") == "The full mark was 16, and is now 32."
    assert reason("--ask", "z1,L") == "The marking options have changed."
    write("marks/grades.csv", Path("marks/grades.csv").read_text().replace(",16,", ",20.50,"))
    assert "by hand" in reason()
    assert read_csv("marks/changes.csv")[-1]["old_score"] == "20.5"
    write("fix.csv", "id,score\ns002,EX\n")
    assert reason("--overrides", "fix.csv") == "The overrides set this score."
    write("fix.csv", "id,score\ns002,\n")
    assert reason("--overrides", "fix.csv") == "The overrides no longer set it."
    write("fix.csv", "id,score\ns002,-2\n")
    grade("--overrides", "fix.csv")
    assert "Their override, -2, is rescaled to match." in reason("--total", "64")


@pytest.mark.parametrize(("feedback", "flagged"), [("full", ["s002"]), ("hints", [])])
def test_a_sheet_that_follows_the_true_values_is_flagged(grade, feedback, flagged):
    grade("--feedback", feedback)
    grade()
    assert listed("after_answers") == []
    write("late/s002.yaml", RIGHT)
    write("late/s004.yaml", RIGHT)
    for options in ([], [], ["--fresh"]):
        grade(*options, source="late")
        assert [row["id"] for row in listed("after_answers")] == flagged
    assert grades()["s002"] == ("16", "graded")


@pytest.mark.parametrize("seed", range(4))
def test_in_any_order_of_runs_the_newest_readable_sheet_is_marked(grade, seed):
    rng, ids = random.Random(seed), ["s001", "s002", "s003", "s004"]
    sheets = {}
    for day in range(1, 7):
        os.mkdir(f"day{day}")
        for id in rng.sample(ids, 3):
            # A readable sheet from day n earns n marks.
            sheets[day, id] = rng.choice([first_answers(day)] * 2 + [BLANK, "See my email."])
            write_aged(f"day{day}/{id}.yaml", sheets[day, id], 10 - day)
    seen, before = set(), None
    for day in rng.choices(range(1, 7), k=9):
        seen.add(day)
        changes = changed(grade("--json", source=f"day{day}"))
        now = grades()
        for id in ids:
            if days := [d for d in seen if sheets.get((d, id)) == first_answers(d)]:
                assert now[id] == (str(max(days)), "graded")
        assert set(changes) == {id for id in ids if before and before[id] != now[id]}
        before = now
    sent = sorted(text.encode() for (day, _), text in sheets.items() if day in seen)
    assert set(snapshot("marks/received").values()) == set(sent)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda **k: nnwalk.grade("hw", "in", "marks", **k), "grade hw in -o marks"),
        (
            lambda **k: nnwalk.assign("spec.yaml", "class.csv", "hw", same=True, **k),
            "assign spec.yaml --roster class.csv --same -o hw",
        ),
    ],
    ids=["grade", "assign"],
)
def test_a_second_run_into_a_busy_folder_is_refused(cli, grade, call, words):
    seconds = []

    def meanwhile(doing, done, count):
        if not seconds:
            command = [sys.executable, "-m", "nnwalk", *words.split()]
            seconds.append(subprocess.run(command, capture_output=True, text=True))

    call(progress=meanwhile)
    assert (seconds[0].returncode, "another nnwalk" in seconds[0].stderr) == (2, True)
    assert cli(*words.split()).status == 0


def test_a_run_that_is_killed_leaves_no_lock(grade):
    script = "import os, nnwalk; nnwalk.grade('hw', 'in', 'marks', progress=lambda *_: os._exit(9))"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    assert (grade().status, grades()["s002"]) == (0, ("15", "graded"))


@pytest.mark.parametrize("grade_again", [False, True])
def test_a_dropped_student_gets_no_zero(cli, grade, grade_again):
    write("in/s003.yaml", BLANK)
    grade()
    assign(cli, ["s001", "s005"], "--same")
    if grade_again:
        assert changed(grade("--json")) == {"s003": (0, None), "s004": (None, None)}
    ran = cli("export", "canvas", "marks", "--absent-as-zero")
    assert ran.out.splitlines()[2:4] == [",,s001,,,16", ",,s002,,,15"]
    assert "s003" not in ran.out and "s004" not in ran.out
    assert "dropped, with no score: s003, s004" in ran.err
    assign(cli, ["s004"], "--same")
    grade()
    assert grades()["s004"] == ("", "absent")
