"""Bookkeeping for losses over sampled classes."""

from __future__ import annotations

import numpy as np

from tailrace_tensors._kernels.nn.operands import require_rank, require_shape
from tailrace_tensors._runtime import Array, Namespace, host_kernel


@host_kernel("ComputeAccidentalHits")
def accidental_hits(
    xp: Namespace, true_classes: Array, sampled: Array, *, num_true: int
) -> tuple[Array, Array, Array]:
    """Each example with a true class among the samples, that sample, and a logit to cancel it."""
    require_shape((None, num_true), true_classes=true_classes)
    require_rank(1, sampled_candidates=sampled)
    places = {label: place for place, label in enumerate(sampled.tolist())}
    hits = np.isin(true_classes, sampled)
    ids = [places[label] for label in true_classes[hits].tolist()]
    return hits.nonzero()[0], ids, np.full(len(ids), np.finfo(np.float32).min)
