"""No command writes over what it reads, and a .pdf is a PDF."""

import os
import sys
from pathlib import Path

import pytest

import nnwalk

SPEC = """\
data: points.csv
layers: [{W: 2, b: 1, activation: none}]
reduction: sum
learning_rate: 0.1
"""


def everything():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def refused(cli):
    """Runs a command that must be refused with nothing changed, and gives the message."""
    Path("points.csv").write_text("x,y\n1,2\n3,4\n")
    Path("spec.yaml").write_text(SPEC)
    Path("sheet.json").write_text('{"L": 5}')

    def run(command):
        before = everything()
        ran = cli(*command.split())
        assert (ran.status, everything()) == (2, before), ran.err
        return ran.err

    return run


@pytest.fixture
def course(cli):
    cli("specs", "salary", "--copy")
    Path("class.csv").write_text("id\ns1\ns2\n")
    Path("overrides.csv").write_text("id,score\ns2,1\n")
    Path("sheets").mkdir()
    for id in ("s1", "s2"):
        Path(f"sheets/{id}.json").write_text('{"L": 50}')
    assert cli("assign", "salary.yaml", "--roster", "class.csv", "--same", "-o", "hw").status == 0
    assert cli("grade", "hw", "sheets", "-o", "marks").status == 0


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
@pytest.mark.parametrize(
    ("command", "read"),
    [
        ("forward spec.yaml --format text -o", "spec.yaml"),
        ("forward spec.yaml --get L -o", "points.csv"),
        ("step spec.yaml --save", "points.csv"),
        ("train spec.yaml --save", "points.csv"),
        ("collapse spec.yaml --save", "points.csv"),
        ("step spec.yaml --save new.yaml --json -o", "spec.yaml"),
        ("check spec.yaml sheet.json --json -o", "sheet.json"),
        ("check spec.yaml sheet.json --format gradescope -o", "sheet.json"),
        ("plot network spec.yaml --format svg -o", "spec.yaml"),
    ],
)
def test_an_input_is_never_the_output(refused, command, read, link):
    if link:
        link(read, "other")
    assert "will not write over it" in refused(f"{command} {'other' if link else read}")


def test_standard_input_counts(refused, monkeypatch):
    with open("sheet.json") as stream:
        monkeypatch.setattr(sys, "stdin", stream)
        assert "will not write over it" in refused("check spec.yaml - -o sheet.json")


@pytest.mark.parametrize(
    "target",
    [
        "hw/assignment.json",
        "hw/private/s2/spec.yaml",
        "overrides.csv",
    ],
)
def test_the_files_of_a_folder_that_is_read(refused, course, target):
    command = f"grade hw sheets --student s1 --overrides overrides.csv --json -o {target}"
    assert "will not write over it" in refused(command)


@pytest.mark.parametrize("name", ["s1.json", "s2.json", "s1.txt"])
def test_a_page_does_not_go_among_the_submissions(refused, course, name):
    assert "for a submission" in refused(f"grade hw sheets --student s1 -o sheets/{name}")


@pytest.mark.parametrize(
    "command",
    [
        "assign salary.yaml --roster class.csv -o hw/handouts",
        "grade hw sheets -o hw/handouts/marks",
        "grade hw sheets --student s1 -o hw/handouts/s2/s1.txt",
        "sheet salary.yaml --filled -o hw/handouts/s1/key.yaml",
        "step salary.yaml --save hw/handouts/new.yaml",
        "export prairielearn salary.yaml --same -o hw/handouts/pl",
    ],
)
def test_nothing_goes_among_the_handouts(refused, course, command):
    assert "give answers away" in refused(command)


def test_any_other_folder_of_that_name_is_free(cli):
    Path("handouts").mkdir()
    assert cli("forward", "salary", "-o", "handouts/page.html").status == 0


