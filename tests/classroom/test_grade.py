import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from fractions import Fraction
from pathlib import Path

import pytest
from homework import (
    AWKWARD,
    RIGHT,
    SPEC,
    WRONG_LOSS,
    assign,
    grades,
    read_csv,
    sheet_for,
    snapshot,
    spec_of,
    write,
    write_csv,
    write_zip,
)

import nnwalk
from nnwalk.classroom import workers
from nnwalk.classroom.students import Student
from nnwalk.classroom.submissions import uploads
from nnwalk.classroom.submissions.matching import Matcher
from nnwalk.grading.marks import score_text
from nnwalk.render.blocks import Title


def test_from_roster_to_gradebook(cli):
    rows = [[name, name] for name in AWKWARD]
    write_csv("names.csv", [["id", "name"], *rows])
    assigned = assign(cli, Path("names.csv").read_bytes(), "--json").json
    stems = [student["stem"] for student in assigned["students"]]
    sheets = [sheet_for(spec_of(stem)) for stem in stems]
    sheets[1] = sheet_for(spec_of(stems[1]), ("uphill", "W1_new"))
    sheets[2] = sheets[0]
    write_zip(
        "in.zip",
        {f"class/{stem}.yaml": sheets[stems.index(stem)] for stem in stems if stem != stems[3]},
    )

    result = cli("grade", "hw", "in.zip", "-o", "marks", "--total", "8", "--json").json
    right, uphill, copied, absent, last = result["students"]
    assert (right["score"], last["score"], absent["score"]) == (8, 8, None)
    assert (uphill["first_error"], uphill["slips"]) == ("W1_new", ["uphill"])
    assert 6 <= uphill["score"] < 8
    assert copied["first_error"] == "z1"
    assert [row["name"] for row in read_csv("marks/grades.csv")] == ["'=1+1", *AWKWARD[1:]]
    assert "Zoë 李" in Path("marks/feedback/Zoë 李.txt").read_text("utf-8")

    assert cli("export", "canvas", "marks", "-o", "canvas.csv").status == 0
    book = {row["Student"]: row["hw"] for row in read_csv("canvas.csv")}
    assert (book["Points Possible"], book["'=1+1"], book["Zoë 李"]) == ("8", "8", "8")
    assert "50% & $_" not in book
    ours = {"names.csv", "class.csv", "spec.yaml", "hw", "in.zip", "marks", "canvas.csv"}
    assert set(os.listdir()) == ours
    assert len(os.listdir("hw/handouts")) == len(os.listdir("hw/private")) == 5


def test_the_files_and_the_summary(grade):
    write("in/s003.yaml", sheet_for(SPEC, ("flipped_sign", "dz2")))
    result = grade("--json").json
    assert Path("marks/grades.csv").read_text().splitlines()[:3] == [
        "id,name,score,max_score,status",
        "s001,,16,16,graded",
        "s002,,15,16,graded",
    ]
    wrong = [row for row in read_csv("marks/items.csv") if row["verdict"] == "wrong"]
    assert [(row["id"], row["item"], row["slips"]) for row in wrong] == [
        ("s002", "L", "wrong_factor"),
        ("s003", "dz2", "flipped_sign"),
    ]
    assert result["first_errors"] == {"L": 1, "dz2": 1}
    assert result["slips"] == {"wrong_factor": 1, "flipped_sign": 1}
    assert result["scores"]["highest"] == 16
    assert "flipped_sign" in Path("marks/summary.txt").read_text("utf-8")
    assert sorted(os.listdir("marks/feedback")) == ["s001.txt", "s002.txt", "s003.txt"]


