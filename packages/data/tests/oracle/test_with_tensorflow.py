"""Fresh random pipelines, and files that pass both ways between TensorFlow and tailrace."""

import numpy as np
import pytest
import tensorflow

import tailrace
from op_cases import SEED
from pipeline_outcomes import assert_same, attempt, plain
from random_pipelines import random_pipeline

BOTH_WAYS = pytest.mark.parametrize(
    ("writer", "reader"), [(tensorflow, tailrace), (tailrace, tensorflow)], ids=["in", "out"]
)


@pytest.mark.parametrize("number", range(400))
def test_random_pipeline(number):
    def outcome(tf):
        return attempt(tf, lambda: random_pipeline(tf, f"{SEED} {number}"))

    assert_same(outcome(tailrace), outcome(tensorflow))


def mixed(tf):
    ragged = tf.ragged.constant([[[b"a"], []], [], [[b"", b"\xff"]]])
    rows = {"r": ragged, "s": tf.sparse.eye(3), "x": (np.eye(3), ["a", "", "c"], [True] * 3)}
    return tf.data.Dataset.from_tensor_slices(rows).repeat(2).batch(2).enumerate()


@BOTH_WAYS
@pytest.mark.parametrize("compression", [None, "GZIP", "SNAPPY"])
def test_saved_dataset(writer, reader, compression, tmp_path):
    mixed(writer).save(str(tmp_path), compression, lambda number, _: number % 2)
    found, wanted = (
        plain(tf, tf.data.Dataset.load(str(tmp_path), compression=compression))
        for tf in (reader, tensorflow)
    )
    assert_same(found, wanted)
    assert sorted(map(str, found["elements"])) == sorted(
        map(str, plain(tensorflow, mixed(tensorflow))["elements"])
    )


@BOTH_WAYS
@pytest.mark.parametrize("compression", ["", "GZIP", "ZLIB"])
def test_records(writer, reader, compression, tmp_path):
    records = [np.random.default_rng(n).bytes(n**3) for n in range(0, 100, 9)]
    with writer.io.TFRecordWriter(path := str(tmp_path / "records"), compression) as file:
        for record in records:
            file.write(record)
    assert list(reader.data.TFRecordDataset(path, compression).as_numpy_iterator()) == records


@BOTH_WAYS
@pytest.mark.parametrize("number", range(30))
def test_pipeline_within_a_saved_model(writer, reader, number, tmp_path):
    def pipeline(tf):
        return random_pipeline(tf, f"{SEED} saved {number}").take(30)

    def total(tf, dataset):
        return dataset.reduce(np.int64(1), lambda state, x: state * 3 % 1009 + tf.reduce_sum(x))

    model = writer.Module()
    model.total = writer.function(lambda: total(writer, pipeline(writer)), input_signature=[])
    library = model.total.get_concrete_function().graph.as_graph_def().library
    if "PyFunc" in str(library):
        pytest.skip("A file cannot hold a generator.")
    writer.saved_model.save(model, str(tmp_path))
    wanted = attempt(
        tensorflow, tensorflow.function(lambda: total(tensorflow, pipeline(tensorflow)))
    )
    assert attempt(reader, reader.saved_model.load(str(tmp_path)).total) == wanted


@BOTH_WAYS
def test_datasets_as_attributes_and_arguments(writer, reader, tmp_path):
    tf, model = writer, writer.Module()
    model.squares = tf.data.Dataset.range(4).map(lambda x: x * x)
    model.own = tf.function(lambda: model.squares.reduce(np.int64(0), tf.add), input_signature=[])
    spec = tf.data.DatasetSpec(tf.TensorSpec([], tf.int64))
    model.batched = tf.function(lambda dataset: dataset.batch(2), input_signature=[spec])
    model.pairs = tf.data.Dataset.from_tensor_slices((["a", "b"], np.arange(2)))
    model.table = tf.data.experimental.table_from_dataset(model.pairs)
    model.find = tf.function(model.table.lookup, input_signature=[tf.TensorSpec([], tf.string)])
    tf.saved_model.save(model, str(tmp_path))
    loaded = reader.saved_model.load(str(tmp_path))
    assert loaded.own() == 14
    assert loaded.find("b") == 1
    batches = loaded.batched(reader.data.Dataset.range(3))
    assert [x.tolist() for x in batches.as_numpy_iterator()] == [[0, 1], [2]]
