"""Python's built-in functions, for the tensors of a graph."""

from __future__ import annotations

import functools
import itertools
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import tailrace_tensors as tf
from tailrace_formats import DType, dtypes
from tailrace_graphs._autograph.symbols import is_staged
from tailrace_tensors import math, strings
from tailrace_tensors.dtypes import cast
from tailrace_tensors.extend import context, static_value


def _length(x: Any) -> Any:
    if isinstance(x, tf.TensorArray):
        return x.size()
    if x.shape.rank == 0:
        raise ValueError(f"A scalar has no length, and cannot be looped over: {x!r}.")
    if x.shape.rank and x.shape[0] is not None:
        return x.shape[0]
    return x.nrows(dtypes.int32) if isinstance(x, tf.RaggedTensor) else tf.shape(x)[0]


class Rows:
    """What a `for` loop in a graph takes its items from: here a dense or ragged tensor."""

    def __init__(self, tensor: Any) -> None:
        self._tensor = tensor

    def count(self) -> Any:
        """How many items there are."""
        return _length(self._tensor)

    def reader(self) -> Callable[[Any], Any]:
        """What gives the item with a number. It is made before the loop, and called within."""
        if isinstance(x := self._tensor, tf.RaggedTensor):
            return x.__getitem__
        return tf.TensorArray(x.dtype, self.count(), element_shape=x.shape[1:]).unstack(x).read


class _Range(Rows):
    """A range is never made, since its size would be a shape that depends on the data."""

    def count(self) -> Any:
        if (size := self._tensor.shape[0]) is not None:
            return size
        start, limit, delta = self._tensor.op.inputs
        is_whole = start.dtype.is_integer
        steps = -((start - limit) // delta) if is_whole else math.ceil((limit - start) / delta)
        return math.maximum(cast(steps, dtypes.int32), 0)

    def reader(self) -> Callable[[Any], Any]:
        start, _, delta = self._tensor.op.inputs
        if static_value(start) == 0 and static_value(delta) == 1:
            return lambda number: cast(number, start.dtype)
        return lambda number: start + cast(number, start.dtype) * delta


class _Zipped(Rows):
    """`zip` or `enumerate` of tensors. Outside a `for` statement it is Python's iterable."""

    def __init__(self, tensors: Sequence[Any], start: Any = None) -> None:
        self._tensors, self._start = tensors, start

    def __iter__(self) -> Iterator[Any]:
        numbers = [] if self._start is None else [itertools.count(self._start)]
        return zip(*numbers, *self._tensors)

    def _parts(self) -> list[Any]:
        return list(map(rows_of, self._tensors))

    def count(self) -> Any:
        counts = [part.count() for part in self._parts()]
        return min(counts) if {int} == set(map(type, counts)) else math.reduce_min(counts)

    def reader(self) -> Callable[[Any], Any]:
        readers: list[Any] = [] if self._start is None else [lambda number: number + self._start]
        readers += [part.reader() for part in self._parts()]
        return lambda number: tuple(read(number) for read in readers)


def rows_of(items: Any) -> Rows | None:
    """The items of what a graph can loop over by number, or None."""
    if isinstance(items, (Rows, tf.RaggedTensor)):
        return items if isinstance(items, Rows) else Rows(items)
    if not is_staged(items):
        return None
    is_range = getattr(getattr(items, "op", None), "type", "") == "Range"
    return _Range(items) if is_range else Rows(tf.convert_to_tensor(items))


def _has_rows(x: Any) -> bool:
    return is_staged(x) or isinstance(x, (Rows, tf.RaggedTensor))


def _number(dtype: DType, x: Any) -> Any:
    return strings.to_number(x, dtype) if x.dtype is dtypes.string else cast(x, dtype)


def _range(*bounds: Any) -> Any:
    """Python's is empty where `tf.range` would refuse its bounds."""
    start, limit, *delta = (0, *bounds) if len(bounds) == 1 else bounds
    return tf.range(start, limit if delta else math.maximum(start, limit), *delta)


def _extreme(of_two: Callable[..., Any], of_all: Callable[..., Any], *args: Any) -> Any:
    return functools.reduce(of_two, args) if len(args) > 1 else of_all(*args)


def _any_staged(*args: Any) -> bool:
    return any(map(is_staged, args))


def _are_datasets(*args: Any) -> bool:
    return all(hasattr(type(x), "element_spec") and hasattr(x, "cardinality") for x in args)


def _overload(builtin: Any, applies: Callable[..., bool], staged: Callable[..., Any]) -> Any:
    def call(*args: Any, **kwargs: Any) -> Any:
        is_plain = context.graph is None or kwargs.keys() - {"start", "strict"} or not args
        return (builtin if is_plain or not applies(*args) else staged)(*args, **kwargs)

    return call


def _print(*args: Any, **kwargs: Any) -> None:
    if not _any_staged(*args):
        return print(*args, **kwargs)
    options = {key: kwargs[key] for key in ("sep", "end") if key in kwargs}
    tf.print(*args, output_stream=kwargs.get("file") or sys.stdout, **options)


_OVERLOADS: dict[Any, tuple[Callable[..., bool], Callable[..., Any]]] = {
    len: (lambda x: is_staged(x) or isinstance(x, (tf.TensorArray, tf.RaggedTensor)), _length),
    range: (_any_staged, _range),
    int: (lambda x, *base: is_staged(x) and not base, functools.partial(_number, dtypes.int32)),
    float: (is_staged, functools.partial(_number, dtypes.float32)),
    max: (_any_staged, functools.partial(_extreme, math.maximum, math.reduce_max)),
    min: (_any_staged, functools.partial(_extreme, math.minimum, math.reduce_min)),
    any: (is_staged, math.reduce_any),
    all: (is_staged, math.reduce_all),
    sorted: (is_staged, tf.sort),
    enumerate: (lambda x, *start: _has_rows(x), lambda x, start=0: _Zipped([x], start)),
    zip: (lambda *xs: all(map(_has_rows, xs)), lambda *xs, strict=False: _Zipped(xs)),
}
_ON_DATASETS: dict[Any, tuple[Callable[..., bool], Callable[..., Any]]] = {
    len: (_are_datasets, lambda x: x.cardinality()),
    enumerate: (lambda x, *start: _are_datasets(x), lambda x, start=0: x.enumerate(start)),
    zip: (_are_datasets, lambda *xs, strict=False: xs[0].zip(xs)),
    map: (lambda f, *xs: bool(xs) and _are_datasets(*xs), lambda f, *xs: xs[0].zip(xs).map(f)),
    filter: (lambda f, x: _are_datasets(x), lambda f, x: x.filter(f)),
    any: (_are_datasets, lambda x: x.reduce(False, math.logical_or)),
    all: (_are_datasets, lambda x: x.reduce(True, math.logical_and)),
}
REPLACEMENTS = {builtin: _overload(builtin, *row) for builtin, row in _OVERLOADS.items()}
for _builtin, _row in _ON_DATASETS.items():
    REPLACEMENTS[_builtin] = _overload(REPLACEMENTS.get(_builtin, _builtin), *_row)
REPLACEMENTS[print] = _print