def test_each_kind_of_trouble_is_reported_and_none_is_a_zero(grade):
    write("in/s002 (1).yaml", RIGHT)
    write("in/s003.pdf", b"%PDF-1.4\n\0\1")
    write("in/answers.yaml", f"id: s004\n{RIGHT}")
    ran = grade()
    assert ran.status == 0
    assert grades() == {
        "s001": ("16", "graded"),
        "s002": ("", "duplicate"),
        "s003": ("", "unreadable"),
        "s004": ("", "absent"),
    }
    assert [
        (row["status"], row["id"] or row["file"]) for row in read_csv("marks/problems.csv")
    ] == [
        ("absent", "s004"),
        ("duplicate", "s002"),
        ("unmatched", "answers.yaml"),
        ("unreadable", "s003"),
    ]
    assert all(word in ran.out for word in ("s002 (1).yaml", "s003.pdf", "answers.yaml", "s004"))


@pytest.mark.parametrize(
    "data",
    [b"", b"Dear teacher, see my photo.", b"z1: oops\n", b"{{{{", b"q1: 5\n", b"#" * 2**21],
    ids=range(6),
)
def test_a_file_with_no_readable_answer_has_no_score(grade, data):
    write("in/s003.yaml", data)
    grade()
    assert grades()["s003"] == ("", "unreadable")


def test_the_blank_sheet_scores_zero_and_says_so(grade):
    shutil.copy("hw/handouts/s003/answers.yaml", "in/s003.yaml")
    grade()
    assert grades()["s003"] == ("0", "blank")


def test_a_scan_or_litter_beside_a_sheet_is_no_duplicate(grade):
    for name in ("s001.pdf", "._s001.yaml", "s001.yaml~", "__MACOSX/s001.yaml", ".DS_Store"):
        write(f"in/{name}", b"\0")
    assert grade("--json").json["counts"]["unmatched"] == 0
    assert grades()["s001"] == ("16", "graded")


def test_our_own_folders_are_no_submissions(grade):
    grade(source=".")
    grade(source=".")
    assert [status for _, status in grades().values()] == ["graded", "graded", "absent", "absent"]


def test_marking_reads_the_stored_spec(grade):
    write("hw/private/s002/spec.yaml", spec_of("s002").replace("half_squared", "squared"))
    items = grade("--student", "s002", "--json").json["items"]
    assert items["L"]["verdict"] == "correct"


PLAIN = [
    Student("s001", "Ann M One", stem="s001"),
    Student("s002", "Zoë 李", stem="s002"),
    Student("17", "Bo Two", stem="17"),
    Student("s004", "Bo Two", stem="s004"),
    Student("a.b", stem="a.b"),
    Student("a", stem="a"),
]
CANVAS = [Student("s001", "One, Ann", canvas_id="101", stem="s001"), PLAIN[1]]
WORKSHEET = [student._replace(moodle_participant=str(n)) for n, student in enumerate(PLAIN, 5)]


@pytest.mark.parametrize(
    ("roster", "path", "id"),
    [
        (PLAIN, "S001.YML", "s001"),
        (PLAIN, "week 1/s001 (2).yaml.txt", "s001"),
        (PLAIN, "s001/answers.yaml", "s001"),
        (PLAIN, "s001/s002.yaml", None),
        (PLAIN, "s0011.yaml", None),
        (PLAIN, "a.b.yaml", "a.b"),
        (PLAIN, "a.b", "a.b"),
        (PLAIN, "a.c.yaml", None),
        (CANVAS, "oneann_101_555_answers.yaml", "s001"),
        (CANVAS, "oneann_LATE_101_555_s002-1.yaml", "s001"),
        (CANVAS, "oneann_101_555_1_2_x.yaml", "s001"),
        (CANVAS, "oneann_102_555_s001.yaml", None),
        (CANVAS, "anon_101_555_answers.yaml", None),
        (PLAIN, "oneannm_17_555_s002.yaml", "s001"),
        (PLAIN, "twobo_17_555_answers.yaml", "17"),
        (PLAIN, "stranger_17_555_answers.yaml", None),
        (PLAIN, "nickname_9_555_s002.yaml", "s002"),
        (PLAIN, "Ann M One_17_assignsubmission_file/s002.yaml", "s001"),
        (PLAIN, "Zoe 李_3_assignsubmission_file_answers.yaml", "s002"),
        (PLAIN, "Stranger_17_assignsubmission_file_/answers.yaml", None),
        (PLAIN, "Bo Two_17_assignsubmission_file/answers.yaml", None),
        (PLAIN, "Bo Two_3_assignsubmission_file/s004.yaml", "s004"),
        (PLAIN, "Bo Two_3_assignsubmission_file/s001.yaml", None),
        (WORKSHEET, "Bo Two_8_assignsubmission_file/answers.yaml", "s004"),
        (WORKSHEET, "Ann M One_8_assignsubmission_file/answers.yaml", None),
    ],
)
def test_whose_file_it_is(roster, path, id):
    student, reason, _ = Matcher(roster).match(path)
    assert (student and student.id, bool(reason)) == (id, id is None)


