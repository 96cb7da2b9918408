"""`tf.config`'s logical devices and settings, and what `tf.test` tells of the machine."""

import pytest

from tailrace_tensors import _dispatch, config, test
from tailrace_tensors.config import _devices, experimental
from tailrace_tensors.extend import compile_mode


def test_a_cpu_stands_for_several_devices_until_they_are_listed(monkeypatch):
    monkeypatch.setattr(_devices, "_PARTS", {})
    monkeypatch.setattr(_devices, "_LISTED", set())
    [cpu], part = config.list_physical_devices("CPU"), config.LogicalDeviceConfiguration()
    assert config.get_logical_device_configuration(cpu) is None
    with pytest.raises(ValueError, match="memory_limit"):
        config.set_logical_device_configuration(cpu, [part._replace(memory_limit=1)])
    config.set_logical_device_configuration(cpu, [part] * 2)
    assert [x.name for x in config.list_logical_devices("CPU")] == [
        "/device:CPU:0",
        "/device:CPU:1",
    ]
    with pytest.raises(RuntimeError, match="cannot be changed"):
        config.set_logical_device_configuration(cpu, [part])


@pytest.mark.parametrize(("before", "after"), [("auto", "always"), ("never", "never")])
def test_determinism_ends_the_choice_by_speed(monkeypatch, request, before, after):
    request.addfinalizer(_dispatch.reset)
    monkeypatch.setenv("TAILRACE_COMPILE", before)
    experimental.enable_op_determinism()
    assert compile_mode() == after


def test_a_gpu_is_named_only_if_there_is_one():
    has_gpu = bool(config.list_physical_devices("GPU"))
    assert test.is_gpu_available() == bool(test.gpu_device_name()) == has_gpu
    assert not test.is_gpu_available(min_cuda_compute_capability=(999, 0))
