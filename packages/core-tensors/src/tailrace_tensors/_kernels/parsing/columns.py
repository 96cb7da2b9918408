"""One feature across a batch of Examples, as a column; and the tensors that a column becomes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tailrace_base.errors import InvalidArgumentError
from tailrace_formats import Shape
from tailrace_tensors._kernels.ragged.splits import coordinates
from tailrace_tensors._runtime import Array, require


class Column(NamedTuple):
    """A feature's values end to end, how many each row has, and the rows that lack the feature."""

    key: bytes
    values: Array
    lengths: list[int]
    missing: list[int]

    def require_size(self, size: int, absent: Sequence[int] = ()) -> None:
        """Demand `size` values in each row but those that are `absent`."""
        if self.lengths.count(size) + len(absent) * bool(size) != len(self.lengths):
            row = min({i for i, n in enumerate(self.lengths) if n != size}.difference(absent))
            raise InvalidArgumentError(
                f"feature {self.key!r} must have {size} values, but has {self.lengths[row]} in "
                f"row {row}."
            )

    def dense(self, shape: Shape, default: Array) -> Array:
        """A row of `shape` for each example. If its first size is None, `default` pads the rows."""
        if shape is None or None in shape[1:]:
            raise InvalidArgumentError(
                f"feature {self.key!r} needs a known shape, but has {shape}."
            )
        sizes: tuple[Any, ...] = shape
        count = len(self.lengths)
        if sizes[:1] == (None,):
            return self._padded(sizes[1:], default)
        if default.size and default.shape != sizes:
            require(False, f"the default of {self.key!r} has shape {default.shape}, not {sizes}.")
        self.require_size(math.prod(sizes), self.missing)
        if not self.missing:
            return self.values.reshape(count, *sizes)
        require(
            default.size,
            f"feature {self.key!r} has no default, but example {self.missing[0]} lacks it.",
        )
        result = np.full((count, *sizes), default, default.dtype)
        result[np.flatnonzero(self.lengths)] = self.values.reshape(-1, *sizes)
        return result

    def _padded(self, inner: tuple[int, ...], padding: Array) -> Array:
        stride, count, width = math.prod(inner), len(self.lengths), max(self.lengths, default=0)
        require(padding.size == 1, f"the padding of feature {self.key!r} must be one value.")
        require(
            not any(length % stride for length in self.lengths),
            f"feature {self.key!r} must have a multiple of {stride} values in each example.",
        )
        result = np.full((count, width), padding.ravel(), padding.dtype)
        result[coordinates(self.lengths)] = self.values
        return result.reshape(count, width // stride, *inner)
