"""A strided slice as the Python index that its masks stand for, and the shape that it leaves."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tailrace_tensors._shapes.partial import UNKNOWN, Dims, Size, need


def python_index(
    begin: Sequence[Size], end: Sequence[Size], strides: Sequence[Size], masks: Mapping[str, Any]
) -> Iterator[Any]:
    """Each item of the index: `...`, None, a position or a slice."""
    for i, (start, stop, step) in enumerate(zip(begin, end, strides)):
        has = {name for name, mask in masks.items() if name.endswith("_mask") and mask >> i & 1}
        if "ellipsis_mask" in has:
            yield ...
        elif "new_axis_mask" in has:
            yield None
        elif "shrink_axis_mask" in has:
            need(not step <= 0, "a single index needs a positive stride")
            yield start
        else:
            need(step != 0, "a stride must not be 0")
            yield slice(
                None if "begin_mask" in has else start, None if "end_mask" in has else stop, step
            )


def _length(size: Size, part: slice) -> Size:
    is_unknown = UNKNOWN in (size, part.start, part.stop, part.step)
    return UNKNOWN if is_unknown else len(range(size)[part])


def sliced(dims: Dims, index: list[Any]) -> list[Size]:
    """The shape of a tensor after indexing."""
    need(index.count(...) < 2, "a slice may have only one ellipsis")
    spare = dims.rank - sum(item not in (None, ...) for item in index)
    need(spare >= 0, "there are too many indices")
    sizes, result = iter(dims), []
    for item in index:
        if item is None:
            result.append(1)
        elif item is ...:
            result += [next(sizes) for _ in range(spare)]
        elif isinstance(item, slice):
            result.append(_length(next(sizes), item))
        else:
            size = next(sizes)
            need(not (item >= size or item < -size), f"index {item} is outside a size of {size}")
    return [*result, *sizes]
