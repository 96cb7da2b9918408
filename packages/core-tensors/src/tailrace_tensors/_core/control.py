"""Conditionals and loops, which eagerly are Python's own, and else are the graph's to trace.

`tuple` here is TensorFlow's.
"""

from __future__ import annotations

import builtins
import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors import nest
from tailrace_tensors._assertions import ensure
from tailrace_tensors._context import context
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor

_SEQUENCES = (list, builtins.tuple)


def require_callable(**functions: Any) -> None:
    """Raise TypeError for the first of these arguments that is not a function."""
    for name, function in functions.items():
        if not callable(function):
            raise TypeError(f"{name} must be callable, but is {function!r:.60}.")


def _alone(result: Any) -> Any:
    is_single = isinstance(result, _SEQUENCES) and len(result) == 1
    return result[0] if is_single and context.graph is None else result


def _either(pred: Any, true_fn: Any, false_fn: Any, name: str) -> Any:
    if context.graph is None or isinstance(pred, bool):
        return true_fn() if pred else false_fn()
    pred = convert_to_tensor(pred)
    pred = pred if pred.shape.rank == 0 else ops.Squeeze(pred)
    return context.graph.add_branches(pred, [true_fn, false_fn], False, name)


def cond(pred: Any, true_fn: Any = None, false_fn: Any = None, name: str | None = None) -> Any:
    """The result of one function or the other."""
    require_callable(true_fn=true_fn, false_fn=false_fn)
    return _either(pred, true_fn, false_fn, name or "cond")


def case(
    pred_fn_pairs: Any,
    default: Callable[[], Any] | None = None,
    exclusive: bool = False,
    strict: bool = False,
    name: str = "case",
) -> Any:
    """The result of the first function whose predicate is true, or else of `default`."""
    if not isinstance(pred_fn_pairs, _SEQUENCES):
        raise TypeError("pred_fn_pairs must be a list of (predicate, function) pairs.")
    pairs = [(convert_to_tensor(pred), function) for pred, function in pred_fn_pairs]
    if any(pred.dtype is not dtypes.bool for pred, _ in pairs):
        raise TypeError(f"Predicates must be bool, but are {[x.dtype.name for x, _ in pairs]}.")
    rest: Any = default
    if default is None:  # The last takes its place, so `exclusive` does not count it.
        if not pairs:
            raise ValueError("case needs a (predicate, function) pair or a default, but has none.")
        last, last_fn = pairs.pop()

        def rest() -> Any:
            ensure(last, "There is no default, and no predicate is true.")
            return last_fn()

    if exclusive:
        count = sum(ops.Cast(pred, DstT=dtypes.int32) for pred, _ in pairs)
        ensure(count <= 1, "At most one predicate may be true, but more are.")
    for pred, function in reversed(pairs):
        require_callable(function=function, default=rest)
        rest = functools.partial(_either, pred, function, rest, name)
    return rest() if strict else _alone(rest())


def switch_case(
    branch_index: Any,
    branch_fns: Any,
    default: Callable[[], Any] | None = None,
    name: str = "switch_case",
) -> Any:
    """The result of the function with that number, or else of `default` or of the last."""
    pairs = list(branch_fns.items() if isinstance(branch_fns, Mapping) else branch_fns)
    pairs = list(enumerate(pairs)) if all(map(callable, pairs)) else pairs
    if not pairs or sorted(key for key, _ in pairs) != list(range(len(pairs))):
        raise ValueError(f"Branches are numbered 0, 1, 2..., but got {[key for key, _ in pairs]}.")
    branches: list[Any] = [function for _, function in sorted(pairs)] + (
        [default] if default else []
    )
    if context.graph is None:
        return dict(enumerate(branches)).get(int(branch_index), branches[-1])()
    if (index := convert_to_tensor(branch_index)).dtype is not dtypes.int32:
        raise TypeError(f"branch_index must be int32, but is {index.dtype.name}.")
    return context.graph.add_branches(index, branches, True, name or "switch_case")


def while_loop(
    cond: Callable[..., Any],
    body: Callable[..., Any],
    loop_vars: Any,
    shape_invariants: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    maximum_iterations: Any = None,
    name: str | None = None,
) -> Any:
    """The loop variables after applying `body` to them for as long as `cond` holds."""
    require_callable(cond=cond, body=body)
    if not isinstance(loop_vars, _SEQUENCES) or not loop_vars:
        raise ValueError(f"loop_vars must be a list with items, but is {loop_vars!r:.60}.")
    if parallel_iterations < 1:
        raise TypeError(f"parallel_iterations must be positive, but is {parallel_iterations}.")
    if context.graph is not None:
        settings = shape_invariants, maximum_iterations, parallel_iterations, name or "while"
        return without_gradient(
            context.graph.add_loop(cond, body, loop_vars, *settings), not back_prop
        )
    state, is_bare = loop_vars, False
    for _ in itertools.count() if maximum_iterations is None else range(maximum_iterations):
        if not cond(*state):
            break
        state = body(*state)
        if is_bare := len(loop_vars) == 1 and not isinstance(state, _SEQUENCES):
            state = [state]
        nest.assert_same_structure(list(loop_vars), list(state))
    state = nest.map_structure(_loop_result, state)
    return state[0] if is_bare else state


def without_gradient(result: Any, stops: bool) -> Any:
    """A loop's result, through which no gradient flows if it `stops`."""
    if not stops:
        return result
    return nest.map_structure(
        lambda x: ops.StopGradient(x) if isinstance(x, Tensor) else x,
        result,
        expand_composites=True,
    )


def _loop_result(x: Any) -> Any:
    return x if hasattr(x, "_type_spec") else convert_to_tensor(x)


@contextlib.contextmanager
def control_dependencies(control_inputs: Any) -> Iterator[None]:
    """Run this block after those ops, as eager code always does. Any function is called."""
    if context.graph is not None:
        with context.graph.control_dependencies(control_inputs):
            yield
        return
    for item in control_inputs or ():
        if callable(item):
            item()
    yield


def group(*inputs: Any, **kwargs: Any) -> Any:
    """An operation that waits for these. Eagerly they have all run already, and it is None."""
    with control_dependencies(inputs):
        return no_op(kwargs.get("name") or "group_deps")


def no_op(name: str | None = None) -> Any:
    """An operation that does nothing. Eagerly it is None."""
    return context.graph and context.graph.add_op("NoOp", (), {}, name)


def tuple(tensors: Any, control_inputs: Any = None, name: str | None = None) -> Any:
    """The same tensors, once all are ready."""
    if context.graph is None:
        return tensors
    with control_dependencies([group(tensors, control_inputs)]):
        return [x if x is None else ops.Identity(x) for x in tensors]


def executing_eagerly() -> bool:
    """Whether ops run when they are called."""
    return context.graph is None


def inside_function() -> bool:
    """Whether a function is being traced into a graph."""
    return context.graph is not None and context.graph.building_function


def init_scope() -> contextlib.AbstractContextManager[None]:
    """A block that is outside every function that is being traced, and that no tape records."""
    return context.outside_functions()
