"""What goes in and out of a sandbox, besides plain arrays."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tailrace_formats import DType, Shape


class Ragged(NamedTuple):
    """Row `i` is `values[row_splits[i] : row_splits[i + 1]]`."""

    values: np.ndarray | Ragged
    row_splits: np.ndarray


class Sparse(NamedTuple):
    """The `values` at some `indices` of an array of `dense_shape`."""

    indices: np.ndarray
    values: np.ndarray
    dense_shape: np.ndarray


class Spec(NamedTuple):
    """An input or an output. An input that is `optional` has a default in the model."""

    dtype: DType
    shape: Shape
    optional: bool = False


class Signature(NamedTuple):
    """What a signature takes and gives. An output that is only an operation is left out."""

    inputs: dict[str, Spec]
    outputs: dict[str, Spec]


Value = np.ndarray | Ragged | Sparse | None
