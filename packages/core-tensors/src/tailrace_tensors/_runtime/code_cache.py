"""Compiled programs on disk, for later processes.

A file's name is a hash of the program and of all else that decides its machine code, so another
version or processor only ever misses. It starts with a hash of its contents, so a torn file does
too. The files are native code: a folder that others can write to is not used.
"""

from __future__ import annotations

import contextlib
import functools
import hashlib
import os
import pickle
import platform
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from tailrace_base import get_logger
from tailrace_tensors._runtime.backend import jax

MAX_BYTES = 2**30  # The least recently used files go first.
LEAST_SECONDS = 0.25  # What compiles sooner is not kept.
_SUFFIX = ".program"
_PROCESSOR = ("model name", "flags", "Features", "CPU implementer", "CPU part")
_log = get_logger(__name__)


def _folder() -> Path | None:
    given = os.environ.get("TAILRACE_CACHE_DIR", "").strip()
    if given.lower() == "off" or sys.platform != "linux":
        return None
    base = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return Path(os.path.expanduser(given or f"{base}/tailrace"))


def _is_private(status: os.stat_result) -> bool:
    return status.st_uid == os.geteuid() and not status.st_mode & 0o022


@functools.cache
def _machine() -> str:
    import jaxlib.version

    first = Path("/proc/cpuinfo").read_text().partition("\n\n")[0].splitlines()
    client = jax.devices()[0].client
    versions = (
        jax.version.__version__,
        jaxlib.version.__version__,
        client.platform_version,
        sys.version,
    )
    devices = [device.device_kind for device in jax.devices()]
    processor = [line for line in first if line.startswith(_PROCESSOR)]
    cores = len(os.sched_getaffinity(0))  # XLA splits loops among as many.
    return repr((versions, devices, platform.machine(), processor, cores, os.getenv("XLA_FLAGS")))


def _read(path: Path, lowered: Any) -> Any:
    from jax.experimental.serialize_executable import deserialize_and_load

    with path.open("rb") as file:
        if not (_is_private(os.fstat(file.fileno())) and _is_private(path.parent.stat())):
            raise PermissionError(f"others can write to {path}")
        digest, contents = file.read(32), file.read()
    if digest != hashlib.sha256(path.name.encode() + contents).digest():
        raise ValueError(f"{path} is damaged")
    with contextlib.suppress(OSError):
        path.touch()
    trees = lowered.in_tree, lowered.out_tree
    return deserialize_and_load(contents, *trees, execution_devices=jax.local_devices()[:1])


def _write(path: Path, program: Any) -> None:
    from jax.experimental.serialize_executable import serialize

    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    if not _is_private(path.parent.stat()):
        raise PermissionError(f"others can write to {path.parent}")
    contents = serialize(program)[0]
    # A draft that a killed process leaves has the suffix too, and so is dropped in its turn.
    with tempfile.NamedTemporaryFile(dir=path.parent, suffix=_SUFFIX, delete=False) as draft:
        draft.write(hashlib.sha256(path.name.encode() + contents).digest() + contents)
    os.replace(draft.name, path)
    files = {file: file.stat() for file in path.parent.glob(f"*{_SUFFIX}")}
    total = 0
    for file in sorted(files, key=lambda file: -files[file].st_mtime_ns):
        if (total := total + files[file].st_size) > MAX_BYTES:
            file.unlink(missing_ok=True)


def compiled(lowered: Any, options: object) -> Any:
    """`lowered.compile()`, from the disk if it is there. `options` are those it was given."""
    if (folder := _folder()) is None:
        return lowered.compile()
    try:
        machine = _machine()
    except OSError:  # With no /proc, there is no telling which processor this is.
        return lowered.compile()
    machine += f" device {jax.local_devices()[0].id}"  # Code names it, and each worker has its own.
    key = f"{machine} {options} {lowered.in_tree} {lowered.out_tree} {lowered.as_text()}"
    path = folder / f"{hashlib.sha256(key.encode()).hexdigest()}{_SUFFIX}"
    failures = OSError, ValueError, pickle.PickleError, jax.errors.JaxRuntimeError
    try:
        return _read(path, lowered)
    except failures as error:
        _log.vlog(1 + isinstance(error, FileNotFoundError), "No compiled code is used: %s", error)
    start, program = time.perf_counter(), lowered.compile()
    try:
        if time.perf_counter() - start >= LEAST_SECONDS:
            _write(path, program)
    except failures as error:
        _log.vlog(1, "Compiled code is not kept: %s", error)
    return program
