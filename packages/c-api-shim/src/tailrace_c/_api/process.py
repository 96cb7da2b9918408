"""What concerns the whole process: logs, plugins, and the functions that have no meaning here."""

from __future__ import annotations

import ctypes
import logging

from tailrace_base.errors import UnimplementedError
from tailrace_c._bridge.calls import api, deleted_by
from tailrace_filesystems import register_filesystem_plugin

UNIMPLEMENTED = {
    "tailrace has no gRPC runtime.": (
        *("TF_NewServer", "TF_ServerStart", "TF_ServerStop", "TF_ServerJoin", "TF_ServerTarget"),
        *("TF_Reset", "TFE_ContextSetServerDef"),
    ),
    "such a library is built on TensorFlow's C++ internals.": (
        *("TF_LoadLibrary", "TF_GetOpList", "TF_LoadPluggableDeviceLibrary"),
    ),
    "it serves only TensorFlow's own Python package.": (
        *("TF_GraphImportGraphDefWithResultsNoSerialization", "TF_AddWhileInputHack"),
        *("TF_GetHandleShapeAndType", "TF_SetHandleShapeAndType"),
    ),
}


def _define_refusal(reason: str, names: tuple[str, ...]) -> None:
    @api(*names, raw=True)
    def refuse(*arguments: int) -> None:
        raise UnimplementedError(f"this is not implemented, since {reason}")


for _row in UNIMPLEMENTED.items():
    _define_refusal(*_row)
deleted_by("TF_DeleteServer", "TF_DeleteLibraryHandle", "TF_DeletePluggableDeviceLibraryHandle")
api("TF_RegisterFilesystemPlugin")(register_filesystem_plugin)


class _Listener(logging.Handler):
    def __init__(self, address: int) -> None:
        super().__init__()
        self._call = ctypes.CFUNCTYPE(None, ctypes.c_char_p)(address)

    def emit(self, record: logging.LogRecord) -> None:
        self._call(self.format(record).encode(errors="backslashreplace"))


@api()
def TF_RegisterLogListener(address: int) -> None:
    logging.getLogger("tailrace").addHandler(_Listener(address))
