"""Reads whole tensors, or boxes within them, from a checkpoint of either format."""

from __future__ import annotations

import functools
import operator
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from tailrace_base.errors import DataLossError, NotFoundError, UnimplementedError
from tailrace_filesystems import Path, gfile, map_reads
from tailrace_formats import protos
from tailrace_formats._aligned import aligned_empty
from tailrace_formats._checkpoints import folders, slices
from tailrace_formats._checkpoints.bundle import Bundle
from tailrace_formats._checkpoints.v1 import SliceTables
from tailrace_formats._paths import is_uri, split_path
from tailrace_formats.dtypes import DType

_BATCH_BYTES = 1 << 26


def _open(prefix: str) -> Bundle | SliceTables:
    if gfile.exists(f"{prefix}.index"):
        return Bundle(prefix)
    if (meant := folders.prefix_of(prefix)) != prefix and gfile.exists(prefix):
        raise DataLossError(
            f"{prefix} is one file of a checkpoint. Give the prefix that its files share: {meant}"
        )
    paths = [prefix] if gfile.exists(prefix) else gfile.glob(prefix)
    if not paths:
        raise NotFoundError(
            f"There is no checkpoint at {prefix}: neither that file nor {prefix}.index exists."
            f"{folders.suggestion(split_path(prefix)[0])}"
        )
    if gfile.isdir(paths[0]):
        raise DataLossError(f"{paths[0]} is a folder.{folders.suggestion(paths[0])}")
    return SliceTables(paths)


def _assemble(
    wanted: slices.Box, dtype: DType, parts: list[tuple[slices.Box, slices.Box, slices.Fill]]
) -> np.ndarray:
    out = aligned_empty(slices.shape_of(wanted), dtype.np)
    for box, common, fill in parts:
        target = out if common == wanted else slices.view(out, wanted, common)
        if common == box and target.flags.c_contiguous:
            fill(target)
        else:
            fill(part := np.empty(slices.shape_of(box), dtype.np))
            target[...] = slices.view(part, box, common)
    return out


_preloaded: dict[str, Mapping[str, np.ndarray]] = {}


def preload_checkpoint(prefix: Path, tensors: Mapping[str, np.ndarray]) -> None:
    """Have every reader of `prefix` give views of these arrays, in place of reading the tensors."""
    _preloaded[os.fsdecode(prefix)] = tensors


