"""What TensorFlow's recorded answers cannot show: its own bugs, and errors of other classes."""

import subprocess
import sys

import numpy as np
import pytest

import tailrace_tensors as tf
from tailrace_base.errors import InvalidArgumentError
from tailrace_tensors import config, debugging, dtypes, queue
from tailrace_tensors.config import experimental


def test_saturating_never_wraps_around():
    # TensorFlow gives -2**63 for all of these. The greatest float32 below 2**63 has 24 bits.
    assert dtypes.saturate_cast(1e20, "int64").numpy() == 2**63 - 2**39
    assert dtypes.saturate_cast(np.int64([200, 2**40]), "float32").numpy().tolist() == [200, 2**40]


def test_an_in_place_operator_does_not_drop_a_variable():
    v = tf.Variable(1)
    with pytest.raises(RuntimeError, match="assign_add"):
        v += 1


def test_a_kept_index_does_not_admit_an_equal_float():
    x = tf.range(4)
    assert x[::2].numpy().tolist() == [0, 2]
    with pytest.raises(TypeError, match="must be an integer"):
        x[::2.0]


def test_a_failed_assertion_shows_its_message_and_values():
    with pytest.raises(InvalidArgumentError, match=r"Too big\. .* x < y .*\[1 5\].*\[3\]"):
        debugging.assert_less([1, 5], 3, "Too big")


def test_print_goes_to_standard_error(capsys):
    tf.print("x", tf.range(2))
    assert capsys.readouterr() == ("", "x [0 1]\n")


def test_parallel_stack_stacks():
    assert tf.parallel_stack([[1, 2], [3, 4]]).numpy().tolist() == [[1, 2], [3, 4]]


def test_a_queue_is_chosen_from_a_list():
    queues = [queue.FIFOQueue(3, "int32") for _ in range(2)]
    queue.QueueBase.from_list(tf.constant(1), queues).enqueue(7)
    assert [int(each.size()) for each in queues] == [0, 1]


def test_fourier_transforms_over_several_axes():
    x, where = np.arange(8, dtype="f4").reshape(2, 4), ([2, 4], [0, 1])
    full, half = tf.fftnd(x.astype("c8"), *where), tf.rfftnd(x, *where)
    np.testing.assert_allclose(full, np.fft.fftn(x), atol=1e-5)
    np.testing.assert_allclose(half, np.fft.rfftn(x), atol=1e-5)
    np.testing.assert_allclose(tf.ifftnd(full, *where), x, atol=1e-5)
    np.testing.assert_allclose(tf.irfftnd(half, *where), x, atol=1e-5)


def test_listing_devices_starts_jax_only_if_it_has_a_plugin():
    code = """if True:
        import importlib.util, sys
        from tailrace_tensors import config
        config.list_physical_devices("GPU")
        has_plugin = any(map(importlib.util.find_spec, ("jax_plugins", "libtpu")))
        sys.exit(("jax" in sys.modules) != has_plugin)"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_hidden_device_is_still_physical():
    [cpu] = config.list_physical_devices("CPU")
    config.set_visible_devices([], "CPU")
    hidden = config.list_logical_devices("CPU"), config.list_physical_devices("CPU")
    config.set_visible_devices(cpu, "CPU")
    assert hidden == ([], [cpu])
    assert config.get_visible_devices("CPU") == [cpu]
    assert experimental.get_device_details(cpu) == {}
    with pytest.raises(ValueError, match="not of the CPU"):
        experimental.set_memory_growth(cpu, True)


def test_tensor_float_32_is_allowed_until_it_is_forbidden():
    assert experimental.tensor_float_32_execution_enabled()
    experimental.enable_tensor_float_32_execution(False)
    is_enabled = experimental.tensor_float_32_execution_enabled()
    experimental.enable_tensor_float_32_execution(True)
    assert not is_enabled
