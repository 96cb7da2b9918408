"""The ops with which a graph's saver reads and writes a checkpoint."""

from __future__ import annotations

import contextlib
import contextvars
import os
from collections.abc import Iterator

from tailrace_base.errors import OpError
from tailrace_filesystems import gfile
from tailrace_formats import (
    CheckpointReader,
    DType,
    merge_checkpoints,
    split_path,
    write_checkpoint,
)
from tailrace_tensors._kernels.io.files import path_of
from tailrace_tensors._kernels.strings.elements import scalar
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
    tensors = list(readers[path].read_each(zip(names.flat, slices)))
    for name, tensor, dtype in zip(names.flat, tensors, types):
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


@host_kernel("SaveV2", effect=Effect.WRITES)
def save(
    xp: Namespace,
    prefix: Array,
    names: Array,
    slices: Array,
    tensors: list[Array],
    *,
    dtypes: tuple[DType, ...],
) -> None:
    require(prefix.size == 1, f"needs one path, but has {prefix.size}.")
    require(names.size == slices.size == len(tensors), "needs as many names as slices and tensors.")
    write_checkpoint(prefix.item(), zip(names.flat, tensors, dtypes, slices.flat))


@host_kernel("MergeV2Checkpoints", effect=Effect.WRITES)
def merge(
    xp: Namespace,
    prefixes: Array,
    destination: Array,
    *,
    delete_old_dirs: bool,
    allow_missing_files: bool,
) -> None:
    require(prefixes.ndim == 1, f"the prefixes must be a vector, but have shape {prefixes.shape}.")
    sources, merged = [os.fsdecode(prefix) for prefix in prefixes], path_of(destination)
    present = [source for source in sources if gfile.exists(f"{source}.index")]
    missing = [] if allow_missing_files else [s for s in sources if s not in present]
    require(present and not missing, f"there is no checkpoint at {missing or sources}.")
    merge_checkpoints(present, merged)
    for folder in {split_path(source)[0] for source in sources} if delete_old_dirs else ():
        with contextlib.suppress(OpError):
            if not gfile.listdir(folder):
                gfile.rmtree(folder)


@host_kernel("ShardedFilename")
def sharded_filename(xp: Namespace, basename: Array, shard: Array, num_shards: Array) -> bytes:
    require(shard.ndim == num_shards.ndim == 0, "shard and num_shards must be scalars.")
    return b"%s-%05d-of-%05d" % (scalar(basename, "basename"), shard, num_shards)


@host_kernel("ShardedFilespec")
def sharded_filespec(xp: Namespace, basename: Array, num_shards: Array) -> bytes:
    require(num_shards.ndim == 0, "num_shards must be a scalar.")
    return b"%s-?????-of-%05d" % (scalar(basename, "basename"), num_shards)
