"""Writers, and the state of a thread that says where, whether and at which step it writes.

As in TensorFlow, a traced function keeps the writer and the step that were set while it was traced.
"""

from __future__ import annotations

import contextlib
import re
import threading
from collections.abc import Callable, Iterator
from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._context import context
from tailrace_tensors._core.control import cond, control_dependencies
from tailrace_tensors._core.shapes import static_value
from tailrace_tensors._operands import as_type
from tailrace_tensors._values.scopes import name_scope, scoped
from tailrace_tensors._values.tensors import Tensor, constant, convert_to_tensor
from tailrace_tensors.compat import path_to_str


class _State(threading.local):
    writer: _FileWriter | None = None
    step: Any = None
    condition: Any = True


_STATE = _State()


@contextlib.contextmanager
def _setting(**values: Any) -> Iterator[None]:
    before = {name: getattr(_STATE, name) for name in values}
    vars(_STATE).update(values)
    try:
        yield
    finally:
        vars(_STATE).update(before)


class SummaryWriter:
    """Where summaries go. This class itself sends them nowhere."""

    def set_as_default(self, step: Any = None) -> None:
        """Send this thread's summaries here from now on, by default at `step`."""

    def as_default(self, step: Any = None) -> contextlib.AbstractContextManager[Any]:
        """Send a block's summaries here, by default at `step`, and flush at its end."""
        return contextlib.nullcontext(self)

    def init(self) -> Any:
        """In a TF1 graph, the op that opens the file. Eagerly it is open already."""

    def flush(self) -> Any:
        """Let readers see the summaries so far."""

    def close(self) -> Any:
        """Finish the file."""


class _FileWriter(SummaryWriter):
    def __init__(self, *settings: Any) -> None:
        with context.outside_functions():
            self._resource = ops.SummaryWriter()
            self._opening = ops.CreateSummaryFileWriter(self._resource, *settings)
        self._is_closed = False

    def _defaults(self, step: Any) -> dict[str, Any]:
        self.init()
        return {"writer": self} | ({} if step is None else {"step": step})

    def set_as_default(self, step: Any = None) -> None:
        vars(_STATE).update(self._defaults(step))

    @contextlib.contextmanager
    def as_default(self, step: Any = None) -> Iterator[SummaryWriter]:
        with _setting(**self._defaults(step)):
            try:
                yield self
            finally:
                self.flush()

    def init(self) -> Any:
        if self._is_closed:
            raise RuntimeError("This summary writer is closed. Create another.")
        return self._opening

    def flush(self) -> Any:
        return None if self._is_closed else ops.FlushSummaryWriter(self._resource)

    def close(self) -> Any:
        if self._is_closed:
            return None
        self._is_closed = context.graph is None
        return ops.CloseSummaryWriter(self._resource)


def create_file_writer(
    logdir: Any,
    max_queue: Any = None,
    flush_millis: Any = None,
    filename_suffix: Any = None,
    name: str | None = None,
    experimental_trackable: bool = False,
    experimental_mesh: Any = None,
) -> SummaryWriter:
    """A writer of a new event file in a folder, on any filesystem.

    A write flushes if more than `max_queue` (10) events wait, or if the last flush was more than
    `flush_millis` (two minutes) ago.
    """
    if logdir is None:
        raise ValueError("logdir must be a folder, but is None.")
    return _FileWriter(
        path_to_str(logdir),
        10 if max_queue is None else max_queue,
        120_000 if flush_millis is None else flush_millis,
        ".v2" if filename_suffix is None else filename_suffix,
    )


def create_noop_writer() -> SummaryWriter:
    """A writer that does nothing: the default writer stays as it is."""
    return SummaryWriter()


def flush(writer: Any = None, name: str | None = None) -> Any:
    """Flush a writer, or else the default one."""
    if (writer := _STATE.writer if writer is None else writer) is None:
        return ops.NoOp()
    if not isinstance(writer, SummaryWriter):
        raise ValueError(f"flush takes a SummaryWriter, but got {writer!r:.60}.")
    return writer.flush()


def get_step() -> Any:
    """This thread's default step, or None."""
    return _STATE.step


def set_step(step: Any) -> None:
    """Set this thread's default step. Give a variable if it is to change within a function."""
    _STATE.step = step


def record_if(condition: Any) -> contextlib.AbstractContextManager[None]:
    """A block that writes summaries only if a bool, a tensor or a function's result is true."""
    return _setting(condition=True if condition is None else condition)


def should_record_summaries() -> Tensor:
    """Whether a summary would be written now. Of several replicas, only the first writes."""
    condition = _STATE.writer is not None and _STATE.condition
    records = convert_to_tensor(condition() if callable(condition) else condition, dtypes.bool)
    replica = None if condition is False else context.replica_id()
    return records if replica is None else records & (replica == 0)


@contextlib.contextmanager
def summary_scope(
    name: str, default_name: str = "summary", values: Any = None
) -> Iterator[tuple[str, str]]:
    """A name scope for a summary. It gives the tag, which may hold any character, and the scope."""
    name = name or default_name
    tag = scoped(name)
    with name_scope(re.sub(r"[^-/.\w]", "", name, flags=re.ASCII) or default_name) as scope:
        yield tag, scope


def _recording(op: Callable[..., Any], step: Any, operands: Callable[[], list[Any]]) -> Tensor:
    """Run an op that writes, if summaries are recorded. Only then are its operands computed."""
    writer, step = _STATE.writer, _STATE.step if step is None else step

    def record() -> Tensor:
        if step is None:
            raise ValueError("No step is set. Pass step=, or call summary.experimental.set_step.")
        assert writer is not None
        node = op(writer._resource, as_type(step, dtypes.int64), *operands())
        with control_dependencies([node]):  # A session runs only what its fetches need.
            return ops.Identity(True)

    condition = should_record_summaries()
    if (known := static_value(condition)) is not None:
        return record() if known else constant(False)
    return cond(condition, record, lambda: constant(False))


def write(
    tag: Any, tensor: Any, step: Any = None, metadata: Any = None, name: str | None = None
) -> Tensor:
    """Write a tensor, or a function's result, and tell whether it was written."""
    if hasattr(metadata, "SerializeToString"):
        metadata = metadata.SerializeToString()

    def operands() -> list[Any]:
        return [
            tensor() if callable(tensor) else tensor,
            tag,
            b"" if metadata is None else metadata,
        ]

    return _recording(ops.WriteSummary, step, operands)


def write_raw_pb(tensor: Any, step: Any = None, name: str | None = None) -> Tensor:
    """Write serialized `Summary` protos as one event, and tell whether they were written."""
    return _recording(ops.WriteRawProtoSummary, step, lambda: [tensor])


def graph(graph_data: Any) -> Tensor:
    """Write a `Graph` or a `GraphDef`, such as `function.get_concrete_function(...).graph`."""
    if context.graph is not None:
        raise ValueError("summary.graph works only eagerly, not while a graph is built.")
    if hasattr(graph_data, "as_graph_def"):
        graph_data = graph_data.as_graph_def()
    if type(graph_data).__name__ != "GraphDef":
        raise ValueError(f"summary.graph takes a Graph or a GraphDef, not {graph_data!r:.60}.")
    return _recording(ops.WriteGraphSummary, 0, lambda: [graph_data.SerializeToString()])
