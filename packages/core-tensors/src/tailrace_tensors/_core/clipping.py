"""Limits on values and on norms. Gradients may be `IndexedSlices`, which stay so."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tailrace_tensors import _ops as ops
from tailrace_tensors._core.shapes import axis_count
from tailrace_tensors._overloads import overloadable
from tailrace_tensors._values.indexed_slices import IndexedSlices
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor


def _values(t: Any) -> Tensor:
    return convert_to_tensor(t.values if isinstance(t, IndexedSlices) else t)


def _changed(t: Any, change: Callable[[Tensor], Tensor]) -> Any:
    result = change(values := _values(t))
    values.shape.assert_is_compatible_with(result.shape)  # The limits must not broadcast it.
    return (
        IndexedSlices(result, t.indices, t.dense_shape) if isinstance(t, IndexedSlices) else result
    )


@overloadable
def clip_by_value(t: Any, clip_value_min: Any, clip_value_max: Any, name: str | None = None) -> Any:
    """`t` with each element brought within two limits."""
    return _changed(t, lambda x: ops.Maximum(ops.Minimum(x, clip_value_max), clip_value_min))


def clip_by_norm(t: Any, clip_norm: Any, axes: Any = None, name: str | None = None) -> Any:
    """`t` scaled down, if need be, so that its L2 norm over `axes` is at most `clip_norm`."""

    def clip(x: Tensor) -> Tensor:
        over = ops.Range(0, axis_count(x), 1) if axes is None else axes
        squares = ops.Sum(x * x, over, keep_dims=True)
        # The root of zero has no gradient, so it is never taken.
        safe = ops.SelectV2(squares > 0, squares, 1)
        norm = ops.SelectV2(squares > 0, ops.Sqrt(safe), squares)
        return x * clip_norm / ops.Maximum(norm, clip_norm)

    return _changed(t, clip)


def clip_by_global_norm(
    t_list: Any, clip_norm: Any, use_norm: Any = None, name: str | None = None
) -> tuple[list[Any], Tensor]:
    """Tensors scaled alike so that their joint norm is at most `clip_norm`, and the norm before."""
    if not isinstance(t_list, (list, tuple)):
        raise TypeError(f"t_list must be a list of tensors, but is a {type(t_list).__name__}.")
    if use_norm is None:
        halves = [ops.L2Loss(_values(t)) for t in t_list if t is not None]
        use_norm = ops.Sqrt(ops.AddN(halves) * 2)
    norm = convert_to_tensor(use_norm)
    scale = clip_norm * ops.Minimum(1 / norm, ops.OnesLike(norm) / clip_norm)
    scale += norm - norm  # An infinite norm makes every result NaN.
    return [t if t is None else _changed(t, lambda x: x * scale) for t in t_list], norm
