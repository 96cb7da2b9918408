"""scan, doctor, and run --sandbox."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tailrace_sandbox import protections


@pytest.fixture(scope="module")
def confinable():
    if not all(item.in_force for item in protections()[:4]):
        pytest.skip("This machine cannot confine a process.")


@pytest.fixture
def sandboxed(tailrace, confinable, monkeypatch):
    monkeypatch.setenv("TAILRACE_COMPILE", "never")
    return lambda command: tailrace(f"run --sandbox {command}")


def test_scan(tailrace):
    assert "is clean" in tailrace("scan tf2").out
    refused = tailrace("scan tf1 --tags serve --json")
    assert refused.code == 3
    assert [finding["op"] for finding in json.loads(refused.out)["findings"]] == ["PyFunc"]
    assert "PyFunc" in tailrace("scan tf1").out
    allowed = tailrace("scan tf1 --allow-op PyFunc")
    assert allowed.code == 0 and "with PyFunc allowed" in allowed.out
    assert "does not exist" in tailrace("scan absent").failure()


def test_scan_needs_no_runtime(tailrace):
    script = "import sys, tailrace_sandbox as s; assert s.scan('tf2').ok; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"jax", "tailrace_tensors"}.isdisjoint(loaded)


def test_the_sandbox_gives_the_same_answers(tailrace, sandboxed):
    Path("rows.jsonl").write_text('{"x": [1, 2, 3]}\n{"x": [4, 5, 6]}\n')
    for command in ("tf2 -i x=[[1,2,3]]", "tf2 --rows rows.jsonl"):
        assert sandboxed(command).rows() == tailrace(f"run {command}").rows()
    command = 'tf1 -s sparse -i \'text=["a b", "c"]\''
    assert sandboxed(f"{command} --allow-op PyFunc").json() == tailrace(f"run {command}").json()


def test_exit_codes(tailrace, sandboxed):
    refused = sandboxed("tf1 -i x=[[1,2]]")
    assert refused.code == 3 and "PyFunc" in refused.err
    assert "DeadlineExceededError" in sandboxed("tf2 --timeout 0.000001").failure()
    assert "ResourceExhaustedError" in sandboxed("tf2 --memory-mb 1").failure()
    assert [sandboxed(f"tf2 {x}").code for x in ("--timeout 0", "--without all")] == [2, 2]
    assert tailrace("run tf2 --timeout 5").code == 2


def test_doctor(tailrace, confinable):
    report = tailrace("doctor --json").json()
    assert report["devices"] and report["protections"][0]["in_force"]
    assert "on   seccomp" in tailrace("doctor").out
