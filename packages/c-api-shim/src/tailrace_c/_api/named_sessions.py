"""`TF_DeprecatedSession`: a session with a graph of its own, whose tensors go by name."""

from __future__ import annotations

from typing import Any

from tailrace_base.errors import InvalidArgumentError, NotFoundError
from tailrace_c._api import partial_runs
from tailrace_c._api.graphs import Graph
from tailrace_c._api.sessions import Options, Session
from tailrace_c._bridge.arguments import Buffer, Pointer, parse
from tailrace_c._bridge.calls import api
from tailrace_formats import protos
from tailrace_graphs import extend


@api()
def TF_NewDeprecatedSession(options: Options) -> Session:
    session = Session(graph := Graph(), options)
    graph.count_user(-1)
    return session


@api()
def TF_ExtendGraph(session: Session, data: bytes) -> None:
    with session.graph.lock:
        extend.extend_graph(session.graph.graph, parse(protos.GraphDef, data))


def _found(session: Session, names: Pointer, count: int, ending: str = ":0") -> list[Any]:
    """Tensors, or with no `ending`, operations."""
    try:
        full = (name if ":" in name else name + ending for name in names.read(count))
        return list(map(session.graph.graph.as_graph_element, full))
    except KeyError as error:
        raise (InvalidArgumentError if ending else NotFoundError)(error.args[0]) from None


@api()
def TF_Run(session: Session, options: Buffer, *arguments: Any) -> None:
    inputs, values, n, outputs, out, m, targets, k, _ = arguments
    out.write([0] * m)
    ends = _found(session, inputs, n), _found(session, outputs, m), _found(session, targets, k, "")
    out.write(session.cached_runner(tuple(map(tuple, ends)), lambda: ends)(values.read(n)))


@api()
def TF_PRunSetup(session: Session, *arguments: Any) -> None:
    inputs, n, outputs, m, targets, k, out = arguments
    ends = _found(session, outputs, m) + _found(session, targets, k, "")
    partial_runs.set_up(session, _found(session, inputs, n), ends, out)


@api()
def TF_PRun(session: Session, name: str, *arguments: Any) -> None:
    inputs, values, n, outputs, out, m, targets, k = arguments
    feeds, fetches = _found(session, inputs, n), _found(session, outputs, m)
    partial_runs.step(name, feeds, values, fetches, out, _found(session, targets, k, ""))