class CheckpointReader:
    """The tensors of the V2 checkpoint with a prefix, or of the V1 files that match a pattern.

    Every read checks its checksum and gives a new array. Threads may share a reader.
    """

    def __init__(self, filepattern: Path) -> None:
        self._prefix = os.fsdecode(filepattern)
        self._store = _open(self._prefix)

    def has_tensor(self, tensor_str: str | bytes) -> bool:
        """Whether there is a tensor of this name."""
        return slices.to_name(tensor_str) in self._store.tensors

    def get_variable_to_shape_map(self) -> dict[str, list[int]]:
        """The shape of every tensor, by name."""
        return {name: list(shape) for name, (_, shape) in self._store.tensors.items()}

    def get_variable_to_dtype_map(self) -> dict[str, DType]:
        """The type of every tensor, by name."""
        return {name: dtype for name, (dtype, _) in self._store.tensors.items()}

    def debug_string(self) -> bytes:
        """A line for each tensor, with its name, type and shape."""
        types = protos.TensorProto.DESCRIPTOR.fields_by_name["dtype"].enum_type.values_by_number
        lines = (
            f"{name} ({types[dtype.as_datatype_enum].name}) [{','.join(map(str, shape))}]\n"
            for name, (dtype, shape) in self._store.tensors.items()
        )
        return slices.to_key("".join(lines))

    def get_tensor(self, tensor_str: str | bytes) -> Any:
        """A tensor as an array or, if it has no axes, as a NumPy scalar or bytes."""
        array = self.read(tensor_str)
        return array if array.ndim else array[()]

    def read(self, name: str | bytes, shape_and_slice: str | bytes = "") -> np.ndarray:
        """A tensor, or the part that a spec of RestoreV2's such as "10 4 0,5:-" picks out.

        Numbers are read straight into memory from `aligned_empty`.
        """
        return self._plan(name, shape_and_slice)[1]()

    def read_each(self, requests: Iterable[tuple[str | bytes, ...]]) -> Iterator[np.ndarray]:
        """`read` with each of these arguments, in turn.

        A local tensor is read when it is asked for. Remote ones are fetched in parallel, in
        batches of about 64 MB.
        """
        batch, size, limit = [], 0, _BATCH_BYTES if is_uri(self._prefix) else 0
        for request in requests:
            more, job = self._plan(*request)
            batch.append(job)
            if (size := size + more) >= limit:
                yield from map_reads(self._prefix, operator.call, batch)
                batch, size = [], 0
        yield from map_reads(self._prefix, operator.call, batch)

    def _plan(
        self, name: str | bytes, spec: str | bytes = ""
    ) -> tuple[int, Callable[[], np.ndarray]]:
        """Check a read. Gives its size in memory, and the function that does it."""
        name, spec = slices.to_name(name), slices.to_name(spec)
        if name not in self._store.tensors:
            raise NotFoundError(
                f"Key {name} not found in checkpoint {self._prefix}. list_variables gives its keys."
            )
        dtype, shape = self._store.tensors[name]
        if not dtype.is_numpy_compatible:
            raise UnimplementedError(f"{name!r} is a {dtype.name} tensor, which no array can hold.")
        wanted = slices.from_spec(spec, name, shape) if spec else slices.whole(shape)
        if (array := _preloaded.get(self._prefix, {}).get(name)) is not None:
            return 0, functools.partial(slices.view, array, slices.whole(shape), wanted)
        parts = [
            (box, common, self._store.prepare(name, box, token))
            for box, token in self._store.parts(name).items()
            if slices.volume(common := slices.overlap(box, wanted))
        ]
        self._check_cover(name, wanted, [common for _, common, _ in parts])
        size = slices.volume(wanted) * np.dtype(dtype.np).itemsize
        return size, functools.partial(_assemble, wanted, dtype, parts)

    def _check_cover(self, name: str, wanted: slices.Box, boxes: list[slices.Box]) -> None:
        exact = sum(map(slices.volume, boxes)) == slices.volume(wanted)
        if exact and len(boxes) > 1:
            covered = np.zeros(slices.shape_of(wanted), bool)
            for box in boxes:
                slices.view(covered, wanted, box)[...] = True
            exact = bool(covered.all())
        if not exact:
            raise DataLossError(
                f"The slices of {name!r} in {self._prefix} overlap or leave a gap. If it has "
                "several shards, all of them are needed."
            )


def load_checkpoint(ckpt_dir_or_file: Path) -> CheckpointReader:
    """A reader for the checkpoint with this prefix, or for the latest one in this folder."""
    path = os.fsdecode(ckpt_dir_or_file)
    prefix = folders.latest_checkpoint(path) if gfile.isdir(path) else path
    if prefix is None:
        raise ValueError(
            f"The folder {path} has no file named 'checkpoint' that points to a checkpoint."
            f"{folders.suggestion(path)}"
        )
    return CheckpointReader(prefix)


def list_variables(ckpt_dir_or_file: Path) -> list[tuple[str, list[int]]]:
    """The name and shape of each tensor in a checkpoint, in order of name."""
    return sorted(load_checkpoint(ckpt_dir_or_file).get_variable_to_shape_map().items())


def load_variable(ckpt_dir_or_file: Path, name: str) -> Any:
    """One tensor of a checkpoint. The name may end in ":0"."""
    return load_checkpoint(ckpt_dir_or_file).get_tensor(name.removesuffix(":0"))
