"""Rosters and file names, as each platform writes them."""

import csv
from fractions import Fraction
from pathlib import Path

import pytest
from homework import SPEC, assign, grades, sheet_for, write

from nnwalk.classroom.roster import read_roster
from nnwalk.classroom.students import Student
from nnwalk.classroom.submissions.matching import Matcher

RIGHT = sheet_for(SPEC)
ROWS = (
    '{0}17,Student A,1001,a@example.edu,{1},"13,50","24,00"\n'
    '{0}18,Student B,1002,b@example.edu,{1},,"24,00"\n'
)
WORKSHEETS = [
    ("Identifier,Full name,ID number,Email address,Status,Grade,Maximum grade", "Participant "),
    (
        "ID,Vollständiger Name,ID-Nummer,E-Mail-Adresse,Status,Bewertung,Bestwertung",
        "Teilnehmer/in",
    ),
    ("Identifiant,Nom complet,Numéro,Adresse de courriel,Statut,Note,Note maximale", "Participant"),
    ("ID,氏名,IDナンバー,メールアドレス,ステータス,評点,最大評点", "参加者"),
]


def roster_of(text):
    write("class.csv", text)
    return read_roster("class.csv")


@pytest.mark.parametrize(("header", "word"), WORKSHEETS)
def test_a_moodle_worksheet_in_any_language(cli, header, word):
    text = f"{header}\n{ROWS.format(word, 'Zur Bewertung abgegeben')}"
    first = roster_of(text).students[0]
    assert first[1:4] == ("Student A", "a@example.edu", "1001")
    assert first.moodle_participant == "17"
    assign(cli, text, "--same")
    write("in/Student A_17_assignsubmission_file/answers.yaml", RIGHT)
    write("in/Gruppe 2_18_assignsubmission_file/answers.yaml", RIGHT)
    cli("grade", "hw", "in", "-o", "marks")
    assert list(grades().values()) == [("16", "graded"), ("", "absent")]


def test_an_anonymous_worksheet_matches_by_number(cli):
    rows = "".join(f"Teilnehmer/in{n},Keine Abgabe,,24\n" for n in (17, 18))
    assign(cli, f"ID,Status,Bewertung,Bestwertung\n{rows}", "--same")
    write("in/Teilnehmerin_18_assignsubmission_file/answers.yaml", RIGHT)
    write("in/Alpha_17_assignsubmission_file/answers.yaml", RIGHT)
    cli("grade", "hw", "in", "-o", "marks")
    assert list(grades().values()) == [("", "absent"), ("16", "graded")]


def test_a_plain_roster_is_no_worksheet(cli):
    (student,) = roster_of("id,name,phone,email\nstudent1,Student A,555,a@example.edu\n").students
    assert student == Student("student1", "Student A", "a@example.edu")


def test_a_blank_id_falls_back_to_the_email_and_stays_so(cli):
    text = (
        "First Name,Last Name,SID,Email\nStudent,A,1001,a@example.edu\nStudent,B,{},b@example.edu\n"
    )
    assert assign(cli, text.format(""), "--same", "--json").json["added"] == [
        "1001",
        "b@example.edu",
    ]
    again = assign(cli, text.format("1002"), "--same", "--json").json
    assert (again["added"], again["unlisted"]) == ([], [])
    ran = assign(cli, text.format(""), "--id-column", "SID", folder="other")
    assert "has nothing under 'SID'" in ran.err


def test_canvas_with_the_names_in_two_columns(cli):
    roster = roster_of(
        "LastName,FirstName,ID,SIS User ID,SIS Login ID,Section,HW1 (12),Exam (13),Final Score\n"
        '    Points Possible,,,,,,"7,50","1,000.00",(read only)\n'
        "A,Student,101,s001,a,One,,,\nStudent,Test,999,,8f3e,One,,,\n"
    )
    assert [(each.id, each.name, each.canvas_id) for each in roster.students] == [
        ("101", "Student A", "101")
    ]
    assert roster.canvas_points == {"HW1 (12)": Fraction(15, 2), "Exam (13)": 1000}


@pytest.mark.parametrize(
    ("path", "id"),
    [
        ("s002-1.yaml", "s002"),
        ("hw3_s002.yaml", "s002"),
        ("S002 homework 3 (1).yaml", "s002"),
        ("nickname_9_555_s002-1.yaml", "s002"),
        ("nickname_9_555_hw3_s002-2.yaml", "s002"),
        ("Group 1_5_assignsubmission_file/hw3-s002.yaml", "s002"),
        ("3-1.yaml", "3"),
        ("hw3_ann_lee.yaml", "ann_lee"),
        ("hw3_ann.yaml", "ann"),
        ("hw_3.yaml", None),
        ("answers-3.yaml", None),
        ("hw3_s0021.yaml", None),
        ("s001_s002.yaml", None),
    ],
)
def test_an_id_within_a_longer_name(path, id):
    students = [Student(id, stem=id) for id in ("s001", "s002", "3", "ann", "lee", "ann_lee")]
    student = Matcher(students).match(path).student
    assert (student and student.id) == id


def test_a_roster_from_excel_is_not_taken_for_one_from_dos(cli):
    Path("class.csv").write_bytes(
        "id,name\r\ns001,Student A\r\ns002,Student á’B\r\n".encode("cp1252")
    )
    roster = read_roster("class.csv")
    assert roster.students[1].name == "Student á’B"
    assert "assign again with --encoding" in roster.warnings[0]


def assigned_twice(cli, first, second):
    """The grades, when the class is assigned from each roster in turn, and then hands in."""
    write("spec.yaml", SPEC)
    for roster in (first, second):
        write("class.csv", roster)
        ran = cli("assign", "spec.yaml", "--roster", "class.csv", "--same", "-o", "hw")
        assert ran.status == 0
    cli("grade", "hw", "in", "-o", "marks")
    with open("marks/grades.csv", encoding="utf-8-sig") as stream:
        return {row["id"]: (row["name"], row["status"]) for row in csv.DictReader(stream)}


@pytest.mark.parametrize("heading", ["id", "student id"])
@pytest.mark.parametrize("file", ["00123", "123"])
@pytest.mark.parametrize(("first", "second"), [("00123", "123"), ("123", "00123")])
def test_an_id_that_loses_or_regains_its_zeros_is_the_same_student(
    cli, heading, file, first, second
):
    write(f"in/{file}.yaml", sheet_for(SPEC))
    rosters = (f"{heading},name\n{id},Student A\n" for id in (first, second))
    assert assigned_twice(cli, *rosters) == {first: ("Student A", "graded")}
    assert cli("grade", "hw", "in", "--student", second).status == 0
    assert "Student A,,00123," in cli("export", "canvas", "marks", "-o", "-").out


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("id,name\n007,Student A", "id,name\n7,Student B"),
        ("id,name,email\n007,A,a@example.edu", "id,name,email\n7,A,b@example.edu"),
        ("id\n007", "id\n007\n7"),
        ("id\n007\n07", "id\n7"),
    ],
)
def test_zeros_do_not_make_two_students_one(cli, first, second):
    write("in/007.yaml", sheet_for(SPEC))
    found = assigned_twice(cli, first, second)
    assert (found["007"][1], found["7"][1]) == ("graded", "absent")
