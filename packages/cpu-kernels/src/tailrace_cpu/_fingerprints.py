"""Hashing an array of strings, with no Python call for each."""

from __future__ import annotations

import ctypes
import functools
from typing import Any

import numpy as np

from tailrace_cpu._library import library


@functools.cache
def _function() -> Any:
    """It reads Python's objects, so it keeps the GIL."""
    kind = ctypes.PYFUNCTYPE(None, *[ctypes.c_void_p] * 2, ctypes.c_int64, ctypes.c_void_p)
    function = kind(("tailrace_fingerprints", library()))
    return functools.partial(function, ctypes.pythonapi.PyBytes_AsStringAndSize)


def fingerprints(strings: np.ndarray) -> np.ndarray:
    """FarmHash's Fingerprint64 of each element of an array of `bytes` objects."""
    strings, out = np.asarray(strings, object, "C"), np.empty(strings.shape, np.uint64)
    _function()(strings.ctypes.data, strings.size, out.ctypes.data)
    return out
