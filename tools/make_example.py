"""Train the example in examples/digits, and record what TensorFlow answers to its samples.

Needs tensorflow-cpu==2.21.0 and scikit-learn, which ships the data: "Optical Recognition of
Handwritten Digits" by E. Alpaydin and C. Kaynak, UCI Machine Learning Repository, CC BY 4.0.
"""

import csv
import json
import os
import shutil
from pathlib import Path

os.environ |= {"TF_ENABLE_ONEDNN_OPTS": "0", "TF_CPP_MIN_LOG_LEVEL": "3"}

import numpy as np
import tensorflow as tf
from sklearn.datasets import load_digits

FOLDER = Path(__file__).resolve().parents[1] / "examples" / "digits"
NAMES = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
HELD_OUT = 360  # The last digits of the data set.
CSV_ROWS = 20
PNG_FILES = 6


class Digits(tf.Module):
    """A small convolutional network, from dark ink on white paper to the name of a digit."""

    def __init__(self):
        shapes = [(3, 3, 1, 16), (3, 3, 16, 32), (4 * 4 * 32, 10)]
        self.kernels = [
            tf.Variable(tf.random.normal(shape, stddev=(2 / np.prod(shape[:-1])) ** 0.5))
            for shape in shapes
        ]
        self.biases = [tf.Variable(tf.zeros(shape[-1])) for shape in shapes]
        names = tf.lookup.KeyValueTensorInitializer(tf.range(10, dtype=tf.int64), NAMES)
        self.names = tf.lookup.StaticHashTable(names, "?")

    def logits(self, grey, dropout=0.0):
        x = 1 - tf.reshape(tf.cast(grey, tf.float32), [-1, 8, 8, 1]) / 255
        for kernel, bias in zip(self.kernels[:2], self.biases):
            x = tf.nn.relu(tf.nn.bias_add(tf.nn.conv2d(x, kernel, 1, "SAME"), bias))
        x = tf.reshape(tf.nn.max_pool2d(x, 2, 2, "VALID"), [-1, 4 * 4 * 32])
        return tf.nn.dropout(x, dropout) @ self.kernels[2] + self.biases[2]

    def answer(self, grey):
        chances = tf.nn.softmax(self.logits(grey))
        label = self.names.lookup(tf.argmax(chances, axis=1))
        return {"label": label, "confidence": tf.reduce_max(chances, axis=1)}

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)])
    def from_images(self, image):
        def shrink(encoded):
            grey = tf.io.decode_png(encoded, channels=1)
            return tf.image.resize(grey, [8, 8], method="area")

        return self.answer(tf.map_fn(shrink, image, fn_output_signature=tf.float32))

    @tf.function(input_signature=[tf.TensorSpec([None, 64], tf.uint8)])
    def from_pixels(self, pixels):
        return self.answer(pixels)


def train(model, pixels, digits):
    optimizer = tf.keras.optimizers.Adam(3e-3)

    @tf.function
    def step(pixels, digits):
        with tf.GradientTape() as tape:
            logits = model.logits(pixels, dropout=0.4)
            loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(digits, logits))
        variables = model.trainable_variables
        optimizer.apply_gradients(zip(tape.gradient(loss, variables), variables))

    rows = tf.data.Dataset.from_tensor_slices((pixels, digits))
    for batch in rows.shuffle(len(digits)).repeat(40).batch(64, drop_remainder=True):
        step(*batch)


def write_samples(pixels, digits):
    """Write the first held-out digits, unselected. Return the images by file name."""
    (FOLDER / "samples").mkdir()
    with open(FOLDER / "samples/digits.csv", "w", newline="") as file:
        rows = [(NAMES[d], json.dumps(p.tolist())) for d, p in zip(digits[:CSV_ROWS], pixels)]
        csv.writer(file, lineterminator="\n").writerows([("written", "pixels"), *rows])
    images = {}
    for digit, grey in zip(digits, pixels):
        name = f"{NAMES[digit]}.png"
        if name not in images and len(images) < PNG_FILES:
            enlarged = grey.reshape(8, 8, 1).repeat(8, axis=0).repeat(8, axis=1)
            images[name] = tf.io.encode_png(enlarged).numpy()
            (FOLDER / "samples" / name).write_bytes(images[name])
    return images


def plain(outputs):
    labels = [label.decode() for label in outputs["label"].numpy()]
    return {"label": labels, "confidence": outputs["confidence"].numpy().tolist()}


def main():
    tf.keras.utils.set_random_seed(0)
    tf.config.experimental.enable_op_determinism()
    ink, digits = load_digits(return_X_y=True)
    pixels = np.round(255 * (1 - ink / 16)).astype(np.uint8)
    model = Digits()
    train(model, pixels[:-HELD_OUT], digits[:-HELD_OUT])

    for made in ("model", "samples"):
        shutil.rmtree(FOLDER / made, ignore_errors=True)
    signatures = {"serving_default": model.from_images, "pixels": model.from_pixels}
    tf.saved_model.save(model, FOLDER / "model", signatures)
    pixels, digits = pixels[-HELD_OUT:], digits[-HELD_OUT:]
    images = write_samples(pixels, digits)

    saved = tf.saved_model.load(FOLDER / "model")
    answers = {
        "files": list(images),
        "images": plain(saved.from_images(list(images.values()))),
        "rows": plain(saved.from_pixels(pixels[:CSV_ROWS])),
    }
    (FOLDER / "answers.json").write_text(json.dumps(answers, indent=1) + "\n")
    labels = plain(saved.from_pixels(pixels))["label"]
    right = sum(label == NAMES[digit] for label, digit in zip(labels, digits))
    print(f"Right on {right} of {HELD_OUT} held-out digits.")


if __name__ == "__main__":
    main()
