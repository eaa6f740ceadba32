"""What a folder of marks remembers from one run of `grade` to the next."""

import os
from pathlib import Path

from homework import grades, read_csv, snapshot, write, write_zip
from test_grade import RIGHT, WRONG_LOSS, grade

import nnwalk

__all__ = ["grade"]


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
