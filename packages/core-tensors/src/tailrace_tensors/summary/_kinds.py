"""The summaries that TensorBoard's dashboards show: each is a tensor laid out for its plugin."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tailrace_formats import dtypes, protos
from tailrace_tensors import _ops as ops
from tailrace_tensors import debugging
from tailrace_tensors._core.mapping import map_fn
from tailrace_tensors._operands import as_type
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor
from tailrace_tensors.summary._writers import summary_scope, write

_WAV = b"\x10\x0b"  # The audio plugin's settings: its field 2, the encoding, is 11.


def _write(
    plugin: str, name: str, tensor: Callable[[], Any], step: Any, about: Any, content: bytes = b""
) -> Tensor:
    metadata = protos.SummaryMetadata(
        plugin_data={"plugin_name": plugin, "content": content}, summary_description=about
    )
    with summary_scope(name, f"{plugin.removesuffix('s')}_summary") as (tag, _):
        return write(tag, tensor, step, metadata)


def _first(data: Any, rank: int, count: Any) -> Tensor:
    debugging.assert_rank(data, rank)
    debugging.assert_non_negative(count)
    return convert_to_tensor(data)[:count]


def scalar(name: str, data: Any, step: Any = None, description: str | None = None) -> Tensor:
    """Write a number, and tell whether it was written."""
    debugging.assert_scalar(data)
    return _write("scalars", name, lambda: as_type(data, dtypes.float32), step, description)


def text(name: str, data: Any, step: Any = None, description: str | None = None) -> Tensor:
    """Write Markdown: a string, or a vector or matrix of them as a table."""
    debugging.assert_type(data, dtypes.string)
    return _write("text", name, lambda: data, step, description)


def histogram(
    name: str, data: Any, step: Any = None, buckets: Any = None, description: str | None = None
) -> Tensor:
    """Write how the values fall into `buckets` (30) of one width, from the least to the most."""

    def rows() -> Tensor:
        """Each bucket's left edge, right edge and count. Equal values all go in the last."""
        x = ops.Cast(ops.Reshape(ops.StopGradient(data), [-1]), DstT=dtypes.float64)
        count = ops.Maximum(30 if buckets is None else buckets, 0)
        low, high, parts = ops.Min(x, 0), ops.Max(x, 0), as_type(count, dtypes.float64)
        width = (high - low) / parts
        places = ops.SelectV2(ops.Equal(high, low), parts, ops.Floor((x - low) / width))
        places = ops.SelectV2(ops.IsNan(places), -1, ops.Minimum(places, parts - 1))
        counts = ops.UnsortedSegmentSum(ops.OnesLike(x), as_type(places, dtypes.int32), count)
        lefts = low + width * as_type(ops.Range(0, count, 1), dtypes.float64)
        rights = ops.ConcatV2([lefts, high[None]], 0)[1:]
        return ops.SelectV2(ops.Size(x) > 0, ops.Pack([lefts, rights, counts], axis=1), 0)

    return _write("histograms", name, rows, step, description)


def image(
    name: str, data: Any, step: Any = None, max_outputs: Any = 3, description: str | None = None
) -> Tensor:
    """Write the first images of `[batch, height, width, channels]`. Floats are from 0 to 1."""
    from tailrace_tensors.image import convert_image_dtype

    def encoded() -> Tensor:
        images = convert_image_dtype(_first(data, 4, max_outputs), dtypes.uint8, saturate=True)
        width_and_height = ops.AsString(ops.Shape(images)[2:0:-1])
        return ops.ConcatV2([width_and_height, ops.EncodePng(images)], 0)

    return _write("images", name, encoded, step, description)


def audio(
    name: str,
    data: Any,
    sample_rate: Any,
    step: Any = None,
    max_outputs: Any = 3,
    encoding: str | None = None,
    description: str | None = None,
) -> Tensor:
    """Write the first clips of `[batch, frames, channels]`, whose samples are from -1 to 1."""
    if encoding not in (None, "wav"):
        raise ValueError(f"The encoding must be 'wav', but is {encoding!r}.")

    def encoded() -> Tensor:
        """For each clip, its file and an empty label."""
        files = map_fn(
            lambda clip: ops.EncodeWav(clip, sample_rate),
            _first(data, 3, max_outputs),
            fn_output_signature=dtypes.string,
        )
        return ops.Pack([files, ops.Fill(ops.Shape(files), "")], axis=1)

    return _write("audio", name, encoded, step, description, _WAV)
