"""Values, addresses and errors, with NumPy and JAX on the other side."""

import ctypes
import datetime
import subprocess
import sys
import types

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import tailrace as tf
from tailrace_dlpack import _exporting, _importing, from_dlpack, to_dlpack
from tailrace_formats import aligned_empty, dtypes
from tailrace_tensors.extend import cell_of, unwrap, wrap

WIDTHS = (8, 16, 32, 64)
NUMPYS = [f"{kind}{bits}" for kind in ("int", "uint") for bits in WIDTHS]
NUMPYS += ["bool", "float16", "float32", "float64", "complex64", "complex128"]
JAXS = [*NUMPYS, "bfloat16", *(d.name for d in dtypes.ALL if "float8" in d.name)]
LAYOUTS = {
    "transposed": lambda a: a.T,
    "stepped": lambda a: a[:, ::2],
    "reversed": lambda a: a[::-1, ::-1],
    "broadcast": lambda a: np.broadcast_to(a[0], (3, 4)),
}
capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def sample(name):
    """Aligned for XLA, and with the extremes of an integer type."""
    array = aligned_empty((2, 3), tf.as_dtype(name).np)
    array[...] = [[0, 1, 2], [3, 4, 1]]
    if array.dtype.kind in "iu":
        array[0, :2] = np.iinfo(array.dtype).min, np.iinfo(array.dtype).max
    return array


def address(tensor):
    return np.asarray(unwrap(tensor)).ctypes.data


def offering(capsule):
    return types.SimpleNamespace(__dlpack__=lambda **_: capsule, __dlpack_device__=lambda: (1, 0))


def assert_same(actual, expected):
    actual = np.asarray(actual)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    assert actual.tobytes() == expected.tobytes()


@pytest.mark.parametrize("name", NUMPYS)
def test_numpy_shares_memory_both_ways(name):
    array = sample(name)
    for source in (array, array.__dlpack__(), array.__dlpack__(max_version=(1, 0))):
        tensor = from_dlpack(source)
        assert tensor.dtype.name == name
        for back in (np.from_dlpack(tensor), np.from_dlpack(offering(to_dlpack(tensor)))):
            assert_same(back, array)
            assert back.ctypes.data == address(tensor) == array.ctypes.data
            assert not back.flags.writeable


@pytest.mark.parametrize("name", JAXS)
def test_jax_shares_memory_both_ways(name):
    array = sample(name)
    with jax.enable_x64(True):
        theirs = jax.device_put(array)
    tensor = from_dlpack(theirs)
    assert_same(tensor, array)
    with jax.enable_x64(True):
        back = jax.dlpack.from_dlpack(tensor)
    assert_same(back, array)
    assert back.unsafe_buffer_pointer() == address(tensor) == theirs.unsafe_buffer_pointer()


def test_four_bit_floats_are_packed_as_jax_packs_them():
    array = np.array([0.5, -1, 6, 3, -1.5], jnp.float4_e2m1fn)
    assert_same(from_dlpack(jnp.asarray(array)), array)
    assert_same(from_dlpack(to_dlpack(tf.constant(array))), array)


@pytest.mark.parametrize("shape", [(), (0,), (2, 0, 3), (1, 1), (1,) * 40])
def test_edge_shapes(shape):
    array = np.full(shape, 7.0)
    assert_same(from_dlpack(array), array)
    assert_same(np.from_dlpack(tf.constant(array)), array)
    assert_same(from_dlpack(to_dlpack(tf.constant(array))), array)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_strided_input_is_copied(layout):
    array = LAYOUTS[layout](np.arange(12.0).reshape(3, 4))
    tensor = from_dlpack(array)
    assert_same(tensor, array)
    assert not np.shares_memory(unwrap(tensor), array)


