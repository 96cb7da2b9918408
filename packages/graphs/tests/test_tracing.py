"""What tf.function and AutoGraph do beyond TensorFlow's recorded answers."""

import pickle
import subprocess
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest

import tailrace as tf
from tailrace_graphs._autograph import conversion
from tailrace_graphs._tracing import function


@pytest.fixture(autouse=True)
def without_xla(monkeypatch):
    monkeypatch.setenv("TAILRACE_COMPILE", "never")


@pytest.fixture
def warnings(monkeypatch):
    seen = []

    class Log:
        def warning(self, message, *args):
            seen.append(message % args)

    for module in (conversion, function):
        monkeypatch.setattr(module, "_log", Log())
    return seen


def double(x):
    return x * 2


def run(f, *values):
    result = tf.function(f)(*map(tf.constant, values))
    return tf.nest.map_structure(lambda y: y.numpy().tolist(), result)


def test_threads_share_one_trace():
    f, barrier = tf.function(double), threading.Barrier(4)

    def call(number):
        barrier.wait()
        return int(f(tf.constant(number)))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(call, range(4))) == [0, 2, 4, 6]
    assert f.experimental_get_tracing_count() == 1


def test_frequent_retracing_is_warned_of_twice(warnings):
    f = tf.function(double)
    counts = [(f(number), len(warnings))[1] for number in range(8)]
    assert counts == [0, 0, 0, 0, 1, 2, 2, 2]
    assert "5 of the last 5 calls of double" in warnings[0]


def test_a_function_can_be_pickled():
    assert int(pickle.loads(pickle.dumps(tf.function(double)))(2)) == 4


def test_a_method_of_an_object_that_nothing_else_holds():
    class Scale:
        def __init__(self):
            self.__by = 3

        @tf.function
        def apply(self, x):
            by: int = self.__by
            if x > 0:
                by: int = by * 2
            return x * by

    assert int(Scale().apply(tf.constant(2))) == 12


def test_a_trace_that_captures_a_tensor_serves_only_its_graph():
    held = []
    inner = tf.function(lambda: held[-1] + 1)

    def outer(x):
        held.append(x)
        return inner() * inner()

    assert [run(outer, 2), run(outer, [3, 4])] == [9, [16, 25]]
    with pytest.raises(TypeError, match="out of scope"):
        inner()


def test_a_tensor_array_is_an_argument():
    array = tf.TensorArray(tf.float32, 2).write(0, 1.0)
    assert tf.function(lambda a: a.write(1, 2.0).stack())(array).numpy().tolist() == [1, 2]


def test_a_variable_cannot_start_from_a_spec():
    made = []
    f = tf.function(lambda x: made.append(tf.Variable(x)) if not made else None)
    with pytest.raises(ValueError, match="depends on 'x'"):
        f.get_concrete_function(tf.TensorSpec([]))


def test_loops_that_tensorflow_refuses():
    def weighted(x):
        total = 0
        for i, (a, b) in enumerate(zip(x, x[1:]), start=1):  # noqa: RUF007
            total += i * a * b
        return total

    def until(x):
        while True:
            x -= 2
            if x < 0:
                break
        return x

    def limited(n):
        while n > 0:
            tf.autograph.experimental.set_loop_options(maximum_iterations=3)
            n -= 1
        return n

    assert [run(weighted, [1, 2, 3]), run(until, 5), run(limited, 10)] == [14, -1, 7]


def test_a_return_without_a_value():
    count = tf.Variable(0)

    def f(x):
        if x < 0:
            return
        count.assign_add(x)

    for x in (2, -1, 3):
        tf.function(f)(tf.constant(x))
    assert int(count) == 5


def test_builtins_on_tensors():
    def f(x):
        return max(x), min(x[0], x[1], 2), sorted(x), any(x > 4), all(x > 3)

    assert run(f, [5, 3]) == (5, 2, [3, 5], True, False)


def test_whatever_has_an_element_spec_is_looped_over_in_the_graph():
    class Countdown:
        element_spec, left = tf.TensorSpec([], tf.int32), tf.Variable(4)

        def __iter__(self):
            return self

        def __next__(self):
            raise AssertionError("Python must not run this loop.")

        def get_next_as_optional(self):
            self.left.assign_sub(1)
            return self

        def has_value(self):
            return self.left > 0

        def get_value(self):
            return self.left + 0

    def digits():
        total = 0
        for digit in Countdown():
            total = total * 10 + digit
        return total

    assert run(digits) == 321


def test_assert_runs_with_the_graph():
    def f(x):
        if x != 0:
            assert x > 0, "x is negative"
        return x

    assert run(f, 1) == 1
    with pytest.raises(tf.errors.InvalidArgumentError, match="x is negative"):
        run(f, -1)


def test_print_runs_with_the_graph_if_asked(capsys):
    features = tf.autograph.experimental.Feature.BUILTIN_FUNCTIONS
    f = tf.function(lambda x: print("got", x), experimental_autograph_options=features)
    f(tf.constant(1)), f(tf.constant(2))
    assert capsys.readouterr().out == "got 1\ngot 2\n"


def test_an_error_keeps_its_class_and_line():
    def f(x):
        for _ in tf.range(x):
            if x > 0:
                x += {}["absent"]
        return x

    with pytest.raises(KeyError) as caught:
        run(f, 1)
    assert traceback.extract_tb(caught.tb)[-1].line == 'x += {}["absent"]'


def test_a_function_without_source_runs_as_it_is(warnings):
    f = eval("lambda x: x + 1")
    assert [run(f, 1), run(f, 2.0)] == [2, 3]
    assert len(warnings) == 1
    assert "source cannot be found" in warnings[0]


def test_a_module_that_is_named_after_tailrace_is_converted():
    def f(x):
        return x if x > 0 else -x

    f.__module__ = "tailrace_demo"
    assert run(f, -2) == 2


def test_to_code():
    def f(x):
        if x:
            return 1

    assert "ag__.if_stmt(" in tf.autograph.to_code(f)
    with pytest.raises(ValueError, match="python_function"):
        tf.autograph.to_code(tf.function(f))


def test_a_function_without_statements_of_control_needs_no_analysis(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "import sys, tailrace as tf\n"
        "y = tf.function(lambda x: tf.abs(x) if x < 0 else x)(tf.constant(-2))\n"
        "print(int(y), 'malt' in sys.modules)\n"
    )
    assert subprocess.check_output([sys.executable, script], text=True) == "2 False\n"
