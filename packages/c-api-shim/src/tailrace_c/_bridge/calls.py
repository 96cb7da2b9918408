"""Taking a call from C to the Python function of the same name.

That function gets the arguments in order, but for the status. A pointer to bytes and the `size_t`
after it come as one `bytes`. Whatever it raises becomes the status.
"""

from __future__ import annotations

import ctypes
import functools
import importlib
import os
import pkgutil
import re
import struct
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from tailrace_base import errors, get_logger
from tailrace_c._bridge import handles
from tailrace_c._bridge.arguments import kind_of
from tailrace_c._bridge.memory import MEMORY, native, read_bytes
from tailrace_c._declarations import Declaration, declarations
from tailrace_tensors.extend import compile_in_foreground

_log = get_logger(__name__)
_Function = TypeVar("_Function", bound=Callable[..., Any])
_CODES = {
    **dict.fromkeys([ValueError, TypeError, KeyError], errors.INVALID_ARGUMENT),
    **dict.fromkeys([LookupError, OSError], errors.NOT_FOUND),
    IndexError: errors.OUT_OF_RANGE,
    MemoryError: errors.RESOURCE_EXHAUSTED,
    NotImplementedError: errors.UNIMPLEMENTED,
}
# The functions that give -1 if they fail. The others give 0.
_SIZES = re.compile(r"TFE?_\w+((List|put)Length|NumDims|NumElements|HandleDim|MemoryBytes)")
IMPLEMENTATIONS: dict[str, tuple[Callable[..., Any], bool]] = {}


def api(*names: str, raw: bool = False) -> Callable[[_Function], _Function]:
    """Make a function that of its own name in C, or of `names`. If `raw`, it gets plain numbers."""

    def register(function: _Function) -> _Function:
        IMPLEMENTATIONS.update(dict.fromkeys(names or [function.__name__], (function, raw)))
        return function

    return register


def api_table(prefix: str, functions: Mapping[str, Callable[..., Any]]) -> None:
    """Define functions by the ends of their names."""
    for ending, function in functions.items():
        api(prefix + ending)(function)


def deleted_by(*names: str) -> None:
    """Define functions that only delete a handle."""
    api(*names, raw=True)(handles.delete)


def _loaders(declaration: Declaration) -> tuple[str, list[tuple[Callable[..., Any], slice]]]:
    """The layout of a call's words, and for each argument, what makes it out of which of them."""
    layout, loaders = "", []
    parameters = [pair for pair in declaration.parameters if pair[0] != "TF_Status*"]
    while parameters:
        c_type, _ = parameters.pop(0)
        load, words = kind_of(c_type).load, "d" if c_type == "float" else "q"
        if c_type in ("const void*", "const char*") and [*parameters, ("",)][0][0] == "size_t":
            load, words = read_bytes, "qq"
            del parameters[0]
        elif c_type in ("TF_Output", "TF_Input"):
            words = "qq"
        loaders.append((load, slice(len(layout), len(layout := layout + words))))
    return layout, loaders


def _bound(declaration: Declaration) -> Callable[[int, int], None]:
    function, is_raw = IMPLEMENTATIONS[declaration.name]
    layout, loaders = _loaders(declaration)
    unpack, (result_layout, _, store) = (
        struct.Struct(layout).unpack_from,
        kind_of(declaration.result),
    )
    has_result, is_size = declaration.result != "void", _SIZES.fullmatch(declaration.name)

    def call(arguments: int, result: int) -> None:
        words = unpack(MEMORY, arguments)
        if is_size:
            result_layout.pack_into(MEMORY, result, -1)
        value = (
            function(*words) if is_raw else function(*[load(*words[at]) for load, at in loaders])
        )
        if has_result:
            result_layout.pack_into(MEMORY, result, *store(value))

    return call


def _report(name: str, error: BaseException, status: int | None) -> None:
    known = (_CODES[cls] for cls in type(error).__mro__ if cls in _CODES)
    code = getattr(error, "error_code", None) or next(known, errors.INTERNAL)
    cause = repr(error) if code == errors.INTERNAL and not hasattr(error, "error_code") else error
    if isinstance(error, AttributeError) and error.obj is None:
        code, cause = errors.INVALID_ARGUMENT, "a pointer is null, where one is needed."
    if status:
        native.TF_SetStatus(status, code, f"{name}: {cause}".encode(errors="backslashreplace"))
    else:
        _log.error("%s: %s", name, cause)


def load_implementations() -> None:
    from tailrace_c import _api

    for module in pkgutil.iter_modules(_api.__path__, f"{_api.__name__}."):
        importlib.import_module(module.name)


def connect(library: bytes, slot: int) -> None:
    """Store at `slot` the C function through which the library calls Python."""
    native.load(os.fsdecode(library))
    load_implementations()
    compile_in_foreground()  # The host may exit at any time, and take XLA's static objects along.
    table = declarations()
    bound = functools.cache(lambda index: _bound(table[index]))

    def dispatch(index: int, arguments: int, result: int, status: int | None) -> None:
        try:
            bound(index)(arguments, result)
        except BaseException as error:
            _report(table[index].name, error, status)

    callback = ctypes.CFUNCTYPE(None, ctypes.c_int, *[ctypes.c_void_p] * 3)(dispatch)
    handles.new(callback)  # So that it lives on.
    struct.pack_into("P", MEMORY, slot, ctypes.cast(callback, ctypes.c_void_p).value)
