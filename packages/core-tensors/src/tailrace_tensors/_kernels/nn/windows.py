"""The geometry of a sliding window, which convolution and pooling share.

A window spans every axis of its input, with size 1 on the batch and channel axes, so it needs to
know nothing of data formats.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from tailrace_base.errors import InvalidArgumentError
from tailrace_tensors._runtime import Array, Namespace, lax

Ints = tuple[int, ...]
MAX_TAPS = 81  # A window with more places takes too long to compile place by place.


def channels_first(data_format: str) -> bool:
    """Whether the channels are axis 1 rather than the last."""
    return data_format.startswith(("NC", "CHANNELS_FIRST"))


def lowest(dtype: np.dtype[Any]) -> Any:
    """The value that loses every comparison."""
    return dtype.type(np.iinfo(dtype).min if dtype.kind in "iu" else -np.inf)


class Window(NamedTuple):
    """Where a window goes over an input of `shape`. `out` counts its positions along each axis."""

    shape: Ints
    size: Ints
    strides: Ints
    dilations: Ints
    pads: tuple[tuple[int, int], ...]
    out: Ints

    def pad(self, xp: Namespace, x: Array, value: Any = 0) -> Array:
        """`x` with its padding."""
        if not any(map(any, self.pads)):
            return x
        if xp is not np:
            return xp.pad(x, self.pads, constant_values=value)
        padded = np.full(self.padded_shape, value, x.dtype)  # Far quicker than `np.pad`.
        padded[self.interior] = x
        return padded

    @property
    def padded_shape(self) -> Ints:
        """The shape that `pad` returns."""
        return tuple(n + sum(pad) for n, pad in zip(self.shape, self.pads))

    @property
    def interior(self) -> tuple[slice, ...]:
        """The index of the input within the padded input."""
        return tuple(slice(low, low + n) for n, (low, _) in zip(self.shape, self.pads))

    @property
    def places(self) -> int:
        """How many elements the window holds."""
        return math.prod(self.size)

    @property
    def is_tiling(self) -> bool:
        """Whether each element of the input lies in exactly one window, and there is no padding."""
        spans = tuple(k * n for k, n in zip(self.size, self.out))
        return self.size == self.strides and spans == self.shape == self.padded_shape

    def _offsets(self) -> Iterator[Ints]:
        return itertools.product(*(range(0, k * d, d) for k, d in zip(self.size, self.dilations)))

    def taps(self, xp: Namespace, padded: Array) -> Iterator[Array]:
        """For each place in the window, in row-major order, what it sees from every position."""
        spans = [(n - 1) * stride + 1 for n, stride in zip(self.out, self.strides)]
        for start in self._offsets():
            stop = [first + span for first, span in zip(start, spans)]
            if xp is np:
                yield padded[tuple(map(slice, start, stop, self.strides))]
            else:
                yield lax.slice(padded, start, stop, self.strides)

    def spread(self, xp: Namespace, share: Callable[..., Array], *operands: Array) -> Array:
        """The transpose of `pad` and `taps`: what each place sends back, added up where it looked.

        The operands have an entry for each position. `share(place, *operands)` works on each
        position alone, and is zero where the first operand is.
        """
        dtype = operands[0].dtype
        if xp is np:
            padded = np.zeros(self.padded_shape, dtype)
            for place, tap in enumerate(self.taps(np, padded)):
                tap += share(place, *operands)
            return padded[self.interior]
        # XLA is slow to write with gaps, and quick to read shifted slices. So the elements that lie
        # whole strides apart are summed as one dense array, and those arrays are interleaved.
        counts = [-(-n // stride) for n, stride in zip(self.padded_shape, self.strides)]
        reach = [(k - 1) * d // s for k, d, s in zip(self.size, self.dilations, self.strides)]
        pads = [(low, n - m) for low, n, m in zip(reach, counts, self.out)]
        wide = [xp.pad(operand, pads) for operand in operands]
        phases: dict[Ints, list[Array]] = {}
        for place, offset in enumerate(self._offsets()):
            shifts, phase = zip(*map(divmod, offset, self.strides))
            view = tuple(
                slice(r - shift, r - shift + n) for r, shift, n in zip(reach, shifts, counts)
            )
            phases.setdefault(phase, []).append(share(place, *(array[view] for array in wide)))

        def interleaved(phase: Ints) -> Array:
            if (axis := len(phase)) == len(counts):
                first, *rest = phases.get(phase) or [xp.zeros(counts, dtype)]
                return sum(rest, first)
            parts = [interleaved((*phase, i)) for i in range(self.strides[axis])]
            shape = parts[0].shape
            return xp.stack(parts, axis + 1).reshape(*shape[:axis], -1, *shape[axis + 1 :])

        return interleaved(())[self.interior]

    def patches(self, xp: Namespace, padded: Array) -> Array:
        """Every window, with shape `out + size`. On NumPy this is a view."""
        if xp is np:
            steps = [a * b for a, b in zip(padded.strides * 2, self.strides + self.dilations)]
            return np.lib.stride_tricks.as_strided(padded, self.out + self.size, steps)
        for axis, (n, k, stride, rate) in enumerate(
            zip(self.out, self.size, self.strides, self.dilations)
        ):
            if (k, stride) == (1, 1):
                padded = padded[..., None]
            else:
                places = np.arange(n)[:, None] * stride + np.arange(k) * rate
                padded = xp.moveaxis(xp.take(padded, places, axis, mode="clip"), axis + 1, -1)
        return padded


def slide(
    shape: Sequence[int],
    size: Sequence[int],
    strides: Sequence[int],
    padding: str,
    explicit: Sequence[int] = (),
    dilations: Sequence[int] = (),
) -> Window:
    """Check a window's attributes, each of which has an entry for every axis, and lay it out."""
    rank = len(shape)
    dilations = dilations or (1,) * rank
    for name, values in (("window size", size), ("strides", strides), ("dilations", dilations)):
        if len(values) != rank or min(values) < 1:
            raise InvalidArgumentError(
                f"the {name} must be {rank} positive numbers, one for each axis of the input "
                f"{list(shape)}, not {list(values)}."
            )
    if len(explicit) != 2 * rank * (padding == "EXPLICIT") or min(explicit, default=0) < 0:
        raise InvalidArgumentError(
            f"explicit_paddings must be {2 * rank} non-negative numbers if padding is EXPLICIT, "
            f"and otherwise empty, but is {list(explicit)} with padding {padding}."
        )
    pads, out = [], []
    for axis, (n, k, stride, rate) in enumerate(zip(shape, size, strides, dilations)):
        reach = (k - 1) * rate + 1
        low, high = explicit[2 * axis : 2 * axis + 2] or (0, 0)
        if padding == "SAME":
            total = max((-(-n // stride) - 1) * stride + reach - n, 0)
            low, high = total // 2, total - total // 2
        count = int((n + low + high - reach + stride) / stride)  # Towards zero, as in TensorFlow.
        if count < 0:
            raise InvalidArgumentError(
                f"a window that spans {reach} does not fit in axis {axis} of {list(shape)}."
            )
        pads.append((low, high))
        out.append(count)
    return Window(
        tuple(shape), tuple(size), tuple(strides), tuple(dilations), tuple(pads), tuple(out)
    )
