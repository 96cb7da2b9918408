"""The names of devices. Where an op runs is tailrace's choice, so `tf.device` only checks one."""

from __future__ import annotations

import contextlib
import dataclasses
from typing import Any, Self


@dataclasses.dataclass(frozen=True)
class DeviceSpec:
    """The parts of a name such as "/job:worker/device:GPU:0", any of which may be missing."""

    job: str | None = None
    replica: int | None = None
    task: int | None = None
    device_type: str | None = None
    device_index: int | None = None

    def __post_init__(self) -> None:
        if self.device_type in ("cpu", "gpu"):
            object.__setattr__(self, "device_type", self.device_type.upper())

    @classmethod
    def from_string(cls, spec: str) -> Self:
        """The parts of a device's name."""
        parts: dict[str, Any] = {}
        for part in filter(None, spec.split("/")):
            match part.split(":"):
                case ["job", job]:
                    parts["job"] = job
                case ["replica" | "task" as key, number]:
                    parts[key] = int(number)
                case ["device", kind, *rest] | [
                    ("CPU" | "GPU" | "TPU" | "cpu" | "gpu") as kind,
                    *rest,
                ]:
                    index = None if rest in ([], ["*"]) else int(":".join(rest))
                    parts |= {"device_type": kind, "device_index": index}
                case _:
                    raise ValueError(f"{spec!r} is no device's name, such as '/device:GPU:0'.")
        return cls(**parts)

    def parse_from_string(self, spec: str) -> Self:
        """The same as `from_string`."""
        return self.from_string(spec)

    def to_string(self) -> str:
        """The name."""
        place = {"job": self.job, "replica": self.replica, "task": self.task}
        if self.device_type is not None:
            index = "*" if self.device_index is None else self.device_index
            place["device"] = f"{self.device_type}:{index}"
        return "".join(f"/{key}:{value}" for key, value in place.items() if value is not None)

    def replace(self, **kwargs: Any) -> Self:
        """This spec with some parts changed."""
        return dataclasses.replace(self, **kwargs)

    def make_merged_spec(self, dev: DeviceSpec) -> Self:
        """This spec with the parts that another has."""
        return self.replace(**{key: value for key, value in vars(dev).items() if value is not None})


def device(device_name: Any) -> contextlib.AbstractContextManager[None]:
    """A block that asks for a device. Its results are the same wherever it runs."""
    if isinstance(device_name, str):
        DeviceSpec.from_string(device_name)
    elif callable(device_name):
        raise RuntimeError("tf.device takes a device's name, not a function.")
    return contextlib.nullcontext()
