"""`while_loop` in a graph. The body is traced once, so what it gives must fit what it takes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import tailrace_tensors as tf
from tailrace_formats import dtypes
from tailrace_graphs._building import shapes
from tailrace_graphs._building.function_graphs import trace
from tailrace_graphs._control.leaves import as_leaf, rebuilt, tensors_of
from tailrace_graphs._control.nodes import Loop
from tailrace_graphs._control.presizing import presized
from tailrace_tensors import TensorArray, TensorShape, TypeSpec, nest
from tailrace_tensors.extend import Partial, ops


def _spec(leaf: Any, invariant: Any) -> TypeSpec:
    """The type that a loop variable keeps. An invariant is a spec, a shape, or None."""
    spec = tf.type_spec_from_value(leaf)
    if invariant is None or leaf is None or isinstance(leaf, TensorArray):
        return spec
    if isinstance(invariant, TypeSpec):
        return invariant
    if not isinstance(invariant, TensorShape):
        raise TypeError(f"A shape invariant is a TensorShape or a spec, but got {invariant!r:.60}.")
    if isinstance(leaf, tf.SparseTensor):  # It is the shape of the dense shape.
        rank = invariant.with_rank(1)[0]
        invariant = TensorShape(None if rank is None else [None] * rank)
    return spec._deserialize((invariant, *spec._serialize()[1:]))


def _invariants(loop_vars: Any, given: Any) -> list[Any]:
    if given is None:
        return [None] * len(nest.flatten(loop_vars))
    nest.assert_same_structure(loop_vars, given, check_types=False)
    return nest.flatten(given)


def _require_fit(
    names: Sequence[str], specs: Sequence[TypeSpec], leaves: Sequence[Any], when: str
) -> None:
    for name, spec, leaf in zip(names, specs, leaves):
        wanted, given = spec._component_specs, tensors_of([leaf])
        kind = type(tf.type_spec_from_value(leaf))
        if kind is not type(spec) or [x.dtype for x in wanted] != [x.dtype for x in given]:
            raise (TypeError if kind is type(spec) else ValueError)(
                f"The loop variable {name} must keep its type, {spec}, but {when} it is "
                f"{tf.type_spec_from_value(leaf)}."
            )
        for part, tensor in zip(wanted, given):
            if not tensor.shape.is_subtype_of(part.shape):
                raise ValueError(
                    f"The loop variable {name} must keep the shape {part.shape}, but has the shape "
                    f"{tensor.shape} {when}. To let it vary, give a looser one in shape_invariants."
                )


def _next_leaves(result: Any, loop_vars: Any, leaves: Sequence[Any]) -> list[Any]:
    """The body's result. That of a loop with one variable may be bare."""
    try:
        nest.assert_same_structure(result, loop_vars, check_types=False)
    except ValueError:
        nest.assert_same_structure([result], loop_vars, check_types=False)
    found = [as_leaf(y, getattr(x, "dtype", None)) for x, y in zip(leaves, nest.flatten(result))]
    return [
        y.__tf_tensor__() if isinstance(x, tf.Tensor) and isinstance(y, tf.IndexedSlices) else y
        for x, y in zip(leaves, found)
    ]


def loop(
    cond: Callable[..., Any],
    body: Callable[..., Any],
    loop_vars: Any,
    shape_invariants: Any,
    maximum_iterations: Any,
    parallel_iterations: int,
    name: str,
) -> Any:
    """The loop variables after the last step."""
    leaves = list(map(as_leaf, nest.flatten(loop_vars)))
    names = [repr(getattr(x, "name", index)) for index, x in enumerate(leaves)]
    specs = list(map(_spec, leaves, _invariants(loop_vars, shape_invariants)))
    _require_fit(names, specs, leaves, "at the start")
    limit = tf.convert_to_tensor(-1 if maximum_iterations is None else maximum_iterations)
    if limit.shape.rank not in (0, None):
        raise ValueError(f"maximum_iterations must be a scalar, but has the shape {limit.shape}.")
    limit = limit if limit.dtype is dtypes.int32 else ops.Cast(limit, DstT=dtypes.int32)
    initial = [tf.constant(0), limit, *tensors_of(leaves)]
    sizes = [TensorShape([])] * 2 + [x.shape for spec in specs for x in spec._component_specs]
    like = [
        (x._dtype, Partial(tuple(shape) if shape else None, None, shapes.of_value(x).held))
        for x, shape in zip(initial, sizes)
    ]

    def state(tensors: Sequence[Any]) -> Any:
        return nest.pack_sequence_as(loop_vars, rebuilt(leaves, specs, tensors))

    def test(counter: Any, limit: Any, *tensors: Any) -> list[Any]:
        goes_on = tf.convert_to_tensor(cond(*state(tensors)))
        goes_on = goes_on if goes_on.shape.rank == 0 else ops.Squeeze(goes_on)
        return [goes_on if maximum_iterations is None else ops.LogicalAnd(counter < limit, goes_on)]

    def step(counter: Any, limit: Any, *tensors: Any) -> list[Any]:
        results = _next_leaves(body(*state(tensors)), loop_vars, leaves)
        _require_fit(names, specs, results, "after one step")
        for before, after in zip(leaves, results):
            if isinstance(before, TensorArray):
                before._learn(after.element_shape)
        return [counter + 1, limit, *tensors_of(results)]

    functions = trace(f"{name}_cond", test, like), trace(f"{name}_body", step, like)
    parts = presized(Loop.of_traces(*functions, initial))
    return state(parts.add(name, parallel_iterations=parallel_iterations)[2 : len(initial)])
