"""What tapes, accumulators and `recompute_grad` hold on to, and for how long."""

import weakref

import jax
import numpy as np
import pytest

import tailrace as tf


def chain(x, length, seen):
    for _ in range(length):
        x = tf.sin(x)
        seen.append(weakref.ref(x))
    return x


def alive(seen):
    return sum(ref() is not None for ref in seen)


def slope_of_chain(x, length):
    slope = 1.0
    for _ in range(length):
        x, slope = np.sin(x), slope * np.cos(x)
    return slope


@pytest.mark.parametrize(("persistent", "kept"), [(False, [11, 1]), (True, [20, 20])])
def test_a_tape_frees_each_tensor_once_the_walk_has_passed_it(persistent, kept):
    seen, counts = [], []
    probe = tf.custom_gradient(lambda x: (x, lambda g: counts.append(alive(seen)) or g))
    x = tf.constant(1.0)
    with tf.GradientTape(persistent) as tape:
        tape.watch(x)
        y = chain(probe(chain(x, 10, seen)), 10, seen)
    assert alive(seen) == 20
    tape.gradient(y, x)
    assert [*counts, alive(seen)] == kept  # The caller holds y.
    del tape
    assert alive(seen) == 1


def test_a_tape_keeps_nothing_that_is_unwatched():
    seen = []
    with tf.GradientTape():
        chain(tf.constant(1.0), 5, seen)
        assert alive(seen) == 0


def test_a_walk_of_100_000_ops_needs_no_recursion():
    x = y = tf.constant(1.0, "float64")
    with tf.GradientTape() as tape:
        tape.watch(x)
        for _ in range(100_000):
            y = y + x
    assert tape.gradient(y, x).numpy() == 100_001


def test_an_accumulator_keeps_only_the_tangents_of_living_tensors():
    x, seen = tf.constant(1.0), []
    with tf.autodiff.ForwardAccumulator(x, 1.0) as accumulator:
        y = tf.sin(x)
        seen.append(weakref.ref(accumulator.jvp(y)))
        y = chain(y, 9, seen)
        assert alive(seen) == 1
    assert accumulator.jvp(y).numpy() == pytest.approx(slope_of_chain(1.0, 10), rel=1e-5)


def test_recompute_grad_keeps_no_intermediate():
    x, seen = tf.constant(1.0), []
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = tf.recompute_grad(lambda x: -chain(x, 10, seen))(x)
    assert (len(seen), alive(seen)) == (10, 0)
    assert tape.gradient(y, x).numpy() == pytest.approx(-slope_of_chain(1.0, 10), rel=1e-5)
    assert (len(seen), alive(seen)) == (20, 0)


def test_recompute_grad_saves_memory_in_a_compiled_step():
    w, x = tf.Variable(tf.eye(16)), np.ones((4096, 16), "float32")

    def scratch_bytes(wrap):
        block = wrap(lambda x: tf.tanh(tf.tanh(tf.tanh(tf.tanh(x @ w) @ w) @ w) @ w))

        @tf.function(input_signature=[tf.TensorSpec(x.shape)], autograph=False)
        def step(x):
            with tf.GradientTape() as tape:
                y = block(block(block(block(block(x)))))
            return tape.gradient(y, w)

        function, parameters = tf.experimental.to_jax(step)
        return jax.jit(function).lower(parameters, x).compile().memory_analysis().temp_size_in_bytes

    assert scratch_bytes(tf.recompute_grad) < 0.7 * scratch_bytes(lambda f: f)
