"""Running dataset ops, or adding them to the graph that is being built."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import tailrace_data
from tailrace_data._api import elements
from tailrace_data._api.options import Options
from tailrace_data._api.tracing import Traced
from tailrace_formats import dtypes, schemas
from tailrace_tensors import Tensor, convert_to_tensor, extend
from tailrace_tensors.extend import context, run_once

if TYPE_CHECKING:
    from tailrace_data._api.dataset import Dataset


def _tensor(value: Any, dtype: Any, remakes: bool) -> Tensor:
    if isinstance(value, tailrace_data.Dataset):
        return value._remade() if remakes else value._tensor
    if dtype is dtypes.resource and isinstance(value, str):
        return run_once(value, (), {})[0]
    return convert_to_tensor(value, dtype)


def run(op: str, *inputs: Any, remakes: bool = False, **attrs: Any) -> list[Tensor]:
    """An op's flat outputs.

    A dataset stands for its tensor, or with `remakes`, for a new one that its ops make. A `Traced`
    function stands for its captures and is also the next attribute that names a function. The name
    of an op stands for the handle that it makes. Lists of types and counts are filled in.
    """
    schema, flat = schemas.find(op), list[Tensor]()
    assert schema is not None
    roles = iter(schema.function_attrs)
    for argument, value in zip(schema.inputs, inputs, strict=True):
        if isinstance(value, Traced):
            attrs[next(roles)] = value.function
            for variable in value.function.variables if context.graph else ():
                context.graph.accessed(variable)
            value = value.function.captured
        group = [
            _tensor(x, argument.dtype, remakes) for x in (value if argument.is_list else [value])
        ]
        if argument.count_attr:
            attrs[argument.count_attr] = len(group)
        elif argument.is_list:
            attrs.setdefault(argument.type_attr, tuple(x.dtype for x in group))
        flat += group
    return run_once(op, flat, {key: value for key, value in attrs.items() if key in schema.attrs})


@functools.cache
def class_named(name: str) -> type[Dataset]:
    """The subclass that a dataset's `repr` shows, as in TensorFlow."""
    return type(f"_{name}Dataset", (tailrace_data.Dataset,), {"__module__": "tailrace_data"})


def make(op: str, spec: Any, *inputs: Any, shown_as: str = "", **attrs: Any) -> Dataset:
    """The dataset that an op makes, whose elements have this spec. It takes what `run` takes."""
    if not (types := elements.type_attrs(spec))["output_types"]:
        raise ValueError(f"An element needs at least one tensor, but its type is {spec}.")
    recipe = functools.partial(run, op, *inputs, **types, **attrs)
    dataset = object.__new__(class_named(shown_as or op.partition("Dataset")[0]))
    dataset._tensor, dataset._spec, dataset._recipe = recipe()[0], spec, recipe
    groups = (x if type(x) is list else [x] for x in inputs)
    sources = [x for group in groups for x in group if isinstance(x, tailrace_data.Dataset)]
    given = [source._options for source in sources if source._options]
    dataset._options = functools.reduce(Options.merge, given) if given else None
    return dataset


def seeds(seed: Any) -> Sequence[Any]:
    """An op's two seeds, from the global one and its own, which may be a tensor."""
    if isinstance(seed, Tensor) and elements.known(seed) is None:
        first, second = extend.seed_attributes(1)["seed"], extend.ops.Cast(seed, DstT=dtypes.int64)
        return first, second
    found = extend.seed_attributes(seed if seed is None else elements.known(seed))
    return int(found.get("seed", 0)), int(found.get("seed2", 0))


def require_datasets(values: Sequence[Any], name: str) -> None:
    """Refuse anything but one dataset or several."""
    if not values:
        raise ValueError(f"{name} must hold at least one dataset.")
    for value in values:
        if not isinstance(value, tailrace_data.Dataset):
            raise TypeError(f"{name} takes datasets, but got {value!r:.60}.")
