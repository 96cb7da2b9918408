"""Connectionist temporal classification: labels for a sequence that is not aligned with them."""

from __future__ import annotations

from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._core.shapes import dimension
from tailrace_tensors._operands import as_type
from tailrace_tensors._values.sparse import SparseTensor
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor

__all__ = [
    "collapse_repeated",
    "ctc_beam_search_decoder",
    "ctc_greedy_decoder",
    "ctc_loss",
    "ctc_unique_labels",
]


def _within(lengths: Any, width: Any) -> Tensor:
    """A mask of the places in each row that come before its length."""
    return ops.Range(0, width, 1) < ops.ExpandDims(as_type(lengths, dtypes.int32), 1)


def ctc_loss(
    labels: Any,
    logits: Any,
    label_length: Any,
    logit_length: Any,
    logits_time_major: bool = True,
    unique: Any = None,
    blank_index: int | None = None,
    name: str | None = None,
) -> Tensor:
    """The negative log probability of each example's labels, over all of their alignments."""
    if isinstance(labels, SparseTensor) and blank_index is None:
        raise ValueError("Sparse labels need a blank_index.")
    logits = convert_to_tensor(logits)
    wide = as_type(logits, dtypes.float32) if logits.dtype.size == 2 else logits
    wide = wide if logits_time_major else ops.Transpose(wide, [1, 0, 2])
    classes = dimension(wide, 2)
    blank = (blank_index or 0) % classes

    # The op has the blank last, and reads that class in the labels as padding.
    def renumbered(values: Any) -> Tensor:
        values = as_type(values, dtypes.int32)
        return ops.SelectV2(values < blank, values, values - 1)

    wide = ops.ConcatV2([wide[..., :blank], wide[..., blank + 1 :], wide[..., blank, None]], 2)
    if isinstance(labels, SparseTensor):
        indices, values = labels.indices, renumbered(labels.values)
    else:
        labels = ops.Pad(renumbered(labels), [[0, 0], [0, 1]])
        width = dimension(labels, 1)
        indices = ops.Where(_within(ops.Maximum(label_length, 1), width))
        values = ops.SelectV2(_within(label_length, width), labels, classes - 1)
        values = ops.GatherNd(values, indices)
    loss = ops.CTCLoss(wide, indices, values, as_type(logit_length, dtypes.int32)).loss
    return as_type(loss, logits.dtype)


def ctc_greedy_decoder(
    inputs: Any, sequence_length: Any, merge_repeated: bool = True, blank_index: int | None = None
) -> tuple[list[SparseTensor], Tensor]:
    """The labels of the likeliest class at each step, and the negated sum of their logits."""
    *decoded, scores = ops.CTCGreedyDecoder(
        inputs, sequence_length, merge_repeated=merge_repeated, blank_index=blank_index
    )
    return [SparseTensor(*decoded)], scores


def ctc_beam_search_decoder(
    inputs: Any, sequence_length: Any, beam_width: int = 100, top_paths: int = 1
) -> tuple[list[SparseTensor], Tensor]:
    """The likeliest labellings that a beam search finds, and their log probabilities."""
    *decoded, scores = ops.CTCBeamSearchDecoder(
        inputs, sequence_length, beam_width=beam_width, top_paths=top_paths, merge_repeated=False
    )
    return list(map(SparseTensor, *decoded)), scores


def _packed(labels: Tensor, keep: Tensor, width: Any) -> Tensor:
    """The kept labels of each row, moved to its start and followed by zeros."""
    sources = ops.Where(keep)
    places = ops.GatherNd(ops.Cumsum(as_type(keep, dtypes.int64), 1, exclusive=True), sources)
    shape = as_type([dimension(labels, 0), width], dtypes.int64)
    targets = ops.Pack([sources[:, 0], places], axis=1)
    return ops.ScatterNd(targets, ops.GatherNd(labels, sources), shape)


def collapse_repeated(
    labels: Any, seq_length: Any, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """Each row with its runs of equal labels made single, and the new lengths."""
    labels, seq_length = convert_to_tensor(labels), convert_to_tensor(seq_length)
    changes = ops.PadV2(ops.NotEqual(labels[:, 1:], labels[:, :-1]), [[0, 0], [1, 0]], True)
    keep = changes & _within(seq_length, dimension(labels, 1))
    lengths = ops.Sum(as_type(keep, dtypes.int32), 1)
    return _packed(labels, keep, ops.Max(lengths, 0)), as_type(lengths, seq_length.dtype)


def ctc_unique_labels(labels: Any, name: str | None = None) -> tuple[Tensor, Tensor]:
    """Each row's distinct labels, padded with zeros, and the place of each label among them."""
    labels = as_type(convert_to_tensor(labels), dtypes.int64)
    width = dimension(labels, 1)
    is_same = ops.Equal(labels[:, :, None], labels[:, None, :])
    first = ops.ArgMax(as_type(is_same, dtypes.int32), 2, output_type=dtypes.int32)
    is_new = ops.Equal(first, ops.Range(0, width, 1))
    places = ops.Cumsum(as_type(is_new, dtypes.int32), 1, exclusive=True)
    return _packed(labels, is_new, width), ops.GatherV2(places, first, 1, batch_dims=1)
