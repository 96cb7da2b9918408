"""The methods of `Dataset` that keep elements, in memory or in files."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from tailrace_base.errors import DataLossError, UnimplementedError
from tailrace_data._api.batching import scalar_function
from tailrace_data._api.making import make, run
from tailrace_data._api.specs import DatasetSpec
from tailrace_data._api.tracing import Traced, traced
from tailrace_data._engine.runs import cores
from tailrace_data._engine.stages import AUTOTUNE
from tailrace_data._files.snapshots import METADATA, SPEC
from tailrace_filesystems import durable, gfile, read_bytes
from tailrace_formats import protos
from tailrace_graphs.extend import decode_structure, encode_structure
from tailrace_tensors import TypeSpec, nest
from tailrace_tensors.extend import context

if TYPE_CHECKING:
    from tailrace_data._api.dataset import Dataset

_Function = Callable[..., Any] | None


def _name(path: Any) -> Any:
    return os.fsdecode(path) if isinstance(path, (os.PathLike, bytes)) else path


def cache(self: Dataset, filename: Any = "", name: str | None = None) -> Dataset:
    """The same elements, kept from the first whole pass: in memory, or in `filename`.cache."""
    return make("CacheDatasetV2", self.element_spec, self, _name(filename), "DummyMemoryCache")


def _sharding(dataset: Dataset, shard_func: _Function) -> Traced:
    return scalar_function(shard_func or (lambda *_: 0), dataset.element_spec, "shard_func")


def _reading(spec: Any, reader_func: _Function) -> Traced:
    def in_turns(shards: Dataset) -> Dataset:
        return shards.interleave(lambda shard: shard, cores(), num_parallel_calls=AUTOTUNE)

    return traced(reader_func or in_turns, DatasetSpec(DatasetSpec(spec)))


def save(
    self: Dataset,
    path: Any,
    compression: str | None = None,
    shard_func: _Function = None,
    checkpoint_args: Any = None,
) -> None:
    """Write every element to a folder, which `load` reads, as does TensorFlow's.

    `shard_func` gives the number of each element's file. `compression` is "GZIP" or "SNAPPY".
    """
    if checkpoint_args:
        raise UnimplementedError("A save cannot be resumed, so it takes no checkpoint_args.")
    path, uses = _name(path), shard_func is not None
    spec = protos.serialize(encode_structure(self.element_spec))
    sharding, compression = _sharding(self, shard_func), _kind(compression)
    run("SaveDataset", self, path, sharding, compression=compression, use_shard_func=uses)
    if isinstance(path, str):
        gfile.makedirs(path)
        durable.replace(gfile.join(path, SPEC), [spec])


def _kind(compression: str | None) -> str:
    return "" if compression in (None, "NONE") else str(compression)


def load(
    path: Any,
    element_spec: Any = None,
    compression: str | None = None,
    reader_func: _Function = None,
    wait: bool = False,
) -> Dataset:
    """A dataset that was saved with this `compression`. With `wait`, it may be yet to come.

    `reader_func` takes a dataset of the shards. By default they give an element each in turn.
    """
    path = _name(path)
    while wait and not all(gfile.exists(gfile.join(path, name)) for name in (METADATA, SPEC)):
        time.sleep(0.1)
    if element_spec is None:
        if context.graph is not None and not isinstance(path, str):
            raise ValueError("A path that is a tensor needs an element_spec.")
        file = gfile.join(path, SPEC)
        element_spec = decode_structure(
            protos.parse(protos.StructuredValue, read_bytes(file), file)
        )
        if not all(isinstance(spec, TypeSpec) for spec in nest.flatten(element_spec)):
            raise DataLossError(f"{file} does not hold the type of a dataset's elements.")
    reading = _reading(element_spec, reader_func)
    return make("LoadDataset", element_spec, path, reading, compression=_kind(compression))


def snapshot(
    self: Dataset,
    path: Any,
    compression: str | None = "AUTO",
    reader_func: _Function = None,
    shard_func: _Function = None,
    name: str | None = None,
) -> Dataset:
    """The same elements, kept under `path` for any later run of the same pipeline."""
    functions = _reading(self.element_spec, reader_func), _sharding(self, shard_func)
    inputs = self, _name(path), *functions
    return make("SnapshotDatasetV2", self.element_spec, *inputs, compression=_kind(compression))
