"""TensorFlow's error class for each failure of the system or of a store's client."""

from __future__ import annotations

import errno
from types import TracebackType
from typing import Any

from tailrace_base import errors

# Keyed by HTTP status, by the name of an exception's class, and by the name of an errno. Names
# spare importing the clients. The first that is known decides: clients often leave errno out.
_CAUSES: dict[type[errors.OpError], tuple[int | str, ...]] = {
    errors.NotFoundError: (404, 410, "FileNotFoundError", "ENOENT", "ENODEV", "ENXIO"),
    errors.AlreadyExistsError: ("FileExistsError", "EEXIST"),
    errors.PermissionDeniedError: (403, "PermissionError", "EACCES", "EPERM", "EROFS"),
    errors.UnauthenticatedError: (
        *(401, "NoCredentialsError", "PartialCredentialsError"),
        *("DefaultCredentialsError", "RefreshError"),
    ),
    errors.FailedPreconditionError: (
        *(412, "IsADirectoryError", "NotADirectoryError"),
        *("EISDIR", "ENOTDIR", "ENOTEMPTY", "EBADF", "EBUSY", "EPIPE", "ETXTBSY"),
    ),
    errors.InvalidArgumentError: (
        *(400, "ValueError", "ParamValidationError"),
        *("EINVAL", "ENAMETOOLONG", "ESPIPE"),
    ),
    errors.OutOfRangeError: (416, "EFBIG", "EOVERFLOW"),
    errors.ResourceExhaustedError: ("ENOSPC", "EDQUOT", "EMFILE", "ENFILE", "EMLINK", "ENOMEM"),
    errors.UnimplementedError: (405, 501, "NotImplementedError", "EXDEV", "ENOSYS", "ENOTSUP"),
    errors.DeadlineExceededError: ("TimeoutError", "ReadTimeoutError"),
    errors.UnavailableError: (
        *(408, 429, 500, 502, 503, 504, "ConnectionError", "ClientConnectionError"),
        *("ClientPayloadError", "HTTPClientError", "IncompleteRead", "EAGAIN"),
    ),
}
_CLASSES = {cause: cls for cls, causes in _CAUSES.items() for cause in causes}


def _status(error: Any) -> Any:
    """As aiohttp, gcsfs and botocore (under s3fs) each tell it."""
    response = getattr(error.__cause__, "response", None)
    if isinstance(response, dict):
        return response.get("ResponseMetadata", {}).get("HTTPStatusCode")
    if str(error).startswith("Forbidden: "):
        return 403
    return getattr(error, "status", None) or getattr(error, "code", None)


def as_op_error(error: BaseException, name: str) -> errors.OpError:
    """The error to raise for a failure at a path."""
    causes = [_status(error), *(cls.__name__ for cls in type(error).__mro__)]
    causes.append(errno.errorcode.get(getattr(error, "errno", None) or 0))
    cls = next((_CLASSES[cause] for cause in causes if cause in _CLASSES), errors.UnknownError)
    text = getattr(error, "strerror", None) or f"{type(error).__name__}: {error}"
    return cls(f"{name if name.isprintable() else repr(name)}: {text.removesuffix(f': {name}')}")


class translating:
    """A block whose failures come out as TensorFlow's errors, with a path in their message."""

    def __init__(self, name: str, kinds: Any = (OSError, ValueError, NotImplementedError)) -> None:
        self._name, self._kinds = name, kinds

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: TracebackType | None) -> None:
        if error and isinstance(error, self._kinds) and not isinstance(error, errors.OpError):
            raise as_op_error(error, self._name) from None
