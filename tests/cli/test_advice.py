"""A slip at the command line, or in a file, gets a message that says what to do."""

from pathlib import Path

import pytest

SPEC = "values: {x: 1}\nequations: y = 2x\n"


@pytest.mark.parametrize(
    ("name", "text", "command", "advice"),
    [
        ("net.yaml.txt", SPEC, "forward net.yaml", "Did you mean 'net.yaml.txt'?"),
        ("net.yaml", SPEC, "forward net.yml", "Did you mean 'net.yaml'?"),
        ("net.yaml", SPEC, "forward salary --input 30 20", "commas and no spaces"),
        ("net.yaml", SPEC.replace("x: 1", "x=1"), "forward net.yaml", "as in `x: 1`"),
        ("net.yaml", f"{SPEC}layout: xW", "forward net.yaml", "such as `x @ W`"),
        ("mine.yaml", "z1: [7, 4, -2]", "check mine.yaml salary", "name the spec before it"),
        ("mine.yaml", "z1: [7, 4, ?2]", "check salary mine.yaml --json", "'?2' is not a number"),
    ],
)
def test_the_message_names_the_mend(cli, name, text, command, advice):
    Path(name).write_text(text)
    ran = cli(*command.split())
    assert ran.status != 0
    assert advice in ran.out + ran.err


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("forward salary --lr 0.1", "not an option of `forward`. These commands take it: step,"),
        ("forward salary -i", "These commands take it: practice, check."),
        ("--lr 0.1 step salary", "--lr goes after a command."),
        ("forward salary --jsn", "--json"),
        ("plot network --steps 3", "No such option: --steps"),
        ("plot salary", "After `plot`, put one of: network, loss,"),
        ("export hw", "After `export`, put one of: gradescope, canvas,"),
        ("salary.yaml", "looks like `nnwalk forward salary`"),
    ],
)
def test_a_word_in_the_wrong_place_is_told_where_it_goes(cli, command, advice):
    ran = cli(*command.split())
    assert ran.status == 2
    assert advice in " ".join(ran.err.split())
