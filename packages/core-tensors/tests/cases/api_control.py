"""Control flow, mapping, tensor arrays, calls into Python, and assertions."""

import operator
import tempfile
from pathlib import Path

import numpy as np

from op_cases import Script, f32, i32

M = f32([[1, 2, 3], [4, 5, 6]])


def array(tf, size=3, **options):
    return tf.TensorArray(tf.float32, size, **options)


def written(tf):
    items = array(tf, 0, dynamic_size=True, clear_after_read=False).write(0, M[0]).write(2, M[1])
    return items.size(), items.read(1), items.stack(), items.gather([2, 0]), items.concat()


def filled(tf):
    pieces = array(tf, 2, infer_shape=False).split(M[0], [1, 2])
    return (
        array(tf, 2).unstack(M).read(1),
        array(tf).scatter([2, 0], M).identity().stack(),
        pieces.concat(),
        pieces.read(1),
        array(tf, 0).stack(),
        array(tf, 0, element_shape=[2]).stack(),
    )


def loop_with_array(tf):
    start = (0, array(tf))
    _, items = tf.while_loop(lambda i, _: i < 3, lambda i, a: (i + 1, a.write(i, i * 2)), start)
    return items.stack()


def sparse_rows(tf):
    sparse = tf.SparseTensor([[0, 1], [2, 0], [2, 2]], [1, 2, 3], [3, 4])
    doubled = tf.map_fn(lambda row: row.with_values(row.values * 2), sparse)
    sizes = tf.map_fn(lambda row: tf.size(row.values), sparse, fn_output_signature=tf.int32)
    return doubled.indices, doubled.values, doubled.dense_shape, sizes


def ragged_rows(tf):
    spec = tf.RaggedTensorSpec([None], tf.int32)
    ragged = tf.map_fn(tf.range, i32([2, 0, 3]), fn_output_signature=spec)
    doubled = tf.map_fn(lambda row: row * 2, ragged)
    return doubled.values, doubled.row_splits, tf.map_fn(tf.size, ragged, tf.int32)


def printed(tf):
    """Printing goes to a file, because TensorFlow writes past Python's streams."""
    with tempfile.TemporaryDirectory() as folder:
        to = {"output_stream": f"file://{folder}/out"}
        tf.print("x:", tf.constant(M), tf.range(9), tf.constant("a"), tf.constant(["a"]), 1.5, **to)
        tf.print({"b": tf.Variable(1), "a": [tf.constant(0.1), "s"]}, None, M[0], sep="|", **to)
        tf.print(tf.range(9), tf.SparseTensor([[0]], [1], [2]), summarize=-1, end="!", **to)
        tf.print(tf.constant("alone"), **to)
        return Path(folder, "out").read_text()


def ordered(tf):
    calls = []
    with tf.control_dependencies([lambda: calls.append(1), tf.no_op()]), tf.init_scope():
        return calls, tf.group(), tf.tuple([M]), tf.executing_eagerly(), tf.inside_function()


def verdicts(name, *calls):
    """For each list of arguments, the error that an assertion raises, or "passed"."""

    def verdict(tf, arguments):
        try:
            getattr(tf.debugging, name)(*arguments)
        except (tf.errors.OpError, ValueError, TypeError) as error:
            return type(error).__name__
        return "passed"

    return Script(name, lambda tf: [verdict(tf, arguments) for arguments in calls])


