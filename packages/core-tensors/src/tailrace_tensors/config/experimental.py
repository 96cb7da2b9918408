"""`tf.config.experimental`: an accelerator's memory and precision."""

from tailrace_tensors._runtime.backend import set_tf32, tf32_enabled
from tailrace_tensors.config._devices import (
    get_device_details,
    get_memory_growth,
    get_memory_info,
    set_memory_growth,
)

__all__ = [
    "enable_tensor_float_32_execution",
    "get_device_details",
    "get_memory_growth",
    "get_memory_info",
    "set_memory_growth",
    "tensor_float_32_execution_enabled",
]


def enable_tensor_float_32_execution(enabled: bool) -> None:
    """Allow or forbid a shorter fraction in an accelerator's float32 products and convolutions."""
    set_tf32(enabled)


def tensor_float_32_execution_enabled() -> bool:
    """Whether that is allowed, as it is at first."""
    return tf32_enabled()
