"""Summary writers: TFRecord files of Event protos, which TensorBoard reads."""

from __future__ import annotations

import itertools
import os
import platform
import threading
import time
from typing import Any

from tailrace_base.errors import NotFoundError
from tailrace_filesystems import gfile
from tailrace_formats import DType, frame_record, protos
from tailrace_tensors._kernels.io import summaries
from tailrace_tensors._kernels.io.files import path_of
from tailrace_tensors._kernels.parsing.wire import parse_each
from tailrace_tensors._kernels.strings.elements import scalar
from tailrace_tensors._runtime import Array, Effect, Namespace, host_kernel, require, resource

_SERIALS = itertools.count()


@resource("SummaryWriter")
def summary_writer() -> EventFile:
    return EventFile()


class EventFile:
    """Readers see its events once more than `max_queue` wait, or `patience` seconds have passed."""

    def __init__(self) -> None:
        self._file: gfile.GFile | None = None
        self._lock = threading.RLock()

    def open(self, folder: str, suffix: str, max_queue: int, patience: float) -> None:
        """Start a new file, unless one is open."""
        with self._lock:
            if self._file is None:
                origin = f"{int(time.time())}.{platform.node()}.{os.getpid()}.{next(_SERIALS)}"
                dotted = suffix if suffix.startswith(".") else f".{suffix}"
                gfile.makedirs(folder)
                path = gfile.join(folder, f"events.out.tfevents.{origin}{dotted}")
                self._file = gfile.GFile(path, "wb")
                self._max_queue, self._patience = max_queue, patience
                self._waiting, self._due = 0, 0.0
                self.write(0, file_version="brain.Event:2", source_metadata={"writer": "tailrace"})

    def _opened(self) -> gfile.GFile:
        require(self._file is not None, "the writer is closed, or was never opened.", NotFoundError)
        assert self._file is not None
        return self._file

    def write(self, step: int, **fields: Any) -> None:
        """Add an event."""
        event = protos.Event(wall_time=time.time(), step=step, **fields)
        with self._lock:
            self._opened().write(frame_record(protos.serialize(event)))
            self._waiting += 1
            if self._waiting > self._max_queue or time.monotonic() > self._due:
                self.flush()

    def flush(self) -> None:
        """Let readers see the events so far."""
        with self._lock:
            self._opened().flush()
            self._waiting, self._due = 0, time.monotonic() + self._patience

    def close(self) -> None:
        """Finish the file."""
        with self._lock:
            self._opened().close()
            self._file = None


@host_kernel("CreateSummaryFileWriter", effect=Effect.WRITES)
def create(
    xp: Namespace, writer: EventFile, logdir: Array, max_queue: Array, millis: Array, suffix: Array
) -> None:
    writer.open(path_of(logdir), path_of(suffix), int(max_queue), int(millis) / 1000)


@host_kernel("FlushSummaryWriter", effect=Effect.WRITES)
def flush(xp: Namespace, writer: EventFile) -> None:
    writer.flush()


@host_kernel("CloseSummaryWriter", effect=Effect.WRITES)
def close(xp: Namespace, writer: EventFile) -> None:
    writer.close()


def _write(writer: EventFile, step: Array, *serialized: bytes) -> None:
    parts = parse_each(protos.Summary.FromString, list(serialized), "Summary")
    values = [value for part in parts for value in part.value]
    writer.write(int(scalar(step, "step")), summary={"value": values})


@host_kernel("WriteRawProtoSummary", effect=Effect.WRITES)
def write_protos(xp: Namespace, writer: EventFile, step: Array, tensor: Array) -> None:
    _write(writer, step, *tensor.flat)


@host_kernel("WriteSummary", effect=Effect.WRITES)
def write_tensor(
    xp: Namespace, writer: EventFile, step: Array, x: Array, tag: Array, meta: Array, *, T: DType
) -> None:
    _write(writer, step, summaries.tagged_tensor(xp, tag, x, meta, T=T))


@host_kernel("WriteScalarSummary", "WriteHistogramSummary", effect=Effect.WRITES)
def write_numbers(
    xp: Namespace, writer: EventFile, step: Array, tag: Array, values: Array, *, op: str
) -> None:
    summarize = summaries.scalars if op == "WriteScalarSummary" else summaries.histogram
    _write(writer, step, summarize(xp, tag, values))


@host_kernel("WriteGraphSummary", effect=Effect.WRITES)
def write_graph(xp: Namespace, writer: EventFile, step: Array, graph: Array) -> None:
    parse_each(protos.GraphDef.FromString, [data := scalar(graph, "tensor")], "GraphDef")
    writer.write(int(scalar(step, "step")), graph_def=data)
