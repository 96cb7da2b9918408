"""Print this process's peak resident memory after loading a SavedModel and calling it five times.

Inputs are random, with 1 for each unknown dimension, so the batch is 1. Linux and macOS only.
"""

import argparse
import importlib
import resource
import sys

import numpy as np

CALLS = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a SavedModel whose default signature takes numbers")
    parser.add_argument("--module", default="tailrace", choices=["tailrace", "tensorflow"])
    options = parser.parse_args()
    tf = importlib.import_module(options.module)

    model = tf.saved_model.load(options.model)
    signature = model.signatures["serving_default"]
    random = np.random.default_rng(0)
    inputs = {}
    for name, spec in signature.structured_input_signature[1].items():
        values = random.random([1 if size is None else size for size in spec.shape.as_list()])
        inputs[name] = tf.constant(values.astype(spec.dtype.as_numpy_dtype))
    for _ in range(CALLS):
        for output in signature(**inputs).values():
            output.numpy()

    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    print(f"{options.module}: peak resident memory {peak / 2**20:.0f} MiB after {CALLS} calls")


if __name__ == "__main__":
    main()
