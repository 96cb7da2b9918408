"""Settings that tune TensorFlow's runtime and leave results alone.

tailrace places ops, compiles and sizes its threads by itself, so it only keeps them to give back.
"""

from __future__ import annotations

from typing import Any

SETTINGS: dict[str, Any] = {
    "soft_placement": True,
    "log_placement": False,
    "traceback_filtering": True,
    "inter_op_threads": 0,
    "intra_op_threads": 0,
    "jit": "",
    "optimizer": {},
}


def set_soft_device_placement(enabled: bool) -> None:
    """Keep this setting. An op always runs on some device that can run it."""
    SETTINGS["soft_placement"] = enabled


def get_soft_device_placement() -> bool:
    """What `set_soft_device_placement` last set."""
    return SETTINGS["soft_placement"]


def set_log_device_placement(enabled: bool) -> None:
    """Keep this setting. `TF_CPP_MAX_VLOG_LEVEL=1` logs what is compiled and what is not."""
    SETTINGS["log_placement"] = enabled


def get_log_device_placement() -> bool:
    """What `set_log_device_placement` last set."""
    return SETTINGS["log_placement"]


def enable_traceback_filtering() -> None:
    """Keep this setting. Tracebacks stay whole."""
    SETTINGS["traceback_filtering"] = True


def disable_traceback_filtering() -> None:
    """The opposite of `enable_traceback_filtering`."""
    SETTINGS["traceback_filtering"] = False


def is_traceback_filtering_enabled() -> bool:
    """Which of those two was called last. At first it is true."""
    return SETTINGS["traceback_filtering"]
