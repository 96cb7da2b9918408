"""TF1's summary ops, which return serialized Summary protos for an event writer."""

from __future__ import annotations

import functools
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from tailrace_formats import DType, make_tensor_proto, protos
from tailrace_tensors._kernels.parsing.wire import parse_each
from tailrace_tensors._kernels.strings.elements import scalar
from tailrace_tensors._runtime import Array, Namespace, host_kernel, require


def _summary(*values: Any) -> bytes:
    return protos.Summary(value=values).SerializeToString()


@host_kernel("ScalarSummary")
def scalars(xp: Namespace, tags: Array, values: Array) -> bytes:
    require(tags.shape == values.shape, f"tags {tags.shape} and values {values.shape} must match.")
    pairs = zip(tags.flat, values.astype(np.float32).ravel().tolist())
    return _summary(*({"tag": tag, "simple_value": value} for tag, value in pairs))


@functools.cache
def _bucket_limits() -> Array:
    """Limits that grow by a tenth from 1e-12 to 1e20, on both sides of zero."""
    growing = np.cumprod([1e-12] + [1.1] * 800)
    positive = np.append(growing[growing < 1e20], sys.float_info.max)
    return np.concatenate([-positive[::-1], [0], positive])


@host_kernel("HistogramSummary")
def histogram(xp: Namespace, tag: Array, values: Array) -> bytes:
    name, limits = scalar(tag, "tag"), _bucket_limits()
    values = values.astype(np.float64).ravel()
    require(np.isfinite(values).all(), f"the histogram {name!r} has a NaN or an infinity.")
    counts = np.bincount(limits[:-1].searchsorted(values, "right"), minlength=len(limits))
    kept = (counts > 0) | np.append(counts[1:] > 0, True)  # A run of empty buckets becomes one.
    histo = {
        "min": values.min(initial=limits[-1]),
        "max": values.max(initial=limits[0]),
        "num": values.size,
        "sum": np.append(0, values).cumsum()[-1],
        "sum_squares": np.append(0, values * values).cumsum()[-1],
        "bucket_limit": limits[kept].tolist(),
        "bucket": counts[kept].tolist(),
    }
    return _summary({"tag": name, "histo": histo})


@host_kernel("TensorSummaryV2")
def tagged_tensor(xp: Namespace, tag: Array, tensor: Array, metadata: Array, *, T: DType) -> bytes:
    (details,) = parse_each(
        protos.SummaryMetadata.FromString, [scalar(metadata, "metadata")], "SummaryMetadata"
    )
    value = {"tag": scalar(tag, "tag"), "tensor": make_tensor_proto(tensor, T), "metadata": details}
    return _summary(value)


@host_kernel("TensorSummary")
def tensor(xp: Namespace, tensor: Array, *, op: str, T: DType) -> bytes:
    """A kernel does not know its node's name, so the op's name stands in for it."""
    return _summary({"node_name": op, "tensor": make_tensor_proto(tensor, T)})


@host_kernel("MergeSummary")
def merge(xp: Namespace, inputs: Sequence[Array]) -> bytes:
    summaries = parse_each(
        protos.Summary.FromString, [item for x in inputs for item in x.flat], "Summary"
    )
    values = [value for summary in summaries for value in summary.value]
    seen = set()
    for tag in filter(None, (value.tag for value in values)):
        require(tag not in seen, f"two summaries have the tag {tag!r}.")
        seen.add(tag)
    return _summary(*values)
