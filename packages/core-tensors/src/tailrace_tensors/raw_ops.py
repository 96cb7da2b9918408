"""`tf.raw_ops`: a function for each of TensorFlow's ops, made from its schema on first use."""

from __future__ import annotations

import collections
import keyword
from collections.abc import Callable
from typing import TYPE_CHECKING

from tailrace_formats import schemas
from tailrace_tensors._dispatch import dispatch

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
    fields = [output.name for output in schema.outputs]
    outputs: Any = collections.namedtuple(schema.name, fields, rename=True)  # type: ignore[misc]

    def raw_op(*, name: str | None = None, **arguments: Any) -> Any:
        if unknown := arguments.keys() - by_keyword:
            raise TypeError(
                f"{schema.name} has no argument {min(unknown)!r}; it takes {', '.join(by_keyword)}."
            )
        results = dispatch(schema, {by_keyword[key]: value for key, value in arguments.items()})
        return outputs(*results) if len(results) > 1 else results[0] if results else None

    raw_op.__name__ = raw_op.__qualname__ = schema.name
    raw_op.__doc__ = f"The op {schema.name}({', '.join(by_keyword)}) -> ({', '.join(fields)})."
    return raw_op


def __getattr__(name: str) -> Callable[..., Any]:
    if name.startswith("_") or (schema := schemas.find(name)) is None:
        raise AttributeError(f"TensorFlow has no op named {name!r}.")
    function = globals()[name] = _function(schema)
    return function


def __dir__() -> list[str]:
    return [name for name in schemas.op_names() if not name.startswith("_")]
