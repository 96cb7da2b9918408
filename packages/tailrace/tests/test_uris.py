"""Models, checkpoints and assets at URIs, and path objects wherever a path goes."""

import asyncio
import itertools
import os
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import stores
import tailrace as tf
from tailrace_filesystems import gfile, read_bytes, write_bytes
from tailrace_formats import CheckpointReader, merge_checkpoints, write_checkpoint
from tailrace_formats._checkpoints import reader as readers

DATA = Path(__file__).parent / "data/cli"


@pytest.fixture(autouse=True)
def in_a_folder_that_stays_empty(tmp_path_factory, monkeypatch):
    """A URI that is taken for a local path leaves a folder such as "ram:" here."""
    monkeypatch.setenv("TAILRACE_COMPILE", "never")
    monkeypatch.chdir(tmp_path_factory.mktemp("empty"))
    yield
    assert not os.listdir()


@pytest.fixture
def ram():
    gfile.rmtree("ram://")  # Other tests leave files there.
    return "ram://"


@pytest.fixture
def short_waits(monkeypatch):
    """The clients wait for a second or more before they repeat a request."""
    monkeypatch.setattr(asyncio, "sleep", lambda _, sleep=asyncio.sleep: sleep(0))


def state(value, count=2):
    return tf.train.Checkpoint(w=[tf.Variable(np.full(3 + i, value)) for i in range(count)])


def restored(prefix, count=2):
    """The one value that every element has."""
    (checkpoint := state(-1.0, count)).read(prefix).expect_partial()
    (value,) = {x for variable in checkpoint.w for x in variable.numpy()}
    return value


def round_trip(root):
    for value in (1.0, 2.0):
        assert restored(state(value).write(f"{root}one")) == value
    assert restored(state(3.0).save(f"{root}own")) == 3
    assert tf.train.latest_checkpoint(root) == f"{root}own-1"
    for number in (1, 2, 3):  # Each manager goes on from the list that the last one left.
        manager = tf.train.CheckpointManager(state(4.0 + number), f"{root}run", max_to_keep=2)
        manager.save(number)
    assert manager.checkpoints == [f"{root}run/ckpt-2", f"{root}run/ckpt-3"]
    assert list(map(restored, tf.train.checkpoints_iterator(f"{root}run", timeout=0))) == [7]
    assert b'model_checkpoint_path: "ckpt-3"' in read_bytes(f"{root}run/checkpoint")
    ends = (".data-00000-of-00001", ".index")
    for folder, prefixes in {"": ["one", "own-1"], "run/": ["ckpt-2", "ckpt-3"]}.items():
        expected = {"checkpoint", *(prefix + end for prefix in prefixes for end in ends)}
        assert set(gfile.listdir(root + folder)) - {"run"} == expected


def test_checkpoints_at_the_top_of_ram(ram):
    round_trip(ram)


def test_checkpoints_at_a_file_uri(tmp_path):
    round_trip(f"file://{tmp_path}/")


@pytest.mark.parametrize("is_failing", [False, True])
def test_checkpoints_in_a_bucket(bucket, is_failing, short_waits):
    if is_failing:
        bucket.proxy.fault = stores.one_in_five
    round_trip(f"{bucket.root}/")


@pytest.mark.parametrize("old", [None, 1.0])
def test_a_checkpoint_is_whole_or_absent_whenever_the_store_starts_refusing(bucket, old):
    seen = []
    for first in itertools.count(1):
        prefix = f"{bucket.root}/{first}"
        if old:
            state(old).write(prefix)
        bucket.proxy.reset()
        bucket.proxy.fault = lambda count, *_, first=first: 403 if count >= first else None
        try:
            state(2.0).write(prefix)
        except tf.errors.PermissionDeniedError:
            assert len(bucket.proxy.requests) >= first
        is_spared = len(bucket.proxy.requests) < first
        bucket.proxy.reset()
        seen.append(restored(prefix) if gfile.exists(f"{prefix}.index") else None)
        if is_spared:
            break
    assert [value for value, _ in itertools.groupby(seen)] == [old, 2.0]


def test_a_save_to_a_bucket_sends_each_file_once(bucket):
    state(1.0).write(f"{bucket.root}/first")
    bucket.proxy.reset()
    state(1.0).write(f"{bucket.root}/second")
    assert len(bucket.proxy.requests) <= 12
    assert not [path for _, path, _ in bucket.proxy.requests if "draft" in path]


@pytest.mark.parametrize("way", ["load", "restore", "op"])
def test_tensors_are_fetched_in_parallel_and_once(bucket, way, tmp_path):
    count = 16
    tf.saved_model.save(state(2.0, count), tmp_path)
    for name in ["saved_model.pb", *(f"variables/{n}" for n in os.listdir(tmp_path / "variables"))]:
        gfile.copy(tmp_path / name, f"{bucket.root}/{name}")
    prefix = f"{bucket.root}/variables/variables"
    bucket.proxy.reset()
    if way == "load":
        values = tf.saved_model.load(bucket.root).w
    elif way == "restore":
        (checkpoint := state(0.0, count)).restore(bucket.root)
        values = checkpoint.w
    else:
        values = tf.raw_ops.RestoreV2(
            prefix=prefix,
            tensor_names=[f"w/{i}/.ATTRIBUTES/VARIABLE_VALUE" for i in range(count)],
            shape_and_slices=[""] * count,
            dtypes=[tf.float64] * count,
        )
    assert [value.numpy().tolist() for value in values] == [[2] * (3 + i) for i in range(count)]
    assert bucket.proxy.most_active > 1
    assert len(bucket.proxy.ranges()) <= count + 4  # Model, index, object graph, save_counter.


