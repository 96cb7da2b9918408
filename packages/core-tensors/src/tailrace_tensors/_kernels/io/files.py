"""Whole files, by path or URI."""

from __future__ import annotations

import os

import numpy as np

from tailrace_filesystems import gfile, read_bytes, write_bytes
from tailrace_formats import split_path
from tailrace_tensors._kernels.strings.elements import scalar
from tailrace_tensors._runtime import Array, Effect, Namespace, host_kernel, require


def path_of(filename: Array) -> str:
    """The path that a scalar string tensor holds."""
    return os.fsdecode(scalar(filename, "filename"))


@host_kernel("ReadFile", effect=Effect.READS)
def read_file(xp: Namespace, filename: Array) -> bytes:
    return read_bytes(path_of(filename))


@host_kernel("WriteFile", effect=Effect.WRITES)
def write_file(xp: Namespace, filename: Array, contents: Array) -> None:
    """Missing folders are made."""
    path, data = path_of(filename), scalar(contents, "contents")
    gfile.makedirs(split_path(path)[0])
    write_bytes(path, data)


@host_kernel("MatchingFiles", effect=Effect.READS)
def matching_files(xp: Namespace, patterns: Array) -> Array:
    require(patterns.ndim < 2, f"patterns must be a scalar or a vector, but are {patterns.shape}.")
    paths = gfile.glob([os.fsdecode(pattern) for pattern in patterns.flat])
    return np.array(sorted(map(os.fsencode, paths)), object)
