"""`tf.config.experimental`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace._names import fallback
from tailrace_tensors.config import (
    LogicalDeviceConfiguration as VirtualDeviceConfiguration,
    get_logical_device_configuration as get_virtual_device_configuration, get_visible_devices,
    list_logical_devices, list_physical_devices,
    set_logical_device_configuration as set_virtual_device_configuration, set_visible_devices,
)
from tailrace_tensors.config.experimental import (
    enable_op_determinism, enable_tensor_float_32_execution, get_device_details, get_memory_growth,
    get_memory_info, set_memory_growth, tensor_float_32_execution_enabled,
)

__all__ = [
    "VirtualDeviceConfiguration", "enable_op_determinism", "enable_tensor_float_32_execution",
    "get_device_details", "get_memory_growth", "get_memory_info",
    "get_virtual_device_configuration", "get_visible_devices", "list_logical_devices",
    "list_physical_devices", "set_memory_growth", "set_virtual_device_configuration",
    "set_visible_devices", "tensor_float_32_execution_enabled",
]

if not TYPE_CHECKING:
    __getattr__ = fallback(__name__)
