"""`tf.config`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace._names import fallback
from tailrace_graphs import functions_run_eagerly, run_functions_eagerly
from tailrace_tensors.config import (
    LogicalDevice, PhysicalDevice, get_visible_devices, list_logical_devices, list_physical_devices,
    set_visible_devices,
)

__all__ = [
    "LogicalDevice", "PhysicalDevice", "experimental", "functions_run_eagerly",
    "get_visible_devices", "list_logical_devices", "list_physical_devices", "run_functions_eagerly",
    "set_visible_devices",
]

if TYPE_CHECKING:
    from tailrace.config import experimental
else:
    __getattr__ = fallback(__name__)
