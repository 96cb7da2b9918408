"""What `tf.saved_model.save` writes, refuses and leaves alone."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tailrace as tf
from graph_cases import (
    SAVED_BY_BOTH,
    assert_as_recorded,
    load_models,
    save_as_recorded,
    scenarios_of,
)
from tailrace_filesystems import gfile
from tailrace_formats import protos, read_saved_model

SCALAR = tf.TensorSpec([])


@pytest.fixture(autouse=True)
def op_by_op(monkeypatch):
    monkeypatch.setenv("TAILRACE_COMPILE", "never")


def scaling(factor):
    root = tf.Module()
    root.factor = tf.Variable(factor)
    root.f = tf.function(lambda x: x * root.factor, [SCALAR])
    return root


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def meta_graph(folder):
    return read_saved_model(folder).meta_graphs[0]


@pytest.mark.parametrize(("family", "model"), SAVED_BY_BOTH)
def test_our_model_gives_the_answers_of_tensorflows(family, model, tmp_path):
    save_as_recorded(tf, family, model, tmp_path)
    for name in scenarios_of(family, model):
        assert_as_recorded(tf, family, name, tmp_path)


@pytest.mark.parametrize("model", ["network", "resources", "custom_gradients"])
def test_the_same_program_gives_the_same_bytes(model, tmp_path):
    for name in "ab":
        load_models("saving").savers[model](tf, str(tmp_path / name))
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


def test_saving_again_and_again_adds_nothing(saved, tmp_path):
    model, sizes = tf.saved_model.load(saved / "resources"), []
    for _ in range(3):
        tf.saved_model.save(model, tmp_path, model.signatures)
        model = tf.saved_model.load(tmp_path)
        sizes.append(len(meta_graph(tmp_path).graph_def.library.function))
    assert sizes[1] == sizes[2]
    assert_as_recorded(tf, "saving", "resources_as_objects", tmp_path)


def test_two_loads_of_one_model_keep_their_tables_apart(saved, tmp_path):
    root = tf.Module()
    root.first, root.second = (tf.saved_model.load(saved / "resources") for _ in "ab")
    root.second.signatures["change"](tf.constant(["red"]))
    tf.saved_model.save(root, tmp_path)
    model = tf.saved_model.load(tmp_path)
    found = [m.signatures["look_up"](tf.constant(["red"])) for m in (model.first, model.second)]
    assert [int(answer["mutable"][0]) for answer in found] == [9, 41]


def test_a_tf1_model_is_trained_within_a_module_and_saved(saved, tmp_path):
    root, x = tf.Module(), np.float32([[0.5, -1, 2], [1, 0, -0.25]])
    root.inner = tf.saved_model.load(saved / "first_generation")
    root.f = tf.function(
        lambda x: root.inner.signatures["predict"](x)["y"], [tf.TensorSpec([2, 3])]
    )
    weight = root.inner.variables[0]
    with tf.GradientTape() as tape:
        y = root.f(x)
    weight.assign_sub(tape.gradient(y, weight))
    tf.saved_model.save(root, tmp_path)
    trained = x - x / np.cosh(x * x + x[0]) ** 2
    np.testing.assert_allclose(
        tf.saved_model.load(tmp_path).f(x), np.tanh(x * trained + x[0]), atol=1e-6
    )


def test_the_default_signature(tmp_path):
    def keys_and_answer(root):
        tf.saved_model.save(root, tmp_path)
        signatures = tf.saved_model.load(tmp_path).signatures
        return {key: float(f(tf.constant(3.0))["output_0"]) for key, f in signatures.items()}

    root = scaling(2.0)
    root.nested = tf.function(lambda x: [[x]], [SCALAR])
    assert keys_and_answer(root) == {"serving_default": 6}
    root.g = tf.function(lambda x: -x, [SCALAR])
    assert keys_and_answer(root) == {}
    root._default_save_signature = root.g
    assert keys_and_answer(root) == {"serving_default": -3}


def test_a_function_may_be_the_root(tmp_path):
    square = tf.function(lambda x: x * x, [SCALAR])
    tf.saved_model.save(square, tmp_path, square)
    model = tf.saved_model.load(tmp_path)
    assert model(3.0) == model.signatures["serving_default"](x=3.0)["output_0"] == 9


@pytest.mark.parametrize(
    ("signature", "cause"),
    [
        (lambda x: x, "must be a concrete function"),
        (tf.function(lambda x: x), "must be a concrete function"),
        (tf.function(lambda x: {"y": [x]}, [SCALAR]), "for 'y'"),
        (tf.function(lambda x: {1: x}, [SCALAR]), "for 1"),
        (tf.function(lambda x: None, [SCALAR]), "gives None"),
        (tf.function(lambda v: v + 1).get_concrete_function(tf.Variable(1)), "takes a tf.Variable"),
    ],
)
def test_a_bad_signature_is_refused(signature, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        tf.saved_model.save(tf.Module(), tmp_path / "model", signature)
    assert not (tmp_path / "model").exists()


def test_what_cannot_be_saved_is_named(tmp_path):
    with pytest.raises(ValueError, match="trackable"):
        tf.saved_model.save([tf.Variable(1)], tmp_path)
    with pytest.raises(AssertionError, match=r"inside a tf\.function"):
        tf.function(lambda: tf.saved_model.save(tf.Module(), tmp_path))()
    root, stray = tf.Module(), tf.Variable(1.0, name="stray")
    root.f = tf.function(lambda: stray + 1, [])
    with pytest.raises(AssertionError, match=r"untracked.*stray"):
        tf.saved_model.save(root, tmp_path)
    root.signatures = stray
    with pytest.raises(ValueError, match="'signatures'"):
        tf.saved_model.save(root, tmp_path)
    with pytest.raises(tf.errors.NotFoundError, match=r"absent\.txt"):
        tf.saved_model.save(tf.train.Checkpoint(a=tf.saved_model.Asset("absent.txt")), tmp_path)
    assert not os.listdir(tmp_path)


def test_what_will_not_work_after_loading_is_warned_of(tmp_path, caplog):
    root = tf.Module()
    root.f = tf.function(lambda x: tf.numpy_function(np.sin, [x], tf.float32), [SCALAR])
    root.g = tf.function(lambda x, how=abs: how(x))
    root.g(tf.constant(1.0))
    tf.saved_model.save(root, tmp_path)
    assert "calls Python through PyFunc" in caplog.text
    assert "A trace of g is left out" in caplog.text


def test_the_debug_stripper(tmp_path, capfd):
    @tf.function(input_signature=[SCALAR])
    def checked(x):
        tf.print("seen", x)
        tf.debugging.assert_positive(x)
        return tf.debugging.check_numerics(x * np.inf, "y")

    for strips in (False, True):
        options = tf.saved_model.SaveOptions(experimental_debug_stripper=strips)
        tf.saved_model.save(checked, tmp_path / str(strips), options=options)
    assert tf.saved_model.load(tmp_path / "True")(-1.0) == -np.inf
    assert "seen" not in capfd.readouterr().err
    with pytest.raises(tf.errors.InvalidArgumentError):
        tf.saved_model.load(tmp_path / "False")(-1.0)
    assert "seen" in capfd.readouterr().err


def test_other_options(tmp_path):
    root = scaling(2.0)
    options = tf.saved_model.SaveOptions(
        function_aliases={"scale": root.f}, extra_tags=["gpu"], experimental_skip_saver=True
    )
    assert not tf.saved_model.contains_saved_model(tmp_path)
    tf.saved_model.save(root, tmp_path, options=options)
    assert tf.saved_model.contains_saved_model(tmp_path)
    assert not meta_graph(tmp_path).HasField("saver_def")
    options = tf.saved_model.LoadOptions(
        experimental_skip_checkpoint=True, experimental_load_function_aliases=True
    )
    model = tf.saved_model.load(tmp_path, ["gpu", "serve"], options)
    assert model.function_aliases == {"scale": model.f}
    with pytest.raises(tf.errors.FailedPreconditionError):
        model.f(1.0)


def test_custom_gradients_may_be_left_out(tmp_path):
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    tf.saved_model.save(
        tf.function(tf.grad_pass_through(tf.round), [SCALAR]), tmp_path, None, options
    )
    with tf.GradientTape() as tape:
        tape.watch(x := tf.constant(1.25))
        y = tf.saved_model.load(tmp_path)(x)
    assert y == 1
    with pytest.raises(LookupError, match="was not saved"):
        tape.gradient(y, x)


def test_a_save_keeps_other_files_and_drops_stale_ones(tmp_path):
    tf.saved_model.save(scaling(1.0), tmp_path / "fresh")
    for name in ("notes.txt", "fingerprint.pb", "variables/variables.data-00001-of-00002"):
        (path := tmp_path / "used" / name).parent.mkdir(exist_ok=True)
        path.write_bytes(b"old")
    tf.saved_model.save(scaling(1.0), tmp_path / "used")
    assert contents(tmp_path / "used") == contents(tmp_path / "fresh") | {"notes.txt": b"old"}


def test_saving_to_a_store_without_links():
    for factor in (2.0, 3.0):
        tf.saved_model.save(scaling(factor), "memory://saving/model")
        assert tf.saved_model.load("memory://saving/model").f(1.0) == factor
    assert not [name for name in gfile.listdir("memory://saving/model") if "draft" in name]


@pytest.mark.parametrize("writes", range(3))
def test_a_full_disk_leaves_the_model_as_it_was(writes, tmp_path, monkeypatch):
    def fsync(descriptor):
        if os.path.isfile(descriptor) and next(left, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    tf.saved_model.save(scaling(1.0), tmp_path)
    before, left = contents(tmp_path), iter(range(writes))
    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(tf.errors.ResourceExhaustedError):
        tf.saved_model.save(scaling(2.0), tmp_path)
    assert contents(tmp_path) == before


# Each folder gets model 1. A fork saves model 2 there, and is killed before its nth change.
KILLED = """
import itertools, os, pathlib, signal, sys
import tailrace as tf

