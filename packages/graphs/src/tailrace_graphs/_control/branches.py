"""`cond` and `switch_case` in a graph: every function is traced, and one node picks among them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tailrace_graphs._building.function_graphs import FunctionGraph
from tailrace_graphs._building.operations import Operation
from tailrace_graphs._control.leaves import as_leaf, rebuilt, tensors_of
from tailrace_graphs._control.nodes import add_branch_node
from tailrace_tensors import IndexedSlices, Tensor, TypeSpec, nest, type_spec_from_value
from tailrace_tensors.extend import context, ops


def _leaf(value: Any, selector: Tensor) -> Any:
    if not isinstance(value, Operation):
        return as_leaf(value)
    with context.graph.control_dependencies([value]):
        return ops.Identity(selector)  # Whoever needs this needs the operation.


def _conformed(leaf: Any, options: Sequence[Any]) -> Any:
    """Slices are made dense beside a tensor, and get the wider index type beside other slices."""
    if not isinstance(leaf, IndexedSlices):
        return leaf
    if any(isinstance(option, Tensor) for option in options):
        return leaf.__tf_tensor__()
    kinds = {tuple(x.dtype for x in tensors_of([option])[1:]) for option in options}
    values, *numbers = tensors_of([leaf])
    wide = (ops.Cast(x, DstT="int64") for x in numbers)
    return IndexedSlices(values, *wide) if len(kinds) > 1 else leaf


def _common_spec(position: int, options: Sequence[Any]) -> TypeSpec:
    first, *others = specs = list(map(type_spec_from_value, options))
    if (spec := first.most_specific_common_supertype(others)) is None:
        is_missing = any(option is None for option in options)
        raise (ValueError if is_missing else TypeError)(
            f"Every branch must give the same types, but at position {position} they give "
            f"{' and '.join(map(repr, specs))}."
        )
    return spec


def branch(
    selector: Tensor, functions: Sequence[Callable[[], Any]], is_case: bool, name: str
) -> Any:
    """The result of the function that an index picks, or of the first of two if it is true."""
    graphs = [FunctionGraph(f"{name}_branch{index}") for index in range(len(functions))]
    results, rows = [], []
    for graph, function in zip(graphs, functions):
        with graph.as_default():
            results.append(function())
            rows.append([_leaf(x, selector) for x in nest.flatten(results[-1])])
    for result in results[1:]:
        try:
            nest.assert_same_structure(results[0], result)
        except (TypeError, ValueError) as error:
            raise TypeError(f"Every branch must give the same structure. {error}") from None
    columns, branches = list(zip(*rows)), []
    for graph, row in zip(graphs, rows):
        with graph.as_default():
            row[:] = map(_conformed, row, columns)
            branches.append(graph.finish(tensors_of(row)))
    specs = [_common_spec(*column) for column in enumerate(zip(*rows))]
    outputs = add_branch_node(selector, branches, is_case, name)
    return nest.pack_sequence_as(results[0], rebuilt(rows[0], specs, outputs))
