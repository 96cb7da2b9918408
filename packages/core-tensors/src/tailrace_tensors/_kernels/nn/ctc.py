"""Connectionist temporal classification (Graves et al., 2006): its loss and two decoders.

Logits are `[time, batch, classes]`, and the last class is the blank. Labels are sparse tensors.
"""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Iterable, Sequence

import numpy as np

from tailrace_base.errors import FailedPreconditionError
from tailrace_tensors._kernels.nn.activations import log_softmax
from tailrace_tensors._kernels.nn.operands import require_rank, require_shape
from tailrace_tensors._runtime import Array, Namespace, host_kernel, require


def _examples(logits: Array, lengths: Array) -> list[Array]:
    """Each example's logits, cut to its length."""
    require_rank(3, inputs=logits)
    require_shape(logits.shape[1:2], sequence_length=lengths)
    require(logits.size, f"inputs must not be empty, but has shape {list(logits.shape)}.")
    require((lengths >= 0).all(), "sequence_length cannot be negative.")
    require(
        (lengths <= len(logits)).all(),
        f"sequence_length {lengths.max()} is more than the {len(logits)} steps of inputs.",
        FailedPreconditionError,
    )
    return [logits[:length, example] for example, length in enumerate(lengths)]


def _collapsed(labels: Iterable[int]) -> list[int]:
    return [label for label, _ in itertools.groupby(labels)]


def _arrivals(logs: Array, states: Array, blank: int, merge: bool) -> Array:
    """The log probability of being in each state at each step, before that step's own output."""
    stay = np.where(merge | (states == blank), 0, -np.inf)
    leap = np.where((states[2:] != blank) & ~(merge & (states[2:] == states[:-2])), 0, -np.inf)
    table = np.full((len(logs), len(states)), -np.inf)
    table[0, :2] = 0
    for row, following, emitted in zip(table, table[1:], logs[:, states]):
        here = row + emitted
        following[:] = here + stay
        following[1:] = np.logaddexp(following[1:], here[:-1])
        following[2:] = np.logaddexp(following[2:], here[:-2] + leap)
    return table


def _loss(logits: Array, labels: Sequence[int], blank: int, merge: bool) -> tuple[float, Array]:
    logs = log_softmax(np, logits.astype(np.float64))
    states = np.full(2 * len(labels) + 1, blank)
    states[1::2] = labels
    through = _arrivals(logs, states, blank, merge) + logs[:, states]
    through += _arrivals(logs[::-1], states[::-1], blank, merge)[::-1, ::-1]
    total, grad = np.logaddexp.reduce(through[0]), np.exp(logs)
    if total > -np.inf:
        np.subtract.at(grad.T, states, np.exp(through - total).T)
    return -total, grad


@host_kernel("CTCLoss", "CTCLossV2")
def loss(
    xp: Namespace,
    logits: Array,
    indices: Array,
    values: Array,
    lengths: Array,
    *,
    op: str,
    preprocess_collapse_repeated: bool,
    ctc_merge_repeated: bool,
    ignore_longer_outputs_than_inputs: bool,
) -> tuple[Array, Array]:
    """V2 has the blank first."""
    examples = _examples(logits, lengths)
    require_rank(1, labels_values=values)
    require_shape((len(values), 2), labels_indices=indices)
    owners, (_, batch, classes) = indices[:, 0], logits.shape
    require(
        ((indices >= 0).all() and (owners < batch).all() and (np.diff(owners) >= 0).all()),
        f"labels_indices must be in order, and within a batch of {batch}.",
    )
    blank, limit = (0, classes) if op == "CTCLossV2" else (classes - 1, classes - 1)
    losses, grads = np.zeros(batch), np.zeros_like(logits)
    for i, given in enumerate(np.split(values, np.searchsorted(owners, np.arange(1, batch)))):
        labels = _collapsed(given) if preprocess_collapse_repeated else given.tolist()
        wanted = list(
            itertools.takewhile(lambda label: label < limit, labels)
        )  # The rest is padding.
        require(
            labels and min(labels) >= 0 and min(labels[len(wanted) :], default=limit) >= limit,
            f"example {i} needs labels within [0, {limit}), but has {given.tolist()}.",
        )
        fits = len(given) <= lengths[i]
        require(
            fits or ignore_longer_outputs_than_inputs,
            f"example {i} has {len(given)} labels for {lengths[i]} steps. To skip such examples, "
            "set ignore_longer_outputs_than_inputs.",
        )
        if fits:
            losses[i], grads[: lengths[i], i] = _loss(
                examples[i], wanted, blank, ctc_merge_repeated
            )
    return losses, grads


