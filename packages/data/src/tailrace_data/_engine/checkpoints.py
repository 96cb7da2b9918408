"""An iterator's state as a vector of strings: JSON, and then the `TensorProto`s that it numbers.

In the JSON, an object has one key, which names a kind of value. Nothing in it can name code: a
cursor is made by the one that reads from it, and is then only given values for its attributes.
"""

from __future__ import annotations

import base64
import collections
import json
from typing import Any

import numpy as np

from tailrace_base import errors
from tailrace_data._engine.chunks import Chunk
from tailrace_data._engine.functions import Function
from tailrace_data._engine.stages import Stage
from tailrace_data._files.tensors import decode_tensor, encode_tensor
from tailrace_data._stages.sources import Rows
from tailrace_formats import dtypes
from tailrace_tensors import extend

VERSION = 1
_SEQUENCES = {"tuple": tuple, "deque": collections.deque}


def _state(cursor: Stage) -> dict[str, Any]:
    fixed = cursor.settings()
    return {k: v for k, v in vars(cursor).items() if not (k.startswith("_") or k in fixed)}


def _datasets_within(owner: Stage) -> dict[Stage, int]:
    """Those that a pipeline was built from. As elements, they are saved as their numbers here."""
    if "_within" not in vars(owner):
        found, pending = dict[Stage, int](), list[Any]([owner])
        while pending:
            match value := pending.pop():
                case Stage() if value not in found:
                    found[value] = len(found)
                    pending += value.settings().values()
                case Function():
                    pending += value.captures
                case Chunk():
                    pending += value.columns
                case list():
                    pending += value
        vars(owner)["_within"] = found
    return vars(owner)["_within"]


class _Encoder:
    def __init__(self) -> None:
        self.tensors: list[bytes] = []
        self._owners: list[Stage] = []

    def __call__(self, value: Any) -> Any:
        if value is None or type(value) in (bool, int, str):
            return value
        if type(value) is list:
            return list(map(self, value))
        if isinstance(value, Stage) and "_run" in vars(value):
            value.settle()
            origin = self(value._origin)
            self._owners.append(value)
            state = dict(zip(_state(value), map(self, _state(value).values())))
            return {"cursor": [type(self._owners.pop()).__name__, origin, state]}
        kind, content = self._tagged(extend.to_host(value))
        return {kind: self(content)}

    def _tagged(self, value: Any) -> tuple[str, Any]:
        match value:
            case Stage() if value in (known := _datasets_within(self._owners[-1])):
                return "dataset", known[value]
            case Rows():
                return "window", [value.chunk, [dtype.name for dtype in value.output_types]]
            case np.ndarray() if value.dtype.hasobject and type(next(value.flat, b"")) is not bytes:
                return "variants", [list(value.shape), list(value.flat)]
            case np.ndarray() | extend.Ragged() | extend.Boxed():
                dtype = dtypes.as_dtype(value.dtype if isinstance(value, np.ndarray) else "variant")
                self.tensors.append(encode_tensor(value, dtype))
                return "tensor", len(self.tensors) - 1
            case Chunk():
                return "chunk", [list(value.columns), value.count]
            case extend.Optional():
                return "optional", list(value.components)
            case errors.OpError():
                return "error", [value.error_code, value.message]
            case bytes():
                return "bytes", base64.b64encode(value).decode()
            case dict():
                return "dict", list(map(list, value.items()))
            case tuple() | collections.deque():
                return type(value).__name__, list(value)
        what = "a dataset that a function made" if isinstance(value, Stage) else "a Python object"
        raise errors.UnimplementedError(
            f"The iterator cannot be saved, since its state holds {what}, of class "
            f"{type(value).__name__}. One that reads from a generator can be saved only before its "
            "first element."
        )


def save(cursor: Stage) -> np.ndarray:
    """The state of a cursor, and of all that it reads from."""
    encode = _Encoder()
    text = json.dumps({"version": VERSION, "cursor": encode(cursor)["cursor"]})
    return np.array([text.encode(), *encode.tensors], object)


def _decoded(stored: Any, owner: Stage, tensors: Any) -> Any:
    if type(stored) is list:
        return [_decoded(item, owner, tensors) for item in stored]
    if type(stored) is not dict:
        return stored
    [(kind, content)] = stored.items()
    if kind == "cursor":
        return _restored(owner.child(_decoded(content[1], owner, tensors)), content, tensors)
    content = _decoded(content, owner, tensors)
    match kind:
        case "tensor":
            return decode_tensor(tensors[content], None, "an iterator's state")
        case "window":
            return Rows(chunk=content[0], output_types=tuple(map(dtypes.as_dtype, content[1])))
        case "dataset":
            return list(_datasets_within(owner))[content]
        case "variants":
            return np.fromiter(content[1], object, len(content[1])).reshape(content[0])
        case "chunk":
            return Chunk(*content)
        case "optional":
            return extend.Optional(tuple(content))
        case "error":
            return errors.exception_type_from_error_code(content[0])(content[1])
        case "bytes":
            return base64.b64decode(content)
        case "dict":
            return dict(content)
    return _SEQUENCES[kind](content)


def _restored(cursor: Stage, stored: Any, tensors: Any) -> Stage:
    name, _, state = stored
    if name != type(cursor).__name__:
        raise errors.FailedPreconditionError(
            f"The iterator's state is of another pipeline: it has {name} where this one has "
            f"{type(cursor).__name__}."
        )
    for key in _state(cursor):
        vars(cursor)[key] = _decoded(state[key], cursor, tensors)
    cursor.resume()
    return cursor


def restore(cursor: Stage, state: Any) -> Stage:
    """Move a new cursor to where the one that was saved stood."""
    try:
        text, *tensors = state.tolist()
        stored = json.loads(text)
        if stored["version"] > VERSION:
            raise errors.UnimplementedError("The iterator was saved by a later tailrace-data.")
        return _restored(cursor, stored["cursor"], tensors)
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise errors.DataLossError(
            "The iterator's state is damaged, or is not one that tailrace saved."
        ) from error
