"""Tensors and `tf.Example`s as JSON values, by the rules of TF Serving's REST API."""

from __future__ import annotations

import base64
import itertools
from typing import Any

import numpy as np

from tailrace_base.errors import InvalidArgumentError, UnimplementedError
from tailrace_formats import DType, dtypes, protos

MAX_NESTING = 32  # Of the lists of one tensor.
_NAMES = {
    bool: "a boolean",
    dict: "an object",
    float: "a fraction",
    int: "a whole number",
    list: "a list",
    str: "a string",
    type(None): "null",
}
_FEATURE_KINDS: dict[Any, str] = {
    **dict.fromkeys([bool, int], "int64_list"),
    **dict.fromkeys([dict, str], "bytes_list"),
    float: "float_list",
}


def is_base64(value: Any) -> bool:
    """Whether a value stands for bytes."""
    return type(value) is dict and len(value) == 1 and type(value.get("b64")) is str


def _bytes(value: Any, what: str) -> bytes:
    try:
        if type(value) is str:
            return value.encode()
        if is_base64(value):
            text = "".join(value["b64"].split()).rstrip("=")
            return base64.b64decode(text + "=" * (-len(text) % 4), b"-_", validate=True)
    except ValueError as error:
        raise InvalidArgumentError(
            f"{what} has a string that cannot be decoded: {error}."
        ) from None
    raise InvalidArgumentError(f'{what} has an object that is not {{"b64": "..."}}.')


def _flattened(value: Any, what: str) -> tuple[list[int], list[Any]]:
    shape, items = list[int](), [value]
    while items and type(items[0]) is list:
        if len(shape) == MAX_NESTING:
            raise InvalidArgumentError(f"{what} nests past the limit of {MAX_NESTING} lists.")
        shape.append(size := len(items[0]))
        if items[1:] and (set(map(type, items)) != {list} or set(map(len, items)) != {size}):
            raise InvalidArgumentError(f"{what} has lists of unlike lengths at depth {len(shape)}.")
        items = list(itertools.chain.from_iterable(items)) if items[1:] else items[0]
    return shape, items


def _kinds(dtype: DType) -> set[type]:
    if dtype.is_floating or dtype.is_integer:
        return {int, float} if dtype.is_floating else {int}
    if dtype not in (dtypes.bool, dtypes.string):
        raise UnimplementedError(f"JSON has no form for {dtype.name}. Use gRPC.")
    return {bool} if dtype is dtypes.bool else {str, dict}


def to_array(value: Any, dtype: DType, name: str) -> np.ndarray:
    """The tensor that nested lists stand for."""
    shape, items = _flattened(value, what := f"The input {name!r}")
    if wrong := set(map(type, items)) - _kinds(dtype):
        found = min(_NAMES[kind] for kind in wrong)
        raise InvalidArgumentError(f"{what} takes {dtype.name}, but has {found} among its values.")
    if dtype is dtypes.string:
        return np.fromiter((_bytes(x, what) for x in items), object, len(items)).reshape(shape)
    try:
        return (
            np.array(items, np.float64 if dtype.is_floating else dtype.np)
            .astype(dtype.np, copy=False)
            .reshape(shape)
        )
    except OverflowError:
        raise InvalidArgumentError(f"{what} has a number that is no {dtype.name}.") from None


def _text(data: bytes, is_binary: bool) -> Any:
    try:
        if not is_binary:
            return data.decode()
    except UnicodeDecodeError:  # JSON could not hold it.
        pass
    return {"b64": base64.b64encode(data).decode()}


def from_array(array: np.ndarray, name: str = "") -> Any:
    """Nested lists. A float32 is the shortest decimal that reads back as it, such as 0.1."""
    _kinds(dtypes.as_dtype(array.dtype))
    if array.dtype.hasobject:
        items = (_text(data, name.endswith("_bytes")) for data in array.flat)
        return np.fromiter(items, object, array.size).reshape(array.shape).tolist()
    if array.dtype.kind not in "biu" and array.itemsize < 8:
        array = array.astype(np.float32, copy=False).astype("S16").astype(np.float64)
    return array.tolist()


def to_example(value: Any) -> bytes:
    """A serialized `tf.Example`. A feature with any fraction among its numbers holds floats."""
    if type(value) is not dict:
        raise InvalidArgumentError(f"An example must be an object, but is {_NAMES[type(value)]}.")
    example = protos.Example()
    for name, given in value.items():
        items, what = given if type(given) is list else [given], f"The feature {name!r:.100}"
        kinds = {_FEATURE_KINDS.get(kind, "") for kind in set(map(type, items))}
        kinds -= {"int64_list"} if "float_list" in kinds else set()
        if "" in kinds or len(kinds) > 1:
            raise InvalidArgumentError(
                f"{what} must be numbers or strings, or a flat list of either."
            )
        try:
            feature = example.features.feature[name]
            for kind in kinds:
                convert = {"int64_list": int, "float_list": float}.get(kind)
                values = map(convert, items) if convert else (_bytes(x, what) for x in items)
                getattr(feature, kind).value.extend(values)
        except (OverflowError, ValueError) as error:
            raise InvalidArgumentError(f"{what} cannot be stored: {error!s:.200}") from None
    return example.SerializeToString()
