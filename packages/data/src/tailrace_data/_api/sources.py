"""The static methods of `Dataset` that start a pipeline."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

import tailrace_tensors as tf
from tailrace_base.errors import InvalidArgumentError, OutOfRangeError
from tailrace_data._api import elements
from tailrace_data._api.making import make, require_datasets, seeds
from tailrace_data._api.tracing import traced
from tailrace_formats import dtypes
from tailrace_tensors import TensorSpec, TypeSpec, debugging, math, nest
from tailrace_tensors.extend import Callback, add_node, as_op_errors, ops, unwrap, wrap

if TYPE_CHECKING:
    from tailrace_data._api.dataset import Dataset

_INT64 = TensorSpec([], dtypes.int64)


def from_tensors(tensors: Any, name: str | None = None) -> Dataset:
    """A dataset of one element."""
    element, spec = elements.normalized(tensors)
    return make("TensorDataset", spec, elements.to_flat(spec, element))


def from_tensor_slices(tensors: Any, name: str | None = None) -> Dataset:
    """A dataset of the slices of some tensors along their first axis, which they share."""
    element, whole = elements.normalized(tensors)
    spec = elements.unbatched(whole)
    sizes = {s.shape[0] for s in nest.flatten(whole) if getattr(s, "shape", None)} - {None}
    if len(sizes) > 1:
        raise ValueError(
            f"The tensors must share their first axis, but it has sizes {sorted(sizes)}."
        )
    return make("TensorSliceDataset", spec, elements.to_flat(whole, element, by_rows=True))


def from_list(elements_: Sequence[Any], name: str | None) -> Dataset:
    """A dataset of these elements, which may differ in shape."""
    if not isinstance(elements_, list) or not elements_:
        raise ValueError(f"A list of at least one element is needed, not {elements_!r:.60}.")
    values, specs = zip(*map(elements.normalized, elements_))
    spec = elements.covering(specs, "The elements")
    return make("ListDataset", spec, [x for value in values for x in elements.to_flat(spec, value)])


def range_(*args: Any, **kwargs: Any) -> Dataset:
    """The numbers of Python's `range`, as int64 or as the keyword `output_type` says."""
    if not 1 <= len(args) <= 3:
        raise ValueError(f"range takes 1, 2 or 3 numbers, but got {len(args)}.")
    bounds = (0, *args, 1) if len(args) == 1 else (*args, 1)[:3]
    return make("RangeDataset", TensorSpec([], kwargs.get("output_type", dtypes.int64)), *bounds)


def counter(start: Any = 0, step: Any = 1, dtype: Any = dtypes.int64, name: Any = None) -> Dataset:
    """Endless numbers, from `start` in steps of `step`."""
    start, step = (tf.convert_to_tensor(x, dtype) for x in (start, step))
    return range_(2**63 - 1).map(lambda n: start + ops.Cast(n, DstT=dtype) * step)


def random(
    seed: Any = None, rerandomize_each_iteration: bool | None = None, name: str | None = None
) -> Dataset:
    """Endless random numbers below 2**32. By default each iterator gives the same ones."""
    varies = {"rerandomize_each_iteration": bool(rerandomize_each_iteration)}
    inputs = *seeds(seed), "DummySeedGenerator"
    return make("RandomDatasetV2", _INT64, *inputs, **varies)  # type: ignore[arg-type]


def zip_(*args: Any, datasets: Any = None, name: str | None = None) -> Dataset:
    """The elements of datasets side by side, in the structure that the datasets are given in."""
    if bool(args) == (datasets is not None):
        raise TypeError("zip takes datasets either as arguments or as `datasets`.")
    datasets = datasets if not args else args if args[1:] else args[0]
    if isinstance(datasets, list):
        raise TypeError("zip takes a tuple or a dict of datasets, but got a list.")
    require_datasets(flat := nest.flatten(datasets), "zip")
    return make("ZipDataset", nest.map_structure(lambda x: x.element_spec, datasets), flat)


