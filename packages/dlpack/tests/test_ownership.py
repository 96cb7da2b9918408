"""The structs as C sees them, and when their deleters run."""

import ctypes
import gc
import os
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from ctypes import POINTER, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p

import numpy as np
import pytest

import tailrace as tf
from tailrace_dlpack import _importing, from_dlpack, to_dlpack
from tailrace_dlpack.extend import export_pointer, import_pointer
from tailrace_formats import aligned_empty
from tailrace_tensors.extend import unwrap

Deleter = ctypes.CFUNCTYPE(None, c_void_p)
# From dlpack.h, and not from the package, whose own copy is under test.
TENSOR = [
    ("data", c_void_p), ("device", c_int32), ("index", c_int32), ("ndim", c_int32),
    ("code", c_uint8), ("bits", c_uint8), ("lanes", c_uint16),
    ("shape", POINTER(c_int64)), ("strides", POINTER(c_int64)), ("offset", c_uint64),
]  # fmt: skip
OWNER = [("context", c_void_p), ("deleter", Deleter)]
new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, ctypes.c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)
needs_glibc = pytest.mark.skipif(sys.platform != "linux", reason="calls the C library")


class Legacy(ctypes.Structure):
    _fields_ = TENSOR + OWNER
    name = b"dltensor"


class Versioned(ctypes.Structure):
    _fields_ = (("major", c_uint32), ("minor", c_uint32), *OWNER, ("flags", c_uint64), *TENSOR)
    name = b"dltensor_versioned"


def int64s(*numbers):
    return (c_int64 * len(numbers))(*numbers)


class Producer:
    """A C library's tensor: by default the doubles from 0 to 5 as 3 by 2, with null strides."""

    def __init__(self, struct=Legacy, **fields):
        self.memory = aligned_empty([6], np.float64)
        self.memory[...] = range(6)
        self.deleted = []
        usual = {"data": self.memory.ctypes.data, "device": 1, "ndim": 2, "shape": int64s(3, 2)}
        usual |= {"code": 2, "bits": 64, "lanes": 1, "major": 1}
        self.struct = struct(**usual | {"deleter": Deleter(self.deleted.append)} | fields)
        self.address = ctypes.addressof(self.struct)
        self.capsule = new_capsule(self.address, struct.name, None)


@pytest.fixture(autouse=True)
def no_collector():
    """Memory has to go when its last user does, and not at some later collection."""
    gc.disable()
    yield
    gc.enable()


def watched():
    """A tensor, and a weak reference to its memory."""
    tensor = tf.constant([1.0, 2.0])
    return tensor, weakref.ref(unwrap(tensor))


def test_an_export_as_c_reads_it():
    tensor = tf.constant(np.arange(24).reshape(2, 3, 4), tf.int64)
    struct = Legacy.from_address(address := export_pointer(tensor))
    assert (struct.data, struct.offset) == (unwrap(tensor).ctypes.data, 0)
    assert (struct.device, struct.index, struct.code, struct.bits, struct.lanes) == (1, 0, 0, 64, 1)
    assert (struct.shape[: struct.ndim], struct.strides[:3]) == ([2, 3, 4], [12, 4, 1])
    struct.deleter(address)
    struct = Legacy.from_address(address := export_pointer(tf.zeros([0, 2])))
    assert struct.data is None
    struct.deleter(address)


@pytest.mark.parametrize(
    ("name", "code", "bits", "values", "data"),
    [
        ("int4", 0, 4, [1, -2, 7], b"\xe1\x07"),
        ("uint4", 1, 4, [15, 0, 2, 3], b"\x0f\x32"),
        ("int2", 0, 2, [1, -1, -2, 0, 1], b"\x2d\x01"),
        ("uint2", 1, 2, [3, 0, 1], b"\x13"),
        ("float4_e2m1fn", 17, 4, [0.5, -6], b"\xf1"),
    ],
)
def test_narrow_elements_are_packed_from_the_lowest_bit(name, code, bits, values, data):
    address = export_pointer(tf.constant(np.array(values, tf.as_dtype(name).np)))
    struct = Legacy.from_address(address)
    assert (struct.code, struct.bits, ctypes.string_at(struct.data, len(data))) == (
        code,
        bits,
        data,
    )
    tensor = import_pointer(address)
    assert (tensor.dtype.name, tensor.numpy().tolist()) == (name, values)


