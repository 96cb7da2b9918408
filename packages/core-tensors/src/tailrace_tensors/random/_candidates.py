"""Samplers of classes, for losses that look at only a few of many.

Each gives `sampled_candidates`, and how often each true and each sampled class was expected.
"""

from __future__ import annotations

import os
from typing import Any, Protocol

from tailrace_filesystems import Path
from tailrace_tensors import _ops as ops
from tailrace_tensors._factories import named
from tailrace_tensors.random._seeds import seed_attributes

__all__ = [
    "all_candidate_sampler", "fixed_unigram_candidate_sampler", "learned_unigram_candidate_sampler",
    "log_uniform_candidate_sampler", "uniform_candidate_sampler",
]  # fmt: skip


class _Sampler(Protocol):
    def __call__(
        self,
        true_classes: Any,
        num_true: int,
        num_sampled: int,
        unique: bool,
        range_max: int,
        seed: int | None = None,
        name: str | None = None,
    ) -> Any: ...


def _sample(
    op: str,
    true_classes: Any,
    num_true: int,
    num_sampled: int,
    unique: bool,
    seed: Any,
    **attrs: Any,
) -> Any:
    attrs |= {"num_true": num_true, "num_sampled": num_sampled, "unique": unique}
    return getattr(ops, f"{op}CandidateSampler")(true_classes, **attrs, **seed_attributes(seed))


def _sampler(op: str, kind: str, doc: str) -> _Sampler:
    def function(
        true_classes: Any,
        num_true: int,
        num_sampled: int,
        unique: bool,
        range_max: int,
        seed: int | None = None,
        name: str | None = None,
    ) -> Any:
        return _sample(op, true_classes, num_true, num_sampled, unique, seed, range_max=range_max)

    return named(function, f"{kind}_candidate_sampler", doc)


uniform_candidate_sampler = _sampler("Uniform", "uniform", "Classes, all equally likely.")
log_uniform_candidate_sampler = _sampler(
    "LogUniform", "log_uniform", "Classes by Zipf's law, for those that are sorted by frequency."
)
learned_unigram_candidate_sampler = _sampler(
    "LearnedUnigram", "learned_unigram", "Classes, as often as they were true in earlier calls."
)


def all_candidate_sampler(
    true_classes: Any,
    num_true: int,
    num_sampled: int,
    unique: bool,
    seed: int | None = None,
    name: str | None = None,
) -> Any:
    """Every class below `num_sampled`, once."""
    return _sample("All", true_classes, num_true, num_sampled, unique, seed)


def fixed_unigram_candidate_sampler(
    true_classes: Any,
    num_true: int,
    num_sampled: int,
    unique: bool,
    range_max: int,
    vocab_file: Path = "",
    distortion: float = 1.0,
    num_reserved_ids: int = 0,
    num_shards: int = 1,
    shard: int = 0,
    unigrams: Any = (),
    seed: int | None = None,
    name: str | None = None,
) -> Any:
    """Classes by the weights in `unigrams`, or in the last column of the CSV file `vocab_file`."""
    return _sample(
        "FixedUnigram", true_classes, num_true, num_sampled, unique, seed, range_max=range_max,
        vocab_file=os.fsdecode(vocab_file or ""), distortion=distortion,
        num_reserved_ids=num_reserved_ids,
        num_shards=num_shards, shard=shard, unigrams=unigrams,
    )  # fmt: skip
