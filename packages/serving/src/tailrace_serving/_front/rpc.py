"""The gRPC listener.

Each method is taken as a stream of requests, which looks the same to a client, so that a caller
can be refused before their message is read.
"""

from __future__ import annotations

import functools
from typing import Any

import grpc

from tailrace_base import errors
from tailrace_serving import _messages as messages
from tailrace_serving._front.visits import CODES, LARGE, Visit
from tailrace_serving._models.accounts import Account, Accounts, Target

_SERVICES = {
    "PredictionService": ("Classify", "GetModelMetadata", "MultiInference", "Predict", "Regress"),
    "ModelService": ("GetModelStatus",),
}
_MAX_DETAILS = 2000  # Bytes. They travel in a header, each as up to three.


def _target(method: str, body: bytes) -> Target:
    """Every request begins as the one for a status does, so its tensors need not be parsed."""
    if method == "MultiInference":
        tasks = messages.request(messages.TasksOnly, body).tasks
        spec = tasks[0].model_spec if tasks else messages.ModelSpec()
    else:
        spec = messages.request(messages.GetModelStatusRequest, body).model_spec
    if not spec.name:
        raise errors.InvalidArgumentError("The request needs a model_spec with the model's name.")
    version = spec.version.value if spec.HasField("version") else None
    return Target(spec.name, version, spec.version_label or None)


async def _answer(method: str, account: Account, target: Target, body: bytes) -> bytes:
    if method == "GetModelStatus":
        return messages.GetModelStatusResponse(**account.status(target)).SerializeToString()
    if method != "GetModelMetadata":
        return await account.submit(target, method, body)
    fields = messages.request(messages.GetModelMetadataRequest, body).metadata_field
    if set(fields) != {"signature_def"}:
        raise errors.InvalidArgumentError("metadata_field must be ['signature_def'].")
    return account.worker(target).metadata[1]


async def _handle(accounts: Accounts, method: str, _: Any, context: Any) -> bytes:
    try:
        with Visit(accounts, "grpc") as visit:
            headers = dict(context.invocation_metadata() or ())
            account = visit.admit(headers.get("authorization"), headers.get("x-api-key"))
            if not isinstance(body := await context.read(), bytes):
                raise errors.InvalidArgumentError("The call has no request.")
            visit.received(len(body))
            visit.model = (target := _target(method, body)).name
            answer = await _answer(method, account, target, body)
            if (size := len(answer)) > LARGE:
                account.grow(size)
                context.add_done_callback(lambda _: account.release(size, 0))
            return answer
    except errors.OpError as error:
        context.set_code(grpc.StatusCode[CODES[error.error_code]])
        context.set_details(
            error.message.encode(errors="replace")[:_MAX_DETAILS].decode(errors="ignore")
        )
        return b""


def handlers(accounts: Accounts) -> list[Any]:
    """One for each of TF Serving's services."""
    return [
        grpc.method_handlers_generic_handler(
            f"tensorflow.serving.{service}",
            {
                name: grpc.stream_unary_rpc_method_handler(
                    functools.partial(_handle, accounts, name)
                )
                for name in methods
            },
        )
        for service, methods in _SERVICES.items()
    ]
