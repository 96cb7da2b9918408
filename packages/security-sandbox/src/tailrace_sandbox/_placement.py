"""Giving out processor cores and accelerators."""

from __future__ import annotations

import collections
import contextlib
import os
import socket
import threading
from collections.abc import Collection, Iterator
from pathlib import Path

from tailrace_base.errors import InvalidArgumentError, NotFoundError, ResourceExhaustedError

_tenants = collections.Counter[frozenset[int]]()  # Of each core, among this process's sandboxes.
_lock = threading.RLock()


def physical_cores() -> list[frozenset[int]]:
    """The CPUs that this process may use, grouped by the physical core that they are threads of."""
    cores = collections.defaultdict(set)
    for cpu in sorted(os.sched_getaffinity(0)):
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        cores[siblings.read_text() if siblings.exists() else cpu].add(cpu)
    return list(map(frozenset, cores.values()))


@contextlib.contextmanager
def cpus_for(wanted: int | Collection[int] | None) -> Iterator[list[int]]:
    """A core counts as taken by a tenant that has any of its threads."""
    with _lock:
        cores = sorted(physical_cores(), key=_tenants.__getitem__)
        cpus = [cpu for core in cores for cpu in sorted(core)]
        if not isinstance(wanted, Collection):
            cpus = cpus[:wanted]
        else:
            if not set(wanted) <= set(cpus):
                raise InvalidArgumentError(f"cpus is {wanted}, but there are only {sorted(cpus)}.")
            cpus = list(map(int, wanted))
        _tenants.update(taken := [core for core in cores if not core.isdisjoint(cpus)])
    try:
        yield cpus
    finally:
        with _lock:
            _tenants.subtract(taken)


@contextlib.contextmanager
def claim(name: str) -> Iterator[None]:
    """Hold a name that no other process of this machine has. It is free once the holder ends."""
    with socket.socket(socket.AF_UNIX) as holder:
        try:
            holder.bind(f"\0tailrace-sandbox:{name}")
        except OSError:
            raise ResourceExhaustedError(f"Another sandbox has {name}.") from None
        yield


@contextlib.contextmanager
def devices_for(accelerator: int | None) -> Iterator[list[str]]:
    """The device files that a GPU is driven through."""
    if accelerator is None:
        yield []
        return
    if not os.path.exists(device := f"/dev/nvidia{accelerator}"):
        raise NotFoundError(f"There is no accelerator {device}.")
    with claim(device):
        yield [device, "/dev/nvidiactl", "/dev/nvidia-uvm"]
