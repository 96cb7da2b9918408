"""What many rules need. Shapes may be only partly known, since rules also build graphs."""

from __future__ import annotations

from typing import Any

from tailrace_tensors.extend import ops


def shape_of(x: Any) -> Any:
    """A tensor's shape, as an op takes it: a tuple if it is known, and otherwise a tensor."""
    shape = x.shape
    return tuple(shape) if shape.is_fully_defined() and shape.rank else ops.Shape(x)


def conj(x: Any) -> Any:
    """The complex conjugate, which for a real tensor costs nothing."""
    return ops.Conj(x) if x.dtype.is_complex else x


def unbroadcast(g: Any, x: Any) -> Any:
    """The gradient for `x`, from that for `x` broadcast to the shape of `g`."""
    given, wanted = g.shape, x.shape
    if not (given.is_fully_defined() and wanted.is_fully_defined()):
        shape = ops.Shape(x)
        return ops.Reshape(ops.Sum(g, ops.BroadcastGradientArgs(ops.Shape(g), shape)[1]), shape)
    if given == wanted:
        return g
    sizes = [1] * (len(given) - len(wanted)) + list(wanted)
    axes = [axis for axis, size in enumerate(given) if size != sizes[axis]]
    return ops.Reshape(ops.Sum(g, axes) if axes else g, shape_of(x))
