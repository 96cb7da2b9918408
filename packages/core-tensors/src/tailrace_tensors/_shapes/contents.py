"""The contents of small integer tensors, followed through the ops that compute shapes.

They are NumPy arrays of objects here, so that an `UNKNOWN` element spoils only what depends on it.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from tailrace_formats import dtypes
from tailrace_tensors._shapes.partial import MAX_VALUES, UNKNOWN, Dims, Partial, Unknowable
from tailrace_tensors._shapes.slices import python_index

_TYPE_ATTRS = ("T", "Tidx", "Tparams", "SrcT", "DstT")
_LIMIT = 2**31  # A result that may have wrapped around counts as unknown.


def _axes(array: Any) -> tuple[int, ...]:
    return tuple(map(int, array.flat))


def _where_known(pick: Callable[..., Any], x: Any, y: Any) -> Any:
    return np.frompyfunc(lambda *pair: UNKNOWN if UNKNOWN in pair else pick(pair), 2, 1)(x, y)


def _extreme(pick: Callable[..., Any], x: Any, axes: Any) -> Any:
    return UNKNOWN if UNKNOWN in list(x.flat) else pick(x, _axes(axes))


def _cumsum(attrs: Mapping[str, Any], x: Any, axis: Any) -> Any:
    if attrs["exclusive"] or attrs["reverse"]:
        raise Unknowable
    return x.cumsum(axis.item())


def _slice(attrs: Mapping[str, Any], x: Any, begin: Any, size: Any) -> Any:
    return x[tuple(slice(b, None if n == -1 else b + n) for b, n in zip(begin, size))]


def _strided_slice(attrs: Mapping[str, Any], x: Any, begin: Any, end: Any, strides: Any) -> Any:
    return x[tuple(python_index(begin, end, strides, attrs))]


def _gather(attrs: Mapping[str, Any], x: Any, indices: Any, axis: Any) -> Any:
    if attrs["batch_dims"]:
        raise Unknowable
    return x.take(_axes(indices), int(axis.item()))


def _broadcast(attrs: Mapping[str, Any], x: Any, y: Any) -> Any:
    return list(Dims(x) | Dims(y))


# Each takes the attributes and the inputs, and gives the elements of all the outputs in order.
_FOLDS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(["Cast", "ExpandDims", "Reshape", "Squeeze"], lambda _, x, *rest: x),
    **dict.fromkeys(["Add", "AddV2"], lambda _, x, y: x + y),
    "Sub": lambda _, x, y: x - y,
    "Mul": lambda _, x, y: x * y,
    "FloorDiv": lambda _, x, y: x // y,
    "FloorMod": lambda _, x, y: x % y,
    "Neg": lambda _, x: -x,
    "Minimum": lambda _, x, y: _where_known(min, x, y),
    "Maximum": lambda _, x, y: _where_known(max, x, y),
    "Max": lambda _, x, axes: _extreme(np.max, x, axes),
    "Min": lambda _, x, axes: _extreme(np.min, x, axes),
    "BroadcastTo": lambda _, x, dims: np.broadcast_to(x, _axes(dims)),
    "Sum": lambda _, x, axes: x.sum(_axes(axes)),
    "Cumsum": _cumsum,
    "Prod": lambda _, x, axes: x.prod(_axes(axes)),
    "Range": lambda _, *bounds: range(*(bound.item() for bound in bounds)),
    "Fill": lambda _, dims, x: np.broadcast_to(x, _axes(dims)),
    "Pack": lambda attrs, *xs: np.stack(xs, attrs["axis"]),
    "Unpack": lambda attrs, x: np.moveaxis(x, attrs["axis"], 0),
    "Concat": lambda _, axis, *xs: np.concatenate(xs, axis.item()),
    "ConcatV2": lambda _, *xs: np.concatenate(xs[:-1], xs[-1].item()),
    "BroadcastArgs": _broadcast,
    "ReverseV2": lambda _, x, axes: np.flip(x, _axes(axes)),
    "Transpose": lambda _, x, perm: x.transpose(_axes(perm)),
    "Slice": _slice,
    "StridedSlice": _strided_slice,
    "GatherV2": _gather,
}


def _is_small(x: Partial) -> bool:
    return x.dims.complete and x.dims.size <= MAX_VALUES


def _array(x: Partial) -> Any:
    elements = x.value or [None] * x.dims.size
    return np.array([UNKNOWN if e is None else e for e in elements], object).reshape(x.dims)


def follow(
    op: str, attrs: Mapping[str, Any], inputs: Sequence[Partial], outputs: list[Partial]
) -> list[Partial]:
    """The outputs, with as much of their contents as follows from the inputs'."""
    if op == "Pack":  # An input of unknown rank has the shape of the others.
        inputs = [x._replace(shape=outputs[0].dims.splice(attrs["axis"]).shape) for x in inputs]
    if (
        op in _FOLDS
        and any(x.value is not None for x in inputs)
        and all(attrs.get(name) in (None, dtypes.int32, dtypes.int64) for name in _TYPE_ATTRS)
        and all(map(_is_small, [*inputs, *outputs]))
    ):
        # Bad indices and divisors are for the kernel to report, if the op ever runs.
        with contextlib.suppress(Unknowable, IndexError, TypeError, ValueError, ZeroDivisionError):
            elements = np.asarray(_FOLDS[op](attrs, *map(_array, inputs)), object)
            rows = elements.reshape(len(outputs), outputs[0].dims.size)
            values = [
                tuple(e if type(e) is int and abs(e) < _LIMIT else None for e in row)
                for row in rows
            ]
            return [
                y if set(value) == {None} else y._replace(value=value)
                for y, value in zip(outputs, values)
            ]
    return outputs
