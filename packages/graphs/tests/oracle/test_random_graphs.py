"""Random graphs with control flow, which TensorFlow builds and runs in this process."""

import random

import pytest
import tensorflow

import tailrace
from graph_cases import build_graph, open_graph, outcomes, steps_of_graph
from op_cases import SEED, assert_same_outcome, rand


def random_graph(tf, rng):
    """Every value is a vector of three floats. Functions are smooth, so rounding cannot grow."""
    x, n = tf.placeholder(tf.float32, [3], "x"), tf.placeholder(tf.int32, [], "n")
    weight = tf.get_variable("weight", initializer=rand(3))
    count = tf.get_variable("count", initializer=0, use_resource=True)

    def grow(values, counts, depth):
        a, b, k = rng.choice(values[-2:]), rng.choice(values), rng.choice(counts)

        def inner(*more, turn=k):
            return grow([*values, *more], [*counts, turn], depth - 1)

        def loop():
            def body(i, y):
                return i + 1, tf.ensure_shape(inner(y, turn=i), [3])

            return tf.while_loop(lambda i, _: i < k, body, (0, a))[1]

        def counted():
            with tf.control_dependencies([count.assign_add(1, use_locking=True, read_value=False)]):
                return tf.identity(a)

        plain = [lambda: tf.tanh(a + b), lambda: tf.sin(a) * tf.cos(b), counted]
        plain += [lambda: tf.gather(a, k % 3) * tf.tanh(b), lambda: tf.reduce_sum(a[:k]) / 3 - b]
        nested = [loop, lambda: inner(inner()), lambda: tf.cond(k > rng.randrange(2), inner, inner)]
        nested += [lambda: tf.cond(tf.constant(rng.random() < 0.5), inner, inner)]
        nested += [lambda: tf.reduce_mean(tf.map_fn(inner, tf.stack([a, b])), 0)]
        return rng.choice(nested if depth else plain)()

    y = grow([tf.identity(weight), x], [n], 3) * x
    return {"value": y, "count": count, "slope": tf.gradients(y, x)}


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("number", range(25))
def test_matches_tensorflow(number, version, monkeypatch):
    rng = random.Random(f"{SEED} {number}")
    meta_graph = build_graph(tensorflow, lambda tf: random_graph(tf, rng), version)

    def answers(tf):
        # TensorFlow's graph optimizer drops some ordered writes, and loses some loops' results.
        config = tf.compat.v1.ConfigProto()
        config.graph_options.rewrite_options.disable_meta_optimizer = True
        config.graph_options.optimizer_options.opt_level = -1
        session, found = open_graph(tf, meta_graph, config), []
        for n in (0, 1, 3):
            found += outcomes(tf, steps_of_graph(session, [{"x": rand(3, salt=n), "n": n}]))
        return found

    theirs = answers(tensorflow)
    for mode in ("never", "always"):
        monkeypatch.setenv("TAILRACE_COMPILE", mode)
        for got, want in zip(answers(tailrace), theirs, strict=True):
            assert_same_outcome(got, want["error"] if isinstance(want, dict) else want, 1e-3)
