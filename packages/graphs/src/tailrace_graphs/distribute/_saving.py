"""What a SavedModel keeps of a function that was traced for replicas: its trace for one."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING, Any

from tailrace_base import get_logger
from tailrace_graphs._compiler.ir import OWN_OPS
from tailrace_graphs._tracing.kinds import Kind, UnknownArgument
from tailrace_graphs.distribute._contexts import Place, ReplicaContext, default_strategy
from tailrace_graphs.distribute._values import PerReplicaSpec
from tailrace_tensors import Tensor, nest
from tailrace_tensors.extend import Cell, unwrap

if TYPE_CHECKING:
    from tailrace_graphs._tracing.concrete import ConcreteFunction
    from tailrace_graphs._tracing.function import Function

_log = get_logger(__name__)


def _uses(trace: ConcreteFunction, op: str) -> bool:
    functions = trace._function.reachable()
    return any(node.op.startswith(op) for f in functions for node in f.definition.node_def)


def _captures_copies(trace: ConcreteFunction) -> bool:
    cells = [unwrap(x) for x in trace.captured_inputs if type(x) is Tensor]
    others = {id(copy) for cell in cells if type(cell) is Cell for copy in cell.copies}
    return not others.isdisjoint(map(id, trace.captured_inputs))


def as_one_replica() -> contextlib.AbstractContextManager[None]:
    """A block in which each distributed variable is only its first copy."""
    return Place(default_strategy(), ReplicaContext(default_strategy()), 0).entered()


def for_one_replica(function: Function, traces: dict[Kind, ConcreteFunction]) -> list[Any]:
    """The traces to save. Each that used a strategy is made again, with each variable as one."""
    kept = {}
    for (first, *tokens), trace in list(traces.items()):
        args, kwargs = trace.structured_input_signature
        given, key = set(map(type, nest.flatten((args, kwargs)))), (len(args), *tokens)
        if _uses(trace, f"{OWN_OPS}Replicate") or PerReplicaSpec in given:
            _log.vlog(1, "A trace of %s runs a strategy's replicas, and is left out.", trace.name)
        elif not (type(first) is tuple or _captures_copies(trace) or _uses(trace, OWN_OPS)):
            kept[key] = trace
        elif UnknownArgument not in given and key not in kept:
            with as_one_replica():
                kept[key] = function.get_concrete_function(*args, **kwargs)
    return list(kept.values())
