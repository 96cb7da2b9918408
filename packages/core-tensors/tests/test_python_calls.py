"""What a graph does outside its tensors: calls of Python, printing and assertions."""

import gc
import io
import sys
import weakref

import numpy as np
import pytest

import tailrace as tf

function = tf.function(autograph=False)


@pytest.fixture(autouse=True)
def on_numpy(monkeypatch):
    monkeypatch.setenv("TAILRACE_COMPILE", "never")


def op_types(traced, *args):
    return [op.type for op in traced.get_concrete_function(*args).graph.get_operations()]


def test_python_runs_on_every_call_in_order():
    seen = []

    @function
    def step(x):
        tf.py_function(lambda x: seen.append(("eager", x.numpy(), tf.executing_eagerly())), [x], [])
        tf.numpy_function(lambda x: seen.append(("numpy", x)), [x], [])

    step(tf.constant(1)), step(tf.constant(2))
    assert seen == [("eager", 1, True), ("numpy", 1), ("eager", 2, True), ("numpy", 2)]


def test_py_function_takes_and_gives_composites():
    spec = tf.RaggedTensorSpec([None, None], tf.int32)
    doubled = function(lambda x: tf.py_function(lambda x: x * 2, [x], spec))
    assert doubled(tf.ragged.constant([[1], [2, 3]])).to_list() == [[2], [4, 6]]


def test_numpy_function_must_give_its_dtypes():
    def counter(dtype, **options):
        return function(lambda x: tf.numpy_function(len, [x], dtype, **options))

    assert counter(tf.int64, stateful=False)(tf.constant("four")) == 4
    assert "PyFuncStateless" in op_types(counter(tf.int64, stateful=False), tf.constant(""))
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"\['int32'\], but gave \['int64'\]"):
        counter(tf.int32)(tf.constant("four"))


def test_py_function_has_gradients_and_runs_once_for_the_first():
    calls = []

    def cube(x, n):
        calls.append(n.numpy())
        return x**3, n

    @function
    def derivatives(x, second):
        with tf.GradientTape() as outer:
            outer.watch(x)
            with tf.GradientTape() as inner:
                inner.watch(x)
                y, _ = tf.py_function(cube, [x, 7], [tf.float32, tf.int32])
            first = inner.gradient(y, x)
        return outer.gradient(first, x) if second else first

    assert derivatives(tf.constant(2.0), False) == 12
    assert calls == [7]
    assert derivatives(tf.constant(5.0), True) == 30


def test_py_function_has_gradients_in_a_loop():
    def square(x):
        return (tf.ensure_shape(tf.py_function(tf.square, [x], tf.float32), []),)

    power = function(lambda x: tf.while_loop(lambda x: x < 10, square, [x])[0])
    with tf.GradientTape() as tape:
        tape.watch(x := tf.constant(2.0))
        y = power(x)
    assert (y, tape.gradient(y, x)) == (2**4, 4 * 2**3)


def test_a_callable_goes_with_its_graph():
    def increment(x):
        return x + 1

    alive = weakref.ref(increment)
    traced = function(lambda x, f=increment: tf.py_function(f, [x], tf.int32))
    del increment
    gc.collect()
    assert traced(tf.constant(1)) == 2
    del traced
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize("token", ["pyfunc_0", "pyfunc_1", ""])
def test_a_token_from_elsewhere_names_no_function(token):
    ours = function(lambda: tf.numpy_function(lambda: np.int32(1), [], tf.int32))
    assert ours() == 1
    with pytest.raises(tf.errors.InvalidArgumentError, match="not in this process"):
        function(lambda: tf.raw_ops.PyFunc(input=[], token=token, Tout=[tf.int32]))()


def test_print_in_a_graph(capsys):
    stream = io.StringIO()

    @function
    def show(x):
        tf.print("{0} {}", {"b": x, "a": x[0]}, output_stream=sys.stdout)
        tf.print(tf.ragged.range(x), end="!", output_stream=stream)

    show(tf.constant([1, 2])), show(tf.constant([0, 1]))
    assert capsys.readouterr().out == "{0} {} {'a': 1, 'b': [1 2]}\n{0} {} {'a': 0, 'b': [0 1]}\n"
    assert stream.getvalue() == "[[0], [0, 1]]![[], [0]]!"
    assert {"StringFormat", "PrintV2"} <= set(op_types(show, tf.constant([1, 2])))


@pytest.mark.parametrize(
    ("check", "good", "bad"),
    [
        (lambda x: tf.debugging.assert_rank(x, 1), [1.0], 1.0),
        (lambda x: tf.debugging.assert_rank_at_least(x, 1), [[1.0]], 1.0),
        (lambda x: tf.debugging.assert_shapes([(x, ("N", "N"))]), [[1.0]], [[1.0, 2.0]]),
        (lambda x: tf.debugging.assert_shapes([(x, ("N", "N"))]), [[1.0]], [1.0]),
        (lambda x: tf.debugging.assert_shapes([(x, (..., 2))]), [[1.0, 2.0]], 1.0),
        (lambda x: tf.debugging.assert_near(x, 1.0), [1.0], [2.0]),
    ],
)
def test_what_a_graph_cannot_know_is_checked_as_it_runs(check, good, bad):
    traced = tf.function(lambda x: check(x) and x, [tf.TensorSpec(None)], autograph=False)
    np.testing.assert_array_equal(traced(good), good)
    with pytest.raises(tf.errors.InvalidArgumentError):
        traced(bad)


def test_assertions_stay_within_a_compiled_step(monkeypatch):
    monkeypatch.setenv("TAILRACE_COMPILE", "always")

    def step(x):
        tf.debugging.assert_positive(x, "x must be positive")
        tf.Assert(x[0] < 9, ["too large:", x])
        return x * 2

    traced = function(step)
    assert traced(tf.constant([1.0])) == 2
    with monkeypatch.context() as patch:
        patch.setattr("tailrace_tensors.extend.Op.run", None)  # Nothing may run on the host.
        assert traced(tf.constant([2.0])) == 4
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"too large:\] \[10\]"):
        traced(tf.constant([10.0]))


def test_a_slice_of_a_variable_is_a_graphs_tensor_that_can_be_assigned():
    def step():
        assert tf.is_symbolic_tensor(v[0]) and "shape=(2,)" in str(v[0])
        return v[1].assign(v[0] * 2)[1]

    v = tf.Variable([[1, 2], [0, 0]])
    assert function(step)().numpy().tolist() == [2, 4]


def test_a_partial_static_value():
    def probe(x):
        assert tf.get_static_value(tf.shape(x)) is None
        found.append(tf.get_static_value(tf.stack([tf.shape(x)[0], 3]), partial=True).tolist())

    found = []
    function(probe).get_concrete_function(tf.TensorSpec([None]))
    assert found == [[None, 3]]
