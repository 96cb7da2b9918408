"""A call's results in NumPy, cut into rows, and as values that JSON can hold.

A dense result is an array, a sparse one is a dict of its three arrays, and a ragged one is a list
of its rows. An operation that gives nothing has the result None.
"""

from __future__ import annotations

import base64
import itertools
import json
import math
from collections.abc import Container, Iterator
from typing import Any

import numpy as np

Result = np.ndarray | dict[str, np.ndarray] | list[Any] | None
Results = dict[str, Result]


def from_tensor(value: Any) -> Result:
    """The result that a tensor of any kind stands for."""
    if hasattr(value, "row_splits"):
        values: Any = from_tensor(value.values)
        return [values[a:b] for a, b in itertools.pairwise(np.asarray(value.row_splits))]
    if hasattr(value, "dense_shape"):
        return {p: np.asarray(getattr(value, p)) for p in ("indices", "values", "dense_shape")}
    return None if value is None else np.asarray(value, object if type(value) is bytes else None)


def row_count(result: Result) -> int | None:
    """The size of the first axis, if there is one."""
    if isinstance(result, dict):
        return int(result["dense_shape"][0]) if len(result["dense_shape"]) else None
    return None if result is None or getattr(result, "ndim", 1) == 0 else len(result)


def _entries(result: Any) -> Iterator[Result]:
    """The entries along the first axis."""
    if isinstance(result, list):
        yield from result
    elif isinstance(result, np.ndarray):
        yield from (result[index, ...] for index in range(len(result)))
    else:
        indices, values, shape = result.values()
        order = np.argsort(indices[:, 0], kind="stable")
        for mine in np.split(order, np.searchsorted(indices[order, 0], range(1, shape[0]))):
            yield {"indices": indices[mine, 1:], "values": values[mine], "dense_shape": shape[1:]}


def split(results: Results, count: int, whole: Container[str] = ()) -> Iterator[Results]:
    """The first `count` rows of some results. Each row has all of those that are `whole`."""
    parts = {n: itertools.repeat(r) if n in whole else _entries(r) for n, r in results.items()}
    return ({name: next(part) for name, part in parts.items()} for _ in range(count))


def standard(array: np.ndarray) -> np.ndarray:
    """The same values in a type of NumPy's own: bfloat16 and its like are widened."""
    if array.dtype.type.__module__ == "numpy":
        return array
    return array.astype(np.float32 if "float" in array.dtype.name else np.int8)


def to_json(result: Result | Results) -> Any:
    """Lists, dicts, text and finite numbers."""
    if isinstance(result, dict):
        return {name: to_json(part) for name, part in result.items()}
    if not isinstance(result, np.ndarray):
        return result and [to_json(part) for part in result]
    array = standard(result)
    if array.dtype.kind == "c":
        return _map(lambda x, y: {"real": x, "imag": y}, _floats(array.real), _floats(array.imag))
    if array.dtype.kind == "O":
        return _map(_text, array)
    return (_floats(array) if array.dtype.kind == "f" else array).tolist()


def _map(function: Any, *arrays: np.ndarray) -> Any:
    out = np.empty(arrays[0].shape, object)
    return np.frompyfunc(function, len(arrays), 1)(*arrays, out=out).tolist()


def _floats(array: np.ndarray) -> np.ndarray:
    if array.dtype != np.float64:  # By way of the fewest digits that identify each float32.
        array = array.astype(np.float32).astype(bytes).astype(np.float64)
    if np.isfinite(array).all():
        return array
    named = [x if math.isfinite(x) else json.dumps(x) for x in array.ravel().tolist()]
    return np.array(named, object).reshape(array.shape)


def _text(data: Any) -> Any:
    """A model's strings are bytes. A key may also be text already, or a long integer."""
    try:
        return data.decode() if isinstance(data, bytes) else data
    except UnicodeDecodeError:
        return {"b64": base64.b64encode(data).decode()}
