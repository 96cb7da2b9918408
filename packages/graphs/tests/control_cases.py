"""What branches, loops, maps and TensorArrays accept, infer and refuse while they are traced."""

import collections

import numpy as np

from graph_cases import DATA, outcomes
from loop_cases import traced
from op_cases import f32

Pair = collections.namedtuple("Pair", "a b")
ANSWERS = DATA / "traced_control_flow.json"
RULES = {}
X = f32([1, 2, 3])


def rule(function):
    """Register `function(tf, x, n)`, which is traced for any vector, and run with n = 2."""
    RULES[function.__name__] = function
    return function


def sizes(*values):
    """What is known of some shapes, as text."""
    return str([x.shape.as_list() if x.shape.rank is not None else None for x in values])


def either(tf, n, first, second):
    return tf.cond(n > 1, lambda: first, lambda: second)


def once(tf, step, state, **settings):
    return tf.while_loop(lambda *_: True, step, state, maximum_iterations=1, **settings)


def slices(tf, x, rows):
    return tf.IndexedSlices(x[: len(rows)], tf.constant(rows), tf.constant([4]))


def array(tf, size=3, **settings):
    return tf.TensorArray(tf.float32, size, **settings)


def ragged(tf, x):
    return tf.RaggedTensor.from_row_lengths(x, [2, 0, 1])


def sparse(tf, x):
    return tf.SparseTensor([[0, 1], [0, 2], [2, 0]], x, [3, 4])


