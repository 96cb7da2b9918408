"""Ragged tensors as variants, whole or row by row, so that lists and datasets can hold them.

A scalar variant is the bare value; any other is an object array of such values.
"""

from __future__ import annotations

import dataclasses
import itertools
from typing import Any

import numpy as np

from tailrace_formats import DType
from tailrace_tensors._kernels.ragged.conversions import nested_lengths
from tailrace_tensors._kernels.ragged.splits import splits_of
from tailrace_tensors._runtime import Array, Namespace, host_kernel, require


@dataclasses.dataclass(frozen=True, eq=False)
class Ragged:
    """A ragged tensor's parts. With no splits it is a plain tensor."""

    nested_splits: list[Array]
    values: Array

    def row(self, start: int, end: int) -> Ragged:
        """The row that covers this range of the second dimension."""
        nested = []
        for splits in self.nested_splits[1:]:
            nested.append(splits[start : end + 1] - splits[start])
            start, end = splits[start], splits[end]
        return Ragged(nested, self.values[start:end])

    def zeros_like(self) -> Ragged:
        """The same rows, filled with zeros."""
        return Ragged(self.nested_splits, np.zeros_like(self.values))

    def __add__(self, other: Any) -> Ragged:
        """The sum of two gradients. What is not a ragged tensor stands for zeros."""
        if not isinstance(other, Ragged):
            return self
        shapes = self.values.shape, other.values.shape
        require(
            shapes[0] == shapes[1], f"cannot add ragged tensors with values of shapes {shapes}."
        )
        return Ragged(self.nested_splits, np.asarray(self.values + other.values))

    __radd__ = __add__


def _items(encoded: Any) -> list[Ragged]:
    items = np.asarray(encoded, object).ravel().tolist()
    require(all(isinstance(item, Ragged) for item in items), "the variant is not a ragged tensor.")
    return items


@host_kernel("RaggedTensorToVariant")
def to_variant(xp: Namespace, nested: list[Array], values: Array, *, batched_input: bool) -> Any:
    whole = Ragged(list(nested), values)
    if nested:
        nested_lengths(nested, values)
    if not batched_input:
        return whole
    require(values.ndim, "a scalar has no rows.")
    if not nested:
        rows = (Ragged([], values[row, ...]) for row in range(len(values)))
        return np.fromiter(rows, object, len(values))
    return np.fromiter(itertools.starmap(whole.row, itertools.pairwise(nested[0])), object)


@host_kernel("RaggedTensorFromVariant")
def from_variant(
    xp: Namespace,
    encoded: Any,
    *,
    input_ragged_rank: int,
    output_ragged_rank: int,
    Tvalues: DType,
    Tsplits: DType,
) -> tuple[list[Array], Array]:
    items, batch = _items(encoded), np.shape(encoded)
    inner = max(output_ragged_rank - len(batch), 0) if input_ragged_rank < 0 else input_ragged_rank
    stacks_plain = len(batch) == 1 and not output_ragged_rank and not inner
    require(
        stacks_plain or output_ragged_rank == inner + len(batch),
        f"output_ragged_rank must be {inner + len(batch)}, but is {output_ragged_rank}.",
    )
    for item in items:
        require(
            [splits.dtype for splits in item.nested_splits] == [Tsplits.np] * inner
            and item.values.dtype == Tvalues.np,
            f"each item needs {inner} {Tsplits.name} splits and {Tvalues.name} values.",
        )
    if not batch:
        return items[0].nested_splits, items[0].values
    values = [item.values for item in items]
    if stacks_plain:
        return [], np.stack(values) if items else []
    nested = [np.arange(rows + 1) * width for rows, width in zip(np.cumprod(batch), batch[1:])]
    nested.append(
        splits_of([len(x.nested_splits[0]) - 1 if inner else len(x.values) for x in items])
    )
    for depth in range(inner):
        lengths = [np.diff(item.nested_splits[depth]) for item in items]
        nested.append(splits_of(np.concatenate(lengths) if items else []))
    return nested, np.concatenate([x for x in values if len(x)] or values[:1]) if items else []


@host_kernel("RaggedTensorToVariantGradient")
def to_variant_grad(
    xp: Namespace, grads: Any, splits: Array, shape: Array, *, Tvalues: DType
) -> Array:
    """A row that is not a ragged tensor had no gradient."""
    items, sizes = np.asarray(grads, object).ravel(), shape.tolist()
    if not any(isinstance(item, Ragged) for item in items):
        return np.zeros(sizes, Tvalues.np)
    lengths = np.diff(splits) if splits.size > 1 else np.ones(len(items), int)
    pieces = [
        item.values if isinstance(item, Ragged) else np.zeros((length, *sizes[1:]), Tvalues.np)
        for item, length in zip(items, lengths)
    ]
    return np.concatenate(pieces, axis=None).reshape(sizes)
