"""Each of TensorFlow and tailrace restores the checkpoints that the other writes."""

import os

import numpy as np
import pytest
import tensorflow

import tailrace
from checkpoint_cases import menagerie, optimizer, state
from tailrace_formats.protos import TrackableObjectGraph

both_ways = pytest.mark.parametrize(
    ("writer", "reader"), [(tailrace, tensorflow), (tensorflow, tailrace)], ids=["ours", "theirs"]
)


@both_ways
@pytest.mark.parametrize("keyword", ["root", "model"])
def test_every_kind_of_object(tmp_path, writer, reader, keyword):
    source, target = menagerie(writer, 1), menagerie(reader, 0)
    prefix = writer.train.Checkpoint(**{keyword: source}, step=writer.Variable(9)).save(
        tmp_path / "ckpt"
    )
    checkpoint = reader.train.Checkpoint(**{keyword: target}, step=reader.Variable(0))
    assert reader.train.latest_checkpoint(tmp_path) == prefix
    checkpoint.restore(prefix).assert_consumed()
    assert state(reader, target) == state(writer, source)
    assert (int(checkpoint.step), int(checkpoint.save_counter)) == (9, 1)


def test_keys_and_graphs_are_the_same(tmp_path):
    def written(tf):
        prefix = tf.train.Checkpoint(menagerie(tf, 1)).save(tmp_path / tf.__name__)
        data = tailrace.train.load_variable(prefix, "_CHECKPOINTABLE_OBJECT_GRAPH")
        return tensorflow.train.list_variables(prefix), TrackableObjectGraph.FromString(data)

    assert written(tailrace) == written(tensorflow)


@both_ways
def test_slots(tmp_path, writer, reader):
    def build(tf, n):
        weight = tf.Variable([1.0, 2.0])
        return tf.train.Checkpoint(weight=weight, optimizer=optimizer(tf, [weight], n))

    target = build(reader, 0)
    target.restore(build(writer, 5).save(tmp_path / "ckpt")).assert_consumed()
    assert target.optimizer.get_slot(target.weight, "m").numpy().tolist() == [5, 5]


@both_ways
def test_one_manager_goes_on_from_the_other(tmp_path, writer, reader):
    for tf in writer, reader:
        checkpoint = tf.train.Checkpoint(step=tf.Variable(0))
        manager = tf.train.CheckpointManager(checkpoint, tmp_path, max_to_keep=3)
        manager.restore_or_initialize()
        for _ in range(2):
            checkpoint.step.assign_add(10)
            manager.save()
    assert int(checkpoint.step) == 40
    assert manager.checkpoints == [f"{tmp_path}/ckpt-{n}" for n in (2, 3, 4)]
    assert len(os.listdir(tmp_path)) == 7


def test_a_loaded_model_is_saved_and_restored(tmp_path):
    source, target = menagerie(tensorflow, 1), menagerie(tensorflow, 0)
    del source.inner.note
    tensorflow.saved_model.save(source, tmp_path / "model")
    loaded = tailrace.saved_model.load(tmp_path / "model")
    prefix = tailrace.train.Checkpoint(loaded).write(tmp_path / "ckpt")
    tensorflow.train.Checkpoint(target).read(prefix).assert_nontrivial_match()
    source.inner.note = target.inner.note
    assert state(tensorflow, target) == state(tensorflow, source)


def test_tensorflow_reads_every_step_of_a_replacement(tmp_path, monkeypatch):
    def replace(*paths):
        rename(*paths)
        seen.append(int(tensorflow.train.load_variable(prefix, "v/.ATTRIBUTES/VARIABLE_VALUE")))

    seen, prefix = [], tailrace.train.Checkpoint(v=tailrace.Variable(1)).write(tmp_path / "a")
    rename = os.replace
    monkeypatch.setattr(os, "replace", replace)
    tailrace.train.Checkpoint(u=tailrace.Variable(0), v=tailrace.Variable(2)).write(prefix)
    assert seen == [1, 2, 2, 2]


def test_slices_in_a_long_index(tmp_path):
    names = [f"{'layer/' * 20}{i}" for i in range(3000)]
    tailrace.raw_ops.SaveV2(
        prefix=f"{tmp_path}/a",
        tensor_names=["w", "w", *names],
        shape_and_slices=["3 2 0,1:-", "3 2 1,2:0,2"] + [""] * len(names),
        tensors=[np.int32([[0, 1]]), np.int32([[2, 3], [4, 5]]), *np.arange(3000)],
    )
    reader = tensorflow.train.load_checkpoint(f"{tmp_path}/a")
    assert reader.get_tensor("w").tolist() == [[0, 1], [2, 3], [4, 5]]
    assert [reader.get_tensor(name) for name in names] == list(range(3000))


@pytest.mark.parametrize("saved", ["", "a", "ab", "c", None])
@pytest.mark.parametrize("saving", ["save", "write"])
@pytest.mark.parametrize("restoring", ["restore", "read"])
def test_statuses_agree(tmp_path, saved, saving, restoring):
    def verdicts(tf):
        source = tf.train.Checkpoint(**{name: tf.Variable(1) for name in saved or ""})
        prefix = None if saved is None else getattr(source, saving)(tmp_path / tf.__name__)
        status = getattr(tf.train.Checkpoint(a=tf.Variable(0)), restoring)(prefix).expect_partial()
        for check in "consumed", "existing_objects_matched", "nontrivial_match":
            try:
                yield getattr(status, f"assert_{check}")() is status
            except AssertionError:
                yield check

    assert list(verdicts(tailrace)) == list(verdicts(tensorflow))