def _sparse(rows: Sequence[Sequence[int]]) -> tuple[Array, Array, Array]:
    indices = [(i, j) for i, row in enumerate(rows) for j in range(len(row))]
    values = [label for row in rows for label in row]
    return np.reshape(indices, (-1, 2)), values, (len(rows), max(map(len, rows)))


@host_kernel("CTCGreedyDecoder")
def greedy(
    xp: Namespace, logits: Array, lengths: Array, *, merge_repeated: bool, blank_index: int
) -> tuple[Array, ...]:
    examples, classes = _examples(logits, lengths), logits.shape[2]
    require(-classes <= blank_index < classes, f"there is no class {blank_index} of {classes}.")
    paths = (example.argmax(1).tolist() for example in examples)
    rows = [
        [c for c in (_collapsed(path) if merge_repeated else path) if c != blank_index % classes]
        for path in paths
    ]
    return *_sparse(rows), [[-example.max(1).sum()] for example in examples]


def _survivors(scores: Array, longer: Array, children: Array, width: int) -> list[int]:
    """The best of the beams and their extensions, which are numbered after them, best first.

    `children` has the beam that an extension already is, or -1. This is not quite the top `width`:
    in TensorFlow, a beam that is pushed out before its parent's turn is not extended.
    """
    heap: list[tuple[float, Array]] = sorted((score, -i) for i, score in enumerate(scores.tolist()))
    dropped, barren = set(), set()

    def bar() -> float:
        return heap[0][0] if len(heap) == width else -np.inf

    for beam, (row, known) in enumerate(zip(longer, children)):
        for label in [] if beam in barren else np.flatnonzero((row > bar()) | (known >= 0)):
            if known[label] in dropped:
                barren.add(known[label])
            elif known[label] < 0 and row[label] > bar():
                heapq.heappush(heap, (row[label], -(len(scores) + beam * len(row) + label)))
                if len(heap) > width:
                    dropped.add(-heapq.heappop(heap)[1])
    return [-int(number) for _, number in sorted(heap, reverse=True)]


def _beam_search(logs: Array, width: int) -> tuple[list[tuple[int, ...]], Array]:
    """The likeliest labellings that survive, best first, and their log probabilities."""
    beams: list[tuple[int, ...]] = [()]
    in_blank, in_label, labels = np.zeros(1), np.full(1, -np.inf), logs.shape[1] - 1
    for step in logs:
        total = np.logaddexp(in_blank, in_label)
        last = np.array([beam[-1] if beam else labels for beam in beams])
        repeats = last[:, None] == np.arange(labels)  # These need a blank in between.
        longer = np.where(repeats, in_blank[:, None], total[:, None]) + step[:-1]
        in_blank, in_label = total + step[-1], in_label + step[last]
        places, children = {beam: i for i, beam in enumerate(beams)}, np.full(longer.shape, -1)
        for i, beam in enumerate(beams):
            if beam and (parent := places.get(beam[:-1])) is not None:
                in_label[i] = np.logaddexp(in_label[i], longer[parent, beam[-1]])
                children[parent, beam[-1]] = i
        kept, old = (
            _survivors(np.logaddexp(in_blank, in_label), longer, children, width),
            len(beams),
        )
        in_label = np.append(in_label, longer)
        in_blank = np.append(in_blank, np.full(longer.size, -np.inf))
        beams = [
            beams[i] if i < old else (*beams[(i - old) // labels], (i - old) % labels) for i in kept
        ]
        in_blank, in_label = in_blank[kept], in_label[kept]
    return beams, np.logaddexp(in_blank, in_label)


@host_kernel("CTCBeamSearchDecoder")
def beam_search(
    xp: Namespace,
    logits: Array,
    lengths: Array,
    *,
    beam_width: int,
    top_paths: int,
    merge_repeated: bool,
) -> tuple[Array, ...]:
    found = [_beam_search(log_softmax(np, x), beam_width) for x in _examples(logits, lengths)]
    fewest = min(len(beams) for beams, _ in found)
    require(top_paths <= fewest, f"top_paths is {top_paths}, but the beam holds {fewest} paths.")
    paths = (
        _sparse([_collapsed(beams[i]) if merge_repeated else beams[i] for beams, _ in found])
        for i in range(top_paths)
    )
    return *zip(*paths), [scores[:top_paths] for _, scores in found]
