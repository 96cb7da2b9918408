"""Runs the command in this process, in a folder that holds a copy of the test models."""

import json
import shlex
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

from tailrace._cli.app import main

DATA = Path(__file__).parent.parent / "data/cli"


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    def rows(self):
        assert self.code == 0, self.err
        return [json.loads(line, parse_constant=pytest.fail) for line in self.out.splitlines()]

    def json(self):
        (only,) = self.rows()
        return only

    def failure(self):
        assert self.code == 1
        assert "Traceback" not in self.err
        return self.err


@pytest.fixture
def tailrace(tmp_path, monkeypatch, capsys):
    shutil.copytree(DATA, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def run(command, *more):
        with pytest.raises(SystemExit) as exit:
            main([*shlex.split(command), *more])
        return Outcome(exit.value.code, *capsys.readouterr())

    return run
