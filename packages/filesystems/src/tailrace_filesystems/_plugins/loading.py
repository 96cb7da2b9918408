"""Checking what a plugin offers, and registering it."""

from __future__ import annotations

import contextlib
import ctypes
import os

from tailrace_base import get_logger
from tailrace_base.errors import (
    AlreadyExistsError,
    FailedPreconditionError,
    InvalidArgumentError,
    NotFoundError,
)
from tailrace_filesystems._plugins import abi, host
from tailrace_filesystems._plugins.filesystem import Plugin
from tailrace_filesystems._plugins.linking import open_library
from tailrace_filesystems._registry import register_all

_log = get_logger(__name__)


def _checked(path: str, scheme: abi.Scheme, info: abi.PluginInfo) -> abi.Functions:
    if not scheme.name:
        raise InvalidArgumentError(f"{path} offers a filesystem whose scheme is null.")
    name, tables = os.fsdecode(ctypes.string_at(scheme.name)), {}
    for (kind, prototypes), table in zip(abi.TABLES.items(), scheme.tables):
        subject = f"The {kind} table of {name!r} in {path}"
        if not table.slots:
            continue
        if table.abi != abi.ABI:
            raise FailedPreconditionError(
                f"{subject} has ABI {table.abi}, but {abi.ABI} is needed."
            )
        if table.api != abi.API:
            _log.warning("%s has API %d, not %d. It is loaded anyway.", subject, table.api, abi.API)
        tables[kind] = abi.functions_in(table, prototypes)
        for needed in {"init", "cleanup"} & prototypes.keys() - tables[kind].keys():
            raise FailedPreconditionError(f"{subject} has no {needed}.")
    openers = tables.get("filesystem", {}).keys() & abi.OPENERS
    for kind in {"filesystem", *(abi.OPENERS[opener] for opener in openers)} - tables.keys():
        raise FailedPreconditionError(f"{name!r} in {path} needs a {kind} table, and has none.")
    return abi.Functions(name, tables, info.free)


def _offer(path: str) -> list[abi.Functions]:
    library, info = open_library(path, host.ADDRESSES), abi.PluginInfo()
    if not hasattr(library, "TF_InitPlugin"):
        raise NotFoundError(f"{path} is not a filesystem plugin: it has no TF_InitPlugin.")
    library.TF_InitPlugin(ctypes.byref(info))
    if not (info.allocate and info.free):
        raise FailedPreconditionError(f"{path} lacks plugin_memory_allocate or plugin_memory_free.")
    schemes = info.schemes[: info.count] if info.schemes else []
    try:
        return [_checked(path, scheme, info) for scheme in schemes]
    finally:
        owned = [p for s in schemes for p in (s.name, *(table.slots for table in s.tables))]
        for pointer in filter(None, [*owned, info.schemes]):
            info.free(pointer)


def load(path: str) -> None:
    """Register the schemes of the plugin at an absolute path."""
    filesystems: dict[str, Plugin] = {}
    with contextlib.ExitStack() as undo:
        for functions in _offer(path):
            if functions.scheme in filesystems:
                raise AlreadyExistsError(f"{path} offers the scheme {functions.scheme!r} twice.")
            filesystems[functions.scheme] = plugin = Plugin(functions, host.status_caller())
            undo.callback(plugin.clean_up)
        register_all(filesystems)
        undo.pop_all()
