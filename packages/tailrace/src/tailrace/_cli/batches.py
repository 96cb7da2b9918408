"""Gathers rows into batches, and cuts the results back into rows.

Rows share a call only while their shapes agree. A row has a call to itself if one of its values is
a whole input, with no batch axis left for it to sit on, or if an output would mix rows.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from tailrace._cli.calls import Call
from tailrace._cli.inputs.arrays import fit, fits
from tailrace._cli.inputs.rows import Row
from tailrace._cli.inputs.tables.reader import Reader
from tailrace._cli.outputs.results import Results, row_count, split
from tailrace._cli.ports import Port, located
from tailrace_base.errors import InvalidArgumentError, NotFoundError
from tailrace_formats import Shape

Arrays = Mapping[str, np.ndarray]
Sizes = tuple[int, ...]


def _entry_shape(array: np.ndarray, port: Port) -> Sizes | None:
    """The shape of a row's value as one entry along the input's first axis, if it can be that."""
    if port.shape is None:
        return array.shape
    if array.ndim >= len(port.shape):
        return None
    inner = port.shape[1:]
    options = [array.shape, (*array.shape, 1), (1,) * len(inner)]
    if array.ndim <= 1:  # Such as 784 columns of pixels.
        options.append(tuple(size or 1 for size in inner))
    return next((s for s in options if fits(s, inner) and math.prod(s) == array.size), None)


def _first_axis(shape: Shape) -> int | None:
    return shape[0] if shape else None


class _Batcher:
    """Runs the rows that have the same shapes as `first`, up to `capacity` at a time."""

    def __init__(self, call: Call, constants: Arrays, first: Row, batch_size: int) -> None:
        self._call, self._constants = call, constants
        shapes = {name: _entry_shape(a, call.inputs[name]) for name, a in first.arrays.items()}
        self._entries = {name: shape for name, shape in shapes.items() if shape is not None}
        self._fixed = max(
            (_first_axis(call.inputs[n].shape) or 0 for n in self._entries), default=0
        )
        self._whole = {  # Outputs that are known to lack the batch axis.
            name
            for name, shape in call.output_shapes.items()
            if not self._entries
            or shape == ()
            or _first_axis(shape) not in (None, self._fixed or 1)
        }
        is_alone = self._whole or len(self._entries) < len(shapes)
        self.capacity = 1 if is_alone else self._fixed or batch_size

    def _arrays(self, batch: list[Row], size: int) -> Arrays:
        """The inputs for a call of `size` entries. The last row fills any that are left over."""
        padded = batch + batch[-1:] * (size - len(batch))
        arrays = {}
        for name, array in {**self._constants, **batch[0].arrays}.items():
            port = self._call.inputs[name]
            if name in self._entries:
                stacked = np.stack([item.arrays[name] for item in padded])
                arrays[name] = stacked.reshape(size, *self._entries[name])
                continue
            with located(f"Input {name!r}"):
                array = fit(array, port)
            is_one_entry = port.shape and port.shape[0] is None and len(array) == 1
            arrays[name] = array.repeat(size, axis=0) if is_one_entry else array
        return arrays

    def run(self, batch: list[Row]) -> Iterable[Results]:
        """The results of each row."""
        size = self._fixed or len(batch)
        results = self._call(self._arrays(batch, size))
        whole = self._whole | {name for name, r in results.items() if row_count(r) != size}
        if whole and size > 1:
            raise InvalidArgumentError(
                f"The outputs {sorted(whole)} do not have an entry for each of the {size} rows in "
                f"the batch.{'' if self._fixed else ' Give --batch-size 1 to run each row alone.'}"
            )
        return split(results, len(batch), whole)


def _placed(batcher: _Batcher, batch: list[Row], reader: Reader) -> Iterable[Results]:
    """The results of a batch. If the model refuses it, each row is tried alone to find which."""
    try:
        with located(reader.place(batch[0].position, batch[-1].position)):
            return batcher.run(batch)
    except (InvalidArgumentError, NotFoundError):
        for row in batch if batch[1:] else ():
            with located(reader.place(row.position)):
                batcher.run([row])
        raise


def run(
    call: Call, constants: Arrays, reader: Reader, rows: Iterable[Row], batch_size: int
) -> Iterator[tuple[Row, Results]]:
    """Each of some rows of a file, with its results. All are given the same `constants`."""

    def shapes(item: Row) -> dict[str, Sizes]:
        return {name: array.shape for name, array in item.arrays.items()}

    for _, group in itertools.groupby(rows, shapes):
        batcher = _Batcher(call, constants, first := next(group), batch_size)
        alike = itertools.chain([first], group)  # noqa: B031 - The group is walked once.
        while batch := list(itertools.islice(alike, batcher.capacity)):
            yield from zip(batch, _placed(batcher, batch, reader))
