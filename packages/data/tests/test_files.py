"""Files: what errors say, records across blocks, and what a failed write leaves."""

import csv
import gzip
import io
import random
import subprocess
import sys

import numpy as np
import pytest

import tailrace as tf
from tailrace_data._files import compression

Dataset, CsvDataset = tf.data.Dataset, tf.data.experimental.CsvDataset


def values(dataset):
    return list(dataset.as_numpy_iterator())


def write_records(path, records, options=None):
    with tf.io.TFRecordWriter(path, options) as file:
        for record in records:
            file.write(record)


@pytest.mark.parametrize("block", [1, 2, 3, 7, 64])
def test_records_may_span_blocks(block, tmp_path, monkeypatch):
    monkeypatch.setattr(compression, "BLOCK", block)
    draw, text = random.Random(block), io.StringIO(newline="")
    rows = [
        ["".join(draw.choices('ab,"\r\n', k=draw.randint(1, 6))) for _ in "xy"] for _ in range(60)
    ]
    csv.writer(text).writerows(rows)
    (tmp_path / "csv").write_bytes(gzip.compress(text.getvalue().encode()))
    wanted = [tuple(map(str.encode, row)) for row in rows]
    assert values(CsvDataset(tmp_path / "csv", ["", ""], "GZIP", header=True)) == wanted[1:]
    write_records(tmp_path / "records", fields := [x for x, _ in wanted], "ZLIB")
    assert values(tf.data.TFRecordDataset(tmp_path / "records", "ZLIB")) == fields
    (tmp_path / "text").write_bytes(b"first\r\n\r\nsecond\nend")
    assert values(tf.data.TextLineDataset(tmp_path / "text")) == [b"first", b"", b"second", b"end"]
    fixed = tf.data.FixedLengthRecordDataset(tmp_path / "text", 4, 5, 6)
    assert values(fixed) == [b"\r\n\r\n", b"seco"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'1,"a\nb"\r\n2,c\nx,d\n', r"line 4: column 0 is b'x', which is not a valid int32"),
        (b"1,a\n\n", "line 2: .* the line is empty"),
        (b"1;a\n", "line 1: .* Is field_delim ';' meant"),
        (b'1,a\n2,"b\n', "line 2: a quoted field is never closed"),
        (b"\xef\xbb\xbf1,a\n", "line 1: .* byte-order mark"),
        (b"1,a\n,b\n", "line 2: column 0 is required"),
    ],
)
def test_bad_row_is_named(content, message, tmp_path):
    (path := tmp_path / "table.csv").write_bytes(content)
    with pytest.raises(tf.errors.InvalidArgumentError, match=f"table.csv, {message}"):
        values(CsvDataset(path, [tf.int32, ""]).prefetch(1))


def test_corrupt_record_is_named(tmp_path):
    write_records(path := tmp_path / "data.tfrecord", [bytes(84)] * 9000)
    data = bytearray(path.read_bytes())
    data[700_050] = 1
    path.write_bytes(data)
    assert len(values(tf.data.TFRecordDataset(path).ignore_errors())) == 7000
    with pytest.raises(tf.errors.DataLossError, match=r"data\.tfrecord.* offset 700000 is corrupt"):
        values(tf.data.TFRecordDataset(path, num_parallel_reads=2).batch(64))
    write_records(path, [b"a" * 99], "GZIP")
    with pytest.raises(tf.errors.DataLossError, match="name the compression 'GZIP'"):
        values(tf.data.TFRecordDataset(path))
    path.write_bytes(path.read_bytes()[:-5])
    with pytest.raises(tf.errors.DataLossError, match="cut short"):
        values(tf.data.TFRecordDataset(path, "GZIP"))


def test_missing_file_is_one_error(tmp_path):
    (tmp_path / "b").write_text("line")
    dataset = tf.data.TextLineDataset([tmp_path / "a", tmp_path / "b"])
    assert values(dataset.ignore_errors()) == [b"line"]


