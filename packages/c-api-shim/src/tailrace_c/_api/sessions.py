"""Sessions, over a graph or a SavedModel."""

from __future__ import annotations

import dataclasses
import functools
import struct
from collections.abc import Callable, Sequence
from typing import Any

import tailrace_graphs
from tailrace_base.errors import CancelledError, InternalError, InvalidArgumentError, NotFoundError
from tailrace_c._api.graphs import Graph
from tailrace_c._bridge import handles, tensors
from tailrace_c._bridge.arguments import Buffer, Pointer, kind_of, parse
from tailrace_c._bridge.calls import api, deleted_by
from tailrace_c._bridge.memory import MEMORY, required
from tailrace_formats import protos, read_saved_model, select_meta_graph
from tailrace_graphs import extend

MAX_RUNNERS = 256
_OUTPUT, _OPERATION = kind_of("TF_Output"), kind_of("TF_Operation*")
Runner = Callable[[Sequence[int]], list[int]]


@dataclasses.dataclass
class Options:
    target: str = ""


def fed_value(tensor: Any, address: int, copy: bool) -> Any:
    value, dtype = tensors.read(address, copy)
    if dtype is not tensor.dtype.base_dtype:
        raise InvalidArgumentError(
            f"{tensor.name!r} is {tensor.dtype.name}, but is fed {dtype.name}."
        )
    return value


class Session:
    def __init__(self, graph: Graph, options: Options | None) -> None:
        self.graph = graph
        self.session: Any = tailrace_graphs.Session(options.target if options else "", graph.graph)
        self.runners: dict[Any, Runner] = {}
        graph.count_user(1)

    def plan(self, feeds: Sequence[Any], ends: Sequence[Any], done: Sequence[Any] = ()) -> Any:
        if self.session is None:
            raise CancelledError("the session has been closed.")
        if len(set(feeds)) < len(feeds):
            raise InvalidArgumentError("a tensor is fed more than once.")
        with self.graph.lock:
            return extend.plan_in(self.session, feeds, ends, done)

    def runner(
        self, feeds: Sequence[Any], fetches: Sequence[Any], targets: Sequence[Any]
    ) -> Runner:
        """What takes the addresses of the fed tensors to those of new ones."""
        plan, types = self.plan(feeds, [*fetches, *targets]), [y.dtype.base_dtype for y in fetches]
        copies = [plan.writes] * len(feeds)  # A variable must not keep memory that the host reuses.

        def run(addresses: Sequence[int]) -> list[int]:
            values = plan(list(map(fed_value, feeds, addresses, copies)))
            return list(map(tensors.new, values, types))

        return run

    def cached_runner(self, key: Any, ends: Callable[[], Sequence[Any]]) -> Runner:
        if (run := self.runners.get(key := (key, self.graph.edits))) is None:
            if len(self.runners) >= MAX_RUNNERS:
                self.runners.clear()
            run = self.runners[key] = self.runner(*ends())
        return run

    def close(self) -> None:
        self.session, self.runners = None, {}


@functools.cache
def _layouts(inputs: int, outputs: int, targets: int) -> tuple[struct.Struct, ...]:
    """Those of a call's arrays. The padding within a `TF_Output` may hold anything."""
    arrays = "Pi0P" * inputs, f"{inputs}P", "Pi0P" * outputs, f"{outputs}P", f"{targets}P"
    return tuple(map(struct.Struct, arrays))


@api(raw=True)
def TF_SessionRun(handle: int, options: int, *arrays: int) -> None:
    inputs, values, n, outputs, results, m, targets, k, _ = arrays
    if (
        min(n, m, k) < 0
        or (n and not (inputs and values))
        or (m and not outputs)
        or (k and not targets)
    ):
        raise InvalidArgumentError("an array is null, or its length is negative.")
    fed, given, fetched, returned, targeted = _layouts(n, m, k)
    returned.pack_into(MEMORY, m and required(results), *[0] * m)
    session = handles.get(handle)
    key = (
        fed.unpack_from(MEMORY, inputs),
        fetched.unpack_from(MEMORY, outputs),
        targeted.unpack_from(MEMORY, targets),
    )
    run = session.cached_runner(
        key,
        lambda: (
            session.graph.own(Pointer(_OUTPUT, inputs).read(n)),
            session.graph.own(Pointer(_OUTPUT, outputs).read(m)),
            [operation.op for operation in Pointer(_OPERATION, targets).read(k)],
        ),
    )
    returned.pack_into(MEMORY, results, *run(given.unpack_from(MEMORY, values)))
    tensors.release()


api("TF_NewSessionOptions")(Options)
api("TF_SetTarget")(lambda options, target: setattr(options, "target", target))
api("TF_SetConfig", "TFE_ContextOptionsSetConfig")(lambda _, data: parse(protos.ConfigProto, data))
deleted_by("TF_DeleteSessionOptions")
api("TF_NewSession")(Session)
api("TF_CloseSession", "TF_CloseDeprecatedSession")(Session.close)


@api("TF_DeleteSession", "TF_DeleteDeprecatedSession", raw=True)
def delete_session(handle: int) -> None:
    if session := handles.delete(handle):
        session.close()
        session.graph.count_user(-1)


@api()
def TF_ExtendSession(session: Session) -> None:
    """A session always sees its whole graph."""


@api()
def TF_LoadSessionFromSavedModel(
    options: Options, _: Buffer, folder: str, tags: Pointer, count: int, graph: Graph, out: Buffer
) -> Session:
    if graph.nodes:
        raise InvalidArgumentError("the graph to load a model into must be empty.")
    saved_model = read_saved_model(folder)
    try:
        meta_graph = select_meta_graph(saved_model, tags.read(count))
    except (ValueError, RuntimeError) as error:
        raise NotFoundError(str(error)) from None
    if out:
        out.fill(meta_graph)
    session = Session(graph, options)
    try:
        with graph.lock:
            extend.restore_saved_model(session.session, meta_graph, folder)
    except BaseException:
        graph.count_user(-1)
        raise
    return session


def _named(session: Session, name: str) -> Any:
    if name not in session.graph.nodes:
        raise InternalError(f"the graph has no operation {name!r}, which that queue needs.")
    return session.graph.operation(name).op


@api()
def TF_EnqueueNamedTensor(session: Session, queue: int, tensor: int) -> None:
    enqueue = _named(session, f"fifo_queue_enqueue_{queue}")
    feeds = _named(session, f"arg_tensor_enqueue_{queue}").outputs
    session.cached_runner(enqueue, lambda: (feeds, [], [enqueue]))([tensor])


@api()
def TF_DequeueNamedTensor(session: Session, queue: int) -> int:
    dequeue = _named(session, f"fifo_queue_dequeue_{queue}")
    return session.cached_runner(dequeue, lambda: ([], dequeue.outputs[:1], []))([])[0]
