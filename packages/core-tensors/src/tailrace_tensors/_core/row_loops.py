"""The loop that `map_fn`, `scan` and the folds are in a graph, with rows in tensor lists.

A ragged row is kept as a variant, and a sparse one as three strings.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors import nest
from tailrace_tensors._core.control import while_loop
from tailrace_tensors._core.tensor_arrays import TensorArray
from tailrace_tensors._values.ragged import RaggedTensor, RaggedTensorSpec
from tailrace_tensors._values.shapes import TensorShape
from tailrace_tensors._values.sparse import SparseTensor, SparseTensorSpec
from tailrace_tensors._values.specs import TensorSpec, TypeSpec, type_spec_from_value
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor


def _encoded(x: Any, spec: TypeSpec, by_rows: bool) -> Tensor:
    if isinstance(spec, SparseTensorSpec):
        serialize = ops.SerializeManySparse if by_rows else ops.SerializeSparse
        return serialize(x.indices, x.values, x.dense_shape)
    if isinstance(spec, RaggedTensorSpec):
        values, *splits = spec._to_components(x)
        attrs = {"Tsplits": spec.row_splits_dtype, "batched_input": by_rows}
        return ops.RaggedTensorToVariant(splits, values, **attrs)
    return x


def _decoded(x: Tensor, row: Any, outer: Sequence[int | None]) -> Any:
    """One value of the type `row`, or if `outer` has a size, that many as one."""
    shape = list(outer) + row.shape
    if isinstance(row, SparseTensorSpec):
        spec: Any = SparseTensorSpec(shape, row.dtype)
        parts = ops.DeserializeSparse(x, dtype=row.dtype)
    elif isinstance(row, RaggedTensorSpec):
        rank = row.ragged_rank + len(outer)
        shape = [*outer, None, *row.shape[1:]] if outer and row.shape else shape
        spec = RaggedTensorSpec(shape, row.dtype, rank, row.row_splits_dtype)
        types = {"Tvalues": row.dtype, "Tsplits": row.row_splits_dtype}
        splits, values = ops.RaggedTensorFromVariant(
            x, input_ragged_rank=row.ragged_rank, output_ragged_rank=rank, **types
        )
        parts = [values, *splits]
    else:
        spec, parts = TensorSpec(shape), [x]
    for part, known in zip(parts, spec._component_specs):
        part.set_shape(known.shape if spec.shape else None)
    return spec._from_components(parts)


def _row_spec(x: Any) -> TypeSpec:
    if isinstance(x, RaggedTensor):
        return RaggedTensorSpec(x.shape[1:], x.dtype, x.ragged_rank - 1, x.row_splits.dtype)
    return (SparseTensorSpec if isinstance(x, SparseTensor) else TensorSpec)(x.shape[1:], x.dtype)


class Rows:
    """The slices of a structure along its first axis. `size` is their number if that is known."""

    def __init__(self, elems: Any) -> None:
        self._elems, leaves = elems, nest.flatten(elems)
        if any(x.shape.rank == 0 for x in leaves):
            raise ValueError("elems must have a first axis, but has a scalar. Is it a list?")
        if len(sizes := {x.shape[0] for x in leaves} - {None}) > 1:
            raise ValueError(f"elems must share one first size, but has {sorted(sizes)}.")
        self.specs, self.size = list(map(_row_spec, leaves)), min(sizes, default=None)
        dense = [_encoded(x, type_spec_from_value(x), True) for x in leaves]
        self.count = ops.Shape(dense[0])[0] if self.size is None else self.size
        self._arrays = [TensorArray(x.dtype, self.count).unstack(x) for x in dense]

    def __getitem__(self, index: Any) -> Any:
        row = [_decoded(a.read(index), spec, ()) for a, spec in zip(self._arrays, self.specs)]
        return nest.pack_sequence_as(self._elems, row)

    def fold(
        self, step: Callable[..., Any], state: Any, start: int, reverse: bool, **kw: Any
    ) -> Any:
        """The state after `step(state, index)` for each row but the first `start` that it meets."""

        def body(done: Any, state: Any) -> Any:
            return done + 1, step(state, self.count - 1 - done if reverse else done)

        return while_loop(lambda done, _: done < self.count, body, (start, state), **kw)[1]


class Columns:
    """Results of one structure, gathered row by row. A leaf of `signature` is a dtype or a spec."""

    def __init__(self, signature: Any, rows: Rows, infer_shape: bool = True) -> None:
        self._signature, self._size = signature, rows.size
        self._specs: list[Any] = [
            x if isinstance(x, TypeSpec) else TensorSpec(None, x) for x in nest.flatten(signature)
        ]
        kinds: dict[type, Any] = {
            RaggedTensorSpec: (dtypes.variant, []),
            SparseTensorSpec: (dtypes.string, [3]),
        }
        stored = [kinds.get(type(spec), (spec.dtype, spec.shape)) for spec in self._specs]
        self.empty = [
            TensorArray(dtype, rows.count, infer_shape=infer_shape, element_shape=shape)
            for dtype, shape in stored
        ]

    def written(self, arrays: Sequence[TensorArray], index: Any, result: Any) -> list[TensorArray]:
        """The arrays with one more result."""
        nest.assert_same_structure(self._signature, result, check_types=False)
        written = []
        for at, (array, x) in enumerate(zip(arrays, nest.flatten(result))):
            spec = self._specs[at]
            if not isinstance(x, (RaggedTensor, SparseTensor)):
                x = convert_to_tensor(x, dtype_hint=spec.dtype)
            if not isinstance(spec, TensorSpec) or not isinstance(x, Tensor):
                spec = self._specs[at] = _narrowed(spec, x)
            written.append(array.write(index, _encoded(x, spec, False)))
        return written

    def stacked(self, arrays: Sequence[TensorArray]) -> Any:
        """All the results, along a new first axis."""
        leaves = [_decoded(a.stack(), spec, [self._size]) for a, spec in zip(arrays, self._specs)]
        return nest.pack_sequence_as(self._signature, leaves)


def _narrowed(spec: Any, x: Any) -> TypeSpec:
    """A composite's spec, with what one result tells of the shape."""
    rank = getattr(spec, "ragged_rank", None)
    actual = None if isinstance(x, SparseTensor) else getattr(x, "ragged_rank", 0)
    if isinstance(spec, TensorSpec) or rank != actual or x.dtype is not spec.dtype:
        raise ValueError(f"fn must give {spec}, but gives {x!r:.80}. Set fn_output_signature.")
    shape = TensorShape(x.shape if rank is None and not spec.shape else spec.shape or x.shape)
    return spec._deserialize((shape, *spec._serialize()[1:]))
