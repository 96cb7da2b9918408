"""The share of this machine's matmul peak that ResNet-50 and DistilBERT reach.

The peak is the best rate of a large product, by NumPy or by tailrace, in the turn after a model's.
"""

import argparse
import statistics
import time
from pathlib import Path

import numpy as np

import tailrace as tf
from tailrace_tensors.extend import wait_for_compiler

SIDE, TURNS = 2048, 5
RESNET = 3_857_973_248  # Multiplications in its 53 convolutions and one product, for an image.


def distilbert(tokens: int) -> int:
    return 6 * tokens * 768 * (4 * 768 + 2 * 3072 + 2 * tokens)


def seconds(function, *arguments, **keywords) -> float:
    start = time.perf_counter()
    function(*arguments, **keywords)
    return time.perf_counter() - start


def peak() -> float:
    tensor = tf.constant(square := np.ones((SIDE, SIDE), np.float32))
    times = [seconds(tf.matmul, tensor, tensor) for _ in range(3)]
    times += [seconds(np.matmul, square, square) for _ in range(3)]
    time.sleep(0.3)  # BLAS's threads spin for a while.
    return 2 * SIDE**3 / min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("large", type=Path, help="the folder of large models")
    large = parser.parse_args().large
    for name, each in ("resnet50", RESNET), ("distilbert_sst2", distilbert(128)):
        model = tf.saved_model.load(large / name / "model")
        signature = model.signatures["serving_default"]
        for batch in 1, 32:
            specs = signature.structured_input_signature[1]
            shapes = {key: [batch, *(n or 128 for n in x.shape[1:])] for key, x in specs.items()}
            inputs = {key: tf.ones(shapes[key], x.dtype) for key, x in specs.items()}
            for _ in range(3):
                signature(**inputs), wait_for_compiler()
            turns = [
                (2 * batch * each / seconds(signature, **inputs), peak()) for _ in range(TURNS)
            ]
            rate, top = (statistics.median(side) / 1e9 for side in zip(*turns))
            share = statistics.median(own / best for own, best in turns)
            print(f"{name}, batch {batch}: {rate:.0f} of {top:.0f} GFLOP/s, {share:.0%}")


if __name__ == "__main__":
    main()
