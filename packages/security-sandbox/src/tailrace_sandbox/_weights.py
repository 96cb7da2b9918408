"""One copy of a model's weights, in a sealed memory file that all of its tenants map.

A checkpoint's own bytes cannot serve: XLA copies what is not aligned. So a model's first worker
writes the file, before it has run an op or seen an input. Once sealed, nobody can change it.
"""

from __future__ import annotations

import contextlib
import fcntl
import itertools
import mmap
import os
import threading
import weakref
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from tailrace_base.errors import InternalError, ResourceExhaustedError
from tailrace_formats import CheckpointReader, preload_checkpoint
from tailrace_sandbox._limits import MB

_SEALS = 1 | 2 | 4 | 8  # Against further seals, shrinking, growing and writing.
_ALIGNMENT = 64
_MAX_FACTOR_ROWS = 2**14  # A matrix with more is likely an embedding, which is in no product.


def _is_sealed(descriptor: int) -> bool:
    return fcntl.fcntl(descriptor, fcntl.F_GET_SEALS) & _SEALS == _SEALS


class Weights:
    """In the parent, which never reads the file. It lasts as long as a sandbox refers to it."""

    def __init__(self) -> None:
        self.descriptor = os.memfd_create("weights", os.MFD_CLOEXEC | os.MFD_ALLOW_SEALING)
        self.settled = threading.Event()
        weakref.finalize(self, os.close, self.descriptor)

    def share(self) -> Self:
        """Let other workers have the file, which one has said that it is done with."""
        if not _is_sealed(self.descriptor):
            raise InternalError("The model's worker did not seal its weights.")
        self.settled.set()
        return self


_known = weakref.WeakValueDictionary[Any, Weights]()
_lock = threading.Lock()


def _version(folder: str) -> Any:
    with contextlib.suppress(OSError), os.scandir(f"{folder}/variables") as entries:
        states = ((entry.name, entry.stat(follow_symlinks=False)) for entry in entries)
        return frozenset((name, s.st_ino, s.st_size, s.st_ctime_ns) for name, s in states)


@contextlib.contextmanager
def of(folder: str) -> Iterator[Weights]:
    """The sealed file of a model as it is now, or an empty one for the caller's worker to fill."""
    key = os.getpid(), folder, _version(folder)
    while True:
        with _lock:
            if (weights := _known.get(key)) is None:
                weights = _known[key] = Weights()
                break
        weights.settled.wait()
        if _known.get(key) is weights:
            break
    try:
        yield weights
    finally:
        if not weights.settled.is_set():  # The worker failed, and the next tenant starts anew.
            with _lock:
                del _known[key]
            weights.settled.set()


def _layout(reader: CheckpointReader) -> Iterator[tuple[str, bool, np.ndarray]]:
    """Each array in the file: its tensor, whether it is a second layout, and one like it."""
    from tailrace_tensors.extend import layout_shape

    shapes = reader.get_variable_to_shape_map()
    for name, dtype in sorted(reader.get_variable_to_dtype_map().items()):
        if dtype.is_numpy_compatible and not dtype.np.hasobject and all(shapes[name]):
            yield name, False, (like := np.broadcast_to(np.zeros((), dtype.np), shapes[name]))
            if (shape := layout_shape(like)) and len(like) <= _MAX_FACTOR_ROWS:
                yield name, True, np.broadcast_to(np.zeros((), dtype.np), shape)


def preload(folder: str, descriptor: int, memory_mb: float) -> None:
    """In a worker: fill the file if that is still to do, and have the runtime use it."""
    from tailrace_tensors.extend import lay_out, offer_layout

    prefix = f"{folder}/variables/variables"
    items = (
        list(_layout(reader := CheckpointReader(prefix)))
        if os.path.exists(f"{prefix}.index")
        else []
    )
    if (size := sum(like.nbytes for _, turn, like in items if not turn) / MB) > memory_mb:
        raise ResourceExhaustedError(
            f"The model's weights take {size:,.0f} MB, past the limit of {memory_mb:g} MB."
        )
    sizes = (like.nbytes + -like.nbytes % _ALIGNMENT for _, _, like in items)
    *offsets, end = itertools.accumulate(sizes, initial=0)
    if not _is_sealed(descriptor):
        os.ftruncate(descriptor, end)
        with open(descriptor, "wb", closefd=False) as file:
            for (name, turn, _), offset in zip(items, offsets):
                file.seek(offset)
                array = reader.read(name)
                file.write((lay_out(array) if turn else array).ravel().view(np.uint8).data)
        fcntl.fcntl(descriptor, fcntl.F_ADD_SEALS, _SEALS)
    memory: Any = end and mmap.mmap(descriptor, end, mmap.MAP_PRIVATE, mmap.PROT_READ)
    os.close(descriptor)
    arrays: dict[str, np.ndarray] = {}
    for (name, turn, like), offset in zip(items, offsets):
        array = np.ndarray(like.shape, like.dtype, memory, offset)
        offer_layout(arrays[name], array) if turn else arrays.setdefault(name, array)
    preload_checkpoint(prefix, arrays)
