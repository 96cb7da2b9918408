"""The resource behind an iterator, and the ops that read a whole dataset."""

from __future__ import annotations

import contextlib
import os
import threading
import weakref
from collections.abc import Iterator
from typing import Any

import numpy as np

from tailrace_base import errors
from tailrace_data._engine import checkpoints
from tailrace_data._engine.chunks import Grain, Row
from tailrace_data._engine.fingerprints import fingerprint
from tailrace_data._engine.functions import Function
from tailrace_data._engine.runs import Run
from tailrace_data._engine.stages import Stage
from tailrace_data._files.records import TFRecordWriter
from tailrace_data._files.snapshots import Writer
from tailrace_data._stages.selecting import Skip
from tailrace_data._stages.storing import shard_of
from tailrace_formats import DType, dtypes, schemas
from tailrace_tensors import extend
from tailrace_tensors.extend import Op, kernels, require

_BY_TOKEN: weakref.WeakValueDictionary[bytes, Handle] = weakref.WeakValueDictionary()


class Handle:
    """A position in a dataset, for any number of threads to read from.

    Its threads refer to its cursors and never to it, so they end when it is dropped.
    """

    def __init__(self, output_types: tuple[DType, ...], dataset_factory: Any = None) -> None:
        self._types, self._factory = output_types, dataset_factory
        self._cursor: Stage | None = None
        self._lock = threading.RLock()
        self._end: Any = lambda: None

    def open(self, dataset: Stage, state: Any = None) -> None:
        """Start at a dataset's first element, or at a saved position."""
        require(
            dataset.output_types == self._types,
            f"the iterator gives {list(self._types)}, the dataset {list(dataset.output_types)}.",
        )
        run = Run(dataset.options())
        cursor = dataset.open(run)
        cursor = cursor if state is None else checkpoints.restore(cursor, state)
        with self._lock:
            self._end()
            self._dataset, self._cursor, self._grain = dataset, cursor, Grain()
            self._end = weakref.finalize(self, run.end)

    @property
    def cursor(self) -> Stage:
        """Hold the lock to use it."""
        if self._cursor is None and self._factory:
            self.open(Function(self._factory, ()).dataset(()))
        if self._cursor is None:
            raise errors.FailedPreconditionError(
                "The iterator has no dataset yet. Run its initializer first."
            )
        return self._cursor

    def next(self) -> Row | None:
        """The next element, or None at the end. Any error but an OpError ends the iteration."""
        with self._lock:
            cursor = self._cursor or self.cursor
            try:
                if not cursor.held and cursor.may_read_ahead():
                    if not (chunk := cursor.read_some(self._grain)):
                        return None
                    cursor.unread(chunk)
                return cursor.next()
            except errors.OutOfRangeError:
                return None
            except errors.OpError:
                raise
            except (
                BaseException
            ):  # Such as Ctrl-C, which may leave a cursor half way through a step.
                self._end()
                raise

    def save(self) -> np.ndarray:
        """The position, as a vector of strings."""
        with self._lock:
            if self.cursor._run.is_over:
                raise errors.CancelledError("An interrupted iterator cannot be saved.")
            return checkpoints.save(self.cursor)

    def restore(self, state: Any) -> None:
        """Go to a position that `save` gave."""
        with self._lock:
            self.open(self.cursor and self._dataset, state)


def make_iterator(dataset: Stage, iterator: Handle) -> None:
    iterator.open(dataset)


def get_next(iterator: Handle) -> Row:
    if (row := iterator.next()) is None:
        raise errors.OutOfRangeError("End of sequence")
    return row


def get_optional(iterator: Handle) -> Any:
    return extend.Optional(tuple(iterator.next() or ()))


def serialize(resource_handle: Handle) -> Any:
    return np.fromiter([extend.Boxed(resource_handle.save(), dtypes.string)], object, 1)


def deserialize(resource_handle: Handle, serialized: Any) -> None:
    resource_handle.restore(getattr(np.ravel(serialized)[0], "array", None))


def to_token(resource_handle: Handle) -> bytes:
    """A random name, by which only this process can find the iterator."""
    token = vars(resource_handle).setdefault("_token", os.urandom(16).hex().encode())
    _BY_TOKEN[token] = resource_handle
    return token


def from_token(string_handle: bytes) -> Handle:
    if (found := _BY_TOKEN.get(string_handle)) is None:
        raise errors.NotFoundError(f"No iterator has the handle {string_handle!r:.60}.")
    return found


@contextlib.contextmanager
def _reading(dataset: Stage) -> Iterator[Stage]:
    run = Run(dataset.options())
    try:
        yield dataset.open(run)
    finally:
        run.end()


def reduce(source: Stage, initial_state: list[Any], f: Function) -> Row:
    state: Row = initial_state
    with _reading(source) as cursor:
        f.begin(cursor._run)
        for row in cursor.rows():
            state = f([*state, *row])
    return state


def single_element(dataset: Stage) -> Row:
    with _reading(dataset) as cursor:
        require((row := cursor.next()) is not None, "the dataset is empty.")
        require(cursor.next() is None, "the dataset has more than one element.")
    return row or ()


def element_at(dataset: Stage, index: int) -> Row:
    with _reading(Skip(source=dataset, count=index, output_types=dataset.output_types)) as cursor:
        if (row := cursor.next()) is None:
            raise errors.OutOfRangeError(f"the dataset has no element {index}.")
    return row


def cardinality(source: Stage) -> int:
    return source.cardinality


def fingerprint_of(source: Stage) -> int:
    return fingerprint(source)


def save(
    source: Stage, path: str, compression: str, shard_func: Function | None, use_shard_func: bool
) -> None:
    writer = Writer(path, source.output_types, compression)
    try:
        with _reading(source) as cursor:
            for row in cursor.rows():
                writer.add(row, shard_of(row, shard_func if use_shard_func else None))
        writer.finish()
    finally:
        writer.discard()


def write_records(source: Stage, filename: str, compression_type: str) -> None:
    with _reading(source) as cursor, TFRecordWriter(filename, compression_type) as writer:
        for row in cursor.rows():
            require(
                source.output_types == (dtypes.string,) and not row[0].ndim,
                "each element must be a scalar string.",
            )
            writer.write(row[0].item())


def fill_table(table_handle: Any, dataset: Stage) -> None:
    require(len(dataset.output_types) == 2, "each element must be a key and a value.")
    with _reading(dataset) as cursor:
        rows = [[x.tolist() for x in row] for row in cursor.rows()]
    keys, values = (
        np.array([r[i] for r in rows], t.np) for i, t in enumerate(dataset.output_types)
    )
    name, attrs = "InitializeTableV2", dict(zip(("Tkey", "Tval"), dataset.output_types))
    schema = schemas.find(name)
    assert schema is not None
    Op(kernels()[name], schema, attrs).run([table_handle, keys, values])


def placeholder() -> object:
    """For the handle of a cache or of seeds, which a stage holds itself."""
    return object()


def with_deleter(output_types: tuple[DType, ...]) -> tuple[Handle, object]:
    return Handle(output_types), placeholder()


def delete(handle: Handle) -> None:
    handle._end()
