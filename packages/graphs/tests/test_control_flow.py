"""Branches and loops trace as TensorFlow's do, and have the gradients that it finds eagerly."""

import json
import time

import numpy as np
import pytest

import tailrace as tf
from control_cases import ANSWERS, RULES, outcome_of
from graph_cases import outcomes
from loop_cases import COMPILED, COUNTS, PROGRAMS, W, X, calls, derivatives, make, repeat, traced
from op_cases import assert_same_outcome
from tailrace_graphs._compiler import execution

RECORDED = json.loads(ANSWERS.read_text())


def expected(name, order):
    """For each count, the results and the gradients up to an order. Each has 2, for x and w."""
    for n in COUNTS:
        numbers = RECORDED[f"{name} {n}"]
        yield numbers[: len(numbers) - 2 * (2 - order)]


def check(name, order, function, w):
    for got, want in zip(outcomes(tf, calls(tf, function, w)), expected(name, order), strict=True):
        assert isinstance(got, list), got
        assert_same_outcome([x for x in got if x[0] != "string"], want)


@pytest.fixture(autouse=True)
def uncompiled(monkeypatch):
    monkeypatch.setenv("TAILRACE_COMPILE", "never")


@pytest.fixture
def segments(monkeypatch):
    """Whether each stage of each block that is cut is on the host."""
    monkeypatch.setenv("TAILRACE_COMPILE", "always")
    cuts, partition = [], execution.partition

    def watched(*arguments):
        stages = partition(*arguments)
        cuts.append([stage.on_host for stage in stages])
        return stages

    monkeypatch.setattr(execution, "partition", watched)
    return cuts


@pytest.fixture(scope="module")
def loaded(saved):
    return tf.saved_model.load(str(saved / "programs"))


@pytest.mark.parametrize("name", RULES)
def test_traces_like_tensorflow(name):
    assert_same_outcome(outcome_of(tf, name), RECORDED[name])


@pytest.mark.parametrize("name", PROGRAMS)
def test_tapes_within_the_function(name):
    function, w = make(tf, name)
    check(name, 2, traced(tf, derivatives(tf, function, w, 2)), w)


@pytest.mark.parametrize("name", PROGRAMS)
def test_tape_around_a_loaded_function(name, loaded):
    check(name, 1, derivatives(tf, getattr(loaded, name), loaded.w, 1), loaded.w)


@pytest.mark.parametrize("name", ["branches", "recurrence"])
def test_two_tapes_around_the_function(name):
    function, w = make(tf, name)
    check(name, 2, derivatives(tf, traced(tf, function), w, 2), w)


@pytest.mark.parametrize("name", ["branch_in_loop", "growing"])
def test_forward_mode(name):
    function, _ = make(tf, name)

    def slope(x, n):
        with tf.autodiff.ForwardAccumulator(x, tf.ones_like(x)) as accumulator:
            loss = tf.add_n([tf.reduce_sum(tf.sin(y)) for y in tf.nest.flatten(function(x, n))])
        return accumulator.jvp(loss)

    slope = traced(tf, slope)
    for n, want in zip(COUNTS, expected(name, 1)):
        assert float(slope(X, n)) == pytest.approx(sum(want[-2][2]), 1e-4)


@pytest.mark.parametrize("name", COMPILED)
def test_a_step_is_one_program(name, segments):
    function, w = make(tf, name)
    check(name, 1, traced(tf, derivatives(tf, function, w, 1)), w)
    assert segments == [[False]]


def test_a_loaded_loop_is_one_program_each_way(loaded, segments):
    with tf.GradientTape(watch_accessed_variables=False) as tape:
        tape.watch(loaded.w)
        y = loaded.recurrence(X, 0)[0]
    assert tape.gradient(y, loaded.w).shape == (3, 3)
    assert segments == [[False], [False]]


def test_weights_are_not_kept_for_each_step():
    w = tf.Variable(W)
    cell = tf.function(lambda y: tf.linalg.matvec(w, y))

    def run(x, n):
        return repeat(tf, 5, lambda i, y: tf.cond(i > 0, lambda: cell(y), lambda: y), x)

    graph = traced(tf, derivatives(tf, run, w, 1)).get_concrete_function().graph
    body = next(op for op in graph.get_operations() if op.type == "While").attrs["body"]
    kept = [op.inputs[2].shape for op in body.operations() if op.type == "TensorListSetItem"]
    assert kept and W.shape not in kept


def test_the_gradient_is_of_the_weights_as_they_were():
    w = tf.Variable(2.0)
    cube = tf.function(lambda: repeat(tf, 3, lambda i, y: y * w, 1.0))
    with tf.GradientTape() as tape:
        y = cube()
    w.assign(5.0)
    assert float(tape.gradient(y, w)) == 12


def test_a_loop_of_unknown_length_takes_linear_time():
    @tf.function
    def slope(limit):
        with tf.GradientTape() as tape:
            tape.watch(x := tf.constant(1.0, tf.float64))
            [y] = tf.while_loop(lambda y: y < limit, lambda y: [y + x + 0 * y * y], [x])
        return tape.gradient(y, x)

    def seconds(steps):
        start = time.process_time()
        assert float(slope(np.array(steps, "f8"))) == steps
        return time.process_time() - start

    seconds(1)
    assert seconds(4000) < 16 * seconds(500)


def test_in_a_session():
    with tf.Graph().as_default():
        x = tf.compat.v1.placeholder(tf.float32, [])
        y = repeat(tf, 3, lambda i, y: tf.cond(i > 0, lambda: y * x, lambda: y), x)
        [slope] = tf.compat.v1.gradients(y, x)
        with tf.compat.v1.Session() as session:
            assert session.run([y, slope, *tf.compat.v1.gradients(slope, x)], {x: 2}) == [8, 12, 12]
