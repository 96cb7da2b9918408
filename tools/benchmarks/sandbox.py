"""What a sandbox adds to a call, how soon its limits act, and what two tenants of a model share.

python tools/benchmarks/sandbox.py RESNET50
"""

import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import tailrace as tf
from tailrace_sandbox import Limits, Sandbox


def seconds(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def compare(label, path, signature, inputs, turns, calls):
    """Medians, from arrays to arrays. The machine's speed drifts, so the two take turns."""
    function = tf.saved_model.load(path).signatures[signature]

    def plain():
        return [
            y.numpy() for y in function(**{n: tf.constant(x) for n, x in inputs.items()}).values()
        ]

    with Sandbox(path) as sandbox:
        sides = plain, lambda: sandbox.run(inputs, signature)
        times = [
            [1000 * statistics.median(seconds(side) for _ in range(calls)) for side in sides]
            for _ in range(turns + 3)
        ]
    alone, confined = np.array(times[3:]).T
    print(
        f"{label}: {np.median(alone):.3f} ms. A sandbox adds {np.median(confined - alone):.3f} ms, "
        f"or {np.median(confined / alone) - 1:.1%}"
    )


def save_small(folder):
    functions = {
        "double": lambda n: 2 * n,
        "loop": lambda n: tf.while_loop(lambda i: i < n, lambda i: [i * 1], [n - 1])[0],
        "allocate": lambda n: tf.reduce_max(tf.cumsum(tf.range(n))),
    }
    spec = tf.TensorSpec([], tf.int64, "n")
    traces = {k: tf.function(f).get_concrete_function(spec) for k, f in functions.items()}
    tf.saved_model.save(tf.Module(), folder, traces)


def limits(folder):
    with Sandbox(folder, Limits(seconds=2)) as sandbox:
        for signature, n in (("loop", 1), ("allocate", 100 * 2**30 // 8)):
            sandbox.run({"n": 1}, "double")
            start = time.perf_counter()
            try:
                sandbox.run({"n": n}, signature)
            except tf.errors.OpError as error:
                print(f"{signature}: {type(error).__name__} in {time.perf_counter() - start:.2f} s")


def sharing(path, inputs):
    """Only root can read these figures."""
    start = time.perf_counter()
    with Sandbox(path) as one, Sandbox(path) as other:
        print(f"start: {(time.perf_counter() - start) / 2:.2f} s each")
        for sandbox in (one, other) * 5:
            sandbox.run(inputs)
        text = Path(f"/proc/{one.pid}/smaps_rollup").read_text()
    sizes = re.findall(r"\n(Rss|Pss|Pss_Anon|Pss_Shmem):\s+(\d+)", text)
    print("one of two tenants, MiB:", {name: round(int(size) / 1024) for name, size in sizes})


def main():
    with tempfile.TemporaryDirectory() as small:
        save_small(small)
        compare("small call", small, "double", {"n": np.array(1)}, 50, 200)
        limits(small)
    for batch, turns in ((8, 30), (1, 100)):
        inputs = {"images": np.random.default_rng(0).random((batch, 224, 224, 3), np.float32)}
        compare(
            f"resnet50, batch {batch}",
            sys.argv[1],
            "serving_default",
            inputs,
            turns,
            3 if batch == 1 else 1,
        )
    sharing(sys.argv[1], inputs)


if __name__ == "__main__":
    main()
