"""Print peak resident memory as a million small eager ops, and then 10,000 new shapes, go by."""

import resource
import sys

import tailrace as tf


def report(label: str) -> None:
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    print(f"{label:24}{peak / 2**20:8.1f} MiB")


def main() -> None:
    x = tf.ones([8])
    for count in range(1, 1_000_001):
        x + float(count)
        if count in (10_000, 1_000_000):
            report(f"{count:,} ops")
    for count in range(1, 10_001):
        tf.reduce_sum(tf.reshape(tf.ones([count, 2]), [-1])[:count] * 2.0)
        if count in (100, 5_000, 10_000):
            report(f"{count:,} shapes")


if __name__ == "__main__":
    main()
