"""The tf namespace has TensorFlow's names and signatures, and says when it lacks one."""

import functools
import inspect
import json
import subprocess
import sys
from pathlib import Path

import pytest

import make_namespaces
import tailrace as tf

SIGNATURES = json.loads((Path(__file__).parent / "data/signatures.json").read_text())


def parameters(function):
    def text(p):
        stars = {p.VAR_POSITIONAL: "*", p.VAR_KEYWORD: "**"}.get(p.kind, "")
        is_plain = isinstance(p.default, (int, float, str, bytes, type(None), tf.DType))
        default = "" if p.default is p.empty else f"={p.default!r}" if is_plain else "=..."
        return stars + p.name + default

    return ", ".join(map(text, inspect.signature(function).parameters.values()))


def offered():
    for path, source in make_namespaces.implemented().items():
        if source[0].startswith("tailrace_tensors") and path in SIGNATURES:
            value = functools.reduce(getattr, path.split("."), tf)
            yield path, value.__init__ if isinstance(value, type) else value
            for name in dir(value) if isinstance(value, type) else ():
                if f"{path}.{name}" in SIGNATURES:
                    yield f"{path}.{name}", getattr(value, name)


def test_signatures_are_tensorflows():
    wrong = {
        path: f"({parameters(function)}), not ({SIGNATURES[path]})"
        for path, function in offered()
        if inspect.isfunction(function) or inspect.ismethod(function)
        # Such a signature says nothing of what TensorFlow takes.
        if not SIGNATURES[path].endswith(("*args, **kwargs", "*args, **kwds"))
        if parameters(function) != SIGNATURES[path]
    }
    assert not wrong, "\n".join(f"{path}{problem}" for path, problem in wrong.items())


def test_the_generated_modules_are_current():
    assert all(path.read_text() == text for path, text in make_namespaces.files())


@pytest.mark.parametrize("path", ["lite", "train.ServerDef", "compat.v1.nn.dynamic_rnn"])
def test_a_name_that_only_tensorflow_has_says_so(path):
    with pytest.raises(AttributeError, match=f"TensorFlow has tf.{path}, but tailrace does not"):
        functools.reduce(getattr, path.split("."), tf)


def test_a_name_that_nobody_has_is_a_plain_error():
    with pytest.raises(AttributeError, match="has no attribute 'flaot32'"):
        _ = tf.flaot32


def test_v1_shares_what_tensorflow_shares():
    assert tf.compat.v1.float32 is tf.float32
    assert tf.compat.v1.errors.NotFoundError is tf.errors.NotFoundError


def test_importing_loads_nothing():
    code = "import sys, tailrace; sys.exit(bool({'numpy', 'jax'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
