"""Partial runs. Each call runs what it needs, and keeps the tensors that later calls will use."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import Any

from tailrace_base.errors import InvalidArgumentError
from tailrace_c._api.sessions import Session, fed_value
from tailrace_c._bridge import handles, tensors
from tailrace_c._bridge.arguments import Pointer
from tailrace_c._bridge.calls import api
from tailrace_c._bridge.memory import Owner, read_text
from tailrace_graphs import extend


def _operation(end: Any) -> Any:
    return getattr(end, "op", end)


def _unconditional(ops: list[Any]) -> set[Any]:
    """Those whose outputs are sure to have one value: not variables, nor in TF1's control flow."""
    unsure: set[Any] = set()
    for op in ops:
        sources = {*(x.op for x in op.inputs), *op.control_inputs}
        if op.type.endswith(("Switch", "Enter")) or sources & unsure:
            unsure.add(op)
    return {op for op in ops if op not in unsure and not op.type.startswith("Variable")}


class PartialRun(Owner):
    """C knows one by a string, which is the number of its handle."""

    def __init__(self, session: Session, feeds: Sequence[Any], ends: Sequence[Any]) -> None:
        session.plan(feeds, ends)  # It refuses what could not run.
        self.session, self.unfed, self.unfetched = session, set(feeds), set(ends)
        self.values: dict[Any, Any] = {}
        self.done: set[Any] = set()
        self.lock = threading.Lock()

    def _needed(self, ends: Any) -> list[Any]:
        """The operations that have yet to run for these."""
        given = {*self.values, *self.unfed}
        roots = [_operation(end) for end in ends if end not in given]
        fed = {x.op for x in given if x.op.type == "Placeholder"}
        return [op for op in extend.needed(roots, given) if op not in self.done and op not in fed]

    def run(self, feeds: Sequence[Any], addresses: Sequence[int], ends: Sequence[Any]) -> list[Any]:
        for items, allowed, verb in ((feeds, self.unfed, "fed"), (ends, self.unfetched, "fetched")):
            for item in set(items) - allowed:
                raise InvalidArgumentError(f"{item.name!r} was not set up, or is {verb} already.")
        now, unfed = self._needed(ends), self.unfed - set(feeds)
        for tensor in unfed & {*ends, *(x for op in now for x in op.inputs)}:
            raise InvalidArgumentError(f"{tensor.name!r} is needed, but has not been fed yet.")
        self.values |= {x: fed_value(x, address, True) for x, address in zip(feeds, addresses)}
        self.unfed, self.unfetched = unfed, self.unfetched - set(ends)
        shared = _unconditional(now)
        later = [x for op in self._needed(self.unfetched) if op not in shared for x in op.inputs]
        kept = [x for x in (*later, *self.unfetched) if getattr(x, "op", None) in shared]
        kept = [x for x in kept if x not in unfed]
        fetches = [x for x in dict.fromkeys([*ends, *kept]) if hasattr(x, "op")]
        targets = [op for op in ends if not hasattr(op, "op") and op not in self.done]
        plan = self.session.plan(list(self.values), [*fetches, *targets], list(self.done))
        self.values |= zip(fetches, plan(list(self.values.values())))
        self.done |= shared
        return [self.values[x] for x in ends if hasattr(x, "op")]


def set_up(session: Session, feeds: Sequence[Any], ends: Sequence[Any], out: Pointer) -> None:
    run = PartialRun(session, feeds, ends)
    out.write([run.text(str(handles.new(run)))])


def step(
    name: str,
    feeds: list[Any],
    values: Pointer,
    fetches: list[Any],
    out: Pointer,
    targets: list[Any],
) -> None:
    out.write([0] * len(fetches))
    with (run := handles.get(int(name))).lock:
        results = run.run(feeds, values.read(len(feeds)), [*fetches, *targets])
    out.write(tensors.new(value, y.dtype.base_dtype) for value, y in zip(results, fetches))


@api()
def TF_SessionPRunSetup(session: Session, *arguments: Any) -> None:
    inputs, n, outputs, m, targets, k, out = arguments
    ends = session.graph.own(outputs.read(m)) + [target.op for target in targets.read(k)]
    set_up(session, session.graph.own(inputs.read(n)), ends, out)


@api()
def TF_SessionPRun(session: Session, name: str, *arguments: Any) -> None:
    inputs, values, n, outputs, out, m, targets, k = arguments
    feeds, fetches = session.graph.own(inputs.read(n)), session.graph.own(outputs.read(m))
    step(name, feeds, values, fetches, out, [target.op for target in targets.read(k)])


@api(raw=True)
def TF_DeletePRunHandle(name: int) -> None:
    handles.delete(int(read_text(name) or 0))