@pytest.mark.parametrize("name", ["spec.yaml", "points.csv", "sheet.json"])
def test_a_save_replaces_only_its_own_spec_or_an_earlier_save(cli, refused, name):
    assert "no earlier --save" in refused(f"step salary --save {name}")
    for source, target in (("salary", "new.yaml"), ("spec.yaml", "new.yaml"), ("spec.yaml",) * 2):
        assert cli("step", source, "--save", target).status == 0
    assert nnwalk.load("new.yaml").widths == nnwalk.load("spec.yaml").widths


@pytest.mark.parametrize("command", ["forward salary --get L", "schema spec", "step salary --json"])
@pytest.mark.parametrize("name", ["spec.yaml", "points.csv"])
def test_no_page_takes_the_place_of_a_spec_or_a_table(refused, command, name):
    assert "exists already" in refused(f"{command} -o {name}")


@pytest.mark.parametrize("name", ["problems.csv", "items.csv", "summary.txt"])
def test_notes_in_a_report_are_kept(cli, course, name):
    again, report = ("grade", "hw", "sheets", "-o", "marks"), Path("marks", name)
    cli(*again)
    assert not list(Path("marks").glob("*-edited-*"))
    report.write_bytes(noted := report.read_bytes() + b"Ask about this.\n")
    assert "changed by hand" in cli(*again).err
    assert report.with_stem(f"{report.stem}-edited-1").read_bytes() == noted


@pytest.mark.parametrize("name", ["grades.csv", "changes.csv"])
def test_overrides_are_not_among_the_files_that_grade_writes(refused, course, name):
    Path("marks", name).write_text("id,score\ns2,1\n")
    assert "writes this file" in refused(f"grade hw sheets -o marks --overrides marks/{name}")


def test_an_export_replaces_only_an_earlier_export(cli, refused, course):
    for _ in range(2):
        assert cli("export", "canvas", "marks", "-o", "marks/canvas.csv").status == 0
    refused("export canvas marks -o marks/grades.csv")
    refused("export moodle hw -o hw/assignment.json")


def test_save_may_replace_its_own_spec_and_a_page_an_older_page(cli, refused):
    for _ in range(2):
        assert cli("step", "spec.yaml", "--save", "spec.yaml", "-o", "page.md").status == 0
    # The errors are (1, 3) and then (−0.4, −0.4), so W goes from 2 to 1 to 1.16.
    assert nnwalk.load("spec.yaml").parameters["W1"].item() * 100 == 116


@pytest.mark.parametrize("command", ["step", "train", "collapse"])
def test_two_results_need_two_files(refused, command):
    os.symlink("new.txt", "link.txt")
    for name in ("new.txt", "./new.txt", "link.txt"):
        assert "both name" in refused(f"{command} spec.yaml --save new.txt -o {name}")


@pytest.mark.parametrize(
    "command",
    [
        "forward salary --get L -o",
        "step salary --save new.yaml --get L -o",
        "step salary --save",
        "sheet salary -o",
        "check spec.yaml sheet.json --format prairielearn -o",
        "generate 2-2-1 -o",
        "specs salary -o",
        "schema spec -o",
        "export moodle spec.yaml --same -o",
        "export gradescope spec.yaml -o",
    ],
)
def test_only_a_pdf_is_called_pdf(refused, command):
    assert "no PDF" in refused(f"{command} out.PDF")


def test_python_spares_a_specs_files_too(refused):
    spec, before = nnwalk.load("spec.yaml"), everything()
    os.symlink("spec.yaml", "picture.svg")
    for write in (
        lambda: nnwalk.save(nnwalk.step(spec).new_spec, "points.csv"),
        lambda: nnwalk.save(spec, "spec.pdf"),
        lambda: nnwalk.plot("network", spec, "picture.svg"),
    ):
        with pytest.raises(nnwalk.InputError, match=r"will not write over it|no PDF"):
            write()
    os.remove("picture.svg")
    assert everything() == before
    nnwalk.save(nnwalk.bundled("salary"), "spec.yaml")
    assert nnwalk.load("spec.yaml").parameter_count == 20
