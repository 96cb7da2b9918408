"""`install_as_tensorflow`, each time in a process of its own, beside a stand-in for TensorFlow."""

import subprocess
import sys

import pytest


@pytest.fixture
def run(tmp_path):
    (tmp_path / "tensorflow.py").write_text("real = True")

    def run(code):
        command = [sys.executable, "-c", f"import tailrace\n{code}"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        return (done.stdout + done.stderr).splitlines()[-1]

    return run


INSTALL = "tailrace.install_as_tensorflow()\n"


def test_nothing_is_shadowed_unless_asked(run):
    assert run("tailrace.constant(1); import tensorflow; print(tensorflow.real)") == "True"


def test_every_form_of_import_gives_the_same_modules(run):
    code = """
import tensorflow as tf, tensorflow.compat.v1 as v1, importlib.util
from tensorflow import constant
from tensorflow.compat.v1.saved_model import tag_constants
import tailrace.compat.v1
assert tf is tailrace and v1 is tailrace.compat.v1 is tf.compat.v1
assert tag_constants is v1.saved_model.tag_constants and v1.__name__ == "tailrace.compat.v1"
assert importlib.util.find_spec("tensorflow")
print(constant(2).numpy())
"""
    assert run(INSTALL + code) == "2"


def test_asking_twice_is_harmless(run):
    assert run(f"{INSTALL}import tensorflow\n{INSTALL}print(tensorflow.__name__)") == "tailrace"


def test_asking_too_late(run):
    assert run(f"import tensorflow\n{INSTALL}").startswith("RuntimeError: TensorFlow is already")


def test_a_module_that_tailrace_lacks(run):
    assert "tailrace stands in for tensorflow" in run(f"{INSTALL}import tensorflow.contrib.slim")
