"""Order along the last axis: the top k, the nth element, and isotonic regression."""

from __future__ import annotations

import numpy as np

from tailrace_tensors._kernels.nn.operands import require_rank, require_shape
from tailrace_tensors._runtime import Array, Namespace, host_kernel, kernel, lax, require

_SORT_BELOW = 256  # Sorting a short row whole is quicker than selecting from it first.


def _descending(x: Array) -> Array:
    """The indices that sort the rows from high to low, with NaN first and equals in order."""
    return (x.shape[-1] - 1 - np.argsort(x[..., ::-1], kind="stable"))[..., ::-1]


def _top_indices(x: Array, k: int) -> Array:
    length = x.shape[-1]
    if length < _SORT_BELOW or not 0 < k < length // 2 or np.isnan(x).any():
        return _descending(x)[..., :k]
    least = np.partition(x, length - k)[..., length - k, None]
    above, equal = x > least, x == least
    chosen = above | equal & (equal.cumsum(-1) <= k - above.sum(-1, keepdims=True))
    indices = (np.flatnonzero(chosen) % length).reshape(*x.shape[:-1], k)
    return np.take_along_axis(indices, _descending(np.take_along_axis(x, indices, -1)), -1)


@kernel("TopK", "TopKV2", static=("k",), widen=True)
def top_k(xp: Namespace, x: Array, count: Array = None, *, k: int = 0) -> tuple[Array, Array]:
    if count is not None:
        require_rank(0, k=count)
        k = int(count)
    require(x.ndim and 0 <= k <= x.shape[-1], f"cannot take {k} from rows of {list(x.shape)}.")
    # XLA would rank 0 above -0.
    indices = _top_indices(x, k) if xp is np else lax.top_k(xp.where(x == 0, 0, x), k)[1]
    return xp.take_along_axis(x, indices, -1), indices


@kernel("InTopK", "InTopKV2")
def in_top_k(
    xp: Namespace, predictions: Array, targets: Array, count: Array = None, *, k: int = 0
) -> Array:
    require_rank(2, predictions=predictions)
    require_shape(predictions.shape[:1], targets=targets)
    if count is not None:
        require_rank(0, k=count)
        k = count
    chosen = targets[:, None] == xp.arange(predictions.shape[1])
    better = predictions > xp.where(chosen, predictions, 0).sum(1, keepdims=True)
    return (better.sum(1) < k) & chosen.any(1) & xp.isfinite(predictions).all(1)


@kernel("NthElement", static=("n",), widen=True)
def nth_element(xp: Namespace, x: Array, n: Array, *, reverse: bool) -> Array:
    require_rank(0, n=n)
    require(x.ndim and 0 <= n < x.shape[-1], f"rows of {list(x.shape)} have no element {n}.")
    index = x.shape[-1] - 1 - int(n) if reverse else int(n)
    return (np.partition(x, index) if xp is np else xp.sort(x))[..., index]


@host_kernel("IsotonicRegression")
def isotonic_regression(xp: Namespace, x: Array) -> tuple[Array, Array]:
    """The nearest decreasing rows, found by pooling neighbours that are out of order."""
    require(x.ndim, "the input must have at least one axis.")
    fitted, segments = np.empty(x.shape), np.empty(x.shape, np.int32)
    for row in np.ndindex(x.shape[:-1]):
        sums: list[float] = []
        counts: list[int] = []
        for total in x[row].astype(np.float64).tolist():
            count = 1
            while sums and sums[-1] / counts[-1] < total / count:
                total, count = total + sums.pop(), count + counts.pop()
            sums.append(total)
            counts.append(count)
        segments[row] = np.repeat(np.arange(len(counts)), counts)
        fitted[row] = np.divide(sums, counts)[segments[row]]
    return fitted, segments
