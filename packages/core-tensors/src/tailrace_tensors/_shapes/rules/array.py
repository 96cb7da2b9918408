"""Ops that move, join, cut and index tensors."""

from __future__ import annotations

import functools
import math
from typing import Any

from tailrace_formats import DType, Shape
from tailrace_tensors._shapes.notation import rule, rules
from tailrace_tensors._shapes.partial import (
    ANY,
    UNKNOWN,
    Dims,
    Partial,
    Size,
    blank,
    divide,
    least,
    need,
    same,
)
from tailrace_tensors._shapes.slices import python_index, sliced

rules({
    """CheckNumerics CheckNumericsV2 DebugGradientIdentity DebugGradientRefIdentity DeepCopy
    InplaceAdd InplaceSub InplaceUpdate MatrixBandPart OnesLike PreventGradient Print
    StridedSliceAssign TensorStridedSliceUpdate""": "x -> x",
    "Assert NoOp ResourceStridedSliceAssign": "->",
    "PrintV2": "[] ->",
    "EagerPyFunc PyFunc PyFuncStateless": "-> ANY",
    "Timestamp ToBool": "-> []",
    "Placeholder FakeParam": "-> shape",
    "PlaceholderWithDefault": "Dims(shape) -> shape",
    "EnsureShape": "x -> x & Dims(shape)",
    "Empty StridedSliceGrad": "{*s} -> s",
    "BroadcastArgs": "[m], [n] -> [_ if _ in (m, n) else max(m, n)]",
    "BroadcastGradientArgs": "[_], [_] -> [_], [_]",
    "ConcatOffset": "_, s -> s",
    "InvertPermutation": "[n] -> [n]",
    "Reverse": "x, [n] -> x.of_rank(n)",
    "Roll": "x & [_, *_], s & upto(1), s -> x",
    "Diag": "x & [_, *_] -> [*x, *x]",
    "DiagPart": "x & [_, _, *_] -> x[:divide(x.rank, 2)] & x[x.rank // 2:]",
    "MatrixDiag": "[*b, n] -> [*b, n, n]",
    "MatrixDiagPart": "[*b, m, n] -> [*b, least(m, n)]",
    "MatrixSetDiag": "[*b, m, n], [*b, least(m, n)] -> [*b, m, n]",
    "Gather": "[_, *s], i -> [*i, *s]",
    "Where": "x -> [_, rank(x)]",
    "Unique": "[_] & x -> [_], x",
    "UniqueWithCounts": "x -> [_], x, [_]",
    "ListDiff": "[_], [_] -> [_], [_]",
    "LowerBound UpperBound": "[_, _], [_, _] & x -> x",
    "UnravelIndex": "i, [n] -> [n, i.size] if i.rank else [n]",
    "Fingerprint": "[n, *_], [] -> [n, _]",
    "DynamicPartition": "x, p -> [_, *x.after(p)]",
})  # fmt: skip


@rule("Const")
def const(*, value: Any) -> Any:
    return Partial.of(value)


@rule("ZerosLike")
def zeros_like(x: Partial) -> Any:
    return x._replace(value=None)


@rule("GuaranteeConst Identity IdentityN RefIdentity Snapshot StopGradient")
def identity(x: Any) -> Any:
    return x


def spelled(dims: Dims) -> Partial:
    """The vector that holds a shape."""
    return Partial((len(dims) if dims.ranked else None,), dims.shape)


@rule("Shape ShapeN")
def shape_(x: Any) -> Any:
    return [spelled(item.dims) for item in x] if isinstance(x, list) else spelled(x.dims)


@rule("Rank Size", "x")
def count(*, x: Dims, op: str) -> Any:
    if op == "Rank":
        return Partial((), (x.rank,) if x.ranked else None)
    return Partial((), (x.size,) if x.complete else None)


@rule("Fill", "{*s}, []")
def fill(dims: Partial, *, s: Dims) -> Any:
    need(-1 not in (dims.constant or ()), "a size must not be negative")
    return s


@rule("BroadcastTo", "x, {*s}")
def broadcast_to(*, x: Dims, s: Dims) -> Any:
    if not (x.ranked and s.ranked):
        return s
    s.at_least(x.rank)
    return s & [*blank(s.rank - x.rank), *(size if size > 1 else UNKNOWN for size in x)]


