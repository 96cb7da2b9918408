"""`tf.summary`: event files for TensorBoard, written eagerly or from within a function."""

from tailrace_tensors.summary._kinds import audio, histogram, image, scalar, text
from tailrace_tensors.summary._traces import trace_export, trace_off, trace_on
from tailrace_tensors.summary._writers import (
    SummaryWriter,
    create_file_writer,
    create_noop_writer,
    flush,
    graph,
    record_if,
    should_record_summaries,
    write,
)

__all__ = [
    "SummaryWriter",
    "audio",
    "create_file_writer",
    "create_noop_writer",
    "flush",
    "graph",
    "histogram",
    "image",
    "record_if",
    "scalar",
    "should_record_summaries",
    "text",
    "trace_export",
    "trace_off",
    "trace_on",
    "write",
]