RULES |= {
    "cond_structure": lambda tf, x, n: either(tf, n, {"k": Pair(x, None)}, {"k": Pair(-x, None)}),
    "cond_list_of_one": lambda tf, x, n: either(tf, n, [x], [-x]),
    "cond_numbers": lambda tf, x, n: either(tf, n, (1, "a"), (2, "b")),
    "cond_nothing": lambda tf, x, n: either(tf, n, None, None),
    "cond_vector_of_one": lambda tf, x, n: tf.cond([n > 5], lambda: x, lambda: -x),
    "cond_shapes": lambda tf, x, n: sizes(
        *either(tf, n, (tf.ones([2, 3]), x), (tf.ones([4, 3]), x[0]))
    ),
    "cond_other_dtype": lambda tf, x, n: either(tf, n, x, n),
    "cond_other_nesting": lambda tf, x, n: either(tf, n, (x, x), (x, [x])),
    "cond_list_and_tuple": lambda tf, x, n: either(tf, n, (x, x), [x, x]),
    "cond_other_keys": lambda tf, x, n: either(tf, n, {"a": x}, {"b": x}),
    "cond_none_and_tensor": lambda tf, x, n: either(tf, n, x, None),
    "cond_ragged": lambda tf, x, n: either(tf, n, ragged(tf, x), tf.ragged.constant([[1.0], []])),
    "cond_ragged_and_dense": lambda tf, x, n: either(tf, n, ragged(tf, x), x),
    "cond_sparse": lambda tf, x, n: either(tf, n, sparse(tf, x), sparse(tf, -x)),
    "cond_slices": lambda tf, x, n: either(
        tf, n, slices(tf, x, [1]), slices(tf, x, [0, 2])
    ).indices,
    "cond_array": lambda tf, x, n: tf.cond(
        n > 1, lambda: array(tf).write(0, x), lambda: array(tf).write(1, x)
    ).stack(),
    "case_first": lambda tf, x, n: tf.case([(n > 0, lambda: [x]), (n > 1, lambda: [-x])]),
    "case_strict": lambda tf, x, n: tf.case([(n > 5, lambda: [x])], lambda: [-x], strict=True),
    "case_two_true": lambda tf, x, n: tf.case(
        [(n > 0, lambda: x), (n > 1, lambda: -x)], lambda: x, exclusive=True
    ),
    "case_none_true": lambda tf, x, n: tf.case([(n > 5, lambda: x), (n > 6, lambda: -x)]),
    "switch_negative": lambda tf, x, n: tf.switch_case(-n, {1: lambda: x, 0: lambda: -x}),
    "switch_float": lambda tf, x, n: tf.switch_case(x[0], [lambda: x, lambda: -x]),
    "loop_structure": lambda tf, x, n: once(
        tf, lambda p, d: ((p.b, p.a), {"k": d["k"] + 1}), [Pair(x, -x), {"k": 1}]
    ),
    "loop_bare_result": lambda tf, x, n: once(tf, lambda y: y * 2, (x,)),
    "loop_limit_tensor": lambda tf, x, n: tf.while_loop(
        lambda y: True, lambda y: [y * 2], [x], maximum_iterations=n
    ),
    "loop_strings": lambda tf, x, n: tf.while_loop(
        lambda s: tf.strings.length(s) < n + 2, lambda s: [s + "ab"], [tf.constant("c")]
    ),
    "loop_other_shape": lambda tf, x, n: once(tf, lambda y: [tf.ones(3)], [tf.ones(2)]),
    "loop_vaguer_shape": lambda tf, x, n: once(tf, lambda y: [x], [tf.ones(3)]),
    "loop_other_dtype": lambda tf, x, n: once(tf, lambda y: [x[0]], [n]),
    "loop_other_length": lambda tf, x, n: once(tf, lambda a, b: [a], [x, x]),
    "loop_other_nesting": lambda tf, x, n: once(tf, lambda a, b: [a, [b, b]], [x, x]),
    "loop_invariant_list": lambda tf, x, n: once(tf, lambda y: [y], [x], shape_invariants=[[None]]),
    "loop_invariant_spec": lambda tf, x, n: sizes(
        *once(tf, lambda y: [y[1:]], [tf.ones([2, 3])], shape_invariants=[tf.TensorSpec([None, 3])])
    ),
    "loop_any_rank": lambda tf, x, n: once(
        tf, lambda y: [y[None]], [x], shape_invariants=[tf.TensorShape(None)]
    ),
    "loop_ragged": lambda tf, x, n: once(
        tf,
        lambda r: [tf.concat([r, r], 0)],
        [ragged(tf, x)],
        shape_invariants=[tf.RaggedTensorSpec([None, None])],
    ),
    "loop_sparse": lambda tf, x, n: once(tf, lambda s: [s * 2.0], [sparse(tf, x)]),
    "loop_slices": lambda tf, x, n: once(tf, lambda s: [-s], [slices(tf, X, [1, 3])])[0].values,
    "loop_array_shape": lambda tf, x, n: sizes(
        once(tf, lambda a: [a.write(0, tf.ones(2))], [array(tf)])[0].stack()
    ),
    "loop_no_steps": lambda tf, x, n: tf.while_loop(
        lambda a: n < 0, lambda a: [a.write(0, tf.ones(2))], [array(tf, n - 2)]
    )[0].stack(),
    "array_is_functional": lambda tf, x, n: [
        (a := array(tf).write(0, 1.0)).write(1, 2.0).stack(),
        a.stack(),
        a.read(0) + a.read(0),
    ],
    "array_grows": lambda tf, x, n: [
        (a := array(tf, 0, dynamic_size=True).write(n, x)).stack(),
        a.size(),
        sizes(a.stack()),
    ],
    "array_is_full": lambda tf, x, n: array(tf, 2).write(n, x).stack(),
    "array_read_outside": lambda tf, x, n: array(tf, 2).write(0, x).read(n),
    "array_other_shape": lambda tf, x, n: array(tf).write(0, [1.0]).write(1, [1.0, 2.0]).size(),
    "array_other_dtype": lambda tf, x, n: array(tf).write(0, n).stack(),
    "array_any_shapes": lambda tf, x, n: (
        array(tf, 2, infer_shape=False).write(0, [1.0]).write(1, [2.0, 3.0]).concat()
    ),
    "array_rows": lambda tf, x, n: [
        (a := array(tf).unstack(x)).gather([2, 0]),
        a.scatter([1], [9.0]).stack(),
        sizes(a.stack(), a.read(0), a.gather([1])),
    ],
    "array_split": lambda tf, x, n: array(tf, 2).split(x, [1, 2]).read(1),
    "map_structure": lambda tf, x, n: tf.map_fn(
        lambda d: Pair(d["a"] * d["b"], n), {"a": x, "b": -x}, Pair(tf.float32, tf.int32)
    ),
    "map_shapes": lambda tf, x, n: sizes(
        tf.map_fn(lambda a: [a, a] * tf.ones(2), x), tf.map_fn(tf.sin, tf.ones([4, 2]))
    ),
    "map_nothing": lambda tf, x, n: tf.map_fn(lambda a: a * tf.ones(2), x[:0]),
    "map_scalar": lambda tf, x, n: tf.map_fn(tf.sin, x[0]),
    "map_other_dtype": lambda tf, x, n: tf.map_fn(lambda a: n, x),
    "map_other_structure": lambda tf, x, n: tf.map_fn(lambda a: (a, a), x),
    "map_other_sizes": lambda tf, x, n: tf.map_fn(lambda p: p, (tf.ones(2), tf.ones(3))),
    "map_strings": lambda tf, x, n: tf.map_fn(tf.as_string, x, fn_output_signature=tf.string),
    "map_ragged": lambda tf, x, n: tf.map_fn(tf.square, ragged(tf, x)),
    "map_ragged_deep": lambda tf, x, n: tf.map_fn(
        lambda r: r + 1, tf.RaggedTensor.from_row_lengths(ragged(tf, x), [1, 2])
    ),
    "map_from_ragged": lambda tf, x, n: tf.map_fn(
        tf.reduce_sum, ragged(tf, x), fn_output_signature=tf.float32
    ),
    "map_to_ragged": lambda tf, x, n: tf.map_fn(
        tf.range, x, fn_output_signature=tf.RaggedTensorSpec([None], ragged_rank=0)
    ),
    "map_sparse": lambda tf, x, n: tf.map_fn(lambda s: s * 2.0, sparse(tf, x)),
    "scan_structure": lambda tf, x, n: tf.scan(lambda p, a: (p[1], p[0] + p[1]), x, (0, 1)),
    "scan_nothing": lambda tf, x, n: tf.scan(tf.add, x[:0], tf.zeros(2)),
    "fold_orders": lambda tf, x, n: [
        fold(lambda a, b: a * 2 - b, x, at) for fold in (tf.foldl, tf.foldr) for at in (None, 5.0)
    ],
    "vectorized": lambda tf, x, n: tf.vectorized_map(
        lambda p: {"s": p[0] + p[1], "n": tf.size(p[1])}, (x, np.ones([1, 2], "f4"))
    ),
}  # fmt: skip


