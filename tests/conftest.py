import json
from typing import NamedTuple

import pytest

from nnwalk.cli.main import run


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs a command line in this process, in an empty folder, at 80 columns."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("NNWALK_DEBUG", "1")
    monkeypatch.delenv("FORCE_COLOR", raising=False)

    def command(*words):
        status = run([str(word) for word in words])
        return Ran(status, *capsys.readouterr())

    return command
