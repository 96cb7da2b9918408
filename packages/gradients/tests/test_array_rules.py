"""What the table of cases cannot hold: sparse gradients in use, and ops that need a graph."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tailrace as tf

X = np.arange(1, 7, dtype="f4").reshape(3, 2)
COUNTS = np.float32([[1, 1], [0, 0], [2, 2]])  # How often [2, 0, 2] takes each row.
raw = tf.raw_ops


def gradient(function, x):
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = function(x)
    return tape.gradient(y, x)


def rows(variable):
    return gradient(lambda v: tf.gather(v, [2, 0, 2]), variable)


def in_graph(function, shape=X.shape):
    return tf.function(function, input_signature=[tf.TensorSpec(shape)], autograph=False)


@pytest.mark.parametrize(
    ("change", "factor"),
    [
        (lambda g: 0.5 * g, 0.5),
        (lambda g: -g * 2, -2),
        (lambda g: tf.math.scalar_mul(3.0, g), 3),
        (lambda g: tf.cast(g, tf.float64), 1),
        (lambda g: tf.clip_by_global_norm([g], 1.0)[0][0], 6**-0.5),
    ],
)
def test_a_sparse_gradient_stays_sparse(change, factor):
    changed = change(rows(tf.Variable(X)))
    assert isinstance(changed, tf.IndexedSlices)
    assert_allclose(tf.convert_to_tensor(changed), factor * COUNTS, 1e-6)


def test_a_sparse_gradient_updates_a_variable():
    v = tf.Variable(X)
    v.assign_sub(0.5 * rows(v))
    v.scatter_sub(rows(v))
    v.assign(v - rows(v) * tf.constant(2.0))
    assert_allclose(v, X - 3.5 * COUNTS)


def test_a_traced_lookup_knows_the_shape_of_its_variable():
    v = tf.Variable(X)
    traced = tf.function(lambda: rows(v), autograph=False).get_concrete_function()
    assert "VariableShape" not in {op.type for op in traced.graph.get_operations()}
    assert traced.structured_outputs.shape == X.shape


@pytest.mark.parametrize("shape", [None, [None, 2]])
def test_a_sparse_gradient_leaves_a_graph(shape):
    assert_allclose(tf.convert_to_tensor(in_graph(rows, shape)(X)), COUNTS)


def test_a_batched_lookup_in_a_variable():
    def lookup(v):
        return raw.ResourceGather(
            resource=v.handle, indices=[[1, 1], [0, 1], [0, 0]], dtype=v.dtype, batch_dims=1
        )

    assert_allclose(gradient(lookup, tf.Variable(X)), [[0, 2], [1, 1], [2, 0]])


@pytest.mark.parametrize(
    "function",
    [
        lambda x: raw.DebugGradientIdentity(input=x),
        lambda x: raw.PlaceholderWithDefault(input=x, shape=None),
        lambda x: tf.ensure_shape(x, [3, None]),
    ],
)
def test_what_hands_a_value_on_hands_its_gradient_back(function):
    assert_allclose(in_graph(lambda x: gradient(lambda x: function(x) * x, x))(X), 2 * X)


def test_prevent_gradient_gives_its_reason():
    with pytest.raises(LookupError, match="not smooth"):
        gradient(lambda x: raw.PreventGradient(input=x, message="not smooth"), tf.constant(X))


def test_check_numerics_checks_the_gradient():
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"gradient is not finite. the root"):
        gradient(lambda x: tf.sqrt(tf.debugging.check_numerics(x, "the root")), tf.zeros(1))


def test_a_sparse_op_without_a_gradient_says_so():
    def larger(values):
        x = tf.SparseTensor([[0]], values, [1])
        return tf.sparse.maximum(x, x).values

    with pytest.raises(NotImplementedError, match="SparseSparseMaximum"):
        gradient(larger, tf.ones(1))


def through_a_tf1_array(x):
    """Rows 2, 0 and 2 of `x`, the square of row 1, and `x` itself, each by way of an array."""
    floats = {"dtype": tf.float32}
    handle, flow = raw.TensorArrayV3(size=3, clear_after_read=False, **floats)
    flow = raw.TensorArrayScatterV3(handle=handle, indices=[0, 2], value=x[::2], flow_in=flow)
    flow = raw.TensorArrayWriteV3(handle=handle, index=1, value=x[1], flow_in=flow)
    taken = raw.TensorArrayGatherV3(handle=handle, indices=[2, 0, 2], flow_in=flow, **floats)
    row = raw.TensorArrayReadV3(handle=handle, index=1, flow_in=flow, **floats)
    handle, flow = raw.TensorArrayV3(size=2, **floats)
    flow = raw.TensorArraySplitV3(handle=handle, value=x, lengths=[1, 2], flow_in=flow)
    return taken, row * row, raw.TensorArrayConcatV3(handle=handle, flow_in=flow, **floats).value


def test_tf1_arrays_keep_each_differentiation_apart():
    def twice(x):
        with tf.GradientTape(persistent=True) as tape:
            tape.watch(x)
            y = through_a_tf1_array(x)
        with tf.name_scope("gradients"):
            first = tape.gradient(y, x)
        with tf.name_scope("gradients_1"):
            return first, tape.gradient(y, x)

    for found in in_graph(twice)(X):
        assert_allclose(found, COUNTS + 2 * X * [[0], [1], [0]] + 1)


def test_a_tf1_array_needs_tf_gradients():
    with pytest.raises(ValueError, match=r"only by tf.gradients"):
        gradient(through_a_tf1_array, tf.constant(X))