def test_a_canvas_download_goes_back_to_canvas(cli):
    roster = (
        'Student,ID,SIS User ID,SIS Login ID,Section\n"One, Ann",101,s001,ann,A\nBo,102,,bo,B\n'
    )
    assign(cli, roster, "--same")
    write_zip("in.zip", {"oneann_LATE_101_77_answers.yaml": WRONG_LOSS})
    cli("grade", "hw", "in.zip", "-o", "marks", "--total", "10")
    ran = cli("export", "canvas", "marks", "--assignment", "HW1 (123)")
    assert ran.out.splitlines() == [
        "Student,ID,SIS User ID,SIS Login ID,Section,HW1 (123)",
        "Points Possible,,,,,10",
        '"One, Ann",101,s001,ann,A,9.375',
    ]
    assert "absent, with no score: 102" in ran.err


def test_a_download_lends_its_canvas_ids_unless_they_conflict(cli, grade):
    write_zip(
        "in.zip", dict.fromkeys(["a_71_1_s001.yaml", "b_72_2_s002.yaml", "c_73_3_s002.yaml"], RIGHT)
    )
    write("fix.csv", "id,score\ns002,3\n")
    grade("--overrides", "fix.csv", source="in.zip")
    assert cli("export", "canvas", "marks").out.splitlines()[2:] == [",71,,,,16", ",,s002,,,3"]


def test_canvas_gets_zeros_only_for_the_absent_and_only_when_asked(cli, grade):
    write("in/s003.yaml", b"\0")
    grade()
    lines = cli("export", "canvas", "marks", "--absent-as-zero").out.splitlines()
    assert lines[2:] == [",,s001,,,16", ",,s002,,,15", ",,s004,,,0"]


@pytest.mark.parametrize(
    "words", [["--assignment", "Final Score"], ["-o", "marks/grades.csv"], ["-o", "class.csv"]]
)
def test_canvas_refuses_what_would_be_lost(cli, grade, words):
    grade()
    before = snapshot(".")
    assert (cli("export", "canvas", "marks", *words).status, snapshot(".")) == (2, before)


def test_scores_are_rounded_once(grade):
    # Three thirds, where each third rounded would sum to 0.9999.
    grade("--ask", "z1,a1,L", "--total", "1")
    assert (grades()["s001"][0], grades()["s002"][0]) == ("1", "0.6667")
    assert [score_text(Fraction(n, 20_000)) for n in (1, 0, 200_000, 199_999)] == [
        "0.0001",
        "0",
        "10",
        "10",
    ]


