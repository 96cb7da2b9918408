"""The kernel's layers, against code that is not bound to any op."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tailrace_sandbox._confinement import missing

ALLOWED = {"read the model", "write scratch", "start a thread"}
OF_FILES = {"read", "read by ..", "read by a link", "list", "write", "change the model"}
# It lets any process of this user trace it, whatever Yama's setting.
OTHER = "import ctypes; ctypes.CDLL(None).prctl(0x59616d61, ctypes.c_long(-1)); print(); input()"


@pytest.fixture
def attempts(confinable, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("model", "scratch"):
        os.mkdir(name)
    Path("secret").write_text("secret")
    Path("model/program").touch(0o755)
    Path("model/link").symlink_to("../secret")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_server("listener", family=socket.AF_UNIX),
        subprocess.Popen([sys.executable, "-uc", OTHER], **pipes) as other,
    ):
        other.stdout.readline()

        def run(without):
            settings = json.dumps([".", listener.getsockname()[1], other.pid, without])
            command = [sys.executable, Path(__file__).with_name("attempts.py"), settings]
            return map(set, json.loads(subprocess.check_output(command, input=b"")))

        yield run
        other.kill()


def test_unconfined_every_attempt_succeeds(attempts):
    tried, done = attempts(None)
    assert done == tried


def test_confined_only_what_a_model_needs_succeeds(attempts):
    assert list(attempts([]))[1] == ALLOWED


def test_landlock_alone_guards_files(attempts):
    assert list(attempts(["seccomp"]))[1].isdisjoint(OF_FILES)


def test_seccomp_alone_guards_the_rest(attempts):
    assert list(attempts(["landlock"]))[1] - {"read another's environment"} == ALLOWED | OF_FILES


def test_a_layer_is_required_unless_it_is_named():
    outcomes = {"landlock": "absent", "seccomp": "", "core scheduling": "absent"}
    assert missing(outcomes, ["seccomp"]) == {"landlock": "absent"}
    assert missing(outcomes, ["landlock"]) == {}