# fmt: off
CALLS = {
    "cond": lambda tf: [tf.cond(tf.constant(p), lambda: [M], lambda: (1, 2))
                        for p in (True, False)],
    "cond-value": lambda tf: tf.cond(True, 1, 2),
    "case": lambda tf: [tf.case([(tf.constant(x < 1), lambda: 1), (tf.constant(x < 2), lambda: 2)],
                                lambda: 3) for x in range(3)],
    "case-exclusive": lambda tf: tf.case([(tf.constant(True), lambda: 1)] * 2, lambda: 2, True),
    "switch_case": lambda tf: [
        tf.switch_case(tf.constant(i), branches, default) for i in (-1, 0, 1, 2)
        for branches in ([lambda: 1, lambda: 2], {1: lambda: 3, 0: lambda: 4})
        for default in (None, lambda: 5)],
    "switch_case-gap": lambda tf: tf.switch_case(tf.constant(0), {1: lambda: 1}),
    "while_loop": lambda tf: [
        tf.while_loop(lambda i, s: i < 3, lambda i, s: (i + 1, {"a": s["a"] * 2}), [0, {"a": M}]),
        tf.while_loop(lambda i: True, lambda i: [i + 1], [0], maximum_iterations=4)],
    "while_loop-form": lambda tf: [
        type(tf.while_loop(lambda i: i < 3, body, [start], maximum_iterations=most)) is list
        for body, most in ((lambda i: (i + 1,), None), (lambda i: [i + 1], 2))
        for start in (0, 5)],
    "while_loop-structure": lambda tf: tf.while_loop(lambda *_: True, lambda a, b: (a,), [0, 1]),
    "while_loop-array": loop_with_array,
    "ordered": ordered,
    "map_fn": lambda tf: [tf.map_fn(lambda row: row * 2, M), tf.map_fn(abs, f32([])),
                          tf.map_fn(lambda p: p[0] * p[1], (M, M[:, 0]), tf.float32),
                          tf.map_fn(lambda x: {"a": x > 1, "b": 1}, M,
                                    fn_output_signature={"a": tf.bool, "b": tf.float64})],
    "map_fn-list": lambda tf: tf.map_fn(abs, [1, 2]),
    "map_fn-dtype": lambda tf: tf.map_fn(lambda x: x > 1, M),
    "map_fn-structure": lambda tf: tf.map_fn(lambda x: (x, x), M),
    "map_fn-sparse": sparse_rows,
    "map_fn-ragged": ragged_rows,
    "vectorized_map": lambda tf: tf.vectorized_map(lambda p: (p[0] + p[1], p[0] > 2), (M, M[:1])),
    "folds": lambda tf: [fold(lambda total, x: total * 2 - x, M, start)
                         for fold in (tf.foldl, tf.foldr) for start in (None, M[0])],
    "scan": lambda tf: [tf.scan(operator.sub, M, start, reverse=backwards)
                        for start in (None, M[0]) for backwards in (False, True)],
    "scan-structures": lambda tf: tf.scan(lambda t, x: (t[1], t[0] + x["a"]),
                                          {"a": M[0]}, (0.0, 1.0)),
    "array-written": written,
    "array-filled": filled,
    "array-read-twice": lambda tf: [(a := array(tf).write(0, 1.0)).read(0), a.read(0)],
    "array-read-outside": lambda tf: array(tf).read(3),
    "array-write-outside": lambda tf: array(tf).write(3, 1.0),
    "array-dtype": lambda tf: array(tf).write(0, tf.constant(1)),
    "array-shape": lambda tf: array(tf).write(0, 1.0).write(1, [1.0]),
    "print": printed,
    "py_function": lambda tf: [tf.py_function(lambda x, y: (x * y, 1), [M, 2.0],
                                              ["float32", "int64"]),
                               tf.py_function(Tout=tf.float32)(lambda x: x.numpy().sum())(M),
                               tf.py_function(lambda: None, [], [])],
    "py_function-raises": lambda tf: tf.py_function(lambda: 1 / 0, [], tf.int32),
    "py_function-value": lambda tf: tf.py_function(lambda: int("x"), [], tf.int32),
    "numpy_function": lambda tf: [tf.numpy_function(np.sinh, [tf.constant(M)], tf.float32),
                                  tf.numpy_function(Tout=[tf.int64] * 2)(np.divmod)(7, 2)],
    "numeric": lambda tf: [tf.debugging.is_numeric_tensor(x)
                           for x in (tf.ones(1), tf.constant(""), 1)],
    "same-float": lambda tf: [tf.debugging.assert_same_float_dtype(x).name
                              for x in (None, [tf.ones(1, tf.float64), None])],
    "same-float-mixed": lambda tf: tf.debugging.assert_same_float_dtype([tf.ones(1)], tf.float64),
}
CASES = [
    *(Script(label, call) for label, call in CALLS.items()),
    *(verdicts(f"assert_{name}", ([1, 2], 2), ([2], 2), ([3, 4], 2), (1, 2), (i32([]), 1), (1, 1.0))
      for name in ("equal", "none_equal", "less", "less_equal", "greater", "greater_equal")),
    *(verdicts(f"assert_{name}", [[-1.0]], [0], [[1, 2]], [[-1, 1]])
      for name in ("negative", "non_negative", "positive", "non_positive")),
    *(verdicts(name, (M, "why"), ([np.nan], "why"), ([np.inf], "why"))
      for name in ("check_numerics", "assert_all_finite")),
    verdicts("Assert", (True, [M]), (False, [M, "why"])),
    verdicts("assert_near", (1.0, 1 + 1e-7), (1.0, 1.001), (1.0, 1.001, 0.01), (1j, 1.1j, 0, 0.2)),
    verdicts("assert_rank", (M, 2), (M, 1)),
    verdicts("assert_rank_at_least", (M, 1), (M, 3)),
    verdicts("assert_rank_in", (M, [1, 2]), (M, [0])),
    verdicts("assert_scalar", [1], [[1]]),
    verdicts("assert_integer", [1], [1.0]),
    verdicts("assert_type", (M, "float32"), (M, "int32")),
    verdicts("assert_proper_iterable", [[1]], ["a"], [M], [1]),
    verdicts("assert_shapes", *(
        [[(M, first), (M[0], second)]] for first, second in [
            (("N", "D"), ("D",)), (("N", "D"), ("N",)), ((2, None), (..., 3)), (("N",), ("D",)),
            (("*", "D"), "D"), ((2, 4), None), ("..", "."), (("N", ...), None),
            ((..., 1, 2, 3), None)])),
    verdicts("assert_shapes", [[(1, ())]], [[(1, (1,))]], [[([1], ())]], [[([1, 2], ())]]),
]
# fmt: on
CASES[-1].id += "-scalars"