def test_overrides_survive_reruns_and_rescaling(grade):
    write("in/mine.yaml", RIGHT)
    write("fix.csv", "id,score,file,note\ns002,8,,Late\ns003,,mine.yaml,\ns004,0,,\n")
    grade("--overrides", "fix.csv")
    os.remove("fix.csv")
    assert grade("--total", "10", "--json").json["problems"] == []
    assert list(grades().values())[1:] == [
        ("5", "overridden"),
        ("10", "graded"),
        ("0", "overridden"),
    ]
    feedback = Path("marks/feedback/s002.txt").read_text("utf-8")
    assert "Score: 5 out of 10" in feedback and "Late" in feedback

    write("none.csv", "id,score\ns002,\n")
    assert "s002's score was 8 of 16, and is lifted" in grade("--overrides", "none.csv").err
    assert grades()["s002"] == ("9.375", "graded")


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("s009,1", "line 2: hw has no student 's009'"),
        ("s001,17", "over the full mark of 16"),
        ("s001,-17", "over the full mark"),
        ("s001,8/16", "could be a fraction"),
        *((f"s001,{typed}", "no plain number") for typed in ("good", "%", "+-2", "5-1", "2 late")),
        ("s001,1\ns001,2", "line 3: 's001' is here twice"),
    ],
)
def test_a_bad_override_stops_before_anything_is_written(grade, rows, cause):
    write("fix.csv", f"id,score\n{rows}\n")
    ran = grade("--overrides", "fix.csv")
    assert (ran.status, Path("marks").exists()) == (2, False)
    assert cause in ran.err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,part,score\ns001,L,0\n", "line 1: the column 'part' is not understood"),
        ("id,score,out of\ns001,1,2\n", "the column 'out of'"),
        ("id,,score\ns001,L,0\n", "column 2 is not understood"),
    ],
)
def test_an_override_with_another_column_is_refused(grade, text, cause):
    write("fix.csv", text)
    ran = grade("--overrides", "fix.csv")
    assert (ran.status, cause in ran.err, Path("marks").exists()) == (2, True, False)


def test_overrides_as_a_spreadsheet_saves_them(grade):
    write("fix.csv", "ID;Name;Score;Max score;\r\ns001;Student A;7,5;10;\r\n".encode("utf-8-sig"))
    grade("--overrides", "fix.csv")
    assert grades()["s001"] == ("12", "overridden")


def test_a_rerun_leaves_no_stale_feedback_and_keeps_what_is_not_ours(grade):
    grade()
    write("marks/feedback/s001-notes.txt", "mine")
    write("marks/feedback/s001.pdf", "my scan")
    os.remove("in/s002.yaml")
    grade("--format", "html", "--fresh")
    assert set(snapshot("marks")) == {
        *("marks.json", "sheets.json", "grades.csv", "items.csv", "problems.csv", "summary.html"),
        *("feedback/s001.html", "feedback/s001-notes.txt", "feedback/s001.pdf"),
        *("feedback.json", "changes.csv", "received/1/s001.yaml", "received/1/s002.yaml"),
    }


def test_a_comment_on_a_page_stays_until_the_page_is_out_of_date(grade):
    grade()
    page = Path("marks/feedback/s001.txt")
    write(page, commented := page.read_text() + "See me.")
    assert "by hand" not in grade().err
    assert page.read_text() == commented
    assert "feedback-edited-1" in grade("--total", "7").err
    assert "out of 7" in page.read_text()
    assert snapshot("marks/feedback-edited-1").keys() == {"s001.txt"}
    assert Path("marks/feedback-edited-1/s001.txt").read_text() == commented


def test_a_report_that_has_no_record_is_kept(grade):
    grade()
    record = json.loads(Path("marks/marks.json").read_text())
    del record["digests"]
    write("marks/marks.json", json.dumps(record))
    write("marks/problems.csv", "My notes.")
    write("marks/summary.md", "My report.")
    assert "may have been changed" in grade().err
    kept = {path.name: path.read_text() for path in Path("marks").glob("*-edited-*")}
    assert kept == {"problems-edited-1.csv": "My notes.", "summary-edited-1.md": "My report."}


def test_with_no_record_of_the_pages_any_that_differs_is_kept(grade):
    grade()
    os.remove("marks/feedback.json")
    write("marks/feedback/s001.txt", "Mine.")
    grade()
    assert snapshot("marks/feedback-edited-1").keys() == {"s001.txt"}
    assert "Score" in Path("marks/feedback/s001.txt").read_text()


