"""What TensorFlow cannot vouch for, checked against mathematics."""

from unittest import mock

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tailrace as tf
from tailrace_tensors._runtime.registry import kernels
from tape_scenarios import V, derivative, grad, jvp

EAGER_OR_TRACED = pytest.mark.parametrize(
    "run", [lambda f: f, lambda f: tf.function(f, autograph=False)], ids=["eager", "traced"]
)


@EAGER_OR_TRACED
@pytest.mark.parametrize("seed", [None, 7])
def test_recomputed_dropout_uses_the_mask_of_the_first_run(run, seed):
    drop = tf.recompute_grad(lambda x: tf.nn.dropout(x, 0.5, seed=seed))

    def step(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = drop(x)
        return y, tape.gradient(y, x)

    step = run(step)
    (y, slope), (next_y, next_slope) = step(tf.ones(200)), step(tf.ones(200))
    assert_allclose([slope, next_slope], [y, next_y])
    assert not np.array_equal(y, next_y)


def test_recomputed_draws_from_a_generator_are_those_of_the_first_run():
    generator, x = tf.random.Generator.from_seed(1), tf.ones(5)
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = tf.recompute_grad(lambda x: x * generator.normal([5]))(x)
    assert_allclose(tape.gradient(y, x), y)


@EAGER_OR_TRACED
def test_recompute_grad_has_higher_orders_and_a_forward_mode(run):
    f = tf.recompute_grad(tf.sin)
    assert_allclose(run(derivative(tf, derivative(tf, f)))(tf.constant(V)), -np.sin(V), 1e-5)
    assert_allclose(run(lambda x: jvp(tf, f, x, V))(tf.constant(V)), np.cos(V) * V, 1e-5)


@EAGER_OR_TRACED
def test_a_tape_differentiates_the_tangent_of_a_call(run):
    f = tf.function(lambda x: tf.sin(x * x), autograph=False)
    found = run(derivative(tf, lambda x: jvp(tf, f, x, V)))(tf.constant(V))
    assert_allclose(found, (2 * np.cos(V * V) - 4 * V * V * np.sin(V * V)) * V, 1e-5)


@pytest.fixture
def own_kernels():
    """Kernels that a test registers end with it, since other tests check the whole table."""
    with mock.patch.dict(kernels()):
        yield


@EAGER_OR_TRACED
def test_a_custom_op_takes_a_registered_gradient(run, request, own_kernels):
    op = f"Scale{request.node.callspec.id.title()}"

    @tf.register_kernel(op, inputs=["x: float"], outputs=["y: float"], attrs={"by": "float"})
    def scale(xp, x, *, by):
        return x * x * by

    def f(x):
        return getattr(tf.raw_ops, op)(x=x, by=3.0)

    with pytest.raises(LookupError, match=op):
        grad(tf, f, tf.constant(V))
    tf.RegisterGradient(op)(lambda op, g: g * 2 * op.inputs[0] * op.get_attr("by"))
    assert_allclose(run(derivative(tf, f))(tf.constant(V)), 6 * V, 1e-6)
    assert_allclose(run(lambda x: jvp(tf, f, x, V))(tf.constant(V)), 6 * V * V, 1e-6)
    with pytest.raises(KeyError, match=op):
        tf.no_gradient(op)


def test_no_gradient_stops_one_at_a_custom_op(own_kernels):
    tf.register_kernel("Opaque", inputs=["x: float"], outputs=["y: float"])(lambda xp, x: x)
    tf.no_gradient("Opaque")
    assert grad(tf, lambda x: tf.raw_ops.Opaque(x=x), tf.constant(V)) == [None]


def test_the_checker_gives_a_matrix_for_each_argument():
    a, x = np.arange(6.0).reshape(2, 3), np.array([1.0, -2.0, 3.0])
    for of_a, of_x, of_unused in tf.test.compute_gradient(
        lambda a, x, _: tf.linalg.matvec(a, x), [a, x, np.float64(1)]
    ):
        assert_allclose(of_a, np.kron(np.eye(2), x))
        assert_allclose(of_x, a)
        assert_allclose(of_unused, np.zeros((2, 1)))


def test_the_checker_takes_a_complex_number_as_two_real_ones():
    for [jacobian] in tf.test.compute_gradient(lambda z: z * (2 + 3j), [np.complex128(1 - 1j)]):
        assert_allclose(jacobian, [[2, -3], [3, 2]])


def test_an_item_that_is_gathered_twice_gets_both_gradients():
    def cubes(x):
        return tf.reduce_sum(tf.TensorArray(x.dtype, 3).unstack(x).gather([1, 2, 1]) ** 3)

    x = tf.constant([1.0, 2, 3])
    assert_allclose(derivative(tf, cubes)(x), [0, 24, 27])
    assert_allclose(derivative(tf, derivative(tf, cubes))(x), [0, 24, 18])


def test_the_checker_exposes_a_wrong_gradient():
    wrong = tf.custom_gradient(lambda x: (x * x, lambda g: g * x))
    assert_allclose(np.ravel(tf.test.compute_gradient(wrong, [3.0], delta=0.5)), [3, 6])


def test_the_checker_turns_tensor_float_32_off_while_it_runs():
    is_enabled, seen = tf.config.experimental.tensor_float_32_execution_enabled, set()
    tf.test.compute_gradient(lambda x: seen.add(is_enabled()) or x, [1.0])
    assert (seen, is_enabled()) == ({False}, True)
    with pytest.raises(AssertionError, match="int32"):
        tf.test.compute_gradient(lambda x: tf.cast(x, "int32"), [1.0])
    assert is_enabled()


def test_the_checker_needs_a_list_of_arguments():
    with pytest.raises(ValueError, match="list or tuple"):
        tf.test.compute_gradient(tf.sin, tf.ones(2))