def model(n):
    pathlib.Path("text").write_text(str(n))
    root = tf.Module()
    root.text, root.values = tf.saved_model.Asset("text"), {f"v{n}": tf.Variable([n] * n)}
    root.f = tf.function(lambda: (n, root.values[f"v{n}"][0], tf.io.read_file(root.text)), [])
    return root

def kill_before(n):
    changes = itertools.count()
    def watch(event, arguments):
        if event in ("os.rename", "os.link", "os.symlink", "os.remove") and next(changes) == n:
            os.kill(os.getpid(), signal.SIGKILL)
    sys.addaudithook(watch)

for n in itertools.count():
    tf.saved_model.save(model(1), str(n))
    if not (child := os.fork()):
        kill_before(n)
        tf.saved_model.save(model(2), str(n))
        os._exit(0)
    if (code := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])) != -signal.SIGKILL:
        print(n)
        sys.exit(code)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="It forks.")
def test_a_killed_save_leaves_a_whole_model(tmp_path):
    kills = int(subprocess.check_output([sys.executable, "-c", KILLED], cwd=tmp_path))
    seen = []
    for folder in (tmp_path / str(n) for n in range(kills + 1)):
        (version,) = {int(y.numpy()) for y in tf.saved_model.load(folder).f()}
        seen.append(version)
        tf.saved_model.save(scaling(3.0), folder)
        assert sorted(os.listdir(folder)) == ["assets", "saved_model.pb", "variables"]
        assert not any(map(Path.is_symlink, folder.rglob("*")))
    assert kills > 15 and seen == sorted(seen) and {*seen[:-1]} == {1, 2}


def test_a_gradient_that_uses_itself_is_saved(tmp_path):
    @tf.custom_gradient
    def reversing(x):
        return tf.identity(x), lambda g: -reversing(g)

    tf.saved_model.save(tf.function(lambda x: reversing(x), [SCALAR]), tmp_path)
    with tf.GradientTape() as tape:
        tape.watch(x := tf.constant(3.0))
        y = tf.saved_model.load(tmp_path)(x) ** 2
    assert tape.gradient(y, x) == -6


def test_a_model_past_the_size_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(protos, "MAX_BYTES", 100)
    with pytest.raises(ValueError, match="past the limit of 100 bytes"):
        tf.saved_model.save(scaling(1.0), tmp_path / "model")
    assert not os.listdir(tmp_path)
