"""The methods of `Dataset` that gather elements into batches, and split them again."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

import tailrace_tensors as tf
from tailrace_data._api import elements
from tailrace_data._api.making import make
from tailrace_data._api.specs import DatasetSpec
from tailrace_data._api.tracing import traced, with_autograph
from tailrace_formats import dtypes
from tailrace_tensors import RaggedTensorSpec, SparseTensorSpec, TensorSpec, debugging, math, nest
from tailrace_tensors.extend import ops

if TYPE_CHECKING:
    from tailrace_data._api.dataset import Dataset


def _batch_spec(spec: Any, batch_size: Any, drop_remainder: Any) -> Any:
    size = elements.known(batch_size) if elements.known(drop_remainder) else None
    return elements.batched(spec, size if isinstance(size, int) and size > 0 else None)


def batch(
    self: Dataset,
    batch_size: Any,
    drop_remainder: Any = False,
    num_parallel_calls: Any = None,
    deterministic: bool | None = None,
    name: str | None = None,
) -> Dataset:
    """Runs of `batch_size` elements of one shape, stacked along a new first axis."""
    spec = _batch_spec(self.element_spec, batch_size, drop_remainder)
    if num_parallel_calls is None:
        return make("BatchDatasetV2", spec, self, batch_size, drop_remainder)
    return make("ParallelBatchDataset", spec, self, batch_size, num_parallel_calls, drop_remainder)


def _padded_shape(given: Any, spec: TensorSpec) -> tuple[Any, tf.TensorShape]:
    """A padded shape as the op takes it, and what is known of it."""
    if isinstance(given, tf.Tensor) or any(isinstance(x, tf.Tensor) for x in nest.flatten(given)):
        given = tf.convert_to_tensor(nest.map_structure(lambda x: -1 if x is None else x, given))
        if given.shape.rank != 1 or not given.dtype.is_integer:
            raise ValueError(f"A padded shape must be a vector of integers, but is {given}.")
        sizes = elements.known(given) or [None] * given.shape[0]
        given = ops.Cast(given, DstT=dtypes.int64)
    else:
        if given is None or (isinstance(given, tf.TensorShape) and given.rank is None):
            raise ValueError("A component of unknown rank cannot be padded. Give padded_shapes.")
        sizes = list(given) if np.iterable(given) else [given]
        given = np.array([-1 if size is None else int(size) for size in sizes], np.int64)
    shape = tf.TensorShape([None if size is None or size == -1 else size for size in sizes])
    if spec.shape and (
        shape.rank != spec.shape.rank
        or any(None not in (a, b) and a < b for a, b in zip(shape, spec.shape))
    ):
        raise ValueError(f"A component of shape {spec.shape} cannot be padded to {shape}.")
    return given, shape


def _padding(given: Any, spec: TensorSpec) -> tf.Tensor:
    value = tf.zeros([], spec.dtype) if given is None else tf.convert_to_tensor(given)
    if value.shape.rank:
        raise ValueError(f"A padding value must be a scalar, but has shape {value.shape}.")
    if value.dtype != spec.dtype:
        raise TypeError(f"A padding value must be {spec.dtype.name}, but is {value.dtype.name}.")
    return value


def padded_batch(
    self: Dataset,
    batch_size: Any,
    padded_shapes: Any = None,
    padding_values: Any = None,
    drop_remainder: Any = False,
    name: str | None = None,
) -> Dataset:
    """Batches of dense elements, padded to `padded_shapes`, where None stands for the longest."""
    specs = nest.flatten(structure := self.element_spec)
    if not all(type(spec) is TensorSpec for spec in specs):
        raise TypeError(f"Only dense tensors can be padded, but the elements are {structure}.")
    if padded_shapes is None:
        padded_shapes = nest.map_structure(lambda spec: spec.shape, structure)
    if not nest.is_nested(padding_values):
        padding_values = nest.map_structure(lambda _: padding_values, structure)
    limits, shapes = zip(*map(_padded_shape, elements.leaves_like(structure, padded_shapes), specs))
    values = list(map(_padding, elements.leaves_like(structure, padding_values), specs))
    padded = nest.pack_sequence_as(
        structure, [TensorSpec(a, b.dtype) for a, b in zip(shapes, specs)]
    )
    spec = _batch_spec(padded, batch_size, drop_remainder)
    return make("PaddedBatchDatasetV2", spec, self, batch_size, limits, values, drop_remainder)


def ragged_batch(
    self: Dataset,
    batch_size: Any,
    drop_remainder: Any = False,
    row_splits_dtype: Any = dtypes.int64,
    name: str | None = None,
) -> Dataset:
    """Batches in which each component whose shape is partly unknown is a ragged tensor."""

    def as_ragged_spec(spec: Any) -> Any:
        if type(spec) is not TensorSpec or not spec.shape or spec.shape.is_fully_defined():
            return spec
        rank = max(axis for axis, size in enumerate(spec.shape) if size is None)
        return RaggedTensorSpec(spec.shape, spec.dtype, rank, row_splits_dtype)

    def as_ragged(x: Any, spec: Any) -> Any:
        if not (isinstance(x, tf.Tensor) and (rank := getattr(spec, "ragged_rank", 0))):
            return x
        return tf.RaggedTensor.from_tensor(x, ragged_rank=rank, row_splits_dtype=row_splits_dtype)

    specs = nest.map_structure(as_ragged_spec, self.element_spec)
    function = traced(
        lambda x: nest.map_structure(as_ragged, x, specs), (self.element_spec,), specs
    )
    encoded = make("MapDataset", specs, self, function, preserve_cardinality=True)
    return batch(encoded, batch_size, drop_remainder)


def sparse_batch(self: Dataset, batch_size: Any, row_shape: Any, name: Any = None) -> Dataset:
    """Batches of single tensors of any shape within `row_shape`, as sparse tensors."""
    if type(spec := self.element_spec) is not TensorSpec:
        raise TypeError(f"sparse_batch needs elements that are one dense tensor, not {spec}.")
    limits, shape = _padded_shape(row_shape, TensorSpec(None))
    batched = elements.batched(SparseTensorSpec(shape, spec.dtype), None)
    return make("DenseToSparseBatchDataset", batched, self, batch_size, limits)


def _by_rows(self: Dataset) -> Dataset:
    """The same elements, in flat tensors that can be split."""
    specs = self.element_spec
    if not any(isinstance(s, (RaggedTensorSpec, SparseTensorSpec)) for s in nest.flatten(specs)):
        return self
    function = traced(lambda x: x, (specs,), specs, by_rows=True)
    return make("MapDataset", specs, self, function, preserve_cardinality=True)


def unbatch(self: Dataset, name: str | None = None) -> Dataset:
    """The slices of each element along its first axis."""
    return make("UnbatchDataset", elements.unbatched(self.element_spec), _by_rows(self))


def rebatch(
    self: Dataset, batch_size: Any, drop_remainder: Any = False, name: Any = None
) -> Dataset:
    """The rows of batches, in batches of another size, or of a vector of sizes in a cycle."""
    specs, sizes = self.element_spec, set(np.ravel(elements.known(batch_size)).tolist())
    size = sizes.pop() if len(sizes) == 1 else None
    before = {spec.shape[0] for spec in nest.flatten(specs) if getattr(spec, "shape", None)}
    divides = size and len(before) == 1 and None not in before and not min(before) % size
    spec = _batch_spec(elements.unbatched(specs), size or 0, divides or drop_remainder)
    return make(
        "RebatchDatasetV2", spec, _by_rows(self), batch_size, drop_remainder, shown_as="Rebatch"
    )


def window(
    self: Dataset,
    size: Any,
    shift: Any = None,
    stride: Any = 1,
    drop_remainder: Any = False,
    name: str | None = None,
) -> Dataset:
    """Windows of `size` elements, `stride` apart, every `shift`. Each component is a dataset."""
    spec, shift = (
        nest.map_structure(DatasetSpec, self.element_spec),
        size if shift is None else shift,
    )
    return make("WindowDataset", spec, self, size, shift, stride, drop_remainder)


def scalar_function(function: Callable[..., Any], takes: Any, name: str) -> Any:
    """Trace a function that must give one int64."""
    result = traced(
        lambda *x: tf.convert_to_tensor(with_autograph(function)(*x), dtypes.int64), takes
    )
    if not result.gives.shape.is_compatible_with([]):
        raise ValueError(f"{name} must return a scalar int64, but returns {result.gives}.")
    return result


def group_by_window(
    self: Dataset,
    key_func: Callable[..., Any],
    reduce_func: Callable[..., Any],
    window_size: Any = None,
    window_size_func: Callable[..., Any] | None = None,
    name: str | None = None,
) -> Dataset:
    """The elements of `reduce_func(key, window)`, for each full window of elements with one key."""
    if (window_size is None) == (window_size_func is None):
        raise ValueError("group_by_window takes either window_size or window_size_func.")
    key = TensorSpec([], dtypes.int64)
    keyed = scalar_function(key_func, self.element_spec, "key_func")
    reduced = traced(reduce_func, (key, DatasetSpec(self.element_spec)))
    if not isinstance(reduced.gives, DatasetSpec):
        raise TypeError(f"reduce_func must return a dataset, but returns {reduced.gives}.")
    sized = scalar_function(window_size_func or (lambda _: window_size), key, "window_size_func")
    return make("GroupByWindowDataset", reduced.gives.element_spec, self, keyed, reduced, sized)


def bucket_by_sequence_length(
    self: Dataset,
    element_length_func: Callable[..., Any],
    bucket_boundaries: Sequence[int],
    bucket_batch_sizes: Sequence[int],
    padded_shapes: Any = None,
    padding_values: Any = None,
    pad_to_bucket_boundary: bool = False,
    no_padding: bool = False,
    drop_remainder: Any = False,
    name: str | None = None,
) -> Dataset:
    """Padded batches of elements of like length. A bucket ends just below each boundary."""
    if len(bucket_batch_sizes) != len(bucket_boundaries) + 1:
        raise ValueError(
            f"{len(bucket_boundaries)} boundaries need {len(bucket_boundaries) + 1} batch sizes, "
            f"but there are {len(bucket_batch_sizes)}."
        )
    bounds, sizes = (tf.constant(x, dtypes.int64) for x in (bucket_boundaries, bucket_batch_sizes))
    structure = self.element_spec
    if padded_shapes is None and not no_padding:
        padded_shapes = nest.map_structure(lambda spec: spec.shape, structure)

    def bucket(*element: Any) -> Any:
        length = ops.Cast(with_autograph(element_length_func)(*element), DstT=dtypes.int64)
        return math.count_nonzero(bounds <= length)

    def batches(number: Any, members: Dataset) -> Dataset:
        if no_padding:
            return members.batch(sizes[number], drop_remainder)
        shapes = padded_shapes
        if pad_to_bucket_boundary:
            message = "To be padded to a boundary, each element must be shorter than the last one."
            debugging.Assert(number < len(bucket_boundaries), [message])
            longest = bounds[number] - 1
            given = map(tf.TensorShape, elements.leaves_like(structure, shapes))
            filled = [[longest if size is None else size for size in shape] for shape in given]
            shapes = nest.pack_sequence_as(structure, filled)
        return members.padded_batch(sizes[number], shapes, padding_values, drop_remainder)

    return group_by_window(self, bucket, batches, window_size_func=lambda number: sizes[number])
