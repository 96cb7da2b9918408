"""What makes a plan quick changes no answer: each program is run beside its mathematics."""

import math

import numpy as np
import pytest

import tailrace as tf
from tailrace_graphs._compiler import segments, slicing
from tailrace_graphs.extend import Profile, plan_for, planning
from tailrace_tensors._runtime import native

RNG = np.random.default_rng(0)
erf = np.vectorize(math.erf)


def numbers(*shape):
    return RNG.integers(-3, 4, shape).astype("f4")


def ops_of(function, *arguments):
    parts = plan_for(function.get_concrete_function(*arguments)).outline()
    return {op: count for part in parts for op, count in part.ops}


def convolve(x, weights):
    windows = np.lib.stride_tricks.sliding_window_view(x, weights.shape[:2], (1, 2))
    return np.tensordot(windows, weights, [(4, 5, 3), (0, 1, 2)])


@pytest.fixture(params=[True, False], ids=["kernels", "plain"])
def kernels(request, monkeypatch):
    if not request.param:
        monkeypatch.setattr(native, "cpu_kernels", lambda: None)


X, W, B, R = numbers(96, 256), numbers(256, 320), numbers(320), numbers(96, 320)
CHAINS = {
    "dense": (lambda y, r: tf.nn.relu(tf.nn.bias_add(y, B)), lambda y: np.maximum(y + B, 0)),
    "scaled": (lambda y, r: (B * (y - 2.0) + r) + 1.0, lambda y: B * (y - 2) + R + 1),
    "scaled late": (lambda y, r: (y + r) * B, lambda y: (y + R) * B),
    "subtracted": (lambda y, r: r - (y - r), lambda y: 2 * R - y),
    "by rows": (lambda y, r: y * r[:, :1] + r[:, :1], lambda y: (y + 1) * R[:, :1]),
    "widened": (lambda y, r: y + tf.stack([r, r]), lambda y: np.stack([y + R] * 2)),
    "after": (lambda y, r: tf.nn.relu6(y) - 1.0, lambda y: y.clip(0, 6) - 1),
    "used twice": (lambda y, r: tf.nn.relu(y) + y * y, lambda y: np.maximum(y, 0) + y * y),
    "regrouped": (
        lambda y, r: tf.reshape(y, [4, -1, 320]) + B,
        lambda y: (y + B).reshape(4, 24, -1),
    ),
    "recut": (lambda y, r: tf.reshape(y, [-1, 32]) + B[:32], lambda y: y.reshape(-1, 32) + B[:32]),
}


@pytest.mark.parametrize("name", CHAINS)
def test_what_follows_a_product(name, mode, kernels):
    (follow, expected), weights = CHAINS[name], tf.Variable(W)
    function = tf.function(lambda x, r: follow(x @ weights, r))
    for factor in 1, 1, 2:
        np.testing.assert_array_equal(function(X, R), expected(X @ weights.numpy()))
        weights.assign(factor * W[::-1])


def test_a_bias_of_another_length_is_still_an_error(mode):
    specs = [tf.TensorSpec(X.shape), tf.TensorSpec([None])]
    function = tf.function(lambda x, b: tf.nn.bias_add(x @ W, b), input_signature=specs)
    with pytest.raises(tf.errors.InvalidArgumentError, match="BiasAdd"):
        function(X, B[:1])


def test_padding_and_batch_norm_join_a_convolution(mode, kernels):
    x, weights, (scale, offset, mean) = numbers(2, 9, 9, 24), numbers(3, 3, 24, 320), R[:3]
    pads, variance = [(0, 0), (0, 1), (2, 1), (0, 0)], np.full(320, 3.75, "f4")

    @tf.function
    def function(x):
        y = tf.nn.conv2d(tf.pad(x, pads), weights, 1, "VALID")
        moments = {"scale": scale, "offset": offset, "mean": mean, "variance": variance}
        return tf.raw_ops.FusedBatchNormV3(x=y, **moments, epsilon=0.25, is_training=False)[0]

    for _ in range(2):
        expected = (convolve(np.pad(x, pads), weights) - mean) / 2 * scale + offset
        np.testing.assert_allclose(function(x), expected, 1e-6)
    assert "Pad" not in ops_of(function, x)