def test_misaligned_input_is_copied():
    array = aligned_empty([17], np.uint8)[1:].view(np.float64)
    array[...] = 1.5, 2.5
    tensor = from_dlpack(array)
    assert_same(tensor, array)
    assert address(tensor) % 64 == 0


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_tensor_that_is_a_view_leaves_row_major_unless_copying_is_forbidden(layout):
    array = LAYOUTS[layout](np.arange(12.0).reshape(3, 4))
    tensor = wrap(array, tf.float64)
    assert_same(exported := np.from_dlpack(tensor), array)
    assert exported.flags.c_contiguous
    if layout == "reversed":
        with pytest.raises(BufferError, match="copy is False"):
            np.from_dlpack(tensor, copy=False)
    else:
        assert_same(shared := np.from_dlpack(tensor, copy=False), array)
        assert shared.ctypes.data == array.ctypes.data


def test_a_copy_may_be_written_to():
    tensor = tf.constant([1, 2])
    np.from_dlpack(tensor, copy=True)[0] = 9
    assert tensor.numpy().tolist() == [1, 2]


@pytest.mark.parametrize(("copy", "flags"), [(None, 1), (False, 1), (True, 2)])
def test_max_version_picks_the_struct(copy, flags):
    tensor = tf.constant([1.0])
    for version in (None, (0, 8)):
        assert '"dltensor"' in repr(tensor.__dlpack__(max_version=version, copy=copy))
    for version in ((1, 0), (2, 0)):
        capsule = tensor.__dlpack__(max_version=version, copy=copy)
        start = capsule_pointer(capsule, b"dltensor_versioned")
        assert ctypes.c_uint32.from_address(start).value == 1
        assert ctypes.c_uint64.from_address(start + 24).value == flags


def test_a_producer_from_before_version_1():
    array = np.arange(3)
    producer = offering(None)
    producer.__dlpack__ = lambda stream=None: array.__dlpack__()
    assert address(from_dlpack(producer)) == array.ctypes.data


def test_a_variable_exports_its_current_value():
    variable = tf.Variable([1.0, 2.0])
    before = np.from_dlpack(variable)
    assert before.ctypes.data == address(variable.read_value())
    variable.assign_add([1.0, 1.0])
    variable[0].assign(7.0)
    assert before.tolist() == [1, 2]
    assert from_dlpack(to_dlpack(variable)).numpy().tolist() == [7, 3]
    assert variable.__dlpack_device__() == tf.constant(1).__dlpack_device__() == (1, 0)


@pytest.fixture(params=["host", "accelerator"])
def route(request, monkeypatch):
    """As an accelerator, the CPU goes through JAX's own DLPack, and tensors hold JAX's arrays."""
    monkeypatch.setenv("TAILRACE_COMPILE", "always")
    if request.param == "accelerator":
        monkeypatch.setattr(_exporting, "CPU", (0, 0))
        monkeypatch.setattr(_importing, "HOST_KINDS", ())
    return request.param


def held(variable, route):
    """The variable's value, as reading it gives it on that route."""
    if route == "host":
        return variable
    return wrap(cell_of(variable).value, variable.dtype)


def test_compiled_updates_leave_an_export_alone(route):
    variable = tf.Variable(tf.zeros([2**16]))
    step = tf.function(lambda: (variable.assign_add(tf.ones_like(variable)), None)[1])

    def places(steps):
        return {(step(), address(variable.read_value()))[1] for _ in range(steps)}

    places(3)
    assert len(places(2)) == 1  # The update is in place, or this would test nothing.
    shared = np.from_dlpack(held(variable, route))
    assert shared.ctypes.data == address(variable.read_value())
    places(3)
    capsule = to_dlpack(held(variable, route))
    assert len(places(3)) == 1
    assert set(shared) == {5}
    assert set(from_dlpack(capsule).numpy()) == {8}
    assert set(variable.numpy()) == {11}


def test_compiled_updates_leave_an_import_alone(route):
    array = aligned_empty([2**16], np.float32)
    array[...] = 0
    variable = tf.Variable(from_dlpack(array))
    step = tf.function(lambda: (variable.assign_add(tf.ones_like(variable)), None)[1])
    for _ in range(4):
        step()
    assert (set(array), set(variable.numpy())) == ({0}, {4})


