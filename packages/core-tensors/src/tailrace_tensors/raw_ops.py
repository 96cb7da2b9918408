"""`tf.raw_ops`: a function for each of TensorFlow's ops, made from its schema on first use."""

from __future__ import annotations

import keyword
from collections.abc import Callable
from typing import TYPE_CHECKING

from tailrace_formats import schemas
from tailrace_tensors._dispatch import named_op, op_function
from tailrace_tensors._runtime.registry import kernels

if TYPE_CHECKING:  # At run time the name would hide the op Any.
    from typing import Any

__all__: list[str] = []

_RENAMED = {  # Arguments that have another name in Python than in the schema.
    **{
        op: {"reduction_indices": "axis"}
        for op in ("All", "Any", "EuclideanNorm", "Max", "Mean", "Min", "Prod", "Sum")
    },
    "ExpandDims": {"dim": "axis"},
    "Select": {"t": "x", "e": "y"},
    "Split": {"split_dim": "axis"},
    "SplitV": {"split_dim": "axis"},
    "Squeeze": {"squeeze_dims": "axis"},
    "Where": {"input": "condition"},
}


def _function(schema: schemas.Schema) -> Callable[..., Any]:
    names = [*(argument.name for argument in schema.inputs), *schema.attrs]
    renamed = _RENAMED.get(schema.name, {})
    by_keyword = {f"{n}_" if keyword.iskeyword(n) else renamed.get(n, n): n for n in names}
    fields, inputs = (
        [output.name for output in schema.outputs],
        list(by_keyword)[: len(schema.inputs)],
    )
    call = op_function(schema.name)

    def raw_op(*, name: str | None = None, **arguments: Any) -> Any:
        if unknown := arguments.keys() - by_keyword:
            raise TypeError(
                f"{schema.name} has no argument {min(unknown)!r}; it takes {', '.join(by_keyword)}."
            )
        if missing := [key for key in inputs if key not in arguments]:
            raise TypeError(f"{schema.name} needs the argument {missing[0]!r}.")
        given = [arguments.pop(key) for key in inputs]
        attrs = {by_keyword[k]: v for k, v in arguments.items()}
        return named_op(schema.name, name, given, attrs) if name else call(*given, **attrs)

    raw_op.__name__ = raw_op.__qualname__ = schema.name
    raw_op.__doc__ = f"The op {schema.name}({', '.join(by_keyword)}) -> ({', '.join(fields)})."
    return raw_op


def __getattr__(name: str) -> Callable[..., Any]:
    if name.startswith("_") or not (kernels() and (schema := schemas.find(name))):
        raise AttributeError(f"TensorFlow has no op named {name!r}.")
    function = globals()[name] = _function(schema)
    return function


def __dir__() -> list[str]:
    return [name for name in schemas.op_names() if not name.startswith("_")]
