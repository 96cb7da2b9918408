"""Calls do not wait for the compiler, and what it makes is kept on disk, safely."""

import subprocess
import sys
import threading

import jax
import numpy as np
import pytest

import tailrace as tf
from tailrace_graphs.extend import Profile, planning
from tailrace_tensors._runtime import code_cache, tiers
from tailrace_tensors.extend import wait_for_compiler

X = np.float32([1, 2, 3])
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux keeps compiled code")


def test_calls_go_on_while_the_compiler_works(monkeypatch):
    monkeypatch.setenv("TAILRACE_COMPILE", "auto")
    monkeypatch.setattr(tiers, "SECONDS_BEFORE_COMPILING", 1e-12)
    monkeypatch.setattr(tiers, "SHORTEST_RUN_TO_COMPILE", 0)
    may_finish, compile_ = threading.Event(), jax.stages.Lowered.compile
    monkeypatch.setattr(jax.stages.Lowered, "compile", lambda x: may_finish.wait() and compile_(x))
    total, profile = tf.Variable(0 * X), Profile()
    step = tf.function(lambda x: total.assign_add(x * x))
    try:
        with planning(profile=profile):
            for count in range(1, 5):
                np.testing.assert_array_equal(step(X), count * X * X)
        assert {place for place, _ in profile.runs} == {"host"}
    finally:
        may_finish.set()
    wait_for_compiler()
    np.testing.assert_array_equal(step(X), 5 * X * X)
    assert "xla" in {place for place, _ in profile.runs}


BUSY = """
import os, numpy as np, tailrace as tf
from tailrace_tensors._runtime import tiers
tiers.SECONDS_BEFORE_COMPILING, tiers.SHORTEST_RUN_TO_COMPILE = 1e-12, 0
square = tf.function(lambda x: x * x)
def work(sizes):
    assert all((square(np.full(n, 3.0)).numpy() == 9).all() for n in sizes for _ in range(2))
work(range(1, 9))
if not os.fork():
    work(range(1, 12))
    os._exit(0)
assert os.wait()[1] == 0
work(range(9, 40))
"""


@on_linux
def test_a_fork_and_an_exit_in_the_middle_of_compiling():
    assert subprocess.run([sys.executable, "-c", BUSY], timeout=100).returncode == 0


@pytest.fixture
def compiles(tmp_path, monkeypatch):
    """Runs a new function, and tells whether XLA had to compile it."""
    monkeypatch.setenv("TAILRACE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("TAILRACE_COMPILE", "always")
    monkeypatch.setattr(code_cache, "LEAST_SECONDS", 0)
    calls, compile_ = [], jax.stages.Lowered.compile
    monkeypatch.setattr(jax.stages.Lowered, "compile", lambda x: calls.append(1) or compile_(x))

    def run(factor=2.0):
        calls.clear()
        x, weights = np.ones((40, 40), "f4"), np.eye(40, dtype="f4")
        np.testing.assert_array_equal(tf.function(lambda x: x @ weights * factor)(x), x * factor)
        return bool(calls)

    return run


@on_linux
def test_code_is_kept_for_the_same_program_and_machine(compiles, monkeypatch):
    assert [compiles(), compiles(), compiles(3.0), compiles()] == [True, False, True, False]
    monkeypatch.setattr(code_cache, "_machine", lambda: "another processor")
    assert compiles()


@on_linux
@pytest.mark.parametrize(
    "damage", [lambda x: x[:-9], lambda x: b"", lambda x: x[:99] + b"?" + x[100:]]
)
def test_a_damaged_file_is_replaced(compiles, tmp_path, damage):
    compiles()
    [file] = (tmp_path / "cache").iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert [compiles(), compiles()] == [True, False]


@on_linux
def test_a_folder_that_others_can_write_to_is_not_used(compiles, tmp_path):
    compiles()
    (tmp_path / "cache").chmod(0o777)
    assert compiles() and compiles(3.0) and len(list((tmp_path / "cache").iterdir())) == 1


@on_linux
def test_a_folder_that_cannot_be_made_costs_only_time(compiles, tmp_path):
    (tmp_path / "cache").touch()
    assert compiles() and compiles()


@on_linux
def test_the_folder_stays_bounded(compiles, tmp_path, monkeypatch):
    compiles()
    [file] = (tmp_path / "cache").iterdir()
    monkeypatch.setattr(code_cache, "MAX_BYTES", 2.5 * file.stat().st_size)
    assert all(compiles(factor) for factor in (3.0, 5.0, 7.0))
    assert len(list(file.parent.iterdir())) == 2 and not compiles(7.0)