def gradient(tf, function, *sources):
    with tf.GradientTape() as tape:
        tape.watch(sources)
        y = function()
    return tape.gradient(y, list(sources))


@rule
def unused_in_branches(tf, x, n):
    y, z = x * 2, x * 3
    return gradient(tf, lambda: tf.cond(n > 5, lambda: y * y, lambda: tf.stop_gradient(z)), y, z)


@rule
def unused_in_loop(tf, x, n):
    y, z = x * 2, x * 3
    return gradient(tf, lambda: once(tf, lambda a, b: (a * a, b * b), (y, z))[0], y, z)


@rule
def without_back_prop(tf, x, n):
    return gradient(tf, lambda: x * tf.map_fn(tf.square, x, back_prop=False), x)


@rule
def slices_through_branches(tf, x, n):
    def rows():
        return tf.cond(n > 1, lambda: tf.gather(x, [0, 0]), lambda: tf.gather(x, [1]))

    [found] = gradient(tf, rows, x)
    return type(found).__name__, tf.convert_to_tensor(found)


@rule
def gradient_of_ragged_map(tf, x, n):
    return gradient(tf, lambda: tf.map_fn(lambda r: r * tf.reduce_sum(r), ragged(tf, x)).values, x)


@rule
def tape_in_a_loop(tf, x, n):
    def descend(y):
        return [y - 0.1 * gradient(tf, lambda: tf.sin(y) * x, y)[0]]

    return gradient(
        tf, lambda: tf.while_loop(lambda y: True, descend, [x], maximum_iterations=n), x
    )


@rule
def custom_gradient_in_a_loop(tf, x, n):
    @tf.custom_gradient
    def odd(y):
        e = tf.exp(y)
        return y * 2, lambda g: g * e

    return gradient(tf, lambda: tf.foldl(lambda a, b: odd(a * b / 9), x), x)


@rule
def array_through_a_function(tf, x, n):
    fill = tf.function(lambda a: a.write(1, x * x), autograph=False)
    return gradient(
        tf, lambda: tf.TensorArray(x.dtype, flow=fill(array(tf, 2).write(0, x))).stack(), x
    )


@rule
def growing_array_seen_in_a_loop(tf, x, n):
    def step(i, sizes, a, b):
        return i + 1, sizes * 10 + a.size(), a.write(i, 1.0), b.write(i, 2.0)

    def run(start, end):
        arrays = [array(tf, 1, dynamic_size=True, element_shape=[]) for _ in range(2)]
        _, sizes, a, b = tf.while_loop(lambda i, *_: i < end, step, (start, 0, *arrays))
        return sizes, a.stack(), b.stack()

    return run(n, 5), run(n + 3, 2)


@rule
def failure_in_a_loop(tf, x, n):
    def step(i):
        tf.debugging.assert_less(i, n)
        return [i + 1]

    tf.while_loop(lambda i: i < 5, step, [0])
    return x


def outcome_of(tf, name):
    [found] = outcomes(tf, [lambda: traced(tf, lambda x, n: RULES[name](tf, x, n))(X, 2)])
    return found
