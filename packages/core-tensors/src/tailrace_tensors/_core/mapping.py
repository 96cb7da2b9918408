"""Functions applied along the first axis of a structure of tensors.

Eagerly they are loops of Python's. In a graph, the function is traced into one `While`.
"""

from __future__ import annotations

import functools
import importlib
import itertools
from collections.abc import Callable
from typing import Any

from tailrace_tensors import _ops as ops
from tailrace_tensors import nest
from tailrace_tensors._context import context
from tailrace_tensors._core.control import require_callable, without_gradient
from tailrace_tensors._core.creation import zeros
from tailrace_tensors._core.row_loops import Columns, Rows
from tailrace_tensors._core.shapes import larger, size_of
from tailrace_tensors._values.ragged import RaggedTensor, RaggedTensorSpec
from tailrace_tensors._values.sparse import SparseTensor
from tailrace_tensors._values.specs import CompositeTensor, TensorSpec, TypeSpec
from tailrace_tensors._values.tensors import convert_to_tensor


def _tensors(structure: Any) -> Any:
    return nest.map_structure(
        lambda x: x if isinstance(x, CompositeTensor) else convert_to_tensor(x), structure
    )


def _rows_of(x: Any) -> list[Any]:
    if x.shape.rank == 0:
        raise ValueError(f"elems must have a first axis, but has the scalar {x}. Is it a list?")
    if isinstance(x, SparseTensor):
        owners, count = ops.Cast(x.indices[:, 0], DstT="int32"), int(x.dense_shape[0])
        parts = (
            ops.DynamicPartition(part, owners, num_partitions=count)
            for part in (x.indices[:, 1:], x.values)
        )
        return [SparseTensor(at, values, x.dense_shape[1:]) for at, values in zip(*parts)]
    return list(x) if isinstance(x, RaggedTensor) else ops.Unpack(x, num=len(x))


def _rows(elems: Any) -> list[Any]:
    """For each position along the first axis, the structure of the slices there."""
    columns = [_rows_of(x) for x in nest.flatten(_tensors(elems))]
    if len(lengths := set(map(len, columns))) != 1:
        raise ValueError(f"elems must share one first size, but has {sorted(lengths)}.")
    return [nest.pack_sequence_as(elems, row) for row in zip(*columns)]


def _stacked(signature: Any, rows: list[Any]) -> Any:
    """Results of one structure as one. A leaf of `signature` is a dtype, a spec or an example."""

    def stack(leaf: Any, *items: Any) -> Any:
        if isinstance(leaf, RaggedTensorSpec) or any(isinstance(x, RaggedTensor) for x in items):
            return importlib.import_module("tailrace_tensors.ragged._layout").batch(items, leaf)
        if items and isinstance(items[0], SparseTensor):
            sparse = importlib.import_module("tailrace_tensors.sparse")
            return sparse.concat(0, [sparse.expand_dims(x, 0) for x in items], True)
        dtype = getattr(leaf, "dtype", leaf)
        if not items:
            is_known = isinstance(leaf, TypeSpec) and leaf.shape.is_fully_defined()  # type: ignore[attr-defined]
            return zeros([0, *(leaf.shape if is_known else ())], dtype)
        return ops.Pack([convert_to_tensor(x, dtype_hint=dtype) for x in items], T=dtype)

    return nest.map_structure(stack, signature, *rows, check_types=False)


def map_fn(
    fn: Callable[[Any], Any],
    elems: Any,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    name: str | None = None,
    fn_output_signature: Any = None,
) -> Any:
    """`fn` of each slice, stacked. Give `fn_output_signature` if results are unlike the slices."""
    require_callable(fn=fn)
    signature = dtype if fn_output_signature is None else fn_output_signature
    if context.graph is not None:
        rows = Rows(_tensors(elems))
        if signature is None:
            specs = [x.dtype if isinstance(x, TensorSpec) else x for x in rows.specs]
            signature = nest.pack_sequence_as(elems, specs)
        columns = Columns(signature, rows, infer_shape)

        def step(arrays: Any, index: Any) -> Any:
            return columns.written(arrays, index, fn(rows[index]))

        arrays = rows.fold(step, columns.empty, 0, False, name=name or "map")
        return without_gradient(columns.stacked(arrays), not back_prop)
    if signature is None:
        signature = _signature_of(_tensors(elems))
    return _stacked(signature, [fn(row) for row in _rows(elems)])