@pytest.mark.parametrize(("flags", "values"), [(0, [3, 0, 2]), (4, [3, 2, 1])])
def test_narrow_elements_backwards_packed_and_padded(flags, values):
    layout = {"ndim": 1, "shape": int64s(3), "strides": int64s(-1), "offset": 2}
    producer = Producer(Versioned, code=1, bits=4, flags=flags, **layout)
    producer.memory.view(np.uint8)[:3] = 1, 2, 3
    assert from_dlpack(producer.capsule).numpy().tolist() == values


@pytest.mark.parametrize("struct", [Legacy, Versioned])
def test_an_import_is_deleted_once_after_its_last_user(struct):
    producer = Producer(struct)
    tensor = from_dlpack(producer.capsule)
    assert "used_dltensor" in repr(producer.capsule)
    assert unwrap(tensor).ctypes.data == producer.memory.ctypes.data
    onward = np.from_dlpack(tensor)[1:]
    del tensor
    assert (producer.deleted, onward.tolist()) == ([], [[2, 3], [4, 5]])
    del onward
    assert producer.deleted == [producer.address]


@pytest.mark.parametrize("mode", ["auto", "always"])
def test_a_result_does_not_hold_its_input(mode, monkeypatch):
    monkeypatch.setenv("TAILRACE_COMPILE", mode)
    producer = Producer()
    squares = tf.square(import_pointer(producer.address))
    assert squares.numpy().ravel().tolist() == [0, 1, 4, 9, 16, 25]
    if mode == "always":
        gc.collect()  # JAX lets go of its arguments at its next call, or at a collection.
    assert producer.deleted == [producer.address]


@pytest.mark.parametrize(
    ("fields", "values", "is_copied"),
    [
        ({"strides": int64s(1, 3)}, [[0, 3], [1, 4], [2, 5]], True),
        ({"shape": int64s(0, 2), "data": None}, [], True),
        ({"shape": int64s(2, 2), "offset": 16}, [[2, 3], [4, 5]], False),
        ({"shape": int64s(1, 2), "strides": int64s(99, 1)}, [[0, 1]], False),
        ({"ndim": 0, "shape": None, "offset": 8}, 1, False),
        ({"device": 3}, [[0, 1], [2, 3], [4, 5]], False),
    ],
    ids=["columns", "empty", "offset", "idle stride", "scalar", "pinned"],
)
def test_layouts(fields, values, is_copied):
    producer = Producer(**fields)
    tensor = import_pointer(producer.address)
    assert (tensor.numpy().tolist(), len(producer.deleted)) == (values, is_copied)
    del tensor
    assert producer.deleted == [producer.address]


def test_a_null_deleter():
    producer = Producer(deleter=Deleter())
    assert import_pointer(producer.address).shape == (3, 2)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"code": 3}, "type code 3"),
        ({"bits": 24}, "24 bits"),
        ({"lanes": 4}, "4 lanes"),
        ({"ndim": -1}, "rank"),
        ({"ndim": 65}, "rank"),
        ({"shape": None}, "shape is null"),
        ({"shape": int64s(-3, -2)}, "negative"),
        ({"shape": int64s(2**62, 2**62)}, "cannot be read"),
        ({"data": None}, "data is null"),
        ({"device": 7}, r"device \(7, 0\)"),
    ],
)
def test_what_is_refused_stays_with_its_owner(fields, cause):
    producer = Producer(**fields)
    with pytest.raises(tf.errors.InvalidArgumentError, match=cause):
        import_pointer(producer.address)
    with pytest.raises(tf.errors.InvalidArgumentError, match=cause):
        from_dlpack(producer.capsule)
    gc.collect()
    assert producer.deleted == []
    assert '"dltensor"' in repr(producer.capsule)


def test_a_null_pointer():
    with pytest.raises(tf.errors.InvalidArgumentError, match="null"):
        import_pointer(0)


