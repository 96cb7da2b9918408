"""Print peak resident memory as 10,000 training steps go by, in a tf.function and then eagerly."""

import numpy as np
from eager_memory import report

import tailrace as tf


def main() -> None:
    random = np.random.default_rng(0)
    shapes = [(256, 256), (256, 10)]
    weights = [tf.Variable(random.normal(0, 0.05, shape).astype("f4")) for shape in shapes]

    def step(x, labels):
        with tf.GradientTape() as tape:
            logits = tf.nn.dropout(tf.nn.relu(x @ weights[0]), 0.1) @ weights[1]
            loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))
        for weight, gradient in zip(weights, tape.gradient(loss, weights)):
            weight.assign_sub(0.01 * gradient)

    for kind, run in (("traced", tf.function(step)), ("eager", step)):
        for count in range(1, 10_001):
            run(tf.constant(random.random((64, 256), "f4")), random.integers(0, 10, 64))
            if count in (1_000, 5_000, 10_000):
                report(f"{count:,} {kind} steps")


if __name__ == "__main__":
    main()
