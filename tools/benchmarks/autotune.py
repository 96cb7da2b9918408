"""AUTOTUNE beside each fixed setting, on pipelines whose reads are slow.

python tools/benchmarks/autotune.py

Each figure is elements in a second over the first 4 s, so it includes the time that tuning takes.
It is the median of three turns.
"""

import statistics
import time

import numpy as np

import tailrace as tf

SETTINGS = [8, 16, 32, 64, 128, 256, tf.data.AUTOTUNE]
TURNS = 3
STEP_SECONDS = 0.016  # What the reader spends on each batch of 32.


def slow(seconds):
    def read(number):
        time.sleep(seconds(number))
        return number

    return lambda x: tf.ensure_shape(tf.numpy_function(read, [x], tf.int64), [])


def mapped(calls):
    """Each element takes 5 to 45 ms to fetch."""
    delays = np.random.default_rng(0).uniform(0.005, 0.045, 8000)
    return tf.data.Dataset.range(len(delays)).map(slow(delays.__getitem__), calls)


def interleaved(calls):
    """Of 64 open files, each record takes 20 ms to read."""

    def records(_):
        return tf.data.Dataset.range(60).map(slow(lambda _: 0.02))

    return tf.data.Dataset.range(128).interleave(records, 64, 1, min(calls, 64))


def rate(dataset):
    count, began = 0, time.perf_counter()
    for batch in dataset.batch(32).prefetch(2).as_numpy_iterator():
        time.sleep(STEP_SECONDS)
        count += len(batch)
        if time.perf_counter() - began > 4:
            break
    return count / (time.perf_counter() - began)


def main():
    for pipeline in (mapped, interleaved):
        turns = [[rate(pipeline(calls)) for calls in SETTINGS] for _ in range(TURNS)]
        *fixed, tuned = map(statistics.median, zip(*turns))
        rates = ", ".join(f"{calls}: {found:.0f}" for calls, found in zip(SETTINGS, fixed))
        print(f"{pipeline.__name__}: {rates}; AUTOTUNE: {tuned:.0f}, {tuned / max(fixed):.0%}")


if __name__ == "__main__":
    main()
