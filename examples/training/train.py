"""Train a reader of handwritten digits, and save it as a SavedModel. A second run resumes."""

import argparse
import csv
import sys
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits

import tailrace as tf

NAMES = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
HELD_OUT, BATCH = 360, 64


class Reader(tf.Module):
    """A convolution and two dense layers, from the ink in 8x8 cells to a digit's name."""

    def __init__(self):
        super().__init__()
        shapes = [(3, 3, 1, 24), (4 * 4 * 24, 96), (96, 10)]
        spreads = [(2 / np.prod(shape[:-1])) ** 0.5 for shape in shapes]
        self.kernels = [tf.Variable(tf.random.normal(s, stddev=d)) for s, d in zip(shapes, spreads)]
        self.biases = [tf.Variable(tf.zeros(shape[-1])) for shape in shapes]
        names = tf.lookup.KeyValueTensorInitializer(tf.range(10, dtype=tf.int64), NAMES)
        self.names = tf.lookup.StaticHashTable(names, "?")

    def logits(self, ink, dropout=0.0):
        x = tf.reshape(ink / 16, [-1, 8, 8, 1])
        x = tf.nn.relu(tf.nn.conv2d(x, self.kernels[0], 1, "SAME") + self.biases[0])
        x = tf.reshape(tf.nn.max_pool2d(x, 2, 2, "VALID"), [-1, 4 * 4 * 24])
        x = tf.nn.dropout(tf.nn.relu(x @ self.kernels[1] + self.biases[1]), dropout)
        return x @ self.kernels[2] + self.biases[2]

    @tf.function(input_signature=[tf.TensorSpec([None, 64])])
    def read(self, ink):
        chances = tf.nn.softmax(self.logits(ink))
        label = self.names.lookup(tf.argmax(chances, axis=1))
        return {"label": label, "confidence": tf.reduce_max(chances, axis=1)}


class Trainer(tf.Module):
    """Gradient descent with momentum."""

    def __init__(self, model):
        super().__init__()
        self.model, self.epoch = model, tf.Variable(0, trainable=False)
        zeros = map(tf.zeros_like, model.trainable_variables)
        self.velocities = [tf.Variable(start, trainable=False) for start in zeros]

    @tf.function
    def step(self, ink, digits):
        with tf.GradientTape() as tape:
            logits = self.model.logits(ink, dropout=0.3)
            loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(digits, logits))
        weights = self.model.trainable_variables
        for weight, velocity, gradient in zip(
            weights, self.velocities, tape.gradient(loss, weights)
        ):
            weight.assign_sub(0.05 * velocity.assign(0.9 * velocity + gradient))
        return loss


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the checkpoints and the model go")
    parser.add_argument("--epochs", type=int, default=20)
    arguments = parser.parse_args()
    folder = arguments.folder

    ink, digits = load_digits(return_X_y=True)
    ink, count = ink.astype(np.float32), len(digits) - HELD_OUT
    tf.random.set_seed(0)
    trainer = Trainer(model := Reader())
    manager = tf.train.CheckpointManager(tf.train.Checkpoint(trainer), folder / "checkpoints", 2)
    manager.restore_or_initialize()
    for epoch in range(int(trainer.epoch), arguments.epochs):
        order = np.random.default_rng(epoch).permutation(count)
        batches = order[: count - count % BATCH].reshape(-1, BATCH)
        loss = np.mean([trainer.step(ink[rows], digits[rows]) for rows in batches])
        trainer.epoch.assign_add(1)
        manager.save()
        print(f"epoch {epoch + 1}: loss {loss:.3f}")

    tf.saved_model.save(model, folder / "model", model.read)
    rows = [(NAMES[digit], cells.tolist()) for digit, cells in zip(digits[count:], ink[count:])]
    with open(folder / "held_out.csv", "w", newline="") as file:
        csv.writer(file).writerows([("written", "ink"), *rows])
    labels = model.read(ink[count:])["label"].numpy()
    right = sum(label.decode() == name for label, (name, _) in zip(labels, rows))
    print(f"{right} of {HELD_OUT} held-out digits are read right. To see them:")
    print(f"  tailrace run {folder / 'model'} --rows {folder / 'held_out.csv'}")


if __name__ == "__main__":
    try:
        main()
    except (OSError, tf.errors.OpError) as error:
        sys.exit(f"Error: {error}")
