"""Samplers of classes, with the number of times that each was expected.

Uniform and log-uniform samples are TensorFlow's for the same seed. The unigram samplers follow the
same laws with other numbers.
"""

from __future__ import annotations

import dataclasses
import itertools
import math
from collections.abc import Callable, Iterator

import numpy as np

from tailrace_filesystems import read_bytes
from tailrace_formats import dtypes
from tailrace_tensors._kernels.nn.operands import require_shape
from tailrace_tensors._kernels.parsing.numbers import parse_numbers
from tailrace_tensors._kernels.random.philox import numbers, skipped, to_uniform, to_unsigned
from tailrace_tensors._kernels.random.sources import advance, private_state
from tailrace_tensors._runtime import Array, Cell, Effect, Namespace, host_kernel, require

_BLOCKS_PER_SAMPLE = 512  # What TensorFlow sets aside, whether it is used or not.
_BATCH = 256  # Blocks that are drawn at a time. Each gives two numbers.
_DOUBLE = np.dtype(np.float64)


@dataclasses.dataclass
class _Law:
    """A distribution over classes. `draw` takes a stream to the classes in its next blocks."""

    cell: Cell
    classes: int
    possible: int
    draw: Callable[[Array], Array]
    probability: Callable[[Array], Array]
    learn: Callable[[Array], None] = lambda true_classes: None


def _unit(stream: Array) -> Array:
    return numbers(np, stream, (2 * _BATCH,), _DOUBLE, to_uniform)


def _uniform(*, seed: int, seed2: int, range_max: int) -> _Law:
    def draw(stream: Array) -> Array:
        return numbers(np, stream, (2 * _BATCH,), _DOUBLE, to_unsigned) % range_max

    cell = private_state(seed=seed, seed2=seed2)
    return _Law(cell, range_max, range_max, draw, lambda x: np.full(x.shape, 1 / range_max))


def _log_uniform(*, seed: int, seed2: int, range_max: int) -> _Law:
    span = math.log1p(range_max)
    return _Law(
        private_state(seed=seed, seed2=seed2),
        range_max,
        range_max,
        lambda stream: (np.exp(_unit(stream) * span).astype(np.int64) - 1) % range_max,
        lambda x: np.log1p(1 / (x + 1)) / span,
    )


def _weighted(cell: Cell, weights: Array) -> _Law:
    totals = weights.cumsum()

    def learn(true_classes: Array) -> None:
        np.add.at(weights, true_classes, 1)
        weights.cumsum(out=totals)

    return _Law(
        cell,
        len(weights),
        int(np.count_nonzero(weights)),
        lambda stream: totals.searchsorted(_unit(stream) * totals[-1], "right"),
        lambda x: weights[x] / totals[-1],
        learn,
    )


def _learned(*, seed: int, seed2: int, range_max: int) -> _Law:
    return _weighted(private_state(seed=seed, seed2=seed2), np.ones(range_max))


def _fixed(
    *,
    seed: int,
    seed2: int,
    range_max: int,
    vocab_file: str,
    unigrams: tuple[float, ...],
    distortion: float,
    num_reserved_ids: int,
    num_shards: int,
    shard: int,
) -> _Law:
    require(bool(vocab_file) != bool(unigrams), "give either vocab_file or unigrams.")
    counts = np.array(unigrams)
    if vocab_file:
        cells = [line.split(b",")[-1] for line in read_bytes(vocab_file).splitlines() if line]
        counts = parse_numbers(cells, dtypes.float64, f"in {vocab_file}, counting from 0, entry")
    weights = np.append(np.zeros(num_reserved_ids), counts**distortion)[shard::num_shards]
    require(len(weights) == range_max, f"range_max is {range_max}, not the {len(weights)} classes.")
    require(weights.min() >= 0 < weights.sum() < math.inf, "the weights must be finite, and >= 0.")
    law = _weighted(private_state(seed=seed, seed2=seed2), weights)
    return dataclasses.replace(law, learn=lambda true_classes: None)


def _draws(law: _Law, stream: Array) -> Iterator[int]:
    for start in itertools.count(0, _BATCH):
        yield from law.draw(skipped(np, stream, start)).tolist()


def sample(
    xp: Namespace, true_classes: Array, law: _Law, *, num_true: int, num_sampled: int, unique: bool
) -> tuple[Array, Array, Array]:
    require_shape((None, num_true), true_classes=true_classes)
    in_range = ((true_classes >= 0) & (true_classes < law.classes)).all()
    require(in_range, f"true_classes must be in [0, {law.classes}).")
    require(
        not unique or num_sampled <= law.possible,
        f"cannot draw {num_sampled} different classes from {law.possible}.",
    )
    found: dict[int, int] = {}
    for tries, drawn in enumerate(
        _draws(law, advance(np, law.cell, _BLOCKS_PER_SAMPLE * num_sampled)), 1
    ):
        found[drawn if unique else tries] = drawn
        if len(found) == num_sampled:
            break
    sampled = np.array(list(found.values()), np.int64)
    true_count, sampled_count = (
        p * tries if tries == num_sampled else -np.expm1(tries * np.log1p(-p))
        for p in map(law.probability, (true_classes, sampled))
    )
    law.learn(true_classes)
    return sampled, true_count, sampled_count


_LAWS = {
    "Uniform": _uniform,
    "LogUniform": _log_uniform,
    "LearnedUnigram": _learned,
    "FixedUnigram": _fixed,
}
for _name, _law in _LAWS.items():
    host_kernel(f"{_name}CandidateSampler", effect=Effect.READS, state=_law)(sample)


@host_kernel("AllCandidateSampler")
def sample_all(
    xp: Namespace, true_classes: Array, *, num_true: int, num_sampled: int
) -> tuple[Array, Array, Array]:
    require_shape((None, num_true), true_classes=true_classes)
    return np.arange(num_sampled), np.ones(true_classes.shape), np.ones(num_sampled)
