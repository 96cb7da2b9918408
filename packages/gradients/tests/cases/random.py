"""Draws differ from TensorFlow's, so each case adds to its parameters what they must not move."""

import numpy as np

from op_cases import Script, f64, i32, u64

ALPHA, SEED = f64([0.7, 2, 9]), i32([1, 2])
KEYS = {"key": u64([7]), "counter": u64([0, 0]), "alg": i32(1)}


def unmoved(tf, value):
    return value - tf.stop_gradient(value)


def gamma(tf):
    alpha = tf.constant(ALPHA)
    draws = [
        tf.raw_ops.RandomGamma(alpha=alpha, shape=i32([2])),
        tf.raw_ops.StatelessRandomGammaV2(alpha=alpha, shape=i32([2, 3]), seed=SEED),
        tf.raw_ops.StatelessRandomGammaV3(alpha=alpha, shape=i32([2, 3]), **KEYS),
    ]
    return alpha + unmoved(tf, tf.math.igamma(alpha, tf.stack(draws)))


def truncated_normal(tf):
    """The bounds keep a draw's quantile, and the mean and deviation keep its standard score."""
    mean, stddev, low, high = (tf.constant(f64(x)) for x in ([0, 1], 2, [[-1], [0]], [2, 3]))

    def scores(mean, stddev, low, high):
        draws = tf.raw_ops.StatelessParameterizedTruncatedNormal(
            shape=i32([3, 2, 2]), seed=SEED, means=mean, stddevs=stddev, minvals=low, maxvals=high
        )
        return [(x - mean) / stddev for x in (draws, low, high)]

    hold = tf.stop_gradient
    z, a, b = (tf.math.erf(x * np.sqrt(0.5)) for x in scores(hold(mean), hold(stddev), low, high))
    score = scores(mean, stddev, hold(low), hold(high))[0]
    return mean * stddev + low * high + unmoved(tf, (z - a) / (b - a) + score)


CASES = [Script("gamma", gamma), Script("truncated-normal", truncated_normal)]
