"""Addresses and lifetimes with PyTorch on the other side. `nox -s dlpack` runs these."""

import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from torch.multiprocessing.reductions import StorageWeakRef

import tailrace as tf
from tailrace_dlpack import from_dlpack, to_dlpack
from tailrace_tensors.extend import unwrap

NAMES = [f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)]
NAMES += ["bool", "bfloat16", "float16", "float32", "float64", "complex64", "complex128"]
NAMES += ["float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz"]
inward = pytest.mark.parametrize("offer", [lambda x: x, torch.to_dlpack], ids=["array", "capsule"])
outward = pytest.mark.parametrize("offer", [lambda x: x, to_dlpack], ids=["array", "capsule"])


@inward
@pytest.mark.parametrize("name", NAMES)
def test_pytorchs_memory_is_shared(offer, name):
    theirs = torch.tensor([[0, 1, 2], [3, 4, 1]]).to(getattr(torch, name))
    ours = from_dlpack(offer(theirs))
    assert (ours.dtype.name, ours.numpy().tolist()) == (name, theirs.tolist())
    assert unwrap(ours).ctypes.data == theirs.data_ptr()


@outward
@pytest.mark.parametrize("name", NAMES)
def test_our_memory_is_shared(offer, name):
    array = np.array([[0, 1, 2], [3, 4, 1]]).astype(tf.as_dtype(name).np)
    ours = tf.constant(array)
    theirs = torch.from_dlpack(offer(ours))
    assert (theirs.dtype, theirs.tolist()) == (getattr(torch, name), array.tolist())
    assert theirs.data_ptr() == unwrap(ours).ctypes.data


@pytest.mark.parametrize("shape", [(), (0,), (2, 0, 3), (1, 1)])
def test_edge_shapes(shape):
    theirs = torch.full(shape, 2**40 + 5)
    assert torch.equal(torch.from_dlpack(from_dlpack(theirs)), theirs)


@inward
def test_strided_tensors_both_ways(offer):
    whole = torch.arange(12.0).reshape(3, 4)
    for view in (whole.T, whole[1:, ::2], whole[0].expand(2, 4), whole[1:]):
        assert from_dlpack(offer(view)).numpy().tolist() == view.tolist()
    assert torch.equal(torch.from_dlpack(from_dlpack(offer(whole))[::-1]), whole.flip(0))


@inward
def test_pytorchs_memory_lives_as_long_as_our_tensor(offer):
    theirs = torch.arange(4)
    storage, ours = StorageWeakRef(theirs.untyped_storage()), from_dlpack(offer(theirs))
    del theirs
    assert (storage.expired(), ours.numpy().tolist()) == (False, [0, 1, 2, 3])
    del ours
    assert storage.expired()


@outward
def test_our_memory_lives_until_any_thread_drops_pytorchs_view(offer):
    ours = tf.constant([1, 2, 3])
    memory, views = weakref.ref(unwrap(ours)), [torch.from_dlpack(offer(ours))[1:]]
    del ours
    assert (memory() is not None, views[0].tolist()) == (True, [2, 3])
    with ThreadPoolExecutor(1) as pool:
        pool.submit(views.clear).result()
    assert memory() is None


def test_a_capsule_serves_one_library_only():
    capsule = to_dlpack(tf.constant([1]))
    torch.from_dlpack(capsule)
    with pytest.raises(tf.errors.InvalidArgumentError, match="only once"):
        from_dlpack(capsule)
    from_dlpack(capsule := to_dlpack(tf.constant([1])))
    with pytest.raises(RuntimeError, match="once"):
        torch.from_dlpack(capsule)


def test_training_leaves_exported_weights_alone(monkeypatch):
    monkeypatch.setenv("TAILRACE_COMPILE", "always")
    variable, history = tf.Variable(tf.zeros([2**16])), []
    step = tf.function(lambda: variable.assign_add(tf.ones_like(variable))[0])
    for _ in range(4):
        step(), step()
        history.append(torch.from_dlpack(variable))
    assert [weights.unique().item() for weights in history] == [2, 4, 6, 8]


def test_exit_while_each_holds_the_others_memory():
    code = """
import sys, torch, tailrace as tf
ours = tf.experimental.dlpack.from_dlpack(torch.ones(3))
sys.kept = torch.from_dlpack(ours), torch.from_dlpack(tf.ones(3)), ours.__dlpack__()
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