def test_an_unknown_major_version_is_deleted_unread():
    producer = Producer(Versioned, major=2, code=99)
    with pytest.raises(tf.errors.InvalidArgumentError, match="DLPack 2"):
        from_dlpack(producer.capsule)
    assert producer.deleted == [producer.address]
    assert "used_dltensor_versioned" in repr(producer.capsule)


@pytest.mark.parametrize("struct", [Legacy, Versioned])
def test_jax_gives_an_accelerators_memory_back(struct, monkeypatch):
    monkeypatch.setattr(_importing, "HOST_KINDS", ())
    producer = Producer(struct)
    tensor = from_dlpack(producer.capsule)
    assert unwrap(tensor).unsafe_buffer_pointer() == producer.memory.ctypes.data
    assert producer.deleted == []
    del tensor
    gc.collect()
    assert producer.deleted == [producer.address]


@pytest.mark.parametrize("version", [None, (1, 0)])
@pytest.mark.parametrize("is_consumed", [False, True])
def test_an_export_holds_the_memory_as_long_as_it_is_needed(version, is_consumed):
    tensor, memory = watched()
    holder = tensor.__dlpack__(max_version=version)
    holder = from_dlpack(holder) if is_consumed else holder
    del tensor
    assert memory() is not None
    del holder
    assert memory() is None


@needs_glibc
def test_a_thread_that_python_never_saw_runs_the_deleter():
    producer, libc, thread = Producer(), ctypes.CDLL(None), c_void_p()
    address = export_pointer(import_pointer(producer.address))
    assert producer.deleted == []
    deleter = Legacy.from_address(address).deleter
    assert libc.pthread_create(ctypes.byref(thread), None, deleter, c_void_p(address)) == 0
    assert libc.pthread_join(thread, None) == 0
    assert producer.deleted == [producer.address]


def test_of_several_threads_one_gets_the_capsule():
    producers, start = [Producer() for _ in range(50)], threading.Barrier(4)

    def succeeds(producer):
        start.wait()
        try:
            return from_dlpack(producer.capsule).shape == (3, 2)
        except tf.errors.InvalidArgumentError:
            return False

    with ThreadPoolExecutor(4) as pool:
        for producer in producers:
            assert sum(pool.map(succeeds, [producer] * 4)) == 1
            assert producer.deleted == [producer.address]


@pytest.mark.parametrize("onward", [tf.identity, to_dlpack])
def test_a_pending_exception_survives_the_deleter(onward):
    producer = Producer()
    with pytest.raises(ZeroDivisionError):  # The list's first item dies as the stack unwinds.
        [onward(from_dlpack(producer.capsule)), 1 / 0]
    assert producer.deleted == [producer.address]


@needs_glibc
def test_exit_with_everything_still_alive():
    code = """
import ctypes, sys, numpy as np, tailrace_tensors as tensors
from tailrace_dlpack import extend, from_dlpack, to_dlpack

libc, x = ctypes.CDLL(None), tensors.constant([1.0])
sys.kept = to_dlpack(x), x.__dlpack__(max_version=(1, 0)), np.from_dlpack(x)
sys.used = to_dlpack(x)
cycle = [from_dlpack(sys.used), from_dlpack(np.ones(2))]
cycle.append(cycle)

# A deleter that C runs after the interpreter has gone.
address = extend.export_pointer(x)
libc.__cxa_atexit(ctypes.c_void_p.from_address(address + 56), ctypes.c_void_p(address), None)

# An import whose deleter is puts, and whose struct starts with the text to print.
libc.calloc.restype = ctypes.c_void_p
address = libc.calloc(8, 8)
words = (ctypes.c_uint64 * 8).from_address(address)
words[:3] = int.from_bytes(b"freed", sys.byteorder), 1, 1 << 48 | 8 << 40 | 1 << 32
words[7] = ctypes.cast(libc.puts, ctypes.c_void_p).value
words[5] = address - words[0]  # The offset from that text, as a pointer, to real memory.
imported = extend.import_pointer(address)
"""
    environment = os.environ | {"PYTHONMALLOC": "debug"}
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, env=environment
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "freed\n", "")
