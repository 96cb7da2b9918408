"""TensorFlow's error classes and status codes (`tf.errors`).

TensorFlow builds an error from `(node_def, op, message)`. These classes take that form, and also
a message alone.
"""

from __future__ import annotations

from typing import Any

OK = 0
CANCELLED = 1
UNKNOWN = 2
INVALID_ARGUMENT = 3
DEADLINE_EXCEEDED = 4
NOT_FOUND = 5
ALREADY_EXISTS = 6
PERMISSION_DENIED = 7
RESOURCE_EXHAUSTED = 8
FAILED_PRECONDITION = 9
ABORTED = 10
OUT_OF_RANGE = 11
UNIMPLEMENTED = 12
INTERNAL = 13
UNAVAILABLE = 14
DATA_LOSS = 15
UNAUTHENTICATED = 16


class OpError(Exception):
    """The base of every error that has a status code."""

    error_code: int = UNKNOWN

    def __init__(
        self,
        node_def: Any = None,
        op: Any = None,
        message: str | None = None,
        error_code: Any = None,
        *payloads: Any,
    ) -> None:
        if message is None and isinstance(node_def, str):
            node_def, message = None, node_def
        super().__init__(message or "")
        self.node_def, self.op, self.message = node_def, op, message or ""
        if isinstance(error_code, int):
            self.error_code = error_code
        elif error_code is not None:  # Subclasses have no code argument, so payloads come sooner.
            payloads = (error_code,)
        self.experimental_payloads = payloads[0] if payloads else {}

    def __str__(self) -> str:
        return self.message


class CancelledError(OpError):
    """The work was called off before it finished."""

    error_code = CANCELLED


class UnknownError(OpError):
    """A failure that fits no other class."""

    error_code = UNKNOWN


class InvalidArgumentError(OpError):
    """An argument is wrong, whatever state the system is in."""

    error_code = INVALID_ARGUMENT


class DeadlineExceededError(OpError):
    """The time allowed ran out."""

    error_code = DEADLINE_EXCEEDED


class NotFoundError(OpError):
    """A file, tensor or resource is not there."""

    error_code = NOT_FOUND


class AlreadyExistsError(OpError):
    """Something that was to be created is there already."""

    error_code = ALREADY_EXISTS


class PermissionDeniedError(OpError):
    """The caller may not do this."""

    error_code = PERMISSION_DENIED


class ResourceExhaustedError(OpError):
    """Memory, space or a stated limit ran out."""

    error_code = RESOURCE_EXHAUSTED


class FailedPreconditionError(OpError):
    """The system is not ready for this, as with a variable that has no value yet."""

    error_code = FAILED_PRECONDITION


class AbortedError(OpError):
    """Other work running at the same time got in the way."""

    error_code = ABORTED


class OutOfRangeError(OpError):
    """A read or an iteration went past the end."""

    error_code = OUT_OF_RANGE


class UnimplementedError(OpError):
    """The request is valid, but tailrace cannot carry it out."""

    error_code = UNIMPLEMENTED


class InternalError(OpError):
    """An invariant of the runtime is broken."""

    error_code = INTERNAL


class UnavailableError(OpError):
    """A service cannot be reached at present; trying again may work."""

    error_code = UNAVAILABLE


class DataLossError(OpError):
    """Stored data is cut short or corrupt."""

    error_code = DATA_LOSS


class UnauthenticatedError(OpError):
    """The request lacks valid credentials."""

    error_code = UNAUTHENTICATED


_BY_CODE = {error.error_code: error for error in OpError.__subclasses__()}


def exception_type_from_error_code(error_code: int) -> type[OpError]:
    """The class that is raised for a status code."""
    return _BY_CODE[error_code]


def error_code_from_exception_type(cls: type[OpError]) -> int:
    """The status code of an error class."""
    return cls.error_code


class OperatorNotAllowedInGraphError(TypeError):
    """Python needed the value of a tensor, as a bool or to loop over, while its graph was built."""
