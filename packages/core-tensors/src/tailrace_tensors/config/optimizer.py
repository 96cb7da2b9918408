"""`tf.config.optimizer`. The options are only kept: TAILRACE_COMPILE decides what is compiled."""

from typing import Any

from tailrace_tensors.config._settings import SETTINGS

__all__ = ["get_experimental_options", "get_jit", "set_experimental_options", "set_jit"]


def set_jit(enabled: bool | str) -> None:
    """Keep whether graphs are to be compiled."""
    SETTINGS["jit"] = "autoclustering" if enabled in (True, "autoclustering") else ""


def get_jit() -> str:
    """Either "autoclustering" or an empty string."""
    return SETTINGS["jit"]


def set_experimental_options(options: dict[str, Any]) -> None:
    """Keep these switches of TensorFlow's graph optimizer."""
    SETTINGS["optimizer"].update(options)


def get_experimental_options() -> dict[str, Any]:
    """The switches that were set."""
    return dict(SETTINGS["optimizer"])
