"""An iterator that is restored goes on as the one that was saved does."""

import json

import numpy as np
import pytest

import tailrace as tf
from pipeline_outcomes import assert_same, elements, recorded
from random_pipelines import random_pipeline

Dataset, ANSWERS = tf.data.Dataset, recorded()


@pytest.mark.parametrize("number", range(150))
def test_random_pipeline_resumes(number, tmp_path):
    wanted = ANSWERS[f"random {number}"]["elements"]
    cut, first = number % (len(wanted) + 1), iter(random_pipeline(tf, number))
    elements(tf, first, cut)
    try:
        path = tf.train.Checkpoint(it=first).write(str(tmp_path / "ckpt"))
    except tf.errors.UnimplementedError as error:
        assert "generator" in error.message
        return
    second = iter(random_pipeline(tf, number))
    tf.train.Checkpoint(it=second).read(path).assert_consumed()
    for iterator in second, first:
        assert_same(elements(tf, iterator, 40 - cut), wanted[cut:])


def lines(folder):
    for name in "ab":
        (folder / name).write_text("".join(f"{name}{n},{n}\n" for n in range(40000)))
    return [str(folder / name) for name in "ab"]


def records(folder):
    with tf.io.TFRecordWriter(folder / "r", "GZIP") as file:
        for number in range(9000):
            file.write(b"%100d" % number)
    return tf.data.TFRecordDataset(folder / "r", "GZIP")


def saved(folder):
    Dataset.range(9000).map(lambda x: (x, tf.fill([20], x))).save(folder / "s", "SNAPPY")
    return Dataset.load(folder / "s", compression="SNAPPY")


PIPELINES = {
    "lines": lambda folder: tf.data.TextLineDataset(lines(folder), num_parallel_reads=2),
    "csv": lambda folder: tf.data.experimental.CsvDataset(lines(folder), ["", 0]),
    "records": records,
    "saved": saved,
    "unseeded": lambda _: Dataset.range(3000).shuffle(100).repeat(4),
    "sparse": lambda _: Dataset.from_tensor_slices(tf.sparse.eye(2)).repeat(4000).shuffle(5, 1),
    "nested": lambda _: Dataset.from_tensor_slices(
        [Dataset.range(n) for n in (9, 9000, 5)]
    ).interleave(lambda x: x, 2, 1, 2),
    "file cache": lambda folder: Dataset.range(9000).cache(folder / "c"),
}


@pytest.mark.parametrize("name", PIPELINES)
def test_resumes_far_in(name, tmp_path):
    def flat(iterator):
        return [np.asarray(x).tolist() for element in iterator for x in tf.nest.flatten(element)]

    dataset = PIPELINES[name](tmp_path).batch(1000).prefetch(2)
    first = dataset.as_numpy_iterator()
    for _ in range(4):
        next(first)
    state, rest, second = first.save(), flat(first), dataset.as_numpy_iterator()
    second.restore(state)
    assert rest
    assert flat(second) == rest


def test_error_that_was_read_ahead_is_kept():
    dataset = Dataset.range(4).map(lambda x: tf.gather([5, 6], x % 3)).batch(1).prefetch(9)
    first, second = dataset.as_numpy_iterator(), dataset.as_numpy_iterator()
    next(first)
    second.restore(first.save())
    assert [x if isinstance(x, str) else x[2] for x in elements(tf, second)] == [
        [6],
        "InvalidArgumentError",
        [5],
    ]


def test_refusals():
    iterator = Dataset.range(4).batch(2).as_numpy_iterator()
    with pytest.raises(tf.errors.FailedPreconditionError, match="another pipeline"):
        iterator.restore(Dataset.range(4).take(2).as_numpy_iterator().save())
    for damaged in ([b"{"], [b"[]"], [b'{"version": 1, "cursor": ["Batch", null, 7]}'], 3):
        with pytest.raises(tf.errors.DataLossError, match="damaged"):
            iterator.restore(tf.constant(damaged))
    with pytest.raises(tf.errors.UnimplementedError, match="later"):
        iterator.restore(tf.constant([json.dumps({"version": 99})]))
    assert next(iterator).tolist() == [0, 1]
