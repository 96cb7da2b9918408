"""Finding the build of the kernels that this processor runs, and handing it to XLA."""

from __future__ import annotations

import ctypes
import functools
import importlib.util
import os
import threading
from pathlib import Path

TARGET = "tailrace_layer"
PANEL_WIDTHS = {"avx512f": 64, "avx2": 16}  # The best comes first. See PANEL in layers.c.
_LOCK = threading.Lock()


def _folder() -> Path | None:
    spec = importlib.util.find_spec("tailrace_cpu_libraries")
    return Path(next(iter(spec.submodule_search_locations or ()))) if spec else None


@functools.cache
def instruction_set() -> str | None:
    """What the kernels use here, "avx512f" or "avx2". None if they cannot be used."""
    wanted = os.environ.get("TAILRACE_CPU_KERNELS", "").strip().lower() or "auto"
    if wanted not in ("auto", "avx2", "off"):
        raise ValueError(f"TAILRACE_CPU_KERNELS must be auto, avx2 or off, but is {wanted!r}.")
    if wanted == "off" or _folder() is None or not os.access("/proc/cpuinfo", os.R_OK):
        return None
    with open("/proc/cpuinfo") as lines:
        flags = next((line for line in lines if line.startswith("flags")), "").split()
    usable = (name for name in PANEL_WIDTHS if name in flags and wanted in ("auto", name))
    return next(usable, None) if "fma" in flags else None


@functools.cache
def _loaded() -> ctypes.CDLL:
    if instruction_set() is None:
        raise RuntimeError("The kernels need a build with cc on x86-64 Linux, and AVX2 with FMA.")
    library = ctypes.CDLL(f"{_folder()}/lib{instruction_set()}.so")
    threads, limit = len(os.sched_getaffinity(0)), os.environ.get("OMP_NUM_THREADS", "")
    threads = min(threads, int(limit)) if limit.isdecimal() and int(limit) else threads
    library.tailrace_start(ctypes.c_int64(threads))
    return library


def library() -> ctypes.CDLL:
    with _LOCK:
        return _loaded()


@functools.cache
def register() -> None:
    """Let XLA programs call the kernels."""
    import jax

    jax.ffi.register_ffi_target(TARGET, jax.ffi.pycapsule(library()[TARGET]), platform="cpu")
