"""Running a function of one element on a whole chunk, with each op called once.

A value either *varies*, and then has the chunk's rows along a new first axis, or is the same for
all rows. A rule says how an op takes varying inputs. A function with any op that lacks a rule is
run row by row, as is a chunk on which anything fails, so that each error is raised at its element.
A random op draws at once the numbers that it would have drawn for each row.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from tailrace_base.errors import OpError
from tailrace_data._engine.chunks import Chunk, stacked
from tailrace_formats import dtypes
from tailrace_tensors.extend import REPEATABLE, Effect, Op, locked, repeated_draws, to_host

if TYPE_CHECKING:
    from tailrace_graphs.extend import Callee, Listing

_Rule = Callable[[Op, list[Any], list[bool]], list[Any]]
_MOST_BYTES = 2**24  # Of any one value that is computed for a chunk.


def _but(op: Op, **attrs: Any) -> Op:
    return Op(op.kernel, op.schema, {**op.attrs, **attrs})


def _run(op: Op, inputs: list[Any], varies: list[bool]) -> list[Any]:
    return op.run(inputs)


def _aligned(op: Op, inputs: list[Any], varies: list[bool]) -> list[Any]:
    """For an op that broadcasts: the rows' axis has to stay before all of any input's own."""
    rank = max(x.ndim - v for x, v in zip(inputs, varies))
    new = [(slice(None), *[None] * (rank + 1 - x.ndim)) for x in inputs]
    return op.run([x[axes] if v else x for x, v, axes in zip(inputs, varies, new)])


def _spread(inputs: Sequence[Any], varies: Sequence[bool]) -> list[Any]:
    count = len(inputs[varies.index(True)])
    return [x if v else np.broadcast_to(x, (count, *x.shape)) for x, v in zip(inputs, varies)]


def _shifted(axes: Any, rank: int) -> Any:
    """Axes of an element that has this rank, as axes of the chunk."""
    axes = np.asarray(axes)
    if ((axes < -rank) | (axes >= rank)).any():
        raise ValueError("no such axis")
    return np.asarray(axes + 1 + rank * (axes < 0), axes.dtype)


def _prefixed(first: Any, vector: Any) -> Any:
    return np.concatenate([np.array([first], vector.dtype), vector])


def _with_arguments(change: Callable[..., Any]) -> _Rule:
    """For an op whose further inputs are changed by `change(x, *them)`."""
    return lambda op, inputs, varies: op.run([inputs[0], *change(*inputs)])


def _squeeze(op: Op, inputs: list[Any], varies: list[bool]) -> list[Any]:
    [x], axes = inputs, op.attrs["squeeze_dims"]
    ones = [axis for axis, size in enumerate(x.shape[1:]) if size == 1]
    return [x.squeeze(tuple(_shifted(np.array(axes or ones, int), x.ndim - 1).tolist()))]


def _slice(op: Op, inputs: list[Any], varies: list[bool]) -> list[Any]:
    x, begin, end, strides = inputs
    masks = {name: mask << 1 for name, mask in op.attrs.items() if name.endswith("_mask")}
    masks["end_mask"] |= 1
    return _but(op, **masks).run([x, _prefixed(0, begin), _prefixed(0, end), _prefixed(1, strides)])


def _pack(op: Op, inputs: list[Any], varies: list[bool]) -> list[Any]:
    inputs = _spread(inputs, varies)
    return [np.stack(inputs, int(_shifted(op.attrs["axis"], inputs[0].ndim)))]


def _unpack(op: Op, inputs: list[Any], varies: list[bool]) -> list[Any]:
    return _but(op, axis=int(_shifted(op.attrs["axis"], inputs[0].ndim - 1))).run(inputs)


def _concat(op: Op, inputs: list[Any], varies: list[bool]) -> list[Any]:
    parts = _spread(inputs[:-1], varies)
    return op.run([*parts, _shifted(inputs[-1], parts[0].ndim - 1)])


def _gather(op: Op, inputs: list[Any], varies: list[bool]) -> list[Any]:
    params, indices, axis = inputs
    if op.attrs["batch_dims"] or all(varies[:2]):
        raise ValueError("rows would be paired")
    if varies[0]:
        return op.run([params, indices, _shifted(axis, params.ndim - 1)])
    return [np.moveaxis(op.run(inputs)[0], axis % params.ndim, 0)]


def _by_rows(op: Op, inputs: list[Any], varies: list[bool]) -> list[Any]:
    """For an op that is quick alone, and should not keep those around it from taking chunks."""
    rows = range(len((inputs := _spread(inputs, varies))[0]))
    return [np.stack([op.run([x[row, ...] for x in inputs])[0] for row in rows])]


def _needing(test: Callable[..., object]) -> _Rule:
    """For an op that takes the chunk as it is, if `test(attrs, *inputs)` holds."""

    def rule(op: Op, inputs: list[Any], varies: list[bool]) -> list[Any]:
        if not test(op.attrs, *inputs):
            raise ValueError("rows would mix")
        return op.run(inputs)

    return rule


def _has_fixed_features(attrs: Any, serialized: Any, *others: Any) -> bool:
    is_dense = not (attrs["num_sparse"] or attrs["ragged_value_types"])
    return is_dense and serialized.ndim == 1 and all(None not in s for s in attrs["dense_shapes"])


_FIRST, _SECOND, _NOT_LAST, _ALL = slice(1), slice(1, 2), slice(-1), slice(None)
# For each op, the inputs that may vary, and its rule.
_RULES: dict[str, tuple[slice, _Rule]] = {
    op: row
    for ops, row in {
        """Abs Acos Asin AsString Atan Cast Ceil Cos Cosh DecodeBase64 DecodeCSV DecodePaddedRaw
        DecodeRaw Elu EncodeBase64 Erf Exp Expm1 Floor Invert IsFinite IsInf IsNan LeakyRelu Log
        Log1p LogicalNot Neg OnesLike Reciprocal RegexFullMatch RegexReplace Relu Relu6 Rint Round
        Rsqrt Selu Sigmoid Sign Sin Sinh Softplus Sqrt Square StaticRegexFullMatch
        StaticRegexReplace StringLength StringLower StringStrip StringToHashBucketFast
        StringToHashBucketStrong StringToNumber StringUpper Tan Tanh ZerosLike Bucketize""": (
            _FIRST,
            _run,
        ),
        """Add AddV2 Atan2 BitwiseAnd BitwiseOr BitwiseXor Div DivNoNan Equal FloorDiv FloorMod
        Greater GreaterEqual LeftShift Less LessEqual LogicalAnd LogicalOr Maximum Minimum Mul
        NotEqual Pow RealDiv RightShift SelectV2 SquaredDifference Sub TruncateDiv TruncateMod""": (
            _ALL,
            _aligned,
        ),
        "All Any ArgMax ArgMin Cumsum Max Mean Min Prod ReverseV2 Sum": (
            _FIRST,
            _with_arguments(lambda x, axes: [_shifted(axes, x.ndim - 1)]),
        ),
        "ExpandDims": (_FIRST, _with_arguments(lambda x, axis: [_shifted(axis, x.ndim)])),
        "Reshape": (_FIRST, _with_arguments(lambda x, shape: [_prefixed(len(x), shape)])),
        "Transpose": (
            _FIRST,
            _with_arguments(lambda x, order: [_prefixed(0, _shifted(order, x.ndim - 1))]),
        ),
        "Pad PadV2": (
            _FIRST,
            _with_arguments(lambda x, sizes, *fill: [_prefixed([0, 0], sizes), *fill]),
        ),
        "Softmax LogSoftmax": (_FIRST, _needing(lambda attrs, x: x.ndim > 1)),
        "OneHot": (_FIRST, _needing(lambda attrs, *inputs: attrs["axis"] == -1)),
        "ParseExampleV2": (_FIRST, _needing(_has_fixed_features)),
        "LookupTableFindV2": (_SECOND, _needing(lambda attrs, table, x, default: not default.ndim)),
        "ClipByValue": (_FIRST, _needing(lambda attrs, x, low, high: low.ndim == high.ndim == 0)),
        "Slice": (_ALL, _by_rows),
        "Squeeze": (_FIRST, _squeeze),
        "StridedSlice": (_FIRST, _slice),
        "Pack": (_ALL, _pack),
        "Unpack": (_FIRST, _unpack),
        "ConcatV2": (_NOT_LAST, _concat),
        "GatherV2": (_NOT_LAST, _gather),
    }.items()
    for op in ops.split()
}


def _on_first_row(op: Op, inputs: list[Any], varies: list[bool]) -> list[Any]:
    return op.run([x[0, ...] if v else x for x, v in zip(inputs, varies)])


class _Program:
    """Raises LookupError for a function that cannot take a chunk.

    Attributes:
        most_rows: how many rows keep its values small, to judge by the last chunk.
    """

    def __init__(self, listing: Listing, types: Sequence[Any], captures: int) -> None:
        self._listing, self._types = listing, types[: len(types) - captures]
        varying = set(range(len(self._types)))
        self._steps: list[tuple[Op, _Rule | None, list[int], list[int], list[bool]]] = []
        for op, inputs, outputs in listing.steps:
            varies = [slot in varying for slot in inputs]
            rule: _Rule | None = _run
            if op.name in REPEATABLE and not any(varies):
                rule = None
                varying.update(outputs)
            elif op.kernel.state or (op.kernel.effect is Effect.READS and op.name not in _RULES):
                raise LookupError(op.name)
            elif any(varies) and op.kernel.shape_only:
                rule = _on_first_row
            elif any(varies):
                allowed, rule = _RULES[op.name]
                if sum(varies[allowed]) < sum(varies):
                    raise LookupError(op.name)
                varying.update(outputs)
            self._steps.append((op, rule, inputs, outputs, varies))
        self._varying, self.most_rows = varying, 2
        self._streams = [listing.start[step[2][-1]] for step in self._steps if not step[1]]
        self._used = {slot for _, inputs, _ in listing.steps for slot in inputs}
        if any(dtype is dtypes.variant and slot in self._used for slot, dtype in enumerate(types)):
            raise LookupError("variant")

    def __call__(self, chunk: Chunk, captures: Sequence[Any]) -> Chunk | None:
        if not self._streams:
            return self._attempt(chunk, captures)
        with locked(self._streams):
            before = [cell.read(np).copy() for cell in self._streams]
            if (results := self._attempt(chunk, captures)) is None:  # The rows will draw again.
                for cell, state in zip(self._streams, before):
                    cell.write(state)
            return results

    def _attempt(self, chunk: Chunk, captures: Sequence[Any]) -> Chunk | None:
        env = self._listing.start.copy()
        try:
            for slot, (column, dtype) in enumerate(zip(chunk.columns, self._types, strict=True)):
                env[slot] = stacked(column, dtype) if slot in self._used else column
            env[len(self._types) : len(self._types) + len(captures)] = map(to_host, captures)
            with np.errstate(all="ignore"):
                for op, rule, inputs, outputs, varies in self._steps:
                    x = [env[slot] for slot in inputs]
                    ys = rule(op, x, varies) if rule else [repeated_draws(op, x, chunk.count)]
                    for slot, y in zip(outputs, ys):
                        env[slot] = to_host(y)
        except (OpError, ValueError, IndexError):
            return None
        finally:
            sizes = [getattr(env[slot], "nbytes", 1) for slot in self._varying]
            self.most_rows = max(_MOST_BYTES * chunk.count // max(chunk.nbytes, 1, *sizes), 2)
        results = self._listing.results
        columns = [env[y] if y in self._varying else [env[y]] * chunk.count for y in results]
        # Where `Equal` meets shapes that do not broadcast, it may give one answer for all rows.
        is_whole = all(np.ndim(c) and len(c) == chunk.count for c in columns if type(c) is not list)
        return Chunk(columns, chunk.count) if is_whole else None


_PROGRAMS: weakref.WeakKeyDictionary[Callee, _Program | None] = weakref.WeakKeyDictionary()


def vectorised(callee: Callee, captures: int) -> _Program | None:
    """What takes a chunk and the captures to the chunk of results, if every op has a rule."""
    if callee not in _PROGRAMS:
        try:
            listing = callee.listing
            _PROGRAMS[callee] = listing and _Program(listing, callee.input_dtypes, captures)
        except LookupError:
            _PROGRAMS[callee] = None
    return _PROGRAMS[callee]
