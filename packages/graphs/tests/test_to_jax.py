"""`to_jax` against the same mathematics written in JAX."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import tailrace as tf
from op_cases import rand

to_jax = tf.experimental.to_jax
W, X, IDS = rand(5, 3), rand(4, 3, salt=1), np.array([0, 4, 4, 2])


def close(ours, theirs):
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, 1e-4, 1e-5), ours, theirs)


@pytest.fixture(scope="module")
def model():
    table = tf.Variable(W, name="table")

    @tf.function(
        input_signature=[tf.TensorSpec([None, 3]), tf.TensorSpec([None], tf.int64)], autograph=False
    )
    def score(x, ids):
        rows = tf.gather(table, ids)
        return {"y": tf.reduce_sum(tf.tanh(rows * x) * tf.stop_gradient(x))}

    return to_jax(score)


def reference(params, x, ids):
    return {"y": jnp.sum(jnp.tanh(params["table"][ids] * x) * jax.lax.stop_gradient(x))}


@pytest.mark.parametrize(
    "transform",
    [
        lambda f: f,
        jax.jit,
        lambda f: jax.grad(lambda p, x, i: f(p, x, i)["y"], (0, 1)),
        lambda f: jax.jacrev(jax.grad(lambda p, x, i: f(p, x, i)["y"])),
        lambda f: lambda p, x, i: jax.vmap(f, (None, 0, None))(p, jnp.stack([x, -2 * x]), i),
    ],
    ids=["plain", "jit", "grad", "second order", "vmap"],
)
def test_transformations(model, transform):
    apply, params = model
    close(transform(apply)(params, X, IDS), transform(reference)({"table": jnp.array(W)}, X, IDS))
    assert not jax.config.jax_enable_x64


def test_gradient_of_a_loop():
    @tf.function(autograph=False)
    def products(x):
        return tf.reduce_sum(tf.scan(lambda a, b: a * b, x))

    apply, params = to_jax(products, tf.TensorSpec([4, 3]))
    close(jax.grad(apply, 1)(params, X), jax.grad(lambda x: jnp.cumprod(x, 0).sum())(X))


def test_a_loaded_signature(tmp_path):
    root = tf.Module()
    root.w = tf.Variable(W, name="w")
    root.f = tf.function(lambda x: root.w @ x, [tf.TensorSpec([3, None])], autograph=False)
    tf.saved_model.save(root, tmp_path, root.f)
    apply, params = to_jax(tf.saved_model.load(tmp_path).signatures["serving_default"])
    close(jax.jit(apply)(params, x=X.T), {"output_0": W @ X.T})


def test_int64_arguments_are_found_by_position_and_by_name():
    specs = [tf.TensorSpec([], tf.int64, "q"), tf.TensorSpec([], tf.int32, "r")]
    function = tf.function(lambda z, a: z - tf.cast(a, tf.int64), specs, autograph=False)
    five, two = jnp.int32(5), jnp.int32(2)
    apply, params = to_jax(function)
    assert apply(params, five, a=two) == apply(params, z=five, a=two) == 3
    apply, params = to_jax(function.get_concrete_function())
    assert apply(params, five, two) == apply(params, q=five, r=two) == 3


def test_a_64_bit_argument_is_refused_by_name():
    apply, params = to_jax(tf.function(tf.negative, [tf.TensorSpec([], tf.float64)]))
    with pytest.raises(TypeError, match=r"\['x'\] is 64-bit data, of float64"):
        apply(params, x=jnp.float32(1))


def test_assignments_are_returned():
    count = tf.Variable(1.0, name="count")
    bump = tf.function(lambda x: count.assign_add(x) * 2, [tf.TensorSpec([])], autograph=False)
    apply, params = to_jax(bump, mutable=True)
    close(apply(params, jnp.float32(2)), (6, {"count": 3}))
    assert count.numpy() == 1
    with pytest.raises(ValueError, match="mutable=True"):
        to_jax(bump)[0](params, jnp.float32(2))


@pytest.mark.parametrize(
    ("body", "error", "words"),
    [
        (lambda x: tf.cast(x, tf.float64) * 2, TypeError, "Cast works on 64-bit data"),
        (lambda x: tf.cast(x, tf.int64) + 2**40, TypeError, "64-bit data, of int64"),
        (lambda x: tf.unique(x)[0], ValueError, "XLA cannot run: Unique"),
        (lambda x: x + tf.random.normal([2]), ValueError, "stateless.*RandomStandardNormal"),
    ],
)
def test_refusals_name_the_cause(body, error, words):
    with pytest.raises(error, match=words):
        apply, params = to_jax(tf.function(body, [tf.TensorSpec([2])], autograph=False))
        apply(params, jnp.ones(2))


def test_64_bit_variables_need_64_bit_mode():
    wide = tf.Variable(np.float64(1) + 2.0**-40, name="wide")
    function = tf.function(lambda: wide - 1, [], autograph=False)
    with pytest.raises(TypeError, match="'wide' holds 64-bit data"):
        to_jax(function)
    with jax.enable_x64(True):
        apply, params = to_jax(function)
        assert apply(params) == 2.0**-40
