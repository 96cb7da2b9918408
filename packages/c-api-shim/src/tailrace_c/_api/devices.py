"""Devices. Work goes to an accelerator by itself, so every tensor is said to be on the one CPU."""

from __future__ import annotations

import os
import re
from typing import Any

from tailrace_base.errors import InvalidArgumentError
from tailrace_c._bridge.calls import api, deleted_by
from tailrace_c._bridge.memory import FOREVER

CPU = "/job:localhost/replica:0/task:0/device:CPU:0"
_INCARNATION = int.from_bytes(os.urandom(8))


def require_cpu(name: str) -> None:
    if name and not re.search(r"(^|[/:])CPU:0$", name, re.IGNORECASE):
        raise InvalidArgumentError(f"there is no device {name!r}, only {CPU}.")


def _define_getter(ending: str, value: int) -> None:
    @api(f"TF_DeviceList{ending}")
    def get(devices: Any, index: int) -> int:
        if not 0 <= index < len(devices):
            raise InvalidArgumentError(f"the list has {len(devices)} device, so no device {index}.")
        return value


_define_getter("Name", FOREVER.text(CPU))
_define_getter("Type", FOREVER.text("CPU"))
_define_getter("MemoryBytes", os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
_define_getter("Incarnation", _INCARNATION)
api("TF_SessionListDevices", "TF_DeprecatedSessionListDevices", "TFE_ContextListDevices")(
    lambda owner: [CPU]
)
api("TF_DeviceListCount")(len)
deleted_by("TF_DeleteDeviceList")
