"""Asking for shapes, changing them, and making arrays of a given shape.

A resource or a variant is a bare Python object, which TensorFlow sees as a scalar.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from tailrace_base.errors import InvalidArgumentError
from tailrace_formats import DType, Shape
from tailrace_tensors._kernels.array.operands import (
    allocatable,
    axis_of,
    filled,
    ranked,
    scalar,
    sizes,
    vector,
    zeros,
)
from tailrace_tensors._runtime import Array, Composite, Namespace, kernel, require
from tailrace_tensors._runtime.backend import is_jax_array
from tailrace_tensors._values.shapes import TensorShape


@kernel("Identity", "IdentityN", "Snapshot", "DeepCopy", "GuaranteeConst", "RefIdentity")
@kernel("StopGradient", "PreventGradient", "DebugGradientIdentity", "DebugGradientRefIdentity")
def identity(xp: Namespace, value: Any) -> Any:
    return value


def _is_array(x: Any) -> bool:
    return type(x) is np.ndarray or is_jax_array(x)


@kernel("Shape", shape_only=True)
def shape_of(xp: Namespace, x: Any) -> tuple[int, ...]:
    return x.shape if _is_array(x) else ()


kernel("ShapeN", shape_only=True)(lambda xp, values: [shape_of(xp, x) for x in values])
kernel("Size", shape_only=True)(lambda xp, x: math.prod(shape_of(xp, x)))
kernel("Rank", shape_only=True)(lambda xp, x: len(shape_of(xp, x)))


@kernel("EnsureShape")
def ensure_shape(xp: Namespace, x: Any, *, shape: Shape) -> Any:
    if (actual := shape_of(xp, x)) != shape and not TensorShape(shape).is_compatible_with(actual):
        raise InvalidArgumentError(f"expected shape {shape}, but the tensor has shape {actual}.")
    return x


@kernel("Reshape", static=("shape",))
def reshape(xp: Namespace, x: Array, shape: Array) -> Array:
    wanted = ranked(shape, "shape", 0, 1).ravel().tolist()
    if -1 in wanted:  # Zeros are left out of the count when both shapes have them: NumPy gives up.
        have = math.prod(filter(None, x.shape)) if 0 in wanted else x.size
        wanted[wanted.index(-1)] = have // abs(math.prod(filter(None, wanted)))
    if math.prod(wanted) != x.size or min(wanted, default=0) < 0:
        raise InvalidArgumentError(
            f"a tensor of shape {x.shape} has {x.size} values, which do not fit {shape.tolist()}."
        )
    return x.reshape(wanted)


@kernel("ExpandDims", static=("dim",))
def expand_dims(xp: Namespace, x: Array, dim: Array) -> Array:
    axis = axis_of(scalar(dim, "dim"), x.ndim + 1, "dim")
    return x.reshape(*x.shape[:axis], 1, *x.shape[axis:])


@kernel("Squeeze")
def squeeze(xp: Namespace, x: Array, *, squeeze_dims: tuple[int, ...]) -> Array:
    return x.squeeze(tuple({axis_of(axis, x.ndim) for axis in squeeze_dims}) or None)


@kernel("Bitcast")
def bitcast(xp: Namespace, x: Array, *, type: DType) -> Array:
    shape, parts = x.shape, type.size // x.dtype.itemsize
    if parts > 1:
        require(
            shape[-1:] == (parts,), f"the last axis of {shape} must be {parts} for {type.name}."
        )
        shape = shape[:-1]
    elif not parts:
        shape = (*shape, x.dtype.itemsize // type.size)
    return x.ravel().view(type.np).reshape(shape)


@kernel("Fill", static=("dims",))
def fill(xp: Namespace, dims: Array, value: Array) -> Array:
    shape = sizes(ranked(dims, "dims", 0, 1).ravel())
    return filled(xp, shape, ranked(value, "value", 0, 1).reshape(()))


@kernel("Empty", static=("shape",))
def empty(xp: Namespace, shape: Array, *, dtype: DType) -> Array:
    return zeros(xp, sizes(shape), dtype.np)


@kernel("ZerosLike")
def zeros_like(xp: Namespace, x: Any) -> Any:
    """A variant, such as a list, keeps its form, with zeros for the arrays in it."""
    if isinstance(x, Composite):
        fixed, values = x.parts()
        return x.from_parts(fixed, [zeros_like(xp, value) for value in values])
    if _is_array(x):
        return zeros(xp, x.shape, x.dtype)
    return x.zeros_like() if hasattr(x, "zeros_like") else x


@kernel("OnesLike")
def ones_like(xp: Namespace, x: Array) -> Array:
    return filled(xp, x.shape, np.ones((), x.dtype))


@kernel("BroadcastTo", static=("shape",))
def broadcast_to(xp: Namespace, x: Array, shape: Array) -> Array:
    return xp.broadcast_to(x, sizes(shape))


def _aligned(s0: Array, s1: Array) -> list[tuple[int, int]]:
    """The sizes that meet on each axis when two shapes broadcast."""
    a, b = vector(s0, "s0"), vector(s1, "s1")
    met = list(zip([1] * (len(b) - len(a)) + a, [1] * (len(a) - len(b)) + b))
    require(all(m == n or 1 in (m, n) for m, n in met), f"shapes {a} and {b} do not broadcast.")
    return met


@kernel("BroadcastArgs", static=("s0", "s1"))
def broadcast_args(xp: Namespace, s0: Array, s1: Array) -> list[int]:
    return [n if m == 1 else m for m, n in _aligned(s0, s1)]


@kernel("BroadcastGradientArgs", static=("s0", "s1"))
def broadcast_gradient_args(xp: Namespace, s0: Array, s1: Array) -> tuple[list[int], ...]:
    met = [] if np.array_equal(s0, s1) else _aligned(s0, s1)
    return tuple([axis for axis, pair in enumerate(met) if pair[side] == 1] for side in (0, 1))


@kernel("Tile", static=("multiples",))
def tile(xp: Namespace, x: Array, multiples: Array) -> Array:
    counts = sizes(multiples, "multiples")
    if len(counts) != x.ndim:
        require(False, f"multiples {counts} needs one entry for each of {x.shape}.")
    shape = allocatable([count * size for count, size in zip(counts, x.shape)])
    if xp is np and all(1 in pair for pair in zip(counts, x.shape)):
        (result := np.empty(shape, x.dtype))[...] = x
        return result
    return xp.tile(x, counts) if all(shape) else zeros(xp, shape, x.dtype)


@kernel("ToBool")
def to_bool(xp: Namespace, x: Array) -> Array:
    return x.size > 0 if x.ndim else x.astype(bool)
