"""The ops with which a graph saves, run alone and by the savers in TensorFlow's own models."""

import os

import numpy as np
import pytest

import tailrace_formats as formats
import tailrace_graphs as graphs
from tailrace_base import errors
from tailrace_tensors import constant, raw_ops


def save(prefix, name, value, spec=""):
    raw_ops.SaveV2(
        prefix=prefix, tensor_names=[name], shape_and_slices=[spec], tensors=[constant(value)]
    )


def test_shards_are_named_as_tensorflow_names_them():
    assert raw_ops.ShardedFilename(basename="a/b", shard=3, num_shards=12) == "a/b-00003-of-00012"
    assert raw_ops.ShardedFilespec(basename="a/b", num_shards=12) == "a/b-?????-of-00012"


def test_merging_joins_slices_and_removes_the_parts(tmp_path):
    parts = [f"{tmp_path}/temp/part-{i}" for i in range(2)]
    for start in (0, 10):  # The second time it replaces the first.
        save(parts[0], "w", [[start, 1], [2, 3]], "3 2 0,2:-")
        save(parts[1], "w", [[4, 5]], "3 2 2,1:-")
        raw_ops.MergeV2Checkpoints(checkpoint_prefixes=parts, destination_prefix=f"{tmp_path}/m")
        assert formats.load_variable(tmp_path / "m", "w").tolist() == [[start, 1], [2, 3], [4, 5]]
        assert sorted(os.listdir(tmp_path)) == [
            "m.data-00000-of-00002",
            "m.data-00001-of-00002",
            "m.index",
        ]


def test_a_merge_that_is_refused_keeps_its_parts(tmp_path):
    a, b, absent, merged = (f"{tmp_path}/{name}" for name in "abcm")
    save(a, "w", 1)
    save(b, "w", 2)
    with pytest.raises(errors.InvalidArgumentError, match="'w' came twice"):
        raw_ops.MergeV2Checkpoints(checkpoint_prefixes=[a, b], destination_prefix=merged)
    with pytest.raises(errors.InvalidArgumentError, match="no checkpoint at"):
        raw_ops.MergeV2Checkpoints(checkpoint_prefixes=[a, absent], destination_prefix=merged)
    raw_ops.MergeV2Checkpoints(
        checkpoint_prefixes=[b, absent], destination_prefix=merged, allow_missing_files=True
    )
    assert [formats.load_variable(prefix, "w") for prefix in (a, merged)] == [1, 2]


def assert_saves_what_it_read(session, saver, source, prefix):
    written = session.run(saver.save_tensor_name, {saver.filename_tensor_name: str(prefix)})
    theirs, ours = map(formats.CheckpointReader, (source, written))
    assert ours.get_variable_to_dtype_map() == theirs.get_variable_to_dtype_map() != {}
    # A SavedModel's saver holds an object graph of its own.
    for key in theirs.get_variable_to_dtype_map().keys() - {"_CHECKPOINTABLE_OBJECT_GRAPH"}:
        np.testing.assert_array_equal(ours.read(key), theirs.read(key), key)


@pytest.mark.parametrize("name", ["v2", "v2_sharded"])
def test_a_tf1_saver_saves(saved, tmp_path, name):
    source = f"{saved}/checkpoints/{name}"
    saver = formats.read_meta_graph(f"{source}.meta").saver_def
    with graphs.Session(graph=graphs.Graph()) as session:
        graphs.import_meta_graph(f"{source}.meta").restore(session, source)
        assert_saves_what_it_read(session, saver, source, tmp_path / "again")
    assert all(name.startswith("again.") for name in os.listdir(tmp_path))


def test_a_saved_models_traced_saver_saves(saved, tmp_path):
    with graphs.Session(graph=graphs.Graph()) as session:
        saver = graphs.load_into_session(session, ["serve"], f"{saved}/flow").saver_def
        source = saved / "flow/variables/variables"
        assert_saves_what_it_read(session, saver, source, tmp_path / "again")
