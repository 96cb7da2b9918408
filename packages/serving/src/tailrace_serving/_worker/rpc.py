"""The messages of gRPC requests and responses."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tailrace_base import errors
from tailrace_formats import DType, dtypes, make_ndarray, shape_to_proto
from tailrace_serving import _messages as messages
from tailrace_serving._worker import examples
from tailrace_serving._worker.calls import Arrays, Call, Request, Servable

# Clients read an answer's numbers from these fields, not from `tensor_content`. Others: int_val.
_FIELDS = {
    "bfloat16": ("half_val", np.uint16),
    "complex128": ("dcomplex_val", np.float64),
    "complex64": ("scomplex_val", np.float32),
    "float16": ("half_val", np.uint16),
    "float32": ("float_val", None),
    "float64": ("double_val", None),
    **{name: (f"{name}_val", None) for name in ("bool", "int64", "string", "uint32", "uint64")},
}


def _size(proto: Any, dtype: DType) -> int:
    """A tensor may list one value, and ask for it to be repeated without end."""
    return math.prod(max(dim.size, 1) for dim in proto.tensor_shape.dim[:64]) * (dtype.size or 8)


def _to_array(name: str, proto: Any, dtype: DType) -> np.ndarray:
    if proto.dtype != dtype.as_datatype_enum:
        names = {known.as_datatype_enum: known.name for known in dtypes.ALL}
        raise errors.InvalidArgumentError(
            f"The input {name!r} takes {dtype.name}, but is {names.get(proto.dtype, 'untyped')}."
        )
    return make_ndarray(proto)


def _fill(proto: Any, array: np.ndarray) -> None:
    dtype = dtypes.as_dtype(array.dtype)
    field, view = _FIELDS.get(dtype.name, ("int_val", None))
    proto.dtype, flat = dtype.as_datatype_enum, array.ravel()
    proto.tensor_shape.CopyFrom(shape_to_proto(array.shape))
    getattr(proto, field).extend((flat.view(view) if view else flat).tolist())


def predict(model: Servable, body: bytes) -> Request:
    request = messages.request(messages.PredictRequest, body)
    signature = model.signature(request.model_spec.signature_name, errors.FailedPreconditionError)
    signature.require_inputs(given := request.inputs)
    wanted = list(request.output_filter)
    if len(set(wanted) & set(signature.outputs)) < len(wanted):
        raise errors.InvalidArgumentError(
            f"output_filter must name distinct ones of {signature.outputs}, not {wanted!s:.300}."
        )
    if sum(_size(given[name], signature.dtypes[name]) for name in given) > 8 * model.max_bytes:
        raise errors.ResourceExhaustedError(f"The tensors pass {8 * model.max_bytes} bytes.")

    def answer(outputs: Arrays) -> bytes:
        response = messages.PredictResponse(model_spec=model.spec(signature))
        for name in wanted or outputs:
            _fill(response.outputs[name], outputs[name])
        return response.SerializeToString()

    inputs = {name: _to_array(name, given[name], signature.dtypes[name]) for name in given}
    return Request([Call(signature, inputs)], answer)


def _classifications(outputs: Arrays, count: int) -> dict[str, Any]:
    labels, scores = examples.classes_and_scores(outputs, count)
    rows = (
        [{"label": a, "score": b} for a, b in zip(*row)] for row in zip(labels, scores.tolist())
    )
    return {"classifications": [{"classes": row} for row in rows]}


def _regressions(outputs: Arrays, count: int) -> dict[str, Any]:
    return {"regressions": [{"value": x} for x in examples.values(outputs, count).tolist()]}


# For each method on examples: what its messages are named after, and the fields of its result.
_METHODS = {
    "classify": ("Classification", _classifications),
    "regress": ("Regression", _regressions),
}


def _task(model: Servable, spec: Any, method: str, given: Any) -> tuple[Call, Callable[..., Any]]:
    """The call, and what makes the fields of a response, given the name of that of its result."""
    listed = given.example_list_with_context
    serialized = [x.SerializeToString() for x in listed.examples or given.example_list.examples]
    context = listed.context.SerializeToString()
    call = examples.call_on(model, spec.signature_name, method, serialized, context)
    return call, lambda field, outputs: {
        "model_spec": model.spec(call.signature),
        field: _METHODS[method][1](outputs, len(serialized)),
    }


def _on_examples(method: str) -> Callable[[Servable, bytes], Request]:
    def read(model: Servable, body: bytes) -> Request:
        request = messages.request(getattr(messages, f"{_METHODS[method][0]}Request"), body)
        response = getattr(messages, f"{_METHODS[method][0]}Response")
        call, fields = _task(model, request.model_spec, method, request.input)
        return Request([call], lambda y: response(**fields("result", y)).SerializeToString())

    return read


classify, regress = map(_on_examples, ("classify", "regress"))


def multi_inference(model: Servable, body: bytes) -> Request:
    request = messages.request(messages.MultiInferenceRequest, body)
    methods = [task.method_name.removeprefix("tensorflow/serving/") for task in request.tasks]
    specs = [task.model_spec for task in request.tasks]
    is_distinct = len({spec.signature_name for spec in specs}) == len(specs)
    if not (is_distinct and len({spec.name for spec in specs}) == 1 and {*methods} <= {*_METHODS}):
        raise errors.InvalidArgumentError(
            "The tasks must classify or regress, with distinct signatures of one model."
        )
    tasks = [_task(model, spec, method, request.input) for spec, method in zip(specs, methods)]

    def answer(*outputs: Arrays) -> bytes:
        names = (f"{_METHODS[method][0].lower()}_result" for method in methods)
        results = [fields(name, y) for (_, fields), name, y in zip(tasks, names, outputs)]
        return messages.MultiInferenceResponse(results=results).SerializeToString()

    return Request([call for call, _ in tasks], answer)
