"""Seeded random pipelines, which TensorFlow and tailrace build alike.

Every step takes elements that are int64 tensors of any shape, and gives such elements.
"""

import random

import numpy as np


def _source(tf, draw):
    data, count = tf.data.Dataset, draw.randint(0, 30)
    table = np.array([draw.randint(-9, 9) for _ in range(count * 3)], np.int64).reshape(-1, 3)
    return draw.choice(
        [
            lambda: data.range(count),
            lambda: data.range(count, -count, -3),
            lambda: data.from_tensor_slices(table),
            lambda: data.from_tensor_slices(table[:, 0]),
            lambda: data.from_tensors(np.int64(count)).repeat(count),
            lambda: data.random(seed=count + 1).take(count).map(lambda x: x % 100),
            lambda: data.from_generator(
                lambda: iter(table), output_signature=tf.TensorSpec([3], tf.int64)
            ),
        ]
    )()


def _steps(tf, draw):
    n, m, seed = draw.randint(1, 5), draw.randint(1, 4), draw.randint(1, 99)
    drops, calls = draw.random() < 0.5, draw.choice([None, 1, 3, tf.data.AUTOTUNE])
    total = tf.reduce_sum

    def count_up(x):
        return tf.data.Dataset.range(total(x) % 5)

    def failing(x):
        return x + 0 * tf.gather(tf.zeros([6], tf.int64), total(x) % 7)

    def scalars(d):
        return d.map(total)

    return [
        lambda d: d.map(lambda x: x * n - m, calls),
        lambda d: d.map(lambda x: tf.stack([x, x + n], -1), calls),
        lambda d: d.map(lambda x: tf.cond(total(x) % 2 == 0, lambda: x // 2, lambda: -x), calls),
        lambda d: d.map(failing).ignore_errors(),
        lambda d: d.filter(lambda x: total(x) % (n + 1) != 0),
        lambda d: d.take(n * m),
        lambda d: d.skip(n),
        lambda d: d.shard(n, m % n),
        lambda d: d.repeat(m - 1),
        lambda d: d.repeat().take(n * m * 2),
        lambda d: d.shuffle(n * m, seed, reshuffle_each_iteration=False),
        lambda d: d.cache(),
        lambda d: d.prefetch(draw.choice([n, tf.data.AUTOTUNE])),
        lambda d: scalars(d).batch(n, drops),
        lambda d: scalars(d).batch(n, drops).unbatch(),
        lambda d: scalars(d).batch(n).rebatch([m, 1], drops),
        lambda d: scalars(d).unique(),
        lambda d: d.map(lambda x: tf.range(total(x) % 4)).padded_batch(n, drop_remainder=drops),
        lambda d: d.map(lambda x: tf.range(total(x) % 4)).ragged_batch(n).unbatch().map(total),
        lambda d: scalars(d).window(n, m, seed % 2 + 1, drops).flat_map(lambda w: w.batch(n)),
        lambda d: d.flat_map(count_up),
        lambda d: d.interleave(count_up, n + 2, m, calls),
        lambda d: d.enumerate(n).map(lambda i, x: x + i),
        lambda d: d.scan(np.int64(n), lambda state, x: (state + total(x), state - x)),
        lambda d: d.take_while(lambda x: total(x) != seed % 20),
        lambda d: scalars(d).concatenate(scalars(_source(tf, draw))),
        lambda d: tf.data.Dataset.zip(d, scalars(_source(tf, draw))).map(lambda x, y: x + y),
        lambda d: scalars(d).group_by_window(lambda x: x % n, lambda _, w: w.batch(m), m),
        lambda d: tf.data.Dataset.sample_from_datasets(
            [scalars(d), scalars(_source(tf, draw))], [n / 9, 1 - n / 9], seed, drops
        ),
    ]


def random_pipeline(tf, seed):
    draw = random.Random(seed)
    dataset = _source(tf, draw)
    for _ in range(draw.randint(1, 5)):
        dataset = draw.choice(_steps(tf, draw))(dataset)
    if draw.random() < 0.3:  # How often a pass is opened differs where threads read ahead.
        dataset = dataset.shuffle(draw.randint(1, 12), draw.randint(0, 99))
    return dataset