@pytest.mark.parametrize(("is_local", "held"), [(True, 2), (False, 5)])
def test_reading_each_tensor_holds_only_a_few(is_local, held, ram, tmp_path, monkeypatch):
    size, names = 1 << 20, list("abcdefghijklmnop")
    monkeypatch.setattr(readers, "_BATCH_BYTES", 2 * size)
    prefix = tmp_path / "c" if is_local else f"{ram}c"
    write_checkpoint(prefix, ((name, np.full(size, ord(name), np.uint8)) for name in names))
    reader = CheckpointReader(prefix)
    tracemalloc.start()
    try:
        assert [chr(array[-1]) for array in reader.read_each(zip(names))] == names
        assert tracemalloc.get_traced_memory()[1] < (held + 0.5) * size
    finally:
        tracemalloc.stop()


def model_with_assets(root):
    class Words(tf.Module):
        def __init__(self):
            self.note = tf.saved_model.Asset(f"{root}note.txt")
            lines = tf.lookup.TextFileInitializer(f"{root}words.txt", tf.string, -2, tf.int64, -1)
            self.table = tf.lookup.StaticHashTable(lines, -1)

        @tf.function(input_signature=[tf.TensorSpec([None], tf.string)])
        def __call__(self, words):
            return self.table.lookup(words), tf.io.read_file(self.note)

    tf.io.write_file(f"{root}words.txt", "zero\none\n")
    tf.io.write_file(f"{root}note.txt", "noted")
    tf.saved_model.save(Words(), f"{root}model")
    gfile.remove(f"{root}words.txt"), gfile.remove(f"{root}note.txt")
    tf.saved_model.save(tf.saved_model.load(f"{root}model"), "ram://copy")
    for folder in (f"{root}model", "ram://copy"):
        numbers, note = tf.saved_model.load(folder)(tf.constant(["one", "two"]))
        assert (numbers.numpy().tolist(), note.numpy()) == ([1, -1], b"noted")


def test_assets_in_ram(ram):
    model_with_assets(ram)


def test_assets_in_a_bucket(bucket, ram):
    model_with_assets(f"{bucket.root}/")


def old_files(root):
    for path in (DATA / "checkpoint").iterdir():
        gfile.copy(path, root + path.name)
    weights = tf.train.load_variable(DATA / "checkpoint/model", "weights")
    with tf.Graph().as_default() as graph, tf.compat.v1.Session() as session:
        saver = tf.compat.v1.train.import_meta_graph(f"{root}model.meta")
        saver.restore(session, f"{root}model")
        np.testing.assert_allclose(session.run("y:0", {"x:0": np.eye(2), "bias:0": 0}), weights)
        names = saver.saver_def
        session.run(names.save_tensor_name, {names.filename_tensor_name: f"{root}again"})
    np.testing.assert_array_equal(tf.train.load_variable(f"{root}again", "weights"), weights)
    path = tf.io.write_graph(graph, root, "graph.pbtxt")
    assert tf.io.matching_files(f"{root}*.pbtxt").numpy().tolist() == [path.encode()]
    assert read_bytes(path).decode() == str(graph.as_graph_def())
    for word in ("one", "two"):
        tf.print(word, output_stream=f"file://{root}log")
    assert read_bytes(f"{root}log") == b"one\ntwo\n"


def test_old_files_in_ram(ram):
    old_files(ram)


def test_old_files_in_a_bucket(bucket):
    old_files(f"{bucket.root}/")


def test_a_missing_checkpoint_in_ram_suggests_its_neighbour(ram):
    state(1.0).write("ram://here")
    with pytest.raises(tf.errors.NotFoundError, match="such as: ram://here"):
        tf.train.load_checkpoint("ram://gone")


def test_merging_onto_another_name_for_the_source_keeps_it(tmp_path):
    merge_checkpoints([state(1.0).write(tmp_path / "c")], f"file://{tmp_path}/c")
    assert restored(tmp_path / "c") == 1


def test_a_list_that_names_local_checkpoints_keeps_their_paths(ram, tmp_path):
    tf.train.CheckpointManager(state(1.0), tmp_path, None).save(1)
    listed = read_bytes(tmp_path / "checkpoint").replace(b'"ckpt', b'"%s/ckpt' % bytes(tmp_path))
    write_bytes("ram://run/checkpoint", listed)
    tf.train.CheckpointManager(state(2.0), "ram://run", None).save(2)
    prefixes = tf.train.get_checkpoint_state("ram://run").all_model_checkpoint_paths
    assert list(map(restored, prefixes)) == [1, 2]


def test_file_ops_take_path_objects(tmp_path):
    tf.io.write_file(path := tmp_path / "new/weights.csv", "a,0\nb,1\n")
    assert tf.io.read_file(path).numpy() == b"a,0\nb,1\n"
    for pattern in (tmp_path / "*/*.csv", [tmp_path / "*/*.csv", "absent"]):
        assert tf.io.matching_files(pattern).numpy().tolist() == [bytes(path)]
    assert tf.saved_model.Asset(path).asset_path.numpy() == bytes(path)
    sampled, *_ = tf.random.fixed_unigram_candidate_sampler([[0]], 1, 3, False, 2, vocab_file=path)
    assert sampled.numpy().tolist() == [1, 1, 1]
