"""`tailrace exec`, and Keras under it."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

import tailrace as tf

PROGRAMS = Path(__file__).with_name("keras_programs.py")


def execute(*words, folder, **variables):
    command = [sys.executable, "-m", "tailrace", "exec", *map(str, words)]
    variables = os.environ | {"KERAS_HOME": str(folder)} | variables
    return subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("backend", "names"),
    [
        ("tensorflow", "fit tape names mirrored files preprocessing"),
        ("tensorflow", "deep"),
        ("jax", "fit preprocessing"),
    ],
)
def test_programs(backend, names, tmp_path):
    done = execute(PROGRAMS, *names.split(), folder=tmp_path, KERAS_BACKEND=backend)
    assert done.returncode == 0, done.stderr


def test_exec_reaches_subprocesses_and_passes_everything_on(tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "real/tensorflow.py").write_text("raise SystemExit('the real one')")
    (tmp_path / "program.py").write_text(
        "import subprocess, sys\n"
        "code = 'from tensorflow.io import gfile; print(gfile.__name__)'\n"
        "subprocess.run([sys.executable, '-c', code])\n"
        "print(sys.argv[1:])\n"
        "sys.exit(7)\n"
    )
    for start in ["program.py"], ["-m", "program"]:
        done = execute(*start, "--help", "-m", "--debug", folder=tmp_path, PYTHONPATH="real")
        assert done.stdout.splitlines() == ["tailrace.io.gfile", "['--help', '-m', '--debug']"]
        assert done.returncode == 7


def test_pickles_do_not_depend_on_the_name(tmp_path):
    code = """import copy, pickle, tensorflow as tf
values = tf.constant([1]), tf.ragged.constant([[2], []]), tf.sparse.eye(1)
open("values", "wb").write(pickle.dumps(copy.deepcopy(values)))"""
    assert execute("-c", code, folder=tmp_path).stderr == ""
    dense, ragged, sparse = pickle.loads((tmp_path / "values").read_bytes())
    assert (dense.numpy(), ragged.to_list(), tf.sparse.to_dense(sparse).numpy()) == (
        1,
        [[2], []],
        1,
    )
