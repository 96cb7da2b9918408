"""Gives a value an input's dtype and axes. Floats round; any other change is refused."""

from __future__ import annotations

import base64
import decimal
import json
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tailrace._cli.inputs.examples import serialize
from tailrace._cli.ports import Port, shape_text
from tailrace_base.errors import InvalidArgumentError
from tailrace_formats import Shape

_QUOTED_NUMBER = re.compile(r"NaN|-?(Infinity|(0|[1-9][0-9]{0,99})(\.[0-9]+)?([eE][-+]?[0-9]+)?)")


def parse_json(text: str) -> Any:
    """The value of some JSON."""
    try:
        return json.loads(text)
    except RecursionError:
        raise InvalidArgumentError("The JSON is nested too deeply.") from None
    except ValueError as error:
        raise InvalidArgumentError(f"{text!r:.60} is not JSON: {error}.") from None


def to_array(value: Any, port: Port) -> np.ndarray:
    """An array of the input's dtype, from another array or from nested lists."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "biufc" and not port.is_text:
        return _cast(value, port)
    items = np.array(value, object)
    flat = items.reshape(-1).tolist()
    if port.is_text:
        return np.array([_item(x, _bytes, port) for x in flat], object).reshape(items.shape)
    is_real = set(map(type, flat)) <= {int, float}  # Most rows are, and need no look at each item.
    if not is_real:
        flat = [_item(x, _number, port) for x in flat]
        is_real = not any(isinstance(x, complex) for x in flat)
    # Held as objects, integers keep every digit until the cast.
    is_exact = port.dtype.is_integer and is_real
    return _cast(np.array(flat, object if is_exact else None), port).reshape(items.shape)


def _item(item: Any, convert: Callable[[Any], Any], port: Port) -> Any:
    if isinstance(item, list | tuple | np.ndarray):
        raise InvalidArgumentError(f"It must be {port}, but its lists differ in length.")
    if (converted := convert(item)) is None:
        raise InvalidArgumentError(f"It must be {port}, but holds {item!r:.60}.")
    return converted


def _bytes(item: Any) -> bytes | None:
    match item:
        case str():
            return item.encode(errors="surrogateescape")
        case {"b64": str(text)} if len(item) == 1:
            return base64.b64decode(text, validate=True)
        case dict():
            return serialize(item)
    return item if isinstance(item, bytes) else None


def _number(item: Any) -> Any:
    match item:
        case int() | float() | complex() | np.number() | np.bool_():
            return item
        case decimal.Decimal():
            return int(item) if item == int(item) else float(item)
        case str() if _QUOTED_NUMBER.fullmatch(item):
            return json.loads(item)
        case {"real": real, "imag": imag} if None not in (parts := [_number(real), _number(imag)]):
            return complex(*parts)
    return None


def _cast(array: np.ndarray, port: Port) -> np.ndarray:
    dtype = port.dtype
    if array.dtype == dtype.np:
        return array
    if array.dtype.kind == "c" and not dtype.is_complex:
        raise InvalidArgumentError(f"It must be {port}, but holds complex numbers.")
    try:
        with np.errstate(all="ignore"):
            if dtype.is_floating or dtype.is_complex:
                array = array.astype(float) if array.dtype.hasobject else array
                cast = array.astype(dtype.np)
                lost = np.isfinite(array) & ~np.isfinite(cast)
            else:
                lost = (cast := array.astype(dtype.np)) != array
    except (OverflowError, ValueError) as error:
        raise InvalidArgumentError(f"It must be {port}: {error}.") from None
    if lost.any():
        raise InvalidArgumentError(f"It must be {port}, which cannot hold {array[lost][0]}.")
    return cast


def fits(sizes: Sequence[int], shape: Shape) -> bool:
    """Whether an array of these sizes has a shape that may be partly unknown."""
    return shape is None or (
        len(sizes) == len(shape) and all(want in (None, size) for size, want in zip(sizes, shape))
    )


def fit(array: np.ndarray, port: Port) -> np.ndarray:
    """The array, with a batch axis or a last axis of size 1 added if the input needs them."""
    own, rank = array.shape, len(port.shape or ())
    options = [own, (1, *own)]
    if port.shape and port.shape[-1] == 1:
        options += [(*own, 1), (1, *own, 1)]
    for sizes in options if own else [(1,) * rank]:
        if fits(sizes, port.shape):
            return array.reshape(sizes)
    raise InvalidArgumentError(f"It must be {port}, but has shape {shape_text(own)}.")
