"""`tf.compat.v1.summary`: nodes that give serialized summaries, and a writer for what they gave."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, Self

import tailrace as tf
from tailrace.compat.v1._lookup import fallback
from tailrace_formats.protos import Summary
from tailrace_graphs import add_to_collection, get_collection, get_default_graph
from tailrace_tensors.extend import context, ops, scoped

__all__ = ["FileWriter", "Summary", "histogram", "merge", "merge_all", "scalar"]


def _node(op: Callable[..., Any], name: str, values: Any, collections: Any) -> Any:
    if context.graph is None:
        return tf.constant("")  # As in TensorFlow: eagerly, these record nothing.
    tag = scoped(re.sub(r"[^-/.\w]", "_", name, flags=re.ASCII).lstrip("/"))
    node = op(get_default_graph().unique_name(tag), values)
    for key in ["summaries"] if collections is None else collections:
        add_to_collection(key, node)
    return node


def scalar(name: str, tensor: Any, collections: Any = None) -> Any:
    """The summary of a number."""
    return _node(ops.ScalarSummary, name, tensor, collections)


def histogram(name: str, values: Any, collections: Any = None) -> Any:
    """The summary of how some values are spread."""
    return _node(ops.HistogramSummary, name, values, collections)


def merge(inputs: Any) -> Any:
    """Several summaries as one."""
    return ops.MergeSummary(list(inputs))


def merge_all(key: str = "summaries", scope: str | None = None) -> Any:
    """The default graph's summaries as one, or None if it has none."""
    return merge(nodes) if (nodes := get_collection(key, scope)) else None


class FileWriter:
    """Writes a new event file in a folder."""

    def __init__(
        self, logdir: Any, graph: Any = None, max_queue: int = 10, flush_secs: float = 120
    ) -> None:
        self._logdir = logdir
        with context.using(None):
            self._writer: Any = tf.summary.create_file_writer(
                logdir, max_queue, int(flush_secs * 1000)
            )
        if graph is not None:
            self.add_graph(graph)

    def get_logdir(self) -> Any:
        """The folder."""
        return self._logdir

    def add_summary(self, summary: Any, global_step: int | None = None) -> None:
        """Write a `Summary`, or its bytes."""
        data = summary if isinstance(summary, bytes) else summary.SerializeToString()
        with context.using(None):
            ops.WriteRawProtoSummary(self._writer._resource, int(global_step or 0), data)

    def add_graph(self, graph: Any) -> None:
        """Write a `Graph` or a `GraphDef`."""
        with context.using(None), self._writer.as_default(), tf.summary.record_if(True):
            tf.summary.graph(graph)

    def flush(self) -> None:
        """Let readers see the summaries so far."""
        with context.using(None):
            self._writer.flush()

    def close(self) -> None:
        """Finish the file."""
        with context.using(None):
            self._writer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


__getattr__ = fallback(__name__)
