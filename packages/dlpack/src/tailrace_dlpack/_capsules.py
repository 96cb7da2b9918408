"""Capsules, and who keeps memory alive for whom.

No deleter or capsule destructor here is a ctypes callback, which would lose a pending exception
and crash once the interpreter is gone. NumPy's are C, take the GIL, and do no more than free their
struct and let go of an array. So NumPy makes every capsule, for an empty array that holds the real
owner, and its description is then overwritten.
"""

import ctypes
import threading
from ctypes import c_char_p, c_int, c_void_p, py_object
from typing import Any

import numpy as np

from tailrace_base.errors import InvalidArgumentError
from tailrace_dlpack._structs import VERSION, Description, Legacy, Managed, Versioned


def _python_api(name: str, *types: Any) -> Any:
    """A function whose signature is ours alone: `pythonapi`'s attributes are shared."""
    return ctypes.PYFUNCTYPE(*types)((name, ctypes.pythonapi))


_name_of = _python_api("PyCapsule_GetName", c_char_p, py_object)
_pointer_of = _python_api("PyCapsule_GetPointer", c_void_p, py_object, c_char_p)
_rename = _python_api("PyCapsule_SetName", c_int, py_object, c_char_p)

# Each struct's capsule name, before and after it is consumed.
_NAMES: dict[type[Managed], tuple[bytes, bytes]] = {
    Legacy: (b"dltensor", b"used_dltensor"),
    Versioned: (b"dltensor_versioned", b"used_dltensor_versioned"),
}
# A capsule only points at its name, and may outlive this module.
_python_api("Py_IncRef", None, py_object)(_NAMES)
_CLAIMING = threading.RLock()
_Deleter = ctypes.CFUNCTYPE(None, c_void_p)


class _Holder(np.ndarray):
    held: object


def new_capsule(description: Description, owner: object, flags: int | None = None) -> Any:
    """A capsule that keeps `owner` until its deleter runs. With `flags`, it is versioned."""
    holder = _Holder(0)
    holder.held = description, owner  # The first owns the shape and the strides.
    capsule = holder.__dlpack__(max_version=None if flags is None else VERSION)
    managed = _contents(capsule)
    ctypes.memmove(
        ctypes.byref(managed.description), ctypes.byref(description), ctypes.sizeof(description)
    )
    if flags is not None:
        managed.minor, managed.flags = VERSION[1], flags
    return capsule


def _contents(capsule: Any) -> Managed:
    name = _name_of(capsule)
    for struct, (fresh, used) in _NAMES.items():
        if name == fresh:
            return struct.from_address(_pointer_of(capsule, name))
        if name == used:
            raise InvalidArgumentError(
                "This DLPack capsule has been consumed, which can happen only once. "
                "Export the tensor again."
            )
    raise InvalidArgumentError(
        f"A DLPack capsule is named dltensor or dltensor_versioned, but this is {capsule!r}."
    )


def claim(capsule: Any) -> Managed:
    """The capsule's struct, whose deleter the caller now has to run."""
    with _CLAIMING:
        managed = _contents(capsule)
        _rename(capsule, _NAMES[type(managed)][1])
    return managed


def unclaim(capsule: Any, managed: Managed) -> None:
    """Undo `claim`."""
    _rename(capsule, _NAMES[type(managed)][0])


class Loan:
    """Another library's memory. Once accepted, it is given back when this object dies."""

    __array_interface__: dict[str, Any]
    _deleter: Any = None

    def accept(self, managed: Managed) -> None:
        """Take on the duty to run the deleter, if there is one."""
        self._address = ctypes.addressof(managed)
        self._deleter = _Deleter(managed.deleter or 0)

    def bytes_at(self, address: int, size: int) -> np.ndarray:
        """A read-only view, which keeps the loan alive, as all views of it do."""
        self.__array_interface__ = {"data": (address, True), "shape": (size,), "typestr": "|u1"}
        return np.asarray(self)

    def __del__(self) -> None:
        # Python sets a pending exception aside for this call. Globals may be gone by now.
        if self._deleter:
            self._deleter(self._address)
