"""`tf.config.experimental`: an accelerator's memory and precision, and results that repeat."""

import os

from tailrace_tensors._dispatch import reset
from tailrace_tensors._runtime.backend import compile_mode, set_tf32, tf32_enabled
from tailrace_tensors.config._devices import (
    get_device_details,
    get_memory_growth,
    get_memory_info,
    set_memory_growth,
)

__all__ = [
    "enable_op_determinism",
    "enable_tensor_float_32_execution",
    "get_device_details",
    "get_memory_growth",
    "get_memory_info",
    "set_memory_growth",
    "tensor_float_32_execution_enabled",
]


def enable_op_determinism() -> None:
    """Stop choosing between NumPy and XLA by their speed, since they round differently.

    It sets TAILRACE_COMPILE to `always`, unless that is `never`, and restarts random sequences.
    """
    if compile_mode() == "auto":
        os.environ["TAILRACE_COMPILE"] = "always"
        reset()


def enable_tensor_float_32_execution(enabled: bool) -> None:
    """Allow or forbid a shorter fraction in an accelerator's float32 products and convolutions."""
    set_tf32(enabled)


def tensor_float_32_execution_enabled() -> bool:
    """Whether that is allowed, as it is at first."""
    return tf32_enabled()
