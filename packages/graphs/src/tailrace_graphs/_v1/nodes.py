"""The inputs and collections of the default graph."""

from __future__ import annotations

from typing import Any

from tailrace_formats import dtypes
from tailrace_graphs._building.graph import get_default_graph
from tailrace_graphs._building.operations import SymbolicTensor
from tailrace_tensors import TensorShape, raw_ops


class GraphKeys:
    """The names of the collections that have a meaning of their own."""

    GLOBAL_VARIABLES = "variables"
    LOCAL_VARIABLES = "local_variables"
    TRAINABLE_VARIABLES = "trainable_variables"
    TABLE_INITIALIZERS = "table_initializer"
    UPDATE_OPS = "update_ops"
    REGULARIZATION_LOSSES = "regularization_losses"
    LOSSES = "losses"
    GLOBAL_STEP = "global_step"


def placeholder(dtype: Any, shape: Any = None, name: str | None = None) -> SymbolicTensor:
    """A tensor of the default graph that has to be fed."""
    known = TensorShape(shape)
    attrs = {"dtype": dtypes.as_dtype(dtype), "shape": tuple(known) if known else None}
    return get_default_graph().add_op("Placeholder", (), attrs, name or "Placeholder").outputs[0]


def placeholder_with_default(input: Any, shape: Any, name: str | None = None) -> Any:
    """A tensor that is `input` unless it is fed."""
    return raw_ops.PlaceholderWithDefault(input=input, shape=shape, name=name)


def Print(
    input_: Any,
    data: Any,
    message: str | None = None,
    first_n: int | None = None,
    summarize: int | None = None,
    name: str | None = None,
) -> Any:
    """`input_`, whose computing writes `data` to standard error."""
    return raw_ops.Print(
        input=input_, data=data, message=message, first_n=first_n, summarize=summarize, name=name
    )


def add_to_collection(name: str, value: Any) -> None:
    """Append to a collection of the default graph."""
    get_default_graph().add_to_collection(name, value)


def get_collection(key: str, scope: str | None = None) -> list[Any]:
    """A collection of the default graph."""
    return get_default_graph().get_collection(key, scope)


def get_collection_ref(key: str) -> list[Any]:
    """A collection of the default graph itself, and not a copy."""
    return get_default_graph().get_collection_ref(key)