@pytest.mark.parametrize("name", ["int64", "float64", "complex128"])
def test_64_bits_are_kept_with_jax_in_32_bit_mode(route, name):
    array = sample(name)
    for source in (array, array.__dlpack__(), array.__dlpack__(max_version=(1, 0))):
        tensor = from_dlpack(source)
        assert isinstance(unwrap(tensor), jax.Array) == (route == "accelerator")
        assert_same(back := np.from_dlpack(tensor), array)
        assert back.ctypes.data == array.ctypes.data
        assert_same(tensor + tf.zeros_like(tensor), array)
    assert jnp.arange(2).dtype == np.int32


def test_an_accelerators_tensor_is_copied_when_the_cpu_is_asked_for():
    class Remote(np.ndarray):
        def __dlpack_device__(self):
            return 2, 1

    array = sample("int64")
    tensor = wrap(array.view(Remote), tf.int64)
    assert tensor.__dlpack_device__() == (2, 1)
    assert_same(copy := np.from_dlpack(tensor, device="cpu"), array)
    assert not np.shares_memory(copy, array)
    with pytest.raises(BufferError, match="copy is False"):
        np.from_dlpack(tensor, device="cpu", copy=False)


@pytest.mark.parametrize("shape", [(2, 3), (1, 6), (6, 1), (2, 1, 3), (6,)])
def test_compiled_code_takes_a_transposed_import(route, shape):
    array = sample("float64").reshape(shape)
    double = tf.function(lambda x: x + x)
    for source in (array.T.copy(), array.T):
        assert_same(double(from_dlpack(source.__dlpack__())), 2 * source)


@pytest.mark.parametrize("dtype", [tf.string, tf.qint8, tf.resource], ids=repr)
def test_a_dtype_without_a_code_is_named(dtype):
    tensor = {
        tf.string: lambda: tf.constant("a"),
        tf.qint8: lambda: tf.constant([1], tf.qint8),
        tf.resource: lambda: tf.Variable(1).handle,
    }[dtype]()
    with pytest.raises(tf.errors.InvalidArgumentError, match=dtype.name):
        to_dlpack(tensor)
    with pytest.raises(BufferError, match=dtype.name):
        tensor.__dlpack__()


@pytest.mark.parametrize("version", [None, (1, 0)])
def test_a_capsule_is_consumed_once(version):
    capsule = tf.constant([1, 2]).__dlpack__(max_version=version)
    tensor = from_dlpack(capsule)
    with pytest.raises(tf.errors.InvalidArgumentError, match="only once"):
        from_dlpack(capsule)
    assert tensor.numpy().tolist() == [1, 2]


def test_what_is_neither_tensor_nor_capsule():
    with pytest.raises(tf.errors.InvalidArgumentError, match="ndarray"):
        to_dlpack(np.ones(2))
    with pytest.raises(TypeError, match="list"):
        from_dlpack([1])
    with pytest.raises(tf.errors.InvalidArgumentError, match="datetime_CAPI"):
        from_dlpack(datetime.datetime_CAPI)


def test_a_traced_tensor_has_no_memory():
    with pytest.raises(tf.errors.InvalidArgumentError, match="traced"):
        tf.function(to_dlpack, autograph=False)(tf.constant(1.0))


def test_options_that_the_cpu_cannot_meet():
    tensor = tf.constant(1.0)
    with pytest.raises(BufferError, match=r"\(2, 0\)"):
        tensor.__dlpack__(dl_device=(2, 0))
    with pytest.raises(RuntimeError, match="stream"):
        tensor.__dlpack__(stream=1)
    assert np.from_dlpack(tensor, device="cpu") == 1


@pytest.mark.parametrize(
    ("setup", "shares"),
    [("", True), ("import importlib.metadata as m; m.entry_points = lambda **_: ()", False)],
    ids=["installed", "absent"],
)
def test_tensors_find_this_package_by_themselves_and_without_jax(setup, shares):
    code = f"""{setup}
import sys, numpy as np, tailrace_tensors as tensors
x = tensors.constant([1, 2])
print(np.from_dlpack(x), np.shares_memory(np.from_dlpack(x), np.from_dlpack(x)))
print("jax" in sys.modules)"""
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed == f"[1 2] {shares}\nFalse\n"
