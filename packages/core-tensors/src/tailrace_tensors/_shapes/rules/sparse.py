"""Sparse and ragged tensors, whose numbers of entries mostly depend on the data."""

from __future__ import annotations

from typing import Any

from tailrace_tensors._shapes.notation import rule, rules
from tailrace_tensors._shapes.partial import ANY, UNKNOWN, Dims, Partial, Size, blank, need, rank
from tailrace_tensors._shapes.rules.math import reduction

_SPARSE = "[_, _], [_], [_]"

rules({
    "SparseAdd": "_, _, [r] -> [_, r], [_], [r]",
    "SparseAddGrad": "_, [m, _], [n, _] -> [m], [n]",
    "SparseSparseMaximum SparseSparseMinimum": f"{_SPARSE}, {_SPARSE} -> [_, _], [_]",
    "SparseDenseCwiseAdd SparseDenseCwiseDiv SparseDenseCwiseMul": "[n, _] -> [n]",
    "SparseSoftmax": "[_, _], [n], [_] -> [n]",
    "SparseTensorDenseAdd": "_, _, _, x -> x",
    "SparseTensorDenseMatMul": (
        "[_, _], [_], {k, m} if adjoint_a else {m, k}, [n, k] if adjoint_b else [k, n] -> [m, n]"
    ),
    "SparseToDense": "_, {*s} -> s",
    "SparseReduceMaxSparse SparseReduceSumSparse": "-> ANY, ANY, ANY",
    "SparseReorder": "i & [_, _], [n], [_] -> i, [n]",
    "SparseReshape": "[n, _], [_], [r] -> [n, r], [r]",
    "SparseSlice": "_, _, s -> [_, s.size], [_], s",
    "SparseSplit": "_, _, _, s -> [_, s.size], [_], s",
    "SparseSliceGrad": "_, [n, _] -> [n]",
    "SparseFillEmptyRows": "[n, r], [n], [r] & {m, *_}, [] -> [_, r], [_], [m], [n]",
    "RaggedFillEmptyRows": "[n], [n], [], [] -> [_], [_], [_], [n]",
    "RaggedFillEmptyRowsGrad SparseFillEmptyRowsGrad": "[n], [_] -> [n], []",
    "SparseCross SparseCrossHashed SparseCrossV2": "-> [_, 2], [_], [2]",
    "SerializeSparse": f"{_SPARSE} -> [3]",
    "SerializeManySparse": f"{_SPARSE} -> [_, 3]",
    "DeserializeSparse": f"[*_, 3] -> {_SPARSE}",
    "DeserializeManySparse": f"[_, 3] -> {_SPARSE}",
    "SetSize": "-> ANY",
    "SparseSegmentMean SparseSegmentSqrtN SparseSegmentSum": "[_, *s], [n], [n] -> [_, *s]",
    """SparseSegmentMeanGrad SparseSegmentMeanWithNumSegments SparseSegmentSqrtNGrad
    SparseSegmentSqrtNWithNumSegments SparseSegmentSumGrad SparseSegmentSumWithNumSegments""": (
        "[_, *s], [n], [n], size(m) -> [m, *s]"
    ),
    "SparseSegmentMeanGradV2 SparseSegmentSqrtNGradV2 SparseSegmentSumGradV2": (
        "[_, *s], [n], [n], [] -> [_, *s], [_]"
    ),
    "DenseCountSparseOutput": "x -> [_, rank(x)], [_], [rank(x)]",
    "SparseCountSparseOutput": "[_, r] -> [_, least(r, 2)], [_], [least(r, 2)]",
    "RaggedCountSparseOutput": "_, x -> [_, rank(x) + 1], [_], [rank(x) + 1]",
    "RaggedBincount": "-> ANY",
    "RaggedGather": "[_], [_, *s] -> [_], [_, *s]",
    "RaggedTensorToVariantGradient": "_, _, {*s} -> s",
    "RaggedTensorFromVariant": "-> [_], ANY",
})  # fmt: skip


@rule("SparseConcat", "[_, r], [_], [n]")
def sparse_concat(indices: list[Partial], values: list[Partial], *, r: Size, n: Size) -> Any:
    count = sum((i.dims[:1] & x.dims)[0] for i, x in zip(indices, values))
    return [count, r], [count], [n]


@rule("SparseReduceMax SparseReduceSum")
def sparse_reduce(*, input_shape: Partial, reduction_axes: Partial, keep_dims: bool) -> Any:
    x = Dims(input_shape.elements)
    axes = Partial.of([axis % max(x.rank, 1) for axis in reduction_axes.elements])
    return reduction(Partial(), axes, x=x, keep_dims=keep_dims)


@rule("SparseBincount", "_, _, _, size(n)")
def sparse_bincount(*, dense_shape: Partial, n: Size) -> Any:
    need(len(dense_shape.elements) in (1, 2), "the rank must be 1 or 2")
    return [*dense_shape.elements[:-1], int(n)]


@rule("DenseToDenseSetOperation", "x & [_, _, *_], y & [_, _, *_]")
def dense_sets(*, x: Dims, y: Dims) -> Any:
    r = rank(x[:-1] & y[:-1]) + 1
    return [UNKNOWN, r], [UNKNOWN], [r]


@rule("DenseToSparseSetOperation", "x & [_, _, *_], [n, r], [n], [r]")
@rule("SparseToSparseSetOperation", "[m, r], [m], [r], [n, r], [n], [r]")
def sparse_sets(*, r: Size, x: Dims = ANY) -> Any:
    r = rank(x.of_rank(r).at_least(2))
    return [UNKNOWN, r], [UNKNOWN], [r]


@rule("RaggedRange", "a & upto(1), b & upto(1), c & upto(1)")
def ragged_range(*, a: Dims, b: Dims, c: Dims) -> Any:
    rows = Dims([1]) if a == b == c == () else (a or ANY) & (b or ANY) & (c or ANY)
    return [rows[0] + 1], [UNKNOWN]


@rule("RaggedTensorToSparse", "[_], x & [_, *_]")
def ragged_to_sparse(*, x: Dims, RAGGED_RANK: int) -> Any:
    r = rank(x) + RAGGED_RANK
    return [x.size, r], [x.size], [r]


@rule("RaggedTensorToVariant", "[_], x")
def ragged_to_variant(splits: list[Partial], *, x: Dims, batched_input: bool) -> Any:
    return [splits[0].dims[0] - 1 if splits else UNKNOWN] if batched_input else []


@rule("RaggedTensorToTensor", "_, [_, *row], fill")
def ragged_to_tensor(
    shape: Partial, *, row: Dims, fill: Dims, row_partition_types: tuple[str, ...]
) -> Any:
    need(not row.ranked or len(row | fill) <= row.rank, "the default is larger than an element")
    need("ROW_LENGTHS" not in row_partition_types, "row lengths cannot partition here")
    ragged_rank = sum(kind != "FIRST_DIM_SIZE" for kind in row_partition_types)
    given = ANY if shape.shape == () else shape.as_dims
    return given & [*blank(ragged_rank + 1), *row]


@rule("RaggedCross")
def ragged_cross(*, ragged_row_splits: list[Partial], dense_inputs: list[Partial]) -> Any:
    rows = [x.dims[0] for x in ragged_row_splits] + [x.dims[0] + 1 for x in dense_inputs]
    return [UNKNOWN], [next((n for n in rows if n is not UNKNOWN), UNKNOWN)]