@pytest.mark.parametrize(
    ("formula", "expected", "gate"),
    [
        (tf.nn.silu, lambda x: x / (1 + np.exp(-x)), "Swish"),
        (lambda x: tf.sigmoid(x) * x, lambda x: x / (1 + np.exp(-x)), "Swish"),
        (lambda x: tf.sigmoid(1.001 * x) * x, lambda x: x / (1 + np.exp(-1.001 * x)), None),
        (lambda x: tf.sigmoid(x) * x[::-1], lambda x: x[::-1] / (1 + np.exp(-x)), None),
        (tf.nn.gelu, lambda x: x / 2 * (1 + erf(x / 2**0.5)), "Gelu"),
        (
            lambda x: x * ((tf.math.erf(x / 2**0.5) + 1) / 2),
            lambda x: x / 2 * (1 + erf(x / 2**0.5)),
            "Gelu",
        ),
        (
            lambda x: x * ((tf.math.erf(x / 1.414) + 1) / 2),
            lambda x: x / 2 * (1 + erf(x / 1.414)),
            None,
        ),
    ],
)
def test_only_true_gates_are_named(formula, expected, gate, mode):
    x, function = np.linspace(-9, 9, 99, dtype="f4"), tf.function(lambda x: formula(x))
    for _ in range(2):
        np.testing.assert_allclose(function(x), expected(x.astype("f8")), 1e-5, 1e-6)
    assert ops_of(function, x).keys() & {"Swish", "Gelu"} == {gate} - {None}


def test_repeats_merge_but_random_draws_do_not(mode):
    function = tf.function(
        lambda x: (tf.exp(x) - tf.exp(x), tf.random.normal([9]) - tf.random.normal([9]))
    )
    same, different = function(B)
    assert not same.numpy().any() and different.numpy().all()
    assert ops_of(function, B)["Exp"] == 1


def test_a_loops_inputs_are_multiplied_before_it(mode):
    sequence, weights = numbers(5, 2, 3), numbers(3, 4)

    @tf.function(input_signature=[tf.TensorSpec([None, None, 3]), tf.TensorSpec([], tf.int32)])
    def function(sequence, count):
        items = tf.raw_ops.TensorListFromTensor(tensor=sequence, element_shape=[-1, 3])
        total = tf.zeros([tf.shape(sequence)[1], 4])
        for index in tf.range(count):
            item = tf.raw_ops.TensorListGetItem(
                input_handle=items, index=index, element_shape=[-1, 3], element_dtype=tf.float32
            )
            total = 2 * total + tf.matmul(item, weights)
        return total

    for count in 5, 5, 3, 0:
        powers = 2.0 ** np.arange(count)[::-1, None, None]
        np.testing.assert_array_equal(
            function(sequence, count), (powers * sequence[:count] @ weights).sum(0)
        )
    assert "MatMul" not in ops_of(function)
    with pytest.raises(tf.errors.InvalidArgumentError, match="index 5 is outside"):
        function(sequence, 6)


SQUARE, TABLE = numbers(14, 14), numbers(7, 14)
BATCHES = {
    "dense": (
        True,
        lambda x: tf.nn.relu(x @ SQUARE + TABLE[0]),
        lambda x: np.maximum(x @ SQUARE + TABLE[0], 0),
    ),
    "merged": (
        True,
        lambda x: tf.reshape(tf.reshape(x, [-1, 14]) @ SQUARE, [tf.shape(x)[0], -1]),
        lambda x: (x @ SQUARE).reshape(14, -1),
    ),
    "pairs": (
        True,
        lambda x: tf.reduce_sum(x @ tf.transpose(x, [0, 2, 1]), 1),
        lambda x: (x @ x.mT).sum(1),
    ),
    "looked up": (
        True,
        lambda x: tf.gather(TABLE, tf.cast(x + 3, tf.int32)),
        lambda x: TABLE[x.astype(int) + 3],
    ),
    "centred": (False, lambda x: x - tf.reduce_max(x, 0), lambda x: x - x.max(0)),
    "kept axis": (False, lambda x: x - tf.reduce_max(x, 0, True), lambda x: x - x.max(0)),
    "counted": (False, lambda x: x * tf.cast(tf.shape(x)[0], x.dtype), lambda x: x * 14),
    "turned": (False, lambda x: tf.transpose(x, [1, 0, 2]) + 1, lambda x: x.swapaxes(0, 1) + 1),
    "reversed": (False, lambda x: x[::-1] + 1, lambda x: x[::-1] + 1),
    "own row": (False, lambda x: x + SQUARE[:, None], lambda x: x + SQUARE[:, None]),
    "crossed": (False, lambda x: x + tf.reduce_max(x, 1), lambda x: x + x.max(1)),
    "folded": (False, lambda x: tf.reshape(x + 1, [14, -1]), lambda x: x.reshape(14, -1) + 1),
    "running": (False, lambda x: tf.cumsum(x), lambda x: x.cumsum(0)),
    "first": (False, lambda x: x - x[0], lambda x: x - x[0]),
}


