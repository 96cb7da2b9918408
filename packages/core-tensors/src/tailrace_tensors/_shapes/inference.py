"""`infer`: an op's rule, applied to flat lists of inputs and outputs."""

from __future__ import annotations

import functools
import importlib
import itertools
import pkgutil
from collections.abc import Mapping, Sequence
from typing import Any

from tailrace_formats import schemas
from tailrace_tensors._shapes import contents, notation
from tailrace_tensors._shapes.partial import Dims, Partial, Unknowable, need


@functools.cache
def ruled_ops() -> frozenset[str]:
    """The ops that have a shape rule."""
    package = importlib.import_module("tailrace_tensors._shapes.rules")
    for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        importlib.import_module(module.name)
    return frozenset(notation.RULES)


def _length(argument: schemas.Argument, attrs: Mapping[str, Any]) -> int:
    return len(argument.dtypes(attrs)) if argument.is_list else 1


def _partial(result: Any) -> Partial:
    if isinstance(result, Partial):
        return result
    dims = Dims(result)
    need(not (dims.ranked and any(size < 0 for size in dims)), f"the result would be {dims}")
    return Partial(dims.shape)


def _outputs(schema: schemas.Schema, attrs: Mapping[str, Any], result: Any) -> list[Partial]:
    """Flatten a rule's result. A list output is one shape for all, or a list of `Partial`s."""
    outputs: list[Partial] = []
    for argument, group in zip(schema.outputs, result if len(schema.outputs) > 1 else [result]):
        length = _length(argument, attrs)
        if isinstance(group, list) and group and isinstance(group[0], Partial):
            need(len(group) == length, f"{argument.name} needs {length} shapes, not {len(group)}")
            outputs += group
        else:
            outputs += [_partial(group)] * length
    return outputs


def infer(op_name: str, attrs: Mapping[str, Any], inputs: Sequence[Partial]) -> list[Partial]:
    """What a TensorFlow graph knows of an op's outputs, given this much of its inputs.

    Attributes are the plain values of `tailrace_formats.schemas`, and may leave out those that have
    defaults; `Schema.check` is the caller's job. Of an op without a rule, nothing is known.

    Raises:
        ValueError: the op can take no inputs of these shapes, or TensorFlow has no such op.
    """
    if (schema := schemas.find(op_name)) is None:
        raise ValueError(f"TensorFlow has no op named {op_name!r}.")
    attrs = {**schema.defaults, **attrs}
    lengths = [_length(argument, attrs) for argument in schema.inputs]
    need(len(inputs) == sum(lengths), f"{op_name} takes {sum(lengths)} inputs, not {len(inputs)}.")
    arguments = {
        argument.name: list(inputs[start : start + length]) if argument.is_list else inputs[start]
        for argument, length, start in zip(
            schema.inputs, lengths, itertools.accumulate(lengths, initial=0)
        )
    }
    try:
        if op_name not in ruled_ops():
            raise Unknowable
        outputs = _outputs(schema, attrs, notation.apply(op_name, attrs, arguments))
    except Unknowable:
        return [Partial()] * sum(_length(argument, attrs) for argument in schema.outputs)
    except (ValueError, OverflowError) as error:
        shapes = ", ".join(str(x.dims) for x in inputs) or "(none)"
        raise ValueError(f"{op_name} cannot take inputs of shapes {shapes}: {error}.") from None
    return contents.follow(op_name, attrs, inputs, outputs)
