"""What many rules need. Shapes may be only partly known, since rules also build graphs."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tailrace_gradients._registry import flat_gradient
from tailrace_gradients._spaces import dense
from tailrace_tensors.extend import Record, ops


def shape_of(x: Any, dtype: Any = None) -> Any:
    """A tensor's shape, as an op takes it: a tuple if it is known, and otherwise a tensor."""
    shape = x.shape
    return tuple(shape) if shape.is_fully_defined() and shape.rank else ops.Shape(x, out_type=dtype)


def conj(x: Any) -> Any:
    """The complex conjugate, which for a real tensor costs nothing."""
    return ops.Conj(x) if x.dtype.is_complex else x


def _may_stretch(other: Any, x: Any) -> bool:
    """Whether broadcasting against `other` may repeat `x` along an axis of unknown size."""
    if other.shape.rank is None:
        return True
    pairs = zip(list(x.shape)[::-1], list(other.shape)[::-1])
    return any(ours is None and theirs != 1 for ours, theirs in pairs)


def unbroadcast(g: Any, x: Any, operands: Sequence[Any] = ()) -> Any:
    """The gradient for `x`, from that for `x` broadcast to the shape of `g`.

    The `operands` that were broadcast together may show that an unknown size needs no summing.
    """
    given, wanted = g.shape, x.shape
    is_known = wanted.is_fully_defined()
    if is_known and given == wanted:
        return g
    if None in (given.rank, wanted.rank) or not (
        is_known or (operands and not any(_may_stretch(y, x) for y in operands if y is not x))
    ):
        shape = ops.Shape(x)
        return ops.Reshape(ops.Sum(g, ops.BroadcastGradientArgs(ops.Shape(g), shape)[1]), shape)
    extra = len(given) - len(wanted)
    pairs = enumerate(zip(list(given)[extra:], wanted))
    stretched = [axis for axis, (theirs, ours) in pairs if ours == 1 != theirs]
    for axes, keep_dims in (range(extra), False), (stretched, True):
        if axes:  # An op takes one number more quickly than a list.
            g = ops.Sum(g, list(axes) if len(axes) > 1 else axes[0], keep_dims=keep_dims)
    return g


def partials(table: Mapping[str, Sequence[Callable[..., Any] | None]]) -> None:
    """Register ops that broadcast. Keys are op names, parted by spaces.

    Each input has None, or `f(g, *inputs)`, which gives its gradient in the shape of the output.
    """

    def register(names: str, functions: Sequence[Callable[..., Any] | None]) -> None:
        @flat_gradient(*names.split())
        def rule(op: Record, gradients: Sequence[Any], wanted: Sequence[bool]) -> list[Any]:
            g, inputs = dense(gradients[0]), op.inputs
            return [
                unbroadcast(f(g, *inputs), x, inputs) if f and is_wanted else None
                for f, x, is_wanted in zip(functions, inputs, wanted)
            ]

    for row in table.items():
        register(*row)


def slopes(table: Mapping[str, Callable[[Any, Any], Any]]) -> None:
    """Register functions of one tensor, by their derivatives in terms of x and the result y."""

    def register(names: str, slope: Callable[[Any, Any], Any]) -> None:
        @flat_gradient(*names.split())
        def rule(op: Record, gradients: Sequence[Any], wanted: Sequence[bool]) -> list[Any]:
            return [dense(gradients[0]) * slope(conj(op.inputs[0]), conj(op.outputs[0]))]

    for row in table.items():
        register(*row)
