"""`tf.errors`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace._names import fallback
from tailrace_base.errors import (
    ABORTED, ALREADY_EXISTS, AbortedError, AlreadyExistsError, CANCELLED, CancelledError, DATA_LOSS,
    DEADLINE_EXCEEDED, DataLossError, DeadlineExceededError, FAILED_PRECONDITION,
    FailedPreconditionError, INTERNAL, INVALID_ARGUMENT, InternalError, InvalidArgumentError,
    NOT_FOUND, NotFoundError, OK, OUT_OF_RANGE, OpError, OperatorNotAllowedInGraphError,
    OutOfRangeError, PERMISSION_DENIED, PermissionDeniedError, RESOURCE_EXHAUSTED,
    ResourceExhaustedError, UNAUTHENTICATED, UNAVAILABLE, UNIMPLEMENTED, UNKNOWN,
    UnauthenticatedError, UnavailableError, UnimplementedError, UnknownError,
)

__all__ = [
    "ABORTED", "ALREADY_EXISTS", "AbortedError", "AlreadyExistsError", "CANCELLED",
    "CancelledError", "DATA_LOSS", "DEADLINE_EXCEEDED", "DataLossError", "DeadlineExceededError",
    "FAILED_PRECONDITION", "FailedPreconditionError", "INTERNAL", "INVALID_ARGUMENT",
    "InternalError", "InvalidArgumentError", "NOT_FOUND", "NotFoundError", "OK", "OUT_OF_RANGE",
    "OpError", "OperatorNotAllowedInGraphError", "OutOfRangeError", "PERMISSION_DENIED",
    "PermissionDeniedError", "RESOURCE_EXHAUSTED", "ResourceExhaustedError", "UNAUTHENTICATED",
    "UNAVAILABLE", "UNIMPLEMENTED", "UNKNOWN", "UnauthenticatedError", "UnavailableError",
    "UnimplementedError", "UnknownError",
]

if not TYPE_CHECKING:
    __getattr__ = fallback(__name__)
