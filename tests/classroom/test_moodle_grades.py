"""The grading worksheet and the feedback zip, read as Moodle's importers read them."""

import zipfile
from pathlib import Path

import pytest
from homework import RIGHT, WRONG_LOSS, assign, read_csv, write

ENGLISH = """\ufeffIdentifier,"Full name","Email address",Status,Grade,"Maximum grade",\
"Grade can be changed","Last modified (grade)","Feedback comments"
"Participant 71","Student_A",A@example.edu,Submitted,,100.00,Yes,-,
"Participant 72","Student B",b@example.edu,Submitted,50.00,100.00,Yes,"Monday, 4 January 2027","Two
lines"
"Participant 73","Student C",c@example.edu,"No submission",,100.00,Yes,-,
"""
GERMAN = """\ufeffID,"Vollständiger Name",E-Mail-Adresse,Status,Bewertung,Bestwertung,\
"Zuletzt geändert (Bewertung)"
Teilnehmer/in71,"Student A",a@example.edu,Abgegeben,,"8,00",-
Teilnehmer/in72,"Student B",b@example.edu,Abgegeben,"8,00","8,00",-
"""
BY_EMAIL = "id,email\na,a@example.edu\nb,b@example.edu\nc,c@example.edu\n"


@pytest.fixture
def export(cli):
    """Student A has 16 of 16, and Student B has 15."""

    def run(roster, worksheet, *options, ids="ab", overrides=""):
        assign(cli, roster, "--same")
        for id, sheet in zip(ids, (RIGHT, WRONG_LOSS), strict=True):
            write(f"in/{id}.yaml", sheet)
        write("fix.csv", f"id,score\n{overrides}")
        cli("grade", "hw", "in", "-o", "marks", *(["--overrides", "fix.csv"] if overrides else []))
        if worksheet:
            write("Grades.csv", worksheet)
            options += ("--worksheet", "Grades.csv")
        return cli("export", "moodle", "marks", "-o", "out.csv", *options)

    return run


def imported(id="Identifier", word="Participant ", grade="Grade", date="Last modified (grade)"):
    """As in mod/assign/feedback/offline/importgradeslib.php, which needs these three columns."""
    rows = read_csv("out.csv")
    assert all(date in row for row in rows)
    return {int(row[id][len(word) :]): float(row[grade]) for row in rows}


def feedback():
    """As in mod/assign/feedback/file/importziplib.php."""
    found = {}
    with zipfile.ZipFile("out-feedback.zip") as archive:
        for name in archive.namelist():
            _, number, kind, plugin, file = name.split("_", 4)
            assert (kind, plugin, file) == ("assignsubmission", "file", "feedback.txt")
            found[int(number)] = archive.read(name).decode()
    return found


def test_scores_are_scaled_into_the_worksheet_and_nothing_else_changes(export):
    ran = export(BY_EMAIL, ENGLISH)
    assert imported() == {71: 100, 72: 93.75}
    assert "absent" in ran.err
    second = read_csv("out.csv")[1]
    assert second["Feedback comments"] == "Two\nlines"
    assert second["Last modified (grade)"] == "Monday, 4 January 2027"
    pages = feedback()
    assert pages.keys() == {71, 72} and "16 out of 16" in pages[71] and "15 out of 16" in pages[72]


def test_a_worksheet_in_another_language(export):
    export(BY_EMAIL, GERMAN)
    headings = ("ID", "Teilnehmer/in", "Bewertung", "Zuletzt geändert (Bewertung)")
    assert imported(*headings) == {71: 8, 72: 7.5}


def test_a_roster_that_was_the_worksheet_needs_no_other(export):
    export(ENGLISH, None, "--absent-as-zero", ids=("A@example.edu", "b@example.edu"))
    assert imported() == {71: 100, 72: 93.75, 73: 0}


def test_a_name_counts_only_if_one_student_has_it(export):
    ran = export('id,name\na,"C, Student"\nb,Student B\nc,Student B\n', ENGLISH)
    assert imported() == {73: 100} and feedback().keys() == {73}
    assert "by hand: b" in ran.err


def test_an_excused_student_is_left_to_the_instructor(export):
    ran = export(BY_EMAIL, ENGLISH, overrides="b,EX\n")
    assert imported() == {71: 100}
    assert "Excused" in ran.err


@pytest.mark.parametrize(
    ("roster", "worksheet", "cause"),
    [
        (BY_EMAIL, None, "Download grading worksheet"),
        (BY_EMAIL, BY_EMAIL, "no grading worksheet"),
        (BY_EMAIL, ENGLISH.replace("100.00", '"Fail\nPass"'), "grades in points"),
        ("id\na\nb\n", ENGLISH, "none of its participants"),
    ],
    ids=range(4),
)
def test_refusals_name_the_cause_and_write_nothing(export, roster, worksheet, cause):
    ran = export(roster, worksheet)
    assert ran.status == 2 and cause in " ".join(ran.err.split())
    assert not list(Path().glob("out*"))


def test_only_an_earlier_export_is_replaced(export, cli):
    assert export(BY_EMAIL, ENGLISH).status == export(BY_EMAIL, ENGLISH).status == 0
    write("other.csv", ENGLISH)
    for name in ("Grades.csv", "other.csv", "class.csv"):
        before = Path(name).read_bytes()
        assert cli("export", "moodle", "marks", "--worksheet", "Grades.csv", "-o", name).status == 2
        assert Path(name).read_bytes() == before


def test_only_the_pages_that_grade_wrote_are_sent(export):
    export(BY_EMAIL, ENGLISH)
    write("marks/feedback/a.html", "An old page, with another score.")
    assert export(BY_EMAIL, ENGLISH).status == 0
    assert feedback().keys() == {71, 72}
