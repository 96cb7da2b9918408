"""`tf.summary`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace._names import fallback
from tailrace_tensors.summary import (
    SummaryWriter, audio, create_file_writer, create_noop_writer, flush, graph, histogram, image,
    record_if, scalar, should_record_summaries, text, trace_export, trace_off, trace_on, write,
)

__all__ = [
    "SummaryWriter", "audio", "create_file_writer", "create_noop_writer", "experimental", "flush",
    "graph", "histogram", "image", "record_if", "scalar", "should_record_summaries", "text",
    "trace_export", "trace_off", "trace_on", "write",
]

if TYPE_CHECKING:
    from tailrace.summary import experimental
else:
    __getattr__ = fallback(__name__)