def test_a_writer_that_is_open_at_exit_finishes_its_file(tmp_path):
    program = "import tailrace as tf; (w := tf.io.TFRecordWriter('a', 'GZIP')).write(b'abc')"
    ended = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert (ended.returncode, ended.stderr) == (0, b"")
    assert gzip.decompress((tmp_path / "a").read_bytes())[12:-4] == b"abc"


def test_any_uri(bucket):
    write_records(f"{bucket.root}/part-0", [b"a", b"b"], "GZIP")
    dataset = tf.data.TFRecordDataset(Dataset.list_files(f"{bucket.root}/part-*"), "GZIP")
    dataset.cache(f"{bucket.root}/kept").save(f"{bucket.root}/saved")
    assert values(Dataset.load(f"{bucket.root}/saved")) == [b"a", b"b"]


def counting(calls):
    def note(x):
        calls.append(x)
        return x

    return Dataset.range(4).map(lambda x: tf.numpy_function(note, [x], tf.int64))


@pytest.mark.parametrize("kind", ["memory", "cache", "snapshot"])
def test_only_a_whole_pass_is_kept(kind, tmp_path):
    source = counting(calls := [])
    dataset = source.cache() if kind == "memory" else getattr(source, kind)(tmp_path / "kept")
    assert values(dataset.take(2)) == [0, 1]
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
    assert values(dataset.repeat(2)) + values(dataset) == [0, 1, 2, 3] * 3
    assert len(calls) == 2 + 4


def test_snapshot_is_of_one_pipeline(tmp_path):
    for factor in 2, 3, 2:
        dataset = Dataset.range(3).map(lambda x, factor=factor: x * factor).snapshot(tmp_path)
        assert values(dataset) == [0, factor, 2 * factor]
    assert len(list(tmp_path.iterdir())) == 2


def test_failed_save_keeps_the_last(tmp_path):
    Dataset.range(3).save(tmp_path)
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(tf.errors.InvalidArgumentError):
        Dataset.range(3).map(lambda x: tf.gather(["a", "b"], x)).save(tmp_path)
    assert sorted(tmp_path.rglob("*")) == before
    assert values(Dataset.load(tmp_path)) == [0, 1, 2]


def test_load_names_what_is_wrong(tmp_path):
    with pytest.raises(tf.errors.NotFoundError):
        Dataset.load(tmp_path)
    Dataset.range(3).save(tmp_path, "GZIP")
    with pytest.raises(tf.errors.DataLossError, match="name the compression 'GZIP'"):
        values(Dataset.load(tmp_path))
    with pytest.raises(tf.errors.InvalidArgumentError, match="int64"):
        Dataset.load(tmp_path, tf.TensorSpec([]))


def test_arrays_cannot_change_the_dataset():
    dataset = Dataset.from_tensor_slices(np.zeros((2, 2))).cache()
    with pytest.raises(ValueError, match="read-only"):
        values(dataset)[0][0] = 1


def test_depth_is_limited_but_not_a_chain_of_concatenations():
    dataset = Dataset.range(1)
    for number in range(1, 400):
        dataset = dataset.concatenate(Dataset.range(number, number + 1))
    for _ in range(98):
        dataset = dataset.skip(0)
    iterator = dataset.as_numpy_iterator()
    assert next(iterator) == 0
    iterator.restore(iterator.save())
    assert list(iterator) == list(range(1, 400))
    with pytest.raises(tf.errors.ResourceExhaustedError, match="limit of 100"):
        dataset.skip(0)


def test_a_model_with_a_pipeline_runs_in_a_sandbox(tmp_path):
    from tailrace_sandbox import Sandbox, protections

    if not all(layer.in_force for layer in protections()[:4]):
        pytest.skip("The sandbox needs Landlock and seccomp.")

    def squares(n):
        return Dataset.range(n).map(tf.square, 2).reduce(np.int64(0), tf.add)

    function = tf.function(squares, input_signature=[tf.TensorSpec([], tf.int64)])
    tf.saved_model.save(tf.Module(), tmp_path, function)
    with Sandbox(tmp_path) as sandbox:
        assert sandbox.run({"n": 4})["output_0"] == 14
