"""TF1's functions that `tf` lacks, or that mean something else there."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

import tailrace as tf
from tailrace.compat.v1._lookup import at
from tailrace_formats import dtypes
from tailrace_graphs import Session, placeholder, placeholder_with_default
from tailrace_tensors import SparseTensor, Tensor, TensorShape, constant
from tailrace_tensors.extend import context, ops


@at("sparse_placeholder")
def sparse_placeholder(dtype: Any, shape: Any = None, name: str | None = None) -> SparseTensor:
    """A sparse tensor of the default graph that has to be fed. A size of -1 is unknown."""

    def part(label: str) -> str | None:
        return name and f"{name}/{label}"

    if isinstance(shape, (list, tuple)):
        shape = [None if size == -1 else size for size in shape]
    known = TensorShape(shape)
    if known:
        sizes = constant([-1 if size is None else size for size in known], dtypes.int64)
        dense_shape = placeholder_with_default(sizes, [known.rank], part("shape"))
    else:
        dense_shape = placeholder(dtypes.int64, [None], part("shape"))
    values = placeholder(dtype, [None], part("values"))
    indices = placeholder(dtypes.int64, [None, known.rank], part("indices"))
    result = SparseTensor(indices, values, dense_shape)
    result.set_shape(known)
    return result


@at("SparseTensorValue")
class SparseTensorValue(NamedTuple):
    """The arrays of a sparse tensor."""

    indices: Any
    values: Any
    dense_shape: Any


@at("InteractiveSession")
class InteractiveSession(Session):
    """A session that is the default one until it is closed."""

    def __init__(self, target: str = "", graph: Any = None, config: Any = None) -> None:
        super().__init__(target, graph, config)
        self._as_default = contextlib.ExitStack()
        if graph is not None:
            self._as_default.enter_context(graph.as_default())
        self._as_default.enter_context(self.as_default())

    def close(self) -> None:
        """Free its variables, and make it the default no longer."""
        self._as_default.close()
        super().close()


@at("executing_eagerly_outside_functions")
def executing_eagerly_outside_functions() -> bool:
    """Whether ops run at once, but for those of functions that are being traced."""
    with context.outside_functions():
        return context.graph is None


@at("name_scope")
@contextlib.contextmanager
def name_scope(name: Any, default_name: Any = None, values: Any = None) -> Iterator[str]:
    """A block whose names begin with `name/`, or else with `default_name/`."""
    with tf.name_scope((default_name if name is None else name) or "") as scope:
        yield scope


def _cast_to(word: str, dtype: str) -> None:
    def cast(x: Any, name: str | None = None) -> Any:
        return tf.cast(x, dtype)

    cast.__name__ = cast.__qualname__ = f"to_{word}"
    cast.__doc__ = f"`x` as {dtype}."
    at(cast.__name__)(cast)


for _word in ("bfloat16", "complex128", "complex64", "double", "float", "int32", "int64"):
    _cast_to(_word, {"double": "float64", "float": "float32"}.get(_word, _word))


@at("div")
def div(x: Any, y: Any, name: str | None = None) -> Any:
    """Division as in Python 2: that of integers rounds down."""
    x = tf.convert_to_tensor(x, dtype_hint=getattr(y, "dtype", None))
    return x // y if x.dtype.is_integer else x / y


@at("where")
def where(condition: Any, x: Any = None, y: Any = None, name: str | None = None) -> Any:
    """`tf.where`, except that nothing broadcasts, and a vector of conditions chooses rows."""
    return tf.where(condition, x, y) if x is None or y is None else ops.Select(condition, x, y)


def _alone(result: Any) -> Any:
    return result[0] if type(result) in (list, tuple) and len(result) == 1 else result


@at("cond")
def cond(
    pred: Any,
    true_fn: Any = None,
    false_fn: Any = None,
    strict: bool = False,
    name: str | None = None,
    fn1: Any = None,
    fn2: Any = None,
) -> Any:
    """`tf.cond`. Eagerly, unless it is `strict`, a list of one result becomes that result."""
    result = tf.cond(pred, true_fn or fn1, false_fn or fn2, name)
    return result if strict or context.graph is not None else _alone(result)


@at("while_loop")
def while_loop(
    cond: Callable[..., Any],
    body: Callable[..., Any],
    loop_vars: Any,
    shape_invariants: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
    maximum_iterations: Any = None,
    return_same_structure: bool = False,
) -> Any:
    """`tf.while_loop`. In a graph, a list of one result becomes that result by default."""
    settings = shape_invariants, parallel_iterations, back_prop, swap_memory, maximum_iterations
    result = tf.while_loop(cond, body, loop_vars, *settings, name)
    return result if return_same_structure or context.graph is None else _alone(result)


@at("sparse_to_dense")
def sparse_to_dense(
    sparse_indices: Any,
    output_shape: Any,
    sparse_values: Any,
    default_value: Any = 0,
    validate_indices: bool = True,
    name: str | None = None,
) -> Tensor:
    """A tensor that is `default_value` but at these indices."""
    operands = sparse_indices, output_shape, sparse_values, default_value
    return ops.SparseToDense(*operands, validate_indices=validate_indices)


@at("nn.dropout")
def dropout(
    x: Any,
    keep_prob: Any = None,
    noise_shape: Any = None,
    seed: int | None = None,
    name: str | None = None,
    rate: Any = None,
) -> Any:
    """`tf.nn.dropout`, whose second argument is here the chance that an element is kept."""
    if (keep_prob is None) == (rate is None):
        raise ValueError("dropout takes exactly one of keep_prob and rate.")
    return tf.nn.dropout(x, 1.0 - keep_prob if rate is None else rate, noise_shape, seed)


@at("nn.softmax_cross_entropy_with_logits")
def softmax_cross_entropy_with_logits(
    labels: Any = None, logits: Any = None, dim: int = -1, name: Any = None, axis: Any = None
) -> Any:
    """That of `tf.nn`, except that the labels get no gradient."""
    labels = tf.stop_gradient(labels)
    return tf.nn.softmax_cross_entropy_with_logits(labels, logits, dim if axis is None else axis)


@at("nn.xw_plus_b")
def xw_plus_b(x: Any, weights: Any, biases: Any, name: str | None = None) -> Any:
    """`x @ weights + biases`."""
    return tf.nn.bias_add(tf.matmul(x, weights), biases)


def _resizer(method: str, op: str) -> Callable[..., Any]:
    def resize(
        images: Any,
        size: Any,
        align_corners: bool = False,
        name: str | None = None,
        half_pixel_centers: bool = False,
    ) -> Any:
        centres = {"half_pixel_centers": True} if half_pixel_centers else {}
        return getattr(ops, op)(images, size, align_corners=align_corners, **centres)

    resize.__name__ = resize.__qualname__ = f"resize_{method}"
    resize.__doc__ = "A batch of images in another size. By default, pixels lie at their corners."
    return at(f"image.{resize.__name__}")(resize)


@at("image.ResizeMethod")
class ResizeMethod:
    """The ways of `image.resize_images`."""

    BILINEAR, NEAREST_NEIGHBOR, BICUBIC, AREA = range(4)


_RESIZERS = {
    "bilinear": _resizer("bilinear", "ResizeBilinear"),
    "nearest": _resizer("nearest_neighbor", "ResizeNearestNeighbor"),
    "bicubic": _resizer("bicubic", "ResizeBicubic"),
    "area": _resizer("area", "ResizeArea"),
}


@at("image.resize_images")
def resize_images(
    images: Any,
    size: Any,
    method: Any = ResizeMethod.BILINEAR,
    align_corners: bool = False,
    preserve_aspect_ratio: bool = False,
    name: str | None = None,
) -> Any:
    """An image or a batch in another size. Unlike in `tf`, pixels lie at their corners."""
    if not (resize := (dict(enumerate(_RESIZERS.values())) | _RESIZERS).get(method)):
        raise ValueError(f"method must be one of image.ResizeMethod, but is {method!r}.")
    images = tf.convert_to_tensor(images)
    batch = images[None] if images.shape.rank == 3 else images
    if preserve_aspect_ratio:
        present = tf.cast(tf.shape(batch)[1:3], tf.float32)
        scale = tf.reduce_min(tf.cast(size, tf.float32) / present)
        size = tf.cast(tf.round(scale * present), tf.int32)
    resized = resize(batch, size, align_corners)
    return resized[0] if images.shape.rank == 3 else resized


@at("image.extract_glimpse")
def extract_glimpse(
    input: Any,
    size: Any,
    offsets: Any,
    centered: bool = True,
    normalized: bool = True,
    uniform_noise: bool = True,
    name: str | None = None,
) -> Tensor:
    """A window of each image. Its offset is that of its centre, even if not `centered`."""
    return ops.ExtractGlimpse(
        input, size, offsets, centered=centered, normalized=normalized, uniform_noise=uniform_noise
    )


def _as(result_type: str, tokens: Any) -> Any:
    if result_type not in ("SparseTensor", "RaggedTensor"):
        raise ValueError(f"result_type must be SparseTensor or RaggedTensor, not {result_type!r}.")
    return tokens.to_sparse() if result_type == "SparseTensor" else tokens


@at("string_split")
def string_split(
    source: Any,
    sep: Any = None,
    skip_empty: bool = True,
    delimiter: Any = None,
    result_type: str = "SparseTensor",
    name: str | None = None,
) -> Any:
    """A vector of strings, split at each of the bytes of `sep`, by default a space."""
    sep = next(x for x in (sep, delimiter, " ") if x is not None)
    indices, values, shape = ops.StringSplit(source, sep, skip_empty=skip_empty)
    rows = tf.RaggedTensor.from_value_rowids(values, indices[:, 0], shape[0], validate=False)
    return _as(result_type, rows)


@at("strings.split")
def split(
    input: Any = None,
    sep: Any = None,
    maxsplit: int = -1,
    result_type: str = "SparseTensor",
    source: Any = None,
    name: str | None = None,
) -> Any:
    """`tf.strings.split`, by default as a sparse tensor. One string counts as a vector."""
    strings = source if input is None else input
    if not isinstance(strings, tf.RaggedTensor):
        strings = tf.convert_to_tensor(strings, tf.string)
        strings = strings[None] if strings.shape.rank == 0 else strings
    return _as(result_type, tf.strings.split(strings, sep, maxsplit))


@at("ragged.RaggedTensorValue")
class RaggedTensorValue:
    """The arrays of a ragged tensor. Its `values` may be ragged too."""

    def __init__(self, values: Any, row_splits: Any) -> None:
        self.values, self.row_splits = values, row_splits

    def to_list(self) -> list[Any]:
        """The rows, as nested lists."""
        flat = self.values.tolist() if hasattr(self.values, "tolist") else self.values.to_list()
        return [flat[start:stop] for start, stop in itertools.pairwise(self.row_splits)]


@at("ragged.constant_value")
def constant_value(
    pylist: Any,
    dtype: Any = None,
    ragged_rank: int | None = None,
    inner_shape: Any = None,
    row_splits_dtype: Any = "int64",
) -> Any:
    """`tf.ragged.constant`, as arrays. By default, numbers have NumPy's dtypes."""

    def arrays(x: Any) -> Any:
        is_ragged = isinstance(x, tf.RaggedTensor)
        return RaggedTensorValue(arrays(x.values), x.row_splits.numpy()) if is_ragged else x.numpy()

    kind = tf.as_dtype(dtype or np.asarray(tf.nest.flatten(pylist)).dtype)
    with context.using(None):
        splits = tf.as_dtype(row_splits_dtype)
        return arrays(tf.ragged.constant(pylist, kind, ragged_rank, inner_shape, None, splits))