@pytest.fixture
def small_slices(monkeypatch):
    monkeypatch.setattr(segments, "LEAST_SECONDS_TO_SLICE", 0)
    monkeypatch.setattr(slicing, "MAX_SLICE_BYTES", 4 * 14 * 14 * 4)
    monkeypatch.setenv("TAILRACE_COMPILE", "always")


@pytest.mark.parametrize("name", BATCHES)
def test_a_batch_is_sliced_only_if_its_rows_stay_apart(name, small_slices):
    (is_sliced, formula, expected), x, profile = BATCHES[name], numbers(14, 14, 14), Profile()
    function = tf.function(formula, input_signature=[tf.TensorSpec([None, 14, 14])])
    with planning(profile=profile):
        for _ in range(2):
            profile.clear()
            np.testing.assert_array_equal(function(x), expected(x))
    assert (max(profile.runs.values()) > 1) == is_sliced


def test_an_error_in_a_slice_counts_rows_in_the_whole_batch(small_slices):
    function = tf.function(lambda ids: tf.gather(TABLE, ids), [tf.TensorSpec([None, 14], tf.int32)])
    function(ids := np.zeros((14, 14), np.int32))
    ids[13, 2] = 7
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"indices\[13, 2\] = 7"):
        function(ids)


@pytest.mark.parametrize(
    ("formula", "shape"),
    [
        (tf.matmul, (1, 3)),
        (tf.matmul, (2, 1, 3)),
        (lambda x, w: tf.einsum("ij,jk->ik", x, w), (1, 3)),
        (lambda x, w: tf.nn.conv2d(x, w[None, None], 1, "SAME"), (1, 1, 1, 3)),
    ],
)
def test_bfloat16_rounds_the_factors_and_not_the_sums(formula, shape, mode):
    x = np.broadcast_to(np.float32([1 + 2**-10, 2**-12, 256]), shape)
    weights = tf.Variable(np.ones((3, 1), "f4"))
    with planning(bfloat16=True):
        function = tf.function(lambda x: formula(x, weights))
        assert {y for _ in range(2) for y in function(x).numpy().flat} == {257 + 2**-12}
    assert (tf.function(lambda x: formula(x, weights))(x).numpy() == 257 + 2**-10 + 2**-12).all()


@pytest.mark.parametrize("rows", [96, 700])
def test_a_product_updates_a_variable_that_others_still_read(rows, mode):
    x, g, weights = numbers(rows, 256) // 2, numbers(rows, 320) // 3, tf.Variable(W)

    @tf.function
    def step(x, g):
        before = weights.read_value()
        weights.assign_sub(2 * tf.matmul(x, g, transpose_a=True) + B)
        return x @ before

    expected = W
    for _ in range(3):
        held = weights.read_value()
        np.testing.assert_array_equal(step(x, g), x @ expected)
        np.testing.assert_array_equal(held, expected)
        np.testing.assert_array_equal(weights, expected := expected - (2 * x.T @ g + B))


def test_a_variable_is_updated_by_its_own_product(mode):
    weights = tf.Variable(expected := numbers(200, 200) // 3)
    step = tf.function(lambda: weights.assign_add(weights @ weights, read_value=False))
    for _ in range(2):
        step()
        np.testing.assert_array_equal(weights, expected := expected + expected @ expected)


def test_a_bias_is_added_before_the_scale(mode):
    x = np.ones((96, 256), "f4")
    function = tf.function(lambda x: (x @ np.ones((256, 320), "f4") - 255.99) * 1e4)
    for _ in range(2):
        np.testing.assert_array_equal(function(x), (256 - np.float32(255.99)) * np.float32(1e4))


def test_slicing_does_not_rest_on_an_arguments_value(small_slices):
    specs, x = [tf.TensorSpec([None, 14, 14]), tf.TensorSpec([], tf.int32)], numbers(14, 14, 14)
    function = tf.function(lambda x, k: x + tf.cast(tf.shape(x)[0] * k, x.dtype), specs)
    for k in 0, 0, 0, 1:
        np.testing.assert_array_equal(function(x, k), x + 14 * k)


@pytest.mark.parametrize(("shape", "turns"), [((3, 25), False), ((3, 3), True)])
def test_what_would_grow_or_be_conjugated_is_not_multiplied_ahead(shape, turns):
    x, weights = numbers(4, 2, 3) + 1j, numbers(*shape) + 2j
    function = tf.function(
        lambda x: tf.map_fn(lambda a: tf.matmul(a, weights, transpose_b=turns), x)
    )
    np.testing.assert_array_equal(function(x), x @ (weights.T if turns else weights))
    assert "MatMul" in ops_of(function, x)
