"""What tf_keras and Keras 3 export."""

import functools

import numpy as np

from graph_cases import Models
from op_cases import i32

MODELS = Models()
IDS = i32([[1, 2, 3, 0], [4, 0, 0, 0]])
IMAGES = np.linspace(-1, 1, 64, dtype="f4").reshape(2, 4, 4, 2)


def recurrent(keras):
    keras.utils.set_random_seed(1)
    layers = keras.layers
    ids = keras.Input([None], dtype="int32", name="ids")
    steps = layers.Embedding(5, 3, mask_zero=True)(ids)
    steps = layers.Bidirectional(layers.LSTM(2, return_sequences=True))(steps)
    return keras.Model(ids, {"y": layers.GRU(2)(steps)})


def convolutional(keras):
    keras.utils.set_random_seed(1)
    layers = keras.layers
    stack = [layers.Conv2D(2, 2), layers.BatchNormalization(momentum=0.5), layers.ReLU()]
    stack += [layers.GlobalAveragePooling2D(), layers.Dropout(0.5, seed=1), layers.Dense(2)]
    return keras.Sequential([keras.Input([4, 4, 2], name="image"), *stack])


@MODELS.module
def keras2_recurrent(tf):
    import tf_keras

    root = tf.Module()
    model = recurrent(tf_keras)
    root.weights = list(model.weights)
    root.serve = tf.function(model, input_signature=[tf.TensorSpec([None, None], tf.int32)])
    return root


@MODELS.module
def keras2_convolutional(tf):
    import tf_keras

    return convolutional(tf_keras)


@MODELS.module
def keras2_text(tf):
    import tf_keras as keras

    keras.utils.set_random_seed(1)
    words = keras.layers.TextVectorization(output_mode="tf_idf", ngrams=2)
    words.adapt(["the red fox", "the green tree"])
    return keras.Sequential([keras.Input([1], dtype=tf.string), words, keras.layers.Dense(2)])


@MODELS.files
def keras3_recurrent(tf, folder):
    import keras

    recurrent(keras).export(folder, verbose=False)


@MODELS.files
def keras3_convolutional(tf, folder):
    import keras

    convolutional(keras).export(folder, verbose=False)


def serve_ids(tf, model):
    for ids in (IDS, IDS, IDS[:1, :2], IDS + 3):
        yield functools.partial(model.serve, ids)


@MODELS.on(keras2_recurrent)
def masked_lstm_and_gru(tf, model):
    yield from serve_ids(tf, model)


@MODELS.on(keras3_recurrent)
def keras3_masked_lstm_and_gru(tf, model):
    yield from serve_ids(tf, model)


@MODELS.on(keras2_convolutional)
def training_argument(tf, model):
    for training in (False, True, True, False):
        yield functools.partial(model, IMAGES, training=training)
    yield lambda: model(IMAGES)
    yield lambda: model(IMAGES, False, None)
    yield lambda: model.signatures["serving_default"](image=tf.constant(IMAGES))
    yield lambda: [list(model.variables), len(model.trainable_variables)]
    yield lambda: getattr(model, "layer_with_weights-0")(IMAGES)
    yield lambda: model(IMAGES[0])


@MODELS.on(keras2_text)
def text_vectorization(tf, model):
    for _ in range(2):
        yield lambda: model(tf.constant([["The red tree!"], [""]]))


@MODELS.on(keras3_convolutional)
def keras3_endpoints(tf, model):
    yield lambda: model.serve(IMAGES)
    yield lambda: model.signatures["serving_default"](tf.constant(IMAGES))
    yield lambda: [len(model.variables), list(model.trainable_variables)]
