"""Giving each worker its own files, by making a pipeline again with a `shard` in it."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import tailrace_tensors as tf
from tailrace_data._api.dataset import Dataset
from tailrace_data._api.making import make
from tailrace_data._api.tracing import Traced
from tailrace_tensors import nest

_READERS = "TFRecordDataset", "TextLineDataset", "FixedLengthRecordDataset", "CSVDataset"
# A shard may go before these. It has to go before a shuffle, which differs from worker to worker.
_ORDERING = "Shuffle", "Repeat", "Prefetch", "Options", "Map", "ParallelMap"
_KEEPING_ROWS = *_ORDERING, "Take", "Skip", "Cache", "Filter", "Shard", "AssertCardinality"
_BATCHING = "Batch", "ParallelBatch", "PaddedBatch"


class NotByFile(ValueError):
    """A pipeline's input is not files, or not enough of them."""


def _parts(dataset: Dataset) -> tuple[str, list[Any]]:
    if not isinstance(dataset._recipe, functools.partial):
        raise NotByFile("it was passed through a function, which hides where it comes from")
    op, *inputs = dataset._recipe.args
    return op, inputs


def _remade(dataset: Dataset, inputs: Sequence[Any]) -> Dataset:
    recipe: Any = dataset._recipe
    attrs = {name: x for name, x in recipe.keywords.items() if not name.startswith("output_")}
    return make(recipe.args[0], dataset.element_spec, *inputs, **attrs)


def _with_sources(dataset: Dataset, change: Callable[[Dataset], Dataset]) -> Dataset:
    inputs = _parts(dataset)[1]
    is_source = [isinstance(x[0] if type(x) is list and x else x, Dataset) for x in inputs]
    if not any(is_source):
        raise NotByFile("it does not start from files")
    changed = [
        x if not wanted else list(map(change, x)) if type(x) is list else change(x)
        for x, wanted in zip(inputs, is_source)
    ]
    return _remade(dataset, changed)


def _opens_files(value: Any) -> bool:
    functions = value.function.reachable() if isinstance(value, Traced) else ()
    return any(node.op.startswith(_READERS) for f in functions for node in f.definition.node_def)


def _require_files(found: Any, workers: int) -> None:
    if (count := tf.get_static_value(found)) is not None and 0 <= count < workers:
        raise NotByFile(f"it has {count} file(s) for {workers} workers")


def batch_size(dataset: Dataset) -> int | None:
    """The rows of a whole batch, going by the elements' shapes or the op that made them."""
    shapes = (getattr(leaf, "shape", None) for leaf in nest.flatten(dataset.element_spec))
    if len(rows := {shape[0] for shape in shapes if shape}) == 1 and None not in rows:
        return rows.pop()
    while isinstance(dataset._recipe, functools.partial):
        op, (dataset, *operands) = dataset._recipe.args[0], dataset._recipe.args[1:]
        if op.startswith(_BATCHING):
            size = tf.get_static_value(operands[0])
            return None if size is None else int(size)
        if not op.startswith(_KEEPING_ROWS):
            break
    return None


def by_file(dataset: Dataset, workers: int, index: int) -> Dataset:
    """The pipeline over every `workers`-th file, from the one numbered `index`."""

    def of_names(names: Dataset) -> Dataset:
        if names._recipe and _parts(names)[0].startswith(_ORDERING):
            return _with_sources(names, of_names)
        _require_files(names.cardinality(), workers)
        return names.shard(workers, index)

    op, inputs = _parts(dataset)
    if op.startswith(_READERS):
        _require_files(tf.size(names := tf.reshape(inputs[0], [-1])), workers)
        return _remade(dataset, [names[index::workers], *inputs[1:]])
    if any(map(_opens_files, inputs)):
        return _with_sources(dataset, of_names)
    return _with_sources(dataset, lambda source: by_file(source, workers, index))