@rule("Bitcast", "x")
def bitcast(*, x: Dims, T: DType, type: DType) -> Any:
    need(T.size and type.size, f"{T.name} cannot be seen as {type.name}")
    if T.size >= type.size:
        return x if T.size == type.size else [*x, T.size // type.size]
    same(x[-1], type.size // T.size)
    return x[:-1]


@rule("Reshape", "x, {*s}")
def reshape(*, x: Dims, s: Dims) -> Any:
    if not (x.ranked and s.ranked):
        return s
    have, want = (math.prod(n for n in dims if n is not UNKNOWN) for dims in (x, s))
    if x.complete and s.complete:
        need(have == want, f"{have} elements do not make the shape {s}")
    elif s.count(UNKNOWN) == 1 and want and (x.complete or not have):
        return s.splice(s.index(UNKNOWN), divide(have, want))
    elif s.complete and x.count(UNKNOWN) == 1 and have:
        divide(want, have)
    return s


@rule("ExpandDims", "x")
def expand_dims(_: Partial, dim: Partial, *, x: Dims) -> Any:
    axis = x.axis(dim.scalar, 1)
    return [*x[:axis], 1, *x[axis:]]


@rule("Squeeze", "x")
def squeeze(*, x: Dims, squeeze_dims: tuple[int, ...]) -> Any:
    if not squeeze_dims:
        return [size for size in x if size != 1] if x.complete else ANY
    gone = set(map(x.axis, squeeze_dims))
    same(1, *(x[i] for i in gone))
    return [size for i, size in enumerate(x) if i not in gone]


@rule("Transpose ConjugateTranspose", "x, p")
def transpose(_: Partial, perm: Partial, *, x: Dims, p: Dims) -> Any:
    if not x.ranked:
        x = blank(p.size) if p.size > 1 else x
    if x.rank == 0:
        return x
    p.check([x.rank])
    return blank(x.rank) if perm.constant is None else [x[axis] for axis in perm.constant]


@rule("ReverseV2", "x, [_]")
def reverse(_: Partial, axes: Partial, *, x: Dims) -> Any:
    if x.ranked and axes.constant:
        need(len(set(map(x.axis, axes.constant))) == len(axes.constant), "an axis comes twice")
    return x


@rule("ReverseSequence", "x, [n]")
def reverse_sequence(*, x: Dims, n: Size, seq_dim: int, batch_dim: int) -> Any:
    x.axis(seq_dim)
    return x.splice(batch_dim, same(x[batch_dim], n))


@rule("Pack", "x")
def pack(*, x: Dims, N: int, axis: int) -> Any:
    axis = x.axis(axis, 1)
    return [*x[:axis], N, *x[axis:]]


@rule("Unpack", "x")
def unpack(*, x: Dims, num: int, axis: int) -> Any:
    same(x[axis], num)
    return x.splice(axis)


@rule("ConcatV2", "_, []")
def concat(values: list[Partial], axis: Partial) -> Any:
    rank = next((x.dims.rank for x in values if x.dims.ranked), UNKNOWN)
    need(rank != 0, "scalars cannot be joined; stack them instead")
    shapes = [x.dims.of_rank(rank) for x in values]
    if axis.constant is None:
        return blank(rank)
    rest = functools.reduce(Dims.__and__, (x.splice(axis.scalar, UNKNOWN) for x in shapes))
    return rest.splice(axis.scalar, sum(x[axis.scalar] for x in shapes))


@rule("Concat", "[]")
def concat_axis_first(axis: Partial, values: list[Partial]) -> Any:
    return concat(values, axis)


@rule("ParallelConcat", "[1, *row]")
def parallel_concat(values: list[Partial], *, row: Dims, shape: Shape) -> Any:
    need(all(Dims(s).complete for s in (shape, *(x.shape for x in values))), "sizes must be known")
    return Dims(shape) & [UNKNOWN, *row]


@rule("Split", "_, x")
def split(axis: Partial, *, x: Dims, num_split: int) -> Any:
    if axis.constant is None:
        return blank(x.rank)
    return x.splice(axis.scalar, divide(x[axis.scalar], num_split))


@rule("SplitV", "x & [_, *_]")
def split_v(_: Partial, splits: Partial, axis: Partial, *, x: Dims) -> Any:
    if axis.constant is None:
        return blank(x.rank)
    if splits.constant is None:
        return x.splice(axis.scalar, UNKNOWN)
    sizes = splits.constant
    rest = x[axis.scalar] - sum(size for size in sizes if size != -1)
    need(min(sizes, default=0) >= -1 and sizes.count(-1) < 2, "only one size may be -1")
    need(not rest < 0 and (-1 in sizes or not rest > 0), f"the sizes {sizes} do not add up")
    return [Partial(x.splice(axis.scalar, rest if n == -1 else n).shape) for n in sizes]


@rule("Tile", "x, {*s}")
def tile(*, x: Dims, s: Dims) -> Any:
    x = x.of_rank(s.rank) if s.ranked else x
    return [size * times for size, times in zip(x, s.of_rank(x.rank))]


def padded(x: Dims, paddings: Partial, sign: int = 1) -> Dims:
    """A shape with the paddings added, or taken away."""
    x = x.of_rank((paddings.dims & [UNKNOWN, 2])[0])
    if paddings.constant is None:
        return blank(x.rank) if x.ranked else x
    pads = paddings.constant
    need(min(pads, default=0) >= 0, "paddings must not be negative")
    return Dims(size + sign * (a + b) for size, a, b in zip(x, pads[::2], pads[1::2]))


@rule("MirrorPad MirrorPadGrad Pad PadV2", "x")
def pad(_: Partial, paddings: Partial, *, x: Dims, op: str) -> Any:
    if op != "MirrorPadGrad":
        return padded(x, paddings)
    return ANY if paddings.dims[0] is UNKNOWN else padded(x, paddings, -1)


@rule("Slice", "x, [n], [n]")
def slice_(_: Partial, begin: Partial, size: Partial, *, x: Dims, n: Size) -> Any:
    x = x.of_rank(n)
    starts, lengths = Dims(begin.constant).of_rank(x.rank), Dims(size.value).of_rank(x.rank)
    return [whole - at if n == -1 else n for whole, at, n in zip(x, starts, lengths)]


@rule("StridedSlice", "x, [n], [n], [n]")
def strided_slice(
    _: Partial, begin: Partial, end: Partial, strides: Partial, *, x: Dims, attrs: Any
) -> Any:
    if not x.ranked:
        return x
    steps = strides.elements
    starts, stops = (Dims(bound.constant).of_rank(len(steps)) for bound in (begin, end))
    return sliced(x, list(python_index(starts, stops, steps, attrs)))


def gathered(x: Dims, indices: Dims, axis: Size, batch_dims: int) -> Any:
    """The shape of a gather."""
    batch = batch_dims + indices.rank if batch_dims < 0 else batch_dims
    x.at_least(batch + 1)
    if axis is UNKNOWN:
        return blank(x.rank + indices.rank - 1 - batch)
    need(x.axis(axis) >= batch >= 0, f"batch_dims {batch_dims} does not fit axis {axis}")
    return x.splice(axis, *indices.at_least(batch)[batch:])


@rule("GatherV2", "x, i")
def gather(*, axis: Partial, x: Dims, i: Dims, batch_dims: int) -> Any:
    return gathered(x, i, axis.scalar, batch_dims)


@rule("GatherNd", "x, [*b, depth]")
@rule("ResourceGatherNd", "held(x), [*b, depth]")
def gather_nd(*, x: Dims, b: Dims, depth: Size) -> Any:
    return [*b, *x.at_least(int(depth))[depth:]]


@rule("ScatterNd", "i & [_, *_], u & [_, *_], {*x}")
@rule("ScatterNdAdd ScatterNdMax ScatterNdMin ScatterNdNonAliasingAdd ScatterNdSub", "x, i, u")
@rule("ScatterNdUpdate TensorScatterAdd TensorScatterMax TensorScatterMin", "x, i, u")
@rule("TensorScatterSub TensorScatterUpdate", "x, i, u")
@rule("ResourceScatterNdAdd ResourceScatterNdMax ResourceScatterNdMin", "held(x), i, u")
@rule("ResourceScatterNdSub ResourceScatterNdUpdate", "held(x), i, u")
def scatter_nd(*, x: Dims, i: Dims, u: Dims) -> Any:
    need(not (x.size == 0 and (i.size > 0 or u.size > 0)), "an empty tensor takes no updates")
    if i.ranked and u.ranked and u and (depth := i[-1]) is not UNKNOWN:
        u.after(i[:-1]).check(x[depth:])
    return x


@rule("OneHot", "x, size(depth)")
def one_hot(*, x: Dims, depth: Size, axis: int) -> Any:
    need(axis >= -1, "the axis must be at least -1")
    axis = x.axis(axis, 1)
    return [*x[:axis], depth, *x[axis:]]


@rule("DynamicStitch ParallelDynamicStitch")
def stitch(indices: list[Partial], data: list[Partial]) -> Any:
    row = ANY
    for i, x in zip(indices, data):
        row &= x.dims.after(i.dims)
    if any(i.constant is None for i in indices):
        return [UNKNOWN, *row]
    return [max(max(i.elements, default=-1) for i in indices) + 1, *row]


@rule("UniqueV2 UniqueWithCountsV2", "x, [n]")
def unique(_: Partial, axis: Partial, *, x: Dims, n: Size) -> Any:
    if n == 0:
        return [UNKNOWN], x.of_rank(1), [UNKNOWN]
    if axis.constant is None:
        return blank(x.rank) if x.ranked else ANY, [UNKNOWN], [UNKNOWN]
    return blank(x.rank) if x.ranked else x, [x[axis.scalar]], [UNKNOWN]


@rule("EditDistance")
def edit_distance(*, hypothesis_shape: Partial, truth_shape: Partial) -> Any:
    ours, truth = hypothesis_shape.elements, truth_shape.elements
    need(same(len(ours), len(truth)), "the rank must not be 0")
    return list(map(max, ours, truth))[:-1]


def _band(k: Partial) -> tuple[int, int]:
    need(len(k.elements) in (1, 2), "k must be one diagonal, or the first and the last")
    low, high = k.elements[0], k.elements[-1]
    need(low <= high, f"the diagonals {low} and {high} are out of order")
    return low, high


def _check_band(low: int, high: int, rows: Size, columns: Size) -> None:
    if UNKNOWN not in (rows, columns):
        need(all(k == 0 or -rows < k < columns for k in (low, high)), "k is outside the matrix")


@rule("MatrixDiagPartV2 MatrixDiagPartV3", "[*b, m, n], upto(1), []")
def matrix_diag_part(_: Partial, k: Partial, *, b: Dims, m: Size, n: Size) -> Any:
    low, high = _band(k)
    _check_band(low, high, m, n)
    length = UNKNOWN if UNKNOWN in (m, n) else least(m + min(high, 0), n - max(low, 0))
    return [*b, *[high - low + 1] * (low < high), length]


@rule("MatrixDiagV2 MatrixDiagV3", "x & [*_, length], upto(1), [], [], []")
def matrix_diag(
    _: Partial, k: Partial, rows: Partial, columns: Partial, *, x: Dims, length: Size
) -> Any:
    low, high = _band(k)
    if low < high:
        same(x[-2], high - low + 1)
    given = rows.scalar, columns.scalar
    fewest = length - min(high, 0), length + max(low, 0)
    if given == (-1, -1) and length is not UNKNOWN:
        given = max(fewest), max(fewest)
    m, n = (small if size == -1 else size for size, small in zip(given, fewest))
    need(not (m < fewest[0] or n < fewest[1]), f"the diagonals do not fit in {m} by {n}")
    need(not (m > fewest[0] and n > fewest[1]), f"the diagonals do not span {m} by {n}")
    return [*x[: -2 if low < high else -1], m, n]


@rule("MatrixSetDiagV2 MatrixSetDiagV3", "x & [*_, m, n], d & [_, *_], upto(1)")
def matrix_set_diag(*, k: Partial, x: Dims, d: Dims, m: Size, n: Size) -> Any:
    if k.constant is None:
        return x
    low, high = _band(k)
    _check_band(low, high, m, n)
    return x & [*d[: -2 if low < high else -1], UNKNOWN, UNKNOWN]
