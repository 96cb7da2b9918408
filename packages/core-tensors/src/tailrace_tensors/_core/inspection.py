"""Questions about a tensor: its shape, its kind and its value."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np

import tailrace_formats
from tailrace_formats import dtypes, protos
from tailrace_tensors import _ops as ops
from tailrace_tensors._core.shapes import computed
from tailrace_tensors._overloads import overloadable
from tailrace_tensors._values.indexed_slices import IndexedSlices
from tailrace_tensors._values.ragged_factories import Partitioned
from tailrace_tensors._values.shapes import TensorShape
from tailrace_tensors._values.sparse import SparseTensor
from tailrace_tensors._values.tensors import Operand, Tensor, constant, convert_to_tensor


@overloadable
def shape(input: Any, out_type: Any = None, name: str | None = None) -> Tensor:
    """The size of each axis, as a vector."""
    return ops.Shape(convert_to_tensor(input), out_type=out_type)


def shape_n(input: Any, out_type: Any = dtypes.int32, name: str | None = None) -> list[Tensor]:
    """The shape of each tensor."""
    return ops.ShapeN(input, out_type=out_type)


@overloadable
def size(input: Any, out_type: Any = None, name: str | None = None) -> Tensor:
    """The number of elements."""
    return ops.Size(convert_to_tensor(input), out_type=out_type)


@overloadable
def rank(input: Any, name: str | None = None) -> Tensor:
    """The number of axes."""
    return ops.Rank(convert_to_tensor(input))


def ensure_shape(x: Any, shape: Any, name: str | None = None) -> Tensor:
    """`x`, after checking that it fits a partly known shape."""
    return ops.EnsureShape(x, shape=TensorShape(shape))


@overloadable
def broadcast_dynamic_shape(shape_x: Any, shape_y: Any) -> Tensor:
    """The shape that two shapes broadcast to, as a tensor."""
    return ops.BroadcastArgs(shape_x, shape_y)


def broadcast_static_shape(shape_x: Any, shape_y: Any) -> TensorShape:
    """The shape that two partly known shapes broadcast to."""
    x, y = TensorShape(shape_x), TensorShape(shape_y)
    if not (x and y):
        return TensorShape(None)
    sizes = []
    for pair in itertools.zip_longest(x[::-1], y[::-1], fillvalue=1):
        known = set(pair) - {1, None}
        if len(known) > 1:
            raise ValueError(f"The shapes {x} and {y} do not broadcast.")
        sizes.append(known.pop() if known else None if None in pair else 1)
    return TensorShape(sizes[::-1])


def is_tensor(x: Any) -> bool:
    """Whether this is a tensor of any layout or a variable, and not just convertible."""
    layouts = Operand, SparseTensor, IndexedSlices, Partitioned
    return isinstance(x, layouts) or getattr(x, "is_tensor_like", False) is True


def is_symbolic_tensor(tensor: Any) -> bool:
    """Whether this is a tensor in a graph, which has no value until the graph runs."""
    return isinstance(tensor, Tensor) and hasattr(convert_to_tensor(tensor), "value_index")


def get_static_value(tensor: Any, partial: bool = False) -> Any:
    """A tensor's value in NumPy, None if it can change, and anything else as it is.

    With `partial`, a vector of which some elements are known has None for the others.
    """
    if isinstance(tensor, Tensor):
        if (value := tensor._static_value()) is not None:
            return value.copy()[()]
        known = getattr(convert_to_tensor(tensor), "known", None)
        if partial and known and known.value is not None:
            return np.array(known.value, object).reshape(known.shape)
        return None
    return None if is_tensor(tensor) else tensor


def make_tensor_proto(
    values: Any,
    dtype: Any = None,
    shape: Any = None,
    verify_shape: bool = False,
    allow_broadcast: bool = False,
) -> Any:
    """A `TensorProto` of `values`. If they are too few for `shape`, the last is repeated."""
    if isinstance(values, protos.TensorProto):
        return values
    if verify_shape and allow_broadcast:
        raise ValueError("verify_shape and allow_broadcast exclude each other.")
    return computed(
        lambda tensor: _proto(tensor, shape, verify_shape, allow_broadcast),
        convert_to_tensor(values, dtype),
    )


def _proto(tensor: Tensor, shape: Any, verify_shape: bool, allow_broadcast: bool) -> Any:
    if shape is not None and tensor.shape != shape:
        had, wanted = int(size(tensor)), TensorShape(shape).num_elements() or 0
        if verify_shape:
            raise TypeError(f"Expected values of shape {tuple(shape)}, but got {tensor.shape}.")
        if had > wanted and not (allow_broadcast and had == 1):
            raise ValueError(f"The shape {tuple(shape)} has no room for {had} values.")
        if 1 < had < wanted and not allow_broadcast:
            positions = ops.Minimum(ops.Range(0, wanted, 1), had - 1)
            tensor = ops.GatherV2(ops.Reshape(tensor, [-1]), positions, 0)
        tensor = constant(tensor, shape=shape)
    array = tensor.__array__(copy=False)
    return tailrace_formats.make_tensor_proto(array, tensor.dtype)
