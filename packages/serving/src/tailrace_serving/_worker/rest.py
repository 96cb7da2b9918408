"""The bodies of REST requests and responses."""

from __future__ import annotations

import gzip
import io
import json
import zlib
from collections.abc import Callable
from typing import Any

from tailrace_base.errors import InvalidArgumentError
from tailrace_serving._worker import examples
from tailrace_serving._worker.calls import Arrays, Call, Request, Servable, Signature
from tailrace_serving._worker.json_tensors import (
    MAX_NESTING,
    from_array,
    is_base64,
    to_array,
    to_example,
)

_GZIP = b"\x1f\x8b"  # No JSON begins so.
_dumps = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def _unpacked(body: bytes, most: int) -> bytes:
    try:
        body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(most + 1)
    except (EOFError, OSError, zlib.error) as error:
        raise InvalidArgumentError(f"The body is not whole gzip: {error!s:.200}.") from None
    if len(body) > most:
        raise InvalidArgumentError(f"Unpacked, the body is past the limit of {most / 2**20:g} MB.")
    return body


def _parsed(model: Servable, body: bytes) -> dict[str, Any]:
    try:
        request = json.loads(_unpacked(body, model.max_bytes) if body[:2] == _GZIP else body)
    except RecursionError:
        raise InvalidArgumentError(
            f"The body nests past the limit of {MAX_NESTING} lists."
        ) from None
    except ValueError as error:
        raise InvalidArgumentError(f"The body is not JSON: {error!s:.200}.") from None
    if type(request) is not dict or type(request.setdefault("signature_name", "")) is not str:
        raise InvalidArgumentError("The body must be an object, and its signature_name a string.")
    return request


def _is_named(value: Any) -> bool:
    return type(value) is dict and not is_base64(value)


def _by_name(value: Any, signature: Signature) -> dict[str, Any]:
    """The value of a sole input needs no name."""
    if len(signature.dtypes) != 1:
        raise InvalidArgumentError(
            f"The signature {signature.name!r} takes the inputs {sorted(signature.dtypes)}, so "
            "they must be given in an object, by name."
        )
    return dict.fromkeys(signature.dtypes, value)


def _columns(rows: Any, signature: Signature) -> dict[str, Any]:
    if type(rows) is not list or not rows:
        raise InvalidArgumentError("instances must be a list with at least one item.")
    if not _is_named(rows[0]):
        return _by_name(rows, signature)
    for number, row in enumerate(rows):
        if type(row) is not dict or row.keys() != rows[0].keys():
            raise InvalidArgumentError(
                f"Instance {number} must be an object with the first's keys."
            )
    return {name: [row[name] for row in rows] for name in rows[0]}


def _in_columns(outputs: Arrays) -> bytes:
    values = {name: from_array(array, name) for name, array in outputs.items()}
    return _dumps({"outputs": values if len(values) != 1 else values.popitem()[1]}).encode()


def _in_rows(outputs: Arrays) -> bytes:
    if len(sizes := {array.shape[:1] for array in outputs.values()}) != 1 or () in sizes:
        shapes = {name: list(array.shape) for name, array in outputs.items()}
        raise InvalidArgumentError(
            f"The outputs share no first axis, so they have no rows: {shapes}. Ask with 'inputs'."
        )
    columns = [from_array(array, name) for name, array in outputs.items()]
    rows = [dict(zip(outputs, row)) for row in zip(*columns)] if columns[1:] else columns[0]
    return _dumps({"predictions": rows}).encode()


def predict(model: Servable, body: bytes) -> Request:
    request = _parsed(model, body)
    signature = model.signature(request["signature_name"])
    if (has_rows := "instances" in request) == ("inputs" in request):
        raise InvalidArgumentError("The body needs either 'instances' or 'inputs'.")
    given = _columns(request["instances"], signature) if has_rows else request["inputs"]
    if not has_rows:  # As in TF Serving, this form may hold more than the signature takes.
        given = given if _is_named(given) else _by_name(given, signature)
        known = {name: given[name] for name in given.keys() & signature.dtypes.keys()}
        given = known if len(known) == len(signature.dtypes) else given
    signature.require_inputs(given)
    inputs = {name: to_array(value, signature.dtypes[name], name) for name, value in given.items()}
    return Request([Call(signature, inputs)], _in_rows if has_rows else _in_columns)


def _on_examples(model: Servable, body: bytes, method: str, results: Callable[..., Any]) -> Request:
    request = _parsed(model, body)
    if type(rows := request.get("examples")) is not list:
        raise InvalidArgumentError(f"To {method}, the body needs a list of 'examples'.")
    serialized, context = list(map(to_example, rows)), to_example(request.get("context", {}))
    call = examples.call_on(model, request["signature_name"], method, serialized, context)
    return Request([call], lambda y: _dumps({"results": results(y, len(serialized))}).encode())


def classify(model: Servable, body: bytes) -> Request:
    def results(outputs: Arrays, count: int) -> Any:
        labels, scores = examples.classes_and_scores(outputs, count)
        return [list(zip(*row)) for row in zip(labels, from_array(scores))]

    return _on_examples(model, body, "classify", results)


def regress(model: Servable, body: bytes) -> Request:
    return _on_examples(model, body, "regress", lambda *found: from_array(examples.values(*found)))
