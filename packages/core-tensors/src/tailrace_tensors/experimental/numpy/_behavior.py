"""The switch that makes every tensor and variable behave as NumPy's arrays do."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

import tailrace_tensors as tf
from tailrace_tensors._core.indexing import getitem
from tailrace_tensors._values.tensors import Operand
from tailrace_tensors.experimental.numpy import _elementwise, _layout, _reductions, _selecting
from tailrace_tensors.experimental.numpy._promotion import asarray, preferences, promoted

_OPERATORS = """add radd sub rsub mul rmul truediv rtruediv floordiv rfloordiv mod rmod pow rpow
    lt le gt ge eq ne"""
_NUMBERS = (Operand, np.ndarray, np.generic, int, float, complex)


def _promoting(plain: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def method(self: Any, other: Any) -> Any:
        if isinstance(other, _NUMBERS) and self.dtype.name != "string":
            self, other = promoted(self, other)
        return plain(self, other)

    return method


def _is_array(index: Any) -> bool:
    if not isinstance(index, (list, np.ndarray, Operand)):
        return False
    index = asarray(index)
    return index.ndim != 0 and not index.dtype.is_bool


def _indexed(self: Any, index: Any) -> Any:
    """Indexing, in which arrays of integers may stand side by side."""
    items = index if isinstance(index, tuple) else (index,)
    if not any(map(_is_array, items)):
        return getitem(self, index)
    places = [n for n, x in enumerate(items) if not (x is None or x is ... or type(x) is slice)]
    first, count = places[0], len(places)
    if places[-1] - first >= count:
        raise NotImplementedError("Arrays of indices must not have slices between them.")
    x = getitem(self, (*items[:first], *[slice(None)] * count, *items[first + count :]))
    axis = x.ndim - len(items) + first if any(i is ... for i in items[:first]) else first
    sizes = tf.unstack(tf.shape(x, "int64"))
    flat: Any = 0
    for place, size in zip(places, sizes[axis:]):
        positions = _selecting.take(tf.range(size), items[place], mode="raise")
        flat = flat * size + positions
    merged = [*sizes[:axis], _reductions.prod(sizes[axis : axis + count]), *sizes[axis + count :]]
    return tf.gather(tf.reshape(x, merged), flat, axis=axis)


def _spread(function: Callable[..., Any]) -> Callable[..., Any]:
    """A method that takes sizes or axes together, or one by one."""
    return lambda self, *args, **kwargs: function(
        self, *((args,) if len(args) > 1 else args), **kwargs
    )


@functools.cache
def _install() -> None:
    methods = {
        **{
            f"__{name}__": _promoting(getattr(Operand, f"__{name}__"))
            for name in _OPERATORS.split()
        },
        "__matmul__": _reductions.matmul,
        "__rmatmul__": lambda self, other: _reductions.matmul(other, self),
        "__round__": _elementwise.around,
        "__getitem__": _indexed,
        "T": property(_layout.transpose),
        "size": property(_layout.size),
        "astype": asarray,
        "clip": _elementwise.clip,
        "flatten": _layout.flatten,
        "max": _reductions.max,
        "min": _reductions.min,
        "ravel": _layout.ravel,
        "reshape": _spread(_layout.reshape),
        "tolist": lambda self: np.asarray(self).tolist(),
        "transpose": _spread(_layout.transpose),
    }
    for name, method in methods.items():
        setattr(Operand, name, method)


def experimental_enable_numpy_behavior(
    prefer_float32: bool = False, dtype_conversion_mode: str = "legacy"
) -> None:
    """From now on operators promote dtypes, and tensors have NumPy's methods and indexing."""
    if dtype_conversion_mode != "legacy":
        raise ValueError(f"Only the mode 'legacy' is supported, not {dtype_conversion_mode!r}.")
    preferences["float32"] = prefer_float32
    _install()
