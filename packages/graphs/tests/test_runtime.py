"""What running a model promises besides its answers: memory, threads, JAX's state and the log."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np
import pytest

import tailrace as tf
from graph_cases import assert_as_recorded, load_models, open_graph
from graph_defs import FLOAT, const, node, placeholder, session_of
from op_cases import f32, i32
from tailrace_tensors._runtime import backend

X = f32([0.5, -1, 2])


def python(code, *arguments, **settings):
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("TF_", "TAILRACE_"))}
    command = [sys.executable, "-c", code, *map(str, arguments)]
    done = subprocess.run(command, env=environment | settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def test_jax_arrays_are_inputs(saved, mode):
    x = jax.numpy.asarray(X)
    assert tf.saved_model.load(saved / "calls").declared(x).numpy().tolist() == (X - 1).tolist()
    session = session_of([placeholder(), node("y", "Neg", "x", **FLOAT)])
    assert session.run("y:0", {"x:0": x}).tolist() == (-X).tolist()


def test_results_share_no_memory(saved, mode):
    model, x = tf.saved_model.load(saved / "calls"), X.copy()
    results = model.same(x)
    x[:] = 0
    for result in (*results, model.count):
        result.numpy()[:] = 0
        np.asarray(result)[:] = 0
    assert [r.numpy().tolist() for r in (*results, *model.same(X))] == [X.tolist()] * 4


def test_a_session_shares_no_memory(mode):
    nodes = [placeholder(), const("c", X), node("v", "VariableV2", dtype=tf.float32, shape=(3,))]
    session, x = session_of([*nodes, node("set", "Assign", "v", "x", **FLOAT)]), X.copy()
    for _ in range(2):
        for result in session.run(["set:0", "c:0", "x:0"], {"x:0": x}):
            result[:] = 0
    assert x.tolist() == X.tolist()
    x[:] = 0
    assert [result.tolist() for result in session.run(["v:0", "c:0"])] == [X.tolist()] * 2


@pytest.fixture
def in_threads():
    """Runs a function 400 times, on threads that are made to take turns often."""
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    with ThreadPoolExecutor(8) as pool:
        yield lambda function: list(pool.map(function, range(400)))
    sys.setswitchinterval(interval)


def test_threads_lose_no_update(saved, mode, in_threads):
    model = tf.saved_model.load(saved / "flow")
    in_threads(lambda i: model.guarded(X, 0) if i % 2 else model.total.assign_add(1.0))
    assert model.total.numpy() == 400
    assert model.weight.numpy().tolist() == (X * 201).tolist()


def test_threads_lose_no_update_of_an_argument(saved, mode, in_threads):
    model, variable = tf.saved_model.load(saved / "calls"), tf.Variable(X)
    in_threads(lambda _: model.bump(variable, X))
    assert variable.numpy().tolist() == (X * 401).tolist()


def test_threads_get_their_own_answers(saved, mode, in_threads):
    session = open_graph(tf, saved / "temporary_variables_v1" / "graph.meta")
    thrice = session.graph.get_collection("step000")[0]
    results = in_threads(lambda i: session.run(thrice, {"x:0": X * i}).tolist())
    assert results == [(X * 3 * i).tolist() for i in range(400)]


def test_a_session_keeps_its_variables_as_the_graph_grows(saved, mode):
    session = open_graph(tf, saved / "metrics_v1" / "graph.meta")
    session.run(session.graph.get_collection("step000"), {"x:0": X})
    with session.graph.as_default():
        more = session_of([placeholder(), node("y", "Neg", "x", **FLOAT)]).graph_def
        [y] = tf.import_graph_def(
            more, {"x:0": session.graph.get_collection("step001")[0]}, ["y:0"]
        )
    assert session.run(y) == -X.mean()


def test_loops_of_the_same_name_stay_apart(saved, mode):
    """The stored loop doubles its input three times."""
    graph_def = tf.compat.v1.GraphDef.FromString((saved / "frozen" / "graph.pb").read_bytes())
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        y = f32([[1, 2]])
        for name in ("", "", "scope"):
            [y] = tf.import_graph_def(graph_def, {"x:0": y}, ["looped:0"], name)
        assert session.run(y).tolist() == [[512, 1024]]


@pytest.mark.parametrize("x64", [False, True])
def test_the_users_x64_setting_is_untouched(mode, x64):
    session = session_of([placeholder(dtype=tf.int64), node("y", "Square", "x", T=tf.int64)])
    with jax.enable_x64(x64):
        assert [session.run("y:0", {"x:0": 2**30}) for _ in range(2)] == [2**60] * 2
        assert jax.numpy.ones(1).dtype == ("float64" if x64 else "float32")


CALL = """
import sys, tailrace as tf
tf.saved_model.load(sys.argv[1]).look_up(["red"])
tf.saved_model.load(sys.argv[1]).train()
print("jax" in sys.modules, end="")
"""


def test_a_first_call_is_silent_and_needs_no_jax(saved):
    done = python(CALL, saved / "objects")
    assert (done.stdout, done.stderr) == ("False", "")


def test_level_one_tells_what_ran_where(saved):
    done = python(CALL, saved / "objects", TF_CPP_MAX_VLOG_LEVEL="1", TAILRACE_COMPILE="always")
    assert "compiled a segment" in done.stderr
    assert "on the host: " in done.stderr and "LookupTableFindV2" in done.stderr


@pytest.mark.parametrize(
    ("model", "function", "arguments"),
    [
        ("keras2_recurrent", "serve", [i32([[1, 2, 0]])]),
        ("keras3_recurrent", "serve", [i32([[1, 2, 0]])]),
        ("keras3_convolutional", "serve", [np.ones((1, 4, 4, 2))]),
        ("flow", "write", [X, 3]),
        ("flow", "switch", [X, 1]),
        ("flow", "search", [X, 1]),
    ],
)
def test_one_segment(model, function, arguments, saved, monkeypatch):
    from tailrace_graphs._compiler import execution, segments

    monkeypatch.setenv("TAILRACE_COMPILE", "always")
    lines = []
    for module in execution, segments:
        monkeypatch.setattr(module, "_log", Recorder(lines))
    getattr(tf.saved_model.load(saved / model), function)(*arguments)
    assert len(lines) == 2, lines
    assert "1 XLA segment" in lines[0] and lines[0].endswith("on the host: nothing")
    assert "compiled a segment" in lines[1]


class Recorder:
    def __init__(self, lines):
        self.is_on = lambda level: True
        self.vlog = lambda level, message, *values: lines.append(message % values)


@pytest.mark.parametrize(
    ("family", "name"),
    [
        ("control_flow", "cond_in_while_v1"),
        ("control_flow", "higher_order_v1"),
        ("control_flow", "failed_checks_v2"),
        ("control_flow", "growing_shapes_v2"),
        ("modules", "collect"),
        ("modules", "spell"),
        ("modules", "tables"),
        ("modules", "composite_arguments"),
        ("keras_models", "text_vectorization"),
    ],
)
def test_values_that_stay_on_an_accelerator(family, name, saved, monkeypatch):
    """There, compiled code returns JAX's arrays and not NumPy's."""
    monkeypatch.delenv("TAILRACE_COMPILE", raising=False)
    real = backend.accelerated
    for module_name, module in list(sys.modules.items()):
        if module_name.startswith("tailrace") and vars(module).get("accelerated") is real:
            monkeypatch.setattr(module, "accelerated", lambda: True)
    assert_as_recorded(tf, family, name, saved / load_models(family).scenarios[name][0])
