"""Maxima and averages over sliding windows."""

from __future__ import annotations

import math
from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor
from tailrace_tensors.nn._windows import Layout, with_space_to_batch
from tailrace_tensors.random._seeds import seed_attributes

__all__ = [
    "avg_pool",
    "avg_pool1d",
    "avg_pool2d",
    "avg_pool3d",
    "fractional_avg_pool",
    "fractional_max_pool",
    "max_pool",
    "max_pool1d",
    "max_pool2d",
    "max_pool3d",
    "max_pool_with_argmax",
    "pool",
]


def _pool(
    kind: str, spatial: int | None, x: Any, ksize: Any, strides: Any, padding: Any, form: str | None
) -> Tensor:
    x = convert_to_tensor(x)
    layout = Layout.of(spatial or len(x.shape or form or "") - 2, form)
    attrs = layout.attributes(padding, ksize=ksize, strides=strides)
    if kind == "Avg" and "explicit_paddings" in attrs:
        raise ValueError(f"An average's padding must be 'SAME' or 'VALID', but is {padding}.")
    if 0 in attrs["ksize"]:
        raise ValueError(f"A window cannot be empty, but ksize is {ksize}.")
    op = getattr(ops, f"{kind}Pool3D" if layout.spatial == 3 else f"{kind}Pool")
    return layout.on_op_layout(lambda x: op(x, **attrs), x)


def avg_pool(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: Any,
    data_format: str | None = None,
    name: str | None = None,
) -> Tensor:
    """The average in each window over one, two or three spatial axes."""
    return _pool("Avg", None, input, ksize, strides, padding, data_format)


def avg_pool1d(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: Any,
    data_format: str = "NWC",
    name: str | None = None,
) -> Tensor:
    """The average in each window of a sequence."""
    return _pool("Avg", 1, input, ksize, strides, padding, data_format)


def avg_pool2d(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: Any,
    data_format: str = "NHWC",
    name: str | None = None,
) -> Tensor:
    """The average in each window of an image."""
    return _pool("Avg", 2, input, ksize, strides, padding, data_format)


def avg_pool3d(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: Any,
    data_format: str = "NDHWC",
    name: str | None = None,
) -> Tensor:
    """The average in each window of a volume."""
    return _pool("Avg", 3, input, ksize, strides, padding, data_format)


def max_pool(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: Any,
    data_format: str | None = None,
    name: str | None = None,
) -> Tensor:
    """The maximum in each window over one, two or three spatial axes."""
    return _pool("Max", None, input, ksize, strides, padding, data_format)


def max_pool1d(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: Any,
    data_format: str = "NWC",
    name: str | None = None,
) -> Tensor:
    """The maximum in each window of a sequence."""
    return _pool("Max", 1, input, ksize, strides, padding, data_format)


def max_pool2d(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: Any,
    data_format: str = "NHWC",
    name: str | None = None,
) -> Tensor:
    """The maximum in each window of an image."""
    return _pool("Max", 2, input, ksize, strides, padding, data_format)


def max_pool3d(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: Any,
    data_format: str = "NDHWC",
    name: str | None = None,
) -> Tensor:
    """The maximum in each window of a volume."""
    return _pool("Max", 3, input, ksize, strides, padding, data_format)


def pool(
    input: Any,
    window_shape: Any,
    pooling_type: str,
    strides: Any = None,
    padding: str = "VALID",
    data_format: str | None = None,
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """The "AVG" or "MAX" in each window, which may be dilated."""
    if pooling_type not in ("AVG", "MAX"):
        raise ValueError(f"pooling_type must be 'AVG' or 'MAX', but is {pooling_type!r}.")
    rates = [1] * len(window_shape) if dilations is None else dilations
    if max(rates) > 1 and (padding == "SAME" or (strides is not None and math.prod(strides) > 1)):
        raise ValueError("Dilated windows need VALID padding and strides of 1.")

    def undilated(x: Tensor, spatial: int, padding: str) -> Tensor:
        return _pool(pooling_type.title(), spatial, x, window_shape, strides, padding, data_format)

    return with_space_to_batch(input, rates, padding, undilated, data_format=data_format)


def max_pool_with_argmax(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: str,
    data_format: str = "NHWC",
    output_dtype: Any = dtypes.int64,
    include_batch_in_index: bool = False,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """`max_pool2d`, and the flat index of each maximum."""
    attrs = Layout.of(2, data_format).attributes(padding, ksize=ksize, strides=strides)
    if attrs.pop("data_format") != "NHWC":
        raise ValueError(f"data_format must be 'NHWC', but is {data_format!r}.")
    return ops.MaxPoolWithArgmax(
        input, Targmax=output_dtype, include_batch_in_index=include_batch_in_index, **attrs
    )


def _fractional(
    op: Any, value: Any, ratio: Any, pseudo_random: bool, overlapping: bool, seed: int
) -> tuple[Tensor, Tensor, Tensor]:
    ratio = list(ratio) if isinstance(ratio, (list, tuple)) else [ratio]
    if len(ratio) < 3:
        ratio = [1, ratio[0], ratio[-1], 1]
    if len(ratio) != 4 or ratio[0] != 1 or ratio[3] != 1:
        raise ValueError(f"pooling_ratio must be like [1, rows, columns, 1], but is {ratio}.")
    return op(
        value,
        pooling_ratio=ratio,
        pseudo_random=pseudo_random,
        overlapping=overlapping,
        deterministic=bool(seed),
        **(seed_attributes(seed) if seed else {}),
    )


def fractional_avg_pool(
    value: Any,
    pooling_ratio: Any,
    pseudo_random: bool = False,
    overlapping: bool = False,
    seed: int = 0,
    name: str | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """Averages over windows of random sizes, and where their rows and columns are cut."""
    op = ops.FractionalAvgPool
    return _fractional(op, value, pooling_ratio, pseudo_random, overlapping, seed)


def fractional_max_pool(
    value: Any,
    pooling_ratio: Any,
    pseudo_random: bool = False,
    overlapping: bool = False,
    seed: int = 0,
    name: str | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """Maxima over windows of random sizes, and where their rows and columns are cut."""
    op = ops.FractionalMaxPool
    return _fractional(op, value, pooling_ratio, pseudo_random, overlapping, seed)
