"""Writing checkpoints: the bytes, and what a kill or a full disk leaves."""

import errno
import itertools
import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

import tailrace_formats as formats
from tailrace_base import errors


def contents(prefix):
    reader = formats.CheckpointReader(prefix)
    return {key: reader.read(key).tolist() for key in reader.get_variable_to_dtype_map()}


def test_every_type_gets_the_bytes_that_tensorflow_wrote(data):
    (index,) = data.glob("types/*.index")
    reader = formats.CheckpointReader(source := str(index.with_suffix("")))
    stored = formats._checkpoints.bundle.Bundle(source).entries
    types = reader.get_variable_to_dtype_map()
    keys = sorted(types, key=lambda key: (stored[key.encode()].offset, stored[key.encode()].size))
    formats.write_checkpoint("copy", [(key, reader.read(key), types[key]) for key in keys])
    assert formats._checkpoints.bundle.Bundle("copy").entries == stored
    (shard,) = data.glob("types/*.data-*")
    assert (data / "copy.data-00000-of-00001").read_bytes() == shard.read_bytes()


@pytest.mark.parametrize("root", ["{}", "memory://{}"])
def test_many_keys_and_odd_arrays_come_back(tmp_path, root):
    tensors = {f"{'layer/' * 20}{i}": np.int32(i) for i in range(3000)}  # Two blocks of index.
    tensors |= {
        "strided": np.arange(12).reshape(3, 4).T[::2],
        "big-endian": np.arange(3, dtype=">i4"),
        "text": np.array([b"", b"\0" * 200], object),
        "empty": np.zeros((0, 3)),
    }
    prefix = f"{root.format(tmp_path)}/new/[folder]/a"
    formats.write_checkpoint(prefix, [("old", 1.0)])
    formats.write_checkpoint(prefix, tensors.items())
    assert contents(prefix) == {key: value.tolist() for key, value in tensors.items()}


def test_tensors_stream_to_the_file(tmp_path):
    tracemalloc.start()
    formats.write_checkpoint(tmp_path / "a", ((f"w{i}", np.ones(1 << 17)) for i in range(20)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 << 20  # Of 20 MiB.


@pytest.mark.parametrize(
    ("tensors", "message"),
    [
        ([("a", 1), ("a", 2)], "'a' came twice"),
        ([("", 1)], "cannot be the name"),
        ([("a", [1, 2], None, "4 0,3")], r"has shape \[3\], but its value has shape \[2\]"),
        ([("a", [1, 2], None, "four")], "must be written like"),
    ],
)
def test_bad_tensors_leave_the_old_checkpoint(tmp_path, tensors, message):
    formats.write_checkpoint(tmp_path / "a", [("old", 1)])
    with pytest.raises(errors.InvalidArgumentError, match=message):
        formats.write_checkpoint(tmp_path / "a", tensors)
    assert contents(tmp_path / "a") == {"old": 1}
    assert len(os.listdir(tmp_path)) == 2


@pytest.mark.parametrize("has_links", [True, False])
def test_a_disk_that_fills_at_any_file_leaves_the_old_checkpoint(tmp_path, monkeypatch, has_links):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    formats.write_checkpoint(tmp_path / "a", [("w", 1)])
    before = sorted(os.listdir(tmp_path))
    if not has_links:
        monkeypatch.setattr(os, "link", fail)
    for room in range(3 if has_links else 4):  # The data, perhaps its copy, and two indexes.
        answers = itertools.chain([lambda _: None] * room, itertools.repeat(fail))
        monkeypatch.setattr(os, "fsync", lambda file, answers=answers: next(answers)(file))
        with pytest.raises(errors.ResourceExhaustedError, match="No space left"):
            formats.write_checkpoint(tmp_path / "a", [("w", 2)])
        assert contents(tmp_path / "a") == {"w": 1}
        assert sorted(os.listdir(tmp_path)) == before


@pytest.mark.skipif(os.name != "posix", reason="It sets a POSIX limit.")
def test_a_write_that_the_system_cuts_short_leaves_the_old_checkpoint(tmp_path):
    formats.write_checkpoint(tmp_path / "a", [("w", 1)])
    script = """
import resource, numpy, tailrace_formats
resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
tailrace_formats.write_checkpoint("a", [(f"w{i}", numpy.ones(100)) for i in range(100)])
"""
    run = subprocess.run([sys.executable, "-Bc", script], cwd=tmp_path, capture_output=True)
    assert b"OutOfRangeError: a.data-00000-of-00001: File too large" in run.stderr
    assert contents(tmp_path / "a") == {"w": 1}
    assert len(os.listdir(tmp_path)) == 2


def test_the_state_file_is_relative_so_that_its_folder_can_move(tmp_path):
    prefixes = [f"{tmp_path}/run/ckpt-{i}" for i in (1, 2)]
    formats.write_checkpoint(prefixes[1], [("w", 1)])
    formats.write_checkpoint_state(tmp_path / "run", prefixes, [1.5, 2.5], 0.5)
    moved = (tmp_path / "run").rename(tmp_path / "moved")
    state = formats.get_checkpoint_state(moved)
    assert state.all_model_checkpoint_paths == [f"{moved}/ckpt-1", f"{moved}/ckpt-2"]
    assert state.all_model_checkpoint_timestamps == [1.5, 2.5]
    assert formats.latest_checkpoint(moved) == f"{moved}/ckpt-2"
