"""The many ways to write strides, windows, padding and layouts, as the attributes that ops take.

There are ops for two and three spatial axes and one batch axis. `on_op_layout` fits the rest.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from tailrace_tensors import _ops as ops
from tailrace_tensors._core.layout import space_to_batch_nd
from tailrace_tensors._core.shapes import dimension, dimensions, size_of, static_axes
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor

__all__ = ["depth_to_space", "space_to_batch", "space_to_depth", "with_space_to_batch"]

_AXES = {1: "W", 2: "HW", 3: "DHW"}


class Layout(NamedTuple):
    """How many spatial axes there are, and whether the channels come before them."""

    spatial: int
    channels_first: bool

    @classmethod
    def of(cls, spatial: int, data_format: str | None) -> Layout:
        """The layout that a `data_format` names. None has the channels last."""
        if spatial not in _AXES:
            raise ValueError(f"There must be 1, 2 or 3 spatial axes, but there are {spatial}.")
        if data_format is not None and not data_format.startswith("N"):
            raise ValueError(f"data_format must be like 'NHWC' or 'NCHW', but is {data_format!r}.")
        return cls(spatial, bool(data_format and data_format.startswith("NC")))

    @property
    def first(self) -> int:
        """The first spatial axis."""
        return 1 + self.channels_first

    @property
    def data_format(self) -> str:
        """The op's name for this layout."""
        axes = _AXES[max(self.spatial, 2)]
        return f"NC{axes}" if self.channels_first else f"N{axes}C"

    def widened(self, per_axis: Sequence[Any], extra: Any = 1) -> tuple[Any, ...]:
        """Values for the axes of a tensor, as values for the axes that the op sees."""
        added = [extra] * (self.spatial == 1)
        return (*per_axis[: self.first], *added, *per_axis[self.first :])

    def per_axis(self, name: str, value: Any) -> tuple[int, ...]:
        """An attribute from None, one number, one for each spatial axis, or one for each axis."""
        is_list = hasattr(value, "__iter__") and getattr(value, "ndim", 1) > 0
        given = list(value) if is_list else [1 if value is None else value]
        if len(given) in (1, self.spatial):
            inner = given * (self.spatial // len(given))
            given = [1, 1, *inner] if self.channels_first else [1, *inner, 1]
        elif len(given) != self.spatial + 2:
            raise ValueError(
                f"{name} must have 1, {self.spatial} or {self.spatial + 2} values, but is {value}."
            )
        return self.widened([int(size) for size in given])

    def attributes(self, padding: Any, **sizes: Any) -> dict[str, Any]:
        """An op's attributes. `padding` is a name, or a pair of sizes for each axis."""
        attrs: dict[str, Any] = {name: self.per_axis(name, size) for name, size in sizes.items()}
        if isinstance(padding, (list, tuple)):
            if self.spatial == 3 or any(
                not isinstance(pair, (list, tuple)) or len(pair) != 2 for pair in padding
            ):
                raise ValueError(
                    "Explicit padding needs a pair of sizes for each axis, and one or two "
                    f"spatial axes, but is {padding}."
                )
            pairs = self.widened(padding, (0, 0))
            attrs["explicit_paddings"] = tuple(size for pair in pairs for size in pair)
            padding = "EXPLICIT"
        return attrs | {"padding": padding, "data_format": self.data_format}

    def on_op_layout(self, function: Callable[[Tensor], Tensor], x: Any) -> Tensor:
        """Call `function` with the batch axes merged and a lone spatial axis made a plane."""
        x = convert_to_tensor(x)
        batch_axes = (x.shape.rank or 0) - self.spatial - 1
        if batch_axes > 1:
            sizes = dimensions(x)
            result = self.on_op_layout(function, ops.Reshape(x, [-1, *sizes[batch_axes:]]))
            return ops.Reshape(result, [*sizes[:batch_axes], *dimensions(result)[1:]])
        if self.spatial > 1:
            return function(x)
        return ops.Squeeze(function(ops.ExpandDims(x, self.first)), squeeze_dims=(self.first,))


def with_space_to_batch(
    input: Any,
    dilation_rate: Any,
    padding: Any,
    op: Callable[..., Tensor],
    filter_shape: Any = None,
    spatial_dims: Sequence[int] | None = None,
    data_format: str | None = None,
) -> Tensor:
    """Dilate `op(input, num_spatial_dims, padding)`, by moving its gaps into the batch."""
    input, rates = convert_to_tensor(input), static_axes(dilation_rate)
    if min(rates) < 1:
        raise ValueError(f"Each dilation rate must be at least 1, but they are {rates}.")
    if max(rates) == 1:
        return op(input, len(rates), padding)
    if padding == "SAME" and filter_shape is None:
        raise ValueError("SAME padding needs a filter_shape.")
    first = 2 if data_format and data_format.startswith("NC") else 1
    axes = spatial_dims or range(first, first + len(rates))
    blocks, pads, crops = [1] * max(axes), [[0, 0]] * max(axes), [[0, 0]] * max(axes)
    for index, (axis, rate) in enumerate(zip(axes, rates, strict=True)):
        reach = (size_of(filter_shape[index]) - 1) * rate if padding == "SAME" else 0
        before, after = (reach // 2, -(-reach // 2)) if isinstance(padding, str) else padding[axis]
        spare = -(dimension(input, axis) + before + after) % rate
        blocks[axis - 1], pads[axis - 1] = rate, [before, after + spare]
        crops[axis - 1] = [0, spare]
    result = op(ops.SpaceToBatchND(input, blocks, pads), len(rates), "VALID")
    return ops.BatchToSpaceND(result, blocks, crops)


def depth_to_space(
    input: Any, block_size: int, data_format: str = "NHWC", name: str | None = None
) -> Tensor:
    """Spread each pixel's channels over a square of pixels."""
    return ops.DepthToSpace(input, block_size=block_size, data_format=data_format)


def space_to_depth(
    input: Any, block_size: int, data_format: str = "NHWC", name: str | None = None
) -> Tensor:
    """Gather each square of pixels into the channels of one."""
    return ops.SpaceToDepth(input, block_size=block_size, data_format=data_format)


space_to_batch = space_to_batch_nd
