"""Losses over very many classes, estimated from the true ones and a sample of the rest."""

from __future__ import annotations

from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors import random
from tailrace_tensors._core.shapes import shaped
from tailrace_tensors._operands import as_type
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor
from tailrace_tensors.nn._embeddings import embedding_lookup
from tailrace_tensors.nn._losses import (
    sigmoid_cross_entropy_with_logits,
    softmax_cross_entropy_with_logits,
)
from tailrace_tensors.random._seeds import seed_attributes

__all__ = ["compute_accidental_hits", "nce_loss", "sampled_softmax_loss"]


def compute_accidental_hits(
    true_classes: Any,
    sampled_candidates: Any,
    num_true: int,
    seed: int | None = None,
    name: str | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """Where a sampled class is a true one: its row, its place in the sample, and a weight."""
    return ops.ComputeAccidentalHits(
        true_classes, sampled_candidates, num_true=num_true, **seed_attributes(seed)
    )


def _labels_and_logits(
    weights: Any, biases: Any, labels: Any, inputs: Any, num_true: int, sample: Any, avoid: bool
) -> tuple[Tensor, Tensor]:
    """Columns for the true classes and then the sampled ones, less their log expected counts."""
    inputs = convert_to_tensor(inputs)
    sampled, true_count, sampled_count = map(ops.StopGradient, sample)
    sampled, labels = as_type(sampled, dtypes.int64), ops.Reshape(labels, [-1, num_true])
    true = ops.Sum(embedding_lookup(weights, labels) * ops.ExpandDims(inputs, 1), 2)
    true = true + embedding_lookup(biases, labels) - as_type(ops.Log(true_count), true.dtype)
    rest = ops.MatMul(inputs, embedding_lookup(weights, sampled), transpose_b=True)
    rest = rest + embedding_lookup(biases, sampled) - as_type(ops.Log(sampled_count), true.dtype)
    if avoid:
        rows, columns, penalties = compute_accidental_hits(labels, sampled, num_true)
        hits = ops.Pack([rows, as_type(columns, dtypes.int32)], axis=1)
        rest = ops.TensorScatterAdd(rest, hits, as_type(penalties, rest.dtype))
    targets = ops.ConcatV2([ops.OnesLike(true) / num_true, ops.ZerosLike(rest)], 1)
    return shaped(targets, [None, None]), shaped(ops.ConcatV2([true, rest], 1), [None, None])


def nce_loss(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: int,
    num_classes: int,
    num_true: int = 1,
    sampled_values: Any = None,
    remove_accidental_hits: bool = False,
    name: str = "nce_loss",
) -> Tensor:
    """The noise-contrastive loss of each example. Classes should be in order of frequency."""
    labels = as_type(labels, dtypes.int64)
    sample = sampled_values or random.log_uniform_candidate_sampler(
        labels, num_true, num_sampled, True, num_classes
    )
    pair = _labels_and_logits(
        weights, biases, labels, inputs, num_true, sample, remove_accidental_hits
    )
    return ops.Sum(sigmoid_cross_entropy_with_logits(*pair), 1)


def sampled_softmax_loss(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: int,
    num_classes: int,
    num_true: int = 1,
    sampled_values: Any = None,
    remove_accidental_hits: bool = True,
    seed: int | None = None,
    name: str = "sampled_softmax_loss",
) -> Tensor:
    """The softmax loss of each example, over its true classes and a sample of the others."""
    labels = as_type(labels, dtypes.int64)
    sample = sampled_values or random.log_uniform_candidate_sampler(
        labels, num_true, num_sampled, True, num_classes, seed
    )
    pair = _labels_and_logits(
        weights, biases, labels, inputs, num_true, sample, remove_accidental_hits
    )
    return softmax_cross_entropy_with_logits(*pair)
