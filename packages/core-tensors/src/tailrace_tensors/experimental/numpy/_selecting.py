"""Choosing and ordering elements."""

from __future__ import annotations

from typing import Any

import tailrace_tensors as tf
from tailrace_tensors import _ops as ops
from tailrace_tensors._values.tensors import Tensor
from tailrace_tensors.experimental.numpy._layout import along, broadcast_to, moveaxis, shape
from tailrace_tensors.experimental.numpy._promotion import asarray, promoted


def select(condlist: Any, choicelist: Any, default: Any = 0) -> Tensor:
    """Each element from the first choice whose condition holds there, or else `default`."""
    if len(condlist) != len(choicelist) or not len(condlist):
        raise ValueError(
            f"select needs as many choices as conditions, and at least one, but has "
            f"{len(choicelist)} and {len(condlist)}."
        )
    *choices, result = promoted(*choicelist, default)
    for condition, choice in reversed(list(zip(condlist, choices))):
        result = ops.SelectV2(asarray(condition, bool), choice, result)
    return result


def where(condition: Any, x: Any = None, y: Any = None) -> Any:
    if (x is None) != (y is None):
        raise ValueError("where takes both x and y, or neither.")
    return nonzero(condition) if x is None else select([condition], [x], y)


def nonzero(a: Any) -> list[Tensor]:
    return tf.unstack(ops.Where(asarray(a, bool)), axis=1)


def compress(condition: Any, a: Any, axis: Any = None) -> Any:
    return take(a, nonzero(condition)[0], axis, mode="raise")


def take(a: Any, indices: Any, axis: Any = None, out: None = None, mode: str = "clip") -> Any:
    if out is not None or mode not in ("clip", "raise", "wrap"):
        raise ValueError(f"take has no out, and its mode is clip, raise or wrap, not {mode!r}.")
    a, axis = along(a, axis)
    indices, count = asarray(indices, int), asarray(shape(a)[axis], int)
    if mode == "raise":
        indices = ops.SelectV2(indices < 0, indices + count, indices)
    else:
        indices = indices % count if mode == "wrap" else tf.clip_by_value(indices, 0, count - 1)
    return tf.gather(a, indices, axis=axis)


def take_along_axis(arr: Any, indices: Any, axis: Any) -> Any:
    arr, axis = along(arr, axis)
    arr, indices = moveaxis(arr, axis, -1), moveaxis(asarray(indices, int), axis, -1)
    indices = ops.SelectV2(indices < 0, indices + asarray(shape(arr)[-1], int), indices)
    batch = ops.BroadcastArgs(shape(arr)[:-1], shape(indices)[:-1])
    arr, indices = (broadcast_to(x, tf.concat([batch, shape(x)[-1:]], 0)) for x in (arr, indices))
    return moveaxis(tf.gather(arr, indices, batch_dims=arr.ndim - 1), -1, axis)


def sort(a: Any, axis: Any = -1, kind: str = "quicksort", order: None = None) -> Any:
    return tf.sort(*along(a, axis))


def argsort(a: Any, axis: Any = -1, kind: str = "quicksort", order: None = None) -> Any:
    return asarray(tf.argsort(*along(a, axis), stable=True), int)


def argmax(a: Any, axis: Any = None) -> Any:
    return ops.ArgMax(*along(a, axis))


def argmin(a: Any, axis: Any = None) -> Any:
    return ops.ArgMin(*along(a, axis))
