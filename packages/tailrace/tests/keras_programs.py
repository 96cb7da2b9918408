"""Keras programs, as their owners write them. `test_keras.py` runs each under `tailrace exec`.

Each checks itself against arithmetic, so this file passes on TensorFlow too.
"""

import sys
import tempfile

import numpy as np
import tensorflow as tf
from tensorflow import keras
from tensorflow.keras import layers

X = np.random.default_rng(0).normal(size=(12, 4)).astype("float32")
Y = X @ np.float32([[1], [-2], [3], [0]])


def close(found, wanted, tolerance=1e-4):
    np.testing.assert_allclose(found, wanted, rtol=tolerance, atol=tolerance)


def linear():
    dense = layers.Dense(1, use_bias=False, kernel_initializer="zeros")
    return keras.Sequential([keras.Input([4]), dense])


def descended(rate=0.1):
    """The weights after one epoch of plain gradient descent, in batches of 4."""
    weights = np.zeros((4, 1))
    for x, y in zip(np.split(X, 3), np.split(Y, 3)):
        weights -= rate * 2 * x.T @ (x @ weights - y) / 4
    return weights


def fit():
    dataset = tf.data.Dataset.from_tensor_slices((X, Y)).batch(4)
    for data, steps in ((X, Y), 1), ((dataset,), 1), ((dataset,), 2):
        model, batch = linear(), {"batch_size": 4} if len(data) == 2 else {}
        model.compile(keras.optimizers.SGD(0.1), "mse", steps_per_execution=steps)
        model.fit(*data, **batch, shuffle=False, verbose=0)
        close(model.get_weights()[0], descended())
    close(model.predict(X, verbose=0), X @ descended())
    close(model.evaluate(X, Y, verbose=0), np.mean((X @ descended() - Y) ** 2))


def tape():
    model, optimizer = linear(), keras.optimizers.SGD(0.1)

    @tf.function
    def epoch(dataset):
        for x, y in dataset:
            with tf.GradientTape() as tape:
                loss = tf.reduce_mean((model(x) - y) ** 2)
            optimizer.apply(tape.gradient(loss, model.trainable_weights), model.trainable_weights)

    optimizer.build(model.trainable_weights)
    epoch(tf.data.Dataset.from_tensor_slices((X, Y)).batch(4))
    close(model.get_weights()[0], descended())


def names():
    assert tf.optimizers.SGD is keras.optimizers.SGD
    assert tf.initializers.Ones is keras.initializers.Ones
    close(tf.metrics.Mean()(tf.losses.mse(X, X + 2)), 4)
    assert tf.compat.v1.keras.layers.Dense is layers.Dense
    counts = keras.Variable([1, 2, 3], dtype="int32")
    assert tf.is_tensor(counts)
    assert tf.get_static_value(counts) is None
    close(keras.ops.percentile(counts, 50), 2)


def mirrored():
    with tf.distribute.MirroredStrategy(["/cpu:0"]).scope():
        (model := linear()).compile(keras.optimizers.SGD(0.1), "mse")
    model.fit(X, Y, batch_size=4, shuffle=False, verbose=0)
    close(model.get_weights()[0], descended())


def deep():
    keras.utils.set_random_seed(0)
    keras.mixed_precision.set_global_policy("mixed_float16")
    words = keras.Input([4], dtype="int32")
    x = layers.Conv1D(4, 2, padding="same")(layers.Embedding(2, 4)(words))
    x = layers.LSTM(4)(layers.BatchNormalization()(x + layers.MultiHeadAttention(2, 2)(x, x)))
    model = keras.Model(words, layers.Dense(2, "softmax", dtype="float32")(x))
    keras.mixed_precision.set_global_policy("float32")
    model.compile(keras.optimizers.Adam(0.05), "sparse_categorical_crossentropy")
    bits, stop = (X > 0).astype("int32"), keras.callbacks.EarlyStopping("loss", patience=99)
    losses = model.fit(bits, bits[:, 0], epochs=25, callbacks=[stop], verbose=0).history["loss"]
    assert losses[-1] < losses[0] / 2


def files():
    model = linear()
    model.set_weights([descended()])
    with tempfile.TemporaryDirectory() as folder:
        model.save(f"{folder}/model.keras")
        keras.models.load_model(f"{folder}/model.keras").export(f"{folder}/exported", verbose=False)
        close(layers.TFSMLayer(f"{folder}/exported")(X), X @ descended())
        path = tf.train.Checkpoint(layer=model.layers[0]).save(f"{folder}/checkpoint")
        tf.train.Checkpoint(layer=(other := linear()).layers[0]).restore(path)
        close(other(X), X @ descended())


def preprocessing():
    texts = tf.data.Dataset.from_tensor_slices(["A b, b c", "b c"]).batch(1)
    (vectorize := layers.TextVectorization(output_sequence_length=3)).adapt(texts)
    assert np.asarray(vectorize(["c z"])).tolist() == [[3, 1, 0]]
    (lookup := layers.IntegerLookup()).adapt([7, 7, 5])
    assert np.asarray(lookup([5, 7, 9])).tolist() == [2, 1, 0]
    assert np.asarray(layers.Discretization([0, 1])([-1, 0.5, 2])).tolist() == [0, 1, 2]
    rows = {"word": ["a", "b", "b"], "size": [1.0, 2.0, 3.0]}
    kinds = {"word": "string_categorical", "size": "float_normalized"}
    space = keras.utils.FeatureSpace(kinds, output_mode="dict")
    space.adapt(tf.data.Dataset.from_tensor_slices(rows))
    [found] = tf.data.Dataset.from_tensor_slices(rows).batch(3).map(space)
    close(np.ravel(found["size"]), np.array([-1, 0, 1]) * 1.5**0.5)
    close(found["word"], [[0, 0, 1], [0, 1, 0], [0, 1, 0]])


if __name__ == "__main__":
    for name in sys.argv[1:]:
        globals()[name]()
