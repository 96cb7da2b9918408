"""The worker's end of a message: kinds and bodies of requests in, codes and bodies out."""

from __future__ import annotations

import itertools
import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from google.protobuf import json_format

from tailrace_base import errors
from tailrace_serving import _messages as messages
from tailrace_serving._worker import rest, rpc, warmup
from tailrace_serving._worker.batching import Batcher
from tailrace_serving._worker.calls import Request, Servable, Signature

# REST's methods are in lower case, and gRPC's are not.
_READERS: dict[str, Callable[[Servable, bytes], Request]] = {
    "classify": rest.classify,
    "predict": rest.predict,
    "regress": rest.regress,
    "Classify": rpc.classify,
    "MultiInference": rpc.multi_inference,
    "Predict": rpc.predict,
    "Regress": rpc.regress,
}
_MAX_MESSAGE = 2000


def _attempt(function: Callable[..., Any], *arguments: Any) -> Any:
    """An argument that is an error is passed on."""
    try:
        return next((x for x in arguments if isinstance(x, Exception)), None) or function(
            *arguments
        )
    except Exception as error:
        return error


def _status(error: Exception) -> tuple[int, bytes]:
    code = (
        errors.INVALID_ARGUMENT if isinstance(error, (TypeError, ValueError)) else errors.INTERNAL
    )
    code = errors.RESOURCE_EXHAUSTED if isinstance(error, MemoryError) else code
    message = str(error)[:_MAX_MESSAGE] or type(error).__name__
    return getattr(error, "error_code", code), message.encode(errors="replace")


class Handler:
    """Making one warms the model up: each signature is planned, and its own requests are run."""

    def __init__(
        self, folder: str, functions: Mapping[str, Any], stored: Mapping[str, Any], options: Any
    ) -> None:
        signatures = {name: Signature(name, f, stored[name]) for name, f in functions.items()}
        if not signatures:
            raise errors.FailedPreconditionError("The model has no signature to serve.")
        self._model = Servable(
            options["name"], options["version"], signatures, options["max_bytes"]
        )
        self._stored, self._batcher = stored, Batcher(options["batch_sizes"])
        for signature in signatures.values():
            signature.may_batch  # noqa: B018 - It makes the plan.
        for number, (kind, body) in enumerate(warmup.requests(folder) if options["warms"] else ()):
            [(code, message)] = self._answers([kind], [body])
            if code:
                cause = f"Request {number} of {warmup.FILE} failed: {message.decode()}"
                raise errors.exception_type_from_error_code(code)(cause)

    def _answers(self, kinds: Sequence[str], bodies: Sequence[bytes]) -> list[tuple[int, bytes]]:
        with np.errstate(all="ignore"):
            requests = [_attempt(_READERS[k], self._model, body) for k, body in zip(kinds, bodies)]
            calls = [call for request in requests for call in getattr(request, "calls", ())]
            results = iter(self._batcher.run(calls))
            answers = [
                _attempt(x.answer, *itertools.islice(results, len(x.calls)))
                if type(x) is Request
                else x
                for x in requests
            ]
        return [_status(x) if isinstance(x, Exception) else (errors.OK, x) for x in answers]

    def _metadata(self) -> list[tuple[int, bytes]]:
        """The response of each protocol."""
        definitions = messages.SignatureDefMap(signature_def=self._stored)
        response = messages.GetModelMetadataResponse(model_spec=self._model.spec())
        response.metadata["signature_def"].Pack(definitions)
        spec, definitions = (
            json_format.MessageToDict(x, True, preserving_proto_field_name=True)
            for x in (response.model_spec, definitions)
        )
        text = json.dumps(
            {"model_spec": spec, "metadata": {"signature_def": definitions}}, indent=1
        )
        return [(errors.OK, text.encode()), (errors.OK, response.SerializeToString())]

    def __call__(self, header: Any, arrays: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
        kinds = header["kinds"]
        answers = self._answers(kinds, arrays["bodies"].tolist()) if kinds else self._metadata()
        codes, bodies = zip(*answers)
        return {"codes": codes}, {"bodies": bodies}
