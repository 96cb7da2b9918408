"""An epoch of Keras's `fit`, on tailrace and on TensorFlow by turns.

python tools/benchmarks/keras_fit.py PYTHON_WITH_TENSORFLOW_AND_KERAS
"""

import statistics
import subprocess
import sys
import time

WARM_UP, TURNS = 4, 7


def cnn(keras, draw):
    layers = keras.layers
    stack = [
        x for n in (32, 64) for x in (layers.Conv2D(n, 3, activation="relu"), layers.MaxPool2D())
    ]
    ends = [layers.Flatten(), layers.Dropout(0.5), layers.Dense(10, "softmax")]
    return keras.Sequential([keras.Input([28, 28, 1]), *stack, *ends]), draw.random(
        (4096, 28, 28, 1), "f4"
    )


def transformer(keras, draw):
    layers, words = keras.layers, keras.Input([64], dtype="int32")
    x = layers.Embedding(2000, 64)(words)
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(4, 16)(x, x))
    x = layers.LayerNormalization()(x + layers.Dense(64)(layers.Dense(128, "relu")(x)))
    scores = layers.Dense(10, "softmax")(layers.GlobalAveragePooling1D()(x))
    return keras.Model(words, scores), draw.integers(0, 2000, (2048, 64), "i4")


def serve(name):
    """Train for an epoch at each line of input, and print the seconds."""
    import keras
    import numpy as np

    model, x = globals()[name](keras, draw := np.random.default_rng(0))
    y = draw.integers(0, 10, len(x))
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    for _ in sys.stdin:
        began = time.perf_counter()
        model.fit(x, y, batch_size=64, verbose=0)
        print(time.perf_counter() - began, flush=True)


def epoch(process):
    print(file=process.stdin, flush=True)
    return float(process.stdout.readline())


def main(peer):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    for name in ("cnn", "transformer"):
        starts = [sys.executable, "-m", "tailrace", "exec"], [peer]
        ours, theirs = (
            subprocess.Popen([*x, __file__, "--serve", name], text=True, **pipes) for x in starts
        )
        with ours, theirs:
            turns = [(epoch(ours), epoch(theirs)) for _ in range(WARM_UP + TURNS)]
        (first, other), turns = turns[0], turns[WARM_UP:]
        a, b = map(statistics.median, zip(*turns))
        ratio = statistics.median(b / a for a, b in turns)
        print(f"{name}: {a:.2f} s against {b:.2f} s, {ratio:.2f}x")
        print(f"  the first epoch: {first:.1f} s against {other:.1f} s")


if __name__ == "__main__":
    serve(sys.argv[2]) if sys.argv[1] == "--serve" else main(sys.argv[1])
