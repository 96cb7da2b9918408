"""Strings, parsing, files and summaries."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any

from tailrace_formats import DType, Shape
from tailrace_tensors._shapes.notation import rule, rules
from tailrace_tensors._shapes.partial import ANY, UNKNOWN, Dims, Partial, Size, divide, need, rank

rules({
    """AsString DecodeBase64 DecodeCompressed DecodeJSONExample EncodeBase64 StaticRegexFullMatch
    StaticRegexReplace StringLength StringLower StringStrip StringToHashBucket
    StringToHashBucketFast StringToHashBucketStrong StringToNumber StringUpper UnicodeScript
    UnicodeTranscode""": "x -> x",
    "RegexFullMatch RegexReplace": "x, [], [] -> x",
    "Substr": "x, p, p -> x | p",
    "StringSplit StringSplitV2": "[_], [] -> [_, 2], [_], [2]",
    "StringNGrams": "[_], [n] -> [_], [n]",
    "UnicodeDecode UnicodeDecodeWithOffsets": "x -> [x.size + 1], [_], [_]",
    "UnicodeEncode": "[_], [n] -> [n - 1]",
    "DecodeRaw": "x -> [*x, _]",
    """HistogramSummary MergeSummary ScalarSummary SerializeTensor TensorSummary
    TensorSummaryV2""": "-> []",
    "DecodeProtoV2": "x -> [*x, len(field_names)], [*x, _]",
    "EncodeProto": "[*_, len(field_names)], [*b, _] -> b",
    "ParseTensor": "-> ANY",
    "ReadFile": "[] -> []",
    "WriteFile": "[], [] ->",
    "MatchingFiles": "upto(1) -> [_]",
    "Restore": "[], [] -> ANY",
    "SaveV2": "[], [n], [n] ->",
    "MergeV2Checkpoints": "[_], [] ->",
    "ShardedFilename": "[], [], [] -> []",
    "ShardedFilespec": "[], [] -> []",
})  # fmt: skip


@rule("StringJoin")
def join(inputs: list[Partial]) -> Any:
    return functools.reduce(Dims.__and__, [x.dims for x in inputs if x.dims] or [Dims([])])


@rule("StringFormat")
def format_(inputs: list[Partial], *, template: str, placeholder: str) -> Any:
    need(template.count(placeholder) == len(inputs), f"{template!r} needs a place for each input")
    return []


@rule("DecodeCSV", "x, upto(1)")
def decode_csv(_: Partial, defaults: list[Partial], *, x: Dims) -> Any:
    need(not any(default.dims.size > 1 for default in defaults), "a column has one default at most")
    return x


@rule("DecodePaddedRaw", "x, size(n)")
def decode_padded(*, x: Dims, n: Size, out_type: DType) -> Any:
    return [*x, divide(n, out_type.size)]


def _restored(spec: bytes) -> Partial:
    """The part of a variable that a text such as "4 6 0,2:-" picks."""
    if not spec:
        return Partial()
    *whole, parts = spec.decode().split()
    sizes = zip(whole, parts.split(":"), strict=True)
    return Partial(tuple(int(n if part == "-" else part.partition(",")[2]) for n, part in sizes))


@rule("RestoreSlice", "[], [], []")
def restore_slice(*, shape_and_slice: Partial) -> Any:
    return _restored(shape_and_slice.elements[0])


@rule("RestoreV2", "[], [n], [n]")
def restore(*, shape_and_slices: Partial) -> Any:
    return list(map(_restored, shape_and_slices.elements))


def _sparse(axes: Size) -> list[Any]:
    return [[UNKNOWN, axes], [UNKNOWN], [axes]]


def _dense(batch: Sequence[Size], shapes: Sequence[Shape]) -> list[Partial]:
    return [Partial(Dims([*batch, *Dims(shape)]).shape) for shape in shapes]


@rule("ParseExample", "x & [_], [_]")
@rule("ParseExampleV2", "x & upto(1)")
@rule("ParseSingleExample", "x & []")
def parse_example(*, x: Dims, dense_shapes: Sequence[Shape]) -> Any:
    for shape in map(Dims, dense_shapes):
        need(shape[1:].complete, f"only the first size of a feature may be unknown, unlike {shape}")
    splits = [x[0] + 1 if x else UNKNOWN]
    return *_sparse(rank(x) + 1), _dense(x, dense_shapes), [UNKNOWN], splits


@rule("ParseSequenceExample", "x & [_], [_]")
@rule("ParseSequenceExampleV2", "x & upto(1), upto(1)")
@rule("ParseSingleSequenceExample", "x & [], [_]")
def parse_sequence_example(*, x: Dims, op: str, attrs: Mapping[str, Any]) -> Any:
    splits = [x[0] + 1 if x else UNKNOWN]
    context = [*_sparse(rank(x) + 1), _dense(x, attrs["context_dense_shapes"])]
    if op.endswith("V2"):
        context += [[UNKNOWN], splits if x else ANY]
    lists = _dense([*x, UNKNOWN], attrs["feature_list_dense_shapes"])
    ragged = [[UNKNOWN], splits, [UNKNOWN]] if x else [ANY] * 3
    return *context, *_sparse(rank(x) + 2), lists, x, *ragged