def _signature_of(example: Any) -> Any:
    return nest.map_structure(
        lambda x: x._type_spec if isinstance(x, CompositeTensor) else x.dtype, example
    )


def _first_size(x: Any) -> Any:
    if x.shape[0] is not None or isinstance(x, CompositeTensor):
        return x.shape[0] or 0
    return size_of(ops.Shape(x)[0])


def _repeated(x: Any, count: Any) -> Any:
    if isinstance(x, CompositeTensor) or x.shape[0] not in (1, None):
        return x
    return ops.BroadcastTo(x, ops.ConcatV2([[count], ops.Shape(x)[1:]], 0))


def vectorized_map(
    fn: Callable[[Any], Any], elems: Any, fallback_to_while_loop: bool = True, warn: bool = True
) -> Any:
    """`fn` of each slice, stacked, with one call for each. A first axis of size 1 broadcasts."""
    elems = _tensors(elems)
    count = functools.reduce(larger, map(_first_size, nest.flatten(elems)))
    elems = nest.map_structure(lambda x: _repeated(x, count), elems)
    if context.graph is not None:
        with context.graph.scratch():
            signature = _signature_of(_tensors(fn(Rows(elems)[0])))
        return map_fn(fn, elems, fn_output_signature=signature)
    results = [_tensors(fn(row)) for row in _rows(elems)]
    return _stacked(results[0] if results else elems, results)


def _steps(elems: Any, initializer: Any, reverse: bool) -> list[Any]:
    """The slices in order, after the initializer if there is one."""
    rows = _rows(elems)[:: -1 if reverse else 1]
    if initializer is None and not rows:
        raise ValueError("elems is empty, so an initializer is needed.")
    return rows if initializer is None else [_tensors(initializer), *rows]


def _start(elems: Any, initializer: Any, reverse: bool) -> tuple[Rows, Any, int]:
    """In a graph: the slices, the first total, and how many slices that has used up."""
    rows = Rows(_tensors(elems))
    if initializer is None:
        return rows, rows[rows.count - 1 if reverse else 0], 1
    return rows, _tensors(initializer), 0


def _fold(name: str, reverse: bool) -> Callable[..., Any]:
    def fold(
        fn: Callable[[Any, Any], Any],
        elems: Any,
        initializer: Any = None,
        parallel_iterations: int = 10,
        back_prop: bool = True,
        swap_memory: bool = False,
        name: str | None = None,
    ) -> Any:
        require_callable(fn=fn)
        if context.graph is None:
            return functools.reduce(fn, _steps(elems, initializer, reverse))
        rows, first, used = _start(elems, initializer, reverse)
        return rows.fold(
            lambda total, index: fn(total, rows[index]), first, used, reverse, back_prop=back_prop
        )

    fold.__name__ = fold.__qualname__ = name
    fold.__doc__ = (
        f"`fn(total, slice)` over the slices, {'last' if reverse else 'first'} one first."
    )
    return fold


foldl = _fold("foldl", reverse=False)
foldr = _fold("foldr", reverse=True)


def scan(
    fn: Callable[[Any, Any], Any],
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    reverse: bool = False,
    name: str | None = None,
) -> Any:
    """The total of `foldl` (with `reverse`, of `foldr`) after each slice, stacked."""
    require_callable(fn=fn)
    if context.graph is not None:
        rows, first, used = _start(elems, initializer, reverse)
        columns = Columns(_signature_of(first), rows, infer_shape)
        arrays = columns.empty
        if used:
            arrays = columns.written(arrays, rows.count - 1 if reverse else 0, first)

        def step(state: Any, index: Any) -> Any:
            total = fn(state[0], rows[index])
            return total, columns.written(state[1], index, total)

        _, arrays = rows.fold(step, (first, arrays), used, reverse, name=name or "scan")
        return without_gradient(columns.stacked(arrays), not back_prop)
    steps = _steps(elems, initializer, reverse)
    totals = list(itertools.accumulate(steps, fn))[initializer is not None :]
    return _stacked(steps[0], totals[:: -1 if reverse else 1])