def test_a_student_goes_by_any_of_their_ids_and_by_nobody_elses(cli):
    rows = "s001,Ann One,0012,ann@x.test\ns002,Bo Two,s001,both@x.test\ns003,Cy,0014,both@x.test\n"
    assign(cli, f"id,name,SIS User ID,email\n{rows}", "--same")
    os.mkdir("in")
    for id in ("s001", "0012", "Ann@x.test"):
        assert cli("grade", "hw", "in", "--student", id, "--json").json["student"]["id"] == "s001"
    assert "could be Bo Two (s002) or" in cli("grade", "hw", "in", "--student", "both@x.test").err
    write("fix.csv", "id,score\ns004,1\n")
    for words in (["--student", "s004"], ["-o", "marks", "--overrides", "fix.csv"]):
        assert re.findall(r"s00\d", cli("grade", "hw", "in", *words).err) == ["s004"]
    write("fix.csv", "id,score\n0014,1\n")
    ran = cli("grade", "hw", "in", "-o", "marks", "--overrides", "fix.csv")
    assert "Ann One (s001); Bo Two (s002)" in ran.out
    assert grades()["s003"] == ("1", "overridden")


@pytest.mark.parametrize(
    ("other", "text", "grade_of"),
    [
        ("mine.yaml", WRONG_LOSS, ("15", "graded")),
        ("mine.txt", WRONG_LOSS, ("15", "graded")),
        ("scan.pdf", b"%PDF-1.4\0", ("", "unreadable")),
        ("photo.jpg", b"\xff" * 2**21, ("", "unreadable")),
    ],
    ids=range(4),
)
def test_a_blank_sheet_or_a_copy_never_hides_the_work_beside_it(grade, other, text, grade_of):
    write("in/s003/answers.yaml", Path("hw/handouts/s003/answers.yaml").read_bytes())
    write(f"in/s003/{other}", text)
    write("in/s001 (1).yaml", RIGHT)
    assert (other in grade().out) == (not grade_of[0])
    assert (grades()["s001"], grades()["s003"]) == (("16", "graded"), grade_of)


def test_unreadable_answers_and_late_work_are_listed(grade):
    odd = RIGHT.replace("L: 2\n", "L: [1, 2]\n")
    write_zip("in.zip", {"a_LATE_71_1_s001.yaml": RIGHT, "late_72_2_s002.yaml": odd})
    grade(source="in.zip")
    late, unread = read_csv("marks/problems.csv")[2:]
    assert (late["status"], late["id"], grades()["s001"]) == ("late", "s001", ("16", "graded"))
    assert (unread["id"], unread["reason"][:27]) == ("s002", "1 answer cannot be read: L.")


def test_grades_changed_by_hand_reach_canvas_and_outlive_a_rerun(cli, grade):
    grade()
    edited = Path("marks/grades.csv").read_text().replace("s004,,,", "s004,,EX,")
    write("marks/grades.csv", edited)
    assert cli("export", "canvas", "marks").out.endswith("s004,,,EX\n")
    assert "grades-edited-1.csv" in grade().err
    assert Path("marks/grades-edited-1.csv").read_text() == edited
    assert "Warning" not in grade().err


def test_an_interrupted_run_leaves_the_old_marks_whole(grade):
    grade()
    before = snapshot("marks")
    write("in/s001.yaml", WRONG_LOSS)

    def interrupt(doing, done, count):
        if done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        nnwalk.grade("hw", "in", "marks", progress=interrupt)
    assert snapshot("marks") == before


def test_a_table_that_is_open_elsewhere_stops_the_run_before_any_change(grade, monkeypatch):
    grade()
    before, replace = snapshot("marks"), os.replace
    write("in/s001.yaml", WRONG_LOSS)

    def as_on_windows(source, target):
        if Path(target) == Path("marks/grades.csv"):
            raise PermissionError(13, "Access is denied", str(target))
        replace(source, target)

    monkeypatch.setattr(os, "replace", as_on_windows)
    assert ("Close it" in grade().err, snapshot("marks")) == (True, before)


