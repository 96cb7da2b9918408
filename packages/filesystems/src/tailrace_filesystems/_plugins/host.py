"""The functions of TensorFlow's C API that filesystem plugins call."""

from __future__ import annotations

import ctypes
import itertools
import os
import tempfile
import threading
import time
from collections.abc import Callable
from ctypes import CFUNCTYPE, c_char_p, c_int, c_uint64, c_void_p
from typing import Any

from tailrace_base import errors, get_logger
from tailrace_filesystems._errors import as_op_error

_log = get_logger(__name__)
_process = ctypes.CDLL(None)
_process.strdup.restype = c_void_p
_handles = itertools.count(1)
_statuses: dict[int, tuple[int, Any]] = {}
_threads: dict[int, threading.Thread] = {}


def _set_status(status: int, code: int = errors.OK, message: bytes | None = None) -> int:
    _statuses[status] = code, ctypes.create_string_buffer(message or b"")
    return status


def _set_from_errno(status: int, number: int, context: bytes | None) -> None:
    error = as_op_error(OSError(number, os.strerror(number)), os.fsdecode(context or b""))
    _set_status(status, error.error_code if number else errors.OK, os.fsencode(error.message))


def _start_thread(options: int, name: bytes, work: Any, argument: int) -> int:
    thread = threading.Thread(target=work, args=[argument], name=os.fsdecode(name), daemon=True)
    _threads[handle := next(_handles)] = thread
    thread.start()
    return handle


def _temporary_name(extension: bytes | None) -> int:
    descriptor, name = tempfile.mkstemp(extension or b"")
    os.close(descriptor)
    return _process.strdup(name)


def _write_log(severity: int, template: bytes) -> None:
    """ctypes cannot take variable arguments, so a message keeps its % signs."""
    if severity > 0:
        (_log.warning if severity == 1 else _log.error)("%s", os.fsdecode(template))
    else:
        _write_detail(1, template)


def _write_detail(level: int, template: bytes) -> None:
    _log.vlog(level, "%s", os.fsdecode(template))


# Each is its body, its result's type, and its arguments' types.
_FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "TF_NewStatus": (lambda: _set_status(next(_handles)), c_void_p),
    "TF_DeleteStatus": (lambda status: _statuses.pop(status, None), None, c_void_p),
    "TF_SetStatus": (_set_status, None, c_void_p, c_int, c_char_p),
    "TF_SetStatusFromIOError": (_set_from_errno, None, c_void_p, c_int, c_char_p),
    "TF_GetCode": (lambda status: _statuses[status][0], c_int, c_void_p),
    "TF_Message": (lambda status: ctypes.addressof(_statuses[status][1]), c_void_p, c_void_p),
    "TF_Log": (_write_log, None, c_int, c_char_p),
    "TF_VLog": (_write_detail, None, c_int, c_char_p),
    "TF_NowSeconds": (lambda: int(time.time()), c_uint64),
    "TF_NowMicros": (lambda: time.time_ns() // 1000, c_uint64),
    "TF_NowNanos": (time.time_ns, c_uint64),
    "TF_GetTempFileName": (_temporary_name, c_void_p, c_char_p),
    "TF_DefaultThreadOptions": (lambda options: None, None, c_void_p),
    "TF_StartThread": (
        *(_start_thread, c_void_p),
        *(c_void_p, c_char_p, CFUNCTYPE(None, c_void_p), c_void_p),
    ),
    "TF_JoinThread": (lambda thread: _threads.pop(thread).join(), None, c_void_p),
}
_CALLBACKS = {name: CFUNCTYPE(*types)(body) for name, (body, *types) in _FUNCTIONS.items()}
ADDRESSES = {name: ctypes.cast(f, c_void_p).value or 0 for name, f in _CALLBACKS.items()}


def status_caller() -> Callable[..., Any]:
    """What calls a function of a plugin that is loaded now, with a status last, and raises that.

    If the process exports a C API of its own, the plugin is linked to that, so statuses are its.
    """
    new, delete, code_of, message_of = (
        type(_CALLBACKS[name])((name, _process)) if hasattr(_process, name) else _CALLBACKS[name]
        for name in ("TF_NewStatus", "TF_DeleteStatus", "TF_GetCode", "TF_Message")
    )

    def call(path: str, function: Any, *arguments: Any, allowed: int = errors.OK) -> Any:
        status = new()
        try:
            result = function(*arguments, status)
            if (code := code_of(status)) not in (errors.OK, allowed):
                cls = errors.exception_type_from_error_code(code if 0 < code <= 16 else 2)
                raise cls(f"{path}: {os.fsdecode(ctypes.string_at(message_of(status)))}")
            return result
        finally:
            delete(status)

    return call
