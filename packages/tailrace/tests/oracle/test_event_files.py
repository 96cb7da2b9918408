"""One program gives the same events on TensorFlow and on tailrace, as TensorBoard reads them."""

import io

import numpy as np
import pytest
import tensorflow
from PIL import Image

import tailrace

loading = pytest.importorskip("tensorboard.backend.event_processing.event_file_loader")
RANDOM = np.random.default_rng(0)
HISTOGRAMS = [RANDOM.normal(size=(20, 9)), np.arange(7), np.ones(3, "f"), np.zeros(0, "f")]
PIXELS = RANDOM.uniform(-0.2, 1.2, (4, 5, 6, 3)).astype("f")
SOUND = RANDOM.uniform(-1, 1, (2, 50, 1)).astype("f")


def events(tf, folder, is_traced):
    def write(step):
        with tf.name_scope("train"):
            tf.summary.scalar("the loss", 0.25, step, description="*Mean*")
        for values in HISTOGRAMS:
            for buckets in (None, 0, 1, 4):
                tf.summary.histogram("weights", values, step, buckets)
        tf.summary.image("pictures", PIXELS, step)
        tf.summary.text("notes", [["a", "é"]], step)
        tf.summary.audio("clips", SOUND, 8000, step)
        with tf.summary.record_if(step > 1):
            tf.summary.write("late", [1, 2], step)

    writer = tf.summary.create_file_writer(str(folder))
    with writer.as_default():
        for step in (1, 2):
            (tf.function(write) if is_traced else write)(tf.constant(step, tf.int64))
    writer.close()
    [file] = folder.iterdir()
    return list(loading.EventFileLoader(str(file)).Load())


def contents(value):
    array = tensorflow.make_ndarray(value.tensor)
    if value.tag == "pictures":
        return [*array[:2], *(Image.open(io.BytesIO(png)).tobytes() for png in array[2:])]
    return array


@pytest.mark.parametrize("is_traced", [False, True])
def test_events_are_tensorflows(tmp_path, is_traced):
    ours, theirs = (events(tf, tmp_path / tf.__name__, is_traced) for tf in (tailrace, tensorflow))
    assert len(ours) == len(theirs) == 42
    assert ours[0].file_version == theirs[0].file_version
    for event, expected in zip(ours[1:], theirs[1:]):
        [a], [b] = event.summary.value, expected.summary.value
        assert (event.step, a.tag, a.metadata) == (expected.step, b.tag, b.metadata)
        assert (a.tensor.dtype, a.tensor.tensor_shape) == (b.tensor.dtype, b.tensor.tensor_shape)
        if a.tag == "weights":
            np.testing.assert_allclose(contents(a), contents(b), atol=1e-12)
        else:
            np.testing.assert_array_equal(contents(a), contents(b))
