"""`while` and `for`: Python's own, unless the condition or the items are a graph's tensors.

Whatever has an `element_spec`, as datasets and their iterators do, is looped over in the graph too,
through `iter(it).get_next_as_optional()`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import tailrace_tensors as tf
from tailrace_formats import dtypes
from tailrace_graphs._autograph.branches import and_, if_stmt
from tailrace_graphs._autograph.builtins import Rows, rows_of
from tailrace_graphs._autograph.symbols import (
    NoReturnValue,
    State,
    as_tensors,
    condition,
    is_missing,
    is_staged,
    label,
    require_alike,
)
from tailrace_graphs._building.function_graphs import FunctionGraph
from tailrace_tensors import debugging, math, nest
from tailrace_tensors.dtypes import cast
from tailrace_tensors.extend import Partial, context

__all__ = ["for_stmt", "while_stmt"]

_Step = Callable[[Any], Any]  # It runs the step with this number, and says whether to go on.
_PLACES = "before the loop", "after one iteration"


def _blank(like: tf.Tensor) -> tf.Tensor:
    return tf.zeros([size or 0 for size in like.shape._dims or ()], like.dtype)


def _start(step: _Step, state: State, invariants: list[Any]) -> list[Any]:
    """The variables' first values. Those that lack one take their type from a trial of the body."""
    values = list(state.get())
    if not any(map(is_missing, values)):
        return values
    if NoReturnValue in map(type, values):
        raise NotImplementedError(
            "A return statement cannot stand within a loop on tensors. Assign the value, break, "
            "and return after the loop."
        )
    with (graph := FunctionGraph("trial")).as_default():
        step(graph.add_input(dtypes.int32, Partial(())))
        after = [x if is_missing(x) else as_tensors(n, x) for n, x in zip(state.names, state.get())]
    for index, (name, value, like) in enumerate(zip(state.names, values, after)):
        if not is_missing(value) or is_missing(like):
            continue
        if not all(isinstance(leaf, tf.Tensor) for leaf in nest.flatten(like)):
            raise ValueError(f"{label(name)} must be defined before the loop.")
        values[index] = nest.map_structure(_blank, like)
        invariants[index] = nest.map_structure(lambda x: x.shape, like)
    return values


def _require_shapes(name: str, invariant: Any, value: Any) -> None:
    for shape, leaf in zip(nest.flatten(invariant), nest.flatten(value)):
        is_dense = isinstance(leaf, tf.Tensor) and isinstance(shape, tf.TensorShape)
        if is_dense and not leaf.shape.is_subtype_of(shape):
            raise ValueError(
                f"{label(name)} has shape {shape} before the loop, but shape {leaf.shape} after "
                "one iteration. To let it vary, give shape_invariants to "
                "tf.autograph.experimental.set_loop_options."
            )


def _own_shape(leaf: Any) -> Any:
    return leaf.shape if isinstance(leaf, tf.Tensor) else None


def _loop(
    goes_on: Any,
    step: _Step,
    state: State,
    options: Mapping[str, Any],
    count: Any = None,
    trial: _Step | None = None,
) -> None:
    """Add a loop to the graph. The condition is carried, so that it is computed once a step."""
    before, limit = state.get(), options.get("maximum_iterations")
    declared = {id(value): shape for value, shape in options.get("shape_invariants", ())}
    invariants = [declared.get(id(value)) for value in before]
    values = _start(trial or step, state, invariants)
    if late := [name for name, x, y in zip(state.names, before, values) if x is not y]:
        debugging.Assert(goes_on, [f"The loop must run at least once, to assign {late[0]!r}."])
    carried = {i: as_tensors(state.names[i], x) for i, x in enumerate(values) if not is_missing(x)}
    shapes = {
        i: nest.map_structure(_own_shape, x)
        if invariants[i] is None
        else _as_shapes(x, invariants[i])
        for i, x in carried.items()
    }

    def body(number: Any, _: Any, current: dict[int, Any]) -> tuple[Any, ...]:
        state.set([current.get(index, value) for index, value in enumerate(values)])
        goes_on, after = condition(step(number), "a loop"), state.get()
        results = {}
        for index, first in carried.items():
            name = state.names[index]
            if is_missing(after[index]):
                raise ValueError(f"{label(name)} has no value at the end of an iteration.")
            results[index] = as_tensors(name, after[index])
            require_alike(name, first, results[index], _PLACES)
            _require_shapes(name, shapes[index], results[index])
        return number + 1, goes_on, results

    if count is not None:
        limit = count if limit is None else math.minimum(count, cast(limit, dtypes.int32))
    *_, final = tf.while_loop(
        lambda number, goes_on, current: goes_on,
        body,
        (0, condition(goes_on, "a loop"), carried),
        (None, None, shapes),
        maximum_iterations=limit,
    )
    state.set([final.get(index, value) for index, value in enumerate(values)])


def _as_shapes(value: Any, invariant: Any) -> Any:
    """An invariant may give a shape as a list."""
    is_sizes = not nest.is_nested(value) and isinstance(invariant, (list, tuple))
    return tf.TensorShape(invariant) if is_sizes else invariant


def while_stmt(
    test: Callable[[], Any],
    body: Callable[[], None],
    get_state: Callable[[], Sequence[Any]],
    set_state: Callable[[Sequence[Any]], None],
    names: Sequence[str],
    options: Mapping[str, Any],
) -> None:
    """Python runs the loop until the condition is a tensor, and the graph runs the rest."""

    def step(number: Any) -> Any:
        body()
        return test()

    while not is_staged(goes_on := test()):
        if not goes_on:
            return
        body()
    _loop(goes_on, step, State(get_state, set_state, names), options)


def for_stmt(
    items: Any,
    test: Callable[[], Any] | None,
    body: Callable[[Any], None],
    get_state: Callable[[], Sequence[Any]],
    set_state: Callable[[Sequence[Any]], None],
    names: Sequence[str],
    options: Mapping[str, Any],
) -> None:
    """Run `body` on each item. `test` turns false once the body has broken out or returned."""
    state, unbroken = State(get_state, set_state, names), test or (lambda: True)
    if context.graph is not None and (rows := rows_of(items)) is not None:
        return _for_rows(rows, unbroken, body, state, options)
    if context.graph is not None and hasattr(type(items), "element_spec"):
        return _for_elements(iter(items), unbroken, body, state, options)
    for item in items:
        body(item)
        if is_staged(goes_on := unbroken()):
            raise NotImplementedError(
                "A loop over Python values cannot break or return on a tensor's condition. Loop "
                "over a tensor, such as tf.range(n)."
            )
        if not goes_on:
            break


def _for_rows(
    rows: Rows, test: Callable[[], Any], body: Any, state: State, options: Mapping[str, Any]
) -> None:
    count, row = rows.count(), rows.reader()

    def step(number: Any) -> Any:
        body(row(number))
        return test()  # The count is the loop's limit.

    _loop(and_(test(), lambda: count > 0), step, state, options, count)


def _for_elements(
    iterator: Any, test: Callable[[], Any], body: Any, state: State, options: Mapping[str, Any]
) -> None:
    def step(number: Any) -> Any:
        element = iterator.get_next_as_optional()
        exists = element.has_value()
        if_stmt(exists, lambda: body(element.get_value()), lambda: None, *state, len(state.names))
        return and_(exists, test)

    _loop(test(), step, state, options, trial=lambda _: body(iterator.get_next()))
