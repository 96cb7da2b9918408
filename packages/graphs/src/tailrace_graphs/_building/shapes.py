"""What is known of a node's outputs: by its op's shape rule, its functions, or its file."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tailrace_base.errors import OpError
from tailrace_formats import Shape, shape_from_proto
from tailrace_graphs._compiler.source import CALLEES
from tailrace_tensors import TensorShape, extend

if TYPE_CHECKING:
    from tailrace_graphs._building.operations import Operation, SymbolicTensor
    from tailrace_tensors.extend import Partial


def of_value(tensor: Any) -> Partial:
    """What is known of an eager or symbolic tensor."""
    if hasattr(tensor, "known"):
        return tensor.known
    if tensor.dtype.is_numpy_compatible:
        is_small = tensor.shape.num_elements() <= 1024  # A larger one may lie on an accelerator.
        return extend.Partial.of(tensor) if is_small else extend.Partial(tuple(tensor.shape))
    value = extend.unwrap(tensor)
    shape = getattr(value, "element_shape", getattr(value, "shape", None))
    is_typed = isinstance(value, (extend.Cell, extend.Composite)) and hasattr(value, "dtype")
    return extend.Partial(tuple(tensor.shape), None, ((shape, value.dtype),) if is_typed else ())


def _common_shape(shapes: Sequence[Shape]) -> Shape:
    first, *others = map(TensorShape, shapes)
    common = first.most_specific_common_supertype(others)
    return tuple(common) if common else None


def common(options: Sequence[Partial]) -> Partial:
    """What holds of a tensor that may be any of these, whatever its value."""
    held = tuple(
        (_common_shape([shape for shape, _ in items]), items[0][1])
        for items in zip(*(option.held for option in options if option.held))
    )
    return extend.Partial(_common_shape([option.shape for option in options]), None, held)


def of_outputs(op: Operation) -> list[Partial]:
    """What follows from an operation's inputs. Raises ValueError if it cannot take them."""
    if op.type == "Const":
        return [extend.Partial.of(op.attrs["value"])]
    if op.type not in CALLEES:
        inputs = [vars(x).get("known") or extend.Partial() for x in op.inputs]
        return extend.infer(op.type, op.attrs, inputs)
    if "body" in op.attrs:
        return [common([x.known]) for x in op.attrs["body"].inputs]
    branches = op.attrs.get("branches") or [op.attrs[name] for name in CALLEES[op.type]]
    return [common([y.known for y in ys]) for ys in zip(*(f.outputs for f in branches))]


def stored(tensor: SymbolicTensor) -> Shape:
    """What a file says of a tensor's shape."""
    op, attrs = tensor.op.type, tensor.op._node_def.attr
    if op.startswith(("Placeholder", "Variable")) and "shape" in attrs:
        sizes = shape_from_proto(attrs["shape"].shape)
        # Older graphs write an unknown shape as a scalar's.
        if sizes or (sizes == () and op != "Variable" and tensor.graph._versions.producer > 21):
            return sizes
    recorded = attrs["_output_shapes"].list.shape if "_output_shapes" in attrs else ()
    index = tensor.value_index
    return shape_from_proto(recorded[index]) if index < len(recorded) else None


def _infer_stored(op: Operation) -> None:
    """A node that its rule refuses is for the kernel to report, if it ever runs."""
    inferred: list[Partial] = []
    is_declared = op.type in ("Placeholder", "PlaceholderV2", "Variable", "VariableV2")
    with contextlib.suppress(ValueError, OpError):
        inferred = [] if is_declared else of_outputs(op)
    for index in range(len(op._types or ())) or list(op._tensors):
        tensor = op._output(index)
        known = inferred[index] if index < len(inferred) else extend.Partial()
        if (shape := stored(tensor)) is not None:
            with contextlib.suppress(ValueError):
                shape = tuple(TensorShape(shape).merge_with(known.shape))
            known = known._replace(shape=shape)
        vars(tensor).setdefault("known", known)


def infer_up_to(tensor: SymbolicTensor) -> None:
    """Give a tensor from a file, and those that it depends on, their `known`."""
    pending, entered = [tensor.op], set()
    while pending:
        op = pending[-1]
        if op in entered:
            _infer_stored(pending.pop())
            continue
        entered.add(op)  # Of a TF1 loop's back edge, nothing is known.
        missing = (x.op for x in op.inputs if "known" not in vars(x) and x.op not in entered)
        pending += dict.fromkeys(missing)