def file_names(value: Any) -> Any:
    """Paths, in any structure, as a vector of strings."""
    names = nest.map_structure(lambda x: os.fspath(x) if isinstance(x, os.PathLike) else x, value)
    if (names := tf.convert_to_tensor(names, dtype_hint=dtypes.string)).dtype != dtypes.string:
        raise TypeError(f"File names must be strings, but are {names.dtype.name}.")
    return ops.Reshape(names, [-1])


def list_files(
    file_pattern: Any, shuffle: bool | None = None, seed: Any = None, name: str | None = None
) -> Dataset:
    """The names of the files that match one pattern or several, shuffled unless told otherwise."""
    patterns = file_names(file_pattern)
    count = tf.size(names := ops.MatchingFiles(patterns), dtypes.int64)
    check = debugging.Assert(count > 0, ["No files matched the pattern:", patterns], summarize=10)
    with tf.control_dependencies([check]):
        dataset = from_tensor_slices(tf.identity(names))
    return dataset.shuffle(math.maximum(count, 1), seed) if shuffle in (None, True) else dataset


def _python_op(function: Callable[..., Any], inputs: Sequence[Any], specs: Any) -> Any:
    """A node that calls Python on flat tensors, for flat results of these specs."""

    def call(tensors: Sequence[tf.Tensor]) -> Any:
        with as_op_errors():
            return function(*tensors)

    types = {"Tin": tuple(x.dtype for x in inputs), "Tout": tuple(s.dtype for s in specs)}
    return add_node("EagerPyFunc", inputs, {"token": Callback(call), **types}).outputs


def _yielded(item: Any, signature: Any, specs: list[Any]) -> list[tf.Tensor]:
    try:
        leaves = list(map(elements.converted, elements.leaves_like(signature, item), specs))
        for spec, leaf in zip(specs, leaves):
            if not spec.is_compatible_with(leaf):
                raise TypeError(f"{tf.type_spec_from_value(leaf)} does not fit {spec}.")
    except (TypeError, ValueError) as error:
        raise InvalidArgumentError(
            f"The generator yielded {item!r:.100}, which is not of the declared type. {error}"
        ) from error
    return elements.to_flat(specs, leaves)


def _signature(types: Any, shapes: Any, signature: Any) -> Any:
    if signature is not None and (types, shapes) == (None, None):
        if not all(isinstance(spec, TypeSpec) for spec in nest.flatten(signature)):
            raise TypeError(f"output_signature must be made of type specs: {signature!r:.100}.")
        return tuple(signature) if isinstance(signature, list) else signature
    if signature is not None or types is None:
        raise TypeError("from_generator takes either output_signature or output_types.")
    flat = nest.flatten(types)
    sizes = [None] * len(flat) if shapes is None else elements.leaves_like(types, shapes)
    return nest.pack_sequence_as(types, list(map(TensorSpec, sizes, flat)))


def from_generator(
    generator: Callable[..., Any],
    output_types: Any = None,
    output_shapes: Any = None,
    args: Any = None,
    output_signature: Any = None,
    name: str | None = None,
) -> Dataset:
    """What `generator(*args)` yields. Each iterator calls it anew, with `args` as NumPy values."""
    if not callable(generator):
        raise TypeError("generator must be a function that returns the iterable, not the iterable.")
    signature = _signature(output_types, output_shapes, output_signature)
    specs, state = nest.flatten(signature), TensorSpec([], dtypes.variant)
    arguments = list(map(tf.convert_to_tensor, () if args is None else args))

    def begin(*values: tf.Tensor) -> list[tf.Tensor]:
        return [wrap(iter(generator(*(x.numpy() for x in values))), dtypes.variant)]

    def advance(items: tf.Tensor) -> list[tf.Tensor]:
        iterator: Iterator[Any] = unwrap(items)
        for item in iterator:
            return _yielded(item, signature, specs)
        raise OutOfRangeError("The generator has ended.")

    functions = (
        traced(lambda: _python_op(begin, arguments, [state]), ()),
        traced(lambda items: _python_op(advance, [items], elements.flat_specs(specs)), state),
        traced(lambda items: np.int64(0), state),  # Python closes a generator that is let go.
    )
    return make("GeneratorDataset", signature, *functions, shown_as="FlatMap")
