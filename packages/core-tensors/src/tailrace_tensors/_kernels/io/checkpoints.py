"""The ops with which a graph's saver reads a checkpoint."""

from __future__ import annotations

import contextlib
import contextvars
import os
from collections.abc import Iterator

from tailrace_formats import CheckpointReader, DType
from tailrace_tensors._runtime import Array, Effect, Namespace, host_kernel, require

_readers = contextvars.ContextVar[dict[str, CheckpointReader]]("readers")


@contextlib.contextmanager
def sharing_checkpoints() -> Iterator[None]:
    """Open each checkpoint once within the block. Older savers have an op for every variable."""
    token = _readers.set({})
    try:
        yield
    finally:
        _readers.reset(token)


def _read(
    prefix: Array, names: Array, slices: list[bytes], types: tuple[DType, ...]
) -> list[Array]:
    require(prefix.size == 1, f"needs one path, but has {prefix.size}.")
    require(names.size == len(slices) == len(types), "needs as many names as slices and types.")
    path, readers = os.fsdecode(prefix.item()), _readers.get({})
    if path not in readers:
        readers[path] = CheckpointReader(path)
    tensors = []
    for name, part, dtype in zip(names.flat, slices, types):
        tensors.append(tensor := readers[path].read(name.decode(), part.decode()))
        require(
            tensor.dtype == dtype.np,
            f"{name.decode()!r} is {tensor.dtype} in {path}, but {dtype.name} in the graph.",
        )
    return tensors


@host_kernel("RestoreV2", effect=Effect.READS)
def restore(
    xp: Namespace, prefix: Array, names: Array, slices: Array, *, dtypes: tuple[DType, ...]
) -> list[Array]:
    return _read(prefix, names, slices.ravel().tolist(), dtypes)


@host_kernel("Restore", "RestoreSlice", effect=Effect.READS)
def restore_one(
    xp: Namespace, pattern: Array, name: Array, part: Array = None, *, dt: DType
) -> Array:
    return _read(pattern, name, [b"" if part is None else part.item()], (dt,))[0]