def test_marks_go_neither_over_other_marks_nor_into_handouts(cli, grade):
    grade()
    assign(cli, ["s001"], folder="hw2")
    write("theirs/grades.csv", "mine")
    before = snapshot(".")
    for folder, output in (("hw2", "marks"), ("hw", "theirs"), ("hw", "hw/handouts/marks")):
        assert cli("grade", folder, "in", "-o", output).status == 2
    assert snapshot(".") == before


def test_one_student_is_redone_in_full_and_nothing_is_written(cli):
    assign(cli, ["s001"], "--same", "--feedback", "hints")
    write("in/s001.yaml", WRONG_LOSS)
    assert "true L = 2" in cli("grade", "hw", "in", "--student", "s001").out
    assert not Path("marks").exists()
    cli("grade", "hw", "in", "-o", "marks")
    assert "true L" not in Path("marks/feedback/s001.txt").read_text("utf-8")


def test_one_students_page_can_go_to_a_file(cli, grade):
    assert cli("grade", "hw", "in", "--student", "s002", "-o", "s002.html").status == 0
    assert "Score: 15 out of 16" in Path("s002.html").read_text("utf-8")


def test_a_fault_of_ours_on_one_sheet_does_not_stop_the_class(grade, monkeypatch):
    def report(marks, *more):
        return [Title(str(1 / marks.ok))]

    monkeypatch.setattr("nnwalk.classroom.homework.pages.report", report)
    assert "ZeroDivisionError" in grade().out
    assert (grades()["s001"], grades()["s002"]) == (("16", "graded"), ("", "unreadable"))


def test_nothing_in_a_zip_is_written_anywhere(grade):
    write_zip("deep.zip", {"../s001.yaml": RIGHT, "../../x.yaml": "", "a\\s002.yaml": RIGHT})
    before = set(snapshot(".."))
    grade(source="deep.zip")
    assert all("/marks/" in name for name in set(snapshot("..")) - before)
    assert grades()["s001"] == grades()["s002"] == ("16", "graded")


@pytest.mark.parametrize(("limit", "value"), [("LARGEST_ZIP", 2**20), ("MOST_FILES", 1)])
def test_a_zip_past_a_limit_is_refused(grade, monkeypatch, limit, value):
    write_zip("big.zip", {"s001.yaml": RIGHT, "s002.yaml": b" " * 2**20})
    monkeypatch.setattr(uploads, limit, value)
    ran = grade(source="big.zip")
    assert (ran.status, "over the limit" in ran.err, Path("marks").exists()) == (2, True, False)


def test_a_damaged_member_costs_only_itself(grade):
    with zipfile.ZipFile("in.zip", "w") as archive:
        archive.writestr("s001.yaml", RIGHT)
        archive.writestr("s002.yaml", WRONG_LOSS)
    write("in.zip", Path("in.zip").read_bytes().replace(b"L: 4", b"L: 2"))
    grade(source="in.zip")
    assert (grades()["s001"], grades()["s002"]) == (("16", "graded"), ("", "unreadable"))


@pytest.mark.parametrize("source", ["missing", "spec.yaml"])
def test_what_is_no_folder_or_zip_is_refused(grade, source):
    assert grade(source=source).status == 2


@pytest.mark.parametrize("platform", [sys.platform, "darwin"])
def test_several_processes_give_the_same_files(grade, platform):
    grade("--jobs", "1", "--ask", "z1,L")
    alone = snapshot("marks")
    shutil.rmtree("marks")
    script = (
        "import nnwalk, types; from nnwalk.classroom import workers;"
        f"workers.sys = types.SimpleNamespace(platform={platform!r});"
        "workers.FEWEST_EACH = workers.BATCH = 1;"
        "nnwalk.grade('hw', 'in', 'marks', jobs=2, ask='z1,L')"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    assert snapshot("marks") == alone


def test_python_starts_no_process_unless_asked(grade, monkeypatch, capsys):
    monkeypatch.setattr(workers, "FEWEST_EACH", 1)
    monkeypatch.setattr("concurrent.futures.ProcessPoolExecutor", None)
    assert nnwalk.grade("hw", "in", "marks").counts["graded"] == 2
    assert capsys.readouterr() == ("", "")
