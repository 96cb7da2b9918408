"""The devices that JAX has, under TensorFlow's names. With no plugin, JAX is not imported."""

from __future__ import annotations

import contextlib
import os
from typing import Any, NamedTuple

from tailrace_tensors._runtime.backend import accelerated, jax


class PhysicalDevice(NamedTuple):
    """A piece of hardware."""

    name: str
    device_type: str


class LogicalDevice(NamedTuple):
    """A device that ops can run on."""

    name: str
    device_type: str


class LogicalDeviceConfiguration(NamedTuple):
    """One of the logical devices that a physical one is to stand for."""

    memory_limit: float | None = None
    experimental_priority: int | None = None
    experimental_device_ordinal: int | None = None


_CPU = PhysicalDevice("/physical_device:CPU:0", "CPU")
_HIDDEN: set[PhysicalDevice] = set()
_GROWS: dict[PhysicalDevice, bool] = {}
_PARTS: dict[PhysicalDevice, list[LogicalDeviceConfiguration]] = {}
_LISTED: set[PhysicalDevice] = set()


def _accelerators() -> dict[PhysicalDevice, Any]:
    """They are not kept, since joining other workers starts JAX anew."""
    # JAX reads this as it starts, which is before `set_memory_growth` could be given a device.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    found = jax.local_devices() if accelerated() else []
    kinds = [device.platform.upper() for device in found]
    return {
        PhysicalDevice(f"/physical_device:{kind}:{index}", kind): device
        for index, (kind, device) in enumerate(zip(kinds, found))
    }


def _known(device: Any) -> PhysicalDevice:
    if device not in list_physical_devices():
        raise ValueError(f"{device!r} is not one of list_physical_devices().")
    return device


def list_physical_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    """The CPU and any accelerators, or those of one type, such as "GPU"."""
    return [d for d in (_CPU, *_accelerators()) if device_type in (None, d.device_type)]


def get_visible_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    """The physical devices that `set_visible_devices` has not hidden."""
    return [device for device in list_physical_devices(device_type) if device not in _HIDDEN]


def set_visible_devices(devices: Any, device_type: str | None = None) -> None:
    """Hide the other devices, of one type or of all. JAX's default becomes one that is left."""
    shown = set(map(_known, [devices] if isinstance(devices, PhysicalDevice) else devices))
    _HIDDEN.update(list_physical_devices(device_type))
    _HIDDEN.difference_update(shown)
    if _accelerators():
        left = [device for key, device in _accelerators().items() if key not in _HIDDEN]
        jax.config.update("jax_default_device", (left or jax.local_devices(backend="cpu"))[0])


def list_logical_devices(device_type: str | None = None) -> list[LogicalDevice]:
    """One device for each that is visible, or as many as were configured for it."""
    _LISTED.update(list_physical_devices())
    return [
        LogicalDevice(f"/device:{kind}:{index}", kind)
        for kind in ("CPU", "GPU", "TPU")
        if device_type in (None, kind)
        for index in range(sum(len(_PARTS.get(x, [x])) for x in get_visible_devices(kind)))
    ]


def set_logical_device_configuration(device: Any, logical_devices: Any) -> None:
    """Give a device several names. They share its memory, to which no limit is applied.

    Those of the CPU become devices of JAX, unless that has started.
    """
    parts = list(logical_devices)
    if _known(device) == _CPU and any(part.memory_limit is not None for part in parts):
        raise ValueError("A memory_limit is a setting of accelerators, not of the CPU.")
    if device in _LISTED and _PARTS.get(device) != parts:
        raise RuntimeError("Logical devices cannot be changed once they have been listed.")
    _PARTS[device] = parts
    if device == _CPU and len(parts) > 1:
        with contextlib.suppress(RuntimeError):
            jax.config.update("jax_num_cpu_devices", len(parts))


def jax_device(kind: str, index: int) -> Any:
    """The JAX device that a logical one stands for, or None. Several may stand for the same."""
    if kind == "CPU":
        found = jax.local_devices(backend="cpu")
    else:
        parts = (x for x in get_visible_devices(kind) for _ in _PARTS.get(x, [x]))
        found = [_accelerators()[physical] for physical in parts]
    return found[index] if index < len(found) else None


def get_logical_device_configuration(device: Any) -> list[LogicalDeviceConfiguration] | None:
    """What `set_logical_device_configuration` last set."""
    return _PARTS.get(_known(device))


def _accelerator(device: Any) -> PhysicalDevice:
    if _known(device) == _CPU:
        raise ValueError("Memory growth is a setting of accelerators, not of the CPU.")
    return device


def set_memory_growth(device: Any, enable: bool) -> None:
    """Ask that an accelerator's memory be taken as needed, as it is once devices were listed."""
    _GROWS[_accelerator(device)] = enable


def get_memory_growth(device: Any) -> bool | None:
    """What `set_memory_growth` last set."""
    return _GROWS.get(_accelerator(device))


def get_device_details(device: Any) -> dict[str, Any]:
    """An accelerator's `device_name`, and a GPU's `compute_capability`."""
    if (found := _accelerators().get(_known(device))) is None:
        return {}
    details = {"device_name": found.device_kind}
    if version := getattr(found, "compute_capability", None):
        details["compute_capability"] = tuple(map(int, version.split(".")))
    return details


def get_memory_info(device: str) -> dict[str, int]:
    """The `current` and `peak` bytes in use on an accelerator, such as "GPU:0"."""
    for key, found in _accelerators().items():
        if key.name.endswith(":" + device.removeprefix("/").removeprefix("device:")):
            stats = found.memory_stats()
            return {"current": stats["bytes_in_use"], "peak": stats["peak_bytes_in_use"]}
    raise ValueError(f"Memory is counted on accelerators, and there is none named {device!r}.")
